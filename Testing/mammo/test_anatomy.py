from dataclasses import replace

import numpy as np
import pytest

from breastcad.image import Image
from breastcad.mammo.anatomy import anatomy_of, enclosed, find_anatomy
from breastcad.mammo.phantom import SPACING_MM, phantom_case, phantom_view

STEP = 2
SPACING = STEP * SPACING_MM


@pytest.fixture(scope="module")
def oblique():
    """The pixels, the true breast and the true nipple of a left MLO view, with more air in front of it."""
    view = phantom_view("L", "MLO")
    nipple = np.zeros_like(view.breast)
    nipple[round(view.nipple[1] / STEP) * STEP, round(view.nipple[0] / STEP) * STEP] = True
    planes = (view.study.image.array[0].astype(float), view.breast, nipple)
    return [np.pad(plane[::STEP, ::STEP], ((0, 0), (0, 100))) for plane in planes]


def check(pixels, breast, nipple, view="MLO", spacing=SPACING):
    image = Image.from_array(pixels, spacing)
    anatomy = find_anatomy(image, view)
    found = enclosed(anatomy.breast_outline, image).on_grid(image)[0]
    assert 2 * (found & breast).sum() / (found.sum() + breast.sum()) > 0.96
    true_nipple = image.to_physical([*np.argwhere(nipple)[0, ::-1], 0])
    assert np.linalg.norm(anatomy.nipple - true_nipple) < 6
    return anatomy, image


@pytest.mark.parametrize("view", ["MLO", None])
@pytest.mark.parametrize(
    ("turn", "forwards", "upwards"),
    [
        (np.asarray, (1, 0), (0, -1)),
        (np.fliplr, (-1, 0), (0, -1)),
        (np.flipud, (1, 0), (0, 1)),
        (np.rot90, (0, -1), (-1, 0)),
    ],
)
def test_breast_muscle_and_nipple_are_found_whichever_way_the_picture_lies(oblique, view, turn, forwards, upwards):
    anatomy, _ = check(*map(turn, oblique), view)
    assert anatomy.forwards[:2] == pytest.approx(forwards)
    assert anatomy.upwards[:2] == pytest.approx(upwards)


def test_unequal_pixels_give_the_same_anatomy(oblique):
    check(*(np.repeat(plane, 3, axis=1) for plane in oblique), spacing=(SPACING / 3, SPACING))


@pytest.mark.parametrize("padding", [0, 4095])
def test_a_scanned_films_fog_borders_label_tape_and_padding_are_not_tissue(oblique, padding):
    pixels, breast, nipple = oblique
    clutter = np.zeros_like(pixels)
    clutter[:12] = clutter[-10:] = clutter[:, -12:] = 3000  # Unexposed borders
    clutter[60:150, 185:290] = 2800  # A label that touches the skin
    clutter[350:372] += 500  # Tape, across breast and air
    clutter[12:48] += 400  # Wide tape along the edge
    fog = 300 + np.linspace(0, 40, pixels.shape[1]) + np.random.default_rng(0).normal(0, 25, pixels.shape)
    film = (pixels + clutter + fog).clip(0, 3300)
    margins = ((0, 0), (90, 60))
    anatomy, image = check(
        np.pad(film, margins, constant_values=padding), *(np.pad(p, margins) for p in (breast, nipple))
    )
    tissue = anatomy.tissue_on(image)[:, 90:-60]
    assert not tissue[:10].any()
    assert not tissue[:48, 190:].any()
    assert not tissue[60:150, 200:].any()
    assert not tissue[350:372, 250:].any()


def test_a_view_from_above_has_no_muscle_and_its_outer_side_on_top_unless_told():
    view = phantom_view("R", "CC")
    image = view.study.image
    anatomy = find_anatomy(image)
    assert np.array_equal(anatomy.breast_outline, anatomy.tissue_outline)
    assert np.linalg.norm(anatomy.nipple - anatomy.chest_wall) == pytest.approx(99, abs=3)
    assert anatomy.upwards[1] == pytest.approx(-1)
    for orientation, upwards in {("P", "L"): -1, ("P", "R"): 1, ("A", "R"): -1}.items():  # The last is belied.
        assert anatomy_of(replace(view.study, patient_orientation=orientation)).upwards[1] == pytest.approx(upwards)


def test_a_crop_and_an_empty_picture_have_no_anatomy(oblique):
    noise = np.random.default_rng(0).normal(size=(300, 300))
    crop = oblique[0][100:350, :150]
    for pixels in (crop, np.pad(crop, 60), noise, np.eye(300), np.ones((3, 3))):
        assert find_anatomy(Image.from_array(pixels, SPACING)) is None
    assert find_anatomy(phantom_case(0, True).study.image) is None
