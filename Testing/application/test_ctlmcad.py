"""CTLMCAD's panel, with the mouse. What the tutorial does is tested by its scenario."""

import json
from dataclasses import replace

import numpy as np
import pytest
import slicer

from application.ctlmcad_steps import drag_handle, in_three_d, land, rendered, slide, turn, write_green_pictures
from application.driving import choose, open_module, open_path, save_and_reopen, settle, shown, type_into, wait_until
from application.steps import analyse, choose_row, export, middle, outlines, push, show, tick
from breastcad.cli import main
from breastcad.ctlm.phantom import DEMO, simulate

SMALL_STUDY = simulate(3, ["polypoid"], replace(DEMO, pixel_mm=(1.6, 1.6), trunk_count=(4, 4))).study


@pytest.fixture(autouse=True)
def small_window(clean_application):
    """Without a graphics card, most of the time goes into rendering."""
    slicer.util.mainWindow().resize(1000, 560)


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


def test_the_renderings_follow_the_controls_and_come_back_with_the_scene(tmp_path):
    panel = analyse(show("CTLMCAD", SMALL_STUDY))
    volume, lesion, pictures = panel.review.images[0].volume, middle(panel.review.current), []
    assert (len(shown(panel)), "simulated" in panel.results.headline.text) == (1, True)
    for rendering in (0, 1):
        choose(panel.view_controls.rendering, rendering)
        pictures.append(rendered(tmp_path))
        assert is_red(pictures[-1], in_three_d(volume, lesion))
        assert 0.002 < green_share(pictures[-1]) < 0.2
    assert np.abs(pictures[0] - pictures[1]).mean() > 1
    drag_handle(panel.view_controls.window, 0.0, 0.5)
    assert green_share(rendered(tmp_path)) < green_share(pictures[1]) / 2
    push(panel, panel.tools.isolate)
    land(panel)
    assert green_share(rendered(tmp_path)) == 0
    push(panel, panel.view_controls.cameras["front"])

    before = outlines(panel)
    slide(panel, panel.sliders.dissociation, 2)
    assert outlines(panel) != before
    slide(panel, panel.sliders.threshold, 0.35)
    tick(panel, panel.tools.list_all)
    choose_row(panel, 1)
    push(panel, panel.tools.marks["abnormal"])
    turn(panel, 50, 0)
    saved = shown(panel), outlines(panel), panel.review.selected, panel.review.model.threshold
    picture = rendered(tmp_path)
    save_and_reopen(tmp_path / "scene.mrb")
    wait_until(lambda: panel.review.findings)
    settle(panel)
    assert (shown(panel), outlines(panel), panel.review.selected, panel.sliders.threshold.value) == saved
    assert np.abs(rendered(tmp_path) - picture).mean() < 1

    tick(panel, panel.tools.list_all)
    open_module("BreastMRICAD")
    assert unsaved_nodes() == []
    assert "Clock face" in (open_module("CTLMCAD") and unsaved_nodes())
    slicer.mrmlScene.RemoveNode(panel.review.images[0].volume)
    settle(panel)
    assert (shown(panel), unsaved_nodes()) == ([], [])


def test_green_pictures_give_the_numbers_of_the_command(tmp_path):
    write_green_pictures(tmp_path / "slices", SMALL_STUDY)
    panel, spacing = open_module("CTLMCAD"), [f"{step:g}" for step in SMALL_STUDY.image.spacing_mm]
    open_path(panel, panel.study.chooser, tmp_path / "slices")
    assert not panel.commands.analyse_button.enabled
    type_into(panel.study.spacing.field, " ".join(spacing))
    score = shown(analyse(panel))[0][-1]

    for question, answer in ((panel.facing.first_slice, 2), (panel.facing.mirrored, 2), (panel.facing.side, 1)):
        assert ("three questions" in panel.commands.hint.text, panel.views.clock) == (True, None)
        choose(question.combo, answer)
        settle(panel)
    assert (shown(panel)[0][1][-7:], shown(panel)[0][-1], panel.commands.hint.text) == ("o'clock", score, "")

    options = ["--spacing", ",".join(spacing), "--side", "L", "--first-slice", "nipple", "--mirrored"]
    assert main(["ctlm", str(tmp_path / "slices"), *options, "--out", str(tmp_path / "command")]) == 0
    exported, commanded = (
        json.loads((folder / "result.json").read_text())["findings"]
        for folder in (export(panel, tmp_path), tmp_path / "command")
    )
    for name in ("score", "suspicious", "x", "y", "z", "volume_mm3", "clock", "quadrant", "depth", "position_lps_mm"):
        assert [each.get(name) for each in exported] == [each.get(name) for each in commanded]
