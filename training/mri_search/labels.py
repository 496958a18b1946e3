"""The breast that the network learns, in the whole studies and in the label maps of mri-shapes.

The breast is what lies between the skin and the chest wall, from one breast to the other and `BASE_MARGIN_MM` beyond
the parts that stand out, and no further back than `BEHIND_BREASTBONE_MM`. The studies' chest walls, in chest_walls.csv,
are model-labelled: depths read off eight axial slices every 20 mm across, in millimetres from the image's first voxel
once it is turned to the patient's axes.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.interpolate import RegularGridInterpolator
from skimage.morphology import convex_hull_image
from skimage.segmentation import watershed

from breastcad.image import Array, Image, Mask
from breastcad.imaging.morphology import filled, large_parts
from breastcad.imaging.resampling import region_above
from breastcad.imaging.voxels import voxel_mm
from breastcad.mri.body import cleft_between_breasts, find_body

BASE_MARGIN_MM = 32.0
BEHIND_BREASTBONE_MM = 22.0
_WALL_STEP_MM = 20.0
_MUSCLE = -1
_CHEST_SHOWN_MM = 80.0


@dataclass(frozen=True, eq=False)
class Tissues:
    """Masks `[z, y, x]` on a grid of cubic voxels in the patient's axes."""

    body: Mask
    chest: Mask
    """The part of the body that lies behind the chest wall."""
    breast: Mask


def study_tissues(name: str, scanned: Image, image: Image) -> Tissues:
    """The tissues on the grid of `image`, which is the turned image `scanned` in cubic voxels."""
    with Path(__file__).with_name("chest_walls.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["study"] == name]
    walls_mm = np.array([row["wall_y_mm"].split() for row in rows], dtype=float)
    levels_mm = [float(row["z_mm"]) for row in rows]
    columns_mm = float(rows[0]["first_x_mm"]) + _WALL_STEP_MM * np.arange(walls_mm.shape[1])
    spacing_mm = voxel_mm(image)[0]
    first_mm = scanned.to_index(image.affine[:3, 3])[::-1] * voxel_mm(scanned)
    z, y, x = (start + spacing_mm * np.arange(count) for start, count in zip(first_mm, image.array.shape, strict=True))
    places = np.meshgrid(np.clip(z, levels_mm[0], levels_mm[-1]), np.clip(x, *columns_mm[[0, -1]]), indexing="ij")
    wall_mm = RegularGridInterpolator((levels_mm, columns_mm), walls_mm)(tuple(places))
    wall = ndimage.gaussian_filter(wall_mm - y[0], 3 / spacing_mm, mode="nearest") / spacing_mm
    chest = np.arange(len(y))[:, None] >= wall[:, None]
    body = _body(image, wall)
    breastbone = int(np.abs(x - float(rows[0]["breastbone_x_mm"])).argmin())
    return Tissues(body, body & chest, _breast(body & ~chest, wall[:, breastbone], spacing_mm))


def anatomy_tissues(labels: Array, spacing_mm: float) -> Tissues:
    """The tissues of a label map. It stops just behind the chest wall, so the trunk is carried on from there."""
    last = np.flatnonzero(labels.any(axis=(0, 2)))[-1]
    labels = np.pad(labels[:, : last + 1], ((0, 0), (0, round(_CHEST_SHOWN_MM / spacing_mm)), (0, 0)))
    tissue, muscle, y = large_parts(labels != 0, 0.1), labels == _MUSCLE, np.arange(labels.shape[1])[:, None]
    away, nearest = ndimage.distance_transform_edt(~muscle.any(axis=1), return_indices=True)
    wall = ndimage.gaussian_filter(ndimage.median_filter(muscle.argmax(axis=1)[tuple(nearest)] + 1.5 * away, 5), 1)
    away, nearest = ndimage.distance_transform_edt(~tissue.any(axis=1), return_indices=True)
    back = (len(y) - 1 - tissue[:, ::-1].argmax(axis=1))[tuple(nearest)] + away + away**2 * spacing_mm / 25
    body = tissue | (y >= back[:, None]) | np.maximum.accumulate(muscle, axis=1)
    chest = body & (y >= wall[:, None])
    cleft = cleft_between_breasts(body.argmax(axis=1) * spacing_mm, np.full(2, spacing_mm))
    breastbone = cleft[0] if cleft else labels.shape[2] // 2
    return Tissues(body, chest, _breast(body & ~chest, wall[:, breastbone], spacing_mm))


def _body(image: Image, wall: Array) -> Mask:
    """The body, flooded from what is surely tissue and surely air, since both fade towards the edges of the field."""
    values, spacing_mm = image.array, voxel_mm(image)[0]
    smooth = ndimage.gaussian_filter(values, 2 / spacing_mm)
    # The noise grows towards the back, and no row behind the breastbone holds air.
    air = np.percentile(np.where(ndimage.minimum_filter(values, 5) > 0, smooth, smooth.max()), 12, axis=2)
    front = round(np.median(wall.min(axis=1)) - 25 / spacing_mm)
    air[:, front:] = air[:, front, None]
    air = ndimage.median_filter(np.minimum(air, 2 * np.median(air[:, front])), 7)[:, :, None]
    nearby = ndimage.grey_dilation(smooth, round(12 / spacing_mm) | 1)
    bright = large_parts((smooth > 3 * air) & (smooth > 0.6 * nearby) | (smooth > 8 * air), 0.1)
    found = find_body(image)
    assert found is not None
    rough = region_above(found.image.with_array(found.mask), 0.5, image).on_grid(image)
    sure = bright | large_parts(ndimage.binary_erosion(rough, iterations=round(12 / spacing_mm), border_value=1), 0.1)
    y = np.arange(values.shape[1])[:, None]
    sure |= (y > wall[:, None] - 4 / spacing_mm) & (wall[:, None] < np.median(wall))
    outside = (smooth < 1.45 * air) & ~np.maximum.accumulate(smooth > 1.7 * air, axis=1) & ~sure
    edges = ndimage.gaussian_gradient_magnitude(np.log(values + air), 1.2 / spacing_mm)
    undecided = ndimage.binary_dilation(~(sure | outside))
    body = filled(sure | (watershed(edges, sure + 2 * outside, mask=undecided) == 1), 0)
    # The steepest step in log grey level lies a little outside the skin.
    return large_parts(ndimage.gaussian_filter(body, 2.5 / spacing_mm, output=np.float32, mode="nearest") > 0.68, 0.5)


def _breast(soft: Mask, breastbone: Array, spacing_mm: float) -> Mask:
    """The part of the tissue in front of the wall that is breast. `breastbone` is the wall's row there, by slice."""
    y = np.arange(soft.shape[1])[:, None]
    bulk = (soft & (y < np.median(breastbone))).sum(axis=(1, 2))
    usual, reach = np.average(breastbone, weights=bulk**2.0), 15 / spacing_mm
    breastbone = ndimage.gaussian_filter1d(np.clip(breastbone, usual - reach, usual + reach), reach)[:, None, None]
    height = (soft & (y < breastbone)).sum(axis=1)
    standing = convex_hull_image(large_parts(height > 0.4 * height.max(), 0.05))
    base = ndimage.distance_transform_edt(~standing, spacing_mm) < BASE_MARGIN_MM
    return large_parts(soft & base[:, None] & (y < breastbone + BEHIND_BREASTBONE_MM / spacing_mm), 0.1)
