"""The abnormal forms of angiogenesis, each a solid made of ellipsoids."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator

from breastcad.ctlm.simulator.breast import Axes, Breast
from breastcad.ctlm.simulator.irregularities import Irregularities
from breastcad.ctlm.simulator.vessels import Tube, unit
from breastcad.image import Array, Box

Form = Literal["oblate", "dumbbell", "diverticulum", "ring", "polypoid", "free-standing"]
FORMS: tuple[Form, ...] = get_args(Form)

_PLACES_TRIED = 60


@dataclass(frozen=True, eq=False)
class Solid:
    centres: Array
    semi_axes_mm: Array
    """One row for each ellipsoid, along the rows of `frame`."""
    frame: Array
    attached: bool

    def fill(self, axes: Axes, edge_mm: float) -> tuple[Box, Array]:
        """A box of the grid, and how far each of its voxels is inside: 0 to 1 across an edge `edge_mm` wide."""
        margin = self.semi_axes_mm.max() + edge_mm
        limits = np.column_stack([self.centres.min(axis=0) - margin, self.centres.max(axis=0) + margin])
        box = tuple(slice(*np.searchsorted(axis.ravel(), ends)) for axis, ends in zip(axes, limits, strict=True))
        points = np.stack(np.meshgrid(*(a.ravel()[part] for a, part in zip(axes, box, strict=True)), indexing="ij"))
        turned = np.tensordot(self.frame, points, axes=1).astype(np.float32)
        inside_mm = np.full(points.shape[1:], -np.inf)
        for centre, semi_axes in zip(self.centres @ self.frame.T, self.semi_axes_mm, strict=True):
            radius = np.sqrt(sum(((turned[axis] - centre[axis]) / semi_axes[axis]) ** 2 for axis in range(3)))
            inside_mm = np.maximum(inside_mm, (1 - radius) * semi_axes.min())
        return box, np.clip(inside_mm / edge_mm + 0.5, 0, 1)


def grow_lesion(
    rng: Generator,
    form: Form,
    radius_mm: float,
    irregularities: Irregularities,
    breast: Breast,
    vessels: Sequence[Tube],
    others: Sequence[Solid],
) -> Solid:
    """A lesion deep in the breast and away from the `others`. All but a free-standing one mostly grow on a vessel."""
    centres, semi_axes = _ellipsoids(rng, form, radius_mm)
    centres *= 1 + irregularities.slenderness
    if irregularities.lopsidedness:
        stretch = np.exp(irregularities.lopsidedness * rng.uniform(-1, 1, 3))
        swelling = np.exp(irregularities.lopsidedness * rng.uniform(-0.7, 0.7, (len(centres), 1)))
        centres, semi_axes = centres * stretch, semi_axes * stretch * swelling
    attached = form in ("diverticulum", "polypoid") or (form != "free-standing" and rng.random() < 0.7)
    points, radii = (np.concatenate(part) for part in zip(*((v.points, v.radii_mm) for v in vessels), strict=True))
    owners = np.repeat(np.arange(len(vessels)), [len(vessel.points) for vessel in vessels])
    wanted_depth_mm, best, best_room = rng.uniform(3, 10), None, -np.inf
    for _ in range(_PLACES_TRIED):
        chosen = int(rng.integers(len(vessels)))
        host = vessels[chosen]
        at = rng.integers(len(host.points) - 1)
        frame = _frame(rng, unit(host.points[at + 1] - host.points[at]), form)
        if not attached:
            origin = breast.place(*rng.uniform([0, 0, 0], [0.8 * breast.length_mm, 2 * np.pi, 0.8]))
        elif form in ("diverticulum", "polypoid"):
            origin = host.points[at] + frame[0] * host.radii_mm[at] * rng.uniform(0, 1)
        else:
            origin = host.points[at] + unit(rng.normal(size=3)) * radius_mm * rng.uniform(0, 0.9)
            origin -= centres[0] @ frame * (form == "ring")  # The vessel meets the rim, not the hole.
        solid = Solid(origin + centres @ frame, semi_axes, frame, attached)
        bulk = semi_axes.mean(axis=1)
        rooms = [breast.depth_mm(*solid.centres.T) - bulk - wanted_depth_mm, solid.centres[:, 0] - bulk - 2]
        # In a crowded breast, lesions come closer to each other rather than leave it.
        rooms += [(np.linalg.norm(solid.centres - other.centres.mean(axis=0), axis=1) - 32) / 4 for other in others]
        # It may merge with other vessels than its own, but one that is buried among them would have no form to see.
        gaps = np.linalg.norm(points - solid.centres[:, None], axis=2) - radii
        clearance = gaps.min(axis=1, where=(owners != chosen) | (not attached), initial=np.inf)
        rooms.append(clearance - (0.6 * bulk if attached else bulk + 2))
        room = np.min(rooms)
        if room > best_room:
            best, best_room = solid, room
        if room > 0:
            break
    assert best is not None
    return best


def _frame(rng: Generator, vessel: Array, form: Form) -> Array:
    """Three perpendicular rows. A pouch or polyp points away from its vessel; some others line up with the scan."""
    first = rng.normal(size=3)
    if form in ("diverticulum", "polypoid"):
        first = np.cross(vessel, first)
    elif rng.random() < 0.25:
        first = np.eye(3)[rng.integers(3)]
    second = np.cross(first, rng.normal(size=3))
    return unit(np.array([first, second, np.cross(first, second)]))


def _ellipsoids(rng: Generator, form: Form, radius: float) -> tuple[Array, Array]:
    """Their centres and semi-axes in the lesion's own frame. The first lies well inside the lesion."""
    along = np.array([1.0, 0, 0])
    if form == "free-standing":
        return np.zeros((1, 3)), radius * rng.uniform(0.8, 1.2, (1, 3))
    if form == "oblate":
        return np.zeros((1, 3)), radius * rng.uniform([0.5, 1.05, 1.05], [0.8, 1.4, 1.4], (1, 3))
    if form == "dumbbell":
        lobes, neck = radius * rng.uniform(0.72, 0.95, 2), radius * rng.uniform(0.2, 0.45)
        ends = lobes.mean() * rng.uniform(0.85, 1.6) * np.array([-1, 1])
        centres, radii = np.outer([*ends, *np.linspace(ends[0], ends[1], 7)], along), [*lobes, *[neck] * 7]
    elif form == "ring":
        rim = max(radius * rng.uniform(1, 1.35), 6)
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        centres = rim * np.column_stack([0 * angles, rng.uniform(0.85, 1) * np.sin(angles), np.cos(angles)])
        radii = [max(rim * rng.uniform(0.24, 0.45), 2.2)] * len(angles)
    else:
        head, neck = radius * rng.uniform(0.5, 1.5), radius * rng.uniform(0.25, 0.5)
        lobes = radius * (
            rng.uniform(0.85, 1, 1) if form == "diverticulum" else rng.uniform(0.5, 0.75, rng.integers(3, 7))
        )
        buds = head * along + unit(rng.normal(size=(len(lobes), 3))) * radius * rng.uniform(0.5, 0.9)
        buds[0], lobes[0] = head * along, max(lobes[0], 0.7 * radius)
        centres, radii = np.vstack([buds, np.outer(np.linspace(0, head, 5), along)]), [*lobes, *[neck] * 5]
    return centres, np.outer(radii, np.ones(3))
