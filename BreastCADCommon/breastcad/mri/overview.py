"""What a reader reports of each breast as a whole: its gland, its background enhancement and the extent of disease."""

from collections.abc import Sequence

import numpy as np

from breastcad.findings import Finding
from breastcad.image import Array, Mask, Side, Study
from breastcad.mri.landmarks import Landmarks
from breastcad.mri.measurements import diameters_mm, side_at
from breastcad.mri.parenchyma import Parenchyma

PREFIXES: dict[Side | None, str] = {"L": "left", "R": "right", None: "breast"}
"""Of the measurements' names. Where sides are unknown, all that is shown counts as one breast."""
LEAST_CONFIDENCE = 0.5
"""A finding that is more likely not a lesion does not widen the extent."""


def breast_measurements(
    findings: Sequence[Finding], study: Study, parenchyma: Parenchyma | None, anatomy: Landmarks | None
) -> dict[str, float | str]:
    lesions = [each for each in findings if each.region.voxel_count and each.confidence >= LEAST_CONFIDENCE]
    by_side: dict[Side | None, dict[str, float | str]] = {}
    if parenchyma:
        gland = parenchyma.without([study.image.to_physical(each.region.points) for each in lesions])
        by_side = {side: gland.figures(part) for side, part in _breasts(gland, study, anatomy).items()}
    foci: dict[Side | None, list[Finding]] = {}
    for lesion in lesions:
        centre_mm = study.image.to_physical(lesion.region.centroid)
        foci.setdefault(side_at(centre_mm, study, anatomy) if anatomy else None, []).append(lesion)
    for side, own in foci.items():
        if len(own) > 1:
            by_side.setdefault(side, {})["extent_mm"] = diameters_mm([each.region for each in own], study.image)[0]

    named = {f"{PREFIXES[side]}_{name}": value for side, own in by_side.items() for name, value in own.items()}
    categories = [str(own["gland"]) for own in by_side.values() if "gland" in own]
    return named | ({"breast_density": max(categories)} if categories else {})


def _breasts(parenchyma: Parenchyma, study: Study, anatomy: Landmarks | None) -> dict[Side | None, Mask]:
    """Two breasts are parted halfway between their nipples."""
    if anatomy is None or len(anatomy.nipples) == 1:
        return {side_at(anatomy.nipples[0], study, anatomy) if anatomy else None: parenchyma.breast}
    right, left = anatomy.nipples
    leftwards: Array = (left - right) / np.linalg.norm(left - right)
    is_left = parenchyma.along_mm(leftwards) > leftwards @ (left + right) / 2
    return {"R": ~is_left, "L": is_left}
