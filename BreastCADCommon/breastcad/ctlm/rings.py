"""Closed rings of blood. A ring's wall is as thin as a vessel, so it shows only as a whole."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from breastcad.ctlm.blood import Blood, hessians, peaks
from breastcad.image import Array, Region
from breastcad.imaging.voxels import corner_of

_RADII_MM = np.arange(5, 21.6, 1.5)
_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_TRIED_PER_SCALE = 14
_MOVES = np.vstack([np.zeros(7), np.eye(7), -np.eye(7)])


@dataclass(frozen=True, eq=False)
class Ring:
    """Lengths are in voxels of the blood."""

    centre: Array
    normal: Array
    radius: float
    brightness: float
    """The median excess along it."""
    closure: float
    """Its dimmest part over its brightest: 1 if even, 0 if open."""
    strength: float
    """How much brighter its dimmest part is than its hole and its surroundings, as a share of `brightness`."""

    @property
    def is_whole(self) -> bool:
        """Crossing vessels make loops too, but uneven ones that stand out little. Thick slices dim a ring's arcs."""
        return (
            self.brightness > 0.15 and self.strength > 0.3 and self.closure > (0.45 if self.strength > 0.45 else 0.57)
        )

    @property
    def points(self) -> Array:
        return _circles(np.array([*self.centre, *self.normal, self.radius]))

    def region(self, blood: Blood) -> Region:
        wall = 0.35 * self.radius + 1.5 / blood.step_mm
        reach = self.radius + wall
        box = tuple(
            slice(max(int(middle - reach), 0), min(int(middle + reach) + 2, length))
            for middle, length in zip(self.centre, blood.excess.shape, strict=True)
        )
        offsets = np.moveaxis(np.mgrid[box], 0, -1) - self.centre
        height = offsets @ self.normal
        outwards = np.sqrt(np.maximum((offsets**2).sum(axis=-1) - height**2, 0)) - self.radius
        mask = (np.hypot(height, outwards) <= wall) & (blood.excess[box] > 0.6 * self.brightness)
        return Region.from_mask(mask, corner_of(box))


def find_rings(blood: Blood) -> list[Ring]:
    """Fit a circle round each hollow, and keep those that are bright all the way round; the strongest first."""
    starts = []
    for blurred, hollow in zip(blood.blurred, blood.hollow, strict=True):
        centres = peaks(hollow, 0.003, _TRIED_PER_SCALE)
        curvatures = hessians(blurred, np.ravel_multi_index(tuple(centres.T), blurred.shape))
        normals = np.linalg.eigh(curvatures.T)[1][:, :, 0]
        starts.append(np.column_stack([centres, normals, np.zeros(len(centres))]))
    circles = _best(blood, np.vstack(starts)[:, None] + np.outer(_RADII_MM / blood.step_mm, np.eye(7)[6]))
    for move_mm in (2, 2, 1.5, 1.5, 1, 1, 1, 0.5, 0.5):
        circles = _best(blood, circles[:, None] + _MOVES * move_mm * np.repeat([1, 0.25, 1], [3, 3, 1]) / blood.step_mm)
    rings: list[Ring] = []
    for ring in sorted((_describe(blood, circle) for circle in circles), key=lambda ring: -ring.strength):
        apart = all(np.linalg.norm(ring.centre - other.centre) > ring.radius + other.radius for other in rings)
        if apart and ring.is_whole:
            rings.append(ring)
    return rings


def _circles(circles: Array) -> Array:
    """`[..., angle, 3]` points of circles given as `[..., 7]`: centre, unit normal and radius."""
    centre, normal, radius = circles[..., None, :3], circles[..., None, 3:6], circles[..., None, 6:]
    across = np.cross(normal, np.eye(3)[np.abs(normal).argmin(axis=-1)])
    across /= np.linalg.norm(across, axis=-1, keepdims=True)
    return centre + radius * (across * np.cos(_ANGLES)[:, None] + np.cross(normal, across) * np.sin(_ANGLES)[:, None])


def _excess_at(blood: Blood, points: Array) -> Array:
    return ndimage.map_coordinates(blood.excess, np.moveaxis(points, -1, 0), order=1, mode="nearest")


def _best(blood: Blood, options: Array) -> Array:
    """Of each row of circles, the one that is brightest above its hole. The harmonic mean minds any gap."""
    options[..., 3:6] /= np.linalg.norm(options[..., 3:6], axis=-1, keepdims=True)
    options[..., 6] = np.clip(options[..., 6], *_RADII_MM[[0, -1]] / blood.step_mm)
    along = 1 / np.mean(1 / (_excess_at(blood, _circles(options)) + 0.05), axis=-1)
    return options[np.arange(len(options)), np.argmax(along - 0.3 * _excess_at(blood, options[..., :3]), axis=1)]


def _describe(blood: Blood, circle: Array) -> Ring:
    centre, normal, radius = circle[:3], circle[3:6], circle[6]
    along, gap = _excess_at(blood, _circles(circle)), 0.3 * radius + 4 / blood.step_mm
    beside = circle + gap * np.array([[*normal, 0, 0, 0, 0], [*-normal, 0, 0, 0, 0], np.eye(7)[6]])
    around = np.median(_excess_at(blood, _circles(beside)), axis=1).max()
    dim, middle, bright = np.percentile(along, [3, 50, 85])
    hole = _excess_at(blood, centre[None])[0]
    strength = min(dim - around, 2 * (middle - hole)) / (middle + 1e-6)
    return Ring(centre, normal, float(radius), float(middle), float(dim / (bright + 1e-6)), float(strength))
