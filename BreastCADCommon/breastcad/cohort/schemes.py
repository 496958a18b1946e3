"""What a table needs to be learned from, and how its cases are split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.measuring import Cohort
from breastcad.errors import InputError
from breastcad.learning.folds import Fold, k_fold, leave_half_out, leave_one_out

FEWEST_PATIENTS = 20
FEWEST_PATIENTS_PER_CLASS = 5

SchemeName = Literal["k-fold", "leave-one-out", "leave-half-out", "leave-site-out"]


@dataclass(frozen=True)
class Scheme:
    """How cases are split. A patient is never on both sides."""

    name: SchemeName = "k-fold"
    folds: int = 5
    repeats: int = 10
    """Of leave-half-out."""
    site: str = "site"
    """The column that leave-site-out reads."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.folds < 2 or self.repeats < 1:
            raise InputError("Cross-validation needs at least two folds and one repeat.")

    def __str__(self) -> str:
        return {
            "k-fold": f"{self.folds}-fold cross-validation",
            "leave-one-out": "leave-one-patient-out cross-validation",
            "leave-half-out": f"leave-half-out cross-validation, repeated {self.repeats} times",
            "leave-site-out": f"cross-validation that leaves out one {self.site} at a time",
        }[self.name] + ", grouped by patient"

    def split(self, cohort: Cohort[Any]) -> list[Fold]:
        match self.name:
            case "k-fold":
                return k_fold(cohort.patients, cohort.malignant, self.folds, self.seed)
            case "leave-half-out":
                return leave_half_out(cohort.patients, cohort.malignant, self.repeats, self.seed)
            case "leave-one-out":
                return leave_one_out(cohort.patients, cohort.patients)
            case "leave-site-out":
                return leave_one_out(cohort.patients, np.array(self.sites(cohort.cases)))

    def sites(self, cases: Sequence[Case]) -> list[str]:
        key = column(cases, self.site)
        sites = [case.columns[key] for case in cases]
        if len(set(sites)) < 2:
            raise InputError(f'Leaving one site out needs two or more values in the column "{self.site}".')
        return sites


DEFAULT_SCHEME = Scheme()


def column(cases: Sequence[Case], name: str) -> str:
    """The key under which the cases hold the column that the user named."""
    key = name.strip().lower()
    if key not in cases[0].columns:
        raise InputError(f'The table has no column "{name}"; it has {", ".join(cases[0].columns)}.')
    return key


def require_labelled(cases: Sequence[Case]) -> None:
    """Refuse a table from which nothing could be learned, before any image is read."""
    cases = [case for case in cases if not case.problem]
    for case in cases:
        if not case.patient or case.truth.malignant is None:
            missing = "label" if case.patient else "patient"
            raise InputError(f"Row {case.row} has no {missing}; training and evaluation need one in every row.")
    patients = {case.patient for case in cases}
    if len(patients) < FEWEST_PATIENTS:
        raise InputError(f"The table has {len(patients)} patients, and at least {FEWEST_PATIENTS} are needed.")
    for malignant, label in ((True, "malignant"), (False, "benign")):
        count = len({case.patient for case in cases if case.truth.malignant is malignant})
        if count < FEWEST_PATIENTS_PER_CLASS:
            raise InputError(
                f"The table has {count} patients labelled {label}; each class needs {FEWEST_PATIENTS_PER_CLASS}."
            )
