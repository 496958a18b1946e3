"""Findings' outlines and names as a presentation state, which is how an archive's viewer shows marks."""

from collections.abc import Sequence

import highdicom as hd
from pydicom import Dataset

from breastcad.io.dicom.frames import Frame
from breastcad.report.dicom import codes
from breastcad.report.dicom.contours import contours
from breastcad.report.dicom.sources import frame_reference, plain_slice, stood_for
from breastcad.report.rows import Entry
from breastcad.scoring import Result

FIRST_SERIES_NUMBER = 9200

_WINDOW = ("WindowCenter", "WindowWidth", "VOILUTFunction")
_RESCALE = ("RescaleSlope", "RescaleIntercept")


def presentation_state(result: Result, segmented: Sequence[Entry], frames: Sequence[Frame]) -> hd.SOPClass:
    """It replaces the image's own display settings, so it repeats them: the window, the rescale and the polarity."""
    shown = frames[round(segmented[0].finding.region.centroid[2])]
    slices = [_displayed(frame, index, shown) for index, frame in enumerate(frames)]
    layers = [
        hd.pr.GraphicLayer(
            f"FINDING_{n}", n, codes.short_text(entry.name), hd.color.CIELabColor.from_rgb(*entry.colour)
        )
        for n, entry in enumerate(segmented, start=1)
    ]
    inverse = shown.tags.word("PhotometricInterpretation") == "MONOCHROME1"
    dataset = hd.pr.GrayscaleSoftcopyPresentationState(
        referenced_images=slices,
        content_label="BREASTCAD",
        content_description="Outlines of the findings",
        graphic_layers=layers,
        graphic_annotations=[mark for pair in zip(segmented, layers, strict=True) for mark in _marks(*pair, slices)],
        presentation_lut_transformation=hd.PresentationLUTTransformation("INVERSE" if inverse else "IDENTITY"),
        **codes.new_series(FIRST_SERIES_NUMBER + segmented[0].image_number, "marks", result.reading.case),
    )
    for holder in (*dataset.ReferencedSeriesSequence, *dataset.GraphicAnnotationSequence):
        holder.ReferencedImageSequence = [
            frame_reference(stood_for(each, frames)) for each in holder.ReferencedImageSequence
        ]
    dataset.Laterality = segmented[0].analysis.study.side
    if tables := shown.dataset.get("VOILUTSequence"):
        dataset.SoftcopyVOILUTSequence = [Dataset()]
        dataset.SoftcopyVOILUTSequence[0].VOILUTSequence = tables[:1]
    across_mm, down_mm, _ = segmented[0].analysis.study.image.spacing_mm
    area = dataset.DisplayedAreaSelectionSequence[0]
    area.PresentationPixelAspectRatio = [round(1000 * down_mm / across_mm), 1000]
    del area.PixelOriginInterpretation  # It is for tiled images.
    return dataset


def _displayed(frame: Frame, number: int, shown: Frame) -> Dataset:
    dataset = plain_slice(frame, number)
    dataset.SamplesPerPixel = 1
    for keywords in (_WINDOW, _RESCALE):
        if all(shown.tags.values(keyword) for keyword in keywords[:2]):
            for keyword in filter(shown.tags.values, keywords):
                setattr(dataset, keyword, shown.tags.values(keyword)[0])
    return dataset


def _marks(entry: Entry, layer: hd.pr.GraphicLayer, slices: Sequence[Dataset]) -> list[hd.pr.GraphicAnnotation]:
    lines = list(contours(entry.finding.region))
    score = entry.finding.score
    label = codes.short_text(entry.name) + (f" ({score.value:.2f})" if score else "")
    marks = []
    for index in sorted({index for index, _ in lines}):
        own = [line for at, line in lines if at == index]
        column, row = min((point for line in own for point in line.tolist()), key=lambda point: point[1])
        outlines = [hd.pr.GraphicObject("POLYLINE", line, "PIXEL") for line in own]
        name = hd.pr.TextObject(label, "PIXEL", anchor_point=(column, row))
        marks.append(hd.pr.GraphicAnnotation([slices[index]], layer, graphic_objects=outlines, text_objects=[name]))
    return marks
