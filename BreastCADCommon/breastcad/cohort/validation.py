"""Scoring cases with models that have not seen their patients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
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
from breastcad.learning.fitting import fit_threshold, fit_views, predict, usable
from breastcad.learning.folds import Fold, cross_validate, k_fold, leave_half_out, leave_one_out
from breastcad.learning.recipe import ANY_VIEW, Recipe
from breastcad.learning.samples import Samples
from breastcad.model import Model
from breastcad.pipeline.method import Method, S

MOST_SEGMENTERS_PER_REPEAT = 5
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


@dataclass(frozen=True, slots=True)
class Prediction:
    """A finding with its out-of-sample score, which is NaN for a missed lesion or an unscored finding."""

    case: Case
    person: str
    """The case's patient, under one ID for all who share an image."""
    finding: Observed
    view: str
    malignant: bool
    score: float
    threshold: float
    confident: bool
    """Whether a search is sure enough of it to call it suspicious."""
    problem: str
    failed: bool
    """Whether the problem is a fault of the case, and not a miss or an unfamiliar finding."""
    repeat: int
    chosen: tuple[str, ...]
    """The features of the classifier that scored it."""

    @property
    def suspicious(self) -> bool:
        return self.confident and self.score >= self.threshold


@dataclass(frozen=True)
class LeftOut:
    """Rows that count in no figure."""

    trained_on: list[int] = field(default_factory=list)
    copies: list[int] = field(default_factory=list)
    training_is_unknown: bool = False
    """A model that keeps no digests may have been trained on other rows than `trained_on`."""

    def notes(self, name: str) -> Iterator[str]:
        if self.trained_on:
            yield f'"{name}" was trained on these patients: {len(self.trained_on)} case(s) are left out of its figures.'
        if self.training_is_unknown:
            yield f'"{name}" keeps no record of its training images; its figures hold only if these are not among them.'
        if self.copies:
            yield f"{len(self.copies)} case(s) are copies of another patient's, and are left out."


@dataclass(frozen=True, eq=False)
class Validation:
    method: Method[Any]
    description: str
    retrained: bool
    training_images: frozenset[str]
    """The digests of the images behind the parts that were not fitted afresh in each fold, apart from networks."""
    people: dict[int, str]
    cases: Sequence[Case]
    predictions: list[Prediction] = field(default_factory=list)
    observations: dict[int, Observation] = field(default_factory=dict)
    """By row, as the case was measured when it was tested."""
    methods: dict[int, Method[Any]] = field(default_factory=dict)
    """By row, the method with the segmenter that measured it."""
    left_out: LeftOut = field(default_factory=LeftOut)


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


def cross_validate_method(cohort: Cohort[S], method: Method[S], scheme: Scheme) -> Validation:
    """Everything that the method learns is fitted inside each training fold."""
    if scheme.name == "leave-site-out":
        scheme.sites(cohort.cases)  # Refuses a bad column before any image is read.
    split = cache(partial(scheme.split, cohort))
    refitted = cohort.fit_segmenters(
        method, lambda: [np.logical_and.reduce([fold.train for fold in block]) for block in _blocks(split())]
    )
    shipped, shipped_images = (method, ()) if refitted else cohort.with_shipped_segmenter(method)
    methods = refitted or [shipped]
    measured, folds = cohort.measure(methods), split()
    description = str(replace(scheme, folds=max(len(folds), 2)))  # There are never more folds than patients.
    description += ", with the segmenter refitted too" if refitted else ""
    validation = Validation(method, description, True, frozenset(shipped_images), _people(cohort), cohort.cases)
    for block, fitted, observations in zip(_blocks(folds) if refitted else [folds], methods, measured, strict=True):
        table = FindingTable.of(cohort.modality, cohort.cases, observations, cohort.patients)
        table.require_usable(cohort.cases, method.recipe)
        by_finding = [Fold(fold.train[table.case_of_row], fold.test[table.case_of_row], fold.repeat) for fold in block]
        work = partial(_predict_fold, method.recipe, table.samples.select(method.recipe.columns))
        predictions = cross_validate(work, by_finding, cohort.workers.mapper("Cross-validating"))
        for fold in by_finding:
            rows = np.flatnonzero(fold.test)
            validation.predictions.extend(
                _as_predictions(cohort, table, method.recipe, rows, predictions[fold.repeat], fold.repeat)
            )
        for index in np.flatnonzero(np.logical_or.reduce([fold.test for fold in block])).tolist():
            row = cohort.cases[index].row
            validation.observations[row], validation.methods[row] = observations[index], fitted
    validation.predictions.sort(key=lambda prediction: (prediction.repeat, prediction.case.row))
    return validation


def validate_model(cohort: Cohort[S], model: Model[S]) -> Validation:
    """Score the cases with a model as it is."""
    method, rows = model.method, [case.row for case in cohort.cases]
    (observations,) = cohort.measure([method])
    table = FindingTable.of(cohort.modality, cohort.cases, observations)
    table.require_usable(cohort.cases, method.recipe)
    predictions = _score_table(model.classifiers, model.threshold, table.samples.select(method.recipe.columns))
    images = model.training_images
    if not images and _has_the_spread_of(model, table.samples.take(usable(method.recipe, table.samples))):
        images = tuple(digest for observation in observations for digest in observation.images)
    return Validation(
        replace(method, name=model.card.name),
        "a test of the model as it is",
        False,
        frozenset(images),
        _people(cohort),
        cohort.cases,
        _as_predictions(cohort, table, method.recipe, np.arange(len(predictions)), predictions, repeat=0),
        dict(zip(rows, observations, strict=True)),
        dict.fromkeys(rows, method),
        LeftOut(training_is_unknown=not images),
    )


def _has_the_spread_of(model: Model[S], samples: Samples) -> bool:
    """A model of 0.2.0 keeps no digests, but its features' medians still tell the very table that trained it."""
    if len(samples.values) != model.card.findings or not samples.rarer_class_patients:
        return False
    values = samples.select(list(model.features)).values
    medians = [np.median(values[rows], axis=0) for rows in (~samples.malignant, samples.malignant)]
    recorded = [(each.values.benign[2], each.values.malignant[2]) for each in model.features.values()]
    return np.allclose(np.transpose(medians), recorded, rtol=1e-3)


def _people(cohort: Cohort[S]) -> dict[int, str]:
    return dict(zip((case.row for case in cohort.cases), cohort.patients.tolist(), strict=True))


def _blocks(folds: list[Fold]) -> list[list[Fold]]:
    """Folds that share a segmenter, fitted on the cases that all of them train on.

    Each segmenter measures the whole cohort again, so leave-one-out could not afford one for every fold.
    """
    repeats = [list(group) for _, group in groupby(folds, key=lambda fold: fold.repeat)]
    count = MOST_SEGMENTERS_PER_REPEAT
    return [group[start::count] for group in repeats for start in range(min(count, len(group)))]


def _predict_fold(recipe: Recipe, samples: Samples, fold: Fold) -> Array:
    training = samples.take(fold.train)
    classifiers = fit_views(recipe, training)
    return _score_table(classifiers, fit_threshold(recipe, training, classifiers), samples.take(fold.test))


def _score_table(classifiers: dict[str, Classifier], threshold: float, samples: Samples) -> Array:
    """For each sample: its score, the threshold, and a 1 for each feature that its classifier uses."""
    scores = predict(classifiers, samples)
    uses = {view: np.isin(samples.names, classifier.features) for view, classifier in classifiers.items()}
    used = np.reshape([uses.get(view, uses[ANY_VIEW]) for view in samples.views], samples.values.shape)
    return np.column_stack([scores, np.full(len(scores), threshold), used])


def _as_predictions(
    cohort: Cohort[S], table: FindingTable, recipe: Recipe, rows: Array, predictions: Array, repeat: int
) -> list[Prediction]:
    return [
        Prediction(
            case=cohort.cases[table.case_of_row[row]],
            person=str(cohort.patients[table.case_of_row[row]]),
            finding=table.findings[row],
            view=str(table.samples.views[row]),
            malignant=bool(table.samples.malignant[row]),
            score=score,
            threshold=threshold,
            problem=table.problem(row, recipe) if np.isnan(score) else "",
            confident=table.findings[row].confidence >= recipe.least_confidence,
            failed=bool(np.isnan(score)) and table.has_failed(row, recipe),
            repeat=repeat,
            chosen=tuple(name for name, use in zip(recipe.columns, used, strict=True) if use),
        )
        for row, (score, threshold, *used) in zip(rows, predictions[rows].tolist(), strict=True)
    ]
