"""CTLMCAD's panel, with the mouse. What the tutorial does is tested by its scenario."""

import json
from pathlib import Path

import numpy as np
import pytest
import slicer
from application.breastmricad_steps import analyse, choose_row, findings, outlines, stroke, tick, use_editor
from DICOMLib import DICOMUtils
from PIL import Image as Pillow

from application.ctlmcad_steps import (
    analysed_sample,
    beside_from_the_front,
    click_in_three_d,
    drag_handle,
    in_three_d,
    inside,
    rendered,
    slide,
    three_d_view,
    turn,
    write_green_pictures,
)
from application.driving import (
    answer_file_dialog,
    beside,
    choose,
    choose_node,
    click,
    load_sample,
    open_module,
    press,
    save_and_reopen,
    settle,
    shown,
    type_into,
    wait_until,
)
from breastcad import ctlm
from breastcad.cli import main
from breastcad.ctlm.phantom import demo_studies
from breastcad.io import read_cases
from breastcad_slicer.panels.slices import jump_slices
from breastcad_slicer.scene.geometry import to_world
from sample_dicom import mr_series


@pytest.fixture(autouse=True)
def small_window(clean_application):
    """Without a graphics card, most of the time goes into rendering."""
    slicer.util.mainWindow().resize(1000, 560)


def chosen(panel):
    return panel.current[1]


def is_red(picture, point):
    """Nearby, since a vessel may pass in front."""
    near = picture[point.y() - 12 : point.y() + 12, point.x() - 12 : point.x() + 12]
    return np.any((near[..., 0] > 80) & (near[..., 0] > 2 * near[..., 1]))


def green_share(picture):
    return np.mean(picture[..., 1] > picture[..., 0] + 60)


def unsaved_nodes():
    kinds = ("vtkMRMLModelNode", "vtkMRMLScalarVolumeNode")
    nodes = [node for kind in kinds for node in slicer.util.getNodesByClass(kind) if not node.GetSaveWithScene()]
    return [node.GetName() for node in nodes if "Volume Slice" not in node.GetName()]


def test_the_self_test_passes():
    import CTLMCAD

    CTLMCAD.CTLMCADTest().test_phantom()


def test_both_renderings_show_the_lesion_red_and_follow_the_window(tmp_path):
    panel = analysed_sample()
    assert "simulated" in panel.results.headline.text
    lesion, display = inside(chosen(panel).region), panel.view.volume.GetDisplayNode()
    pictures = []
    for rendering in (0, 1):
        choose(panel.view_controls.rendering, rendering)
        pictures.append(rendered(tmp_path))
        assert is_red(pictures[-1], in_three_d(panel.view.volume, lesion))
        assert 0.005 < green_share(pictures[-1]) < 0.2
    assert np.abs(pictures[0] - pictures[1]).mean() > 2

    drag_handle(panel.view_controls.window, 0.0, 0.5)
    assert display.GetWindowLevelMin() > 80
    assert green_share(rendered(tmp_path)) < green_share(pictures[1]) / 2
    display.SetWindowLevelMinMax(10, 100)
    assert (panel.view_controls.window.minimumValue, panel.view_controls.window.maximumValue) == (10, 100)
    assert green_share(rendered(tmp_path)) > green_share(pictures[1])

    tick(panel, panel.view_controls.clock_face)
    assert not panel.views.clock_model.GetDisplayVisibility()


def test_a_row_flies_to_its_object_and_a_click_chooses_its_row(tmp_path):
    panel = analysed_sample()
    volume, camera = panel.view.volume, three_d_view().cameraNode()
    lesion, *others = findings(panel)
    second, third = beside_from_the_front(lesion, others[:4]), others[1]
    whole_breast = camera.GetParallelScale()

    choose_row(panel, 1 + others.index(second))
    middle = [(part.start + part.stop - 1) / 2 for part in reversed(second.region.box)]
    assert camera.GetFocalPoint() == pytest.approx(to_world(volume, middle), abs=0.01)
    assert camera.GetParallelScale() < whole_breast
    press(panel.view_controls.cameras["front"])
    turn(panel, 10, 0)
    assert chosen(panel).lesion == second.lesion

    click_in_three_d(panel, inside(lesion.region))
    assert panel.table.widget.currentRow() == 0
    jump_slices(to_world(volume, inside(third.region)))
    click("Green", volume, inside(third.region))
    settle(panel)
    assert panel.table.widget.currentRow() == 2

    choose_row(panel, 0)
    press(panel.tools.isolate)
    settle(panel)
    picture = rendered(tmp_path)
    assert is_red(picture, in_three_d(volume, inside(lesion.region)))
    assert green_share(picture) == 0
    press(panel.view_controls.cameras["front"])
    assert not panel.tools.isolate.checked
    assert green_share(rendered(tmp_path)) > 0.005


def test_the_sliders():
    panel = analysed_sample()
    before, scores = outlines(panel), [each.score.value for each in findings(panel) if each.score]
    slide(panel, panel.threshold, 0.01)
    assert len(panel.views.surfaces.models) == sum(score >= 0.01 for score in scores)
    assert "0.01" in panel.results.details.text
    assert "user set the threshold" in panel.result().analyses[0].notes[-1]

    slide(panel, panel.dissociation, 2)
    assert outlines(panel) != before
    panel.settings.collapsed = False
    press(panel.reset_button)
    settle(panel)
    assert (outlines(panel), panel.model.threshold) == (before, pytest.approx(panel.threshold.widget.value, abs=0.005))
    panel.settings.collapsed = True


def test_corrections_are_rescored_undone_and_never_lost():
    panel = analysed_sample()
    automatic, lesion = outlines(panel), chosen(panel)
    centre = inside(lesion.region)

    use_editor(panel, "Paint")
    stroke(panel, "Green", [centre, beside(centre, 16, 0)])
    painted = chosen(panel)
    assert painted.measurements["volume_mm3"] > lesion.measurements["volume_mm3"]
    assert painted.score.value != lesion.score.value
    use_editor(panel, "UndoButton")
    assert chosen(panel).score == lesion.score
    use_editor(panel, "RedoButton")

    other = next(each for each in findings(panel) if each.lesion != lesion.lesion)
    press(panel.tools.merge)
    choose_row(panel, [row[0] for row in shown(panel)].index(other.lesion))
    assert (len(findings(panel)), chosen(panel).lesion) == (len(automatic) - 1, lesion.lesion)
    assert chosen(panel).region.overlap(other.region) == other.region.voxel_count
    merged = outlines(panel)
    assert outlines(analyse(panel)) == merged

    press(panel.tools.merge)
    press(panel.dismiss_button)
    assert len(findings(panel)) == len(merged) - 1
    for _ in range(3):
        use_editor(panel, "UndoButton")
    assert outlines(panel) == automatic
    panel.corrections.collapsed = True


def test_a_finding_painted_on_plain_tissue_lies_there_and_scores_low():
    panel = analysed_sample()
    before, start = [each.region.voxel_count for each in findings(panel)], beside(inside(chosen(panel).region), 35, -25)
    panel.corrections.collapsed = False
    press(panel.edited.draw_button)
    stroke(panel, "Green", [start, beside(start, 8, 0)])
    drawn = chosen(panel)
    assert drawn.region.centroid == pytest.approx(beside(start, 4, 0), abs=1.5)
    assert not drawn.score.suspicious
    assert [each.region.voxel_count for each in findings(panel) if each.lesion != drawn.lesion] == before
    panel.corrections.collapsed = True


def test_green_pictures_give_the_numbers_of_the_command(tmp_path):
    study = write_green_pictures(tmp_path / "slices")
    panel = open_module("CTLMCAD")
    answer_file_dialog(tmp_path / "slices")
    panel.chooser.open_button.menu().actions()[0].trigger()
    settle(panel)
    assert not panel.analyse_button.enabled
    type_into(panel.spacing.field, " ".join(f"{step:g}" for step in study.image.spacing_mm))
    analyse(panel)
    score = shown(panel)[0][-1]

    for question, answer in ((panel.facing.first_slice, 2), (panel.facing.mirrored, 2), (panel.facing.side, 1)):
        assert (shown(panel)[0][1], panel.views.clock) == ("", None)
        assert "three questions" in panel.hint.text
        choose(question.combo, answer)
        settle(panel)
    assert (shown(panel)[0][1][-7:], shown(panel)[0][-1], panel.hint.text) == ("o'clock", score, "")

    answer_file_dialog(tmp_path)
    press(panel.export.files_button)
    settle(panel)
    spacing = ",".join(f"{step:g}" for step in study.image.spacing_mm)
    options = ["--spacing", spacing, "--side", "L", "--first-slice", "nipple", "--mirrored"]
    assert main(["ctlm", str(tmp_path / "slices"), *options, "--out", str(tmp_path / "command")]) == 0
    exported, commanded = (
        json.loads((folder / "result.json").read_text())["findings"]
        for folder in (panel.export.folder, tmp_path / "command")
    )
    for name in ("score", "suspicious", "x", "y", "z", "volume_mm3", "clock", "quadrant", "depth", "position_lps_mm"):
        assert [each.get(name) for each in exported] == [each.get(name) for each in commanded]

    choose(panel.facing.first_slice.combo, 1)
    assert "check the slice order" in panel.hint.text


def test_a_stack_loaded_by_slicer_is_scored_and_one_picture_is_refused(tmp_path):
    study = write_green_pictures(tmp_path / "slices")
    first, *others = (Pillow.fromarray(plane) for plane in study.image.array)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=others)
    panel = open_module("CTLMCAD")
    choose_node(panel.chooser.selector, slicer.util.loadVolume(str(tmp_path / "stack.tif")))
    settle(panel)
    type_into(panel.spacing.field, " ".join(f"{step:g}" for step in study.image.spacing_mm))
    assert chosen(analyse(panel)).score == ctlm.analyse(study).findings[0].score

    answer_file_dialog(tmp_path / "slices" / "slice9.tif")
    panel.chooser.open_button.menu().actions()[1].trigger()
    settle(panel)
    type_into(panel.spacing.field, "0.8")
    assert "a stack of slices" in analyse(panel).messages.text


@pytest.mark.parametrize("way", ["browser", "folder"])
def test_dicom_slices_need_no_answers_and_a_wrong_orientation_can_be_restated(way, tmp_path, dicom_database):
    ((study, _),) = demo_studies()
    (tmp_path / "in").mkdir()
    mr_series(tmp_path / "in", study.image, series=1, Modality="OT", Laterality=study.side)
    panel = open_module("CTLMCAD")
    if way == "browser":
        DICOMUtils.importDicom(str(tmp_path / "in"), dicom_database)
        (node_id,) = DICOMUtils.loadPatientByUID(dicom_database.patients()[0])
        choose_node(panel.chooser.selector, slicer.mrmlScene.GetNodeByID(node_id))
    else:
        answer_file_dialog(tmp_path / "in")
        panel.chooser.open_button.menu().actions()[0].trigger()
    settle(panel)
    found, expected = chosen(analyse(panel)), ctlm.analyse(study).findings[0]
    assert (found.score, found.measurements) == (expected.score, pytest.approx(expected.measurements))

    panel.settings.collapsed = False
    press(panel.facing.restate_button)
    for question, answer in ((panel.facing.first_slice, 2), (panel.facing.mirrored, 2)):
        choose(question.combo, answer)
        settle(panel)
    mirrored = chosen(panel)
    assert (mirrored.score, (mirrored.measurements["clock"] + found.measurements["clock"]) % 12) == (found.score, 0)
    panel.settings.collapsed = True


def test_a_study_is_added_to_a_copy_of_the_users_table(tmp_path):
    mine = tmp_path / "mine.csv"
    mine.write_text("patient,image,label\n1,a.nrrd,normal\n")
    panel = analysed_sample()
    panel.cases.widget.collapsed = False
    answer_file_dialog(mine)
    press(panel.cases.choose_button)
    type_into(panel.cases.reader, "AB")
    press(panel.cases.add_button)
    assert "mark it normal or abnormal" in panel.messages.text
    press(panel.tools.marks["normal"])
    press(panel.cases.add_button)
    assert "patient" in panel.messages.text
    type_into(panel.cases.patient, "2")
    press(panel.cases.add_button)

    assert [(case.patient, case.truth.malignant) for case in read_cases(tmp_path / "mine-ab.csv")] == [
        ("1", False),
        ("2", False),
    ]
    assert mine.read_text() == "patient,image,label\n1,a.nrrd,normal\n"
    press(panel.tools.marks["abnormal"])
    assert not panel.cases.status.visible
    use_editor(panel, "UndoButton")
    assert shown(panel)[0][3] == "normal"
    assert load_sample("CTLMPhantom").cases.patient.text == ""
    panel.corrections.collapsed = panel.cases.widget.collapsed = True


def test_a_reopened_scene_is_as_it_was_saved(tmp_path):
    panel = analysed_sample()
    slide(panel, panel.threshold, 0.35)
    choose(panel.view_controls.rendering, 1)
    drag_handle(panel.view_controls.window, 0.0, 0.1)
    choose_row(panel, 1)
    press(panel.tools.marks["abnormal"])
    turn(panel, 50, 0)
    rows, picture, before = shown(panel), rendered(tmp_path), outlines(panel)

    save_and_reopen(tmp_path / "scene.mrb")
    wait_until(lambda: panel.table.rows)
    settle(panel)

    assert (shown(panel), outlines(panel), panel.table.widget.currentRow()) == (rows, before, 1)
    assert (panel.threshold.value, panel.view_controls.rendering.currentIndex) == (0.35, 1)
    assert np.abs(rendered(tmp_path) - picture).mean() < 1


def test_a_scene_of_format_1_shows_the_scores_that_it_was_saved_with():
    panel = open_module("CTLMCAD")
    slicer.util.loadScene(str(Path(__file__).parents[1] / "scene" / "ctlmcad-format-1.mrb"), {"clear": True})
    wait_until(lambda: panel.table.rows)
    settle(panel)
    assert (panel.models.combo.currentData, [row[-1] for row in shown(panel)[:2]]) == ("shape", ["0.98", "0.38"])


def test_closing_the_scene_or_deleting_the_volume_leaves_nothing_behind(tmp_path):
    panel = load_sample("CTLMPhantom")
    press(panel.analyse_button)
    assert panel.task.busy
    slicer.mrmlScene.Clear()
    settle(panel)
    assert (shown(panel), unsaved_nodes(), slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == ([], [], [])

    analysed_sample().select(panel.table.rows[1].key)
    slicer.mrmlScene.RemoveNode(panel.view.volume)
    settle(panel)
    assert (shown(panel), unsaved_nodes()) == ([], [])
    assert rendered(tmp_path)[: -three_d_view().height // 4].max() == 0


def test_blind_reading_shows_nothing_red_and_another_module_gets_the_views():
    panel = analysed_sample()
    panel.set_blind(True)
    try:
        assert list(panel.views.surfaces.models) == [panel.selected]
        assert not panel.threshold.widget.visible
    finally:
        panel.set_blind(False)
    open_module("BreastMRICAD")
    assert unsaved_nodes() == []
    assert "Clock face" in (open_module("CTLMCAD") and unsaved_nodes())
