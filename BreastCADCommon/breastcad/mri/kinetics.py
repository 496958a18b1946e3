"""How a lesion takes up and loses contrast. S0, S1 and S2 are the pre-contrast, early and late signals."""

import numpy as np

from breastcad.findings import LabelMap
from breastcad.image import Array, Mask, Region, Study
from breastcad.mri.phases import Phases

CURVE_COLOURS = {"persistent": (40, 110, 255), "plateau": (255, 220, 0), "washout": (235, 30, 30)}
DELAYED_RULE = "delayed phase: persistent if S2 > 1.1 S1, washout if S2 < 0.9 S1, else plateau"
WORST_SHARE = 0.05
"""A type of curve must hold this share of a lesion to count as its worst, since noise gives a few voxels of each."""
SER_LIMIT = 10.0
FTV_MARGIN_MM = 3.0


def enhancement_curve(study: Study, phases: Phases, region: Region) -> tuple[float, ...]:
    """The rise of the region's mean signal in each phase, in percent of S0."""
    means = [phase.array[region.box][region.mask].mean(dtype=float) for phase in study.phases]
    if phases.pre is None or means[phases.pre] <= 0:
        return ()
    return tuple(float(100 * (mean / means[phases.pre] - 1)) for mean in means)


def kinetic_features(study: Study, phases: Phases, region: Region) -> dict[str, float]:
    """Those that the study has enough phases for."""
    curve = enhancement_curve(study, phases, region)
    if not curve:
        return {}
    early = curve[phases.early]
    features = {"pe_percent": early}
    if phases.late is not None:
        late = curve[phases.late]
        features["ser"] = min(max(early, 0) / late, SER_LIMIT) if late > 0 else SER_LIMIT * (early > 0)
        types = curve_types(study, phases, region)
        features |= {f"{name}_share": np.count_nonzero(mask) / region.voxel_count for name, mask in types.items()}
        if min(study.image.size) > 1:
            box = region.padded_box(study.image, FTV_MARGIN_MM)
            signals = (
                study.phases[index].array[box].astype(float) for index in (phases.pre or 0, phases.early, phases.late)
            )
            features["ftv_mm3"] = np.count_nonzero(functional_tumour(*signals)) * study.image.voxel_volume_mm3
    return {name: float(value) for name, value in features.items()}


def curve_words(features: dict[str, float]) -> dict[str, str]:
    """The predominant and the worst type of curve, from `kinetic_features`."""
    if "washout_share" not in features:
        return {}
    shares = {name: features[f"{name}_share"] for name in reversed(CURVE_COLOURS)}
    return {
        "predominant_curve": max(shares, key=shares.__getitem__),
        "worst_curve": next(name for name, share in shares.items() if share >= WORST_SHARE),
    }


def curve_types(study: Study, phases: Phases, region: Region) -> dict[str, Mask]:
    """The region's voxels by `DELAYED_RULE`, as masks over its box."""
    assert phases.late is not None
    early, late = (study.phases[index].array[region.box].astype(float) for index in (phases.early, phases.late))
    persistent = 10 * late > 11 * early
    washout = ~persistent & (10 * late < 9 * early)
    types = {"persistent": persistent, "plateau": ~persistent & ~washout, "washout": washout}
    return {name: mask & region.mask for name, mask in types.items()}


def curve_map(study: Study, phases: Phases, regions: list[Region]) -> LabelMap:
    """Every lesion's voxels, coloured by their type of curve."""
    corner = np.min([region.corner for region in regions], axis=0)
    box = tuple(slice(start, max(region.box[axis].stop for region in regions)) for axis, start in enumerate(corner))
    masks = {name: np.zeros([part.stop - part.start for part in box], dtype=bool) for name in CURVE_COLOURS}
    for region in regions:
        place = tuple(
            slice(part.start - start, part.stop - start) for part, start in zip(region.box, corner, strict=True)
        )
        for name, mask in curve_types(study, phases, region).items():
            masks[name][place] |= mask
    classes = {name: Region.from_mask(mask, corner) for name, mask in masks.items()}
    return LabelMap(f"Kinetics ({DELAYED_RULE})", classes, CURVE_COLOURS)


def functional_tumour(pre: Array, early: Array, late: Array) -> Mask:
    """The voxels of a box that the I-SPY functional tumour volume counts."""
    passing = (pre >= 0.6 * np.percentile(pre, 95)) & (pre > 0) & (100 * (early - pre) >= 70 * pre)
    in_cube = np.pad(passing, 1).astype(np.uint8)
    for _ in range(3):
        in_cube = np.moveaxis(in_cube[:-2] + in_cube[1:-1] + in_cube[2:], 0, -1)
    return passing & (in_cube - passing >= 4) & (late >= pre)
