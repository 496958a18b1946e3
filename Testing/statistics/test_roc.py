import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score

from breastcad.errors import InputError
from breastcad.learning.statistics import auc, binormal_roc, compare_aucs, plain_auc, roc


def ratings(benign, malignant):
    """Truth and scores from the number of cases at each rating."""
    levels = np.arange(len(benign))
    return np.repeat([False, True], [sum(benign), sum(malignant)]), np.repeat([*levels, *levels], benign + malignant)


# Hanley and McNeil's (1982) ratings of 109 CT images, the worked example of Stata's roctab and rocfit.
HANLEY_MCNEIL = ratings([33, 6, 6, 11, 2], [3, 2, 2, 11, 33])

# DeLong, DeLong and Clarke-Pearson's (1988) 43 complete records, from the SAS/STAT guide's example "Comparing Receiver
# Operating Characteristic Curves": albumin, total protein, Krebs-Goplerud score, benefit from surgery.
ALBUMIN, PROTEIN, KREBS_GOPLERUD, BENEFIT = (
    np.fromstring(
        """3.0 5.8 10 0  3.2 6.3 5 1  3.9 6.8 3 1  2.8 4.8 6 0  3.2 5.8 3 1  0.9 4.0 5 0  2.5 5.7 8 0  1.6 5.6 5 1
        3.8 5.7 5 1  3.7 6.7 6 1  3.2 5.4 4 1  3.8 6.6 6 1  4.1 6.6 5 1  3.6 5.7 5 1  4.3 7.0 4 1  3.6 6.7 4 0
        2.3 4.4 6 1  4.2 7.6 4 0  4.0 6.6 6 0  3.5 5.8 6 1  3.8 6.8 7 1  3.0 4.7 8 0  4.5 7.4 5 1  3.7 7.4 5 1
        3.1 6.6 6 1  4.1 8.2 6 1  4.3 7.0 5 1  4.3 6.5 4 1  3.2 5.1 5 1  2.6 4.7 6 1  3.3 6.8 6 0  1.7 4.0 7 0
        3.7 6.1 5 1  3.3 6.3 7 1  4.2 7.7 6 1  3.5 6.2 5 1  2.9 5.7 9 0  2.1 4.8 7 1  2.8 6.2 8 0  4.0 7.0 7 1
        3.3 5.7 6 1  3.7 6.9 5 1  3.6 6.6 5 1""",
        sep=" ",
    )
    .reshape(-1, 4)
    .T
)


def test_hanley_and_mcneils_area_and_curve():
    result = roc(*HANLEY_MCNEIL)
    assert (result.auc.value, result.auc.standard_error) == pytest.approx((0.8932, 0.0307), abs=5e-5)
    assert result.sensitivity == pytest.approx(np.array([0, 33, 44, 46, 48, 51]) / 51)
    assert result.false_positive_rate == pytest.approx(np.array([0, 2, 13, 19, 25, 58]) / 58)


def test_hanley_and_mcneils_binormal_fit():
    fit = binormal_roc(*HANLEY_MCNEIL)
    assert fit.log_likelihood == pytest.approx(-123.64855, abs=1e-5)
    assert (fit.a, fit.b, fit.auc) == pytest.approx((1.657, 0.713, 0.911), abs=5e-4)
    rates = np.linspace(0, 1, 20001)
    assert np.trapezoid(fit.sensitivity_at(rates), rates) == pytest.approx(fit.auc, abs=1e-4)


@pytest.mark.parametrize(
    ("scores", "area", "error"), [(ALBUMIN, 0.7366, 0.0927), (-KREBS_GOPLERUD, 0.7258, 0.1028), (PROTEIN, 0.6478, 0.1)]
)
def test_delongs_areas(scores, area, error):
    result = auc(BENEFIT, scores)
    assert (result.value, result.standard_error) == pytest.approx((area, error), abs=5e-5)


@pytest.mark.parametrize(
    ("scores", "expected"), [(ALBUMIN, (0.0108, 0.0953, 0.9102)), (PROTEIN, (-0.0780, 0.1046, 0.4561))]
)
def test_delongs_comparisons(scores, expected):
    result = compare_aucs(BENEFIT, scores, -KREBS_GOPLERUD)
    assert (result.difference.value, result.difference.standard_error, result.p_value) == pytest.approx(
        expected, abs=5e-5
    )


def test_a_method_does_not_differ_from_itself():
    assert compare_aucs(BENEFIT, ALBUMIN, np.exp(ALBUMIN)).p_value == 1


def test_copies_of_a_patient_add_no_certainty():
    truth, first, second, patients = (np.tile(column, 4) for column in (BENEFIT, ALBUMIN, PROTEIN, np.arange(43)))
    once = auc(BENEFIT, ALBUMIN)
    assert auc(truth, first, patients).low == pytest.approx(once.low)
    assert auc(truth, first).standard_error < 0.51 * once.standard_error
    assert compare_aucs(truth, first, second, patients).p_value == pytest.approx(
        compare_aucs(BENEFIT, ALBUMIN, PROTEIN).p_value
    )


def test_the_interval_covers_the_true_area_when_patients_have_lesions_of_both_kinds():
    rng = np.random.default_rng(0)
    patients, true_area = np.repeat(np.arange(60), 4), ndtr(1.5 / np.sqrt(2 * (1 + 0.5**2)))
    results = []
    for _ in range(600):
        truth = np.repeat(rng.random(120) < 0.4, 2)
        results.append(auc(truth, 1.5 * truth + rng.normal(size=60)[patients] + rng.normal(0, 0.5, 240), patients))
    assert np.mean([r.low < true_area < r.high for r in results]) == pytest.approx(0.95, abs=0.025)
    assert np.mean([r.standard_error for r in results]) == pytest.approx(np.std([r.value for r in results]), rel=0.08)


def test_area_matches_scikit_learn_with_ties():
    assert plain_auc(BENEFIT, PROTEIN) == pytest.approx(roc_auc_score(BENEFIT, PROTEIN))


def test_a_missed_cancer_ranks_below_every_score():
    assert auc([1, 1, 0, 0], [0.9, np.nan, 0.0, 0.1]).value == 0.5


def test_perfect_separation_of_few_patients_leaves_doubt():
    result = auc(*ratings([10, 0], [0, 5]))
    assert (result.value, result.low, result.high) == pytest.approx((1, 0.025**0.2, 1))


def test_one_class_is_refused():
    with pytest.raises(InputError, match="both classes"):
        auc([1, 1], [0.2, 0.4])


def test_binormal_fit_recovers_its_parameters_on_any_scale():
    rng = np.random.default_rng(1)
    truth = np.arange(8000) % 2 == 1
    latent = np.where(truth, rng.normal(1.2 / 0.6, 1 / 0.6, truth.size), rng.normal(size=truth.size))
    fit = binormal_roc(truth, np.exp(latent))
    assert (fit.a, fit.b) == pytest.approx((1.2, 0.6), abs=0.04)
    assert binormal_roc(truth, latent) == fit


@pytest.mark.filterwarnings("error")
def test_binormal_fits_of_small_samples_stay_near_the_empirical_area():
    rng = np.random.default_rng(2)
    truth = np.arange(20) % 2 == 1
    for shift in np.linspace(-1, 3, 60):
        scores = shift * truth + rng.normal(size=20)
        if fit := binormal_roc(truth, scores):
            assert fit.auc == pytest.approx(auc(truth, scores).value, abs=0.06)


@pytest.mark.parametrize(
    "counts", [([5, 0], [0, 5]), ([5], [5]), ([7, 3], [2, 8]), ([0, 9, 0], [2, 0, 7]), ([5, 3, 0], [0, 2, 6])]
)
def test_degenerate_data_have_no_binormal_fit(counts):
    assert binormal_roc(*ratings(*counts)) is None
