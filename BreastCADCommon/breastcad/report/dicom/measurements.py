"""Findings' measurements and scores as a DICOM structured report (TID 1500) that points at their segments."""

from collections.abc import Sequence

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from breastcad import __version__
from breastcad.image import Array
from breastcad.io.dicom.frames import Frame
from breastcad.report.dicom import codes
from breastcad.report.dicom.contours import contours
from breastcad.report.dicom.sources import stand_in
from breastcad.report.rows import Entry, reading_cells, readings
from breastcad.report.wording import capitalised, value_text, verdict
from breastcad.scoring import Reading, Result, model_summary

FIRST_SERIES_NUMBER = 9100

Values = dict[str, tuple[Code, float | str, str]]
"""By column: the concept, its value and its unit."""

_DEVICE_UID = generate_uid(entropy_srcs=["BreastCAD"])


def measurement_report(
    result: Result, segmented: Sequence[Entry], outlines: hd.seg.Segmentation, frames: Sequence[Frame]
) -> hd.sr.EnhancedSR:
    groups = [
        _group(result, entry, segment, outlines, frames)
        for entry, segment in zip(segmented, outlines.SegmentSequence, strict=True)
    ]
    device = hd.sr.DeviceObserverIdentifyingAttributes(uid=_DEVICE_UID, name="BreastCAD")
    content = hd.sr.MeasurementReport(
        observation_context=hd.sr.ObservationContext(
            observer_device_context=hd.sr.ObserverContext(standard.DCM.Device, device)
        ),
        procedure_reported=codes.concept(result.modality.presentation.procedure),
        imaging_measurements=groups,
        title=standard.DCM.ImagingMeasurementReport,
    )
    pictured = {frame.path: frame for entry in segmented for frame in frames[entry.finding.region.box[0]]}
    report = hd.sr.EnhancedSR(
        evidence=[*map(stand_in, pictured.values()), outlines],
        content=content,
        is_complete=True,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(codes.PRIVATE_SCHEME, name="BreastCAD")],
        **codes.new_series(FIRST_SERIES_NUMBER + segmented[0].image_number, "measurements", result.reading.case),
    )
    # Added only now, since highdicom copies and searches all the content that it is given, which doubles the time.
    values = [_values(result, entry) for entry in segmented]
    columns = _numeric_columns(values)
    for group, entry, own in zip(report.ContentSequence[-1].ContentSequence, segmented, values, strict=True):
        group.ContentSequence.extend(_value_items(entry, own, columns))
        group.ContentSequence.extend(_outline(line, frames[index]) for index, line in contours(entry.finding.region))
    report.ContentSequence.extend(_remarks(result.reading))
    return report


def _values(result: Result, entry: Entry) -> Values:
    found = {
        item.name: (codes.quantity(item), value, item.unit) for item, value in readings(result.modality, entry.finding)
    }
    if "clock" in found:
        name, hour, unit = found["clock"]
        found["clock"] = name, value_text(hour, unit), ""  # A place, and no quantity.
    return _scores(result, entry) | found


def _numeric_columns(values: Sequence[Values]) -> list[str]:
    """Slicer takes its headings from the first finding and fills the other rows by position.

    So a number is a measurement only if no finding that has it lacks an earlier one. The rest are given as words.
    """
    numbers = [name for name, (_, value, _) in values[0].items() if not isinstance(value, str)]
    holders = {name: {index for index, own in enumerate(values) if name in own} for name in numbers}
    columns: list[str] = []
    for name in sorted(numbers, key=lambda name: len(holders[name]) < len(values)):
        if not columns or holders[name] <= holders[columns[-1]]:
            columns.append(name)
    return columns


def _group(
    result: Result, entry: Entry, segment: Dataset, outlines: Dataset, frames: Sequence[Frame]
) -> hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    sources = [hd.sr.SourceImageForSegmentation(*_source(frame)) for frame in frames[entry.finding.region.box[0]]]
    return hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        tracking_identifier=hd.sr.TrackingIdentifier(segment.TrackingUID, segment.TrackingID),
        referenced_segment=hd.sr.ReferencedSegment(
            outlines.SOPClassUID, outlines.SOPInstanceUID, segment.SegmentNumber, source_images=sources
        ),
        finding_type=codes.concept(result.modality.presentation.finding_type),
        finding_sites=[hd.sr.FindingSite(codes.BREAST, codes.laterality(entry))],
        algorithm_id=hd.sr.AlgorithmIdentification("BreastCAD", __version__, _model_lines(result)),
    )


def _value_items(entry: Entry, values: Values, columns: Sequence[str]) -> list[Dataset]:
    numbers = [values[column] for column in columns if column in values]
    words = [(name, value_text(value, unit)) for key, (name, value, unit) in values.items() if key not in columns]
    words.append((codes.private("verdict", "Model's verdict"), verdict(entry.finding.score)))
    return [
        *(hd.sr.Measurement(name, float(value), codes.unit(unit))[0] for name, value, unit in numbers),
        *(hd.sr.QualitativeEvaluation(name, codes.private(text, text))[0] for name, text in words),
    ]


def _outline(line: Array, frame: Frame) -> hd.sr.ScoordContentItem:
    """An extension of the template, whose own image regions may not stand beside a segment."""
    item = hd.sr.ScoordContentItem(standard.DCM.Outline, "POLYLINE", line, relationship_type="CONTAINS")
    item.ContentSequence = hd.sr.ContentSequence([hd.sr.SourceImageForRegion(*_source(frame))])
    return item


def _scores(result: Result, entry: Entry) -> Values:
    """Private codes, since DICOM's own for a CAD score speak of a probability of cancer."""
    score, name = entry.finding.score, result.model.card.score_name
    if score is None:
        return {}
    values = [
        ("score", f"BreastCAD {name}", score.value),
        ("score_low", capitalised(f"{name}, low end of range"), score.low),
        ("score_high", capitalised(f"{name}, high end of range"), score.high),
        ("threshold", "Model's threshold", result.model.threshold),
        ("confidence", "Confidence that it is a lesion", entry.finding.confidence),
    ]
    if entry.fused_score is not None and len(result.views_of(entry.finding)) > 1:
        values.append(("fused_score", capitalised(f"{name}, {result.fusion} over views"), entry.fused_score))
    return {key: (codes.private(key, title), value, "") for key, title, value in values}


def _remarks(reading: Reading) -> list[hd.sr.TextContentItem]:
    return [
        hd.sr.TextContentItem(codes.private(name, capitalised(name)), codes.one_line(text), "HAS OBS CONTEXT")
        for name, text in reading_cells(reading).items()
        if text.strip()
    ]


def _model_lines(result: Result) -> list[str]:
    model = result.model
    lines = f"Model {model.card.name}, method {model.method.name}", model_summary(result.modality, model)
    return [codes.one_line(line) for line in lines]


def _source(frame: Frame) -> tuple[str, str, list[int] | None]:
    return frame.dataset.SOPClassUID, frame.dataset.SOPInstanceUID, [frame.index + 1] if frame.count > 1 else None
