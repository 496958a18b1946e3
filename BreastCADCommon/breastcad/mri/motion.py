"""Motion correction: each phase is warped onto the scored one, whose voxels stay as they were."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from breastcad.findings import Progress
from breastcad.image import Image, Study
from breastcad.imaging.resampling import coarsened
from breastcad.imaging.voxels import steps_per_mm, voxel_mm

LEVELS_MM = (6.0, 3.0)
STIFFNESS_MM = 12.0
"""The warp is smooth at this scale, so it cannot shrink a lesion to match a phase in which it has not enhanced."""
_SLAB = 16


def correct_motion(study: Study, fixed: int, progress: Progress) -> Study:
    targets = [_structure(study.phases[fixed], spacing_mm) for spacing_mm in LEVELS_MM]
    phases = list(study.phases)
    for index, phase in enumerate(study.phases):
        if index == fixed:
            continue

        def report(index: int = index) -> None:
            progress(index / len(phases), "Correcting motion")

        field = None
        for spacing_mm, target in zip(LEVELS_MM, targets, strict=True):
            for _ in range(4):
                report()
                field = _demons(target, _structure(phase, spacing_mm), field)
        warp, moving = sitk.DisplacementFieldTransform(field), _to_itk(phase, study.image)
        warped = np.empty(phase.array.shape, phase.array.dtype)
        for start in range(0, len(warped), _SLAB):
            report()
            slab = sitk.Resample(
                moving, moving[:, :, start : start + _SLAB], warp, sitk.sitkLinear, 0, sitk.sitkFloat32, True
            )
            values = sitk.GetArrayViewFromImage(slab)
            warped[start : start + _SLAB] = np.rint(values) if warped.dtype.kind in "iu" else values
        phases[index] = phase.with_array(warped)
    note = f"Motion was corrected by warping every phase onto phase {fixed}, counted from 0."
    return replace(study, phases=tuple(phases), notes=(*study.notes, note))


def _demons(target: sitk.Image, moving: sitk.Image, field: sitk.Image | None) -> sitk.Image:
    demons = sitk.FastSymmetricForcesDemonsRegistrationFilter()
    demons.SetNumberOfIterations(5)
    demons.SetStandardDeviations([STIFFNESS_MM / 2 / spacing for spacing in target.GetSpacing()])
    if field is None:
        return demons.Execute(target, moving)
    return demons.Execute(target, moving, sitk.Resample(field, target, useNearestNeighborExtrapolator=True))


def _structure(phase: Image, spacing_mm: float) -> sitk.Image:
    """A coarse image of local light and dark, which contrast changes far less than it does the grey levels."""
    coarse = coarsened(phase, spacing_mm)
    values = np.maximum(coarse.array, 0)
    logs = np.log(values + 0.3 * values.mean() + np.finfo(np.float32).tiny)
    logs = ndimage.gaussian_filter(logs, spacing_mm / 2 * steps_per_mm(coarse))
    detail = logs - ndimage.gaussian_filter(logs, 2 * spacing_mm * steps_per_mm(coarse))
    return _to_itk(coarse.with_array(np.tanh(detail / 0.2)), phase)


def _to_itk(image: Image, grid: Image) -> sitk.Image:
    """In millimetres along the axes of `grid`, which need not be at right angles as ITK's must."""
    result = sitk.GetImageFromArray(image.array)
    result.SetSpacing(voxel_mm(image)[::-1].tolist())
    result.SetOrigin((grid.to_index(image.affine[:3, 3]) * voxel_mm(grid)[::-1]).tolist())
    return result
