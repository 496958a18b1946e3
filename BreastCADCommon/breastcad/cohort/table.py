"""A cohort's findings as rows to learn from and to score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Self

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.observation import Observation, Observed
from breastcad.cohort.predictions import Prediction
from breastcad.cohort.sharing import study_key
from breastcad.errors import InputError
from breastcad.image import Array, Mask
from breastcad.learning.classifier import Classifier
from breastcad.learning.fitting import predict, usable
from breastcad.learning.recipe import ANY_VIEW, Recipe
from breastcad.learning.samples import Samples
from breastcad.pipeline.modality import AnyModality

UNFAMILIAR = "It is unlike anything in the training cases."


@dataclass(frozen=True, eq=False)
class FindingTable:
    """A row per finding, missed lesion or failed case."""

    cases: Sequence[Case]
    people: Array
    """Each case's patient, with copies merged."""
    findings: list[Observed]
    case_of_row: Array
    """Each row's index among the cases."""
    samples: Samples
    """With all of the modality's features, and NaN where one was not measured."""

    @classmethod
    def of(
        cls, modality: AnyModality, cases: Sequence[Case], observations: Sequence[Observation], people: Array
    ) -> Self:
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
            patients=np.unique(people, return_inverse=True)[1][case_of_row],
            studies=np.array([first_with_source[study_key(case)] for case in cases])[case_of_row],
            views=np.array([observation.view for observation in observations])[case_of_row],
            unguarded=frozenset(feature.name for feature in modality.features if not feature.guarded),
        )
        return cls(cases, people, findings, case_of_row, samples)

    def require_usable(self, recipe: Recipe) -> None:
        if self.findings and not usable(recipe, self.samples).any():
            raise InputError(f"No case could be measured. Row {self.case_of(0).row}: {self.problem(0, recipe)}")

    def case_of(self, row: int) -> Case:
        return self.cases[self.case_of_row[row]]

    def problem(self, row: int, recipe: Recipe) -> str:
        """Why a row lacks what the recipe needs, if it does."""
        values = dict(zip(self.samples.names, self.samples.values[row], strict=True))
        missing = [name for name in recipe.fallback or recipe.features if np.isnan(values[name])]
        return self.findings[row].problem or (f"Its {missing[0]} could not be measured." if missing else "")

    def predict(
        self, tested: Mask, recipe: Recipe, classifiers: dict[str, Classifier], threshold: float, repeat: int = 0
    ) -> Iterator[Prediction]:
        """The findings of the `tested` cases."""
        rows = np.flatnonzero(tested[self.case_of_row])
        for row, score in zip(rows.tolist(), predict(classifiers, self.samples.take(rows)).tolist(), strict=True):
            finding, view = self.findings[row], str(self.samples.views[row])
            problem = self.problem(row, recipe) if isnan(score) else ""
            yield Prediction(
                case=self.case_of(row),
                person=str(self.people[self.case_of_row[row]]),
                finding=finding,
                view=view,
                malignant=bool(self.samples.malignant[row]),
                score=score,
                threshold=threshold,
                confident=finding.confidence >= recipe.least_confidence,
                problem=problem or (UNFAMILIAR if isnan(score) else ""),
                failed=bool(problem) and not finding.searched,
                repeat=repeat,
                chosen=classifiers.get(view, classifiers[ANY_VIEW]).features,
            )
