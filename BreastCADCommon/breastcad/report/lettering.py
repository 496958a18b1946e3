"""Keeping burnt-in names out of pictures: whatever lies apart from the anatomy is blurred beyond reading."""

import numpy as np
from PIL import Image as Pillow
from PIL import ImageFilter
from scipy import ndimage

from breastcad.image import Array, Mask

BLUR_MM = 5.0
THICKEST_STROKE_MM = 4
SKIN_MARGIN_MM = 2
FADING_SKIN_MM = 6
"""Without a breast mask, the skin may lie this far beyond what is clearly brighter than air."""
AIR_SHARE = 0.2
"""Tissue begins this share of the way from the level of air, or of film base, to the breast's usual level."""
LARGE_SHARE = 0.25
"""A bright area counts as anatomy if it is at least this share of the largest."""


def anatomy_of(levels: Array, size_mm: Array, breast: Mask | None = None) -> Mask:
    """Where a whole slice shows the patient, in pixels of a millimetre or more. Its `levels` run from 0 to 255."""
    coarse = _coarse(Pillow.fromarray(levels), size_mm)
    values = np.asarray(coarse)
    air, tissue = (np.median(values[side]) for side in (values <= values.mean(), values >= values.mean()))
    parts, count = ndimage.label(ndimage.minimum_filter(values > air + AIR_SHARE * (tissue - air), THICKEST_STROKE_MM))
    areas = np.bincount(parts.ravel(), minlength=2)[1:]
    solid = np.append(False, areas >= max(LARGE_SHARE * areas.max(), 1))[parts]
    if breast is None or not breast.any():
        return ndimage.maximum_filter(solid, THICKEST_STROKE_MM + 2 * FADING_SKIN_MM) if count else ~solid
    known = np.asarray(Pillow.fromarray(breast).resize(coarse.size, Pillow.Resampling.NEAREST))
    return ndimage.maximum_filter(ndimage.binary_fill_holes(solid | known), 1 + 2 * SKIN_MARGIN_MM)


def without_lettering(levels: Array, size_mm: Array, anatomy: Mask) -> Array:
    """`levels` and `anatomy` both span `size_mm`, across and down, each at its own resolution."""
    if anatomy.all():
        return levels
    picture = Pillow.fromarray(levels)
    blurred = _coarse(picture, size_mm).filter(ImageFilter.GaussianBlur(BLUR_MM))
    kept = Pillow.fromarray(anatomy.astype(np.uint8) * 255)
    layers = (layer.resize(picture.size, Pillow.Resampling.BILINEAR) for layer in (blurred, kept))
    return np.asarray(Pillow.composite(picture, *layers))


def _coarse(picture: Pillow.Image, size_mm: Array) -> Pillow.Image:
    width, height = np.minimum(np.ceil(size_mm), picture.size).astype(int).tolist()
    return picture.resize((width, height), Pillow.Resampling.BOX)
