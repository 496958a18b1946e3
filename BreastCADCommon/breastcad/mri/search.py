"""From the network's detections to the outlines that a search lists."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from breastcad.findings import Progress
from breastcad.image import Region
from breastcad.imaging.morphology import filled, grown, large_parts
from breastcad.imaging.voxels import corner_of, slice_axis, steps_per_mm
from breastcad.mri.detection import MapPart
from breastcad.mri.outline import MARGIN_MM, outline_mass
from breastcad.mri.phases import Contrast
from breastcad.pipeline.stages import Candidate

MOST_FINDINGS = 5
LEAST_FIRST_CONFIDENCE = 0.2
LEAST_FURTHER_CONFIDENCE = 0.35
"""To miss a study's only lesion is worse than to miss a second one."""
_SAME_LESION = 0.2
"""Outlines that share this much of the smaller one are not both listed."""
_LEAST_COVERED = 0.5
"""If the segmenter's outline holds less of the detected tissue, the lesion is no single mass."""
_LEAST_DETECTED = 0.3
"""If less of its outline was detected, it has run into gland."""


def outlined(
    detections: Sequence[MapPart], contrast: Contrast, segmenter: str, known: Sequence[Region], progress: Progress
) -> list[Candidate]:
    """The likely detections apart from the `known` outlines, in their order."""
    likely = detections[: listed_count([each.confidence for each in detections])]
    candidates: list[Candidate] = []
    taken = list(known)
    roughs = [_enhancing(each.region(contrast.image), contrast) for each in likely]
    for index, (detection, rough) in enumerate(zip(likely, roughs, strict=True)):
        progress(index / len(likely), "Outlining")
        if not rough.voxel_count or any(_same(rough, other) for other in taken):
            continue
        # A mass gets the outline that a click would, and so the same score.
        core = detection.core(contrast.image)
        mass = outline_mass(contrast, core, segmenter)
        detected = sum(map(mass.overlap, roughs))  # The network may mark a large mass in pieces.
        fits = (
            mass.overlap(rough) >= _LEAST_COVERED * rough.voxel_count and detected >= _LEAST_DETECTED * mass.voxel_count
        )
        region = mass if fits and not any(_same(mass, other) for other in taken) else rough
        taken.append(region)
        candidates.append(Candidate(core, detection.confidence, region))
    return candidates


def listed_count(confidences: Sequence[float]) -> int:
    """How many of these detections are listed, given the surest first."""
    further = sum(confidence >= LEAST_FURTHER_CONFIDENCE for confidence in confidences[1:MOST_FINDINGS])
    return 1 + further if len(confidences) and confidences[0] >= LEAST_FIRST_CONFIDENCE else 0


def _enhancing(region: Region, contrast: Contrast) -> Region:
    """The voxels in and beside a detection that are nearer to its own brightness than to that of its surroundings."""
    if not region.voxel_count:
        return region
    image = contrast.image
    box, steps = region.padded_box(image, MARGIN_MM), steps_per_mm(image)
    values, mask = ndimage.gaussian_filter(contrast.window(box).array, 0.6 * steps), region.within(box)
    dark = np.percentile(values[~mask] if not mask.all() else values, 30)
    bright = grown(mask, steps, MARGIN_MM / 2) & (values > (np.percentile(values[mask], 75) + dark) / 2)
    return Region.from_mask(large_parts(filled(bright, slice_axis(image)), 0.02), corner_of(box))


def _same(one: Region, other: Region) -> bool:
    return one.overlap(other) > _SAME_LESION * min(one.voxel_count, other.voxel_count)
