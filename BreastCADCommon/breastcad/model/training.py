"""Making a model from measured, labelled findings."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from breastcad import __version__, networks
from breastcad.image import Array, Mask
from breastcad.learning.classifier import Classifier
from breastcad.learning.fitting import FEWEST_PATIENTS_PER_CLASS, fit_classifier, fit_threshold, training_sets, usable
from breastcad.learning.folds import leave_half_out
from breastcad.learning.recipe import Recipe
from breastcad.learning.samples import Samples
from breastcad.model.card import Card
from breastcad.model.model import FeatureRecord, GroupScale, Model, Spread, ViewModel, rate
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import Modality

SUBSAMPLINGS = 5
FEWEST_USES_OF_A_TERM = 30
DESCRIPTOR_PENALTY = 10.0

TODAYS_TERMS = {"ill defined": "indistinct", "microlobulated": "indistinct"}
OTHER_FINDINGS = {"architectural distortion", "asymmetric breast tissue", "focal asymmetric density", "lymph node"}
"""Older lexicons list these among the shapes of a mass."""

Terms = Mapping[str, tuple[str, ...]]
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like the built-in `map`, which is the default; a cohort passes one that spreads the work over processes."""


def fit_model(
    modality: Modality[S],
    method: Method[S],
    samples: Samples,
    card: Card,
    terms: Sequence[Terms] = (),
    mapper: Mapper = map,
    training_images: Iterable[str] = (),
) -> Model[S]:
    """`terms` holds a reader's descriptors for each sample, if there are any."""
    recipe = method.recipe
    rows = usable(recipe, samples)
    terms = [each for each, used in zip(terms, rows, strict=False) if used]
    samples = samples.select(recipe.columns).take(rows)
    views = {key: _fit_view(*training, mapper) for key, training in training_sets(recipe, samples).items()}
    always_measured = [name for name in samples.names if samples.select([name]).complete.all()]
    return Model(
        modality=modality.name,
        card=replace(
            card,
            patients=len(np.unique(samples.patients)),
            findings=len(samples.values),
            malignant=int(samples.malignant.sum()),
            breastcad_version=__version__,
            networks={role: networks.card(weights).summary for role, weights in method.networks.items()},
        ),
        threshold=fit_threshold(recipe, samples, {view: fitted.classifier for view, fitted in views.items()}),
        method=method,
        features={
            name: FeatureRecord(group, _spread(values, samples.malignant))
            for name, group, values in zip(samples.names, samples.groups, samples.values.T, strict=True)
            if all(np.isfinite(values[rows]).any() for rows in (samples.malignant, ~samples.malignant))
        },
        views=views,
        descriptors=fit_descriptors(samples.select(always_measured), terms),
        training_images=tuple(sorted(set(training_images))),
    )


def fit_descriptors(samples: Samples, terms: Sequence[Terms]) -> dict[str, dict[str, Classifier]]:
    """For each term that readers used often enough, a classifier of whether they would."""
    recipe = Recipe(samples.names, penalty=DESCRIPTOR_PENALTY)
    terms = [{kind: _in_todays_lexicon(words) for kind, words in described.items()} for described in terms]
    uses = Counter((kind, term) for described in terms for kind, words in described.items() for term in words)
    descriptors: dict[str, dict[str, Classifier]] = {}
    for (kind, term), count in sorted(uses.items()):
        described = np.array([bool(each.get(kind)) for each in terms])
        if FEWEST_USES_OF_A_TERM <= count <= described.sum() - FEWEST_USES_OF_A_TERM:
            used = np.array([term in each.get(kind, ()) for each in terms])
            classifier = fit_classifier(recipe, replace(samples, malignant=used).take(described))
            descriptors.setdefault(kind, {})[term] = classifier
    return descriptors


def _in_todays_lexicon(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(TODAYS_TERMS.get(word, word) for word in words if word not in OTHER_FINDINGS))


def _fit_view(recipe: Recipe, samples: Samples, mapper: Mapper) -> ViewModel:
    folds = leave_half_out(samples.patients, samples.malignant, SUBSAMPLINGS, recipe.seed)
    subsamples = [samples.take(fold.train) for fold in folds]
    large_enough = [each for each in subsamples if each.rarer_class_patients >= FEWEST_PATIENTS_PER_CLASS]
    classifier, *replicates = mapper(partial(fit_classifier, recipe), [samples, *large_enough])
    chosen = samples.select(classifier.features)
    contributions, groups = classifier.contributions(chosen.values), np.array(chosen.groups)
    scales = {
        group: _scale(contributions[:, groups == group].sum(axis=1), samples.malignant)
        for group in dict.fromkeys(samples.groups)
        if group in chosen.groups
    }
    return ViewModel(classifier, scales, tuple(replicates))


def _scale(contributions: Array, malignant: Mask) -> GroupScale:
    percentiles = np.percentile(contributions, np.linspace(0, 100, 21))
    return GroupScale(percentiles, _spread(rate(contributions, percentiles), malignant))


def _spread(values: Array, malignant: Mask) -> Spread:
    return Spread(
        *(tuple(np.nanpercentile(values[rows], [5, 25, 50, 75, 95]).tolist()) for rows in (~malignant, malignant))
    )
