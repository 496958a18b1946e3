"""Telling tissue from what else a mammogram shows: padding, film borders, burnt-in labels and markers."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask, Region
from breastcad.imaging.identity import sample
from breastcad.mammo.patch import Patch

FRINGE_MM = 0.8
"""Tissue this near to anything else is not trusted."""
_RINGING_MM = 2.0
"""How far from a step resampling leaves an even area uneven."""
_CORE_MM = 2.5
_NEIGHBOURHOOD_MM = 15.0
_FLAT = 1e-4
"""Of the patch's range of grey levels."""
_WHITE, _LEAST_STEP = 0.02, 0.25
"""Of the image's range of grey levels."""
_STEP_MM, _AROUND_METAL_MM = (0.4, 1.2), (3.0, 5.0)


def tissue_only(patch: Patch, abruptness: float) -> Patch:
    """Mark what is not tissue as unknown, and fill it from the nearest tissue so that no filter finds an edge there.

    A bright thing is not tissue if it begins with a step of `abruptness` times the median step between nearby pixels.
    """
    highest, lowest = _extremes(patch.values, np.maximum), _extremes(patch.values, np.minimum)
    steps = highest - lowest
    flat = _extremes(steps, np.maximum) <= _FLAT
    if flat[patch.half, patch.half]:
        return patch
    picture = patch.known & ~grown(patch, _blank(patch, flat), _RINGING_MM)
    known = ~grown(patch, ~picture | _glaring(patch, highest, steps, picture, abruptness), FRINGE_MM)
    if known.all() or not known.any():
        return patch
    nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    values = patch.values[tuple(nearest)]
    scale = float(np.ptp(values)) or 1.0
    return replace(patch, values=values / scale, known=known, unit=patch.unit * scale)


def is_metal(image: Image, region: Region) -> bool:
    """Such as a pacemaker or a port: white throughout, up to a high step. A mass that saturates fades at its edge."""
    black, white = np.percentile(sample(image.array), (1, 100))
    if np.percentile(image.array[region.box][region.mask], 40) < white - _WHITE * (white - black):
        return False
    reach_mm = max(np.multiply(region.mask.shape[:0:-1], image.spacing_mm[:2])) / 2 + _AROUND_METAL_MM[1]
    patch = Patch.cut(image, region.centroid, reach_mm, _STEP_MM[0])
    drop = (white - patch.zero - patch.unit * patch.values) / (white - black)
    metal = _pieces_touching(drop < _WHITE, patch.coverage(region) > 0.5)
    distance_mm = ndimage.distance_transform_edt(~metal, patch.spacing_mm)
    near, far = (drop[(distance_mm > low) & (distance_mm <= high)] for low, high in (_STEP_MM, _AROUND_METAL_MM))
    return bool(near.size and far.size and np.median(near) > max(0.9 * np.median(far), _LEAST_STEP))


def grown(patch: Patch, mask: Mask, by_mm: float) -> Mask:
    return ndimage.maximum_filter(mask, 2 * round(by_mm / patch.spacing_mm) + 1) if mask.any() else mask


def _extremes(plane: Array, extreme: np.ufunc) -> Array:
    """Of each 3 x 3 square; several times as fast as scipy's general filter."""
    padded = np.pad(plane, 1, mode="edge")
    rows = extreme(extreme(padded[:-2], padded[2:]), padded[1:-1])
    return extreme(extreme(rows[:, :-2], rows[:, 2:]), rows[:, 1:-1])


def _blank(patch: Patch, flat: Mask) -> Mask:
    """Perfectly even areas that come in from outside. Real tissue has noise; a mass that saturates is enclosed."""
    outside = ~patch.known
    outside[[0, -1]] = outside[:, [0, -1]] = True
    blank = _pieces_touching(flat, outside)
    island = _pieces_touching(~blank, patch.radius_mm == 0)
    if not (island & outside).any():
        # A padded picture has straight sides. A round island is an object drawn on a plain ground, which is its tissue.
        box = island[ndimage.find_objects(island.astype(np.uint8))[0]]
        if max(side.mean() for side in (box[0], box[-1], box[:, 0], box[:, -1])) < 0.6:
            return np.zeros_like(blank)
    return blank


def _glaring(patch: Patch, highest: Array, steps: Array, picture: Mask, abruptness: float) -> Mask:
    """Whatever is far brighter than the patch's centre and begins more abruptly than tissue does."""
    nearby = picture & (patch.radius_mm < _NEIGHBOURHOOD_MM)
    if not nearby.any():
        return nearby
    core = np.percentile(patch.values[patch.radius_mm < _CORE_MM], 75)
    rims = (
        picture
        & (steps > abruptness * np.median(steps[nearby]))
        & (highest > core + 0.4 * _extremes(steps, np.maximum))
    )
    if not rims.any():
        return rims
    return rims | _pieces_touching(picture & (patch.values > core + 0.75 * (patch.values[picture].max() - core)), rims)


def _pieces_touching(mask: Mask, seeds: Mask) -> Mask:
    labels, count = ndimage.label(mask)
    touched = np.bincount(labels[seeds & mask], minlength=count + 1) > 0
    return touched[labels]
