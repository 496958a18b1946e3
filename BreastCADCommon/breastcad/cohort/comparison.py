"""A method set against another method, or against a reader, on the same lesions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from breastcad.cases import Case
from breastcad.cohort.lesions import Lesion, as_arrays, lesions_of
from breastcad.cohort.metrics import Agreement, Performance, agreement, performance
from breastcad.cohort.validation import Validation, column
from breastcad.errors import InputError
from breastcad.learning.statistics import AucComparison, compare_aucs
from breastcad.scoring import Fusion

BIRADS_SUSPICIOUS = 4.0
"""From this category on, a reader advises biopsy."""
_BIRADS = re.compile(r"(?:bi-?rads\s*)?([1-5])(?:[.,]0)?\s*([abc]?)", re.IGNORECASE)
_SUBCATEGORIES = {"a": 0.0, "": 0.25, "b": 0.25, "c": 0.5}


@dataclass(frozen=True)
class Comparison:
    performance: Performance
    agreement: Agreement | None
    paired_lesions: int
    against_evaluated: AucComparison | None
    """This AUC less the evaluated method's, by DeLong's test on the lesions that count for both."""


def compare_method(lesions: Sequence[Lesion], other: Validation, fusion: Fusion, *, same_findings: bool) -> Comparison:
    """Two searches with different settings find different things, so then only the marked lesions pair up."""
    theirs = lesions_of(other.outcomes, fusion)
    pairable = [lesion for lesion in theirs if same_findings or lesion.first.finding.marked]
    return Comparison(performance(other.method.name, theirs), agreement(other.outcomes), *_paired(pairable, lesions))


def compare_reader(lesions: Sequence[Lesion], reader: str) -> Comparison | None:
    """A lesion takes its highest category over its views. None if no lesion has one."""
    rated = []
    for lesion in lesions:
        categories = [birads_category(view.case.columns[reader]) for view in lesion.views if view.finding.marked]
        if known := [category for category in categories if category is not None]:
            rated.append(Lesion(lesion.key, (replace(lesion.first, threshold=BIRADS_SUSPICIOUS),), max(known)))
    return Comparison(performance(f"reader ({reader})", rated), None, *_paired(rated, lesions)) if rated else None


def reader_column(cases: Sequence[Case], name: str | None) -> str | None:
    """The column that the user named, or else "birads" if there is one."""
    if not name:
        return "birads" if "birads" in cases[0].columns else None
    key = column(cases, name)
    if not any(birads_category(case.columns[key]) for case in cases):
        raise InputError(f'The column "{name}" holds no BI-RADS category; write them as 1 to 5, or like 4a.')
    return key


def birads_category(text: str) -> float | None:
    """A number that orders 1 to 5 and 4a to 4c. Category 0 is no assessment, and 6 knows the answer."""
    match = _BIRADS.fullmatch(text.strip())
    return int(match[1]) + (_SUBCATEGORIES[match[2].lower()] if match[1] == "4" else 0) if match else None


def _paired(theirs: Sequence[Lesion], ours: Sequence[Lesion]) -> tuple[int, AucComparison | None]:
    by_key = {lesion.key: lesion for lesion in ours if lesion.counts}
    shared = [lesion for lesion in theirs if lesion.counts and lesion.key in by_key]
    malignant, scores, patients = as_arrays(shared)
    if malignant.all() or not malignant.any():
        return len(shared), None
    return len(shared), compare_aucs(malignant, scores, [by_key[lesion.key].score for lesion in shared], patients)
