"""The breasts: what lies between the skin and the chest wall, by a network or from a chest wall found by rules."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit

from breastcad.image import Array, Image, Mask, Region
from breastcad.imaging.morphology import filled, large_parts
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.resampling import region_above
from breastcad.imaging.voxels import steps_per_mm, voxel_mm
from breastcad.mri.body import Body, find_body
from breastcad.mri.chest_wall import CHEST_WALLS
from breastcad.mri.sampling import isotropic, logits, no_signal

BASE_MARGIN_MM = 24.0
"""How far a breast reaches over the chest beyond the part of it that stands out."""
NETWORK_MM = 3.0
_FACING_MM = 5.0
_SHOWN_MM = (30.0, 85.0)
"""How much the network sees in front of the foremost skin, and behind the skin of the torso."""
_FILLED_FACE = 0.4
_LEAST_PADDING_MM = 12.0
"""Scanners leave a thinner rim of zeros themselves, which the network knows."""
_ROLLED = Reorientation((2, 1, 0), ())


@dataclass(frozen=True, eq=False)
class Breasts:
    """Both breasts, or the one that is shown."""

    region: Region
    facing: Reorientation
    """After which y runs from front to back, going by the pixels."""
    fat_suppressed: bool


def breasts_by_network(image: Image, weights: str) -> Breasts | None:
    """None if the image shows no breast against air, as in a crop around a lesion."""
    coarse = _without_padding(isotropic(image, NETWORK_MM))
    coarse = coarse.with_array(coarse.array - no_signal(coarse.array))
    body = find_body(isotropic(coarse, _FACING_MM))
    if body is None:
        return None
    facings = [body.orientation]
    if not image.oriented or body.orientation != Reorientation.to_patient(image):
        # The body's shape gives the front, but not which of the other axes runs across.
        facings.append(body.orientation.then(_ROLLED))
    trials = [(facing, *_maps(facing.image(coarse), body, weights)) for facing in facings]
    facing, shares, bright_fat = min(trials, key=lambda trial: _doubt(trial[1].array))
    inside = large_parts(shares.array > 0.5, 0.1)
    if not inside.any():
        return None
    return Breasts(_on_scan(shares, inside, 0.5, facing, image), facing, bool(bright_fat[inside].mean() < 0))


def breasts_by_chest_wall(image: Image, chest_wall: str) -> Breasts | None:
    """The tissue in front of the wall, in and around the parts that stand out. None if there are no such parts."""
    body = find_body(_without_padding(image))
    if body is None:
        return None
    spacing = voxel_mm(body.image)
    in_front = np.clip((CHEST_WALLS[chest_wall](body)[:, None] - body.depth_mm) / spacing[1] + 0.5, 0, 1)

    # Suppressed fat far from the coil is hardly brighter than air, so behind the skin less is asked of it.
    tissue = ndimage.gaussian_filter(body.tissue, steps_per_mm(body.image) * 2)
    behind_skin = body.depth_mm > body.skin_mm[:, None] + 10
    solid = body.mask | (behind_skin & (tissue > 0.12)) | (in_front == 0)
    for axis in range(3):
        solid = filled(solid, axis)

    beyond_mm = ndimage.distance_transform_edt(~_standing(body), spacing[::2])
    footprint = np.clip((BASE_MARGIN_MM - beyond_mm) / spacing[2] + 0.5, 0, 1)[:, None]
    field = np.minimum(solid, np.minimum(in_front, footprint)).astype(np.float32)
    field = ndimage.gaussian_filter(field, 2 * steps_per_mm(body.image))
    region = _on_scan(body.image.with_array(field), large_parts(field > 0.5, 0.1), 0.55, body.orientation, image)
    return Breasts(region, body.orientation, body.fat_suppressed)


def _without_padding(image: Image) -> Image:
    """Where zeros cut the chest, the cut would pass for skin, and the network would see a breast in a wide field.

    Blanked air has no such straight edge, and some of it stays.
    """
    scanned = Region.from_mask(image.array != 0)
    if not scanned.voxel_count:
        return image

    def surplus(zeros: int, planes: Mask, step_mm: float) -> int:
        is_cut = planes[: len(planes) // 10 + 1].mean() > _FILLED_FACE
        count = zeros if is_cut else zeros - round(_SHOWN_MM[0] / step_mm)
        return count if count * step_mm > _LEAST_PADDING_MM else 0

    box = []
    for axis, (part, length, step_mm) in enumerate(zip(scanned.box, image.array.shape, voxel_mm(image), strict=True)):
        planes = np.moveaxis(scanned.mask, axis, 0)
        before, after = surplus(part.start, planes, step_mm), surplus(length - part.stop, planes[::-1], step_mm)
        box.append(slice(before, length - after))
    return image.crop(tuple(box))


def _maps(coarse: Image, body: Body, weights: str) -> tuple[Image, Array]:
    """Each voxel's share of breast, and the log-odds that fat is bright."""
    torso_mm = np.median(body.torso_mm[body.protruding.any(axis=1)])
    front, back = np.array([body.skin_mm.min() - _SHOWN_MM[0], torso_mm + _SHOWN_MM[1]]) / NETWORK_MM
    slices, rows, columns = coarse.array.shape
    shown = coarse.crop((slice(0, slices), slice(max(round(front), 0), min(round(back), rows)), slice(0, columns)))
    breast, bright_fat = logits(weights, NETWORK_MM, 16, post=shown.array)
    return shown.with_array(ndimage.gaussian_filter(expit(breast), 0.5, mode="nearest")), bright_fat


def _doubt(shares: Array) -> float:
    return float(((shares * (1 - shares)).sum() + 1) / (shares.sum() + 1))


def _on_scan(field: Image, kept: Mask, level: float, facing: Reorientation, image: Image) -> Region:
    """The voxels of `image` at which a coarse field is above `level`, in and next to its `kept` parts."""
    turned = facing.image(image)
    field = field.with_array(field.array * ndimage.maximum_filter(kept, 3))
    return facing.inverse.region(region_above(field, level, turned), turned)


def _standing(body: Body) -> Mask:
    """`[z, x]`: where the skin rises to 30% of a breast's height. Arms and flanks lie too far back to count."""
    level_mm = body.torso_mm - 0.75 * body.bend_mm
    height_mm = np.where(body.protruding.any(axis=1), np.maximum(level_mm - body.skin_mm, 0), 0)
    tallest_near_mm = ndimage.maximum_filter(height_mm, np.ceil(160 / voxel_mm(body.image)[::2]).astype(int))
    return large_parts(height_mm > np.maximum(0.3 * tallest_near_mm, 0.15 * height_mm.max()), 0.1)
