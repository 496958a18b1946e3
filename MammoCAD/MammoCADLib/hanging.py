"""How radiologists hang mammograms: upright, at one scale, and the two breasts back to back. It needs no Qt."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from breastcad.image import Array, Study
from breastcad.mammo.anatomy import Anatomy
from breastcad_slicer.scene.geometry import RAS_TO_LPS, transformed

MARGIN = 1.04
_FIRST_VIEWS = ("CC", "MLO")


def hanging_order(studies: Sequence[Study]) -> list[int]:
    """Examination by examination and view by view, with the right breast on the reader's left."""
    examinations = [study.examination_key for study in studies]
    views = [*_FIRST_VIEWS, *(study.view for study in studies)]
    places = [(examinations.index(it.examination_key), views.index(it.view), it.side != "R") for it in studies]
    return sorted(range(len(studies)), key=places.__getitem__)


@dataclass(frozen=True, eq=False)
class Hanging:
    """Of one view, in world coordinates."""

    axes: Array
    """Rightwards and upwards on the screen, and the normal, as columns."""
    low: Array
    high: Array
    """The corners, along those axes, of what must be in sight."""
    chest_wall: int
    """-1 if it is at the left of the screen, 1 at the right, and 0 if the image shows none."""

    @classmethod
    def of(cls, study: Study, anatomy: Anatomy | None) -> Self:
        """A view is turned over if it faces the wrong way for its side. One with no anatomy hangs as it is stored."""
        image, chest_wall = study.image, 0
        right, up = image.directions[:, 0], -image.directions[:, 1]
        points = image.to_physical(list(product(*((-0.5, length - 0.5) for length in image.size))))
        if anatomy:
            chest_wall = 1 if study.side == "R" or (study.side is None and anatomy.forwards @ right < -0.5) else -1
            right, up, points = -chest_wall * anatomy.forwards, anatomy.upwards, anatomy.tissue_outline
        right, up = transformed(RAS_TO_LPS, [right, up])
        axes = np.column_stack([right, up, np.cross(up, right)])
        along = transformed(RAS_TO_LPS, points) @ axes
        return cls(axes, along.min(axis=0), along.max(axis=0), chest_wall)

    def mm_per_pixel(self, pixels: Sequence[int]) -> float:
        """The finest at which it fits a view of this width and height."""
        return float(MARGIN * ((self.high - self.low)[:2] / pixels).max())

    def centre(self, width_mm: float) -> Array:
        """Of a view this wide that has the chest wall along its edge."""
        centre = (self.low + self.high) / 2
        centre[0] -= self.chest_wall * (width_mm - (self.high - self.low)[0]) / 2
        return self.axes @ centre
