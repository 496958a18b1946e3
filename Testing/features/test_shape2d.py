import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from breastcad.features.shape2d import MEANINGS, outer_contour, shape_features, solidity

Y, X = np.indices((121, 121)) - 60


def soft(depth):
    return np.clip(depth / 2 + 0.5, 0, 1)


def features(field):
    return shape_features(outer_contour(field))


def star(lobes, height):
    return soft(30 * (1 + height * np.cos(lobes * np.arctan2(Y, X))) - np.hypot(Y, X))


def test_a_disc():
    found = features(star(0, 0))
    assert set(found) == set(MEANINGS)
    assert found["area_mm2"] == pytest.approx(np.pi * 30**2, rel=0.002)
    assert found["extent"] == pytest.approx(np.pi / 4, rel=0.002)
    for name in ("compactness", "circularity", "elongation", "solidity"):
        assert found[name] == pytest.approx(1, abs=0.002), name
    assert found["fractal_dimension"] == pytest.approx(1, abs=0.02)
    assert (found["eccentricity"], found["radial_entropy"]) == pytest.approx((0, 0), abs=0.01)
    assert found["spiculation"] < 0.5


@given(st.floats(0, np.pi))
def test_an_ellipse_at_any_angle(angle):
    along, across = X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)
    found = features(soft(20 * (1 - np.hypot(along / 40, across / 20))))
    expected = {"elongation": 0.5, "eccentricity": np.sqrt(0.75), "extent": np.pi / 4, "compactness": 1.1888}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.005)


def test_spicules_move_every_margin_feature():
    smooth, spiky = features(star(9, 0.03)), features(star(9, 0.3))
    for name in ("compactness", "spiculation", "radial_entropy", "fractal_dimension"):
        assert spiky[name] > 1.1 * smooth[name], name
    assert spiky["solidity"] < 0.75 < smooth["solidity"]
    assert spiky["circularity"] < smooth["circularity"]
    assert solidity(star(9, 0.3)) == pytest.approx(spiky["solidity"], abs=0.01)


def test_solidity_counts_every_part_and_the_contour_only_the_largest():
    field = np.zeros((40, 100))
    field[:, :20] = field[:, 60:] = 1
    assert solidity(field) == pytest.approx(0.6, abs=0.002)
    assert features(field)["area_mm2"] == pytest.approx(1600, rel=0.002)
