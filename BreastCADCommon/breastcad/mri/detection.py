"""Find enhancing lesions with a network, and say how likely each is to be a lesion at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit

from breastcad.image import Array, Image, Mask, Point, Region, as_point
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.resampling import region_above
from breastcad.imaging.voxels import corner_of
from breastcad.mri.breast import Breasts
from breastcad.mri.phases import Contrast
from breastcad.mri.sampling import isotropic, logits, no_signal

NETWORK_MM = 2.0
CALIBRATION = np.array([0.72, 2.37, -8.06])
"""The weights of a detection's `evidence` in its log-odds. benchmarks/mri_search.py fits them on left-out studies."""
_AROUND_BREAST_MM = 5.0
_AROUND_CROP_MM = 24.0
_LEAST_IN_BREAST = 0.3
"""The share of a detection that must lie in the breast, whose mask may cut through a mass on the chest wall."""


@dataclass(frozen=True, eq=False)
class MapPart:
    """A connected part of the network's map."""

    shares: Image
    """The map around it, with other detections left out."""
    facing: Reorientation
    """From the study's axes to the map's."""
    core_mm: Array
    evidence: Array
    """Its highest log-odds, the log of the side in millimetres of a cube as large, and 1."""

    @property
    def confidence(self) -> float:
        return float(expit(self.evidence @ CALIBRATION))

    def core(self, image: Image) -> Point:
        """The voxel deepest in it. It is rounded along the map's axes, to be the same however a file is stored."""
        turned = self.facing.image(image)
        voxel = np.clip(np.floor(turned.to_index(self.core_mm) + 0.501), 0, np.subtract(turned.size, 1))
        return as_point(np.rint(image.to_index(turned.to_physical(voxel))))

    def region(self, image: Image) -> Region:
        turned = self.facing.image(image)
        return self.facing.inverse.region(region_above(self.shares, 0.5, turned), turned)


def detect(contrast: Contrast, breasts: Breasts | None, weights: str) -> Sequence[MapPart]:
    """The surest first. With no breast, as in a crop around a lesion, the whole image is searched."""
    facing = breasts.facing if breasts else Reorientation.to_patient(contrast.image)
    post, pre, inside = _within(contrast, breasts.region, facing) if breasts else _whole(contrast, facing)
    zero = no_signal(post.array)
    odds = logits(weights, NETWORK_MM, 8, post=post.array - zero, pre=pre - zero, breast=inside)
    parts, dimensions = ndimage.label(odds > 0)[0], np.count_nonzero(np.array(contrast.image.size) > 1)
    detections = []
    for number, own in enumerate(ndimage.find_objects(parts), 1):
        box = Region.from_mask(parts[own] == number, corner_of(own)).padded_box(post, 2 * NETWORK_MM)
        part = parts[box] == number
        if inside[box][part].mean() < _LEAST_IN_BREAST:
            continue
        shares = post.crop(box).with_array(expit(odds[box]) * ndimage.binary_dilation(part, np.ones((3, 3, 3))))
        depth = ndimage.gaussian_filter(odds[box] * part, 1)
        core = np.unravel_index(np.where(part, depth, -1).argmax(), part.shape)
        evidence = np.array([odds[box][part].max(), np.log(NETWORK_MM * part.sum() ** (1 / dimensions)), 1])
        detections.append(MapPart(shares, facing, shares.to_physical(core[::-1]), evidence))
    return sorted(detections, key=lambda detection: -detection.confidence)


def _within(contrast: Contrast, breast: Region, facing: Reorientation) -> tuple[Image, Array, Mask]:
    """The phases after and before contrast, and the breast, on the network's grid."""
    box = breast.padded_box(contrast.image, _AROUND_BREAST_MM)
    post = facing.image(isotropic(contrast.image.crop(box), NETWORK_MM))
    pre = post.array if contrast.pre is None else facing.array(isotropic(contrast.pre.crop(box), NETWORK_MM).array)
    mask = facing.array(breast.within(box))
    nearest = (((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(pre.shape, mask.shape, strict=True))
    return post, pre, mask[np.ix_(*nearest)]


def _whole(contrast: Contrast, facing: Reorientation) -> tuple[Image, Array, Mask]:
    """The same for a crop, which is set in tissue like its darker parts."""
    post, pre, _ = _within(contrast, Region(np.ones(contrast.image.array.shape, dtype=bool)), facing)
    margins = round(_AROUND_CROP_MM / NETWORK_MM) * (np.array(facing.array(contrast.image.array).shape) > 1)
    widths = np.column_stack([margins, margins])
    dark = post.array <= np.percentile(post.array, 25)
    after, before = (np.pad(each, widths, constant_values=each[dark].mean()) for each in (post.array, pre))
    affine = post.affine.copy()
    affine[:3, 3] = post.to_physical(-margins[::-1])
    return Image(after, affine), before, np.ones(after.shape, dtype=bool)
