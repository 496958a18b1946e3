from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from breastcad import scoring
from breastcad.ctlm import MODALITY, CtlmSettings, analyse, coronal_axes
from breastcad.ctlm.phantom import simulate
from breastcad.errors import InputError, SpacingNeededError
from breastcad.findings import Request
from breastcad.image import Image, Region, Study
from breastcad.model_file import load_model
from ctlm.solids import SMALL, SPACING_MM, VESSELS, X, Y, Z, ball, ring, scan_of, voxel

CENTRE = (17, -10, 15)  # Up and to the right in the picture, near the chest wall.
LESION = ball(*CENTRE, 7)


@pytest.fixture(scope="module")
def image():
    return scan_of(VESSELS | LESION)


def run(image, model=None, **request):
    return scoring.analyse(MODALITY, Study((image,)), Request(**request), load_model(MODALITY, model))


def scores(analysis):
    return [finding.score and finding.score.value for finding in analysis.findings]


@pytest.mark.parametrize(
    ("first_slice", "mirrored", "side", "clock", "quadrant"),
    [
        ("chest-wall", False, "L", 2, "upper outer"),
        ("chest-wall", False, "R", 2, "upper inner"),
        ("nipple", False, "L", 2, "upper outer"),
        ("chest-wall", True, "L", 10, "upper inner"),
        ("nipple", True, "R", 10, "upper outer"),
    ],
)
def test_a_finding_is_located(image, first_slice, mirrored, side, clock, quadrant):
    stored = image.with_array(image.array[::-1]) if first_slice == "nipple" else image
    analysis = analyse(stored, axes=coronal_axes(first_slice, mirrored), side=side)
    assert analysis.notes == ()
    assert analysis.findings[0].measurements == {
        "side": side,
        "clock": clock,
        "quadrant": quadrant,
        "depth": "posterior",
        "volume_mm3": pytest.approx(4 / 3 * np.pi * 7**3, rel=0.2),
        "skin_distance_mm": pytest.approx(24, abs=2.5),
    }


def test_scoring_does_not_wait_for_the_orientation(image):
    unknown, wrong = analyse(image), analyse(image, axes=coronal_axes("nipple"))
    assert unknown.findings[0].measurements.keys() == {"volume_mm3", "skin_distance_mm"}
    assert scores(unknown) == scores(wrong)
    assert "no clock positions" in unknown.notes[0]
    assert "slice order" in wrong.notes[0]


def test_a_lesion_behind_the_nipple_is_central():
    found = analyse(scan_of(VESSELS | ball(0, 0, 38, 7)), axes="LIA").findings[0].measurements
    assert (found["quadrant"], found["depth"], "clock" in found) == ("central", "middle", False)


@pytest.mark.parametrize("model", ["default", "shape", "paper"])
def test_neither_storage_order_nor_grey_scale_changes_a_score(model):
    original = simulate(4, ["polypoid"], SMALL).study.image
    expected = run(original, model, detail=False)
    for number, order in enumerate(permutations(range(3))):
        flips = tuple(axis for axis in range(3) if (number + 1) >> axis & 1)

        def turn(array, order=order, flips=flips):
            return np.flip(array, flips).transpose(order)

        spacing = np.array(original.spacing_mm[::-1])[list(order)][::-1]
        image = Image.from_array(turn(original.array) * 10.0**number - 7, spacing)
        analysis = run(image, model, detail=False)
        assert scores(analysis) == pytest.approx(scores(expected), abs=1e-3)
        assert np.array_equal(
            analysis.findings[0].region.on_grid(image), turn(expected.findings[0].region.on_grid(original))
        )


def test_the_slice_axis_of_cubic_voxels_is_found_from_the_breast(image):
    cubic = np.pad(image.array[:, ::2, ::2], ((0, 0), (0, 40), (0, 0))).transpose(1, 2, 0)
    features = analyse(cubic, spacing_mm=(2.5, 2.5, 2.5)).findings[0].features
    assert features["chest_gap_mm"] == pytest.approx(15, abs=1.5)
    assert features["skin_depth_mm"] == 16


@pytest.mark.parametrize("model", MODALITY.method_names)
def test_an_unchanged_outline_scores_the_same(image, model):
    found = run(image, model)
    outlines = tuple(finding.region for finding in found.findings)
    assert scores(run(image, model, outlines=outlines, breast=found.breast, detail=False)) == scores(found)


def test_the_score_follows_a_corrected_outline(image):
    lesion, vessel = (analyse(image, mask=mask).findings[0].score for mask in (LESION, VESSELS & ball(-22, 8, 30, 15)))
    assert lesion.low > 0.8
    assert vessel.high < 0.1


def test_an_array_changed_in_place_is_analysed_afresh():
    image = scan_of(VESSELS)
    assert scores(analyse(image))[0] < 0.2
    image.array[:] = scan_of(VESSELS | LESION).array
    assert scores(analyse(image))[0] > 0.8


def test_a_click_gives_the_object_there_and_a_search_does_not_repeat_it(image):
    found, (clicked,) = run(image), run(image, clicks=(voxel(*CENTRE),)).findings
    assert (clicked.origin, clicked.score.value) == ("click", scores(found)[0])
    assert scores(run(image, clicks=(voxel(*CENTRE),), search=True)) == scores(found)


def test_a_click_in_the_hole_gives_the_ring():
    (finding,) = analyse(scan_of(VESSELS | ring(0, 0, 30, 10, 3)), voxel(0, 0, 30)).findings
    assert finding.features["ring_strength"] > 0.5


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"clicks": (voxel(-55, -55, 70),)}, "outside the breast"),
        ({"clicks": (voxel(-25, -20, 20),)}, "no blood-rich object"),
        ({"outlines": (Region.from_mask(ball(0, 0, 30, 1)),)}, "too small"),
        ({"outlines": (Region.from_mask(ball(0, 0, 30, 0)),)}, "too small"),
        ({"outlines": (Region.from_mask(ball(-50, -50, 60, 6)),)}, "outside the breast"),
    ],
)
def test_what_cannot_be_scored_says_why(image, given, reason):
    (finding,) = run(image, **given).findings
    assert finding.score is None
    assert reason in finding.problem


def test_a_breast_with_no_vessels_has_nothing_suspicious():
    assert not any(finding.score and finding.score.suspicious for finding in analyse(scan_of(0)).findings)


def test_unusable_studies_are_refused(image):
    with pytest.raises(SpacingNeededError):
        analyse(image.array)
    refused = {
        "stack of slices": image.with_array(image.array[:1]),
        "constant": image.with_array(image.array * 0),
        "bright up to its edges.*dark air": image.with_array(255 - image.array * (image.array > 20)),
        "1212 mm across": image.with_spacing((12.5, 12.5, 25)),
        "0.121. mm across": image.with_spacing(np.divide(SPACING_MM, 1000)),
        "one volume": Study((image, image)),
    }
    for reason, study in refused.items():
        with pytest.raises(InputError, match=reason):
            analyse(study)
    with pytest.raises(InputError, match="No breast at least"):
        run(image, breast=Region.from_mask(ball(0, 0, 30, 3)))


def test_impossible_settings_are_refused():
    with pytest.raises(InputError, match="dissociation distance"):
        replace(CtlmSettings(), dissociation_mm=0)
    with pytest.raises(InputError, match="first slice"):
        coronal_axes("skin")


@pytest.mark.parametrize("method", MODALITY.methods, ids=MODALITY.method_names)
def test_each_shipped_model_is_of_its_method_and_says_that_it_is_simulated(method):
    model = load_model(MODALITY, method.name)
    assert model.card.simulated
    assert (model.method.settings, model.method.recipe) == (method.settings, method.recipe)


def test_the_feature_sets_are_the_papers_with_a_fourth_compactness():
    sets = MODALITY.comparisons["Feature sets"]
    assert [method.name for method in sets] == [f"F{number}" for number in range(1, 17)]
    assert [len(method.recipe.features) for method in sets] == [4, *[8] * 12, 48, 52, 52]
    assert [method.recipe.selection for method in sets] == [*["none"] * 15, "forward"]


@pytest.mark.parametrize("model", MODALITY.method_names)
def test_square_lobed_and_ragged_outlines_get_a_score(image, model):
    square = (abs(X - 17) < 8) & (abs(Y + 10) < 8) & (abs(Z - 15) < 8)
    ragged = ball(*CENTRE, 9) & (np.random.default_rng(0).random(LESION.shape) < 0.8)
    outlines = tuple(map(Region.from_mask, (square, LESION | ball(10, -14, 20, 5), ragged, LESION & (Z == 15))))
    assert [finding.problem for finding in run(image, model, outlines=outlines).findings] == [""] * 4
