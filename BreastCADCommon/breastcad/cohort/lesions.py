"""From scored findings to the lesions that figures count."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from breastcad.cohort.validation import Outcome
from breastcad.image import Array, Mask
from breastcad.scoring import Fusion, fuse

LesionKey = tuple[object, ...]


@dataclass(frozen=True, slots=True)
class Lesion:
    """A marked lesion over all its views, or something else that a search found."""

    key: LesionKey
    views: tuple[Outcome, ...]
    score: float
    """NaN if it was missed, or if none of its views was scored."""

    @property
    def first(self) -> Outcome:
        return self.views[0]

    @property
    def suspicious(self) -> bool:
        return self.score >= self.first.threshold

    @property
    def counts(self) -> bool:
        """An unscored cancer counts as a miss. An unscored benign lesion earns no credit: it is left out."""
        return self.first.malignant or not isnan(self.score)


def views_of(outcomes: Iterable[Outcome]) -> list[Lesion]:
    """Each view by itself. Of a lesion that a search found in pieces, the highest-scoring piece stands for it."""
    pieces = defaultdict(list)
    for outcome in outcomes:
        pieces[outcome.repeat, outcome.case.row, None if outcome.finding.marked else outcome.finding.index].append(
            outcome
        )
    best = {key: max(group, key=lambda each: -1 if isnan(each.score) else each.score) for key, group in pieces.items()}
    return [Lesion(key, (outcome,), outcome.score) for key, outcome in best.items()]


def lesions_of(outcomes: Iterable[Outcome], fusion: Fusion = "mean") -> list[Lesion]:
    grouped = defaultdict(list)
    for view in views_of(outcomes):
        outcome = view.first
        grouped[(outcome.repeat, outcome.case.lesion_key) if outcome.finding.marked else view.key].append(outcome)
    fused = {
        key: fuse((each.score for each in views if not isnan(each.score)), fusion) for key, views in grouped.items()
    }
    return [Lesion(key, tuple(grouped[key]), nan if score is None else score) for key, score in fused.items()]


def as_arrays(lesions: Sequence[Lesion]) -> tuple[Mask, Array, Array]:
    """The truth, score and patient of each lesion that counts, as the statistics take them."""
    counted = [lesion for lesion in lesions if lesion.counts]
    return (
        np.array([lesion.first.malignant for lesion in counted], dtype=bool),
        np.array([lesion.score for lesion in counted]),
        np.array([lesion.first.case.patient for lesion in counted]),
    )
