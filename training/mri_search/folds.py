"""Which cases each network is kept from seeing."""

STUDY_FOLDS = (
    ("nact-06", "uta11-00c862f7", "uta4-p1"),
    ("uta11-4ba9eb9a", "uta11-6668654d", "uta4-p3"),
    ("uta11-6e4da81a", "uta4-p2", "uta-dce"),
)
FOLDS = len(STUDY_FOLDS)
NETWORKS = (*(f"fold-{fold}" for fold in range(FOLDS)), "shipped")


def fold_of_study(name: str) -> int:
    return next(fold for fold, names in enumerate(STUDY_FOLDS) if name in names)


def fold_of_patient(number: int) -> int:
    """The fold of a patient of mri-series or mri-shapes, by their place in that set, counted from 0."""
    return number % FOLDS
