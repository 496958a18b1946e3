import numpy as np
import pytest

from breastcad.learning.statistics import auc, compare_aucs, compare_readers, mean_reader_auc

# Van Dyke et al. (RSNA 1993): five readers rate 69 patients without and 45 with aortic dissection, on two kinds of MRI.
# The expected values are those that Smith and Hillis print for DeLong covariances in their paper on MRMCaov.
TRUTH = np.arange(114) >= 69
FIRST, SECOND = np.array(
    [
        list(map(int, ratings))
        for ratings in """
122151111111411111111131311214111113121211233131133111111221111332111555545554555434245555555154454553555115554451
232222222322522232222222422223222222222222222222222222222432232222222535555542555442225555555243354552425225555352
222235112242422232221232411322112224121412112222223211211221151421212545555555555542355555555252255552555225555552
111111311111111111112111211112111111111111111111331111111111111311111555555555555555155555555554544553555125555555
351211112221211122113221111211211231221113332111211111111341231212113525255551545452235555554144322151515115553552
333222223213122222211111421312214323123122233111333113412421241442111535555554555544335555555355355554455535555551
322222223222222122221222322222212212222231223222222222322322222222122535555552555344245455545252355532425525555552
242222322211132222121121411512112122212221132111233113221232341242121525555555555354145555555253355543555534555551
221111312111122111211111321212111122112111112121212211111212111323211545555554555455555555555455445555555535555555
223122221222111222122212322321212222112121132122332122221222231233111525455555455343335555555251332532545533555553
""".split()  # noqa: SIM905
    ]
).reshape(2, 5, 114)


def test_the_published_comparison_of_van_dykes_readers():
    result = compare_readers(TRUTH, FIRST, SECOND)
    difference = result.difference
    assert (difference.value, difference.standard_error) == pytest.approx((-0.04380032, 0.0206825), abs=1e-7)
    assert (difference.low, difference.high) == pytest.approx((-0.0878671960, 0.0002665519), abs=1e-8)
    assert result.p_value == pytest.approx(0.05123303, abs=1e-8)


def test_the_published_interval_of_each_condition():
    first, second = mean_reader_auc(TRUTH, FIRST), mean_reader_auc(TRUTH, SECOND)
    assert (first.value, first.low, first.high) == pytest.approx((0.8970370, 0.8253461, 0.9687280), abs=1e-7)
    assert (second.value, second.low, second.high) == pytest.approx((0.9408374, 0.8942155, 0.9874592), abs=1e-7)


def test_one_reader_is_delongs_test():
    ours, delong = compare_readers(TRUTH, FIRST[:1], SECOND[0]), compare_aucs(TRUTH, FIRST[0], SECOND[0])
    assert (ours.difference.low, ours.p_value) == pytest.approx((delong.difference.low, delong.p_value))
    assert mean_reader_auc(TRUTH, FIRST[:1]) == auc(TRUTH, FIRST[0])


def test_a_model_counts_as_the_same_reading_for_every_reader():
    assert compare_readers(TRUTH, FIRST, SECOND[0]) == compare_readers(TRUTH, FIRST, SECOND[[0] * 5])


def test_second_lesions_of_the_same_patients_do_not_narrow_the_interval():
    twice = compare_readers(np.tile(TRUTH, 2), np.tile(FIRST, 2), np.tile(SECOND, 2), np.tile(np.arange(114), 2))
    assert twice.p_value == pytest.approx(0.05123303)


def test_faultless_readers_still_have_an_interval():
    assert mean_reader_auc(TRUTH, [TRUTH, TRUTH]).low == pytest.approx(0.025 ** (1 / 45))
    assert compare_readers(TRUTH, [TRUTH, TRUTH], TRUTH).p_value == 1
