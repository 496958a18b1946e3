"""A body before it is scanned: a real study bent into a new shape, or tissues painted into a real anatomy."""

import math
import random
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional
from training.mri_search import layout
from training.mri_search.fields import (
    axes_mm,
    blurred,
    chance,
    depth_mm,
    ellipsoid,
    local_mean,
    log_uniform,
    noise,
    places,
    position_mm,
    ramp,
    sampled,
    sheets_mm,
)

PAINTED_PEAK = 2.7
"""A typical lesion's signal after contrast, where gland has 1 before it."""


@dataclass(eq=False)
class Scene:
    """Fields on the simulated grid. It is changed in place as tissues are added."""

    pre: Tensor
    post: Tensor
    """The signals with fat suppressed."""
    peak: Tensor
    """What a typical lesion's signal would be here after contrast."""
    fat: Tensor
    breast: Tensor
    soft: Tensor
    """The breast and the flank."""
    under_skin_mm: Tensor
    lesion: Tensor
    weight: Tensor
    """How much each voxel counts in the detector's loss."""

    def paint(self, share: Tensor, pre: Tensor | float, post: Tensor | float) -> None:
        self.pre, self.post = self.pre + share * (pre - self.pre), self.post + share * (post - self.post)
        self.fat = self.fat * (1 - share)


@dataclass(frozen=True, eq=False)
class Volume:
    """Layers `[layer, z, y, x]` of a study or an anatomy."""

    layers: Tensor
    voxel_mm: float
    centre: list[float]
    """The middle of the breast, from -1 to 1 across the layers."""

    @classmethod
    def of(cls, labels: Tensor, voxel_mm: float, *more: Tensor) -> Self:
        breast = labels >= layout.BREAST
        masks = (breast, labels >= layout.FLANK)
        layers = [*(mask.float() for mask in masks), depth_mm(labels != layout.AIR, voxel_mm), *more]
        inside = breast.nonzero()
        middles = ((inside.amin(0) + inside.amax(0) + 1) / 2).tolist()
        return cls(torch.stack(layers), voxel_mm, [2 * at / n - 1 for at, n in zip(middles, labels.shape, strict=True)])

    def warped(self, padding: str) -> Tensor:
        """The layers on the simulated grid: stretched, tilted, mirrored and bent."""
        z, y, x = (axis + random.gauss(0, 12) for axis in axes_mm())
        size = log_uniform(0.85, 1.2)
        z = z * size * log_uniform(0.9, 1.2) * (-1 if chance(0.1) else 1)
        y = (y + random.uniform(-30, 20)) * size * log_uniform(0.85, 1.3)
        x = x * size * log_uniform(0.8, 1.1) * random.choice((-1, 1))
        x, y = _rotated(x, y, random.gauss(0, 0.1))
        z, y = _rotated(z, y, random.gauss(0, 0.08))
        bend_mm = random.uniform(0, 6)
        z, y, x = (
            at + (axis + bend_mm * noise(25)) / (count * self.voxel_mm / 2)
            for axis, at, count in zip((z, y, x), self.centre, self.layers.shape[1:], strict=True)
        )
        return sampled(self.layers, z, y, x, padding)


def study_volume(labels: Tensor, post: Tensor, pre: Tensor | None) -> Volume:
    """A study from the pack. With no pre-contrast phase, one is made by taking out whatever is small and bright."""
    soft, post = (labels >= layout.FLANK).float(), (post / 255) ** 2
    level = local_mean(post, soft, 12)
    for _ in range(2):
        level = local_mean(post, soft * (post < 1.2 * level), 12)
    deep = (labels == layout.BREAST) & (depth_mm(labels != layout.AIR, layout.STUDY_MM) > 6)
    peak = level * (post / level)[deep].quantile(0.995).clamp(min=2.6)
    if pre is None:
        opened = functional.max_pool3d(-functional.max_pool3d(-blurred(post, (0.5, 0.5, 0.5))[None], 7, 1, 3), 7, 1, 3)[
            0
        ]
        opened = torch.where(labels >= layout.DOUBTFUL, level, blurred(opened, (0.6, 0.6, 0.6)))
        under_skin = ramp(depth_mm(labels != layout.AIR, layout.STUDY_MM), 0, 7)
        pre = 0.95 * (post - 0.7 * under_skin * (post - 1.25 * opened).clamp(min=0))
        pre = torch.where(labels == layout.CHEST, 0.6 * pre, pre)
    else:
        pre = (pre / 255) ** 2
    fat = soft * ramp(post / level, 1.7, 1.15)
    marks = (labels == layout.LESION).float(), (labels != layout.DOUBTFUL).float()
    scale = PAINTED_PEAK / peak[deep].median()
    return Volume.of(labels, layout.STUDY_MM, *(scale * each for each in (pre, post, peak, level)), fat, *marks)


def anatomy_volume(labels: Tensor) -> Volume:
    return Volume.of(labels, layout.ANATOMY_MM, depth_mm(labels == layout.CHEST, layout.ANATOMY_MM))


def from_study(study: Volume) -> Scene:
    breast, soft, under_skin_mm, pre, post, peak, level, fat, lesion, known = study.warped("zeros")
    fat = fat * ramp(under_skin_mm, 1.5, 4)
    # These studies' fat is bright for suppressed fat.
    darker = fat * level * random.uniform(0, 0.8) * chance(0.5)
    pre, post = (pre - darker).clamp(min=0), (post - darker).clamp(min=0)
    pre = post * (pre / (post + 1e-6)).clamp(max=2) ** log_uniform(0.7, 1.5)
    scene = Scene(pre, post, peak, fat, breast, soft, under_skin_mm, lesion, known)
    if chance(0.3):
        _add_gland(scene, log_uniform(0.15, 1.4))
    if chance(0.3):
        _add_vessels(scene)
    return scene


def from_anatomy(anatomy: Volume) -> Scene:
    breast, soft, under_skin_mm, behind_wall_mm = anatomy.warped("border")
    body, empty = ramp(under_skin_mm, 0, layout.ANATOMY_MM), torch.zeros_like(breast)
    fat = body * log_uniform(0.1, 0.9) * (1 + random.uniform(0, 0.12) * noise(1.5, 5))
    scene = Scene(fat, 1.05 * fat, empty + PAINTED_PEAK, body, breast, soft, under_skin_mm, empty, empty + 1)
    _add_chest(scene, behind_wall_mm)
    _add_gland(scene, log_uniform(0.1, 1.7))
    _add_vessels(scene)
    skin, thickness_mm = log_uniform(0.5, 1.4), log_uniform(0.8, 3.5)
    share = body * ramp(under_skin_mm, thickness_mm + 2, thickness_mm) * (1 + 0.25 * noise(12)).clamp(0, 1)
    scene.paint(share, skin, skin * random.uniform(1, 1.6))
    _add_nipples(scene)
    if chance(0.06):
        _add_implants(scene)
    return scene


def _add_chest(scene: Scene, behind_wall_mm: Tensor) -> None:
    """Muscle, ribs, lungs, heart and liver."""
    z, y, _ = axes_mm()
    muscle = random.uniform(0.6, 1.2) * (1 + 0.08 * noise(1.5, 5))
    chest = ramp(behind_wall_mm, 0, layout.ANATOMY_MM)
    _, wall_y, _ = position_mm(places(chest * (behind_wall_mm < 4) * scene.breast.amax(1, keepdim=True) + 1e-9, 1)[0])
    # The muscle thickens towards the shoulders.
    deeper_mm = behind_wall_mm - (random.uniform(3, 14) + 3 * noise(12) + random.uniform(0, 0.12) * z).clamp(2, 22)
    fat_between = ramp(deeper_mm.abs(), 2.5, 0.5) * ramp(noise(12), -0.5, 1) * random.random()
    scene.paint(chest * (1 - fat_between), muscle, muscle * random.uniform(1.05, 1.5))
    ribs = ramp((deeper_mm - 5).abs(), 5, 3) * ramp(torch.sin(z / random.uniform(4, 5.5) + noise(25)), 0.2, 0.6)
    scene.paint(chest * ribs, *(random.uniform(0.2, 1.2),) * 2)
    inside = chest * ramp(deeper_mm, 8, 11)
    lung = 0.1 + 0.5 * ramp(noise(2.5), 1.3, 2.5)
    scene.paint(inside, lung, 1.8 * lung)
    side = random.choice((-1, 1))
    organs = (
        ((-95.0, 70.0, -45.0), (65.0, 80.0, 110.0), random.uniform(0.8, 1.5), random.uniform(1.3, 2.2)),
        ((-5.0, 45.0, 20.0), (50.0, 48.0, 58.0), random.uniform(0.6, 1.2), random.uniform(2, 4.5)),
    )
    for (up, back, across), radii_mm, pre, rise in organs:
        centre_mm = up + random.gauss(0, 18), wall_y + back + random.gauss(0, 8), side * across + random.gauss(0, 10)
        organ = inside * ramp(ellipsoid(centre_mm, radii_mm) + 0.08 * noise(12), 1.03, 0.97)
        scene.paint(organ, pre, pre * rise * (1 - 0.4 * random.random() * ramp(sheets_mm(14, 20), 5, 2)))
    shade = torch.exp(-(y - wall_y + 20).clamp(min=0) / log_uniform(50, 400))
    scene.pre, scene.post, scene.peak = scene.pre * shade, scene.post * shade, scene.peak * shade


def _add_gland(scene: Scene, enhancement: float) -> None:
    """Gland from a few strands to a solid cone, with background enhancement that is even, patchy or stippled."""
    room = local_mean(scene.breast, torch.ones_like(scene.breast), 16)
    core = (
        scene.breast * ramp(scene.under_skin_mm, 2, random.uniform(5, 22)) * ramp(room, 0.2, random.uniform(0.4, 0.8))
    )
    pattern = 0.6 * noise(1.5, random.choice((2.5, 5))) + random.uniform(0.2, 0.7) * noise(4, 8) + 0.4 * noise(12)
    gland = ramp(pattern + 4 * (core - 1) + random.uniform(-1.3, 2.2), 0, random.uniform(0.3, 1.2)) * scene.breast
    strands = ramp(sheets_mm(4, 12), 1.3, 0) * ramp(noise(4, 8), -0.5, 1.5) * scene.soft * random.uniform(0, 0.6)
    pre = scene.peak / PAINTED_PEAK * (1 + random.uniform(0, 0.12) * noise(2.5))
    patchy = (1 + random.uniform(0, 0.45) * noise(random.choice((1.5, 2.5))) + 0.15 * noise(12)).clamp(min=0)
    share = torch.maximum(gland, strands) * (1 - scene.lesion)
    scene.paint(share, pre, pre * (1 + enhancement * patchy))
    foci = ramp(noise(1.2), (least := random.uniform(2, 4.2)), least + 0.8) * core * (1 - scene.lesion)
    scene.paint(foci, pre, scene.peak * random.uniform(0.6, 1.1))
    scene.peak = scene.peak * max(1, 1.55 * (1 + enhancement) / PAINTED_PEAK)


def _add_vessels(scene: Scene) -> None:
    for across_mm, along_mm, radius_mm in ((5, 9, random.uniform(0.3, 1)), (9, 15, random.uniform(0.8, 2.2))):
        from_axis_mm = torch.hypot(sheets_mm(across_mm, along_mm), sheets_mm(across_mm, along_mm + 2))
        share = ramp(from_axis_mm, radius_mm + 1.2, radius_mm - 1) * ramp(noise(12), -0.6, 0.4) * scene.soft
        scene.paint(share * (1 - scene.lesion), 0.33 * scene.peak, scene.peak * random.uniform(0.8, 1.4))


def _add_nipples(scene: Scene) -> None:
    _, y, x = axes_mm()
    radius_mm, post = random.uniform(3.5, 7), random.uniform(1.2, 3.2)
    for half in (x < -25, x > 25):
        tip = places(scene.breast * half * torch.exp(-(y.double() + 150) / 1.5), 1)[0]
        share = ramp(ellipsoid(position_mm(tip), (radius_mm,) * 3), 1.15, 0.85) * half
        scene.paint(share, 1.05, post)
        scene.breast = torch.maximum(scene.breast, share)


def _add_implants(scene: Scene) -> None:
    _, _, x = axes_mm()
    signal, radius_mm = log_uniform(0.1, 1), random.uniform(30, 55)
    for half in (x < 0, x > 0):
        centre = places(scene.breast * half * scene.under_skin_mm**6, 1)[0]
        share = ramp(ellipsoid(position_mm(centre), (radius_mm, 0.7 * radius_mm, radius_mm)), 1.02, 0.98)
        scene.paint(share * scene.breast * ramp(scene.under_skin_mm, 8, 10), signal, signal)


def _rotated(one: Tensor, other: Tensor, angle: float) -> tuple[Tensor, Tensor]:
    return math.cos(angle) * one - math.sin(angle) * other, math.sin(angle) * one + math.cos(angle) * other
