"""The chest wall as a map of depths `[z, x]` on the body's grid, by our method or the paper's."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy import ndimage

from breastcad.image import Array
from breastcad.imaging.voxels import steps_per_mm, voxel_mm
from breastcad.mri.body import Body
from breastcad.segmentation.gvf_snake import edge_map, gradient_vector_flow, snake
from breastcad.segmentation.surface import base_surface, cheapest_surface

SEARCH_MM = (-35.0, 90.0)
"""How far in front of and behind the torso's skin the wall may lie."""
_MASS_RADII_MM = (120.0, 60.0)
_USUAL_MM = 5.0
_CLEAR_EDGE_PER_MM = 0.04
"""The slope in log grey level beyond which an edge counts no more, so that the heart's does not outweigh the wall's."""


def smooth_wall_mm(body: Body) -> Array:
    """The first smooth surface behind the breast at which fat gives way to muscle."""
    step_mm = voxel_mm(body.image)[1]
    offsets_mm = np.arange(*SEARCH_MM, step_mm)
    depths_mm = body.torso_mm[:, :, None] + offsets_mm
    rows = np.clip(np.round(depths_mm / step_mm).astype(int), 0, body.mask.shape[1] - 1)

    def flattened(volume: Array) -> Array:
        return np.take_along_axis(np.moveaxis(volume, 1, 2), rows, axis=2)

    # Muscle is a thick, smooth sheet. An opening removes strands of gland and vessels, and smoothing along the wall
    # cancels the ragged edges that are left.
    steps = steps_per_mm(body.image)
    muscle = ndimage.grey_opening(body.logs if body.fat_suppressed else -body.logs, np.where(steps > 0, (3, 2, 3), 1))
    slopes = ndimage.gaussian_filter1d(muscle, 0.6, axis=1, order=1) / step_mm * (body.under_skin_mm > 7)
    along_wall = 4 * steps[::2]
    edges = np.clip(flattened(slopes) / _CLEAR_EDGE_PER_MM, -1.5, 1.5) * (depths_mm < body.depth_mm.max() - step_mm)
    edges = ndimage.gaussian_filter(edges, (*along_wall, 0))

    # Gland ends somewhere in front of the torso. An edge further back belongs to the chest, and should not be passed.
    inside = np.clip(offsets_mm / 30 + 0.6, 0.15, 1)
    passed = np.cumsum(np.maximum(np.abs(edges) - 0.2, 0) * inside, axis=2) * step_mm
    # One sagittal slice has no neighbours to cancel the gland's edges, so they hold the search back less.
    per_edge, per_mm = (0.03, 0.003) if body.mask.shape[2] == 1 else (0.15, 0.006)
    cost = per_edge * passed - np.minimum(edges, 1)
    cost += per_mm * np.maximum(offsets_mm - _USUAL_MM, 2 * (_USUAL_MM - offsets_mm))
    cost += 0.3 * (depths_mm < body.skin_mm[:, :, None]) * (offsets_mm < 0)
    levels = cheapest_surface(cost.astype(np.float32), step_cost=0.5)
    wall_mm = ndimage.gaussian_filter(body.torso_mm + offsets_mm[levels], along_wall, mode="nearest")
    return _under_masses(body, wall_mm)


def _under_masses(body: Body, wall_mm: Array) -> Array:
    """The wall without its tight forward bends over tissue far brighter than muscle, which are masses lying on it."""
    spacing = voxel_mm(body.image)
    rows = np.clip(np.round((wall_mm + 6) / spacing[1]).astype(int), 0, body.mask.shape[1] - 1)
    behind = np.take_along_axis(body.logs, rows[:, None], axis=1)[:, 0]
    muscle, brightest = (
        np.percentile(behind[body.protruding.any(axis=1)], 75),
        np.percentile(body.logs[body.protruding], 99),
    )
    mass = behind > max(muscle + np.log(1.5), brightest - np.log(1.6))
    near = np.minimum(3 * ndimage.gaussian_filter(mass, 6 / spacing[::2], output=float), 1)
    return wall_mm - near * (wall_mm + base_surface(-wall_mm, spacing[::2], _MASS_RADII_MM))


def snake_wall_mm(body: Body) -> Array:
    """In each sagittal slice: a line between the ends of the fitted skin line, moved by a GVF snake, then a cubic."""
    step_mm = voxel_mm(body.image)[1]
    # A single axial slice has no sagittal plane, and is taken as it is.
    order = (2, 0, 1) if len(body.mask) > 1 else (0, 2, 1)
    slices = (volume.transpose(order) for volume in (body.logs, body.mask, body.under_skin_mm > 7))
    wall_mm = body.torso_mm.copy()
    for line_mm, logs, mask, deep in zip(wall_mm.T if len(body.mask) > 1 else wall_mm, *slices, strict=True):
        rows = np.flatnonzero(mask.any(axis=1))
        if len(rows) < 8:
            continue
        skin = Polynomial.fit(rows, mask.argmax(axis=1)[rows], 6)
        ends = rows[[0, -1]]
        straight = np.column_stack([rows, np.interp(rows, ends, skin(ends))])
        flow = gradient_vector_flow(np.minimum(3 * edge_map(logs), 1) * deep)
        curve = snake(flow, straight, closed=False, tension=1.0, rigidity=5.0, steps=30)
        line_mm[:] = Polynomial.fit(curve[:, 0], curve[:, 1], 3)(np.clip(np.arange(len(line_mm)), *ends)) * step_mm
    return ndimage.median_filter(wall_mm, (1, 7))


CHEST_WALLS = {"surface": smooth_wall_mm, "gvf-snake": snake_wall_mm}
