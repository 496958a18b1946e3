"""From a click to an outline, with the polar segmenter and with region growing."""

from dataclasses import replace

import numpy as np
import pytest

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Image, Region
from breastcad.learning.statistics import overlap, region_box
from breastcad.mammo import MODALITY, MammoSettings
from breastcad.mammo.phantom import SPACING_MM, phantom_case
from breastcad.mammo.segmentation.classic import outline_mass
from breastcad.mammo.segmentation.polar_training import fit_segmenter, ranking_examples
from breastcad.model_file import load_model

GROWING = MammoSettings(outliner="region-growing")
CASE = phantom_case(3, malignant=False, diameter_mm=16)
X, Y = (int(value) for value in CASE.click[:2])


@pytest.fixture(scope="module")
def polar():
    return load_model(MODALITY, "classic").method.settings


def outline_of(pixels, settings, click=CASE.click):
    return outline_mass(Image.from_array(pixels, SPACING_MM), click, settings)


@pytest.mark.parametrize("diameter_mm", [9, 16, 36])
def test_both_segmenters_find_a_smooth_mass(polar, diameter_mm):
    case = phantom_case(1, malignant=False, diameter_mm=diameter_mm)
    assert overlap(outline_mass(case.study.image, case.click, polar), case.outline).dice > 0.87
    assert overlap(outline_mass(case.study.image, case.click, GROWING), case.outline).dice > 0.85


def test_clicks_on_opposite_sides_of_a_clear_mass_agree(polar):
    left, right = (outline_mass(CASE.study.image, (X + shift, Y, 0), polar) for shift in (-18, 18))
    assert overlap(left, right).dice > 0.97


def label(pixels):
    for column in range(X + 55, X + 100, 9):
        pixels[Y - 25 : Y + 25, column : column + 3] = 4095


def marker(pixels):
    pixels[Y - 5 : Y + 5, X + 50 : X + 60] = 4095


def white_border(pixels):
    pixels[:, X + 55 :] = 4095


def black_border(pixels):
    pixels[:, X + 60 :] = 0


def muscle(pixels):
    pixels += 500 * (1 + np.tanh((np.arange(pixels.shape[1]) - X - 60) / 5)) / 2


def skin(pixels):
    pixels *= np.sqrt(np.interp(np.arange(pixels.shape[1]), [X + 45, X + 100], [1, 0]))


@pytest.mark.parametrize("add", [label, marker, white_border, black_border, muscle, skin])
def test_what_lies_beside_a_mass_does_not_pull_its_outline(polar, add):
    pixels = CASE.study.image.array[0].astype(float)
    clean = outline_of(pixels, polar)
    add(pixels)
    assert overlap(outline_of(pixels, polar), clean).dice > 0.95


def test_a_mass_cut_by_the_edge_is_outlined_up_to_it(polar):
    stop = X + 15
    found = outline_of(CASE.study.image.array[0, :, :stop], polar)
    assert found.box[2].stop == stop
    assert overlap(found, Region.from_mask(CASE.outline.on_grid(CASE.study.image)[..., :stop])).dice > 0.88


def test_a_larger_sigma_or_t_grows_a_larger_region(polar):
    def area(**changes):
        return outline_mass(CASE.study.image, CASE.click, replace(polar, **changes)).voxel_count

    assert area(sigma_mm=3, t=0.2) < area(sigma_mm=8, t=0.2) < area(sigma_mm=8, t=0.4)


def test_sigma_and_t_are_checked():
    with pytest.raises(InputError, match=r"t must lie between 0\.01 and 1, not 30"):
        MammoSettings(t=30)


def test_the_segmenter_learns_from_boxes_and_skips_an_empty_one():
    examples = []
    for seed in range(12):
        case = phantom_case(seed, seed % 2 == 0)
        box = np.reshape(region_box(case.outline), (2, 2)) - 0.5
        examples.append(ranking_examples(case.study, Request((case.click,)), box, GROWING))
    settings = fit_segmenter(examples, MammoSettings())
    unseen = phantom_case(99, malignant=False)
    assert overlap(outline_mass(unseen.study.image, unseen.click, settings), unseen.outline).dice > 0.85
    assert ranking_examples(unseen.study, Request((unseen.click,)), np.zeros((2, 2)), settings) is None
