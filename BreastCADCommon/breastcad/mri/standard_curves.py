"""Each voxel's curve at standard times, so that three phases or nine, whenever taken, give one answer.

The Tofts model has two unknowns, an amplitude and the rate k_ep, so two post-contrast phases fix it and more phases
steady it. It serves only to interpolate: the signal is taken to be proportional to the concentration.
"""

import numpy as np
from numpy.typing import ArrayLike

from breastcad.image import Array, Study
from breastcad.mri.interior import Interior
from breastcad.mri.phases import EARLY_S, LATE_S, Phases, middles_s

STANDARD_TIMES_S = (120.0, 450.0)
"""The end of BI-RADS's initial phase, and the late phase of I-SPY."""
PLATEAU_PERCENT = 10.0
STRONGEST_SHARE = 0.4
"""The part of a lesion that stands for the region a reader would draw on its brightest enhancement."""
PAUSE_S = 30.0
"""The usual wait from the injection to the start of the next phase, for studies that do not record it."""
LATEST_S = 720.0
"""Later phases would outweigh the standard times, and the model follows them poorly."""
_RATES_PER_MIN = np.geomspace(0.02, 4, 128)[:, None]
_PLASMA = ((36.0, 4.9), (13.0, 0.08))
"""The amplitude and the decay per minute of each term of a population's plasma curve."""


def standard_features(study: Study, phases: Phases, interior: Interior) -> dict[str, float]:
    """The delayed phase of a lesion, for a study that has a late phase."""
    baseline, early, late = standard_signals(study, phases, interior)
    changes = np.divide(late - early, early, out=np.zeros_like(early), where=early > 0)
    strongest = early - baseline >= np.percentile(early - baseline, 100 * (1 - STRONGEST_SHARE))
    return {
        "standard_persistent_share": float(np.mean(100 * changes > PLATEAU_PERCENT)),
        "delayed_change_percent": float(100 * changes[strongest].mean()),
    }


def standard_signals(study: Study, phases: Phases, interior: Interior) -> tuple[Array, Array, Array]:
    """Each voxel's signal before contrast, and at the two standard times."""
    assert phases.pre is not None
    times_s = _times_since_injection_s(study, phases)
    baseline = interior.signal(study.phases[phases.pre])
    rises = np.column_stack([interior.signal(study.phases[index]) - baseline for index in times_s])
    shapes = _tofts([*times_s.values()])
    lengths = np.linalg.norm(shapes, axis=1, keepdims=True)
    shapes, standard = (shapes / lengths).astype(np.float32), _tofts(STANDARD_TIMES_S) / lengths
    best = np.concatenate([(part @ shapes.T).argmax(axis=1) for part in np.array_split(rises, len(rises) // 10**4 + 1)])
    amplitudes = np.maximum((rises * shapes[best]).sum(axis=1), 0)
    early, late = baseline + amplitudes * standard[best].T
    return baseline, early, late


def _times_since_injection_s(study: Study, phases: Phases) -> dict[int, float]:
    """By phase, for those that are fitted. With no usable times, the early and late phases are taken to be on time."""
    assert phases.pre is not None
    assert phases.late is not None
    times = study.times_s
    if times is None or not phases.pre < phases.early < phases.late:
        return {phases.early: EARLY_S, phases.late: LATE_S}
    since = middles_s(study, phases.pre) + (0 if study.timed_from_injection else PAUSE_S)
    later, chosen = range(phases.pre + 1, len(times)), (phases.early, phases.late)
    return {index: max(since[index], 1.0) for index in later if index in chosen or 0 < since[index] <= LATEST_S}


def _tofts(times_s: ArrayLike) -> Array:
    """A row for each rate, and a column for each time."""
    minutes, rates = np.divide(times_s, 60), _RATES_PER_MIN
    terms = [size * (np.exp(-decay * minutes) - np.exp(-rates * minutes)) / (rates - decay) for size, decay in _PLASMA]
    return rates * np.sum(terms, axis=0)
