"""The whole path from pixels to a score, with the shipped models."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from breastcad import mammo
from breastcad.errors import InputError, SpacingNeededError
from breastcad.findings import Request
from breastcad.image import Image, Region, Study
from breastcad.mammo.phantom import SPACING_MM, labelled_cases, phantom_case
from measuring import measured

CASE = phantom_case(5, malignant=False, diameter_mm=14)
X, Y = (int(value) for value in CASE.click[:2])
ROWS, COLUMNS = np.mgrid[:320, :320]
# Half of a spiculated mass and half of a smooth one scores mid-range, where a change would show most.
PIXELS = CASE.study.image.array[0].astype(float)
SPICULATED = phantom_case(5, malignant=True, diameter_mm=14)
SHIFT = np.subtract(CASE.click, SPICULATED.click)[1::-1].astype(int)
MIXED = 0.75 * PIXELS + 0.25 * np.roll(SPICULATED.study.image.array[0], SHIFT, axis=(0, 1))


def find(pixels=PIXELS, at=(X, Y), spacing_mm=SPACING_MM, **options):
    (finding,) = mammo.analyse(pixels, at, spacing_mm=spacing_mm, polarity="positive", **options).findings
    return finding


@pytest.fixture(scope="module")
def score():
    value = find(MIXED).score.value
    assert 0.1 < value < 0.9
    return value


def test_evidence_shows_spicules_and_a_blurred_margin_only_where_they_are():
    smooth, spiculated = find(), mammo.analyse(SPICULATED.study, SPICULATED.click).findings[0]
    assert [stroke.kind for stroke in smooth.evidence] == ["margin"]
    assert [stroke.kind for stroke in spiculated.evidence].count("spicule") >= 10
    assert smooth.evidence[0].strength.mean() > spiculated.evidence[0].strength.mean() + 0.3
    assert smooth.evidence[0].points.mean(axis=0) == pytest.approx(smooth.region.centroid, abs=1)


@pytest.mark.parametrize("model", ["default", "classic", "paper"])
def test_an_unchanged_outline_scores_as_its_click_did(model):
    clicked = find(model=model)
    assert find(at=None, mask=clicked.region, model=model).score == clicked.score


@pytest.mark.parametrize(("method", "features", "variants"), [("default", 38, 1), ("classic", 29, 2)])
def test_detail_changes_no_feature(method, features, variants):
    plain, full = (
        measured(mammo.MODALITY, CASE.study, Request(outlines=(CASE.outline,), detail=detail), None, method).findings[0]
        for detail in (False, True)
    )
    assert plain.features == full.features
    assert list(full.features) == [feature.name for feature in mammo.MODALITY.features][-features:]
    assert (len(plain.variants), len(plain.evidence), len(full.variants)) == (0, 0, variants)


def test_mirroring_and_turning_change_nothing(score):
    assert find(MIXED[:, ::-1], (319 - X, Y)).score.value == pytest.approx(score, abs=0.01)
    assert find(MIXED.T, (Y, X)).score.value == pytest.approx(score, abs=0.01)


@settings(max_examples=3)
@given(st.floats(1e-4, 1e3), st.floats(-1e3, 1e3))
def test_the_grey_scale_changes_nothing(score, gain, offset):
    assert find((MIXED + offset) * gain).score.value == pytest.approx(score, abs=0.005)


@settings(max_examples=3)
@given(st.integers(330, 900), st.integers(330, 900))
def test_the_pixel_size_changes_little(score, width, height):
    zoom = np.array([width, height]) / 320
    pixels = ndimage.zoom(MIXED, zoom[::-1], grid_mode=True, mode="nearest")
    found = find(pixels, (np.array([X, Y]) + 0.5) * zoom - 0.5, tuple(SPACING_MM / zoom))
    assert found.score.value == pytest.approx(score, abs=0.05)


@pytest.mark.parametrize("fill", [0, 2000, 4095])
def test_cropping_and_padding_change_little(score, fill):
    pixels = np.pad(MIXED[30:-20, 40:], 90, constant_values=fill)
    assert find(pixels, (X + 50, Y + 60)).score.value == pytest.approx(score, abs=0.05)


def test_a_tone_curve_and_edge_enhancement_change_little(score):
    pixels = (MIXED / MIXED.max()) ** 1.5
    pixels += 0.7 * (pixels - ndimage.gaussian_filter(pixels, 2)) + 0.6 * (pixels - ndimage.gaussian_filter(pixels, 15))
    assert find(pixels).score.value == pytest.approx(score, abs=0.08)


def test_painting_along_a_spicule_does_not_lower_the_score():
    clicked = find(MIXED)
    painted = clicked.region.on_grid(CASE.study.image)[0] | ((abs(ROWS - Y) < 4) & (abs(COLUMNS - X - 45) < 45))
    assert find(MIXED, at=None, mask=painted).score.value > clicked.score.value


def test_the_attention_map_lies_on_the_mass_and_sums_to_the_remainder():
    found = find(MIXED)
    cells = found.attention.array[0]
    assert cells.sum() == pytest.approx(found.features["other_appearance"], abs=1e-4)
    middle_mm = found.attention.to_physical([*ndimage.center_of_mass(cells)[::-1], 0])
    assert middle_mm == pytest.approx(CASE.study.image.to_physical(found.region.centroid), abs=3)


DISC = np.hypot(COLUMNS - X, ROWS - Y) < 35
DRAWN = {
    "square": (abs(COLUMNS - X) < 35) & (abs(ROWS - Y) < 35),
    "lobed": DISC | ((abs(ROWS - Y) < 12) & (abs(COLUMNS - X - 40) < 40)),
    "two pieces": DISC | (np.hypot(COLUMNS - X - 70, ROWS - Y) < 8),
    "with a hole": DISC & (np.hypot(COLUMNS - X, ROWS - Y) > 10),
    "ragged": np.hypot(COLUMNS - X, ROWS - Y) < 35 + 8 * np.sin(11 * np.arctan2(ROWS - Y, COLUMNS - X)),
}


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("shape", DRAWN)
def test_an_outline_drawn_by_hand_is_scored(shape, model):
    found = find(at=None, mask=Region.from_mask(DRAWN[shape]), model=model)
    assert found.score, found.problem
    assert found.measurements["area_mm2"] == pytest.approx(DRAWN[shape].sum() * SPACING_MM**2, rel=0.02)


def test_a_disc_on_a_plain_ground_is_outlined_and_harmless():
    found = find(100.0 * DISC + np.random.default_rng(0).normal(0, 0.5, DISC.shape))
    assert found.measurements["diameter_mm"] == pytest.approx(14, abs=1)
    assert not found.score.suspicious


NOISE = np.random.default_rng(0).normal(0, 10, PIXELS.shape)
NO_MASS = {
    "air": np.where(COLUMNS > X - 40, 0, PIXELS),
    "grainy air": np.where(COLUMNS > X - 40, 200 + NOISE + 0.3 * COLUMNS, PIXELS),
    "noise": 500 + NOISE,
    "slope": 1.0 * COLUMNS,
    "burnt-in text": NOISE + 4000 * ((COLUMNS % 20 < 4) & (abs(ROWS - Y) < 25) & (abs(COLUMNS - X) < 70)),
}


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("ground", NO_MASS)
def test_a_click_on_no_mass_gets_a_reason_and_no_score(ground, model):
    found = find(NO_MASS[ground], model=model)
    assert (found.score, found.features) == (None, {})
    assert "no mass here" in found.problem


@pytest.mark.parametrize(
    ("mask", "reason"),
    [
        (ROWS < 0, "empty"),
        ((abs(COLUMNS - X) < 3) & (abs(ROWS - Y) < 3), "too small"),
        (abs(ROWS - Y) < 2, "too thin"),
        (ROWS >= 0, "too little tissue"),
    ],
)
def test_an_unusable_outline_gets_a_reason_and_is_kept(mask, reason):
    found = find(at=None, mask=mask)
    assert found.score is None
    assert reason in found.problem
    assert found.region.voxel_count == mask.sum()


def test_input_that_cannot_be_measured_is_refused():
    with pytest.raises(InputError, match="outside"):
        find(at=(320, 5))
    with pytest.raises(InputError, match="pixels of 1 mm"):
        find(spacing_mm=1)
    with pytest.raises(SpacingNeededError):
        find(spacing_mm=None)


def test_a_stack_is_scored_on_the_clicked_slice():
    stack = Study((Image.from_array(np.stack([MIXED, MIXED, PIXELS]), (SPACING_MM, SPACING_MM, 1)),))
    analysis = mammo.analyse(stack, (X, Y, 2))
    assert analysis.findings[0].score == find().score
    assert analysis.findings[0].region.box[0] == slice(2, 3)
    assert "Slice 2" in analysis.notes[0]
    with pytest.raises(InputError, match="stack of slices cannot be searched"):
        mammo.analyse(stack)


def test_simulated_patients_have_two_views_and_are_repeatable():
    cases, again = list(labelled_cases(2, seed=1)), next(labelled_cases(1, seed=1))
    assert [(case.patient, case.study.view, case.malignant) for case in cases] == [
        (1, "CC", False),
        (1, "MLO", False),
        (2, "CC", True),
        (2, "MLO", True),
    ]
    assert np.array_equal(cases[0].study.image.array, again.study.image.array)


def test_a_whole_film_mammogram(data):
    path = data / "mammo-dicom" / "MG1_J2KI.dcm"
    analysis = mammo.analyse(path, (990, 1780), spacing_mm=0.05)
    assert 20 < analysis.findings[0].measurements["diameter_mm"] < 42
    assert mammo.analyse(analysis.study).findings[0].region.contains((990, 1700, 0))
    for air in [(2900, 300), (2600, 660), (2610, 630), (2300, 3500)]:
        assert "no mass here" in mammo.analyse(analysis.study, air).findings[0].problem


@pytest.mark.parametrize("spikes", [0, 0.5])
def test_a_marked_shape_that_fills_a_plain_crop_is_not_taken_for_another_organ(spikes):
    y, x = np.indices((300, 300)) - 150
    shape = np.hypot(x, y) < 90 * (1 + spikes * np.cos(9 * np.arctan2(y, x)))
    (finding,) = mammo.analyse(60 + 100 * shape, spacing_mm=0.2, mask=shape).findings
    assert finding.measurements["area_mm2"] == pytest.approx(shape.sum() * 0.04, rel=0.02)
