import numpy as np
import pytest

from breastcad.features.compactness import (
    classical_compactness,
    discrete_compactness,
    moment_compactness,
    sphere_overlap,
    surface_area_mm2,
)

MEASURES = (classical_compactness, discrete_compactness, sphere_overlap, moment_compactness)
every_spacing = pytest.mark.parametrize("spacing", [(1.0, 1.0, 1.0), (0.5, 0.75, 2.0), (1.0, 0.6, 3.0)])


def coordinates(spacing):
    z, y, x = np.ix_(*(np.arange(-36 + step / 2, 36, step) for step in spacing[::-1]))
    return x, y, z


def box(spacing, width, height, depth):
    x, y, z = coordinates(spacing)
    return (abs(x) < width / 2) & (abs(y) < height / 2) & (abs(z) < depth / 2)


@every_spacing
def test_a_ball(spacing):
    x, y, z = coordinates(spacing)
    ball = x**2 + y**2 + z**2 < 18**2
    assert surface_area_mm2(ball, spacing) == pytest.approx(4 * np.pi * 18**2, rel=0.015)
    assert classical_compactness(ball, spacing) == pytest.approx(36 * np.pi, rel=0.04)
    assert sphere_overlap(ball, spacing) == pytest.approx(1, abs=0.01)
    assert moment_compactness(ball, spacing) == pytest.approx(1, abs=0.01)
    volume = 4 / 3 * np.pi * 18**3
    expected = (volume - np.pi * 18**2) / (volume - volume ** (2 / 3))
    assert discrete_compactness(ball, spacing) == pytest.approx(expected, abs=0.001)


@every_spacing
def test_a_cube(spacing):
    cube = box(spacing, 36, 36, 36)
    # Lines in 13 directions under-count sharp edges, and faces that lie along the grid.
    assert classical_compactness(cube, spacing) ** (1 / 3) == pytest.approx(6, rel=0.12)
    assert discrete_compactness(cube, spacing) == pytest.approx(1)
    assert moment_compactness(cube, spacing) == pytest.approx(4 * 3 ** (5 / 3) / (5 * (4 * np.pi) ** (2 / 3)))
    radius = (3 / (4 * np.pi)) ** (1 / 3)
    shared = 1 - 6 * np.pi * (radius - 0.5) ** 2 * (2 * radius + 0.5) / 3  # The ball less six caps.
    assert sphere_overlap(cube, spacing) == pytest.approx(shared / (2 - shared), abs=0.015)


@every_spacing
@pytest.mark.parametrize("sides", [(60, 12, 12), (12, 12, 60)])
def test_a_rod_along_or_across_the_slices(spacing, sides):
    rod, volume, area = box(spacing, *sides), 60 * 12 * 12, 4 * 60 * 12 + 2 * 12 * 12
    assert surface_area_mm2(rod, spacing) == pytest.approx(area, rel=0.16)
    assert discrete_compactness(rod, spacing) == pytest.approx((volume - area / 6) / (volume - volume ** (2 / 3)))
    assert moment_compactness(rod, spacing) == pytest.approx(0.3001, abs=0.001)
    assert sphere_overlap(rod, spacing) == pytest.approx(0.245, abs=0.02)


@pytest.mark.parametrize("spacing", [(0.3, 0.3, 2.0), (1.0, 1.0, 1.0), (2.0, 2.0, 2.0)])
def test_one_voxel_gives_finite_values(spacing):
    assert np.isfinite([measure(np.ones((1, 1, 1), dtype=bool), spacing) for measure in MEASURES]).all()
