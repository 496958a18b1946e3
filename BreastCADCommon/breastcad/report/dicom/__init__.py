"""A Segmentation, a TID 1500 measurement report and a presentation state, for an image that was read from DICOM."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO

from pydicom import Dataset
from pydicom.uid import generate_uid

from breastcad.io.dicom.slabs import on_frames
from breastcad.report.dicom.measurements import measurement_report
from breastcad.report.dicom.presentation import presentation_state
from breastcad.report.dicom.segmentation import segmentation
from breastcad.report.dicom.sources import ExportError, copy_identity, source_slabs
from breastcad.report.rows import Entry
from breastcad.scoring import Result

__all__ = ["ExportError", "export"]


def export(result: Result, segmented: Sequence[Entry], run: str) -> dict[str, bytes]:
    """The files for the outlined findings of one image. Within a `run`, a lesion's views share a tracking UID."""
    tracking_uids = [
        generate_uid(entropy_srcs=[run, ascii(entry.finding.lesion_id or (entry.image_number, entry.rank))])
        for entry in segmented
    ]
    try:
        slabs = source_slabs(segmented[0].analysis)
        frames = [frame for slab in slabs for frame in slab]
        segmented = [
            replace(entry, finding=replace(entry.finding, region=on_frames(entry.finding.region, slabs)))
            for entry in segmented
        ]
        outlines = segmentation(result, segmented, tracking_uids, frames)
        datasets = {"segmentation": outlines, "measurements": measurement_report(result, segmented, outlines, frames)}
        if frames[0].tags.word("PhotometricInterpretation").startswith("MONOCHROME"):
            datasets["presentation"] = presentation_state(result, segmented, frames)
        for dataset in datasets.values():
            copy_identity(frames[0], dataset)
        return {kind: _encoded(dataset) for kind, dataset in datasets.items()}
    except ExportError:
        raise
    except Exception as error:
        # Headers are malformed in endless ways, none of which may cost the rest of the result. The libraries' own
        # messages quote paths and header values, so they are not passed on.
        raise ExportError(f"its files are gone or their headers cannot be used ({type(error).__name__}).") from error


def _encoded(dataset: Dataset) -> bytes:
    file = BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()
