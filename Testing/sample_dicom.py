"""Small DICOM files as scanners write them, each with a made-up patient whose details must reach no output."""

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset, uid

PHASE_INTERVAL_S = 90
IDENTIFIERS = {"PatientName": "Secretname^Test", "PatientID": "SECRET-4711", "PatientBirthDate": "19610203"}


def clock(phase, start_s=36_000):
    seconds = (start_s + phase * PHASE_INTERVAL_S) % 86_400
    return f"{seconds // 3600:02}{seconds // 60 % 60:02}{seconds % 60:02}"


def item(**tags):
    dataset = Dataset()
    dataset.update({keyword: value for keyword, value in tags.items() if value is not None})
    return dataset


def _uid(*parts):
    return uid.generate_uid(entropy_srcs=[repr(parts)])


def _decimals(values):
    return [f"{value:.8g}" for value in values]


def write_dicom(path, pixels, sop_class, **tags):
    """`pixels` are `[y, x]` or `[frame, y, x]`, and are stored in 16 bits."""
    dataset = item(
        **IDENTIFIERS,
        PatientSex="F",
        SOPClassUID=sop_class,
        SOPInstanceUID=_uid(str(path)),
        StudyInstanceUID=_uid("study"),
        SeriesInstanceUID=_uid("series", tags.get("SeriesNumber")),
        StudyID="1",
        StudyDate="20200101",
        StudyTime="095000",
        AccessionNumber="SECRET-A1",
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        NumberOfFrames=len(pixels) if pixels.ndim == 3 else None,
        Rows=pixels.shape[-2],
        Columns=pixels.shape[-1],
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=0,
        PixelData=pixels.astype("<u2").tobytes(),
    )
    dataset.update(item(**tags))
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def mammogram(path, pixels, imager_mm=0.1, inverted=False, **tags):
    """A 12-bit left CC view."""
    defaults = {
        "Modality": "MG",
        "ImageType": ["ORIGINAL", "PRIMARY"],
        "ImagerPixelSpacing": imager_mm and _decimals([imager_mm] * 2),
        "ImageLaterality": "L",
        "ViewPosition": "CC",
        "PatientOrientation": ["A", "R"],
        "PhotometricInterpretation": "MONOCHROME1" if inverted else "MONOCHROME2",
        "PresentationLUTShape": "INVERSE" if inverted else "IDENTITY",
        "BitsStored": 12,
        "HighBit": 11,
    }
    return write_dicom(path, pixels, uid.DigitalMammographyXRayImageStorageForPresentation, **defaults | tags)


def raw_mammogram(path, attenuation, imager_mm=0.1, inverted=True):
    """What a linear 14-bit detector counts behind tissue of this attenuation."""
    return mammogram(
        path,
        np.round(16383 * np.exp(-attenuation)),
        imager_mm,
        inverted,
        SOPClassUID=uid.DigitalMammographyXRayImageStorageForProcessing,
        PresentationIntentType="FOR PROCESSING",
        PixelIntensityRelationship="LIN",
        PixelIntensityRelationshipSign=1,
        BitsStored=14,
        HighBit=13,
    )


def compress(path, syntax):
    dataset = pydicom.dcmread(path)
    if syntax in (uid.JPEGLosslessSV1, uid.JPEG2000Lossless):  # pydicom cannot encode these by itself.
        compressor = "JPEG" if syntax == uid.JPEGLosslessSV1 else "JPEG2000"
        writer = sitk.ImageFileWriter()
        writer.SetImageIO("GDCMImageIO")
        writer.SetFileName(str(path))
        writer.UseCompressionOn()
        writer.SetCompressor(compressor)
        writer.Execute(sitk.GetImageFromArray(dataset.pixel_array))
        encoded = pydicom.dcmread(path)
        assert encoded.file_meta.TransferSyntaxUID == syntax
        dataset["PixelData"] = encoded["PixelData"]
    elif syntax.is_compressed:
        dataset.compress(syntax)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path)
    return path


def _mr_tags(series):
    return {
        "Modality": "MR",
        "SeriesNumber": series,
        "ImageType": ["ORIGINAL", "PRIMARY", "M", "ND"],
        "FrameOfReferenceUID": _uid("frame"),
        "RepetitionTime": 5,
        "EchoTime": 2,
    }


def _measures(image):
    return {"PixelSpacing": _decimals(image.spacing_mm[1::-1]), "SliceThickness": _decimals(image.spacing_mm[2:])}


def _orientation(image):
    return _decimals(image.directions[:, :2].T.ravel())


def mr_series(folder, image, series, first_instance=1, **tags):
    """One phase as a file for each slice, under names that say nothing of their order. Returns them by slice."""
    return [
        write_dicom(
            folder / f"{_uid(series, first_instance + z)[-12:]}.dcm",
            pixels,
            uid.MRImageStorage,
            InstanceNumber=first_instance + z,
            ImagePositionPatient=_decimals(image.to_physical((0, 0, z))),
            ImageOrientationPatient=_orientation(image),
            **_mr_tags(series) | _measures(image) | tags,
        )
        for z, pixels in enumerate(image.array)
    ]


def enhanced_mr(path, phases, slopes=None):
    """All phases in one file, with the frames shuffled. Each phase's values are stored divided by its slope."""
    image, slopes = phases[0], slopes or [1] * len(phases)
    order = np.random.default_rng(0).permutation(list(np.ndindex(len(phases), image.size[2]))).tolist()
    frames = [
        item(
            FrameContentSequence=[item(TemporalPositionIndex=t + 1, FrameAcquisitionDateTime=f"20200101{clock(t)}")],
            PlanePositionSequence=[item(ImagePositionPatient=_decimals(image.to_physical((0, 0, z))))],
            PixelValueTransformationSequence=[item(RescaleSlope=slopes[t], RescaleIntercept=0, RescaleType="US")],
        )
        for t, z in order
    ]
    shared = item(
        PixelMeasuresSequence=[item(**_measures(image))],
        PlaneOrientationSequence=[item(ImageOrientationPatient=_orientation(image))],
    )
    return write_dicom(
        path,
        np.stack([phases[t].array[z] / slopes[t] for t, z in order]),
        uid.EnhancedMRImageStorage,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=frames,
        **_mr_tags(5),
    )


def tomosynthesis(path, volume, pixel_mm=0.1):
    """A right MLO stack of 1 mm slices."""
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=[pixel_mm, pixel_mm], SliceThickness=1)],
        PlaneOrientationSequence=[item(ImageOrientationPatient=[0, -1, 0, 1, 0, 0])],
        FrameAnatomySequence=[item(FrameLaterality="R")],
    )
    return write_dicom(
        path,
        volume,
        uid.BreastTomosynthesisImageStorage,
        Modality="MG",
        ViewCodeSequence=[item(CodeValue="399368009", CodingSchemeDesignator="SCT")],
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[
            item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])]) for z in range(len(volume))
        ],
    )


def add_private(paths, group, creator, element, vr, value):
    for path in paths:
        dataset = pydicom.dcmread(path)
        dataset.private_block(group, creator, create=True).add_new(element, vr, value)
        dataset.save_as(path)


def private_tomosynthesis(path):
    """As older Hologic systems write it: one public frame, with the slices in a private group."""
    hidden = Dataset()
    hidden.private_block(0x7E01, "HOLOGIC, Inc.", create=True).add_new(0x12, "OB", bytes(50))
    add_private([mammogram(path, np.arange(120).reshape(12, 10))], 0x7E01, "HOLOGIC, Inc.", 0x10, "SQ", [hidden])
    return path
