"""The check that a study is CTLM, which shows one breast hanging free, with nothing of the chest."""

import numpy as np

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import UNKNOWN_SPACING, Image, Mask, Study
from breastcad.imaging.identity import block_means, body_mask, names_other_organ, other_organ, require_modality

WIDEST_BREAST_MM = 260.0

_BLOCK_MM = 5.0
_CUT_FACE = 0.12
"""The share of a face of the volume that tissue covers where the face cuts through a body."""


def confirm(study: Study, request: Request) -> tuple[Study, Request]:
    # An export may call itself CT, and true CT is known by its units.
    require_modality(study, "a CTLM study", ("CT",))
    if names_other_organ(study):
        raise other_organ(study)
    if study.image.spacing_source == UNKNOWN_SPACING or min(study.image.size) < 3:
        return study, request
    coarse = block_means(study.image, _BLOCK_MM)
    body = body_mask(coarse.array)
    faces = [body.take(end, axis).mean() > _CUT_FACE for axis in range(3) for end in (0, -1)]
    # The first and last slices may both cut the breast. A third face does not.
    if sum(faces) > 2 or (any(faces) and _width_mm(body, coarse) > WIDEST_BREAST_MM):
        raise InputError(
            "The image is no CTLM study, since its tissue runs on past the edges as in an MRI; "
            "check the file and its spacing, and export the slices with no frame."
        )
    return study, request


def _width_mm(body: Mask, coarse: Image) -> float:
    ends = np.percentile(np.argwhere(body), (0.5, 99.5), axis=0)
    return float(np.max(np.ptp(ends, axis=0) * coarse.spacing_mm[::-1]))
