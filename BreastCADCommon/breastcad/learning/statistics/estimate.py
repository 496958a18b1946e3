"""A figure with its 95% interval, and the sums by patient that the intervals rest on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from breastcad.image import Array

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    standard_error: float

    @classmethod
    def normal(cls, value: float, standard_error: float) -> Self:
        margin = Z_95 * standard_error
        return cls(float(value), float(value - margin), float(value + margin), float(standard_error))


def patient_numbers(patients: ArrayLike | None, count: int) -> Array:
    """Each case's patient as a number from 0."""
    return np.arange(count) if patients is None else np.unique(np.asarray(patients), return_inverse=True)[1]


def variance_of_sum(residuals: Array, patients: Array) -> float:
    """The variance of a sum of residuals that are independent between patients, but not within one."""
    sums = np.bincount(patients, residuals)
    count = np.unique(patients).size
    return float(sums @ sums * count / max(count - 1, 1))


def proportion(successes: Array, patients: Array) -> Estimate | None:
    """Wilson's interval, at the number of independent cases that the patients' cases are worth."""
    if successes.size == 0:
        return None
    share = successes.mean()
    variance = variance_of_sum(successes - share, patients) / successes.size**2
    fewest = np.unique(patients).size
    worth = np.clip(share * (1 - share) / variance, fewest, successes.size) if variance > 0 else fewest
    shrink = 1 + Z_95**2 / worth
    centre = (share + Z_95**2 / (2 * worth)) / shrink
    margin = Z_95 * np.sqrt(share * (1 - share) / worth + (Z_95 / (2 * worth)) ** 2) / shrink
    low, high = np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1)
    return Estimate(float(share), float(low), float(high), variance**0.5)
