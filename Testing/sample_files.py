"""One image saved in each of the ways that users bring it, and files that must be refused.

Each table maps a name to a function that writes into an empty folder and returns the path, or paths, to open.
"""

from pathlib import Path

import numpy as np
import PIL.Image
import pydicom
import SimpleITK as sitk
import tifffile
from pydicom import uid

from breastcad.image import Image
from sample_dicom import PHASE_INTERVAL_S, clock, compress, enhanced_mr, mammogram, mr_series


def texture(shape, ceiling=255, seed=0):
    """Values with no symmetry, so that any flip, swap or reordering shows."""
    return np.random.default_rng(seed).integers(1, ceiling, shape, dtype=np.uint8 if ceiling < 256 else np.uint16)


def placed(array, spacing_mm=(0.7, 0.9, 2.0), axes="LPS"):
    """An image that lies where a scanner might put it."""
    image = Image.from_array(array, spacing_mm).with_axes(axes)
    image.affine[:3, 3] = (-61.5, -40.25, 17.0)
    return image


def itk_image(image):
    result = sitk.GetImageFromArray(image.array, isVector=image.array.ndim == 4)
    result.SetSpacing(image.spacing_mm)
    result.SetDirection(image.directions.ravel().tolist())
    result.SetOrigin(image.affine[:3, 3].tolist())
    return result


def save(path, image, **fields):
    """Write an `Image` or a SimpleITK image with SimpleITK, not with the writer under test."""
    image = itk_image(image) if isinstance(image, Image) else image
    for key, value in fields.items():
        image.SetMetaData(key, value)
    sitk.WriteImage(image, path)
    return path


def picture(path, array, **options):
    PIL.Image.fromarray(array).save(path, **options)
    return path


def pages(path, arrays, **options):
    first, *rest = map(PIL.Image.fromarray, arrays)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def slices(folder, arrays, name="slice{}.png"):
    for number, array in enumerate(arrays, 1):
        picture(folder / name.format(number), array)
    return folder


def green(grey):
    return np.stack([0 * grey, grey, 0 * grey], axis=-1)


def rgb(grey):
    return np.stack([grey] * 3, axis=-1)


def truncate(path, share=0.7):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path


def edit(path, **tags):
    dataset = pydicom.dcmread(path)
    for keyword, value in tags.items():
        if value is None:
            delattr(dataset, keyword)
        else:
            setattr(dataset, keyword, value)
    dataset.save_as(path)
    return path


def _palette(path, grey):
    shuffled = np.random.default_rng(0).permutation(256).astype(np.uint8)
    indexed = PIL.Image.fromarray(np.argsort(shuffled).astype(np.uint8)[grey])
    indexed.putpalette(np.repeat(shuffled, 3).tolist())
    indexed.save(path)
    return path


def _doubles(path, grey):
    tifffile.imwrite(path, grey.astype(float))
    return path


def _in_awkward_folder(folder, grey, mm):
    (folder / "Café 乳腺").mkdir()
    return mammogram(folder / "Café 乳腺" / "左 é.dcm", grey, mm)


def _without_preamble(path):
    dataset = pydicom.dcmread(path)
    dataset.preamble = None
    del dataset.file_meta
    dataset.save_as(path, implicit_vr=True, little_endian=True)
    return path


# (folder, 8-bit [y, x] array) -> path. All give those values, and none has a trustworthy spacing.
PICTURES = {
    "PNG with a dpi": lambda f, a: picture(f / "a.png", a, dpi=(300, 300)),
    "TIFF with a dpi": lambda f, a: picture(f / "a.TIF", a, dpi=(254, 254), compression="tiff_lzw"),
    "BMP": lambda f, a: picture(f / "a.bmp", a),
    "PGM": lambda f, a: picture(f / "a.pgm", a),
    "RGB": lambda f, a: picture(f / "a.png", rgb(a)),
    "RGBA": lambda f, a: picture(f / "a.png", np.dstack([rgb(a), np.full_like(a, 255)])),
    "grey and alpha": lambda f, a: picture(f / "a.png", np.dstack([a, np.full_like(a, 255)])),
    "palette": lambda f, a: _palette(f / "a.png", a),
    "green": lambda f, a: picture(f / "a.tif", green(a)),
    "16 bit": lambda f, a: picture(f / "a.png", a.astype(np.uint16)),
    "16 bit big-endian TIFF": lambda f, a: picture(f / "a.tif", a.astype(">u2")),
    "16 bit RGB": lambda f, a: save(f / "a.png", sitk.GetImageFromArray(rgb(a).astype(np.uint16), isVector=True)),
    "float TIFF": lambda f, a: picture(f / "a.tif", a.astype(np.float32)),
    "TIFF of doubles": lambda f, a: _doubles(f / "a.tif", a),
    "DICOM with no spacing": lambda f, a: mammogram(f / "a.dcm", a, None),
    "NRRD of a picture": lambda f, a: save(f / "a.nrrd", sitk.GetImageFromArray(a)),
    "NRRD of an RGB picture": lambda f, a: save(f / "a.nrrd", sitk.GetImageFromArray(rgb(a), isVector=True)),
    "NIfTI of a 96 dpi picture": lambda f, a: save(f / "a.nii", sitk.ReadImage(picture(f / "a.tif", a, dpi=(96, 96)))),
}

# (folder, 8-bit [y, x] array, pixel size in mm) -> path. All give those values at that size.
MAMMOGRAMS = {
    "imager spacing": lambda f, a, mm: mammogram(f / "a.dcm", a, mm),
    "pixel spacing": lambda f, a, mm: mammogram(f / "a.dcm", a, None, PixelSpacing=[mm, mm]),
    "both spacings": lambda f, a, mm: mammogram(f / "a.dcm", a, mm * 1.25, PixelSpacing=[mm, mm]),
    "magnified": lambda f, a, mm: mammogram(f / "a.dcm", a, mm * 2, EstimatedRadiographicMagnificationFactor=2),
    "MONOCHROME1": lambda f, a, mm: mammogram(f / "a.dcm", 4095 - a.astype(np.uint16), mm, inverted=True),
    "MONOCHROME1, JPEG Lossless": lambda f, a, mm: compress(
        mammogram(f / "a.dcm", 4095 - a.astype(np.uint16), mm, inverted=True), uid.JPEGLosslessSV1
    ),
    "JPEG 2000": lambda f, a, mm: compress(mammogram(f / "a.dcm", a, mm), uid.JPEG2000Lossless),
    "JPEG Lossless": lambda f, a, mm: compress(mammogram(f / "a.dcm", a, mm), uid.JPEGLosslessSV1),
    "JPEG-LS": lambda f, a, mm: compress(mammogram(f / "a.dcm", a, mm), uid.JPEGLSLossless),
    "RLE": lambda f, a, mm: compress(mammogram(f / "a.dcm", a, mm), uid.RLELossless),
    "deflated": lambda f, a, mm: compress(mammogram(f / "a.dcm", a, mm), uid.DeflatedExplicitVRLittleEndian),
    "rescaled": lambda f, a, mm: mammogram(
        f / "a.dcm", a.astype(np.uint16) * 4 + 400, mm, RescaleSlope=0.25, RescaleIntercept=-100
    ),
    "no suffix or preamble": lambda f, a, mm: _without_preamble(mammogram(f / "IM1", a, mm)),
    "alone in a folder": lambda f, a, mm: mammogram(f / "a.dcm", a, mm).parent,
    "accents and Chinese": _in_awkward_folder,
    "NRRD": lambda f, a, mm: save(f / "a.nrrd", Image.from_array(a, mm)),
}


def _strays(folder):
    (folder / "notes.txt").write_text("scanned on Tuesday")
    (folder / "._slice1.png").write_bytes(b"\0\5\26\7")
    picture(folder / "overview.png", texture((5, 7)))
    return folder


# (folder, 8-bit [z, y, x] array) -> path. All give those values, with no spacing and no orientation.
STACKS = {
    "numbered 1, 2, 10": slices,
    "green slices": lambda f, a: slices(f, green(a), "P7_left_{}.tif"),
    "stray files": lambda f, a: _strays(slices(f, a)),
    "TIFF pages": lambda f, a: pages(f / "a.tif", a),
    "green TIFF pages": lambda f, a: pages(f / "a.tiff", green(a)),
    "NRRD of green pictures": lambda f, a: save(f / "a.nrrd", sitk.GetImageFromArray(green(a), isVector=True)),
}


def _one_series(tags_of_phase):
    """Instance numbers run against time here, so that only the tag under test can give the order."""

    def write(folder, phases):
        for index, phase in enumerate(phases):
            mr_series(folder, phase, 5, first_instance=1000 * (len(phases) - index), **tags_of_phase(index))
        return folder

    return write


def _by_instance_number(folder, phases):
    for index, phase in enumerate(phases):
        mr_series(folder, phase, 5, first_instance=1 + index * phase.size[2])
    return folder


def series_each(folder, phases):
    for index, phase in enumerate(phases):
        mr_series(folder / f"s{9 - index}", phase, 5 + index, AcquisitionTime=clock(index))
    return folder


def whole_examination(folder, phases):
    first = phases[0]
    noise = first.with_array(texture(first.array.shape, seed=99))
    mr_series(folder, placed(noise.array[:3], axes="PIR"), 1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    mr_series(folder, noise, 2, EchoTime=90, RepetitionTime=4000)
    mr_series(folder, noise, 20, ImageType=["DERIVED", "SECONDARY", "SUBTRACTION"])
    mr_series(folder, noise, 21, SeriesDescription="t1_fl3d_dyn_SUB")
    mr_series(folder, noise, 5, first_instance=1000, ImageType=["ORIGINAL", "PRIMARY", "P", "ND"])
    (folder / "notes.txt").write_text("scanned on Tuesday")
    return series_each(folder, phases)


def _pre_then_dynamic(folder, phases):
    mr_series(folder, phases[0], 5, AcquisitionTime=clock(0))
    for index, phase in enumerate(phases[1:]):
        mr_series(folder, phase, 6, 1000 * index, AcquisitionTime=clock(1), TriggerTime=index * PHASE_INTERVAL_S * 1000)
    return folder


def _four_axes(path, phases):
    joined = sitk.JoinSeries([itk_image(phase) for phase in phases], 0, PHASE_INTERVAL_S)
    return save(path, joined)


def _interleaved(path, phases, **fields):
    return save(path, phases[0].with_array(np.stack([phase.array for phase in phases], axis=-1)), **fields)


def _multi_volume(folder, phases):
    labels = ",".join(str(5000.0 + 1000 * PHASE_INTERVAL_S * index) for index in range(len(phases)))
    fields = {"MultiVolume.FrameLabels": labels, "MultiVolume.FrameIdentifyingDICOMTagUnits": "ms"}
    return _interleaved(folder / "a.nrrd", phases, **fields)


# (folder, phases as 16-bit `Image`s with right-handed axes) -> path or paths. All give those phases in that order.
# The first table's files also say that the phases are PHASE_INTERVAL_S apart.
TIMED_DCE = {
    "trigger time": _one_series(lambda n: {"TriggerTime": n * PHASE_INTERVAL_S * 1000, "AcquisitionTime": clock(0)}),
    "acquisition time": _one_series(lambda n: {"AcquisitionTime": clock(n)}),
    "past midnight": _one_series(lambda n: {"AcquisitionTime": clock(n, start_s=86_300)}),
    "content time": _one_series(lambda n: {"ContentTime": clock(n)}),
    "one series each": series_each,
    "a folder each": lambda f, p: sorted(series_each(f, p).iterdir(), reverse=True),
    "a list of files": lambda f, p: sorted(series_each(f, p).rglob("*.dcm")),
    "pre-contrast apart": _pre_then_dynamic,
    "whole examination": whole_examination,
    "enhanced multi-frame": lambda f, p: enhanced_mr(f / "a.dcm", p),
    "4D NIfTI": lambda f, p: _four_axes(f / "a.nii.gz", p),
    "MultiVolume NRRD": _multi_volume,
}
DCE = TIMED_DCE | {
    "temporal position": _one_series(lambda n: {"TemporalPositionIdentifier": n + 1}),
    "instance number": _by_instance_number,
    "4D NRRD": lambda f, p: _four_axes(f / "a.nrrd", p),
    "vector NRRD": lambda f, p: _interleaved(f / "a.nrrd", p),
    "a file each": lambda f, p: [save(f / f"{9 - n}.{('nrrd', 'nii', 'mha')[n % 3]}", x) for n, x in enumerate(p)],
}


def _bytes(path, data):
    Path(path).write_bytes(data)
    return path


def _nrrd_claiming(path, sizes):
    header = (
        f"NRRD0004\ntype: short\ndimension: {len(sizes.split())}\nsizes: {sizes}\nendian: little\nencoding: raw\n\n"
    )
    return _bytes(path, header.encode() + bytes(64))


def _nifti_claiming(path, size):
    data = bytearray(save(path, placed(_VOLUME)).read_bytes())
    data[42:48] = np.array(size, "<i2").tobytes()
    return _bytes(path, data)


def _private_syntax(path):
    standard = uid.ExplicitVRLittleEndian.encode() + b"\0"
    return _bytes(path, path.read_bytes().replace(standard, b"1.2.840.113619.5.99\0"))


_FLAT = texture((64, 48), 4095)
_VOLUME = texture((6, 40, 32), 4095)

# folder -> path, each with words that its refusal must hold.
TOO_LARGE = {
    "huge NRRD": (lambda f: _nrrd_claiming(f / "bad.nrrd", "2000 2000 2000"), "limit"),
    "huge 4D NRRD": (lambda f: _nrrd_claiming(f / "bad.nrrd", "512 512 400 500"), "limit"),
    "huge NIfTI": (lambda f: _nifti_claiming(f / "bad.nii", (3000, 3000, 3000)), "limit"),
    "huge PGM": (lambda f: _bytes(f / "bad.pgm", b"P5 60000 60000 255\n" + bytes(64)), "limit"),
    "large PGM": (lambda f: _bytes(f / "bad.pgm", b"P5 13000 13000 255\n" + bytes(64)), "limit"),
    "huge DICOM": (lambda f: edit(mammogram(f / "bad.dcm", _FLAT), Rows=65000, Columns=65000), "limit"),
    "endless DICOM": (lambda f: edit(mammogram(f / "bad.dcm", _FLAT), NumberOfFrames=10**9), "limit"),
}
REFUSED = TOO_LARGE | {
    "missing": (lambda f: f / "bad.nrrd", "does not exist"),
    "empty file": (lambda f: _bytes(f / "bad.png", b""), "truncated"),
    "text": (lambda f: _bytes(f / "bad.txt", b"no image"), "format"),
    "text called DICOM": (lambda f: _bytes(f / "bad.dcm", b"no image, whatever its name"), "no pixel data"),
    "no pixel data": (lambda f: edit(mammogram(f / "bad.dcm", _FLAT), PixelData=None), "no pixel data"),
    "truncated DICOM": (lambda f: truncate(mammogram(f / "bad.dcm", _FLAT), 0.99), "truncated"),
    "truncated DICOM header": (lambda f: truncate(mammogram(f / "bad.dcm", _FLAT), 0.06), "truncated"),
    "truncated JPEG 2000": (
        lambda f: truncate(compress(mammogram(f / "bad.dcm", _FLAT), uid.JPEG2000Lossless)),
        "truncated",
    ),
    "private syntax": (lambda f: _private_syntax(mammogram(f / "bad.dcm", _FLAT)), "private transfer syntax"),
    "truncated PNG": (lambda f: truncate(picture(f / "bad.png", _FLAT)), "truncated"),
    "truncated JPEG": (lambda f: truncate(picture(f / "bad.jpg", texture((64, 48)))), "truncated"),
    "truncated TIFF": (lambda f: truncate(pages(f / "bad.tif", _VOLUME)), "truncated"),
    "truncated NRRD": (lambda f: truncate(save(f / "bad.nrrd", placed(_VOLUME))), "truncated"),
    "truncated NIfTI": (lambda f: truncate(save(f / "bad.nii", placed(_VOLUME))), "truncated"),
    "truncated gzip NIfTI": (lambda f: truncate(save(f / "bad.nii.gz", placed(_VOLUME))), "truncated"),
    "truncated MetaImage": (lambda f: truncate(save(f / "bad.mha", placed(_VOLUME))), "truncated"),
    "false colour": (lambda f: picture(f / "bad.png", texture((64, 48, 3))), "false colour"),
    "constant": (lambda f: save(f / "bad.nrrd", placed(np.full_like(_VOLUME, 7))), "constant"),
    "NaN": (lambda f: save(f / "bad.nrrd", placed(np.where(_VOLUME > 4000, np.nan, _VOLUME))), "NaN"),
    "NaN in NIfTI": (lambda f: save(f / "bad.nii", placed(np.where(_VOLUME > 4000, np.nan, _VOLUME))), "NaN"),
    "raw of unknown kind": (
        lambda f: mammogram(f / "bad.dcm", _FLAT, PresentationIntentType="FOR PROCESSING"),
        "FOR PROCESSING",
    ),
}
