"""Keeping burnt-in names out of an overview: whatever lies apart from the breast is blurred beyond reading."""

import numpy as np
from PIL import Image as Pillow
from PIL import ImageFilter
from scipy import ndimage

from breastcad.image import Array

BLUR_MM = 5.0
THICKEST_STROKE_MM = 4.0
SKIN_MARGIN_MM = 6.0
AIR_SHARE = 0.2
"""Tissue begins this share of the way from the level of air, or of film base, to the breast's usual level."""
LARGE_SHARE = 0.25
"""A bright area counts as anatomy if it is at least this share of the largest."""


def without_lettering(levels: Array, size_mm: Array) -> Array:
    """`levels` run from 0 to 255 and span `size_mm`, across and down."""
    picture = Pillow.fromarray(levels)
    width, height = np.minimum(np.ceil(size_mm), picture.size).astype(int).tolist()
    coarse = picture.resize((width, height), Pillow.Resampling.BOX)  # A pixel is now a millimetre or more.
    values = np.asarray(coarse)
    air, tissue = (np.median(values[side]) for side in (values <= values.mean(), values >= values.mean()))
    bright = values > air + AIR_SHARE * (tissue - air)
    parts, count = ndimage.label(ndimage.minimum_filter(bright, round(THICKEST_STROKE_MM)))
    if count == 0:
        return levels
    areas = np.bincount(parts.ravel())[1:]
    anatomy = np.append(False, areas >= LARGE_SHARE * areas.max())[parts]
    kept = ndimage.maximum_filter(anatomy, round(THICKEST_STROKE_MM + 2 * SKIN_MARGIN_MM))
    blurred = coarse.filter(ImageFilter.GaussianBlur(BLUR_MM)).resize(picture.size, Pillow.Resampling.BILINEAR)
    mask = Pillow.fromarray(kept.astype(np.uint8) * 255).resize(picture.size, Pillow.Resampling.BILINEAR)
    return np.asarray(Pillow.composite(picture, blurred, mask))
