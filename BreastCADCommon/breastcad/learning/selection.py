"""Choosing features. Each function takes standardised samples and returns names."""

from itertools import combinations
from typing import Literal

import numpy as np
import scipy
from scipy.spatial.distance import cdist

from breastcad.image import Array, Mask
from breastcad.learning.inner import Fitter, held_out_log_odds, inner_folds
from breastcad.learning.samples import Samples
from breastcad.learning.statistics import plain_auc

RELIEFF_NEIGHBOURS = 10
RELIEFF_KEEPS = 8
RELIEFF_ROWS_AT_ONCE = 512
SMALLEST_AUC_GAIN = 0.001


def best_per_group(samples: Samples, test: Literal["t-test", "wilcoxon"]) -> tuple[str, ...]:
    """From each group, the feature that the test finds most different between benign and malignant."""
    varied = np.ptp(samples.values, axis=0) > 0
    compare = scipy.stats.ttest_ind if test == "t-test" else scipy.stats.ranksums
    values = samples.values[:, varied]
    strength = np.zeros(len(samples.names))
    strength[varied] = np.abs(compare(values[samples.malignant], values[~samples.malignant]).statistic)
    groups = np.array(samples.groups)
    return tuple(
        samples.names[np.argmax(np.where(groups == group, strength, -1))] for group in dict.fromkeys(samples.groups)
    )


def relieff_weights(values: Array, malignant: Mask, neighbours: int = RELIEFF_NEIGHBOURS) -> Array:
    """Each feature's mean distance to the nearest cases of the other class, less that to the nearest of the same.

    Features are scaled to their range, and distance is Manhattan's (Kononenko's ReliefF, with every case visited).
    """
    spans = np.ptp(values, axis=0)
    scaled = values / np.where(spans > 0, spans, 1)
    weights = np.zeros(values.shape[1])
    for own, other in ((scaled[malignant], scaled[~malignant]), (scaled[~malignant], scaled[malignant])):
        for start in range(0, len(own), RELIEFF_ROWS_AT_ONCE):
            cases = own[start : start + RELIEFF_ROWS_AT_ONCE]
            weights += _nearest_differences(cases, other, min(neighbours, len(other)))
            # A case is its own nearest hit, and differs from itself by nothing.
            hits = min(neighbours, len(own) - 1)
            weights -= _nearest_differences(cases, own, hits + 1) * (hits + 1) / max(hits, 1)
    return weights / len(values)


def best_relieff_subset(samples: Samples, fit: Fitter, seed: int) -> tuple[str, ...]:
    """Of all subsets of ReliefF's best eight, the one with the highest inner AUC; the smallest, in a tie."""
    ranked = np.argsort(-relieff_weights(samples.values, samples.malignant), kind="stable")
    kept = [samples.names[column] for column in ranked[:RELIEFF_KEEPS]]
    subsets = [subset for size in range(1, len(kept) + 1) for subset in combinations(kept, size)]
    return _best_subset(samples, subsets, fit, seed)[0]


def forward_selection(samples: Samples, fit: Fitter, seed: int) -> tuple[str, ...]:
    """Add the feature that raises the inner AUC most, until none raises it by 0.001."""
    chosen: tuple[str, ...] = ()
    reached = -1.0
    while candidates := [(*chosen, name) for name in samples.names if name not in chosen]:
        best, area = _best_subset(samples, candidates, fit, seed)
        if area < reached + SMALLEST_AUC_GAIN:
            break
        chosen, reached = best, area
    return chosen


def _best_subset(
    samples: Samples, subsets: list[tuple[str, ...]], fit: Fitter, seed: int
) -> tuple[tuple[str, ...], float]:
    folds = inner_folds(samples, seed)
    areas = [plain_auc(samples.malignant, held_out_log_odds(fit, samples.select(each), folds)) for each in subsets]
    return subsets[np.argmax(areas)], max(areas)


def _nearest_differences(cases: Array, candidates: Array, count: int) -> Array:
    """Per feature, the mean difference from the `count` nearest candidates, summed over the cases."""
    nearest = np.argpartition(cdist(cases, candidates, "cityblock"), count - 1, axis=1)[:, :count]
    return np.abs(candidates[nearest] - cases[:, None]).sum(axis=(0, 1)) / count
