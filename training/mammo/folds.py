"""Which patients are held out. The benchmarks read this too, so it needs no PyTorch."""

import hashlib

FOLDS = 5
HELD_OUT = 0
"""The fold that the documented figures come from. Recipes are compared on the others."""


def fold_of(patient: str) -> int:
    return int(hashlib.sha256(patient.encode()).hexdigest(), 16) % FOLDS
