"""Scan a scene as some scanner might: its fat suppression, coil, slices, noise and field of view, and motion."""

import random
from dataclasses import dataclass

import torch
from torch import Tensor
from training.mri_search.fields import (
    SHAPE,
    VOXEL_MM,
    axes_mm,
    blurred,
    chance,
    log_uniform,
    noise,
    places,
    ramp,
    sampled,
)
from training.mri_search.scenes import Scene

SLAB_VOXELS = 24
"""A single slice is shown to a network as a slab of this many copies."""


@dataclass(frozen=True, eq=False)
class Scan:
    post: Tensor
    pre: Tensor
    """The same as `post` if there is no pre-contrast phase."""
    breast: Tensor
    lesion: Tensor
    weight: Tensor
    bright_fat: bool


def scan(scene: Scene, has_pre: bool) -> Scan:
    bright_fat = chance(0.3 if has_pre else 0.12)
    fat = scene.fat * scene.peak * log_uniform(0.6, 1.8) * (1 if bright_fat else _failed_suppression(scene))
    phases = (torch.stack([scene.post, scene.pre]) + fat) * _sensitivity()
    if has_pre and chance(0.6):
        phases[1] = _moved(phases[1], log_uniform(0.2, 2))
    phases[0] += random.uniform(0, 0.05) * (phases[0] - phases[1]).roll(random.randint(-60, 60), random.choice((0, 2)))
    amounts = [random.uniform(-0.25, 0.3)] * 3
    amounts[random.choice((0, 0, 2))] += random.uniform(0, 0.4)
    phases = blurred(phases, (amounts[0], amounts[1], amounts[2])).clamp(min=0)
    floor = log_uniform(0.02, 0.3)
    phases = ((phases**2 + floor**2).sqrt() + floor * random.uniform(0.15, 0.5) * torch.randn_like(phases)).abs()
    phases = phases.clamp(max=random.uniform(2.5, 4) if chance(0.1) else None, min=0) ** log_uniform(0.85, 1.2)
    post, pre = phases[0], phases[1] * random.gauss(1, 0.04) if has_pre else phases[0]
    layers = torch.stack([post, pre, scene.breast, scene.lesion, scene.weight])
    post, pre, breast, lesion, weight = (_one_slice(layers) if chance(0.05) else layers) * _field_of_view()
    return Scan(post, pre, breast, lesion, weight, bright_fat)


def _failed_suppression(scene: Scene) -> Tensor:
    """The share of fat's signal that is left, in patches that mostly lie under the skin."""
    near_skin = ramp(scene.under_skin_mm, random.uniform(8, 35), 0)
    failure = noise(*random.choice(((9, 15), (14, 20), (25, 25)))) + 1.6 * near_skin - random.uniform(2, 3.6)
    return ramp(failure, 0, random.uniform(0.4, 1.4)) * chance(0.65)


def _sensitivity() -> Tensor:
    z, y, x = axes_mm()
    slopes = random.gauss(0, 0.002) * x + random.gauss(0, 0.002) * y
    ends = 1 - random.uniform(0, 0.8) * chance(0.6) * ramp((z + random.gauss(0, 12)).abs(), random.uniform(40, 80), 100)
    return ends * torch.exp(slopes + random.uniform(0, 0.25) * noise(25) + random.uniform(0, 0.07) * noise(12))


def _moved(phase: Tensor, shift_mm: float) -> Tensor:
    z, y, x = (
        (axis + 0.6 * shift_mm * (random.gauss(0, 1) + noise(25))) / (count * VOXEL_MM / 2)
        for axis, count in zip(axes_mm(), SHAPE, strict=True)
    )
    return sampled(phase[None], z, y, x, "border")[0]


def _one_slice(layers: Tensor) -> Tensor:
    axis = random.choice((0, 2))
    at = min(places(layers[2] + 300 * layers[3], 1)[0][axis], SHAPE[axis] - 1)
    slab = axes_mm()[axis].abs() < SLAB_VOXELS * VOXEL_MM / 2
    return layers.narrow(axis + 1, at, 1) * slab


def _field_of_view() -> Tensor:
    z, y, x = axes_mm()
    seen = (z.abs() < random.uniform(55, 130)) & (y < random.uniform(60, 260))
    if chance(0.2):
        return seen & ((x - random.choice((-1, 1)) * random.uniform(65, 95)).abs() < random.uniform(55, 90))
    return seen & (x.abs() < random.uniform(130, 220))
