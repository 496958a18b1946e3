"""Evaluating a method by cross-validation, or a fixed model on new cases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from breastcad.cases import Case
from breastcad.cohort.comparison import Comparison, compare_method, compare_reader, reader_column
from breastcad.cohort.evaluation_page import evaluation_html
from breastcad.cohort.failure import without_paths
from breastcad.cohort.journal import Journal, digest
from breastcad.cohort.lesions import Lesion, lesions_of
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.summary import Summary, summarise
from breastcad.cohort.validation import (
    DEFAULT_SCHEME,
    Scheme,
    Validation,
    column,
    cross_validate_method,
    require_labelled,
    validate_model,
)
from breastcad.cohort.workers import Workers
from breastcad.io import atomic_folder, require_free_folder, write_table
from breastcad.model import Model
from breastcad.model_file import to_json
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import Modality
from breastcad.scoring import Fusion

METRICS_FILE, SCORES_FILE, REPORT_FILE = "metrics.json", "scores.csv", "report.html"
SCORE_COLUMNS = (
    *("row", "patient", "lesion", "view", "repeat", "marked", "label"),
    *("score", "fused_score", "threshold", "suspicious", "x", "y", "z", "box_iou", "dice", "error"),
)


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
    fusion: Fusion = "mean",
    workers: Workers | None = None,
    overwrite: bool = False,
) -> Summary:
    """Cross-validate a method, or test a model as it is, and write metrics.json, scores.csv and report.html.

    `subgroups` and `reader` name columns of the table; the reader's is "birads" if there is one.
    """
    out, subject = Path(out), subject or modality.method()
    require_labelled(cases)
    subgroups = [column(cases, name) for name in subgroups]
    reader = reader_column(cases, reader)
    require_free_folder(out, (METRICS_FILE, SCORES_FILE, REPORT_FILE), overwrite)
    cohort = Cohort(modality, cases, Journal.inside(out), workers or Workers())

    validation = _validate(cohort, scheme, subject)
    lesions = lesions_of(validation.outcomes, fusion)
    tables = {"Other methods": against, **(modality.comparisons if paper_tables else {})}
    compare = partial(_compare, cohort, scheme, validation, lesions, fusion)
    comparisons = {title: list(map(compare, rivals)) for title, rivals in tables.items() if rivals}
    if reader and (by_reader := compare_reader(lesions, reader)):
        comparisons["A reader's BI-RADS"] = [by_reader]
    summary = summarise(modality, validation, fusion, subgroups, comparisons)
    shared = replace(summary, problems=without_paths(summary.problems, cases))

    with atomic_folder(out, overwrite) as staging:
        (staging / METRICS_FILE).write_bytes(msgspec.json.format(to_json(shared), indent=1))
        write_table(staging / SCORES_FILE, SCORE_COLUMNS, _score_rows(validation, lesions))
        page = evaluation_html(modality, shared, validation, subject if isinstance(subject, Model) else None)
        (staging / REPORT_FILE).write_text(page, encoding="utf-8")
    cohort.journal.discard()
    return summary


def _validate(cohort: Cohort[S], scheme: Scheme, subject: Method[S] | Model[S]) -> Validation:
    if isinstance(subject, Model):
        return validate_model(cohort, subject)
    return cross_validate_method(cohort, replace(subject, recipe=replace(subject.recipe, seed=scheme.seed)), scheme)


def _compare(
    cohort: Cohort[S],
    scheme: Scheme,
    evaluated: Validation,
    lesions: Sequence[Lesion],
    fusion: Fusion,
    rival: Method[S] | Model[S],
) -> Comparison:
    other = _validate(cohort, scheme, rival)
    same_findings = digest(other.method.settings) == digest(evaluated.method.settings)
    return compare_method(lesions, other, fusion, same_findings=same_findings)


def _score_rows(validation: Validation, lesions: Sequence[Lesion]) -> Iterator[list[str | float | bool | None]]:
    fused = {id(view): lesion.score for lesion in lesions for view in lesion.views}
    for each in validation.outcomes:
        case, finding = each.case, each.finding
        yield [
            *(case.row, case.patient, case.lesion, each.view, each.repeat + 1, finding.marked),
            "malignant" if each.malignant else "benign",
            *(each.score, fused.get(id(each)), each.threshold, None if each.problem else each.suspicious),
            *(finding.centroid or (None, None, None)),
            *(finding.box_iou, finding.overlap.dice if finding.overlap else None, each.problem),
        ]
