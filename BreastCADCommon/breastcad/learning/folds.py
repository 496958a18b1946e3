"""Cross-validation. Every split keeps all of a patient's rows on one side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from breastcad.image import Array, Mask


@dataclass(frozen=True, eq=False)
class Fold:
    train: Mask
    test: Mask
    repeat: int = 0
    """The folds of one repeat test each row once."""


def k_fold(patients: Array, malignant: Mask, k: int, seed: int = 0, repeat: int = 0) -> list[Fold]:
    """Deal the shuffled patients into `k` folds, those with a malignant row first, so that each fold gets its share.

    scikit-learn's stratified folds warn or fail when a class has fewer patients than folds, as inner folds often do.
    These very folds are also behind every shipped model, which its documented command must make again.
    """
    names, patient_of_row = np.unique(patients, return_inverse=True)
    has_cancer = np.bincount(patient_of_row, weights=malignant) > 0
    shuffled = np.random.default_rng([seed, repeat]).permutation(len(names))
    dealt = shuffled[np.argsort(~has_cancer[shuffled], kind="stable")]
    fold_of_row = (np.argsort(dealt) % k)[patient_of_row]
    return [Fold(fold_of_row != fold, fold_of_row == fold, repeat) for fold in range(min(k, len(names)))]


def leave_half_out(patients: Array, malignant: Mask, repeats: int, seed: int = 0) -> list[Fold]:
    return [fold for repeat in range(repeats) for fold in k_fold(patients, malignant, 2, seed, repeat)]


def leave_one_out(patients: Array, units: Array) -> list[Fold]:
    """Test each unit (a patient, a site) in turn. A tested patient's rows in other units are not trained on."""
    tests = [units == unit for unit in np.unique(units)]
    return [Fold(~np.isin(patients, patients[test]), test) for test in tests]


def cross_validate(predict: Callable[[Fold], Array], folds: Sequence[Fold]) -> Array:
    """Out-of-fold predictions, indexed `[repeat, row]`.

    `predict` learns from a fold's training rows alone, and returns a value, or a row of values, for each test row.
    """
    predictions = list(map(predict, folds))
    repeats = 1 + max(fold.repeat for fold in folds)
    result = np.full((repeats, len(folds[0].test), *predictions[0].shape[1:]), np.nan)
    for fold, prediction in zip(folds, predictions, strict=True):
        result[fold.repeat, fold.test] = prediction
    return result
