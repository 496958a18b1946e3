import numpy as np
import pytest

from breastcad.segmentation.surface import base_surface, cheapest_surface


def test_the_surface_follows_a_slope_across_a_gap_and_ignores_a_cheaper_speck():
    levels = np.add.outer(np.arange(12), np.zeros(15, int)) // 2 + 3
    cost = np.where(np.arange(20) == levels[..., None], -1.0, 0.0)
    cost[4:6, 6:9] = 0
    cost[9, 3, 18] = -3
    assert np.array_equal(cheapest_surface(cost, step_cost=0.4), levels)


def test_the_base_of_a_bump_is_the_ground_around_it():
    height = np.full((21, 21), 5.0)
    height[8:13, 8:13] = 40
    height[0, 0] = np.inf
    assert base_surface(height, (2, 2), (200, 200)) == pytest.approx(5, abs=0.1)
