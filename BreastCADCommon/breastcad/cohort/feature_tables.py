"""What each feature says by itself. These tables describe the whole cohort, and choose nothing."""

from dataclasses import dataclass
from math import ceil
from statistics import fmean

import numpy as np
from scipy import stats

from breastcad.cohort.predictions import Validation
from breastcad.cohort.sharing import grouped
from breastcad.cohort.table import FindingTable
from breastcad.image import Array
from breastcad.learning.fitting import training_sets
from breastcad.learning.recipe import ANY_VIEW
from breastcad.learning.samples import Samples
from breastcad.learning.selection import relieff_weights
from breastcad.learning.statistics import Estimate, auc
from breastcad.pipeline.modality import AnyModality

RELIEFF_ROWS_PER_CLASS = 1000


@dataclass(frozen=True)
class FeatureSummary:
    name: str
    group: str
    benign_median: float
    malignant_median: float
    auc: Estimate
    """Below 0.5 when malignant lesions have the lower values."""
    auc_by_view: dict[str, float]
    relieff_weight: float
    selected: dict[str, float]
    """The share of test findings whose classifier had chosen it: by view if each view has its own, else under ""."""


@dataclass(frozen=True)
class FeatureTables:
    features: list[FeatureSummary]
    spearman: list[list[float]]
    """In the order of `features`."""


def feature_tables(modality: AnyModality, validation: Validation) -> FeatureTables | None:
    """None unless both classes were measured."""
    recipe = validation.method.recipe
    observations = [validation.observations[case.row] for case in validation.cases]
    people = np.array([validation.people[case.row] for case in validation.cases])
    table = FindingTable.of(modality, validation.cases, observations, people)
    names = training_sets(recipe, table.samples)[ANY_VIEW][0].features
    samples = table.samples.select(names)
    samples = samples.take(samples.complete)
    if not samples.rarer_class_patients:
        return None
    views = {view: samples.take(samples.views == view) for view in sorted(set(samples.views.tolist()) - {""})}
    scored = grouped(validation.predictions, lambda each: each.view if recipe.per_view else ANY_VIEW)
    weights = _relieff_weights(samples)
    features = [
        FeatureSummary(
            name=name,
            group=samples.groups[column],
            benign_median=float(np.median(samples.values[~samples.malignant, column])),
            malignant_median=float(np.median(samples.values[samples.malignant, column])),
            auc=auc(samples.malignant, samples.values[:, column], samples.patients),
            auc_by_view={
                view: auc(part.malignant, part.values[:, column]).value
                for view, part in views.items()
                if part.rarer_class_patients
            },
            relieff_weight=float(weights[column]),
            selected={view: fmean(name in each.chosen for each in scored[view]) for view in sorted(scored)},
        )
        for column, name in enumerate(names)
    ]
    return FeatureTables(features, _spearman(samples.values).tolist())


def _relieff_weights(samples: Samples) -> Array:
    """ReliefF compares every pair of rows, so a large class is thinned evenly."""
    classes = (np.flatnonzero(samples.malignant), np.flatnonzero(~samples.malignant))
    kept = samples.take(
        np.sort(np.concatenate([rows[:: ceil(len(rows) / RELIEFF_ROWS_PER_CLASS)] for rows in classes]))
    )
    return relieff_weights(kept.values, kept.malignant)


def _spearman(values: Array) -> Array:
    """A constant feature correlates with nothing."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.atleast_2d(np.corrcoef(stats.rankdata(values, axis=0), rowvar=False)))
