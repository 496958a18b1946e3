"""Known answers for the features of a mammographic mass."""

import numpy as np
import pytest
from scipy import ndimage

from breastcad.image import Image, Region
from breastcad.mammo.features.body import body_features
from breastcad.mammo.features.lines import Lines
from breastcad.mammo.features.margin import margin_features
from breastcad.mammo.features.mass import OutlinedMass
from breastcad.mammo.features.spiculation import spiculation_features, spicule_strokes
from breastcad.mammo.features.visual import visual_features
from breastcad.mammo.patch import Patch

Y, X = np.mgrid[-120:121, -120:121] * 0.2
RADIUS, ANGLE = np.hypot(X, Y), np.arctan2(Y, X)
DISC = RADIUS < 8
NOISE = np.random.default_rng(0).normal(0, 1, X.shape)


def measured(features, pixels, mask=DISC):
    patch = Patch.cut(Image.from_array(pixels, 0.2), (120, 120, 0), 22, 0.2)
    mass = OutlinedMass(patch, patch.coverage(Region.from_mask(mask)))
    return features(mass) if features is visual_features else features(mass, Lines(patch))


def blurred(mask, sigma_mm):
    return 100 * ndimage.gaussian_filter(mask * 1.0, sigma_mm / 0.2)


def test_the_papers_size_and_shape_of_a_disc():
    features = measured(visual_features, blurred(DISC, 0.4))
    assert features["area_mm2"] == pytest.approx(np.pi * 64, rel=0.01)
    assert features["max_radial_length_mm"] == pytest.approx(8, abs=0.1)
    assert features["normalised_radial_length_per_mm"] == pytest.approx(1 / (8 * np.pi), rel=0.01)
    assert features["shape_factor"] == pytest.approx(4 * np.pi, rel=0.01)
    assert features["radial_length_variation"] < 0.01
    assert features["spiculated_share"] == 0


def test_the_papers_contrast_and_homogeneity_of_a_noisy_disc():
    features = measured(visual_features, 4 * DISC + NOISE)
    assert features["mean_contrast"] == pytest.approx(4, rel=0.03)
    assert features["distance_contrast"] == pytest.approx(16 / 2, rel=0.06)
    assert features["grey_deviation"] == pytest.approx(1, rel=0.03)
    assert features["grey_kurtosis"] == pytest.approx(3, abs=0.2)


def test_radial_angles_are_even_in_noise_and_square_on_spokes():
    even = measured(visual_features, NOISE)
    assert even["spiculated_share"] == pytest.approx(1 / 3, abs=0.04)
    assert even["radial_angle_kurtosis"] == pytest.approx(1.8, abs=0.15)
    assert measured(visual_features, np.cos(24 * ANGLE))["spiculated_share"] > 0.9


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [(np.cos(40 * ANGLE), 1), (np.cos(4 * RADIUS), -1), (np.cos(4 * X), 0), (NOISE, 0)],
    ids=["spokes", "rings", "stripes", "noise"],
)
def test_convergence_runs_from_rings_to_spokes(pixels, expected):
    features = measured(spiculation_features, pixels)
    for name in ("line_convergence", "margin_spikes", "margin_clefts", "distortion"):
        assert features[name] == pytest.approx(expected, abs=0.2), name


def test_a_spicule_is_traced_and_a_passing_line_is_not():
    lines = np.exp(-((Y / 0.4) ** 2)) * (X > 6) * (X < 16) + np.exp(-(((X + 9) / 0.4) ** 2))
    (stroke,) = measured(spicule_strokes, blurred(DISC, 1.5) + 30 * lines + NOISE)
    assert stroke.points[:, 1] == pytest.approx(120, abs=2.5)
    assert (stroke.points[[0, -1], 0] - 120) * 0.2 == pytest.approx([8, 16], abs=1.5)


def test_sharpness_is_that_of_the_edge_wherever_the_outline_is_drawn():
    def sharpness(sigma_mm, outline_mm):
        return measured(margin_features, blurred(DISC, sigma_mm) + NOISE, outline_mm > RADIUS)["margin_sharpness"]

    # The share of a Gaussian within 0.4 mm of its mean, with the 0.22 mm of smoothing added to its width.
    assert sharpness(0.3, 8) == pytest.approx(0.72, abs=0.05)
    assert sharpness(1.0, 8) == pytest.approx(0.31, abs=0.04)
    assert sharpness(0.3, 9.2) == pytest.approx(sharpness(0.3, 8), abs=0.02)


def test_a_dark_rim_is_a_halo_and_a_fading_one_is_not():
    rim = np.exp(-(((RADIUS - 8.6) / 0.6) ** 2))
    assert measured(margin_features, blurred(DISC, 0.2) - 30 * rim + NOISE)["halo"] > 0.5
    assert measured(margin_features, blurred(DISC, 1.5) + NOISE)["halo"] < -0.5


def test_an_oval_against_a_disc():
    oval = np.hypot(X / 10, Y / 5) < 1
    long, even = (measured(body_features, blurred(mask, 0.4) + NOISE, mask) for mask in (oval, DISC))
    assert (long["diameter_mm"], even["diameter_mm"]) == pytest.approx((20, 16), abs=0.3)
    assert (long["roundness"], even["roundness"]) == pytest.approx((0.25, 1), abs=0.03)
    assert even["long_axis"] < 0.05 < 0.2 < long["long_axis"]


def test_specks_and_stripes_inside_a_mass():
    body = blurred(DISC, 0.3) + NOISE
    plain = measured(body_features, body)
    assert measured(body_features, body + 60 * (np.hypot(X - 2, Y) < 0.5))["patchiness"] > plain["patchiness"] + 0.2
    assert measured(body_features, body + 10 * np.cos(3 * X) * DISC)["parallel_lines"] > 0.6
    assert abs(plain["parallel_lines"]) < 0.15
