"""Making a model from measured, labelled findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from breastcad import __version__
from breastcad.image import Array, Mask
from breastcad.learning.classifier import Classifier
from breastcad.learning.fitting import FEWEST_PATIENTS_PER_CLASS, fit_classifier, fit_threshold, training_sets
from breastcad.learning.folds import Mapper, leave_half_out
from breastcad.learning.recipe import Recipe
from breastcad.learning.samples import Samples
from breastcad.method import Method, S
from breastcad.modality import Modality
from breastcad.model import Card, FeatureRecord, GroupScale, Model, Spread, ViewModel, rate

HALVINGS = 5
FEWEST_USES_OF_A_TERM = 30
DESCRIPTOR_PENALTY = 10.0

Terms = Mapping[str, tuple[str, ...]]


def fit_model(
    modality: Modality[S],
    method: Method[S],
    samples: Samples,
    card: Card,
    terms: Sequence[Terms] = (),
    mapper: Mapper = map,
) -> Model[S]:
    """`terms` holds a reader's descriptors for each sample, if there are any."""
    recipe = method.recipe
    samples = samples.select(recipe.features)
    views = {view: _fit_view(recipe, part, mapper) for view, part in training_sets(recipe, samples).items()}
    versions = {feature.name: feature.version for feature in modality.features}
    return Model(
        modality=modality.name,
        card=replace(
            card,
            patients=len(np.unique(samples.patients)),
            findings=len(samples.values),
            malignant=int(samples.malignant.sum()),
            breastcad_version=__version__,
        ),
        threshold=fit_threshold(recipe, samples, {view: fitted.classifier for view, fitted in views.items()}),
        method=method,
        outliner_version=modality.outliners[method.settings.outliner],
        features={
            name: FeatureRecord(versions[name], group, _spread(values, samples.malignant))
            for name, group, values in zip(samples.names, samples.groups, samples.values.T, strict=True)
        },
        views=views,
        descriptors=fit_descriptors(samples, terms),
    )


def fit_descriptors(samples: Samples, terms: Sequence[Terms]) -> dict[str, dict[str, Classifier]]:
    """For each term that readers used often enough, a classifier of whether they would."""
    recipe = Recipe(samples.names, penalty=DESCRIPTOR_PENALTY)
    uses = Counter((kind, term) for described in terms for kind, words in described.items() for term in words)
    descriptors: dict[str, dict[str, Classifier]] = {}
    for (kind, term), count in sorted(uses.items()):
        described = np.array([bool(each.get(kind)) for each in terms])
        if FEWEST_USES_OF_A_TERM <= count <= described.sum() - FEWEST_USES_OF_A_TERM:
            used = np.array([term in each.get(kind, ()) for each in terms])
            classifier = fit_classifier(recipe, replace(samples, malignant=used).take(described))
            descriptors.setdefault(kind, {})[term] = classifier
    return descriptors


def _fit_view(recipe: Recipe, samples: Samples, mapper: Mapper) -> ViewModel:
    folds = leave_half_out(samples.patients, samples.malignant, HALVINGS, recipe.seed)
    halves = [samples.take(fold.train) for fold in folds]
    usable = [half for half in halves if half.rarer_class_patients >= FEWEST_PATIENTS_PER_CLASS]
    classifier, *others = mapper(partial(fit_classifier, recipe), [samples, *usable])
    chosen = samples.select(classifier.features)
    pushes, groups = classifier.pushes(chosen.values), np.array(chosen.groups)
    scales = {
        group: _scale(pushes[:, groups == group].sum(axis=1), samples.malignant)
        for group in dict.fromkeys(samples.groups)
        if group in chosen.groups
    }
    return ViewModel(classifier, scales, tuple(others))


def _scale(pushes: Array, malignant: Mask) -> GroupScale:
    percentiles = np.percentile(pushes, np.linspace(0, 100, 21))
    return GroupScale(percentiles, _spread(rate(pushes, percentiles), malignant))


def _spread(values: Array, malignant: Mask) -> Spread:
    return Spread(
        *(tuple(np.percentile(values[rows], [5, 25, 50, 75, 95]).tolist()) for rows in (~malignant, malignant))
    )
