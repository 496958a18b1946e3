"""Find enhancing masses, and say how sure it is that each is not a vessel, skin, nipple or normal gland."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.findings import Progress
from breastcad.image import Array, Image, Mask, Point, Region, as_point
from breastcad.mri.grid import coarsened, corner_of, slice_axis, steps_per_mm, voxel_mm
from breastcad.mri.landmarks import Landmarks, distances_mm
from breastcad.mri.morphology import filled, local_mean
from breastcad.mri.phases import Contrast

SEARCH_MM = 1.7
MOST_CANDIDATES = 10
MOST_FINDINGS = 5
LEAST_CONFIDENCE = 0.08
_LEVELS = (1.1, 0.8, 0.6, 0.45)


@dataclass(frozen=True, eq=False)
class Uptake:
    """The breast's enhancement on a coarse grid, evened for the coil: 0 in typical tissue, 1 in the brightest."""

    image: Image
    breast: Mask

    @classmethod
    def of(cls, contrast: Contrast, breast: Region) -> Self | None:
        """None if the breast is all of one level."""
        box = breast.padded_box(contrast.image, 5)
        post = coarsened(contrast.image.crop(box), SEARCH_MM)
        inside = coarsened(contrast.image.crop(box).with_array(breast.within(box)), SEARCH_MM).array > 0.5
        pre = post.array if contrast.pre is None else coarsened(contrast.pre.crop(box), SEARCH_MM).array
        if not inside.any() or pre[inside].mean() <= 0:
            return None
        values = (post.array if contrast.pre is None else post.array - pre) / _sensitivity(post.with_array(pre), inside)
        typical, brightest = np.percentile(values[inside], (50, 99.7))
        return cls(post.with_array((values - typical) / (brightest - typical)), inside) if brightest > typical else None


def search(
    contrast: Contrast,
    breast: Region,
    landmarks: Landmarks | None,
    outline: Callable[[Point], Region],
    known: Sequence[Region],
    progress: Progress,
) -> list[tuple[Region, float]]:
    """Outlines apart from the `known` ones, each with its confidence, the surest first."""
    progress(0, "Looking for enhancing masses")
    uptake = Uptake.of(contrast, breast)
    if uptake is None:
        return []
    image = contrast.image
    tried: list[tuple[Region, float]] = []
    for seed_mm in _seeds_mm(uptake, progress):
        seed = as_point(image.to_index(seed_mm))
        if any(region.contains(seed) for region in (*known, *(region for region, _ in tried))):
            continue
        progress(0.3 + 0.7 * len(tried) / MOST_CANDIDATES, "Outlining candidates")
        region = outline(seed)
        tried.append(
            (region, prod(_signs(region, contrast, uptake, landmarks).values()) if region.voxel_count else 0.0)
        )
        if len(tried) == MOST_CANDIDATES:
            break

    found: list[tuple[Region, float]] = []
    least = max(LEAST_CONFIDENCE, 0.2 * max((confidence for _, confidence in tried), default=0))
    for region, confidence in sorted(tried, key=lambda pair: -pair[1]):
        if confidence >= least and not any(_same(region, other) for other in (*known, *(r for r, _ in found))):
            found.append((region, confidence))
    return found[:MOST_FINDINGS]


def _same(one: Region, other: Region) -> bool:
    return one.overlap(other) > 0.2 * min(one.voxel_count, other.voxel_count)


def _sensitivity(image: Image, inside: Mask) -> Array:
    """The slow change of brightness across the breast, judged from its ordinary tissue."""
    strides = np.maximum(np.round(5 / voxel_mm(image)).astype(int), 1)
    sparse = tuple(slice(None, None, stride) for stride in strides)
    logs = np.log(np.maximum(image.array[sparse], 0) + 0.2 * image.array[inside].mean())
    known = inside[sparse]
    if np.count_nonzero(known) < 100:
        return np.ones(1, np.float32)
    sigma = 25 * steps_per_mm(image) / strides
    excess = logs - local_mean(logs, known, sigma)
    level = np.exp(local_mean(logs, known & (excess <= np.percentile(excess[known], 60)), sigma))
    for axis, stride in enumerate(strides):
        level = level.take(np.arange(inside.shape[axis]) // stride, axis)
    return level


def _seeds_mm(uptake: Uptake, progress: Progress) -> list[Array]:
    """The brightest point of each bright part that is thicker than a vessel or the skin, the likeliest first."""
    image = uptake.image
    smooth = ndimage.gaussian_filter(image.array, 1.5 * steps_per_mm(image), truncate=2.5)
    seeds = []
    for step, level in enumerate(_LEVELS):
        progress(0.1 + 0.05 * step, "Looking for enhancing masses")
        bright = filled((image.array > level) & uptake.breast & ~_rind(uptake), slice_axis(image))
        thick = ndimage.gaussian_filter(bright, 1.7 * steps_per_mm(image), output=np.float32, truncate=2) > 0.6
        parts = ndimage.label(thick)[0]
        for number, box in enumerate(ndimage.find_objects(parts), start=1):
            values = np.where(parts[box] == number, smooth[box], -np.inf)
            inside = values[values > -np.inf]
            peak = np.add(np.unravel_index(values.argmax(), values.shape), corner_of(box))
            seeds.append((np.percentile(inside, 75) * len(inside) ** 0.1, image.to_physical(peak[::-1])))
    return [seed for _, seed in sorted(seeds, key=lambda pair: -pair[0])]


def _rind(uptake: Uptake) -> Mask:
    reach = np.round(2.5 * steps_per_mm(uptake.image)).astype(int)
    return ~ndimage.minimum_filter(uptake.breast, 2 * reach + 1)


def _signs(region: Region, contrast: Contrast, uptake: Uptake, landmarks: Landmarks | None) -> dict[str, float]:
    image = contrast.image
    points_mm = image.to_physical((np.argwhere(region.mask) + region.corner)[:, ::-1])
    points_mm = points_mm[:: len(points_mm) // 2000 + 1]
    places = uptake.image.to_index(points_mm)[:, ::-1].T
    strength = np.percentile(ndimage.map_coordinates(uptake.image.array, places, order=1, mode="nearest"), 75)
    box = region.padded_box(image, 4)
    mask, values = region.within(box), contrast.window(box).array
    depth_mm = ndimage.distance_transform_edt(mask, voxel_mm(image)).max()
    near = ndimage.maximum_filter(mask, 2 * np.ceil(3 * steps_per_mm(image)).astype(int) + 1) & ~mask
    if not near.any():
        return {"distinct": 0.0}
    length_mm = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(points_mm.T, ddof=0))[-1])
    signs = {
        "strong": _ramp(strength, 0.3, 1.2),
        "distinct": _ramp(1 - np.median(values[near]) / np.percentile(values[mask], 75), 0.2, 0.6),
        "thick": _ramp(depth_mm, 1.5, 4.5),
        "stout": _ramp(depth_mm / max(length_mm, 1), 0.04, 0.16),
        "in breast": _ramp(ndimage.map_coordinates(uptake.breast, places, order=0, mode="nearest").mean(), 0.3, 0.8),
    }
    if contrast.pre is not None:
        before = contrast.pre.array[box][mask].mean(dtype=float)
        signs["enhancing"] = _ramp(values[mask].mean() / max(before, 1e-9), 0.2, 0.8)
    if landmarks is not None:
        signs["under skin"] = _ramp(np.median(distances_mm(points_mm, landmarks.skin)), 2.5, 5.5)
        signs["off nipple"] = _ramp(distances_mm(points_mm.mean(axis=0)[None], landmarks.nipples)[0], 8, 16)
    return signs


def _ramp(value: float, low: float, high: float) -> float:
    """A smooth step that is about 0.05 at `low` and 0.95 at `high`."""
    return float(0.5 + 0.5 * np.tanh(3 * (value - (low + high) / 2) / (high - low)))
