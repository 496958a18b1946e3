"""The part of an image that the 3D view renders."""

from collections.abc import Collection, Iterable

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Region

RIM_MM = 4.0
"""How far the blur of diffuse light reaches beyond an object's outline."""
DIMMEST_SHARE = 0.55
"""It clears the rim, and leaves a vessel that runs into the object bright enough to be seen to do so."""


def rendered(image: Image, breast: Region | None, alone: Region | None, cleared: Collection[Region]) -> Image:
    """The one object, or else the breast, dimmed where the `cleared` objects lie."""
    blood = _without_objects(image, cleared) if cleared else image
    return _object_only(blood, alone) if alone else _breast_only(blood, breast)


def _breast_only(image: Image, breast: Region | None) -> Image:
    """Without what lies in the air, such as burnt-in text."""
    if breast is None or not breast.mask.size:
        return image
    box = breast.padded_box(image, RIM_MM)
    return image.crop(box).with_array(np.where(breast.within(box), image.array[box], image.array.min()))


def _object_only(image: Image, region: Region) -> Image:
    box = region.padded_box(image, RIM_MM)
    return image.crop(box).with_array(_dimmed(image.array[box], 1 - _distance(image, region), image.array.min()))


def _without_objects(image: Image, regions: Iterable[Region]) -> Image:
    """Seen front to back, its own blurred rim would hide the surface that is drawn for an object."""
    array, darkest = image.array.astype(np.float32), image.array.min()
    for region in regions:
        box = region.padded_box(image, RIM_MM)
        share = DIMMEST_SHARE + (1 - DIMMEST_SHARE) * _distance(image, region)
        array[box] = _dimmed(array[box], share, darkest)
    return image.with_array(array)


def _distance(image: Image, region: Region) -> Array:
    """From 0 in the region to 1 beyond its rim, over its padded box."""
    outside = ~region.within(region.padded_box(image, RIM_MM))
    return np.minimum(ndimage.distance_transform_edt(outside, image.spacing_mm[::-1]) / RIM_MM, 1)


def _dimmed(array: Array, share: Array, darkest: float) -> Array:
    return (float(darkest) * (1 - share) + array * share).astype(np.float32)
