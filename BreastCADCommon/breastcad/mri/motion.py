"""Motion correction: each phase that moved is warped onto the scored one, whose voxels stay as they were."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from breastcad.findings import Progress, no_progress
from breastcad.image import Array, Image, Region, Study
from breastcad.imaging.registration import Level, local_contrast, positions_mm, register
from breastcad.imaging.resampling import coarsened
from breastcad.imaging.voxels import voxel_mm
from breastcad.mri.signals import is_whole
from breastcad.threads import side_by_side

FINEST_MM = 3.5
STIFFNESS_MM = 12.0
"""The warp is smooth at this scale, so it cannot shrink a lesion to match a phase in which it has not enhanced."""
LEAST_MOTION_MM = 0.75
LEAST_GAIN = 0.05
"""A phase is left alone unless a twentieth of the breast moved so far, and warping removes this much mismatch."""
_MARGIN_MM = 8.0


def correct_motion(study: Study, fixed: int, progress: Progress = no_progress, breast: Region | None = None) -> Study:
    """The study itself if nothing moved. Only the breast and its margin are compared and warped."""
    image = study.phases[fixed]
    if len(study.phases) == 1 or not is_whole(image):  # Too little of a crop stays the same from phase to phase.
        return study
    breast = breast or Region(np.broadcast_to(True, image.array.shape))
    box = breast.padded_box(image, _MARGIN_MM)
    grids = _pyramid(image.crop(box))
    targets = [(local_contrast(grid), _near(breast, image, grid), positions_mm(grid, image)) for grid in grids]

    def corrected(index: int) -> tuple[Image, float]:
        """The phase, and how far it had moved if that was worth correcting."""
        progress(index / len(study.phases), "Correcting motion")
        phase = study.phases[index]
        moving = map(local_contrast, _pyramid(phase.crop(box)))
        levels = [Level(own, other, near, at) for (own, near, at), other in zip(targets, moving, strict=True)]
        displacement, gain = register(levels, STIFFNESS_MM)
        finest = levels[-1]
        motion_mm = np.percentile(np.linalg.norm(displacement.on(finest.positions_mm), axis=0)[finest.counts], 95)
        if motion_mm < LEAST_MOTION_MM or gain < LEAST_GAIN:
            return phase, 0.0
        within = grids[-1].with_array(ndimage.maximum_filter(finest.counts, 3))
        return displacement.warp(phase, within), float(motion_mm)

    results = side_by_side(corrected, (index for index in range(len(study.phases)) if index != fixed))
    results.insert(fixed, (image, 0.0))
    moved_mm = {index: motion_mm for index, (_, motion_mm) in enumerate(results) if motion_mm}
    if not moved_mm:
        return study
    which = ", ".join(map(str, moved_mm))
    note = f"Motion of up to {max(moved_mm.values()):.1f} mm was corrected in phase {which}, counted from 0."
    return replace(study, phases=tuple(phase for phase, _ in results), notes=(*study.notes, note))


def _pyramid(image: Image) -> list[Image]:
    finest = coarsened(image, FINEST_MM)
    return [coarsened(finest, 2 * FINEST_MM), finest]


def _near(breast: Region, image: Image, grid: Image) -> Array:
    """The breast on a coarser grid, grown by a voxel to take in the skin's edge."""
    places = zip(positions_mm(grid, image), voxel_mm(image), breast.corner, breast.mask.shape, strict=True)
    indices = [np.clip(np.round(at / mm) - start, 0, length - 1).astype(int) for at, mm, start, length in places]
    return ndimage.maximum_filter(breast.mask[np.ix_(*indices)], 3)
