"""Writing one study's result to a folder, for commands and panels alike."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from breastcad.findings import Analysis
from breastcad.io import Layout, Segment, atomic_folder, write_mask, write_segmentation, write_table
from breastcad.report import palette
from breastcad.report.record import result_json
from breastcad.report.rows import Entry, entries, image_rows, outlined, result_table
from breastcad.report.study_page import study_html
from breastcad.scoring import Result
from breastcad.threads import side_by_side

RESULT_FILES = ("result.json", "findings.csv", "segmentation.seg.nrrd", "report.html")
"""What every result holds."""


def _files_of_images(record: Path) -> list[str]:
    """As an earlier result.json lists them. A damaged one lists none."""
    try:
        return [str(name) for image in json.loads(record.read_bytes())["images"] for name in image["files"].values()]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []


RESULT_LAYOUT = Layout(RESULT_FILES, _files_of_images)


def write_result(
    folder: str | os.PathLike[str],
    result: Result,
    *,
    overwrite: bool = False,
    dicom: bool = True,
    inputs: Iterable[Path] = (),
) -> tuple[str, ...]:
    """Write every file or none, and return notes for the user, such as why a DICOM export was left out.

    With `dicom`, an image that was read from DICOM also gets a Segmentation, a measurement report and marks.
    `inputs` are the files that the result was made from, which are never replaced.
    """
    run = os.urandom(16).hex()
    with atomic_folder(folder, RESULT_LAYOUT, overwrite, inputs) as staging:
        written = side_by_side(partial(_write_image_files, staging, result, run, dicom), range(len(result.analyses)))
        files, notes = [names for names, _ in written], [note for _, note in written if note]
        columns, rows = result_table(result, files)
        if result.modality.link:  # A view with no findings keeps a line, for its breast's density.
            rows += [
                row for row, each in zip(image_rows(result, files), result.analyses, strict=True) if not each.findings
            ]
        write_table(staging / "findings.csv", columns, [list(map(row.get, columns)) for row in rows])
        (staging / "result.json").write_bytes(result_json(result, files, notes))
        (staging / "report.html").write_text(study_html(result, notes), encoding="utf-8", errors="replace")
    return tuple(notes)


def _segments(result: Result, analysis: Analysis, segmented: Sequence[Entry]) -> list[Segment]:
    segments = [Segment(entry.name, entry.finding.region, entry.colour) for entry in segmented]
    # A flat image's file holds its masses alone, and so serves as their mask.
    if not result.modality.presentation.as_stored and analysis.breast is not None and analysis.breast.voxel_count:
        segments.append(Segment(palette.BREAST_NAME, analysis.breast, palette.BREAST))
    return segments


def _write_image_files(folder: Path, result: Result, run: str, dicom: bool, index: int) -> tuple[dict[str, str], str]:
    """The names of one image's files, and why it has no DICOM results if its headers do not allow them."""
    analysis, suffix = result.analyses[index], f"-{index + 1}" if index else ""
    image, segmented = analysis.study.image, outlined(entries(result), analysis)
    names = {"segmentation": f"segmentation{suffix}.seg.nrrd"}
    fields = {"BreastCAD_case": result.reading.case} if result.reading.case else {}
    write_segmentation(folder / names["segmentation"], image, _segments(result, analysis, segmented), fields)
    if analysis.breast is not None and analysis.breast.voxel_count:
        names["breast_mask"] = f"breast{suffix}.nrrd"
        write_mask(folder / names["breast_mask"], analysis.breast, image)
    if not (dicom and segmented and any(analysis.study.dicom_files)):
        return names, ""
    from breastcad.report.dicom import ExportError, export  # highdicom is slow to load, and most input is not DICOM.

    try:
        contents = export(result, segmented, run)
    except ExportError as error:
        return names, f"{f'Image {index + 1}' if result.analyses[1:] else 'The image'} has no DICOM results: {error}"
    for kind, content in contents.items():
        names[f"dicom_{kind}"] = f"{kind}{suffix}.dcm"
        (folder / names[f"dicom_{kind}"]).write_bytes(content)
    return names, ""
