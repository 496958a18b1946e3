"""The breasts: what lies between the skin and the chest wall, in and around the parts that stand out."""

import numpy as np
from scipy import ndimage

from breastcad.image import Image, Mask, Region
from breastcad.imaging.morphology import filled, large_parts
from breastcad.imaging.resampling import region_above
from breastcad.imaging.voxels import steps_per_mm, voxel_mm
from breastcad.mri.body import Body
from breastcad.mri.chest_wall import CHEST_WALLS

BASE_MARGIN_MM = 24.0
"""How far a breast reaches over the chest beyond the part of it that stands out."""


def find_breast(body: Body, image: Image, chest_wall: str) -> Region:
    """Both breasts, or the one that is shown, on the grid of `image`."""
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
    field *= ndimage.maximum_filter(large_parts(field > 0.5, 0.1), 3)
    turned = body.orientation.image(image)
    return body.orientation.inverse.region(region_above(body.image.with_array(field), 0.55, turned), turned)


def _standing(body: Body) -> Mask:
    """`[z, x]`: where the skin rises to 30% of a breast's height. Arms and flanks lie too far back to count."""
    level_mm = body.torso_mm - 0.75 * body.bend_mm
    height_mm = np.where(body.protruding.any(axis=1), np.maximum(level_mm - body.skin_mm, 0), 0)
    tallest_near_mm = ndimage.maximum_filter(height_mm, np.ceil(160 / voxel_mm(body.image)[::2]).astype(int))
    return large_parts(height_mm > np.maximum(0.3 * tallest_near_mm, 0.15 * height_mm.max()), 0.1)
