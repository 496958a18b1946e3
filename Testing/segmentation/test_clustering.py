import numpy as np
import pytest

from breastcad.segmentation.clustering import boundaries, colour_quantisation, k_means
from breastcad.segmentation.fuzzy_c_means import fuzzy_c_means, memberships

every_method = pytest.mark.parametrize("cluster", [fuzzy_c_means, k_means, colour_quantisation])


@pytest.fixture(scope="module")
def tissues():
    return np.random.default_rng(0).normal(np.repeat([40, 110, 200], [6000, 3000, 1000]), 6)


@every_method
@pytest.mark.parametrize("dtype", [float, np.uint8, np.int16])
def test_three_tissues_are_found(cluster, tissues, dtype):
    assert cluster(tissues.round().astype(dtype), 3) == pytest.approx([40, 110, 200], abs=0.6)


@every_method
def test_centres_follow_the_grey_scale(cluster, tissues):
    assert cluster(tissues * 1e-4 - 3, 3) == pytest.approx(cluster(tissues, 3) * 1e-4 - 3, abs=1e-9)


@every_method
def test_too_few_grey_levels_give_finite_centres(cluster):
    assert cluster(np.full(9, 5.0), 3) == pytest.approx(5)
    assert np.isfinite(cluster(np.array([0.0, 0, 1]), 3)).all()


@pytest.mark.parametrize("fuzziness", [1.5, 2, 3])
def test_the_histogram_gives_a_fixed_point_of_the_voxelwise_iteration(fuzziness):
    values = np.random.default_rng(1).gamma(2, 20, 5000)
    centres = fuzzy_c_means(values, 3, fuzziness)
    weights = memberships(values, centres, fuzziness) ** fuzziness
    assert weights @ values / weights.sum(axis=1) == pytest.approx(centres, abs=0.03)


def test_memberships_fall_with_the_squared_distance():
    centres = np.array([0.0, 3.0])
    assert memberships(np.array([0, 1, *boundaries(centres)]), centres)[0] == pytest.approx([1, 0.8, 0.5])
