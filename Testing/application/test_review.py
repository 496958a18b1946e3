"""What the three panels share, with the mouse and the keyboard."""

import json
import time
from dataclasses import replace
from pathlib import Path

import pytest
import qt
import slicer
import vtk

from application.driving import (
    beside,
    choose,
    open_module,
    press,
    save_and_reopen,
    settle,
    shown,
    type_into,
    wait_until,
)
from application.steps import (
    add_by_click,
    analyse,
    choose_row,
    export,
    findings,
    middle,
    outlines,
    push,
    show,
    stroke,
    tick,
    undo,
    use_effect,
    view_of,
)
from breastcad import mammo
from breastcad.mammo.phantom import phantom_case
from breastcad.model_file import load_model, save_model
from breastcad.mri.phantom import make_phantom
from breastcad_slicer.panels.slices import jump_to
from breastcad_slicer.scene import segments

VIEWS = [phantom_case(1, malignant=True, view=view) for view in ("CC", "MLO")]
SCENES = Path(__file__).parents[1] / "release" / "scenes"


def clicked_views():
    panel = show("MammoCAD", *(replace(case.study, side="L") for case in VIEWS))
    for image, case in zip(panel.review.images, VIEWS, strict=True):
        add_by_click(panel, view_of(image), case.click)
    return panel


def marked(panel):
    return [[each.fingerprint for each in image.annotation.findings.values()] for image in panel.review.images]


def test_strokes_reach_their_own_view_and_undo_follows_the_order_of_actions():
    panel = clicked_views()
    (cc, mlo), states = panel.review.images, [marked(panel)]
    (first,) = cc.findings.values()
    assert first.score == mammo.analyse(cc.study, first.click).findings[0].score
    assert len({each.lesion_id for each in findings(panel)}) == 1

    width = panel.widget.width
    use_effect(panel, "Paint")
    assert panel.widget.width == width
    for place, image in enumerate((cc, mlo, cc)):
        start = beside(VIEWS[place % 2].click, 12, 12)
        stroke(panel, view_of(image), [start, beside(start, 60 - 30 * place, 30 * place)])
        states.append(marked(panel))
        assert [old != new for old, new in zip(*states[-2:], strict=True)] == [image is cc, image is mlo]
    assert panel.review.findings[first.id].score != first.score

    push(panel, panel.finding_tools.dismiss_button)
    assert (marked(panel), panel.finding_tools.dismiss_button.enabled) == ([[], states[-1][1]], False)
    (undo_keys,) = (it for it in panel.widget.findChildren(qt.QShortcut) if it.key.toString() == "Ctrl+Z")
    for state in reversed(states):
        undo_keys.activated()
        settle(panel)
        assert marked(panel) == state
    assert panel.review.current.score == first.score
    push(panel, panel.finding_tools.redo_button)
    assert marked(panel) == states[1]
    panel.editor.widget.collapsed = True


def test_exports_models_transforms_and_saving(tmp_path):
    panel = clicked_views()
    before, rows, (image, _) = outlines(panel), shown(panel), panel.review.images
    panel.export.reading.collapsed = False
    for field, text in (("case", "P-017"), ("reader", "AB"), ("assessment", "BI-RADS 5"), ("comment", "<b>new</b>")):
        type_into(getattr(panel.export, field), text)
    panel.export.reading.collapsed = True
    first, second = export(panel, tmp_path), export(panel, tmp_path)
    written, page = (
        json.loads((first / "result.json").read_text()),
        (second / "report.html").read_text(encoding="utf-8"),
    )
    assert sorted(each["score"] for each in written["findings"]) == sorted(it.score.value for it in findings(panel))
    assert all(text in page for text in ("P-017", "AB", "BI-RADS 5", "&lt;b&gt;new"))
    push(panel, panel.export.table_button)
    assert slicer.util.getNode("MammoCAD findings").GetNumberOfRows() == 2

    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode", "Moved")
    transform.SetAndObserveTransformToParent(vtk.vtkThinPlateSplineTransform())
    image.volume.SetAndObserveTransformNodeID(transform.GetID())
    settle(panel)
    assert ('non-linear transform "Moved"' in panel.controller.messages.text, shown(panel)) == (True, [])
    image.volume.SetAndObserveTransformNodeID(None)
    slicer.mrmlScene.RemoveNode(transform)
    settle(panel)
    assert (outlines(panel), shown(panel), panel.controller.messages.text) == (before, rows, "")

    save_model(load_model(mammo.MODALITY, "paper"), path := tmp_path / "mine.json")
    panel.models.choose(path)
    settle(panel)
    (finding,) = panel.review.images[0].findings.values()
    assert finding.score == mammo.analyse(image.study, finding.click, model="paper").findings[0].score
    path.unlink()
    save_and_reopen(tmp_path / "scene.mrb")
    settle(panel)
    assert (shown(panel), "mine.json cannot be read" in panel.controller.messages.text) == ([], True)
    choose(panel.models.combo, 0)
    settle(panel)
    assert (shown(panel), panel.export.case.text) == (rows, "P-017")
    assert show("MammoCAD", VIEWS[0].study).export.case.text == ""


def test_a_searched_volume_is_corrected_in_the_background(tmp_path):
    panel = show("BreastMRICAD", make_phantom(spacing_mm=(2.0, 2.0, 2.5)).study)
    (image,), task = panel.review.images, panel.controller.task
    press(panel.commands.analyse_button)
    # At once, since a fast machine is done before the bar shows.
    task.cancel_button.click()
    settle(panel)
    assert image.annotation.is_blank
    width = panel.widget.width
    first, second = findings(analyse(panel))[:2]
    assert panel.widget.minimumSizeHint.width() <= panel.widget.width <= width, "the results fit the panel as it was"

    # The stroke must go to the finding that it starts at, though another is chosen.
    choose_row(panel, 1)
    jump_to(image.volume, first.region)
    use_effect(panel, "Paint")
    stroke(panel, "Red", [middle(first), beside(middle(first), down=11)])
    assert panel.review.selected == first.id
    assert panel.review.current.measurements["volume_mm3"] > first.measurements["volume_mm3"]
    corrected, breast = outlines(panel), image.breast
    tick(panel, panel.editor.breast)
    use_effect(panel, "Erase")
    stroke(panel, "Red", [beside(middle(first), -12, 16), beside(middle(first), 12, 16)])
    assert outlines(analyse(panel)) == corrected
    assert image.breast.voxel_count < breast.voxel_count

    push(panel, panel.editor.draw_button)
    jump_to(image.volume, second.region)
    stroke(panel, "Red", [beside(middle(second), 12), beside(middle(second), 16)])
    assert (len(findings(panel)), panel.review.current.region.contains(beside(middle(second), 14))) == (3, True)
    undo(panel)
    undo(panel)
    panel.editor.widget.collapsed = True

    own = segments.add_segmentation(image.volume, "Mine")
    segment_id = segments.add_segment(own, image.volume, first.region, "Mass", (0, 255, 0))
    panel.existing.widget.collapsed = False
    panel.existing.selector.setCurrentNode(own)
    panel.existing.selector.setCurrentSegmentID(segment_id)
    push(panel, panel.existing.button)
    panel.existing.widget.collapsed = True
    assert panel.review.current.features == pytest.approx(first.features, rel=0.05)

    ended = []
    task.start("Work", lambda progress: [time.sleep(0.01) or progress(0, "") for _ in range(9999)], ended.append)
    wait_until(lambda: task.widget.visible)
    slicer.mrmlScene.Clear()
    settle(panel)
    assert (ended, shown(panel), panel.controller.messages.text) == ([], [], "")


def test_scenes_of_the_last_release_show_their_scores():
    for module, saved in json.loads((SCENES / "findings.json").read_text()).items():
        panel = open_module(module)
        slicer.util.loadScene(str(SCENES / f"{module.lower()}-format-2.mrb"), {"clear": True})
        wait_until(lambda review=panel.review: review.findings)
        settle(panel)
        scores = sorted(each.score.value for each in findings(panel))
        assert scores == pytest.approx(sorted(each["score"] for each in saved), abs=1e-4)
        assert f"{panel.review.current.score.value:.2f}" in panel.results.headline.text


def test_the_self_tests_pass():
    for module in ("MammoCAD", "BreastMRICAD", "CTLMCAD"):
        slicer.selfTests[module](msec=0)
