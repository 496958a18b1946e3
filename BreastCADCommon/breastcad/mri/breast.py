"""The breasts: what lies between the skin and the chest wall, in and around the parts that stand out."""

import numpy as np
from scipy import ndimage

from breastcad.image import Image, Region
from breastcad.mri.body import Body
from breastcad.mri.chest_wall import CHEST_WALLS
from breastcad.mri.grid import region_above, steps_per_mm, voxel_mm
from breastcad.mri.morphology import filled, large_parts

BASE_MARGIN_MM = 18.0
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

    standing = body.protruding & (body.depth_mm < body.torso_mm[:, None] - _top_mm(body) / 4)
    beyond_mm = ndimage.distance_transform_edt(~standing.any(axis=1), spacing[::2])
    footprint = np.clip((BASE_MARGIN_MM - beyond_mm) / spacing[2] + 0.5, 0, 1)[:, None]
    field = np.minimum(solid, np.minimum(in_front, footprint)).astype(np.float32)
    field = ndimage.gaussian_filter(field, 2 * steps_per_mm(body.image))
    field *= ndimage.maximum_filter(large_parts(field > 0.5, 0.1), 3)
    turned = body.turn.image(image)
    return body.turn.inverse.region(region_above(body.image.with_array(field), 0.55, turned), turned)


def _top_mm(body: Body) -> float:
    """How far the breasts stand out at their most."""
    return float((body.torso_mm - body.skin_mm)[body.protruding.any(axis=1)].max())
