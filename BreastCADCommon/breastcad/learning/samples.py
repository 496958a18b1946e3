"""Labelled findings as a table of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from breastcad.image import Array, Mask


@dataclass(frozen=True, eq=False)
class Samples:
    """A row per finding, a column per feature."""

    names: tuple[str, ...]
    groups: tuple[str, ...]
    """Each feature's group."""
    values: Array
    malignant: Mask
    patients: Array
    studies: Array
    """Equal for the findings of one image."""
    views: Array
    """The projection, or "" where it is unknown or does not apply."""
    unguarded: frozenset[str] = frozenset()
    """The features that never rule out a score."""

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            values=self.values[rows],
            malignant=self.malignant[rows],
            patients=self.patients[rows],
            studies=self.studies[rows],
            views=self.views[rows],
        )

    def select(self, names: Sequence[str]) -> Self:
        columns = [self.names.index(name) for name in names]
        groups = tuple(self.groups[column] for column in columns)
        return replace(self, names=tuple(names), groups=groups, values=self.values[:, columns])

    @property
    def complete(self) -> Mask:
        """The rows in which every feature was measured."""
        return np.asarray(np.isfinite(self.values).all(axis=1))

    @property
    def rarer_class_patients(self) -> int:
        """How many patients stand behind the class that has fewer."""
        return min(len(set(self.patients[rows].tolist())) for rows in (self.malignant, ~self.malignant))
