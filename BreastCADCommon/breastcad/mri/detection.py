"""Find enhancing masses, and say how sure it is that each is not a vessel, skin, nipple or normal gland."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod, sqrt

import numpy as np
from scipy import ndimage

from breastcad.findings import Progress
from breastcad.image import Array, Point, Region, as_point
from breastcad.imaging.morphology import filled
from breastcad.imaging.voxels import corner_of, slice_axis, steps_per_mm, voxel_mm
from breastcad.mri.landmarks import Landmarks, distances_mm
from breastcad.mri.phases import Contrast
from breastcad.mri.uptake import Uptake

MOST_FINDINGS = 5
LEAST_CONFIDENCE = 0.15
LEAST_SHARE_OF_BEST = 0.25
_LEVELS = (1.3, 1.0, 0.75, 0.55, 0.4)
_PARTS_PER_LEVEL = 25


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A bright part of the uptake, on its coarse grid."""

    region: Region
    seed_mm: Array
    confidence: float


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
    candidates: list[_Candidate] = []
    for step, level in enumerate(_LEVELS, start=1):
        progress(0.1 * step, "Looking for enhancing masses")
        candidates += _candidates(uptake, level, landmarks)
    candidates.sort(key=lambda candidate: -candidate.confidence)

    tried: list[Region] = []
    found: list[tuple[Region, float]] = []
    for candidate in candidates:
        least = max([LEAST_CONFIDENCE, *(LEAST_SHARE_OF_BEST * confidence for _, confidence in found)])
        if candidate.confidence < least or len(found) == MOST_FINDINGS or len(tried) == 2 * MOST_FINDINGS:
            break
        seed, taken = as_point(contrast.image.to_index(candidate.seed_mm)), (*known, *(region for region, _ in found))
        if any(candidate.region.overlap(other) for other in tried) or any(other.contains(seed) for other in taken):
            continue
        progress(0.6 + 0.2 * len(tried) / MOST_FINDINGS, "Outlining")
        tried.append(candidate.region)
        region = outline(seed)
        if region.voxel_count and not any(_same(region, other) for other in taken):
            # A knot in a vessel or a fold of skin gives itself away when its outline runs on.
            signs = _signs(uptake.covering(region, contrast.image), uptake, landmarks)
            confidence = sqrt(candidate.confidence * prod(signs.values()) * region.overlap(breast) / region.voxel_count)
            if confidence >= least:
                found.append((region, confidence))
    return sorted(found, key=lambda pair: -pair[1])


def _same(one: Region, other: Region) -> bool:
    return one.overlap(other) > 0.2 * min(one.voxel_count, other.voxel_count)


def _candidates(uptake: Uptake, level: float, landmarks: Landmarks | None) -> Iterator[_Candidate]:
    """The largest parts above `level` that are thicker than a vessel once their dark centres are filled."""
    image = uptake.image
    bright = filled((image.array > level) & uptake.inside, slice_axis(image))
    # Tubes under about 4 mm across, and sheets under about 2.5 mm, do not survive this blur.
    thick = ndimage.gaussian_filter(bright, 1.6 * steps_per_mm(image), output=np.float32, truncate=2) > 0.6
    parts = ndimage.label(thick)[0]
    boxes, sizes = ndimage.find_objects(parts), np.bincount(parts[parts > 0])[1:]
    for index in np.argsort(-sizes, kind="stable")[:_PARTS_PER_LEVEL]:
        region = Region.from_mask(parts[boxes[index]] == index + 1, corner_of(boxes[index]))
        smooth = ndimage.gaussian_filter(
            image.array[region.box] * region.mask, 2 * steps_per_mm(image), mode="constant"
        )
        peak = np.add(np.unravel_index(np.where(region.mask, smooth, -np.inf).argmax(), smooth.shape), region.corner)
        yield _Candidate(region, image.to_physical(peak[::-1]), prod(_signs(region, uptake, landmarks).values()))


def _signs(region: Region, uptake: Uptake, landmarks: Landmarks | None) -> dict[str, float]:
    """How well the region meets each sign of a mass, from 0 to 1."""
    image, spacing = uptake.image, voxel_mm(uptake.image)
    box = region.padded_box(image, 6)
    mask, values = region.within(box), image.array[box]
    around = ndimage.maximum_filter(mask, 2 * np.round(5 * steps_per_mm(image)).astype(int) + 1) & ~mask
    around &= uptake.inside[box]
    strength = np.percentile(values[mask], 75)
    surroundings = np.percentile(values[around], 60) if around.any() else strength
    radius_mm = ndimage.distance_transform_edt(mask, spacing).max()
    points_mm = image.to_physical(region.points)
    length_mm = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(points_mm.T, ddof=0))[-1]) + spacing.min()
    dimensions = np.count_nonzero(steps_per_mm(image))
    size_mm = (region.voxel_count * spacing[steps_per_mm(image) > 0].prod()) ** (1 / dimensions)
    signs = {
        "stronger than gland": _step(strength, 0.4, 1.1),
        "distinct from its surroundings": _step(1 - surroundings / max(strength, 1e-3), 0.35, 0.75),
        "larger than a focus": size_mm**2 / (size_mm**2 + 6**2),
        "stouter than a vessel": _step(radius_mm / length_mm + radius_mm / 60, 0.08, 0.26),
    }
    if uptake.pre is not None:
        before, after = uptake.pre[box][mask].mean(), uptake.post[box][mask].mean()
        signs["enhancing"] = _step((after - before) / max(before, 1e-9), 0.2, 0.7)
    if landmarks is not None:
        signs["under the skin"] = _step(
            np.median(distances_mm(points_mm[:: len(points_mm) // 100 + 1], landmarks.skin)), 3, 7
        )
        signs["off the nipple"] = _step(distances_mm(points_mm.mean(axis=0)[None], landmarks.nipples)[0], 8, 16)
    return signs


def _step(value: float, low: float, high: float) -> float:
    """A smooth step that is about 0.05 at `low` and 0.95 at `high`."""
    return float(0.5 + 0.5 * np.tanh(3 * (value - (low + high) / 2) / (high - low)))
