"""How a lesion takes up and loses contrast. S0, S1 and S2 are the pre-contrast, early and late signals."""

import numpy as np

from breastcad.findings import LabelMap
from breastcad.image import Array, Mask, Region, Study
from breastcad.imaging.regions import union
from breastcad.mri.phases import Phases

CURVE_COLOURS = {"persistent": (40, 110, 255), "plateau": (255, 220, 0), "washout": (235, 30, 30)}
DELAYED_RULE = "delayed phase: persistent if S2 > 1.1 S1, washout if S2 < 0.9 S1, else plateau"
WORST_SHARE = 0.05
"""A type of curve must hold this share of a lesion to count as its worst, since noise gives a few voxels of each."""
SER_LIMIT = 10.0


def kinetics_notes(study: Study, phases: Phases) -> list[str]:
    """Which phases were used, and what they leave unknown."""
    if phases.pre is None:
        return ["One post-contrast phase was analysed, so there are no kinetics."]
    used = f"Phases used, counted from 0: {phases}."
    if study.grey_scale_problem:
        return [used, f"Kinetics are withheld. {study.grey_scale_problem}"]
    if phases.late is None:
        return [used, "With one post-contrast phase, the only kinetic figure is the early enhancement."]
    return [used, f"Curve types follow the {DELAYED_RULE}. SER is a different test, and can disagree."]


def enhancement_curve(study: Study, phases: Phases, region: Region) -> tuple[float, ...]:
    """The rise of the region's mean signal in each phase, in percent of S0; empty if the phases cannot tell."""
    means = [phase.array[region.box][region.mask].mean(dtype=float) for phase in study.phases]
    if phases.pre is None or study.grey_scale_problem or means[phases.pre] <= 0:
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
        types = _curve_types_in(region, study, phases)
        features |= {f"{name}_share": np.count_nonzero(mask) / region.voxel_count for name, mask in types.items()}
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


def curve_types(early: Array, late: Array) -> dict[str, Mask]:
    """Signals by `DELAYED_RULE`."""
    early, late = early.astype(float), late.astype(float)
    persistent = 10 * late > 11 * early
    washout = ~persistent & (10 * late < 9 * early)
    return {"persistent": persistent, "plateau": ~persistent & ~washout, "washout": washout}


def curve_map(study: Study, phases: Phases, regions: list[Region]) -> LabelMap:
    """Every lesion's voxels, coloured by their type of curve."""
    lesions = union(regions)
    types = _curve_types_in(lesions, study, phases)
    classes = {name: Region.from_mask(mask, lesions.corner) for name, mask in types.items()}
    return LabelMap(f"Kinetics ({DELAYED_RULE})", classes, CURVE_COLOURS)


def _curve_types_in(region: Region, study: Study, phases: Phases) -> dict[str, Mask]:
    """As masks over the region's box."""
    assert phases.late is not None
    types = curve_types(*(study.phases[index].array[region.box][region.mask] for index in (phases.early, phases.late)))
    return {name: scattered(chosen, region.mask) for name, chosen in types.items()}


def scattered(chosen: Mask, among: Mask) -> Mask:
    """From a value for each voxel of `among` back to a mask like it."""
    mask = np.zeros_like(among)
    mask[among] = chosen
    return mask
