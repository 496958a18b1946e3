from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from breastcad.errors import InputError
from breastcad.learning.decisions import Perceptron
from breastcad.learning.fitting import fit_classifier, fit_threshold, fit_views, predict
from breastcad.learning.linear import fit_fisher, fit_logistic
from breastcad.learning.oversampling import adasyn
from breastcad.learning.perceptron import jacobian, moved
from breastcad.learning.recipe import Recipe
from breastcad.learning.selection import relieff_weights
from breastcad.learning.statistics import auc, calibration
from breastcad.learning.svm import fit_plain_svm
from synthetic_samples import make_samples, ring_around_disc, shifted_classes

CLASSIFIERS = ["logistic", "additive", "fisher", "svm", "perceptron"]


def test_saved_decisions_agree_with_scikit_learn():
    samples = shifted_classes([1, -0.5, 0], share=0.3)
    x, y = samples.values, samples.malignant
    assert fit_logistic(x, y, 2.0)(x) == pytest.approx(
        LogisticRegression(C=0.5).fit(x, y).decision_function(x), abs=0.01
    )
    assert fit_fisher(x, y)(x) == pytest.approx(LinearDiscriminantAnalysis().fit(x, y).decision_function(x), abs=0.06)
    machine = SVC(gamma=0.1, class_weight="balanced").fit(x, y)
    assert fit_plain_svm(x, y)(x) == pytest.approx(machine.decision_function(x), abs=1e-6)


@pytest.mark.parametrize("classifier", ["additive", "svm", "perceptron"])
def test_curved_classifiers_learn_a_ring(classifier):
    fitted = fit_views(Recipe(("f0", "f1"), classifier=classifier, stiffness=0.1), ring_around_disc())
    unseen = ring_around_disc(seed=1)
    assert auc(unseen.malignant, predict(fitted, unseen)).value > 0.95


def test_svm_scores_are_calibrated():
    fitted = fit_views(Recipe(("f0", "f1"), classifier="svm"), shifted_classes([1, 1], 300, share=0.3))
    unseen = shifted_classes([1, 1], 3000, share=0.3, seed=1)
    assert calibration(unseen.malignant, predict(fitted, unseen)).expected_error < 0.05


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_contributions_add_up_to_the_log_odds_and_credit_the_telling_feature(classifier):
    samples = shifted_classes([2, 0, 0])
    fitted = fit_classifier(Recipe(samples.names, classifier=classifier), samples)
    contributions, baseline = fitted.contributions(samples.values), fitted.log_odds(fitted.scaling.mean[None])
    assert contributions.sum(axis=1) + baseline == pytest.approx(fitted.log_odds(samples.values))
    assert np.abs(contributions).mean(axis=0).argmax() == 0


def test_a_linear_contribution_is_weight_times_standard_score():
    samples = shifted_classes([1, -1])
    fitted = fit_classifier(Recipe(samples.names), samples)
    assert fitted.contributions(samples.values) == pytest.approx(
        fitted.scaling(samples.values) * fitted.decision.weights
    )


@pytest.mark.parametrize("classifier", ["logistic", "additive"])
def test_a_rising_feature_never_lowers_the_score(classifier):
    samples = shifted_classes([-1, -1])
    fitted = fit_classifier(Recipe(samples.names, classifier=classifier, rising=("f0",), falling=("f1",)), samples)
    sweep = np.linspace(-3, 3, 30)
    assert (np.diff(fitted.log_odds(np.outer(sweep, [1, 0]))) >= 0).all()
    assert np.diff(fitted.log_odds(np.outer(sweep, [0, 1]))).sum() < -1


@pytest.mark.parametrize("test", ["t-test", "wilcoxon"])
def test_each_group_gives_its_most_telling_feature(test):
    samples = shifted_classes([0, 1, -1, 0.2, 0], groups="aabbb")
    samples.values[:, 4] = 7
    assert fit_classifier(Recipe(samples.names, selection=test), samples).features == ("f1", "f2")


@pytest.mark.parametrize("selection", ["relieff", "forward"])
def test_searches_keep_the_telling_features(selection):
    samples = shifted_classes([0, 2, 0, 0, -2, 0, 0, 0, 0, 0])
    chosen = fit_classifier(Recipe(samples.names, selection=selection, classifier="fisher"), samples).features
    assert {"f1", "f4"} <= set(chosen)
    assert len(chosen) < 7


def test_relieff_by_hand():
    # Each case's nearest hit differs in the second feature alone, and its nearest miss in the first alone.
    corners = np.array([[0.0, 0], [0, 5], [1, 0], [1, 5]])
    assert relieff_weights(corners, np.array([False, False, True, True]), neighbours=1).tolist() == [1, -1]


def test_the_perceptrons_jacobian_matches_finite_differences():
    random = np.random.default_rng(0)
    network, values = Perceptron(random.normal(size=(4, 5)), random.normal(size=6)), random.normal(size=(7, 3))
    numerical = [
        (expit(moved(network, step)(values)) - expit(moved(network, -step)(values))) / 2e-6
        for step in 1e-6 * np.eye(26)
    ]
    assert jacobian(network, values) == pytest.approx(np.transpose(numerical), abs=1e-7)


@pytest.mark.parametrize("shift", [1, 50])
def test_adasyn_balances_overlapping_and_separate_classes(shift):
    samples = shifted_classes([shift, shift], share=0.1)
    values, malignant = adasyn(samples.values, samples.malignant, seed=0)
    assert malignant.mean() == pytest.approx(0.5, abs=0.03)
    assert np.array_equal(values[:200], samples.values)


def test_each_view_has_its_own_classifier_and_an_unknown_view_the_common_one():
    samples = shifted_classes([2, 2], views=np.tile(["CC", "MLO"], 100))
    samples.values[samples.views == "MLO", 0] *= -1
    fitted = fit_views(Recipe(samples.names, per_view=True), samples)
    assert fitted["CC"].decision.weights[0] > 1 > -1 > fitted["MLO"].decision.weights[0]
    unknown = replace(samples, views=np.full(200, "XCCL"))
    assert predict(fitted, unknown) == pytest.approx(expit(fitted[""].log_odds(samples.values)))


def test_a_case_far_outside_the_training_range_gets_no_score():
    fitted = fit_views(Recipe(("f0",)), shifted_classes([1]))
    near, far = predict(fitted, make_samples(np.array([[5.0], [50.0]]), [True, True]))
    assert near > 0.9
    assert np.isnan(far)


def test_the_clear_studies_threshold_leaves_most_unseen_normal_studies_unmarked():
    studies = np.concatenate([np.arange(40), np.arange(1960) % 200])
    training, unseen = (shifted_classes([2, 2], 2000, 0.02, seed, studies=studies, patients=studies) for seed in (0, 1))
    recipe = Recipe(training.names, threshold_rule="clear-studies")
    fitted = fit_views(recipe, training)
    marked = np.unique(studies[predict(fitted, unseen) >= fit_threshold(recipe, training, fitted)])
    assert 0.01 < np.sum(marked >= 40) / 160 < 0.1


def test_one_class_is_refused():
    with pytest.raises(InputError, match="two benign or two malignant"):
        fit_classifier(Recipe(("f0",)), shifted_classes([1], share=0))
