"""A method set against another method, or against a reader, on the same lesions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from breastcad.cases import Case
from breastcad.cohort.lesions import ScoredLesion, as_arrays, lesions_of
from breastcad.cohort.metrics import Agreement, Performance, agreement, performance
from breastcad.cohort.predictions import LeftOut, Validation
from breastcad.cohort.readings import BIRADS_SUSPICIOUS, birads_category
from breastcad.cohort.schemes import column
from breastcad.errors import InputError
from breastcad.learning.statistics import AucComparison, compare_aucs
from breastcad.scoring import Fusion


@dataclass(frozen=True)
class Comparison:
    performance: Performance
    agreement: Agreement | None
    paired_lesions: int
    against_evaluated: AucComparison | None
    """This AUC less the evaluated method's, by DeLong's test on the lesions that count for both."""
    left_out: LeftOut = field(default_factory=LeftOut)
    """Of this rival's figures. With no case left, it has none."""


def compare_method(
    lesions: Sequence[ScoredLesion], other: Validation, fusion: Fusion, *, same_findings: bool
) -> Comparison:
    """Two searches with different settings find different things, so then only the marked lesions pair up."""
    theirs = lesions_of(other.predictions, fusion)
    pairable = [lesion for lesion in theirs if same_findings or lesion.first.finding.marked]
    figures, outlines = performance(other.method.name, theirs), agreement(other.predictions)
    return Comparison(figures, outlines, *_paired(pairable, lesions), other.left_out)


def compare_reader(lesions: Sequence[ScoredLesion], reader: str) -> Comparison | None:
    """A lesion takes its highest category over its views. None if no lesion has one."""
    rated = []
    for lesion in lesions:
        categories = [birads_category(view.case.columns[reader]) for view in lesion.views if view.finding.marked]
        if known := [category for category in categories if category is not None]:
            as_read = replace(lesion.first, threshold=BIRADS_SUSPICIOUS, confident=True)
            rated.append(ScoredLesion(lesion.key, (as_read,), max(known)))
    return Comparison(performance(f"reader ({reader})", rated), None, *_paired(rated, lesions)) if rated else None


def reader_column(cases: Sequence[Case], name: str | None) -> str | None:
    """The column that the user named, or else "birads" if there is one."""
    if not name:
        return "birads" if "birads" in cases[0].columns else None
    key = column(cases, name)
    if not any(birads_category(case.columns[key]) for case in cases):
        raise InputError(f'The column "{name}" holds no BI-RADS category; write them as 1 to 5, or like 4a.')
    return key


def _paired(theirs: Sequence[ScoredLesion], ours: Sequence[ScoredLesion]) -> tuple[int, AucComparison | None]:
    by_key = {lesion.key: lesion for lesion in ours if lesion.counts}
    shared = [lesion for lesion in theirs if lesion.counts and lesion.key in by_key]
    malignant, scores, patients = as_arrays(shared)
    if malignant.all() or not malignant.any():
        return len(shared), None
    return len(shared), compare_aucs(malignant, scores, [by_key[lesion.key].score for lesion in shared], patients)
