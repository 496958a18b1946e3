"""A cohort's findings as rows to learn from and to score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.observation import Observation, Observed
from breastcad.cohort.sharing import study_key
from breastcad.errors import InputError
from breastcad.image import Array
from breastcad.learning.fitting import usable
from breastcad.learning.recipe import Recipe
from breastcad.learning.samples import Samples
from breastcad.pipeline.modality import AnyModality

UNFAMILIAR = "It is unlike anything in the training cases."


@dataclass(frozen=True, eq=False)
class FindingTable:
    """A row per finding, missed lesion or failed case."""

    findings: list[Observed]
    case_of_row: Array
    """Each row's index among the cohort's cases."""
    samples: Samples
    """With all of the modality's features, and NaN where one was not measured."""

    @classmethod
    def of(
        cls,
        modality: AnyModality,
        cases: Sequence[Case],
        observations: Sequence[Observation],
        people: Array | None = None,
    ) -> "FindingTable":
        """A table that is to be split into folds needs `people`: the cohort's patients, with copies merged."""
        patients = np.array([case.patient for case in cases]) if people is None else people
        findings = [finding for observation in observations for finding in observation.findings]
        case_of_row = np.repeat(np.arange(len(cases)), [len(observation.findings) for observation in observations])
        unmeasured = (None,) * len(modality.features)
        marked = np.array([finding.marked for finding in findings], dtype=bool)
        first_with_source = {study_key(case): index for index, case in reversed(list(enumerate(cases)))}
        samples = Samples(
            names=tuple(feature.name for feature in modality.features),
            groups=tuple(feature.group for feature in modality.features),
            values=np.array([each.values or unmeasured for each in findings], dtype=float).reshape(-1, len(unmeasured)),
            malignant=marked & np.array([bool(case.truth.malignant) for case in cases])[case_of_row],
            patients=np.unique(patients, return_inverse=True)[1][case_of_row],
            studies=np.array([first_with_source[study_key(case)] for case in cases])[case_of_row],
            views=np.array([observation.view for observation in observations])[case_of_row],
            unguarded=frozenset(feature.name for feature in modality.features if not feature.guarded),
        )
        return cls(findings, case_of_row, samples)

    def require_usable(self, cases: Sequence[Case], recipe: Recipe) -> None:
        if self.findings and not usable(recipe, self.samples).any():
            first = cases[self.case_of_row[0]]
            raise InputError(f"No case could be measured. Row {first.row}: {self.problem(0, recipe)}")

    def problem(self, row: int, recipe: Recipe) -> str:
        """Why a row has no score."""
        return self._fault(row, recipe) or UNFAMILIAR

    def has_failed(self, row: int, recipe: Recipe) -> bool:
        """Whether a row has no score through a fault of its case. A miss or an unfamiliar finding is a result."""
        return not self.findings[row].searched and bool(self._fault(row, recipe))

    def _fault(self, row: int, recipe: Recipe) -> str:
        values = dict(zip(self.samples.names, self.samples.values[row], strict=True))
        missing = [name for name in recipe.fallback or recipe.features if np.isnan(values[name])]
        return self.findings[row].problem or (f"Its {missing[0]} could not be measured." if missing else "")
