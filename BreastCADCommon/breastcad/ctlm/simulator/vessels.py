"""Normal vessels: trunks that widen from the nipple to the chest wall, their branches, and superficial veins."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from breastcad.ctlm.simulator.breast import Axes, Breast
from breastcad.ctlm.simulator.irregularities import Irregularities
from breastcad.ctlm.simulator.variation import Variation
from breastcad.image import Array

_STEP_MM = 1.2


@dataclass(frozen=True, eq=False)
class Tube:
    """A chain of overlapping balls."""

    points: Array
    radii_mm: Array
    brightness: Array


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def grow_vessels(
    rng: Generator, variation: Variation, irregularities: Irregularities, breast: Breast
) -> tuple[list[Tube], list[Tube]]:
    """The deep trunks, and all other vessels."""
    style = _Style(
        rng,
        irregularities,
        widest_mm=rng.uniform(*variation.trunk_radius_mm),
        tortuosity_mm=rng.uniform(*variation.tortuosity_mm),
        spread=rng.uniform(0.05, 0.5),
        flicker=rng.uniform(0, 0.2) * (rng.random() < 0.6),
    )
    count = round(rng.uniform(*variation.trunk_count))
    angles = np.arange(count) * 2 * np.pi / count + rng.normal(0, rng.uniform(0.1, 1.2), count)
    tip, gather, straight = rng.uniform(0.78, 1), rng.uniform(0, 0.9), rng.random() < 0.35
    gather = min(gather + irregularities.gathering, 1)
    trunks = [_trunk(style, breast, angle, tip, gather, straight) for angle in angles]
    if irregularities.forks:
        # Half as many trunks keep the breast from filling up with their limbs.
        trunks = [limb for trunk in trunks[::2] for limb in _divide(style, trunk, ceil(irregularities.forks))]
    branching, ribbons = rng.uniform(*variation.branches_per_trunk), rng.uniform(-0.5, 0.6)
    branching *= count / max(len(trunks), count)
    others = [_branch(style, trunk) for trunk in trunks for _ in range(rng.poisson(branching))]
    others += [_branch(style, branch) for branch in others if rng.random() < 0.25]
    others += [_vein(style, breast) for _ in range(round(rng.uniform(*variation.vein_count)))]
    return [_flatten(rng, trunk) if rng.random() < ribbons else trunk for trunk in trunks], others


def paint(tubes: list[Tube], axes: Axes, overlap: float, soft_walls: float) -> Array:
    """The tubes on a cubic grid. Where they meet, `overlap` goes from 0 (the brighter shows) to 1 (they add up)."""
    shape, origin = [axis.size for axis in axes], np.array([axis.flat[0] for axis in axes])
    step = float(axes[0].flat[1] - axes[0].flat[0])
    brightest, total, layer = np.zeros((3, np.prod(shape)), dtype=np.float32)
    for tube in tubes:
        centres = (tube.points - origin) / step
        radii = tube.radii_mm[:, None] / step
        reach = int(radii.max() * (1 + soft_walls / 2) + 1)
        near = np.rint(centres).astype(int)[:, :, None] + np.arange(-reach, reach + 1)
        gaps = np.where((near >= 0) & (near < np.array(shape)[:, None]), near - centres[:, :, None], np.inf)
        distances = np.sqrt(_outer_sum(gaps.astype(np.float32) ** 2))
        fill = (radii - distances) / np.maximum(soft_walls * radii, 1) + 0.5
        touched = fill > 0
        voxels = _outer_sum(near * np.array([shape[1] * shape[2], shape[2], 1])[:, None])[touched]
        np.maximum.at(layer, voxels, (np.minimum(fill, 1) * tube.brightness[:, None])[touched].astype(np.float32))
        total[voxels] += layer[voxels]
        brightest[voxels] = np.maximum(brightest[voxels], layer[voxels])
        layer[voxels] = 0
    return (brightest + overlap * (total - brightest)).reshape(shape)


def _outer_sum(parts: Array) -> Array:
    """From `[ball, axis, offset]` to `[ball, voxel]`, over the cube of voxels round each ball."""
    cube = parts[:, 0, :, None, None] + parts[:, 1, None, :, None] + parts[:, 2, None, None, :]
    return cube.reshape(len(parts), -1)


@dataclass(frozen=True)
class _Style:
    """What one study's vessels have in common."""

    rng: Generator
    irregularities: Irregularities
    widest_mm: float
    tortuosity_mm: float
    spread: float
    """How much they differ from each other in width and brightness."""
    flicker: float
    """How much each varies in width and brightness along its length."""

    def vary(self) -> float:
        return 1 - self.spread * self.rng.random()

    def tube(self, course: Array, radii_mm: tuple[float, float], brightness: float, straying: float = 1) -> Tube:
        """A vessel that starts where `course` does and meanders about it."""
        travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(course, axis=0), axis=1))])
        along = np.arange(0, travelled[-1] + _STEP_MM, _STEP_MM)
        wavelengths = self.rng.uniform([45, 20], [110, 45], (5, 2))
        phases = along[:, None, None] * 2 * np.pi / wavelengths + self.rng.uniform(0, 2 * np.pi, (5, 2))
        waves = np.sin(phases) @ [0.75, 0.25]
        points = np.column_stack([np.interp(along, travelled, column) for column in course.T])
        points += (waves[:, :3] - waves[0, :3]) * self.tortuosity_mm * straying * [0.4, 1, 1]
        if self.irregularities.kinks_mm:
            steps = self.rng.normal(0, self.irregularities.kinks_mm * straying, points.shape)
            points += np.cumsum(ndimage.gaussian_filter1d(steps, 2, axis=0), axis=0)
        radii = np.maximum(np.linspace(*radii_mm, len(along)) * (1 + 0.6 * self.flicker * waves[:, 3]), 0.7)
        glow = (radii[0] / radii) ** self.irregularities.glow
        return Tube(points, radii, brightness * (1 + self.flicker * waves[:, 4]) * glow)


def _trunk(style: _Style, breast: Breast, angle: float, tip: float, gather: float, straight: bool) -> Tube:
    rng, irregularities, along = style.rng, style.irregularities, np.linspace(0, 1, 24)
    # Some dive out of sight before the chest wall, and leave a blunt end.
    base = rng.uniform(0, 0.25) if rng.random() < 0.15 + irregularities.bluntness else -0.05
    z = breast.length_mm * (base + (tip - rng.uniform(0, 0.25) * (1 - gather) - base) * along)
    reach = rng.uniform(0.15, 0.8) * (1 - gather * along ** rng.uniform(1, 3))
    course = breast.place(z, angle + rng.normal(0, 0.4 + 1.5 * irregularities.slant) * along, reach)
    radius = style.widest_mm * style.vary()
    radii = (radius, radius * (rng.uniform(0.25, 0.65) + 0.7 * irregularities.bluntness))
    return style.tube(course[[0, -1]] if straight else course, radii, (1 + style.spread / 2) * style.vary())


def _divide(style: _Style, tube: Tube, times: int) -> list[Tube]:
    """The first part of a vessel, and the limbs of the tree that takes the place of the rest."""
    rng = style.rng
    if times == 0 or len(tube.points) < 12:
        return [tube]
    at = int(rng.uniform(0.7, 1.3) * len(tube.points) / (times + 1))
    limbs = [Tube(tube.points[: at + 1], tube.radii_mm[: at + 1], tube.brightness[: at + 1])]
    rest = tube.points[-1] - tube.points[at]
    aside = unit(np.cross(rest, rng.normal(size=3)))
    for side in (aside, -aside):
        heading = unit(unit(rest) + side * rng.uniform(0.15, 0.9))
        course = tube.points[at] + np.outer([0, np.linalg.norm(rest)], heading)
        radii = (tube.radii_mm[at] * rng.uniform(0.7, 0.95), tube.radii_mm[-1])
        limbs += _divide(style, style.tube(course, radii, tube.brightness[at]), times - 1)
    return limbs


def _branch(style: _Style, parent: Tube) -> Tube:
    rng = style.rng
    at = int(rng.uniform(0.1, 0.8) * (len(parent.points) - 1))
    heading = unit(parent.points[at + 1] - parent.points[at]) * rng.choice([1, 1, -1])
    heading = unit(heading + rng.uniform(0.5, 1.8) * unit(np.cross(heading, rng.normal(size=3))))
    course = parent.points[at] + np.outer([0, rng.uniform(15, 55)], heading)
    radius = parent.radii_mm[at] * rng.uniform(0.5, 0.95)
    radii = (radius, radius * rng.uniform(0.4, 1))
    return style.tube(course, radii, parent.brightness[at] * rng.uniform(0.75, 1))


def _vein(style: _Style, breast: Breast) -> Tube:
    rng, along = style.rng, np.linspace(0, 1, 24)
    z = breast.length_mm * np.linspace(rng.uniform(-0.05, 0.3), rng.uniform(0.4, 0.95), len(along))
    reach = 1 - rng.uniform(2, 7) / np.maximum(breast.radius_at(z), 8)
    course = breast.place(z, rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.8) * along, reach)
    radius = min(rng.uniform(1.2, 3.2), style.widest_mm)
    return style.tube(course, (radius, radius * rng.uniform(0.6, 1)), rng.uniform(0.6, 1.4), straying=0.3)


def _flatten(rng: Generator, tube: Tube) -> Tube:
    """A ribbon: the tube with a thinner one along each side."""
    across = unit(np.cross(tube.points[-1] - tube.points[0], rng.normal(size=3))) * tube.radii_mm[:, None]
    points = np.concatenate([tube.points + side * across for side in (0, -0.7, 0.7)])
    radii = np.concatenate([tube.radii_mm * share for share in (0.8, 0.7, 0.7)])
    return Tube(points, radii, np.tile(tube.brightness, 3))
