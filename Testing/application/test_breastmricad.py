"""BreastMRICAD's own controls, against the command. What the tutorial does is tested by its scenario."""

import json

import numpy as np
import PIL.Image
import pytest
import qt
import slicer

from application.driving import choose, open_module, open_path, save_and_reopen, settle, shown, type_into
from application.steps import add_by_click, analyse, findings, push
from breastcad.cli import main
from breastcad.io import write_image
from breastcad.mri.phantom import labelled_cases, make_phantom
from breastcad_slicer.panels.slices import jump_slices
from breastcad_slicer.scene.geometry import to_world
from BreastMRICADLib.ftv_boxes import COUNTED, boxes_of

COMPARED = ("side", "diameter_mm", "chest_wall_distance_mm", "pe_percent", "ftv_mm3", "mass_margin", "kaiser_score")


def assert_the_commands_result(panel, folder, *arguments):
    assert panel.controller.messages.text == ""
    assert main(["mri", *map(str, arguments), "--out", str(folder / "out")]) == 0
    commands = json.loads((folder / "out" / "result.json").read_text())["findings"]
    assert len(findings(panel)) == len(commands) > 0
    for finding, expected in zip(findings(panel), commands, strict=True):
        values = {**finding.measurements, **finding.features}
        assert [values.get(name) for name in COMPARED] == pytest.approx([expected.get(name) for name in COMPARED])
        assert finding.score.value == pytest.approx(expected["score"], abs=1e-6)


def test_phases_as_separate_volumes_and_a_read_that_is_saved(tmp_path):
    (case,) = labelled_cases(1)
    paths, pixel = [tmp_path / name for name in ("pre.nrrd", "post2.nrrd", "post10.nrrd")], np.round(case.click)
    for path, phase in zip(paths, case.study.phases, strict=True):
        write_image(path, phase)
    volumes = [slicer.util.loadVolume(str(path)) for path in reversed(paths)]
    panel = open_module("BreastMRICAD")
    panel.study.chooser.choose(volumes[0])
    settle(panel)
    qt.QTimer.singleShot(0, lambda: qt.QApplication.activeModalWidget().accept())
    push(panel, panel.phases.combine_button)
    type_into(panel.facts.times, "0 150 450")
    settle(panel)
    assert panel.phases.combos["late"].currentText == "2: 450 s"
    jump_slices(to_world(panel.review.images[0].volume, pixel))
    add_by_click(panel, "Red", pixel)
    assert_the_commands_result(panel, tmp_path, *paths, "--times", "0,150,450", "--at", "{:g},{:g},{:g}".format(*pixel))

    panel.ftv.widget.collapsed = False
    push(panel, panel.ftv.box_button)
    boxes_of(panel.review.images[0].volume, COUNTED)[0].SetSize(4, 4, 8)
    choose(panel.terms.combos["lesion_type"], panel.terms.combos["lesion_type"].findText("non-mass"))
    settle(panel)
    save_and_reopen(tmp_path / "scene.mrb")
    settle(panel)
    assert (shown(panel)[0][-2], panel.terms.kaiser.visible) == ("non-mass", False)
    assert 0 < panel.review.current.features["ftv_mm3"] <= 5 * 5 * 10
    choose(panel.terms.combos["lesion_type"], 0)
    choose(panel.phases.combos["late"], panel.phases.combos["late"].findText("none"))
    settle(panel)
    assert "falls back on morphology" in panel.results.details.text
    assert not panel.overlay.maps


def test_a_sagittal_picture(tmp_path):
    phantom = make_phantom(spacing_mm=(4.0, 1.0, 1.0))
    pixels = phantom.study.phases[1].array[::-1, :, round(phantom.lesions[0].centroid[0])]
    picture = tmp_path / "slice.png"
    PIL.Image.fromarray(np.uint8(255 * (pixels / pixels.max()))).save(picture)
    panel = open_module("BreastMRICAD")
    open_path(panel, panel.study.chooser, picture)
    assert not panel.commands.analyse_button.enabled
    type_into(panel.study.spacing.field, "1")
    assert "side" not in findings(analyse(panel))[0].measurements
    type_into(panel.facts.axes, "PIL")
    settle(panel)
    choose(panel.facts.side, panel.facts.side.findData("L"))
    settle(panel)
    assert shown(panel)[0][1] == "L"
    assert_the_commands_result(panel, tmp_path, picture, "--spacing", "1", "--axes", "PIL", "--side", "L")
