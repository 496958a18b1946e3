"""Scoring cases with models that have not seen their patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, Literal

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.observation import Observation, Observed
from breastcad.cohort.table import FindingTable
from breastcad.errors import InputError
from breastcad.image import Array
from breastcad.learning.classifier import Classifier
from breastcad.learning.fitting import fit_threshold, fit_views, predict
from breastcad.learning.folds import Fold, cross_validate, k_fold, leave_half_out, leave_one_out
from breastcad.learning.recipe import ANY_VIEW, Recipe
from breastcad.learning.samples import Samples
from breastcad.model import Model
from breastcad.pipeline.method import Method, S

MOST_OUTLINERS_PER_REPEAT = 5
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
                sites = [case.columns[column(cohort.cases, self.site)] for case in cohort.cases]
                if len(set(sites)) < 2:
                    raise InputError(f'Leaving one site out needs two or more values in the column "{self.site}".')
                return leave_one_out(cohort.patients, np.array(sites))


DEFAULT_SCHEME = Scheme()


@dataclass(frozen=True, slots=True)
class Outcome:
    """A finding with its out-of-sample score, which is NaN for a missed lesion or an unscored finding."""

    case: Case
    finding: Observed
    view: str
    malignant: bool
    score: float
    threshold: float
    problem: str
    repeat: int
    chosen: tuple[str, ...]
    """The features of the classifier that scored it."""

    @property
    def suspicious(self) -> bool:
        return self.score >= self.threshold


@dataclass(frozen=True, eq=False)
class Validation:
    method: Method[Any]
    description: str
    cases: Sequence[Case]
    outcomes: list[Outcome]
    observations: dict[int, Observation]
    """By row, as the case was measured when it was tested."""
    settings: dict[int, Any]
    """By row, the settings with which it was measured."""


def column(cases: Sequence[Case], name: str) -> str:
    """The key under which the cases hold the column that the user named."""
    key = name.strip().lower()
    if key not in cases[0].columns:
        raise InputError(f'The table has no column "{name}"; it has {", ".join(cases[0].columns)}.')
    return key


def require_labelled(cases: Sequence[Case]) -> None:
    """Refuse a table from which nothing could be learned, before any image is read."""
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


def cross_validate_method(cohort: Cohort[S], method: Method[S], scheme: Scheme) -> Validation:
    """Everything that the method learns is fitted inside each training fold."""
    folds = scheme.split(cohort)
    blocks = _blocks(folds)
    outliners = cohort.fit_outliners(
        method, [np.logical_and.reduce([fold.train for fold in block]) for block in blocks]
    )
    description = f"{scheme}, with the outliner refitted too" if outliners else str(scheme)
    if not outliners:
        blocks, outliners = [folds], [cohort.ready_settings(method)]
    validation = Validation(method, description, cohort.cases, [], {}, {})
    for block, settings, observations in zip(
        blocks, outliners, cohort.measure([replace(method, settings=each) for each in outliners]), strict=True
    ):
        table = FindingTable.of(cohort.modality, cohort.cases, observations, cohort.patients)
        table.require_usable(cohort.cases, method.recipe.features)
        by_finding = [Fold(fold.train[table.case_of_row], fold.test[table.case_of_row], fold.repeat) for fold in block]
        work = partial(_predict_fold, method.recipe, table.samples.select(method.recipe.features))
        predictions = cross_validate(work, by_finding, cohort.workers.mapper("Cross-validating"))
        for fold in by_finding:
            rows = np.flatnonzero(fold.test)
            validation.outcomes.extend(
                _outcomes(cohort, table, method.recipe, rows, predictions[fold.repeat], fold.repeat)
            )
        for index in np.flatnonzero(np.logical_or.reduce([fold.test for fold in block])).tolist():
            row = cohort.cases[index].row
            validation.observations[row], validation.settings[row] = observations[index], settings
    validation.outcomes.sort(key=lambda outcome: (outcome.repeat, outcome.case.row))
    return validation


def validate_model(cohort: Cohort[S], model: Model[S]) -> Validation:
    """Score the cases with a model as it is."""
    method, rows = model.method, [case.row for case in cohort.cases]
    (observations,) = cohort.measure([method])
    table = FindingTable.of(cohort.modality, cohort.cases, observations)
    table.require_usable(cohort.cases, method.recipe.features)
    classifiers = {view: fitted.classifier for view, fitted in model.views.items()}
    predictions = _predictions(classifiers, model.threshold, table.samples.select(method.recipe.features))
    return Validation(
        replace(method, name=model.card.name),
        "a test of a fixed model, which is out of sample only if it was not trained on these patients",
        cohort.cases,
        _outcomes(cohort, table, method.recipe, np.arange(len(predictions)), predictions, repeat=0),
        dict(zip(rows, observations, strict=True)),
        dict.fromkeys(rows, method.settings),
    )


def _blocks(folds: list[Fold]) -> list[list[Fold]]:
    """Folds that share an outliner, fitted on the cases that all of them train on.

    Each outliner measures the whole cohort again, so leave-one-out could not afford one for every fold.
    """
    repeats = [list(group) for _, group in groupby(folds, key=lambda fold: fold.repeat)]
    count = MOST_OUTLINERS_PER_REPEAT
    return [group[start::count] for group in repeats for start in range(min(count, len(group)))]


def _predict_fold(recipe: Recipe, samples: Samples, fold: Fold) -> Array:
    training = samples.take(fold.train & samples.complete)
    classifiers = fit_views(recipe, training)
    return _predictions(classifiers, fit_threshold(recipe, training, classifiers), samples.take(fold.test))


def _predictions(classifiers: dict[str, Classifier], threshold: float, samples: Samples) -> Array:
    """For each sample: its score, the threshold, and a 1 for each feature that its classifier uses."""
    scores = np.where(samples.complete, predict(classifiers, samples), np.nan)
    uses = {view: np.isin(samples.names, classifier.features) for view, classifier in classifiers.items()}
    used = np.reshape([uses.get(view, uses[ANY_VIEW]) for view in samples.views], samples.values.shape)
    return np.column_stack([scores, np.full(len(scores), threshold), used])


def _outcomes(
    cohort: Cohort[S], table: FindingTable, recipe: Recipe, rows: Array, predictions: Array, repeat: int
) -> list[Outcome]:
    return [
        Outcome(
            case=cohort.cases[table.case_of_row[row]],
            finding=table.findings[row],
            view=str(table.samples.views[row]),
            malignant=bool(table.samples.malignant[row]),
            score=score,
            threshold=threshold,
            problem=table.problem(row, recipe.features) if np.isnan(score) else "",
            repeat=repeat,
            chosen=tuple(name for name, use in zip(recipe.features, used, strict=True) if use),
        )
        for row, (score, threshold, *used) in zip(rows, predictions[rows].tolist(), strict=True)
    ]
