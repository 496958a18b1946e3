"""Scoring cases with models that have not seen their patients."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from breastcad.cohort.measuring import Cohort
from breastcad.cohort.predictions import LeftOut, Validation
from breastcad.cohort.schemes import Scheme
from breastcad.cohort.segmenters import fit_segmenters, with_shipped_segmenter
from breastcad.cohort.sharing import grouped
from breastcad.cohort.table import FindingTable
from breastcad.image import Mask
from breastcad.learning.classifier import Classifier
from breastcad.learning.fitting import fit_threshold, fit_views, usable
from breastcad.learning.folds import Fold
from breastcad.learning.recipe import Recipe
from breastcad.learning.samples import Samples
from breastcad.model import Model
from breastcad.pipeline.method import Method, S

MOST_SEGMENTERS_PER_REPEAT = 5


def cross_validate_method(cohort: Cohort[S], method: Method[S], scheme: Scheme) -> Validation:
    """Everything that the method learns is fitted inside each training fold."""
    if scheme.name == "leave-site-out":
        scheme.sites(cohort.cases)  # Refuses a bad column before any image is read.
    split, recipe = cache(partial(scheme.split, cohort)), method.recipe
    refitted = fit_segmenters(
        cohort, method, lambda: [np.logical_and.reduce([fold.train for fold in block]) for block in _blocks(split())]
    )
    shipped, shipped_images = (method, ()) if refitted else with_shipped_segmenter(cohort.modality, method)
    methods = refitted or [shipped]
    measured, folds = cohort.measure(methods), split()
    description = str(replace(scheme, folds=max(len(folds), 2)))  # There are never more folds than patients.
    description += ", with the segmenter refitted too" if refitted else ""
    validation = Validation(method, description, True, frozenset(shipped_images), _people(cohort), cohort.cases)
    for block, fitted, observations in zip(_blocks(folds) if refitted else [folds], methods, measured, strict=True):
        table = FindingTable.of(cohort.modality, cohort.cases, observations, cohort.patients)
        table.require_usable(recipe)
        fit = partial(_fit, recipe, table.samples.select(recipe.columns))
        models = cohort.workers.map(fit, [fold.train[table.case_of_row] for fold in block], "Cross-validating")
        for fold, (classifiers, threshold) in zip(block, models, strict=True):
            validation.predictions.extend(table.predict(fold.test, recipe, classifiers, threshold, fold.repeat))
            for index in np.flatnonzero(fold.test).tolist():
                row = cohort.cases[index].row
                validation.observations[row], validation.methods[row] = observations[index], fitted
    validation.predictions.sort(key=lambda prediction: (prediction.repeat, prediction.case.row))
    return validation


def validate_model(cohort: Cohort[S], model: Model[S]) -> Validation:
    """Score the cases with a model as it is."""
    method, rows = model.method, [case.row for case in cohort.cases]
    (observations,) = cohort.measure([method])
    table = FindingTable.of(cohort.modality, cohort.cases, observations, cohort.patients)
    table.require_usable(method.recipe)
    images = model.training_images
    if not images and _has_the_spread_of(model, table.samples.take(usable(method.recipe, table.samples))):
        images = tuple(digest for observation in observations for digest in observation.images)
    return Validation(
        method=replace(method, name=model.card.name),
        description="a test of the model as it is",
        retrained=False,
        training_images=frozenset(images),
        people=_people(cohort),
        cases=cohort.cases,
        predictions=list(table.predict(np.ones(len(rows), bool), method.recipe, model.classifiers, model.threshold)),
        observations=dict(zip(rows, observations, strict=True)),
        methods=dict.fromkeys(rows, method),
        left_out=LeftOut(training_is_unknown=not images),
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
    repeats, count = grouped(folds, lambda fold: fold.repeat).values(), MOST_SEGMENTERS_PER_REPEAT
    return [group[start::count] for group in repeats for start in range(min(count, len(group)))]


def _fit(recipe: Recipe, samples: Samples, rows: Mask) -> tuple[dict[str, Classifier], float]:
    training = samples.take(rows)
    classifiers = fit_views(recipe, training)
    return classifiers, fit_threshold(recipe, training, classifiers)
