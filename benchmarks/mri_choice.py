"""The procedure that chooses the default MRI recipe. The benchmark runs it inside each fold, and then on all patients.

The kinetic features were developed on the patients of `is_development` alone, without their labels.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from sklearn.metrics import roc_auc_score

from breastcad.image import Array, Mask, Region, Study
from breastcad.learning.fitting import fit_threshold, fit_views, predict, usable
from breastcad.learning.folds import Fold, cross_validate, k_fold
from breastcad.learning.recipe import Recipe
from breastcad.learning.samples import Samples
from breastcad.mri import choose_phases
from breastcad.mri.interior import Interior
from breastcad.mri.standard_curves import SMOOTHING_MM, enhancing_share, standard_signals

KINETICS = ("standard_persistent_share", "plain_persistent_share", "low_ser_share")
"""The last two are the alternatives of `other_kinetics`."""
TOLERANCE = 0.05
STEADY_SHARE = 0.9
AUC_PER_STEADY_SHARE = 0.2
"""To fall five points short of `STEADY_SHARE` is as bad as to lose 0.01 of AUC."""


def is_development(count: int) -> Mask:
    """Every third patient, in the table's order."""
    return np.arange(count) % 3 == 0


def other_kinetics(study: Study, region: Region) -> dict[str, float]:
    """The share that keeps enhancing, with less smoothing and no weights; and the share with an SER under 0.9."""
    phases = choose_phases(study)
    _, early, late = standard_signals(study, phases, Interior(region, study.image))
    plain = np.mean(late > 1.1 * early)
    baseline, *signals = standard_signals(study, phases, Interior(region, study.image, SMOOTHING_MM))
    early, late = signals - baseline
    return {"plain_persistent_share": plain, "low_ser_share": enhancing_share(early < 0.9 * late, early + late)}


def candidates() -> list[Recipe]:
    """Size and one kinetic feature; with or without the margin; straight or bent lines; light or firm shrinkage."""
    return [
        Recipe(
            features=("capped_diameter_mm", *margin, kinetics),
            classifier=classifier,
            penalty=penalty,
            stiffness=1.0,
            rising=("capped_diameter_mm", *margin),
            falling=(kinetics,),
        )
        for kinetics, margin, classifier, penalty in product(
            KINETICS, ((), ("margin_roughness_mm",)), ("logistic", "additive"), (3.0, 10.0)
        )
    ]


def choose(training: Samples, rescanned: Sequence[Samples], smooth_persistent: Samples) -> Recipe:
    """The best by inner cross-validation, of those that call no smooth, persistent mass suspicious.

    `rescanned` holds the training lesions under other protocols.
    """
    folds = k_fold(training.patients, training.malignant, 5)

    def is_safe(recipe: Recipe) -> bool:
        fitted = fit_views(recipe, training.take(usable(recipe, training)))
        return bool(np.all(predict(fitted, smooth_persistent) < fit_threshold(recipe, training, fitted)))

    def merit(recipe: Recipe) -> float:
        scores = cross_validate(partial(held_out_scores, recipe, training, [training, *rescanned]), folds)[0]
        auc = np.mean([roc_auc_score(training.malignant, column) for column in scores.T])
        steady = np.mean(np.abs(scores[:, 1:] - scores[:, :1]) <= TOLERANCE)
        return float(auc - AUC_PER_STEADY_SHARE * max(STEADY_SHARE - steady, 0))

    return max(filter(is_safe, candidates()), key=merit)


def held_out_scores(recipe: Recipe, training: Samples, tested: list[Samples], fold: Fold) -> Array:
    """A column for each of `tested`. A lesion with no score counts as 0, so that none is left out."""
    fitted = fit_views(recipe, training.take(fold.train & usable(recipe, training)))
    return np.column_stack([np.nan_to_num(predict(fitted, each.take(fold.test))) for each in tested])
