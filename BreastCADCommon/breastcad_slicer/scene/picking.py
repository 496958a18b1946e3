"""Which object lies under a click in the 3D view."""

from collections.abc import Mapping

import numpy as np

from breastcad.image import Array, Image, Region
from breastcad_slicer.scene.geometry import RAS_TO_LPS, transformed

REACH_MM = 1.5
"""A thin vessel is hard to hit exactly."""


def first_hit(image: Image, regions: Mapping[str, Region], start: Array, direction: Array) -> str | None:
    """The region that a ray meets first. The ray is in world RAS, and its direction a unit vector."""
    reach_mm, depths = max(REACH_MM, max(image.spacing_mm) / 2), {}
    for key, region in regions.items():
        voxels = region.points
        offsets = transformed(RAS_TO_LPS @ image.affine, voxels) - start
        hit = np.linalg.norm(np.cross(offsets, direction), axis=1) <= reach_mm
        if hit.any():
            depths[key] = (offsets[hit] @ direction).min()
    return min(depths, key=depths.__getitem__, default=None)
