"""Which findings of several views show one lesion."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean

import numpy as np

from breastcad.findings import Finding
from breastcad.image import Array, Study
from breastcad.mammo.examination.location import Position

WEIGHTS = {"depth": -0.97, "offset": -0.26, "size": -3.28, "score": -2.15, "confidence": 0.63}
INTERCEPT = 2.95
"""Of a logistic regression on `comparison`, fitted by `benchmarks/mammo_pairing.py --fit`."""
_LEAST_LOG_ODDS = -2.0
"""Low, since a mass that is marked in both views often looks quite different in one of them."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """A finding in its view."""

    finding: Finding
    study: Study
    position: Position | None

    @property
    def is_marked(self) -> bool:
        """By the user, as opposed to a search."""
        return self.finding.origin != "search"


Lesion = list[Sighting]
MayPair = Callable[[Study, Study], bool]


def may_be_one_examination(one: Study, other: Study) -> bool:
    return _may_agree(one.examination_key, other.examination_key) and _may_agree(one.patient_key, other.patient_key)


def may_be_one_breast(one: Study, other: Study) -> bool:
    """Whether nothing that is known of two views tells them apart."""
    return _may_agree(one.side, other.side) and may_be_one_examination(one, other)


def is_one_breast(one: Study, other: Study) -> bool:
    return one is other or (bool(one.side and other.side) and may_be_one_breast(one, other))


def paired_in_order(views: Sequence[Sequence[Sighting]]) -> list[Lesion]:
    """The first finding of each view of a breast is one lesion, the second another, and so on."""
    lesions: list[Lesion] = []
    for row in zip_longest(*views):
        of_row: list[Lesion] = []
        for sighting in filter(None, row):
            fitting = (each for each in of_row if all(may_be_one_breast(it.study, sighting.study) for it in each))
            if lesion := next(fitting, None):
                lesion.append(sighting)
            else:
                of_row.append([sighting])
        lesions += of_row
    return lesions


def paired_by_likeness(
    lesions: Sequence[Lesion], views: Sequence[Sequence[Sighting]], may_pair: MayPair = is_one_breast
) -> list[Lesion]:
    """View by view, findings join these lesions or start new ones, in the way that is likeliest as a whole."""
    lesions = [list(lesion) for lesion in lesions]
    for sightings in views:
        joined = _assignment(np.array([[_gain(each, lesion, may_pair) for lesion in lesions] for each in sightings]))
        for row, sighting in enumerate(sightings):
            if row in joined:
                lesions[joined[row]].append(sighting)
            else:
                lesions.append([sighting])
    return lesions


def _assignment(gains: Array) -> dict[int, int]:
    """The column of each row that gains by having one."""
    favourites = {row: int(own.argmax()) for row, own in enumerate(gains) if own.any()}
    if len(set(favourites.values())) == len(favourites):
        return favourites
    from scipy.optimize import linear_sum_assignment  # Slow to import, and needed only if two want one partner.

    return {row: at for row, at in zip(*linear_sum_assignment(gains, maximize=True), strict=True) if gains[row, at]}


def comparison(one: Sighting, other: Sighting) -> dict[str, float] | None:
    """How two findings differ. None if either lacks a position or a score."""
    first, second = one.finding, other.finding
    if not (one.position and other.position and first.score and second.score):
        return None
    # Compression moves tissue further in a larger breast.
    scale_mm = math.sqrt(one.position.breast_depth_mm + other.position.breast_depth_mm)
    return {
        "depth": abs(one.position.depth_mm - other.position.depth_mm) / scale_mm,
        "offset": abs(one.position.offset_mm - other.position.offset_mm) / scale_mm,
        "size": abs(math.log(float(first.measurements["area_mm2"]) / float(second.measurements["area_mm2"]))) / 2,
        "score": abs(first.score.value - second.score.value),
        "confidence": math.log(first.confidence * second.confidence),
    }


def _gain(sighting: Sighting, lesion: Lesion, may_pair: MayPair) -> float:
    """0 if the finding is better left alone."""
    log_odds = []
    for each in lesion:
        differences = comparison(sighting, each)
        if each.study is sighting.study or not may_pair(each.study, sighting.study):
            return 0.0
        if differences:
            log_odds.append(INTERCEPT + sum(WEIGHTS[name] * value for name, value in differences.items()))
    return max(fmean(log_odds) - _LEAST_LOG_ODDS, 0.0) if log_odds else 0.0


def _may_agree(one: str | None, other: str | None) -> bool:
    return not one or not other or one == other
