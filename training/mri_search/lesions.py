"""Set real lesions into a scene, with non-mass enhancement, and with the lymph nodes and cysts that are no lesions."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from training.mri_search.fields import (
    SHAPE,
    VOXEL_MM,
    axes_mm,
    chance,
    log_uniform,
    noise,
    places,
    position_mm,
    ramp,
    sampled,
)
from training.mri_search.scenes import Scene

_TYPICAL_VOXELS = 400
"""Each voxel of a smaller lesion counts for more, and of a larger one for less."""


@dataclass(frozen=True, eq=False)
class _Blot:
    """Something small, within its own box of the grid."""

    box: tuple[slice, ...]
    share: Tensor
    uptake: Tensor
    extent: Tensor
    """What a reader would outline, which for non-mass enhancement includes the gaps."""


def add_lesions(scene: Scene, stamps: Sequence[Tensor], most: int, has_pre: bool) -> None:
    room = scene.breast * ramp(scene.under_skin_mm, 3, 14) * (1.3 - scene.fat)
    litres = float(scene.breast.sum()) * VOXEL_MM**3 / 1e6
    grain, clumps = noise(random.choice((1.5, 2.5))), noise(1.5, 2.5) + random.random() * noise(2.5)
    for place in places(
        (scene.soft - scene.breast).clamp(min=0) * ramp(scene.under_skin_mm, 6, 14), random.randint(0, 8)
    ):
        _set(scene, _mass(random.choice(stamps), place, log_uniform(5, 14), grain), log_uniform(0.7, 1.3), 1.5)
    for place in places(room, random.choice((0, 0, 1, 3))):
        # With no pre-contrast phase, a bright cyst cannot be told from a mass.
        brightness = random.uniform(0.15, 1.1 if has_pre else 0.42)
        _set(scene, _mass(random.choice(stamps), place, log_uniform(8, 35), grain), brightness, random.uniform(0, 0.2))
    for place in places(room, random.randint(0, min(most, 3 + round(4 * litres)))):
        if chance(0.16):
            blot = _non_mass(place, log_uniform(25, 75), clumps)
        else:
            blot = _mass(
                random.choice(stamps), place, log_uniform(45, 95) if chance(0.09) else log_uniform(9, 45), grain
            )
        _set(scene, blot, log_uniform(0.8, 1.75), log_uniform(0.7, 2.4), random.uniform(1.45, 2))
        extent = blot.extent * scene.soft[blot.box]
        weight = (_TYPICAL_VOXELS / (extent.sum() + 1)).sqrt().clamp(0.35, 3)
        scene.lesion[blot.box] = torch.maximum(scene.lesion[blot.box], extent)
        scene.weight[blot.box] += extent * (2 * weight - scene.weight[blot.box])


def _set(scene: Scene, blot: _Blot, brightness: float, enhancement: float, least_contrast: float = 0) -> None:
    share = blot.share * scene.soft[blot.box] * (1 - scene.lesion[blot.box])
    replaced = (share * scene.post[blot.box]).sum() / (share.sum() + 1e-6)
    post = torch.maximum(brightness * scene.peak[blot.box], least_contrast * replaced)
    pre = post / (1 + enhancement)
    scene.pre[blot.box] += share * (pre - scene.pre[blot.box])
    scene.post[blot.box] += share * (pre + blot.uptake * (post - pre) - scene.post[blot.box])
    scene.fat[blot.box] *= 1 - share


def _mass(stamp: Tensor, place: list[int], diameter_mm: float, grain: Tensor) -> _Blot:
    box, (z, y, x) = _frame(place, diameter_mm, 0.6)
    ragged = random.uniform(0, 2.2) / diameter_mm * grain[box]
    share, uptake = sampled(stamp, z + ragged, y - ragged, x + ragged.flip(0))
    uptake = 1.5 * uptake * (1 + random.uniform(0, 0.2) * grain[box].flip(1))
    radii = (z**2 + y**2 + x**2).sqrt()
    if chance(0.12):
        share = ramp(radii, 0.9 + VOXEL_MM / diameter_mm, 0.9 - VOXEL_MM / diameter_mm)
        uptake = (1.1 - random.uniform(0, 0.6) * radii**2).clamp(min=0)
    if diameter_mm > 14 and chance(0.2):
        uptake = uptake * (1 - random.uniform(0.4, 0.95) * ramp(radii + ragged, 0.6, random.uniform(0.2, 0.5)))
    share = ramp(share, 0.1, 0.8)
    return _Blot(box, share, uptake, share)


def _non_mass(place: list[int], length_mm: float, clumps: Tensor) -> _Blot:
    box, (z, y, x) = _frame(place, length_mm, 0.3)
    envelope = ramp((z**2 + y**2 + x**2).sqrt() + 0.1 * clumps[box].flip(2), 1.05, 0.75)
    share = envelope * ramp(clumps[box] + random.uniform(0.3, 1.2), -0.4, 0.6)
    return _Blot(box, share, torch.ones_like(share), envelope)


def _frame(place: list[int], length_mm: float, thinnest: float) -> tuple[tuple[slice, ...], list[Tensor]]:
    """A box around `place`, and in it randomly rotated coordinates that run from -1 to 1 across the lesion."""
    reach = round(0.7 * length_mm / VOXEL_MM) + 1
    box = tuple(slice(max(at - reach, 0), min(at + reach + 1, count)) for at, count in zip(place, SHAPE, strict=True))
    z, y, x = (
        line.narrow(axis, part.start, part.stop - part.start) - (at + random.uniform(-1, 1))
        for axis, (line, part, at) in enumerate(zip(axes_mm(), box, position_mm(place), strict=True))
    )
    radii_mm = [length_mm / 2 * share for share in (1, random.uniform(thinnest, 1), random.uniform(thinnest, 1))]
    rows = Rotation.from_quat([random.gauss(0, 1) for _ in range(4)]).as_matrix().tolist()
    return box, [(a * z + b * y + c * x) / radius for (a, b, c), radius in zip(rows, radii_mm, strict=True)]
