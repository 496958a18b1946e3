"""A cohort's findings as rows to learn from and to score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.observation import Observation, Observed
from breastcad.cohort.sharing import study_key
from breastcad.errors import InputError
from breastcad.image import Array, Mask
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

    def measured(self, features: Sequence[str]) -> Mask:
        """The rows that have all of these features."""
        return self.samples.select(features).complete

    def require_usable(self, cases: Sequence[Case], features: Sequence[str]) -> None:
        usable = self.measured(features)
        if usable.any() or not self.findings:
            return
        raise InputError(
            f"No case could be measured. Row {cases[self.case_of_row[0]].row}: {self.problem(0, features)}"
        )

    def problem(self, row: int, features: Sequence[str]) -> str:
        """Why a row has no score."""
        values = dict(zip(self.samples.names, self.samples.values[row], strict=True))
        missing = [name for name in features if np.isnan(values[name])]
        if self.findings[row].problem or missing:
            return self.findings[row].problem or f"Its {missing[0]} could not be measured."
        return UNFAMILIAR
