"""A result as a command prints it."""

from pathlib import Path

from breastcad.report import wording
from breastcad.report.rows import Entry, breast_readings, entries, readings
from breastcad.scoring import Result, model_summary

MOST_FINDINGS_PRINTED = 5


def print_result(result: Result, folder: Path) -> None:
    listed = entries(result)
    if result.reading.case:
        print(f"Case {result.reading.case}")
    for number, analysis in enumerate(result.analyses, start=1):
        if result.analyses[1:] and not analysis.visit and analysis.study.phase_names:
            print(f"Image {number}: {analysis.study.phase_names[0]} {wording.view_text(analysis.study)}")
    for entry in listed:
        if entry.rank <= MOST_FINDINGS_PRINTED or entry.finding.origin != "search":
            print(_line(result, entry))
    for (side, item), value in breast_readings(result).items():
        if isinstance(value, str):  # The report has the figures behind these categories.
            print(f"{item.title}{f', {side}' if side else ''}: {wording.value_text(value, item.unit)}")
    print(f"{len(listed)} finding(s) in all. {model_summary(result.modality, result.model)}")
    print(f"Report: {folder / 'report.html'}")


def _line(result: Result, entry: Entry) -> str:
    finding = entry.finding
    view = (wording.image_text(entry.analysis) or f"image {entry.image_number}") if result.analyses[1:] else ""
    line = f"{entry.name}{f', {view}' if view else ''}: {wording.verdict(finding.score).lower()}"
    if finding.score:
        line += f", {result.model.card.score_name} {wording.score_text(finding.score)}"
    if finding.confidence < 1:
        line += f", confidence {finding.confidence:.2f}"
    if view and entry.fused_score is not None:
        line += f", fused {entry.fused_score:.2f}"
    for item, value in readings(result.modality, finding):
        if item.dictated and entry.analysis.visit > 1:
            line += f"; {item.title}: {wording.value_text(value, item.unit)}"
    return line
