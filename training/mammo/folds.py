"""Which patients serve what. The benchmarks read this too, so it needs no PyTorch."""

import hashlib

FOLDS = 5
HELD_OUT = 0
"""The fold that the documented figures come from. It takes part in no fit and no choice."""
CALIBRATION = 1
"""The fold on which recipes are compared, thresholds are set and the score's weights are fitted."""


def fold_of(patient: str) -> int:
    return int(hashlib.sha256(patient.encode()).hexdigest(), 16) % FOLDS


def trains_networks(patient: str) -> bool:
    return fold_of(patient) not in (HELD_OUT, CALIBRATION)
