"""docs/tutorials/breastmricad.md, step by step."""

import pytest
import qt
import slicer

from application.ctlmcad_steps import slide
from application.driving import beside, choose, drag, load_sample, on_screen, settle, shown
from application.steps import analyse, choose_row, export, findings, middle, push, stroke, tick, undo, use_effect
from breastcad_slicer.scene.geometry import to_index
from breastcad_slicer.scene.volumes import voxels
from BreastMRICADLib.ftv_boxes import OMITTED, boxes_of


def choose_text(panel, combo, text):
    choose(combo, combo.findText(text))
    settle(panel)


def hover(view_name, volume, pixel):
    settle()
    target = slicer.app.layoutManager().sliceWidget(view_name).sliceView().VTKWidget()
    point, none = qt.QPointF(on_screen(view_name, volume, pixel)), qt.Qt.NoButton
    qt.QApplication.sendEvent(target, qt.QMouseEvent(qt.QEvent.MouseMove, point, none, none, qt.Qt.NoModifier))
    settle()


def mapped_voxels(panel):
    return voxels(panel.overlay.maps[panel.review.images[0]].node)


def ftv_mm3(panel):
    return panel.review.current.features["ftv_mm3"]


def test_the_tutorial(screenshot, tmp_path):
    panel = load_sample("BreastMRIPhantom")
    assert [combo.currentText for combo in panel.phases.combos.values()] == ["0: 0 s", "1: 150 s", "2: 450 s"]
    assert [row[:2] + row[3:4] for row in shown(analyse(panel))] == [
        ["Finding 1", "L 2:00", "washout"],
        ["Finding 2", "R 8:00", "persistent"],
    ]
    (first, second), volume = findings(panel), panel.review.images[0].volume
    assert (first.score.suspicious, second.score.suspicious) == (True, False)
    assert panel.breasts.widget.text.count("BPE mild") == 2
    screenshot("breastmricad-findings.jpg")

    assert panel.terms.kaiser.text.startswith("Kaiser score 8: no root sign, washout, rim enhancement.")
    choose_text(panel, panel.terms.combos["mass_margin"], "spiculated")
    assert panel.terms.kaiser.text == "Kaiser score 9: root sign, washout, oedema unknown."
    choose_row(panel, 1)
    assert next(group.push for group in second.score.groups if group.group == "kinetics") < 0
    hover("Red", volume, middle(second))
    assert panel.curves.plot.lines[1].values == pytest.approx(second.curve, rel=0.15)
    choose_text(panel, panel.overlay.kind, "SER of the whole breast")
    assert (mapped_voxels(panel) > 0).sum() > 1.2 * (first.region.voxel_count + second.region.voxel_count)
    choose_text(panel, panel.show_row.shown, "Subtraction")
    tick(panel, panel.show_row.mip)
    hover("Red", volume, beside(middle(second), right=12))
    screenshot("breastmricad-mip.jpg")

    choose_row(panel, 0)
    choose_text(panel, panel.overlay.kind, "Functional tumour volume")
    whole_mm3, mapped = ftv_mm3(panel), mapped_voxels(panel).sum()
    panel.ftv.widget.collapsed = False
    slide(panel, panel.ftv.pe, 150)
    raised_mm3 = ftv_mm3(panel)
    assert (raised_mm3 < whole_mm3, mapped_voxels(panel).sum() < mapped) == (True, True)
    push(panel, panel.ftv.box_button)
    push(panel, panel.ftv.omit_button)
    assert ftv_mm3(panel) == raised_mm3
    start = to_index(volume, boxes_of(volume, OMITTED)[0].GetCenterWorld())
    drag("Red", volume, [beside(start, right=-step) for step in (0, 4, 8, 11)])
    settle(panel)
    assert ftv_mm3(panel) < 0.97 * raised_mm3
    push(panel, panel.ftv.reset_button)
    assert ftv_mm3(panel) == whole_mm3

    use_effect(panel, "Paint")
    stroke(panel, "Red", [middle(first), beside(middle(first), down=16)])
    assert panel.review.current.curve != first.curve
    assert panel.review.current.score.value != first.score.value
    undo(panel)
    assert panel.review.current.score == first.score
    choose_row(panel, 1)
    push(panel, panel.finding_tools.dismiss_button)
    assert len(shown(analyse(panel))) == 1
    folder = export(panel, tmp_path)
    assert {"report.html", "findings.csv", "segmentation.seg.nrrd"} <= {path.name for path in folder.iterdir()}
    assert "root sign, washout, oedema unknown" in (folder / "findings.csv").read_text(encoding="utf-8")
