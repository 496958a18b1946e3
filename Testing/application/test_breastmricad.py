"""BreastMRICAD's panel on its phantom, with the mouse."""

import json

import numpy as np
import pytest
import slicer
from application.breastmricad_steps import (
    add_by_click,
    analyse,
    choose_row,
    findings,
    middle,
    open_phantom,
    outlines,
    stroke,
    tick,
    use_editor,
)

from application.driving import (
    answer_file_dialog,
    beside,
    choose,
    click,
    load_sample,
    open_module,
    press,
    save_and_reopen,
    settle,
    shown,
    wait_until,
)
from breastcad.image import Region
from breastcad.mri.phantom import MASSES
from breastcad_slicer.panels.slices import jump_slices, slice_logics
from breastcad_slicer.scene.geometry import to_world
from breastcad_slicer.scene.segments import write_region
from breastcad_slicer.scene.volumes import voxels


def plotted():
    chart = slicer.app.layoutManager().plotWidget(0).mrmlPlotViewNode().GetPlotChartNode()
    return slicer.util.arrayFromTableColumn(chart.GetPlotSeriesNode().GetTableNode(), "enhancement").tolist()


def coloured_voxels():
    return np.count_nonzero(voxels(slice_logics()[0].GetLabelLayer().GetVolumeNode()))


def is_in_every_view(panel, pixel):
    world = to_world(panel.view.volume, pixel)
    offsets = [np.array(logic.GetSliceNode().GetSliceToRAS().GetData()).reshape(4, 4) for logic in slice_logics()]
    return all(abs((world - matrix[:3, 3]) @ matrix[:3, 2]) < 0.01 for matrix in offsets)


def test_analysing_and_reading_the_findings():
    panel = analyse(open_phantom())
    first, second = findings(panel)
    assert [(row[0], row[1][0], row[3]) for row in shown(panel)] == [
        ("Finding 1", "L", "washout"),
        ("Finding 2", "R", "persistent"),
    ]
    assert is_in_every_view(panel, middle(first))
    assert plotted() == list(first.curve)
    assert coloured_voxels() == first.region.voxel_count + second.region.voxel_count
    assert panel.measurements.unscored.visible
    assert len(panel.views.surfaces.models) == 3

    choose_row(panel, 1)
    assert is_in_every_view(panel, middle(second))
    assert plotted() == list(second.curve)
    jump_slices(to_world(panel.view.volume, middle(first)))
    click("Red", panel.view.volume, middle(first))
    assert panel.results.headline.text.startswith("Finding 1")

    choose(panel.shown, panel.shown.findData("subtraction"))
    assert slice_logics()[0].GetBackgroundLayer().GetVolumeNode().GetName() == "Phantom subtraction"
    tick(panel, panel.kinetics_map)
    assert slice_logics()[0].GetLabelLayer().GetVolumeNode() is None
    tick(panel, panel.mip)
    assert voxels(panel.views.projection.volume).shape == panel.view.breast.mask.shape
    assert len(panel.views.surfaces.models) == 2


def test_strokes_are_rescored_undone_and_outlive_another_analysis():
    panel = analyse(open_phantom())
    before, first, breast = outlines(panel), findings(panel)[0], panel.view.breast
    # The stroke must go to the finding that it starts at, though another is chosen.
    choose_row(panel, 1)
    jump_slices(to_world(panel.view.volume, middle(first)))
    use_editor(panel, "Paint")
    stroke(panel, "Red", [middle(first), beside(middle(first), down=11)])
    _, painted = panel.current
    assert painted.lesion == first.lesion
    assert painted.measurements["volume_mm3"] > first.measurements["volume_mm3"]
    assert plotted() == list(painted.curve) != list(first.curve)
    assert coloured_voxels() == sum(each.region.voxel_count for each in findings(panel))
    assert panel.view.breast is breast
    corrected = outlines(panel)
    use_editor(panel, "UndoButton")
    assert (outlines(panel), panel.current[1].score) == (before, first.score)
    use_editor(panel, "RedoButton")
    assert outlines(analyse(panel)) == corrected

    tick(panel, panel.edited.breast)
    use_editor(panel, "Erase")
    behind = beside(middle(first), down=16)
    stroke(panel, "Red", [beside(behind, right=-12), beside(behind, right=12)])
    erased = panel.view.breast
    assert erased.voxel_count < breast.voxel_count
    assert outlines(analyse(panel)) == corrected
    assert panel.view.breast is erased


def test_dismissing_is_undoable_and_outlives_another_analysis():
    panel = analyse(open_phantom())
    before = shown(panel)
    press(panel.dismiss_button)
    assert shown(analyse(panel)) == before[1:]
    assert len(panel.result().analyses[0].findings) == 1
    press(panel.restore_button)
    assert shown(panel) == before
    press(panel.dismiss_button)
    press(panel.dismiss_button)
    assert (shown(panel), panel.restore_button.visible) == ([], True)
    for _ in range(2):
        use_editor(panel, "UndoButton")
    assert shown(panel) == before


def test_adding_by_click_and_by_painting():
    panel = open_phantom()
    lesion = tuple(np.round(panel.view.study.image.to_index(MASSES[1].centre_mm)))
    jump_slices(to_world(panel.view.volume, lesion))
    click("Red", panel.view.volume, lesion)
    assert (shown(panel), panel.task.busy) == ([], False)
    add_by_click(panel, "Red", (80, 14, lesion[2]))
    assert (shown(panel), "click inside a lesion" in panel.messages.text) == ([], True)
    add_by_click(panel, "Red", lesion)
    assert (findings(panel)[0].click, panel.add_button.checked, panel.messages.text) == (lesion, False, "")
    assert len(findings(analyse(panel))) == 2

    panel.corrections.collapsed = False
    press(panel.edited.draw_button)
    settle(panel)
    jump_slices(to_world(panel.view.volume, lesion))
    stroke(panel, "Red", [beside(lesion, right=12), beside(lesion, right=16)])
    assert len(findings(panel)) == 3
    assert panel.current[1].region.contains(beside(lesion, right=14))


def test_other_phases_give_other_kinetics():
    panel = analyse(open_phantom())
    choose(panel.phases.combos["early"], 2)
    settle(panel)
    assert [combo.currentText for combo in panel.phases.combos.values()] == ["0: 0 s", "2: 450 s", "1: 150 s"]
    assert {row[1][0]: row[3] for row in shown(panel)} == {"L": "persistent", "R": "washout"}
    choose(panel.phases.combos["pre"], 3)
    settle(panel)
    assert not any(finding.curve for finding in findings(panel))
    assert slice_logics()[0].GetLabelLayer().GetVolumeNode() is None


def test_cancel_leaves_the_scene_as_it_was():
    panel = load_sample("BreastMRIPhantom")
    panel.settings.collapsed = False
    panel.facts.motion.click()
    wait_until(lambda: panel.task.widget.visible)
    press(panel.task.cancel_button)
    settle(panel)
    assert (panel.view.corrected, panel.facts.motion.checked) == (None, False)
    press(panel.analyse_button)
    # At once, since a fast machine is done before the bar shows.
    panel.task.cancel_button.click()
    settle(panel)
    assert panel.view.outlines.keys == []
    assert len(findings(analyse(panel))) == 2


@pytest.mark.parametrize("lost", ["scene", "volume", "phase", "outlines"])
def test_what_is_lost_during_an_analysis_gets_no_result(lost):
    panel = open_phantom()
    view = panel.view
    press(panel.analyse_button)
    assert panel.task.busy
    if lost == "scene":
        slicer.mrmlScene.Clear()
    else:
        nodes = {"volume": view.volume, "phase": view.phase_nodes()[1], "outlines": view.outlines.node}
        slicer.mrmlScene.RemoveNode(nodes[lost])
    settle(panel)
    assert shown(panel) == []
    assert not any(
        node.GetSegmentation().GetNumberOfSegments() for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    )
    assert bool(panel.messages.text) == (lost != "scene")


def test_saving_and_reopening_restores_everything(tmp_path):
    panel = analyse(open_phantom())
    press(panel.dismiss_button)
    use_editor(panel, "Paint")
    stroke(panel, "Red", [middle(panel.current[1]), beside(middle(panel.current[1]), down=8)])
    choose(panel.phases.combos["late"], 3)
    choose(panel.shown, panel.shown.findData("subtraction"))
    settle(panel)

    def everything():
        background = slice_logics()[0].GetBackgroundLayer().GetVolumeNode().GetName()
        nodes = [len(slicer.util.getNodesByClass(f"vtkMRML{kind}Node")) for kind in ("Volume", "Model", "Table")]
        texts = panel.results.headline.text, panel.measurements.uptake.text, panel.restore_button.text
        return shown(panel), outlines(panel), panel.view.phases, plotted(), background, nodes, texts

    before = everything()
    save_and_reopen(tmp_path / "scene.mrb")
    settle(panel)
    assert everything() == before
    assert everything() == (analyse(panel) and before)


def test_export_table_and_blind_reading(tmp_path):
    panel = analyse(open_phantom())
    answer_file_dialog(tmp_path)
    press(panel.export.files_button)
    settle(panel)
    written = json.loads((panel.export.folder / "result.json").read_text())["findings"]
    assert [f"{finding['score']:.2f}" for finding in written] == [row[-2] for row in shown(panel)]
    assert "washout" in (panel.export.folder / "report.html").read_text(encoding="utf-8")
    press(panel.export.table_button)
    assert slicer.util.getNode("BreastMRICAD findings").GetNumberOfRows() == 2

    panel.set_blind(True)
    try:
        assert [(row[0], len(row)) for row in shown(panel)] == [("Finding A", 4), ("Finding B", 4)]
        assert len({model.GetDisplayNode().GetColor() for model in panel.views.surfaces.models.values()}) == 2
    finally:
        panel.set_blind(False)


def test_outlines_edited_in_another_module_leave_nothing_stale():
    panel = analyse(open_phantom())
    slicer.util.selectModule("Segmentations")
    settle()
    assert coloured_voxels()
    view = panel.view
    write_region(view.outlines.node, view.keys[0], view.volume, Region(np.ones((3, 8, 8), dtype=bool), (20, 30, 50)))
    settle()
    assert (slice_logics()[0].GetLabelLayer().GetVolumeNode(), panel.views.surfaces.models) == (None, {})
    open_module("BreastMRICAD")
    assert coloured_voxels() == 3 * 8 * 8 + view.outlines.region(view.keys[1]).voxel_count


def test_the_self_test():
    slicer.selfTests["BreastMRICAD"](msec=0)
