"""A breast's fibroglandular tissue, and its background parenchymal enhancement (BPE)."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from breastcad.image import Array, Image, Mask, Region, Study
from breastcad.imaging.morphology import grown, local_mean
from breastcad.imaging.resampling import coarsened
from breastcad.imaging.voxels import steps_per_mm
from breastcad.mri.phases import Phases

SAMPLING_MM = 1.8
SKIN_MM = 6.0
"""The outer layer that is left out, since skin and muscle look like it."""
COIL_MM = 14.0
LEAST_CONTRAST = 1.6
"""Gland differs from the fat near it by at least this factor; a smaller difference is noise or shading."""
LESION_MARGIN_MM = 3.0
VESSEL_PE_PERCENT = 200.0
GLAND_CATEGORIES = (10, 25, 50), ("a", "b", "c", "d")
BPE_CATEGORIES = (20, 35, 50), ("minimal", "mild", "moderate", "marked")
"""The limits in percent, and the categories that they part. BI-RADS sets none, so these are ours."""
_FEWEST_VOXELS = 50
_COIL_STRIDE = 3


@dataclass(frozen=True, eq=False)
class Parenchyma:
    """The breasts on a coarse grid."""

    early: Image
    pre: Array | None
    """None if there is no such phase on the early one's grey scale."""
    breast: Mask
    """Without its outer layer."""
    gland: Mask

    @classmethod
    def of(cls, study: Study, phases: Phases, breast: Region, *, fat_suppressed: bool) -> Self | None:
        """None if the breast is too small to tell gland from fat."""
        contrast = phases.contrast(study)
        box = breast.padded_box(contrast.image, 2 * SAMPLING_MM)
        window = contrast.image.crop(box)
        early = coarsened(window, SAMPLING_MM)
        pre = None if contrast.pre is None else coarsened(contrast.pre.crop(box), SAMPLING_MM).array
        mask = coarsened(window.with_array(breast.within(box)), SAMPLING_MM).array > 0.5
        inner = ~grown(~mask, steps_per_mm(early), SKIN_MM)
        plain = early if pre is None else early.with_array(pre)
        if np.count_nonzero(inner) < _FEWEST_VOXELS or plain.array[inner].mean() <= 0:
            return None
        return cls(early, None if study.grey_scale_problem else pre, inner, _gland(plain, inner, fat_suppressed))

    def without(self, lesions_mm: Sequence[Array]) -> Self:
        """Lesions, each given as its points in physical space, are neither gland nor background."""
        gland, grid = self.gland.copy(), self.early
        for points_mm in lesions_mm:
            places = np.clip(np.rint(grid.to_index(points_mm)), 0, np.subtract(grid.size, 1)).astype(int)
            mask = np.zeros_like(gland)
            mask[tuple(places.T[::-1])] = True
            box = Region.from_mask(mask).padded_box(grid, LESION_MARGIN_MM)
            gland[box] &= ~grown(mask[box], steps_per_mm(grid), LESION_MARGIN_MM)
        return replace(self, gland=gland)

    def figures(self, part: Mask) -> dict[str, float | str]:
        """For the part of the grid that holds one breast."""
        breast, gland = self.breast & part, self.gland & part
        if np.count_nonzero(breast) < _FEWEST_VOXELS:
            return {}
        percent = float(100 * np.count_nonzero(gland) / np.count_nonzero(breast))
        figures: dict[str, float | str] = {"gland": _category(percent, *GLAND_CATEGORIES), "gland_percent": percent}
        if min(self.early.size) > 1:
            figures["gland_volume_mm3"] = float(np.count_nonzero(gland) * self.early.voxel_volume_mm3)
        return figures | self._enhancement(gland & self._central_half(breast))

    def along_mm(self, direction: Array) -> Array:
        """How far each voxel lies along a direction in physical space."""
        x, y, z, origin = (direction @ self.early.affine[:3]).astype(np.float32)
        slices, rows, columns = np.ix_(*(np.arange(length, dtype=np.float32) for length in self.breast.shape))
        return x * columns + y * rows + z * slices + origin

    def _enhancement(self, gland: Mask) -> dict[str, float | str]:
        if self.pre is None:
            return {}
        pre, early = self.pre[gland], self.early.array[gland]
        tissue = 100 * (early - pre) < VESSEL_PE_PERCENT * pre
        if np.count_nonzero(tissue) < _FEWEST_VOXELS:
            return {}
        percent = float(100 * (early[tissue].mean() / pre[tissue].mean() - 1))
        return {"bpe": _category(percent, *BPE_CATEGORIES), "bpe_percent": percent}

    def _central_half(self, breast: Mask) -> Mask:
        """I-SPY's: the middle half of the breast from foot to head."""
        height_mm = self.along_mm(np.array([0, 0, 1]))
        low, high = np.percentile(height_mm[breast], (0, 100))
        return np.abs(height_mm - (low + high) / 2) <= (high - low) / 4 + 1e-3


def _gland(image: Image, inner: Mask, fat_suppressed: bool) -> Mask:
    """What is more gland than fat. Fat's level is followed across the breast, so that the coil's shading cancels."""
    logs = np.log(np.maximum(image.array, 0.05 * image.array[inner].mean()))
    towards_gland, fat = 1 if fat_suppressed else -1, inner
    # The fattier half is fat even in a dense breast; later rounds take back all that is near its level.
    for allowance in np.log(LEAST_CONTRAST) * np.array([0, 0.5, 0.8, 0.8]):
        excess = towards_gland * (logs - _level(logs, fat, image))
        fat = inner & (excess <= allowance)
    excess = towards_gland * (logs - _level(logs, fat, image))
    differing = inner & (excess > np.log(LEAST_CONTRAST))
    if not differing.any():
        return differing
    pure = np.exp(towards_gland * np.percentile(excess[differing], 75))
    return differing & (excess > towards_gland * np.log((1 + pure) / 2))


def _level(logs: Array, known: Mask, image: Image) -> Array:
    sparse = (slice(None, None, _COIL_STRIDE),) * 3
    if not known[sparse].any():
        return logs
    level = local_mean(logs[sparse], known[sparse], COIL_MM * steps_per_mm(image) / _COIL_STRIDE)
    return level[np.ix_(*(np.arange(length) // _COIL_STRIDE for length in logs.shape))]


def _category(percent: float, limits: Sequence[float], names: Sequence[str]) -> str:
    return names[bisect(limits, percent)]
