"""Findings' measurements and scores as a DICOM structured report (TID 1500) that points at their segments."""

from collections.abc import Sequence

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes as standard
from pydicom.uid import generate_uid

from breastcad import __version__
from breastcad.io.dicom.frames import Frame
from breastcad.report.dicom import codes
from breastcad.report.dicom.sources import stand_in
from breastcad.report.rows import Entry, readings
from breastcad.report.wording import capitalised, verdict
from breastcad.scoring import Result, model_summary

FIRST_SERIES_NUMBER = 9100

_DEVICE_UID = generate_uid(entropy_srcs=["BreastCAD"])


def measurement_report(
    result: Result, segmented: Sequence[Entry], outlines: hd.seg.Segmentation, frames: Sequence[Frame]
) -> hd.sr.EnhancedSR:
    device = hd.sr.DeviceObserverIdentifyingAttributes(uid=_DEVICE_UID, name="BreastCAD")
    content = hd.sr.MeasurementReport(
        observation_context=hd.sr.ObservationContext(
            observer_device_context=hd.sr.ObserverContext(standard.DCM.Device, device)
        ),
        procedure_reported=codes.concept(result.modality.presentation.procedure),
        imaging_measurements=[
            _group(result, entry, outlines, segment, frames[entry.finding.region.box[0]])
            for entry, segment in zip(segmented, outlines.SegmentSequence, strict=True)
        ],
        title=standard.DCM.ImagingMeasurementReport,
    )
    pictured = {frame.path: frame for entry in segmented for frame in frames[entry.finding.region.box[0]]}
    return hd.sr.EnhancedSR(
        evidence=[*map(stand_in, pictured.values()), outlines],
        content=content,
        is_complete=True,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(codes.PRIVATE_SCHEME, name="BreastCAD")],
        **codes.new_series(FIRST_SERIES_NUMBER + segmented[0].image_number, "measurements"),
    )


def _group(
    result: Result, entry: Entry, outlines: Dataset, segment: Dataset, frames: Sequence[Frame]
) -> hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    numbers, words = [], []
    for item, value in readings(result.modality, entry.finding):
        quantity = codes.quantity(item)
        if isinstance(value, str):
            words.append(hd.sr.QualitativeEvaluation(quantity, codes.private(value, value)))
        else:
            numbers.append(hd.sr.Measurement(quantity, float(value), codes.unit(item.unit)))
    call = verdict(entry.finding.score)
    words.append(hd.sr.QualitativeEvaluation(codes.private("verdict", "Model's verdict"), codes.private(call, call)))
    return hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        tracking_identifier=hd.sr.TrackingIdentifier(segment.TrackingUID, segment.TrackingID),
        referenced_segment=hd.sr.ReferencedSegment(
            outlines.SOPClassUID, outlines.SOPInstanceUID, segment.SegmentNumber, source_images=_sources(frames)
        ),
        finding_type=codes.concept(result.modality.presentation.finding_type),
        finding_sites=[hd.sr.FindingSite(codes.BREAST, codes.laterality(entry))],
        algorithm_id=hd.sr.AlgorithmIdentification("BreastCAD", __version__, _model_lines(result)),
        measurements=[*numbers, *_scores(result, entry)],
        qualitative_evaluations=words,
    )


def _scores(result: Result, entry: Entry) -> list[hd.sr.Measurement]:
    """Private codes, since DICOM's own for a CAD score speak of a probability of cancer."""
    score, name = entry.finding.score, result.model.card.score_name
    if score is None:
        return []
    values = [
        ("score", f"BreastCAD {name}", score.value),
        ("score_low", capitalised(f"{name}, low end of range"), score.low),
        ("score_high", capitalised(f"{name}, high end of range"), score.high),
        ("threshold", "Model's threshold", result.model.threshold),
    ]
    if entry.fused_score is not None and len(result.views_of(entry.finding)) > 1:
        values.append(("fused_score", capitalised(f"{name}, {result.fusion} over views"), entry.fused_score))
    return [hd.sr.Measurement(codes.private(key, title), float(value), codes.unit("")) for key, title, value in values]


def _model_lines(result: Result) -> list[str]:
    model = result.model
    lines = f"Model {model.card.name}, method {model.method.name}", model_summary(result.modality, model)
    return [codes.one_line(line) for line in lines]


def _sources(frames: Sequence[Frame]) -> list[hd.sr.SourceImageForSegmentation]:
    return [
        hd.sr.SourceImageForSegmentation(
            frame.dataset.SOPClassUID, frame.dataset.SOPInstanceUID, [frame.index + 1] if frame.count > 1 else None
        )
        for frame in frames
    ]
