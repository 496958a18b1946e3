"""Findings' outlines as a binary DICOM Segmentation, pixel for pixel on the source frames."""

from collections.abc import Sequence
from itertools import combinations

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes as standard
from pydicom.uid import generate_uid

from breastcad import __version__
from breastcad.image import Array, Image, Region
from breastcad.io.dicom.frames import Frame
from breastcad.io.dicom.mammography import patient_orientation
from breastcad.io.dicom.slabs import affine_of, slabs_of
from breastcad.report.dicom import codes
from breastcad.report.dicom.sources import ExportError, plain_slice, refer_to_frames
from breastcad.report.rows import Entry
from breastcad.scoring import Result

FIRST_SERIES_NUMBER = 9000

_ALGORITHM_TYPES = {"click": "SEMIAUTOMATIC", "search": "AUTOMATIC", "outline": "MANUAL"}


def segmentation(
    result: Result, segmented: Sequence[Entry], tracking_uids: Sequence[str], frames: Sequence[Frame]
) -> hd.seg.Segmentation:
    image, first = segmented[0].analysis.study.image, frames[0]
    regions = [entry.finding.region for entry in segmented]
    used = range(min(region.box[0].start for region in regions), max(region.box[0].stop for region in regions))
    slices = [plain_slice(frames[index], index) for index in used]
    placed = all(frame.position is not None for frame in frames)
    if placed:
        frame_of_reference = first.dataset.get("FrameOfReferenceUID") or generate_uid(None)
        for index, stand_in in zip(used, slices, strict=True):
            stand_in.FrameOfReferenceUID = frame_of_reference
            stand_in.ImagePositionPatient = frames[index].tags.values("ImagePositionPatient")
            stand_in.ImageOrientationPatient = first.tags.values("ImageOrientationPatient")
    elif len(used) > 1:
        raise ExportError("its headers do not say where the slices lie.")
    measures = _pixel_measures(image, frames, placed)
    for stand_in in slices:
        stand_in.update(measures[0])
    dataset = hd.seg.Segmentation(
        source_images=slices,
        pixel_array=_pixels(regions, image, used),
        segmentation_type="BINARY",
        segment_descriptions=[
            _description(result, number, entry, uid)
            for number, (entry, uid) in enumerate(zip(segmented, tracking_uids, strict=True), start=1)
        ],
        pixel_measures=measures,
        content_label="BREASTCAD",
        **codes.new_series(FIRST_SERIES_NUMBER + segmented[0].image_number, "outlines", result.reading.case),
    )
    refer_to_frames(dataset, frames)
    if not placed:
        _lay_at_origin(dataset)
        dataset.PatientOrientation = list(patient_orientation(first.tags) or ())
    if first.tags.word("LossyImageCompression") == "01":
        dataset.LossyImageCompression = "01"
    return dataset


def _lay_at_origin(dataset: Dataset) -> None:
    """A mammogram has no place in space, but dcmqi reads no frame without one. This is where Slicer puts its image."""
    dataset.SharedFunctionalGroupsSequence[0].PlaneOrientationSequence = hd.PlaneOrientationSequence(
        "PATIENT", (1, 0, 0, 0, 1, 0)
    )
    for groups in dataset.PerFrameFunctionalGroupsSequence:
        groups.PlanePositionSequence = hd.PlanePositionSequence("PATIENT", (0, 0, 0))


def _pixel_measures(image: Image, frames: Sequence[Frame], placed: bool) -> hd.PixelMeasuresSequence:
    """Slices keep their headers' sizes, whatever the user gave, or they would not lie on their source."""
    tags, (x_mm, y_mm, z_mm) = frames[0].tags, image.spacing_mm
    if not placed:
        in_header = tags.numbers("ImagerPixelSpacing", 2) or tags.numbers("PixelSpacing", 2)
        return hd.PixelMeasuresSequence(in_header or (y_mm, x_mm), z_mm)
    if len(frames) > 1:
        z_mm = abs(float(affine_of(slabs_of(frames)[0])[:3, 2] @ frames[0].directions[:, 2]))  # type: ignore[index]
    return hd.PixelMeasuresSequence(tags.numbers("PixelSpacing", 2) or (y_mm, x_mm), z_mm, z_mm)


def _pixels(regions: Sequence[Region], image: Image, used: range) -> Array:
    """One label map where that can hold the regions; else a mask for each, which takes far more memory."""
    overlapping = any(one.overlap(other) for one, other in combinations(regions, 2))
    shape = (len(regions) if overlapping else 1, len(used), *image.array.shape[1:])
    layers = np.zeros(shape, np.min_scalar_type(len(regions)))
    for index, region in enumerate(regions):
        depth, rows, columns = region.box
        block = layers[index if overlapping else 0, depth.start - used.start : depth.stop - used.start, rows, columns]
        block[region.mask] = 1 if overlapping else index + 1
    return np.moveaxis(layers, 0, -1) if overlapping else layers[0]


def _description(result: Result, number: int, entry: Entry, tracking_uid: str) -> hd.seg.SegmentDescription:
    kind = _ALGORITHM_TYPES[entry.finding.origin]
    algorithm = hd.AlgorithmIdentificationSequence(
        name=f"BreastCAD {result.model.method.settings.outliner}",
        family=standard.DCM.ArtificialIntelligence,
        version=__version__,
    )
    description = hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=codes.short_text(entry.name),
        segmented_property_category=codes.CATEGORY,
        segmented_property_type=codes.concept(result.modality.presentation.finding_type),
        algorithm_type=kind,
        algorithm_identification=None if kind == "MANUAL" else algorithm,
        tracking_uid=tracking_uid,
        tracking_id=codes.short_text(entry.name),
        anatomic_regions=[codes.BREAST],
        display_color=hd.color.CIELabColor.from_rgb(*entry.colour),
    )
    if side := codes.laterality(entry):
        region: Dataset = description.AnatomicRegionSequence[0]
        region.AnatomicRegionModifierSequence = [hd.sr.CodedConcept.from_code(side)]
    return description
