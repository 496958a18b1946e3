import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from breastcad.image import Image, Region
from breastcad.imaging.morphology import filled, grown
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.resampling import coarsened, region_above
from breastcad.imaging.voxels import slice_axis

IMAGE = Image.from_array(np.arange(4 * 5 * 6).reshape(4, 5, 6), (1, 1, 3)).with_axes("LPS")
turns = st.builds(
    Reorientation, st.permutations(range(3)).map(tuple), st.sets(st.integers(0, 2)).map(sorted).map(tuple)
)


@given(turns, turns)
def test_a_turn_keeps_every_voxel_in_its_place(turn, other):
    region = Region.from_mask((IMAGE.array == 37) | (IMAGE.array == 45))
    turned, moved = turn.image(IMAGE), turn.region(region, IMAGE)
    assert sorted(turned.array[moved.on_grid(turned)]) == [37, 45]
    assert turned.to_physical(moved.centroid) == pytest.approx(IMAGE.to_physical(region.centroid))
    assert turn.order[slice_axis(turned)] == 0
    assert np.array_equal(turn.inverse.array(turned.array), IMAGE.array)
    assert np.array_equal(turn.then(other).array(IMAGE.array), other.array(turned.array))
    assert Reorientation.to_patient(turned).image(turned).has_grid_of(IMAGE)


def test_a_coarse_field_comes_back_to_the_same_place():
    ramp = Image.from_array(np.broadcast_to(np.arange(30.0), (6, 9, 30)), (1, 1, 1))
    coarse = coarsened(ramp, 3)
    assert coarse.array[0, 0, :2].tolist() == [1, 4]
    assert np.array_equal(region_above(coarse, 12.5, ramp).on_grid(ramp), ramp.array > 12.5)


@given(st.tuples(*[st.sampled_from([0.5, 0.8, 1.0, 2.4])] * 3), st.floats(0, 6), st.integers(0, 99))
def test_growing_matches_a_distance_map(spacing, reach_mm, seed):
    mask = np.random.default_rng(seed).random((3, 9, 11)) < 0.02
    mask[1, 4, 0] = True
    expected = ndimage.distance_transform_edt(~mask, spacing) ** 2 <= reach_mm**2 + 1e-6
    assert np.array_equal(grown(mask, 1 / np.array(spacing), reach_mm), expected)


def test_a_tube_is_filled_across_its_length_only():
    tube = np.ones((4, 3, 3), dtype=bool)
    tube[:, 1, 1] = False
    assert filled(tube, 0).all()
    assert np.array_equal(filled(tube, 1), tube)
