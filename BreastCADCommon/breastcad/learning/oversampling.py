"""Balancing the classes."""

from breastcad.image import Array, Mask

NEIGHBOURS = 5


def adasyn(values: Array, malignant: Mask, seed: int) -> tuple[Array, Mask]:
    """Add synthetic cases of the rarer class, most of them where it is hardest to learn."""
    from imblearn.over_sampling import ADASYN, SMOTE

    rarer, commoner = sorted((int(malignant.sum()), int((~malignant).sum())))
    # ADASYN rounds each case's quota, and fails when all round to zero.
    if rarer < 2 or commoner < 1.5 * rarer + 1:
        return values, malignant
    neighbours = min(NEIGHBOURS, rarer - 1)
    try:
        return ADASYN(n_neighbors=neighbours, random_state=seed).fit_resample(values, malignant)
    except RuntimeError:
        # The classes lie so far apart that no case is harder than another, which leaves ADASYN equal to SMOTE.
        return SMOTE(k_neighbors=neighbours, random_state=seed).fit_resample(values, malignant)
