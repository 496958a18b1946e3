"""From scored findings to the lesions that figures count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from breastcad.cohort.predictions import Prediction
from breastcad.cohort.sharing import grouped
from breastcad.image import Array, Mask
from breastcad.scoring import Fusion, fuse

LesionKey = tuple[object, ...]


@dataclass(frozen=True, slots=True)
class ScoredLesion:
    """A marked lesion over all its views, or something else that a search found."""

    key: LesionKey
    views: tuple[Prediction, ...]
    score: float
    """NaN if it was missed, or if none of its views was scored."""

    @property
    def first(self) -> Prediction:
        return self.views[0]

    @property
    def suspicious(self) -> bool:
        return self.score >= self.first.threshold and any(view.confident for view in self.views)

    @property
    def confidence(self) -> float:
        return max(view.finding.confidence for view in self.views)

    @property
    def counts(self) -> bool:
        """An unscored cancer counts as a miss. An unscored benign lesion earns no credit: it is left out."""
        return self.first.malignant or not isnan(self.score)


def pieces_of(predictions: Iterable[Prediction]) -> dict[LesionKey, list[Prediction]]:
    """The findings of each lesion in one view. A search may find a lesion in pieces."""
    return grouped(
        predictions, lambda each: (each.repeat, each.case.row, None if each.finding.marked else each.finding.index)
    )


def views_of(predictions: Iterable[Prediction]) -> list[ScoredLesion]:
    """Each view by itself. Its highest-scoring piece stands for it, of those that the search is sure enough of."""
    best = {
        key: max(pieces, key=lambda each: (not each.problem, each.confident, each.score))
        for key, pieces in pieces_of(predictions).items()
    }
    return [ScoredLesion(key, (each,), each.score) for key, each in best.items()]


def lesions_of(predictions: Iterable[Prediction], fusion: Fusion = "mean") -> list[ScoredLesion]:
    def lesion(view: ScoredLesion) -> LesionKey:
        return (view.first.repeat, view.first.case.lesion_key) if view.first.finding.marked else view.key

    lesions = []
    for key, views in grouped(views_of(predictions), lesion).items():
        score = fuse((view.score for view in views if not isnan(view.score)), fusion)
        lesions.append(ScoredLesion(key, tuple(view.first for view in views), nan if score is None else score))
    return lesions


def as_arrays(lesions: Sequence[ScoredLesion]) -> tuple[Mask, Array, Array]:
    """The truth, score and person of each lesion that counts, as the statistics take them."""
    counted = [lesion for lesion in lesions if lesion.counts]
    return (
        np.array([lesion.first.malignant for lesion in counted], dtype=bool),
        np.array([lesion.score for lesion in counted]),
        np.array([lesion.first.person for lesion in counted]),
    )
