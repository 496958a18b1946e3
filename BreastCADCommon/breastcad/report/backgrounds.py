"""The pixels behind a picture's marks: windowed, and with any lettering blurred."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from breastcad.image import Array, Mask, Region
from breastcad.imaging.windowing import tissue_levels
from breastcad.report import drawing
from breastcad.report.lettering import anatomy_of, without_lettering
from breastcad.report.planes import Viewport

SMALLEST_WHOLE_BREAST_MM = 100.0
"""A smaller image is a crop, with no air to write in."""
CLOSE_UP_CLIPPED_PERCENT = 1.0
"""So that a marker or a calcification does not darken the lesion."""
HEADROOM = 1.08
MOST_PIXELS_ACROSS = 600
"""An overview reads no more pixels than twice this along a side."""


@dataclass(frozen=True, eq=False)
class Overview:
    """A whole slice as it is stored, which is the plane that text is burnt into."""

    view: Viewport
    levels: Array
    anatomy: Mask

    @classmethod
    def of(cls, view: Viewport, breast: Region | None) -> Self:
        step = max(int(view.counts.max()) // MOST_PIXELS_ACROSS, 1)
        thinned = tuple(slice(min(step, count) // 2, None, step) for count in view.counts[::-1])
        flat = view.plane.flatten(view.image.array[view.box])[thinned]
        levels = to_levels(flat, window([tissue_levels(flat) if view.image.size[2] == 1 else flat]))
        if view.field_mm < SMALLEST_WHOLE_BREAST_MM:
            return cls(view, levels, np.ones((1, 1), dtype=bool))
        inside = None if breast is None else view.plane.flatten(breast.within(view.box))[thinned]
        return cls(view, levels, anatomy_of(levels, view.size_mm, inside))

    def background(self, green: bool) -> str:
        return drawing.pixels(self.view, without_lettering(self.levels, self.view.size_mm, self.anatomy), green)

    def anatomy_in(self, view: Viewport) -> Mask:
        """For each pixel of a close-up. One across the slices shows no text, and so counts as all anatomy."""
        if view.plane != self.view.plane:
            return np.ones(view.counts[::-1], dtype=bool)
        whole = replace(self.view, field_mm=1.0)
        corners = [[part.start for part in view.box[::-1]], [part.stop - 1 for part in view.box[::-1]]]
        first, last = np.sort(whole.place(corners) - whole.place_flat(np.full(2, -0.5)), axis=0) / whole.extent
        columns, rows = (
            (np.linspace(*ends) * length).astype(int)
            for *ends, length in zip(first, last, view.counts, self.anatomy.shape[::-1], strict=True)
        )
        return self.anatomy[np.ix_(rows, columns)]


def close_backgrounds(views: Sequence[Viewport], overview: Overview, green: bool) -> list[str]:
    """In one window, set by the tissue alone: air, padding or a film's border would wash the lesion out."""
    flats = [view.plane.flatten(view.image.array[view.box]) for view in views]
    masks = [overview.anatomy_in(view) for view in views]
    tissue = [flat[mask & (flat > flat.min())] for flat, mask in zip(flats, masks, strict=True)]
    shared = window(
        tissue if all(np.ptp(part) if part.size else 0 for part in tissue) else flats, CLOSE_UP_CLIPPED_PERCENT
    )
    return [
        drawing.pixels(view, without_lettering(to_levels(flat, shared), view.size_mm, mask), green)
        for view, flat, mask in zip(views, flats, masks, strict=True)
    ]


def window(flats: Sequence[Array], clipped_percent: float = 0.1) -> tuple[float, float]:
    values = np.concatenate([flat.ravel()[:: 1 + flat.size // 50_000 | 1] for flat in flats])
    low, high = np.percentile(values, [clipped_percent, 100 - clipped_percent])
    span = (high - low) or (values.max() - low) or 1
    return float(low), float(low + HEADROOM * span)


def to_levels(flat: Array, limits: tuple[float, float]) -> Array:
    low, high = limits
    return np.clip((flat.astype(np.float32) - low) * (255 / (high - low)), 0, 255).astype(np.uint8, order="C")
