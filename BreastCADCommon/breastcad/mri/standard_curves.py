"""Each voxel's signal at standard times, so that three phases or nine, whenever taken, give one answer.

Lesions' curves differ in little but their height and how soon they rise, so each is close to a weighted sum of one fast
curve and one slow curve. Two post-contrast phases fix the two weights, and more phases steady them.
"""

import numpy as np
from numpy.typing import ArrayLike

from breastcad.image import Array, Region, Study
from breastcad.mri.interior import Interior
from breastcad.mri.phases import EARLY_S, LATE_S, Phases, middles_s

STANDARD_TIMES_S = (120.0, 450.0)
"""The end of BI-RADS's initial phase, and the late phase of I-SPY."""
SMOOTHING_MM = 2.0
"""Wider than the motion that is left between phases."""
PLATEAU_PERCENT = 10.0
STRONGEST_SHARE = 0.4
"""The part of a lesion that stands for the region a reader would draw on its brightest enhancement."""
PAUSE_S = 30.0
"""The usual wait from the injection to the start of the next phase, for studies that do not record it."""
_FAST_UPTAKE_S, _WASHOUT_S, _SLOW_UPTAKE_S = 35.0, 2000.0, 120.0
_NEAR_LOG_TIME = 0.5
"""Phases count the less, the further they are from a standard time."""
_USUAL_CURVE = 0.1 * np.array([1.1, -1])
"""A faint pull towards a late rise 1.1 times the early one, which tells only where the phases are badly placed."""


def standard_features(study: Study, phases: Phases, region: Region) -> dict[str, float]:
    """The delayed phase of a lesion, for a study that has a late phase."""
    baseline, early, late = standard_signals(study, phases, Interior(region, study.image, SMOOTHING_MM))
    changes = 100 * np.divide(late - early, early, out=np.zeros_like(early), where=early > 0)
    strongest = early - baseline >= np.percentile(early - baseline, 100 * (1 - STRONGEST_SHARE))
    return {
        "standard_persistent_share": enhancing_share(changes > PLATEAU_PERCENT, (early + late) / 2 - baseline),
        "delayed_change_percent": float(changes[strongest].mean()),
    }


def enhancing_share(chosen: Array, rises: Array) -> float:
    """Voxels count by the square of their rise, so the dim ones that another outline would leave out hardly do."""
    weights = np.maximum(rises, 0) ** 2
    return float(np.average(chosen, weights=weights if weights.any() else None))


def standard_signals(study: Study, phases: Phases, interior: Interior) -> tuple[Array, Array, Array]:
    """Each voxel's signal before contrast, and at the two standard times."""
    assert phases.pre is not None
    times_s = _times_since_injection_s(study, phases)
    baseline = interior.signal(study.phases[phases.pre])
    rises = np.stack([interior.signal(study.phases[index]) - baseline for index in times_s])
    early, late = baseline + _to_standard_times(np.array([*times_s.values()])) @ rises
    return baseline, early, late


def _times_since_injection_s(study: Study, phases: Phases) -> dict[int, float]:
    """By phase, for those that are fitted. With no usable times, the early and late phases are taken to be on time."""
    assert phases.pre is not None
    assert phases.late is not None
    if study.times_s is None or not phases.pre < phases.early < phases.late:
        return {phases.early: EARLY_S, phases.late: LATE_S}
    since = middles_s(study, phases.pre) + (0 if study.timed_from_injection else PAUSE_S)
    return {index: max(since[index], 1.0) for index in range(phases.pre + 1, len(since))}


def _to_standard_times(times_s: Array) -> Array:
    """The matrix from the rises at these times to those at the standard ones, by weighted least squares."""
    nearness = np.exp(-0.5 * (np.log(times_s[:, None] / STANDARD_TIMES_S) / _NEAR_LOG_TIME) ** 2).sum(axis=1)
    design = _curves(times_s) @ np.linalg.inv(_curves(STANDARD_TIMES_S))
    return np.linalg.pinv(np.vstack([design * nearness[:, None], _USUAL_CURVE]))[:, :-1] * nearness


def _curves(times_s: ArrayLike) -> Array:
    """A row for each time, with the fast curve's rise and the slow one's."""
    fast, kept, slow = (np.exp(-np.divide(times_s, each)) for each in (_FAST_UPTAKE_S, _WASHOUT_S, _SLOW_UPTAKE_S))
    return np.column_stack([(1 - fast) * kept, 1 - slow])
