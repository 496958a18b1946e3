"""Cross-validation inside a training fold, by which features, settings and thresholds are chosen."""

from collections.abc import Callable

from breastcad.image import Array, Mask
from breastcad.learning.decisions import Decision
from breastcad.learning.folds import Fold, cross_validate, k_fold
from breastcad.learning.samples import Samples

INNER_FOLDS = 5

Fitter = Callable[[Array, Mask], Decision]


def inner_folds(samples: Samples, seed: int) -> list[Fold]:
    return k_fold(samples.patients, samples.malignant, INNER_FOLDS, seed)


def held_out_log_odds(fit: Fitter, samples: Samples, folds: list[Fold]) -> Array:
    def predict(fold: Fold) -> Array:
        return fit(samples.values[fold.train], samples.malignant[fold.train])(samples.values[fold.test])

    return cross_validate(predict, folds)[0]
