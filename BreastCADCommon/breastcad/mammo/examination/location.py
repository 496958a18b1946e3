"""Where a finding lies in its view, and where a lesion lies in its breast."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np

from breastcad.features.declaration import Feature
from breastcad.image import Image, Point, Side
from breastcad.imaging.anatomy import CENTRAL_MM, clock_and_quadrant, depth_third

MEASUREMENTS = (
    Feature("side", "Side", "location", "", "The breast: L or R."),
    Feature("clock", "Clock position", "location", "o'clock", "Estimated from two views, facing the patient."),
    Feature("quadrant", "Quadrant", "location", "", "Central if behind the nipple. One view gives only the half."),
    Feature("depth", "Depth", "location", "", "The third of the way from nipple to chest wall that holds the centre."),
    Feature("nipple_distance_mm", "To nipple", "location", "mm", "From the centre, in the compressed breast."),
)

_DETECTOR_TILTS = {"CC": 0.0, "FB": 0.0, "MLO": 45.0, "LMO": 45.0, "ML": 90.0, "LM": 90.0}
"""In degrees, from the breast's outer side towards the head. Other views are not centred on the nipple."""


@dataclass(frozen=True)
class Position:
    """In one view, about the line from the nipple straight back to the chest wall."""

    depth_mm: float
    offset_mm: float
    """From that line, towards the armpit."""
    breast_depth_mm: float

    @classmethod
    def of(cls, pixel: Point, image: Image, landmarks: Mapping[str, Point]) -> Self | None:
        if not landmarks:
            return None
        nipple, wall, axilla = image.to_physical([landmarks[name] for name in ("nipple", "chest_wall", "axilla")])
        axes = np.array([wall - nipple, axilla - wall])
        lengths = np.linalg.norm(axes, axis=1).clip(1.0)
        depth_mm, offset_mm = axes @ (image.to_physical(pixel) - nipple) / lengths
        return cls(float(depth_mm), float(offset_mm), float(lengths[0]))

    @property
    def nipple_distance_mm(self) -> float:
        return math.hypot(self.depth_mm, self.offset_mm)


def locate(side: Side | None, views: Sequence[tuple[str | None, Position | None]]) -> dict[str, float | str]:
    """As much of a lesion's location as its positions in these named views give."""
    location: dict[str, float | str] = {"side": side} if side else {}
    positions = [position for _, position in views if position]
    if positions:
        location["depth"] = depth_third(fmean(each.depth_mm / each.breast_depth_mm for each in positions), 1.0)
        location["nipple_distance_mm"] = fmean(each.nipple_distance_mm for each in positions)
    offsets = [(_DETECTOR_TILTS[view], at.offset_mm) for view, at in views if at and view in _DETECTOR_TILTS]
    if len({tilt for tilt, _ in offsets}) > 1:
        return location | _from_two_views(side, offsets)
    return location | (_from_one_view(*offsets[0]) if offsets else {})


def _from_two_views(side: Side | None, offsets: Sequence[tuple[float, float]]) -> dict[str, float | str]:
    """Each view's offset is `outwards cos(tilt) + upwards sin(tilt)`."""
    tilts, offsets_mm = np.transpose(offsets)
    directions = np.column_stack([np.cos(np.radians(tilts)), np.sin(np.radians(tilts))])
    outwards, upwards = np.linalg.lstsq(directions, offsets_mm)[0]
    place = clock_and_quadrant((-outwards if side == "R" else outwards, 0.0, upwards), side or "L")
    # Outer and inner are the same in either breast, but the hours are mirrored.
    return place if side else {"quadrant": place["quadrant"]}


def _from_one_view(tilt: float, offset_mm: float) -> dict[str, float | str]:
    if abs(offset_mm) < CENTRAL_MM:
        return {}
    towards_armpit, away = ("upper", "lower") if tilt else ("outer", "inner")
    return {"quadrant": f"{towards_armpit if offset_mm > 0 else away} half"}
