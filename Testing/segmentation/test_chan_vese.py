import numpy as np
import pytest

from breastcad.segmentation.chan_vese import chan_vese


def ball(shape, radius, centre=None):
    centre = np.subtract(shape, 1) / 2 if centre is None else centre
    return sum((axis - at) ** 2 for axis, at in zip(np.indices(shape), centre, strict=True)) <= radius**2


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


@pytest.mark.parametrize("shape", [(64, 64), (32, 32, 32)])
def test_finds_a_ball_in_noise_of_a_third_of_its_contrast(shape):
    truth = ball(shape, 11)
    values = truth + np.random.default_rng(0).normal(0, 0.33, shape)
    assert dice(chan_vese(values, ball(shape, 5), smoothness=1), truth) > 0.95


def test_one_start_splits_into_two_objects():
    truth = ball((40, 60), 7, (20, 18)) | ball((40, 60), 7, (20, 42))
    assert dice(chan_vese(truth * 1.0, ball((40, 60), 19)), truth) > 0.98


def test_the_scale_offset_and_sign_of_the_grey_levels_do_not_matter():
    values = ball((40, 40), 11) + np.random.default_rng(1).normal(0, 0.3, (40, 40))
    start = ball((40, 40), 6)
    assert np.array_equal(chan_vese(values, start), chan_vese(900 - 64 * values, start))


def test_stays_within_its_mask():
    left = np.indices((40, 40))[1] < 20
    assert dice(chan_vese(ball((40, 40), 11) * 1.0, ball((40, 40), 5), within=left), ball((40, 40), 11) & left) > 0.98


def test_a_flat_image_leaves_the_start_as_it_is():
    assert np.array_equal(chan_vese(np.ones((20, 20)), ball((20, 20), 5)), ball((20, 20), 5))
