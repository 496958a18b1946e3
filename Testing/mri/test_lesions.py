from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from breastcad.errors import InputError, SpacingNeededError
from breastcad.findings import Request
from breastcad.image import Image, Region, Study
from breastcad.imaging.orientation import Reorientation
from breastcad.learning.statistics import overlap
from breastcad.mri import MODALITY, MriSettings, analyse
from breastcad.mri.declarations import MASS_FEATURES, PAPER_FEATURES, SIGN_FEATURES
from breastcad.mri.measurements import size_of
from breastcad.mri.phantom import labelled_cases
from measuring import measured

Z, Y, X = np.indices((41, 61, 61)) - np.array([20, 30, 30])[:, None, None, None]
RADIUS = np.sqrt(Z**2 + Y**2 + X**2)
CENTRE = (30, 30, 20)


def picture(bright):
    return Image.from_array(100 + 300 * bright + np.random.default_rng(0).normal(0, 8, bright.shape), (1, 1, 1))


def score(*arguments, **options):
    return analyse(*arguments, **options).findings[0].score.value


@pytest.mark.parametrize("method", MODALITY.method_names)
def test_every_method_outlines_and_scores(small, method):
    finding = analyse(small.study, small.click, model=method).findings[0]
    assert overlap(finding.region, small.reference).dice > 0.9
    assert set(finding.features) == {feature.name for feature in MODALITY.features}
    assert finding.score.low < finding.score.value < finding.score.high


def test_a_rim_is_filled_from_a_click_on_it_or_in_its_dark_centre():
    image = picture((RADIUS <= 15) & (RADIUS > 11))
    for click in (CENTRE, (43, 30, 20)):
        assert overlap(analyse(image, click).findings[0].region, Region.from_mask(RADIUS <= 15)).dice > 0.97


def test_a_vessel_is_cut_off():
    finding = analyse(picture((RADIUS <= 8) | (np.hypot(Y, Z) <= 1.5)), CENTRE).findings[0]
    assert finding.measurements["diameter_mm"] < 23


def test_a_ball_and_its_middle_slice_have_known_features():
    image = picture(RADIUS <= 10.2)
    for finding in (analyse(image, CENTRE).findings[0], analyse(image.array[20], (30, 30), spacing_mm=1).findings[0]):
        expected = {"equivalent_diameter_mm": 20.4, "area_mm2": 327, "mean_solidity": 1}
        assert {name: finding.features[name] for name in expected} == pytest.approx(expected, rel=0.03)
        assert finding.features["surroundings_ratio"] == pytest.approx(0.25, abs=0.02)
        assert set(finding.features) == {feature.name for feature in (*MASS_FEATURES, *SIGN_FEATURES, *PAPER_FEATURES)}
        margin = finding.evidence[0]
        assert np.hypot(*(margin.points[:, :2] - 30).T) == pytest.approx(10.2, abs=0.5)
        assert margin.strength.min() > 0.8
    assert len(PAPER_FEATURES) == 23


def test_diameters_of_a_tilted_ellipsoid():
    along, across = (X + Y) / np.sqrt(2), (X - Y) / np.sqrt(2)
    mask = (along / 20) ** 2 + (across / 12) ** 2 + (2 * Z / 8) ** 2 <= 1
    sizes = size_of(Region.from_mask(mask), Image.from_array(mask, (1, 1, 2)))
    assert list(sizes.values()) == pytest.approx([40, 24, 16, 4 / 3 * np.pi * 20 * 12 * 8], rel=0.07)


def test_an_unchanged_outline_scores_as_its_click_with_or_without_detail(small):
    clicked = analyse(small.study, small.click).findings[0]
    plain = measured(MODALITY, small.study, Request(outlines=(clicked.region,), detail=False), MriSettings())
    assert plain.findings[0].features == clicked.features
    assert (plain.findings[0].variants, plain.maps, len(clicked.variants)) == ((), (), 2)


@settings(max_examples=8)
@given(st.permutations(range(3)), st.sets(st.integers(0, 2)), st.floats(0.01, 50))
def test_orientation_and_grey_scale_do_not_move_the_score(small, order, flipped, scale):
    turn = Reorientation(tuple(order), tuple(flipped))
    study = Study(tuple(turn.image(phase.with_array(phase.array * scale)) for phase in small.study.phases))
    click = study.image.to_index(small.study.image.to_physical(small.click))
    assert score(study, click) == pytest.approx(score(small.study, small.click), abs=0.005)


def test_a_tight_crop_scores_like_the_whole_study(phantom, searched):
    for finding in searched.findings:
        box = finding.region.box[0], *finding.region.padded_box(searched.shown, 2)[1:]
        crop = replace(phantom.study, phases=tuple(phase.crop(box) for phase in phantom.study.phases))
        cropped = analyse(crop, crop.image.to_index(phantom.study.image.to_physical(finding.region.centroid)))
        assert cropped.findings[0].score.value == pytest.approx(finding.score.value, abs=0.03)
        assert cropped.breast is None
        assert "side" not in cropped.findings[0].measurements


@pytest.mark.parametrize(
    ("mask", "reason"),
    [(RADIUS < 0, "empty"), (RADIUS < 1, "too small"), (np.hypot(X - 22, np.hypot(Y, Z)) < 5, "no brighter")],
)
def test_an_outline_that_cannot_be_scored_says_why(mask, reason):
    finding = analyse(picture(RADIUS <= 10), mask=mask).findings[0]
    assert finding.score is None
    assert reason in finding.problem


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 9), (1, 2, 2), (2, 2, 2), (3, 1, 30), (1, 150, 150), (12, 12, 12)])
@pytest.mark.parametrize("sign", [0, 1, -1])
def test_noise_and_slivers_get_no_score(shape, sign):
    noise = sign * np.random.default_rng(0).normal(100, 5, (2, *shape))
    study = Study(tuple(Image.from_array(array, (1, 1, 1)) for array in noise))
    # The stages must cope by themselves, though the checks of the input refuse most of these sooner.
    unchecked = replace(MODALITY, confirm=lambda *given: given)
    findings = measured(unchecked, study, Request(clicks=((0, 0, 0),), search=True), MriSettings()).findings
    assert [bool(finding.problem) for finding in findings] == [True]


def test_bad_requests_are_refused(small):
    with pytest.raises(InputError, match="outside"):
        analyse(small.study, (99, 0, 0))
    with pytest.raises(SpacingNeededError):
        analyse(replace(small.study.image, spacing_source="unknown"), small.click)


def test_simulated_cases_are_seeded_and_differ_by_label():
    first, again = (list(labelled_cases(12, seed=1)) for _ in range(2))
    assert np.array_equal(first[3].study.image.array, again[3].study.image.array)
    sizes = [
        np.mean([case.reference.voxel_count for case in first if case.malignant is label]) for label in (False, True)
    ]
    assert sizes[0] < sizes[1]


@pytest.mark.parametrize("method", MODALITY.method_names)
def test_drawn_shapes_get_a_score(small, method):
    z, y, x = np.indices(small.study.image.array.shape) - np.array([8, 20, 20])[:, None, None, None]
    lobed = (np.hypot(y, x) < 9 + 3 * np.cos(5 * np.arctan2(y, x))) & (abs(z) < 4)
    cube = (abs(x) < 8) & (abs(y) < 8) & (abs(z) < 4)
    for mask in (lobed, cube, (np.hypot(y, x) < 10) & (z == 0)):
        assert analyse(small.study, mask=mask, model=method).findings[0].problem == ""
