import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

from breastcad.errors import InputError
from breastcad.image import Region
from breastcad.learning.statistics import (
    area_agreement,
    box_iou,
    calibration,
    confusion,
    froc,
    froc_intervals,
    overlap,
    predictive_values,
    region_box,
)


def test_confusion_counts_and_wilson_intervals():
    truth, called = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [77, 1, 11, 31], axis=1)
    result = confusion(truth, called)
    assert (result.true_positives, result.false_negatives) == (77, 1)
    assert (result.false_positives, result.true_negatives) == (11, 31)
    shares = (result.sensitivity.value, result.specificity.value, result.accuracy.value)
    assert shares == pytest.approx((0.987, 0.738, 0.9), abs=5e-4)
    assert (result.specificity.low, result.specificity.high) == pytest.approx(
        binomtest(31, 42).proportion_ci(method="wilson")
    )


def test_two_views_that_always_agree_count_as_one_patient():
    called = np.arange(20) < 15
    twice = confusion(np.ones(40), np.tile(called, 2), np.tile(np.arange(20), 2))
    assert twice.sensitivity.low == pytest.approx(confusion(np.ones(20), called).sensitivity.low)
    assert twice.specificity is None


def test_calibration_bins_by_hand():
    result = calibration([0, 0, 0, 1, 1, 0, 1], [0.1, 0.1, 0.2, 0.2, 1.0, 0.8, np.nan], bin_count=2)
    assert np.array([(b.count, b.mean_score, b.malignant_share) for b in result.bins]) == pytest.approx(
        np.array([(4, 0.15, 0.25), (2, 0.9, 0.5)])
    )
    assert result.expected_error == pytest.approx((4 * 0.1 + 2 * 0.4) / 6)
    assert result.brier_score == pytest.approx((0.01 + 0.01 + 0.04 + 0.64 + 0 + 0.64) / 6)


def test_calibration_finds_overconfidence_and_bias():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 1.5, 5000)
    truth = rng.random(5000) < expit(odds)
    bold, high = calibration(truth, expit(2 * odds)), calibration(truth, expit(odds + 1))
    assert bold.slope.low < 0.5 < bold.slope.high < 0.56
    assert bold.slope.value == pytest.approx(
        LogisticRegression(C=np.inf).fit(2 * odds[:, None], truth).coef_[0, 0], abs=1e-3
    )
    assert high.intercept.low < -1 < high.intercept.high < -0.85
    assert calibration(truth, expit(odds)).expected_error < 0.02 < bold.expected_error


def test_calibration_slope_of_two_scores_is_their_log_odds_ratio():
    truth, scores = np.repeat([[1, 0, 1, 0], [0.8, 0.8, 0.2, 0.2]], [30, 10, 20, 40], axis=1)
    slope, step = calibration(truth, scores).slope, 2 * logit(0.8)
    assert slope.value == pytest.approx(np.log(6) / step, abs=1e-5)
    assert slope.standard_error == pytest.approx(np.sqrt(1 / 30 + 1 / 10 + 1 / 20 + 1 / 40) / step, rel=0.01)
    twice = calibration(np.tile(truth, 2), np.tile(scores, 2), np.tile(np.arange(100), 2))
    assert twice.slope.standard_error == pytest.approx(slope.standard_error, rel=1e-4)


def test_separated_classes_have_no_calibration_slope():
    assert calibration([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9]).slope is None


def test_froc_counts_missed_lesions_and_clear_studies():
    result = froc([0.9, 0.5, 0.2, np.nan], [0.7, 0.5, 0.1], study_count=10)
    assert result.false_marks_per_study == (0, 0, 0.1, 0.2, 0.2, 0.3)
    assert result.sensitivity == (0, 0.25, 0.25, 0.5, 0.75, 0.75)
    assert (result.lesions, result.missed) == (4, 1)
    assert [result.sensitivity_at(rate) for rate in (0, 0.15, 0.2, 8)] == [0.25, 0.25, 0.75, 0.75]


def test_overlap_of_two_rectangles():
    outline, reference = Region(np.ones((1, 4, 10), bool), (0, 0, 5)), Region(np.ones((1, 6, 10), bool))
    result = overlap(outline, reference)
    assert (result.dice, result.jaccard, result.reference_covered, result.error_percent) == (0.4, 0.25, 1 / 3, 75)
    assert box_iou(region_box(outline), (0, 0, 10, 6)) == 0.25
    assert box_iou((0, 0, 1, 1), (2, 2, 3, 3)) == 0


def test_an_empty_outline_is_a_miss_and_an_empty_reference_is_refused():
    empty, square = Region.from_mask(np.zeros((3, 3))), Region.from_mask(np.ones((3, 3)))
    assert overlap(empty, square).dice == box_iou(region_box(empty), region_box(square)) == 0
    with pytest.raises(InputError, match="reference outline is empty"):
        overlap(square, empty)


def test_area_agreement_on_students_sleep_data():
    result = area_agreement(
        [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0], [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    )
    assert (result.correlation, result.mean_difference, result.p_value) == pytest.approx(
        (0.7951702, -1.58, 0.002833), 1e-4
    )


def test_identical_areas_have_no_t_test():
    result = area_agreement([1, 2, 3], [1, 2, 3])
    assert (result.correlation, result.p_value) == (pytest.approx(1), None)


def test_predictive_values_follow_bayes_rule_and_cover_the_truth():
    truth = np.arange(100) < 40
    values = predictive_values(confusion(truth, np.repeat([1, 0, 1, 0], [36, 4, 12, 48])), prevalence=0.1)
    assert (values.positive.value, values.negative.value) == pytest.approx((0.09 / 0.27, 0.72 / 0.73))
    random = np.random.default_rng(0)
    drawn = [
        predictive_values(confusion(truth, random.random(100) < np.where(truth, 0.9, 0.2)), 0.1) for _ in range(400)
    ]
    assert 0.92 < np.mean([each.positive.low < 0.09 / 0.27 < each.positive.high for each in drawn]) < 0.98
    assert 0.92 < np.mean([each.negative.low < 0.72 / 0.73 < each.negative.high for each in drawn]) < 0.98


def test_faultless_calls_do_not_make_a_predictive_value_certain():
    truth = np.arange(20) < 10
    positive = predictive_values(confusion(truth, truth), prevalence=0.01).positive
    assert (positive.value, positive.high) == pytest.approx((1, 1))
    assert 0.01 < positive.low < 0.05
    assert predictive_values(confusion(truth, np.zeros(20)), prevalence=0.01).positive is None


def test_froc_intervals_lie_on_the_curve_and_count_patients():
    random, rates = np.random.default_rng(0), (0.25, 1, 8)
    lesions = list(enumerate([np.nan, *random.normal(1.5, 1, 59).round(1)]))
    marks = list(zip(random.integers(80, size=160).tolist(), random.normal(size=160).round(1), strict=True))
    curve = froc([score for _, score in lesions], [score for _, score in marks], 80)
    once = froc_intervals(lesions, marks, list(range(80)), rates)
    assert [each.value for each in once] == pytest.approx([curve.sensitivity_at(rate) for rate in rates])
    assert all(each.low < each.value < each.high for each in once)
    thrice = froc_intervals(lesions * 3, marks * 3, list(range(80)) * 3, rates)
    assert [each.low for each in thrice] == pytest.approx([each.low for each in once], abs=0.005)
