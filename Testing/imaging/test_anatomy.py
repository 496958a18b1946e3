import pytest

from breastcad.imaging.anatomy import clock_position, depth_third, quadrant


@pytest.mark.parametrize(
    ("offset", "hour"), [((0, 9, 5), 12), ((5, 9, 0), 3), ((0, 0, -5), 6), ((-5, 0, 0), 9), ((-1, 0, 1.7), 11)]
)
def test_the_clock_is_seen_facing_the_patient(offset, hour):
    assert clock_position(offset) == hour


def test_two_o_clock_is_outer_on_the_left_and_inner_on_the_right():
    offset = (17, 30, 10)
    assert (clock_position(offset), quadrant(offset, "L"), quadrant(offset, "R")) == (2, "upper outer", "upper inner")
    assert quadrant((-5, 0, -5), "R") == "lower outer"


def test_depth_counts_from_the_nipple():
    thirds = [depth_third(depth, 90) for depth in (-1, 29, 31, 61, 95)]
    assert thirds == ["anterior", "anterior", "middle", "posterior", "posterior"]
