"""MammoCAD's panel on its phantom."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
import slicer
import vtk
from application.mammocad_steps import PHANTOM, PHANTOM_CLICKS, findings, mark, outlines, stroke, use_editor

from application.driving import (
    answer_file_dialog,
    beside,
    choose,
    load_sample,
    on_screen,
    open_module,
    press,
    save_and_reopen,
    settle,
    shown,
    type_into,
    wait_until,
)
from breastcad import mammo
from breastcad.image import Region
from breastcad.model_file import load_model, save_model
from breastcad_slicer.scene import points, segments
from breastcad_slicer.scene.volumes import add_study, revision

CC, MLO = PHANTOM_CLICKS["CC"][0], PHANTOM_CLICKS["MLO"][0]


@pytest.fixture
def panel():
    """With the spiculated mass marked in both views."""
    panel = open_module("MammoCAD")
    panel.show_studies([(study, replace(request, clicks=request.clicks[:1])) for study, request in PHANTOM], "Phantom")
    panel.select(panel.table.rows[1].key)
    panel.refresh()
    return panel


def block(x, y, width, height):
    return Region(np.ones((1, height, width), dtype=bool), (0, y, x))


def test_the_self_test_passes():
    slicer.selfTests["MammoCAD"](msec=0)


def test_a_click_in_each_view_gives_the_librarys_scores_and_their_mean():
    panel = load_sample("MammoPhantom")
    mark(panel, "CC", CC)
    mark(panel, "MLO", MLO)
    scores = []
    for (study, _), (finding,), aim in zip(
        PHANTOM, (findings(panel, v) for v in ("CC", "MLO")), (CC, MLO), strict=True
    ):
        assert finding.click == pytest.approx(aim, abs=2)
        assert finding.score == mammo.analyse(study, finding.click).findings[0].score
        scores.append(finding.score.value)
    fused = f"{sum(scores) / 2:.2f}"
    assert [row[:2] + row[3:] for row in shown(panel)] == [
        ["Lesion 1", "Left CC", f"{scores[0]:.2f}", fused],
        ["Lesion 1", "Left MLO", f"{scores[1]:.2f}", fused],
    ]
    assert f"{scores[1]:.2f}" in panel.results.headline.text
    assert panel.results.groups.topLevelItemCount == len(finding.score.groups)
    assert all(pane.evidence for pane in panel.panes.by_slot.values())


def test_a_stroke_changes_only_its_own_view_and_each_view_undoes_its_own(panel):
    at_first, table = outlines(panel), shown(panel)
    use_editor(panel, "Paint")
    stroke(panel, "CC", [CC, beside(CC, 40), beside(CC, 80)])
    painted = outlines(panel)
    assert (painted["CC"] != at_first["CC"], painted["MLO"] == at_first["MLO"]) == (True, True)
    assert shown(panel)[0] != table[0]
    stroke(panel, "MLO", [MLO, beside(MLO, 0, 40), beside(MLO, 0, 80)])
    assert (outlines(panel)["CC"] == painted["CC"], outlines(panel)["MLO"] != painted["MLO"]) == (True, True)
    use_editor(panel, "UndoButton")
    assert outlines(panel) == painted
    panel.table.widget.selectRow(0)
    use_editor(panel, "UndoButton")
    assert (outlines(panel), shown(panel)) == (at_first, table)
    use_editor(panel, "RedoButton")
    assert outlines(panel) == painted


def test_a_stroke_goes_to_the_nearest_outline_and_spares_the_others(panel):
    other = PHANTOM_CLICKS["CC"][1]
    mark(panel, "CC", other)
    first, second = findings(panel, "CC")
    use_editor(panel, "Paint")
    stroke(panel, "CC", [CC, other])
    painted, spared = findings(panel, "CC")
    assert painted.region.contains(other)
    assert (spared.region.voxel_count, first.region.contains(other)) == (second.region.voxel_count, False)


def test_dragging_the_click_redoes_the_outline_and_undo_takes_both_back(panel):
    (before,), other = findings(panel, "CC"), PHANTOM_CLICKS["CC"][1]
    stroke(panel, "CC", [before.click, beside(before.click, 0, 50), other])
    (moved,) = findings(panel, "CC")
    assert (moved.region.contains(other), moved.region.contains(CC)) == (True, False)
    use_editor(panel, "UndoButton")
    pane = panel.panes.by_slot["CC"]
    assert findings(panel, "CC")[0].score == before.score
    assert list(points.read_points(pane.clicks, pane.view.volume).values()) == [before.click]


def test_sigma_and_t_redo_the_chosen_outline(panel):
    before = outlines(panel)
    panel.own_settings.by_hand.click()
    grown = findings(panel, "MLO")[0].region.voxel_count
    panel.own_settings.t.value = 0.08
    assert 0 < findings(panel, "MLO")[0].region.voxel_count < grown
    assert outlines(panel)["CC"] == before["CC"]


def test_pairing_removing_and_undoing_that(panel):
    choose(panel.listing.partner, 0)
    assert [(row[0], row[4]) for row in shown(panel)] == [("Lesion 1", ""), ("Lesion 2", "")]
    choose(panel.listing.partner, 1)
    paired = shown(panel)
    assert paired[0][4] == paired[1][4] != ""
    press(panel.listing.remove_button)
    assert len(shown(panel)) == 1
    use_editor(panel, "UndoButton")
    assert shown(panel) == paired


def test_outlines_stay_on_their_pixels_when_the_spacing_changes(panel):
    before, (finding,) = outlines(panel), findings(panel, "CC")
    spacing_mm = panel.logic.views["CC"].volume.GetSpacing()[0]
    type_into(panel.spacings["CC"].field, "wide")
    assert "no spacing" in panel.messages.text
    type_into(panel.spacings["CC"].field, f"{1.25 * spacing_mm:g}".replace(".", ","))
    (scaled,) = findings(panel, "CC")
    assert (outlines(panel), scaled.click, panel.messages.text) == (before, finding.click, "")
    assert scaled.measurements["diameter_mm"] == pytest.approx(1.25 * finding.measurements["diameter_mm"], rel=0.03)
    use_editor(panel, "Paint")
    stroke(panel, "CC", [CC, beside(CC, 80)])
    assert findings(panel, "CC")[0].region.contains(beside(CC, 80))


def test_a_saved_scene_comes_back_with_its_corrections_and_settings(panel, tmp_path):
    choose(panel.own_settings.fusion, 2)
    use_editor(panel, "Paint")
    stroke(panel, "CC", [CC, beside(CC, 80)])
    before = outlines(panel), shown(panel), panel.results.headline.text
    save_and_reopen(tmp_path / "scene.mrb")
    settle(panel)
    assert (outlines(panel), shown(panel), panel.results.headline.text) == before
    assert len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == 2
    mark(panel, "MLO", PHANTOM_CLICKS["MLO"][1])
    assert len(shown(panel)) == 3


def test_deleting_an_image_or_closing_the_scene_leaves_nothing_stale(panel):
    use_editor(panel, "Paint")
    slicer.mrmlScene.RemoveNode(panel.logic.views["MLO"].volume)
    settle(panel)
    assert [row[1] for row in shown(panel)] == ["Left CC"]
    slicer.mrmlScene.Clear()
    settle(panel)
    assert (shown(panel), panel.results.widget.visible, panel.messages.text) == ([], False, "")
    assert "open a mammogram" in panel.hint.text


@pytest.mark.parametrize("meanwhile", ["nothing", "cancel", "delete", "close"])
def test_a_background_result_is_attached_only_if_it_is_still_wanted(meanwhile):
    panel, attached, released = open_module("MammoCAD"), [], []
    volume = add_study(slicer.mrmlScene, PHANTOM[0][0], "Phantom")

    def work(progress):
        while not released:
            progress(0.5, "Waiting")
            time.sleep(0.005)
        return 42

    panel.task.start("Work", work, attached.append, inputs=lambda: revision(volume))
    wait_until(lambda: panel.task.widget.visible)
    {
        "nothing": lambda: None,
        "cancel": lambda: press(panel.task.cancel_button),
        "delete": lambda: slicer.mrmlScene.RemoveNode(volume),
        "close": slicer.mrmlScene.Clear,
    }[meanwhile]()
    released.append(True)
    settle(panel)
    assert attached == ([42] if meanwhile == "nothing" else [])
    assert ("dropped" in panel.messages.text, panel.inputs.enabled) == (meanwhile == "delete", True)


def test_an_existing_segment_is_scored_and_left_alone(panel):
    volume = panel.logic.views["CC"].volume
    drawn = segments.add_segmentation(volume, "Mine")
    region = block(round(CC[0]) - 30, round(CC[1]) - 30, 60, 60)
    segment_id = segments.add_segment(drawn, volume, region, "Square", (0, 255, 0))
    panel.existing.widget.collapsed = False
    panel.existing.selector.setCurrentNode(drawn)
    panel.existing.selector.setCurrentSegmentID(segment_id)
    settle()
    press(panel.existing.button)
    panel.existing.widget.collapsed = True
    assert findings(panel, "CC")[1].score == mammo.analyse(PHANTOM[0][0], mask=region).findings[0].score
    assert segments.segment_ids(drawn) == [segment_id]


def test_a_model_file_scores_and_a_missing_one_gives_no_score(panel, tmp_path):
    path = tmp_path / "mine.json"
    save_model(load_model(mammo.MODALITY, "paper"), path)
    panel.models.choose(path)
    (finding,) = findings(panel, "CC")
    assert finding.score == mammo.analyse(PHANTOM[0][0], finding.click, model="paper").findings[0].score
    path.unlink()
    save_and_reopen(tmp_path / "scene.mrb")
    settle(panel)
    assert (shown(panel), "mine.json cannot be read" in panel.messages.text) == ([], True)
    choose(panel.models.combo, 0)
    assert (len(shown(panel)), panel.messages.text) == (2, "")


def test_a_blind_reader_sees_no_score(panel):
    panel.set_blind(True)
    try:
        assert [len(row) for row in shown(panel)] == [3, 3]
        assert (panel.results.headline.text, panel.results.reasons.visible) == ("Lesion 1, MLO", False)
        assert not any(pane.evidence for pane in panel.panes.by_slot.values())
    finally:
        panel.set_blind(False)


def test_exports_hold_what_is_on_screen_and_replace_nothing(panel, tmp_path):
    scores = [findings(panel, slot)[0].score.value for slot in ("CC", "MLO")]
    for _ in range(2):
        answer_file_dialog(tmp_path)
        press(panel.export.files_button)
        settle(panel)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["MammoCAD-1", "MammoCAD-2"]
    written = json.loads((tmp_path / "MammoCAD-1" / "result.json").read_text())["findings"]
    assert [(each["score"], each["origin"]) for each in written] == [(score, "click") for score in scores]
    exported = slicer.util.loadSegmentation(str(tmp_path / "MammoCAD-1" / "segmentation.seg.nrrd"))
    region = segments.read_region(exported, segments.segment_ids(exported)[0], panel.logic.views["CC"].volume)
    assert [segments.fingerprint(region)] == outlines(panel)["CC"]
    press(panel.export.table_button)
    column = slicer.util.getNode("MammoCAD findings").GetTable().GetColumnByName("score")
    assert [column.GetValue(row) for row in (0, 1)] == scores


def test_outlines_edited_in_another_module_are_rescored_on_return(panel):
    view, before = panel.logic.views["CC"], shown(panel)
    slicer.util.selectModule("Data")
    segments.write_region(view.outlines.node, next(iter(view.lesions)), view.volume, block(200, 280, 70, 60))
    assert shown(open_module("MammoCAD"))[0] != before[0]


def test_a_linear_transform_moves_the_outline_along_and_another_is_refused(panel):
    before, volume = outlines(panel), panel.logic.views["CC"].volume
    place, turn = on_screen("Red", volume, CC), vtk.vtkTransform()
    turn.RotateX(30)
    turn.Translate(40, 10, 5)
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode", "Moved")
    transform.SetMatrixTransformToParent(turn.GetMatrix())
    volume.SetAndObserveTransformNodeID(transform.GetID())
    settle(panel)
    assert (outlines(panel), on_screen("Red", volume, CC)) == (before, place)
    transform.SetAndObserveTransformToParent(vtk.vtkThinPlateSplineTransform())
    settle(panel)
    assert ('non-linear transform "Moved"' in panel.messages.text, shown(panel)) == (True, [])
    volume.SetAndObserveTransformNodeID(None)
    settle(panel)
    assert (outlines(panel), panel.messages.text, len(shown(panel))) == (before, "", 2)
