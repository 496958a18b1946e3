import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from breastcad.learning.folds import cross_validate, k_fold, leave_half_out, leave_one_out

rows = st.lists(st.tuples(st.integers(0, 15), st.booleans(), st.sampled_from("AB")), min_size=4, max_size=60)


@given(rows, st.integers(2, 10))
def test_no_scheme_puts_a_patient_on_both_sides_and_each_repeat_tests_every_row_once(table, k):
    patients, malignant, sites = map(np.array, zip(*table, strict=True))
    for folds in (
        k_fold(patients, malignant, k),
        leave_half_out(patients, malignant, 3),
        leave_one_out(patients, patients),
        leave_one_out(patients, sites),
    ):
        assert all(set(patients[fold.train]).isdisjoint(patients[fold.test]) for fold in folds)
        for repeat in {fold.repeat for fold in folds}:
            assert (sum(fold.test for fold in folds if fold.repeat == repeat) == 1).all()


def test_rare_malignant_patients_are_spread_over_the_folds():
    patients = np.arange(50)
    malignant = patients < 5
    assert [malignant[fold.test].sum() for fold in k_fold(patients, malignant, 5)] == [1] * 5


def test_predictions_return_to_their_rows_in_each_repeat():
    patients = np.repeat(np.arange(10), 2)
    folds = leave_half_out(patients, patients < 5, repeats=2)
    predicted = cross_validate(lambda fold: np.flatnonzero(fold.test) + 100 * fold.repeat, folds)
    assert predicted.tolist() == [list(range(20)), list(range(100, 120))]
    assert not np.array_equal(folds[0].test, folds[2].test)
