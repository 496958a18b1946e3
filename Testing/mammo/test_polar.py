"""The parts of the polar outliner."""

import numpy as np
import pytest

from breastcad.image import Image, Region
from breastcad.mammo.patch import Patch
from breastcad.mammo.segmentation import polar
from breastcad.mammo.segmentation.closed_paths import closed_paths

ROWS, COLUMNS = np.mgrid[:300, :500]


def test_a_patch_is_in_millimetres_whatever_the_pixels():
    image = Image.from_array(3.0 * COLUMNS + 1000, (0.1, 0.25))
    patch = Patch.cut(image, (40, 150, 0), reach_mm=8, spacing_mm=0.4)
    points = np.array([[0.0, 0], [2, -5]])
    assert patch.zero + patch.unit * patch.sample(patch.values, points) == pytest.approx([1120, 1180], abs=0.1)
    assert patch.to_image(points) == pytest.approx(np.array([[40, 150, 0], [60, 130, 0]]))
    assert np.array_equal(patch.known[0], patch.offsets_mm > -4.05)


def test_a_region_survives_the_trip_through_a_patch():
    image = Image.from_array(COLUMNS, (0.1, 0.25))
    region = Region.from_mask(np.hypot((COLUMNS - 200) * 0.1, (ROWS - 150) * 0.25) < 9)
    patch = Patch.cut(image, (210.3, 146.8, 0), 15, 0.2)
    back = patch.to_region(patch.coverage(region) - 0.5)
    assert back.overlap(region) > 0.995 * max(back.voxel_count, region.voxel_count)


def test_a_closed_path_follows_its_reward_and_bridges_a_gap():
    truth = 5 * np.sin(polar.ANGLES)
    reward = 10 * np.exp(-((np.arange(-10, 11) - truth[:, None]) ** 2))
    reward[:3] = reward[-3:] = 0
    assert closed_paths(reward[:, None])[0] == pytest.approx(truth, abs=0.6)


def test_the_strongest_candidate_is_an_ellipse_on_a_slope():
    pixels = 10.0 * (np.hypot((COLUMNS - 250) / 50, (ROWS - 150) / 35) < 1) + 0.1 * COLUMNS
    patch = Patch.cut(Image.from_array(pixels, 0.2), (250, 150, 0), polar.REACH_MM, 0.4)
    origin = np.array([1.5, -1.0])
    found = polar.Rays.cast(patch, origin).candidates()
    radii_mm = found.radii_mm[found.descriptions[:, 0].argmax()]
    points = origin + radii_mm[:, None] * polar.DIRECTIONS
    assert np.hypot(*(points / (10, 7)).T) == pytest.approx(1, abs=0.06)
    assert origin + polar.centroid_mm(radii_mm) == pytest.approx(0, abs=0.15)
