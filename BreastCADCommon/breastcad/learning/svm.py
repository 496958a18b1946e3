"""Fitting a support vector machine to standardised features."""

from functools import partial
from itertools import product

from breastcad.image import Array, Mask
from breastcad.learning.decisions import Kernel
from breastcad.learning.inner import held_out_log_odds, inner_folds
from breastcad.learning.linear import fit_logistic
from breastcad.learning.samples import Samples
from breastcad.learning.statistics import plain_auc

COSTS = (0.3, 1.0, 3.0, 10.0)
GAMMA_SCALES = (0.1, 0.3, 1.0)
CALIBRATION_PENALTY = 0.5


def fit_plain_svm(values: Array, malignant: Mask, cost: float = 1.0, gamma_scale: float = 0.3) -> Kernel:
    """An SVM whose output is a margin, not yet log-odds. Its gamma is `gamma_scale` over the number of features."""
    from sklearn import config_context  # Slow to import, and the other classifiers do without it.
    from sklearn.svm import SVC

    gamma = gamma_scale / values.shape[1]
    # The subset search fits thousands of these, and the checks take longer than the fit.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=cost, gamma=gamma, class_weight="balanced").fit(values, malignant)
    return Kernel(machine.support_vectors_, machine.dual_coef_[0], float(machine.intercept_[0]), gamma)


def fit_svm(samples: Samples, seed: int) -> Kernel:
    """Tune by inner cross-validation, and calibrate on the same held-out margins (Platt's method)."""
    folds = inner_folds(samples, seed)
    fitters = [partial(fit_plain_svm, cost=cost, gamma_scale=value) for cost, value in product(COSTS, GAMMA_SCALES)]
    trials = [(fit, held_out_log_odds(fit, samples, folds)) for fit in fitters]
    fit, margins = max(trials, key=lambda trial: plain_auc(samples.malignant, trial[1]))
    platt = fit_logistic(margins[:, None], samples.malignant, CALIBRATION_PENALTY)
    # A negative slope means that nothing was learned, not that the machine should be read backwards.
    slope, machine = max(float(platt.weights[0]), 0.0), fit(samples.values, samples.malignant)
    return Kernel(machine.support, slope * machine.weights, slope * machine.intercept + platt.intercept, machine.gamma)
