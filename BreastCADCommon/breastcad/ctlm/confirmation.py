"""The check that a study is CTLM, which shows one breast hanging free, blurred, with nothing of the chest."""

from itertools import combinations

import numpy as np
from scipy import ndimage

from breastcad.ctlm.volume import require_volume
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import UNKNOWN_SPACING, Array, Image, Mask, Study
from breastcad.imaging.air import with_clear_air
from breastcad.imaging.identity import BODY_LEVEL, block_means, names_other_organ, other_organ, require_modality
from breastcad.imaging.voxels import steps_per_mm, voxel_mm

WIDEST_BREAST_MM, NARROWEST_HEAD_MM = 250.0, 125.0
CUT_FACE, FILLED_FACE = 0.12, 0.45
"""The share of a face of the volume that tissue covers where it may cut through a body, and where it surely does."""
BASE_FACE = 0.55
"""A round breast that touches the sides of its field covers more than this of its widest slice."""
SHARP, BLURRED = 0.25, 0.15
"""Of fine detail to coarse. Real MRI has over 0.35, and scattered light seldom has 0.2."""

_BLOCK_MM = 5.0


def confirm(study: Study, request: Request) -> tuple[Study, Request]:
    # An export may call itself CT, and true CT is known by its units.
    require_modality(study, "a CTLM study", ("CT",))
    if names_other_organ(study):
        raise other_organ(study)
    if study.image.spacing_source == UNKNOWN_SPACING:
        return study, request
    require_volume(study.image)
    study = with_clear_air(study)
    image = study.image
    coarse = block_means(image, _BLOCK_MM)
    smooth = ndimage.uniform_filter(coarse.array, 3)
    air, bright = np.percentile(smooth, (10, 99))
    level = air + BODY_LEVEL * (bright - air)
    body = smooth > level
    if _shows_more_than_a_breast(image, coarse, level, body):
        raise InputError(
            "The image is bright up to its edges, as an MRI or a negative is; check the file and its spacing, "
            "and export the CTLM slices with dark air and no frame."
        )
    if _is_head(body, coarse) and _sharpness(image) > BLURRED:
        raise InputError("The image shows a round body on a neck, as an MRI of a head does; give a CTLM study.")
    return study, request


def _shows_more_than_a_breast(image: Image, coarse: Image, level: float, body: Mask) -> bool:
    faces = (ndimage.uniform_filter(coarse.array.take(end, axis), 3) for axis in range(3) for end in (0, -1))
    # The first and last slices may both cut the breast. A third face only touches it, where the margin is narrow.
    *_, third, _, first = sorted(np.mean(face > level) for face in faces)
    if third > FILLED_FACE or (third > CUT_FACE and first < BASE_FACE and _sharpness(image) > SHARP):
        return True
    return bool(first > CUT_FACE and _extents_mm(body, coarse).max() > WIDEST_BREAST_MM)


def _is_head(body: Mask, coarse: Image) -> bool:
    """Whether it is large, runs out of the field, and is widest far from its ends. A breast is widest at the chest."""
    profiles = [body.mean(axis=axes) for axes in combinations(range(3), 2)]
    is_cut = max(areas[[0, -1]].max() for areas in profiles) > CUT_FACE
    if not is_cut or _extents_mm(body, coarse).min() < NARROWEST_HEAD_MM:
        return False
    return all(0.25 < areas[areas > 0].argmax() / np.count_nonzero(areas) < 0.75 for areas in profiles)


def _extents_mm(body: Mask, coarse: Image) -> Array:
    if not body.any():
        return np.zeros(3)
    return np.ptp(np.percentile(np.argwhere(body), (0.5, 99.5), axis=0), axis=0) * voxel_mm(coarse)


def _sharpness(image: Image) -> float:
    """Only the detail that neighbouring slices share counts, since noise is fine too."""
    middle = len(image.array) // 2
    slices = image.array[max(middle - 4, 0) : middle + 4].astype(np.float32)
    blurred = [ndimage.gaussian_filter(slices, mm * steps_per_mm(image)[1:], axes=(1, 2)) for mm in (0.7, 1.5, 3, 6)]
    fine, coarse = (np.vdot(band[1:], band[:-1]) for band in (blurred[0] - blurred[1], blurred[2] - blurred[3]))
    return float(fine / coarse) if coarse > 0 else 0.0
