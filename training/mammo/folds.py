"""Which patients serve what. The benchmarks read this too, so it needs no PyTorch."""

import hashlib

FOLDS = 5
HELD_OUT = 0
"""The fold that the documented figures come from. It takes part in no choice."""
CALIBRATION = 1
"""The fold on which recipes are compared, thresholds are set and the score's weights are fitted."""
ROUNDS = {"first": (2, 3, 4), "measured": (CALIBRATION,), "shipped": (HELD_OUT,)}
"""The folds that each round of training adds. A fold has done its other job before the networks learn from it."""


def fold_of(patient: str) -> int:
    return int(hashlib.sha256(patient.encode()).hexdigest(), 16) % FOLDS
