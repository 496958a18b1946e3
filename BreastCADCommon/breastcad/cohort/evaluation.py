"""Evaluating a method by cross-validation, or a fixed model on new cases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from breastcad.cases import Case
from breastcad.cohort.comparison import Comparison, compare_method, compare_reader, reader_column
from breastcad.cohort.evaluation_page import evaluation_html
from breastcad.cohort.exclusion import why_untestable, without_flattering_cases
from breastcad.cohort.files import named_paths, path_remover
from breastcad.cohort.journal import Journal, digest
from breastcad.cohort.lesions import ScoredLesion, lesions_of
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.plots import PLOT_FILES, plots
from breastcad.cohort.predictions import Validation
from breastcad.cohort.reader_study import fully_read
from breastcad.cohort.readings import PairedReading
from breastcad.cohort.schemes import DEFAULT_SCHEME, Scheme, column, require_labelled
from breastcad.cohort.summary import Summary, summarise
from breastcad.cohort.validation import cross_validate_method, validate_model
from breastcad.cohort.workers import Workers
from breastcad.errors import InputError
from breastcad.io import Layout, claim_folder, write_table
from breastcad.learning.statistics.confusion import require_prevalence
from breastcad.model import Model
from breastcad.model_file import to_json
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import Modality
from breastcad.scoring import Fusion

METRICS_FILE, SCORES_FILE, REPORT_FILE = "metrics.json", "scores.csv", "report.html"
SCORE_COLUMNS = (
    *("row", "patient", "lesion", "view", "repeat", "marked", "label"),
    *("score", "fused_score", "threshold", "suspicious", "x", "y", "z", "box_iou", "dice", "error", "confidence"),
)
_LAYOUT = Layout((METRICS_FILE, SCORES_FILE, REPORT_FILE), lambda index: PLOT_FILES)


def evaluate(
    modality: Modality[S],
    cases: Sequence[Case],
    out: Path | str,
    subject: Method[S] | Model[S] | None = None,
    *,
    scheme: Scheme = DEFAULT_SCHEME,
    against: Sequence[Method[S] | Model[S]] = (),
    paper_tables: bool = False,
    subgroups: Sequence[str] = (),
    reader: str | None = None,
    readings: Sequence[PairedReading] = (),
    prevalence: float | None = None,
    fusion: Fusion = "mean",
    workers: Workers | None = None,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> Summary:
    """Cross-validate a method, or test a model as it is, and write metrics.json, scores.csv, report.html and plots.

    `subgroups` and `reader` name columns of the table; the reader's is "birads" if there is one. Predictive values are
    for `prevalence`, or else for the table's own. `inputs` are other files that must not be replaced.
    """
    subject = subject or modality.method()
    require_labelled(cases)
    subgroups = [column(cases, name) for name in subgroups]
    reader = reader_column(cases, reader)
    if prevalence is not None:
        require_prevalence(prevalence)
    if readings and not isinstance(subject, Model):
        raise InputError("Readers are compared with the model that aided them; test that model, and not a method.")
    read = fully_read(cases, readings, has_views=bool(modality.link)) if readings else []

    with claim_folder(out, _LAYOUT, overwrite, [*inputs, *named_paths(cases)]) as output:
        cohort = Cohort(modality, cases, Journal(output.workspace.progress), workers or Workers())
        validation = _validate(cohort, scheme, subject)
        if reason := why_untestable(validation):
            output.workspace.discard_progress()
            raise InputError(reason)
        lesions = lesions_of(validation.predictions, fusion)
        tables = {"Other methods": against, **(modality.comparisons if paper_tables else {})}
        compare = partial(_compare, cohort, scheme, validation, lesions, fusion)
        comparisons = {title: list(map(compare, rivals)) for title, rivals in tables.items() if rivals}
        if reader and (by_reader := compare_reader(lesions, reader)):
            comparisons["A reader's BI-RADS"] = [by_reader]
        summary = summarise(modality, validation, fusion, subgroups, comparisons, prevalence, read)
        with output.staging() as staging:
            _write(staging, cohort, subject, validation, summary)
    return summary


def _write(
    folder: Path, cohort: Cohort[S], subject: Method[S] | Model[S], validation: Validation, summary: Summary
) -> None:
    without_paths, lesions = path_remover(cohort.cases), lesions_of(validation.predictions, summary.fusion)
    lost = (case for case in cohort.cases if case.row in summary.problems)
    shared = replace(summary, problems={case.row: without_paths(case, summary.problems[case.row]) for case in lost})
    (folder / METRICS_FILE).write_bytes(msgspec.json.format(to_json(shared), indent=1))
    write_table(folder / SCORES_FILE, SCORE_COLUMNS, _score_rows(validation, lesions, without_paths))
    drawn = plots(summary, lesions, validation)
    for plot in drawn:
        (folder / plot.file).parent.mkdir(exist_ok=True)
        (folder / plot.file).write_bytes(plot.svg)
    page = evaluation_html(cohort.modality, shared, validation, drawn, subject if isinstance(subject, Model) else None)
    (folder / REPORT_FILE).write_text(page, encoding="utf-8")


def _validate(cohort: Cohort[S], scheme: Scheme, subject: Method[S] | Model[S]) -> Validation:
    if isinstance(subject, Model):
        return without_flattering_cases(cohort.modality, validate_model(cohort, subject))
    seeded = replace(subject, recipe=replace(subject.recipe, seed=scheme.seed))
    return without_flattering_cases(cohort.modality, cross_validate_method(cohort, seeded, scheme))


def _compare(
    cohort: Cohort[S],
    scheme: Scheme,
    evaluated: Validation,
    lesions: Sequence[ScoredLesion],
    fusion: Fusion,
    rival: Method[S] | Model[S],
) -> Comparison:
    other = _validate(cohort, scheme, rival)
    same_findings = digest(other.method.settings) == digest(evaluated.method.settings)
    return compare_method(lesions, other, fusion, same_findings=same_findings)


def _score_rows(
    validation: Validation, lesions: Sequence[ScoredLesion], without_paths: Callable[[Case, str], str]
) -> Iterator[list[str | float | bool | None]]:
    fused = {id(view): lesion.score for lesion in lesions for view in lesion.views}
    for each in validation.predictions:
        case, finding = each.case, each.finding
        yield [
            *(case.row, case.patient, case.lesion, each.view, each.repeat + 1, finding.marked),
            "malignant" if each.malignant else "benign",
            *(each.score, fused.get(id(each)), each.threshold, None if each.problem else each.suspicious),
            *(finding.centroid or (None, None, None)),
            *(finding.box_iou, finding.overlap.dice if finding.overlap else None),
            *(without_paths(case, each.problem), None if finding.index is None else finding.confidence),
        ]
