"""MammoCAD's logic on real MRML."""

from dataclasses import replace
from pathlib import Path

import pytest

from breastcad import mammo
from breastcad.errors import InputError
from breastcad.image import Image, Study
from breastcad.mammo.phantom import demo_studies, phantom_case
from breastcad.model_file import load_model
from breastcad_slicer.scene import segments
from breastcad_slicer.scene.loaded import adopt, source_files
from breastcad_slicer.scene.regrid import set_spacing
from breastcad_slicer.scene.volumes import add_study, read_header
from MammoCADLib.logic import MammoLogic
from MammoCADLib.self_test import check_phantom
from sample_dicom import raw_mammogram
from scene_helpers import block, load_as_slicer_does, opened, saved_and_reopened

STUDIES = demo_studies()
CLICKS = {study.view: request.clicks for study, request in STUDIES}
CASE = phantom_case(1, malignant=True)


@pytest.fixture(scope="module")
def model():
    return load_model(mammo.MODALITY)


@pytest.fixture
def logic(scene):
    logic = MammoLogic(scene)
    for study, _ in STUDIES:
        logic.set_image(study.view, add_study(scene, study, study.view))
    return logic


def lesions(logic):
    return {slot: list(view.lesions.values()) for slot, view in logic.views.items()}


def only(logic, model, slot="CC"):
    (finding,) = logic.views[slot].findings(model).values()
    return finding


def test_the_self_test_passes(scene):
    check_phantom(scene)


def test_a_click_joins_the_chosen_lesion_only_if_this_view_lacks_it(logic, model):
    for slot, mass in (("CC", 0), ("CC", 1), ("MLO", 1), ("MLO", 0)):
        logic.click(slot, CLICKS[slot][mass], model)
    assert lesions(logic) == {"CC": ["Lesion 1", "Lesion 2"], "MLO": ["Lesion 2", "Lesion 3"]}
    logic.pair("Lesion 2")
    assert lesions(logic)["MLO"] == ["Lesion 4", "Lesion 2"], "one view holds a lesion once"


@pytest.mark.parametrize("fusion", ["mean", "minimum", "maximum"])
def test_views_are_fused_by_the_chosen_rule(logic, model, fusion):
    logic.click("CC", CLICKS["CC"][0], model)
    logic.click("MLO", CLICKS["MLO"][1], model)
    logic.state.update(fusion=fusion)
    low, high = sorted(only(logic, model, slot).score.value for slot in CLICKS)
    expected = {"mean": (low + high) / 2, "minimum": low, "maximum": high}[fusion]
    assert logic.result(model).fused_score(only(logic, model)) == pytest.approx(expected)


def test_another_image_never_joins_the_last_ones_lesions_unasked(scene, logic, model):
    logic.click("MLO", CLICKS["MLO"][0], model)
    logic.set_image("CC", add_study(scene, CASE.study, "Another patient"))
    logic.click("CC", CASE.click, model)
    assert lesions(logic) == {"CC": ["Lesion 2"], "MLO": ["Lesion 1"]}


def test_two_breasts_are_never_fused(scene, logic, model):
    logic.set_image("CC", add_study(scene, replace(CASE.study, side="R"), "Right"))
    logic.views["CC"].add_click(CASE.click, "Lesion 1", model)
    logic.views["MLO"].add_click(CLICKS["MLO"][0], "Lesion 1", model)
    result = logic.result(model)
    assert [len(result.views_of(analysis.findings[0])) for analysis in result.analyses] == [1, 1]


def test_an_image_goes_to_the_slot_that_its_header_names(scene):
    logic = MammoLogic(scene)
    assert logic.set_image("CC", add_study(scene, STUDIES[1][0], "Oblique")) == "MLO"
    with pytest.raises(InputError, match="2 phases"):
        logic.set_image("CC", add_study(scene, Study(CASE.study.phases * 2), "MRI"))


def test_a_click_waits_for_the_spacing_and_its_outline_then_stays_on_its_pixels(scene, model):
    logic = MammoLogic(scene)
    logic.set_image("CC", add_study(scene, Study((Image.from_array(CASE.study.image.array),)), "Picture"))
    view = logic.views["CC"]
    logic.click("CC", CASE.click, model)
    assert "pixel size" in only(logic, model).problem
    set_spacing(view.volume, CASE.study.image.spacing_mm[0])
    view.outline_waiting_clicks(model)
    first = only(logic, model)
    assert first.score == mammo.analyse(CASE.study, CASE.click).findings[0].score
    set_spacing(view.volume, 1.25 * CASE.study.image.spacing_mm[0])
    view.outline_waiting_clicks(model)
    second = only(logic, model)
    assert segments.fingerprint(second.region) == segments.fingerprint(first.region)
    assert second.measurements["diameter_mm"] == pytest.approx(1.25 * first.measurements["diameter_mm"], rel=0.03)


def test_a_click_outside_the_image_leaves_nothing_behind(logic, model):
    with pytest.raises(InputError, match="outside"):
        logic.click("CC", (-5, 10, 0), model)
    assert lesions(logic) == {"CC": [], "MLO": []}


def test_another_model_redoes_automatic_outlines_and_keeps_corrected_ones(logic, model):
    view, paper = logic.views["CC"], load_model(mammo.MODALITY, "paper")
    automatic, corrected = (view.add_click(click, "", model) for click in CLICKS["CC"])
    segments.write_region(view.outlines.node, corrected, view.volume, block(200, 500, 60, 50))
    logic.redo_automatic_outlines(paper)
    findings = view.findings(paper)
    assert findings[automatic].score == mammo.analyse(STUDIES[0][0], CLICKS["CC"][0], model=paper).findings[0].score
    assert findings[corrected].region.box == block(200, 500, 60, 50).box


def test_an_existing_segment_is_copied_by_pixel_onto_our_copy_of_its_image(scene, logic, model, tmp_path):
    grey = CASE.study.image.array[0]
    original = load_as_slicer_does(scene, raw_mammogram(tmp_path / "raw.dcm", grey / grey.max(), 0.2))
    original.SetSpacing(1, 1, 1)
    drawn = segments.add_segmentation(original, "Drawn")
    segment_id = segments.add_segment(drawn, original, block(100, 120, 60, 50), "Mass", (0, 0, 0))
    logic.click("MLO", CLICKS["MLO"][0], model)
    logic.set_image("CC", adopt([original], source_files(original)))
    logic.score_segment(drawn, segment_id)
    assert only(logic, model).region.box == block(100, 120, 60, 50).box
    assert only(logic, model).measurements["area_mm2"] == pytest.approx(60 * 50 * 0.2**2, rel=0.1)


def test_a_reopened_scene_gives_the_same_findings(scene, logic, model, tmp_path):
    logic.click("CC", CLICKS["CC"][0], model)
    logic.click("MLO", (1100 / 2, 20, 0), model)
    reopened = saved_and_reopened(scene, tmp_path)
    again = MammoLogic(reopened)
    assert again.selected == logic.selected
    for slot in CLICKS:
        before, after = only(logic, model, slot), only(again, model, slot)
        assert (after.score, after.click, after.lesion, after.problem) == (
            before.score,
            before.click,
            before.lesion,
            before.problem,
        )


def test_a_scene_of_format_1_still_opens(model, tmp_path):
    """It holds a 120 x 100 picture with one clicked and one drawn outline."""
    scene = opened(Path(__file__).with_name("mammocad-format-1.mrb"), tmp_path)
    logic = MammoLogic(scene)
    view = logic.views["MLO"]
    clicked, drawn = view.findings(model).values()
    assert (clicked.origin, clicked.click, clicked.lesion) == ("click", (60, 50, 0), "Lesion 1")
    assert (drawn.origin, drawn.lesion, drawn.region.box) == ("outline", "Lesion 2", block(10, 20, 25, 30).box)
    assert (read_header(view.volume).side, view.study.image.spacing_mm) == ("R", pytest.approx((0.4, 0.4, 1)))
    assert (logic.state.choices.fusion, logic.state.choices.model) == ("maximum", "paper")
