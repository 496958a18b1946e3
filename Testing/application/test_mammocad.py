"""MammoCAD's panel on whole examinations."""

import json

import PIL.Image
import pytest
import slicer
from DICOMLib import DICOMUtils

from application.driving import (
    answer_file_dialog,
    choose,
    on_screen,
    open_module,
    open_path,
    save_and_reopen,
    settle,
    shown,
    type_into,
)
from application.steps import add_by_click, analyse, export, findings, push, tick, undo, view_of, volume_in
from breastcad.mammo.phantom import SPACING_MM, demo_examination
from sample_dicom import mammogram

VIEWS = demo_examination()


def hung(panel):
    return [(pane.image.study.side, pane.image.study.view) for pane in panel.panes.hung]


def numbers(panel):
    lists = (pane.numbers.shown for pane in panel.panes.hung)
    return [[it.GetNthControlPointLabel(n) for n in range(it.GetNumberOfControlPoints())] if it else [] for it in lists]


def chest_wall_and_nipple(pane):
    """As shares of the view's width, from its left edge."""
    image, width = pane.image.study.image, slicer.app.layoutManager().sliceWidget(pane.view_name).sliceView().width
    points = (pane.anatomy.nipple + 0.97 * (pane.anatomy.chest_wall - pane.anatomy.nipple), pane.anatomy.nipple)
    return [on_screen(pane.view_name, pane.image.volume, image.to_index(point)).x() / width for point in points]


def test_an_examination_from_the_dicom_browser_is_hung_searched_saved_and_exported_whole(tmp_path, dicom_database):
    (folder := tmp_path / "in").mkdir()
    for number, study in enumerate(each.study for each in VIEWS):
        tags = {"ImageLaterality": study.side, "ViewPosition": study.view, "SeriesInstanceUID": f"1.2.3.{number}"}
        # Every view is stored facing right, so the right breast must be turned over.
        pixels = study.image.array[0][:, :: -1 if study.side == "R" else 1]
        mammogram(folder / f"{number}.dcm", pixels, SPACING_MM, PatientOrientation=None, **tags)
    DICOMUtils.importDicom(str(folder), dicom_database)
    DICOMUtils.loadPatientByUID(dicom_database.patients()[0])
    panel = open_module("MammoCAD")
    push(panel, panel.chooser.loaded_button)
    assert hung(panel) == [("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO")]
    for pair in ("", "CC"):
        push(panel, panel.hanging.buttons[pair])
        (right_wall, right_nipple), (left_wall, left_nipple) = map(chest_wall_and_nipple, panel.panes.hung[:2])
        assert (right_wall, left_wall) == pytest.approx((0.97, 0.03), abs=0.03)
        assert right_nipple == pytest.approx(1 - left_nipple, abs=0.02)
    assert hung(panel) == [("R", "CC"), ("L", "CC")]

    analyse(panel)
    assert [row[:2] for row in shown(panel)[:2]] in (
        [["1", f"Left {it}"] for it in order] for order in (("CC", "MLO"), ("MLO", "CC"))
    )
    before = shown(panel), numbers(panel), panel.summaries.breasts.text
    assert "Right breast" in before[2]
    tick(panel, panel.overlays.hide_marks)
    assert (shown(panel), numbers(panel), panel.summaries.breasts.text) == ([], [[], []], "")
    tick(panel, panel.overlays.hide_marks)

    save_and_reopen(tmp_path / "scene.mrb")
    settle(panel)
    assert (shown(panel), numbers(panel), panel.summaries.breasts.text) == before
    written = json.loads((export(panel, tmp_path) / "result.json").read_text())
    assert (len(written["images"]), len(written["findings"])) == (4, len(before[0]))

    slicer.mrmlScene.RemoveNode(panel.panes.hung[0].image.volume)
    settle(panel)
    layout = slicer.app.layoutManager()
    in_sight = [name for name in layout.sliceViewNames() if layout.sliceWidget(name).visible]
    assert [volume_in(name) for name in in_sight] == [pane.image.volume for pane in panel.panes.hung]


def test_pictures_are_named_by_the_reader_and_never_pair_across_sides(tmp_path):
    panel = open_module("MammoCAD")
    for view in VIEWS[:2]:
        PIL.Image.fromarray(view.study.image.array[0]).save(tmp_path / f"{view.study.view}.png")
    open_path(panel, panel.chooser, tmp_path / "CC.png")
    answer_file_dialog(tmp_path / "MLO.png")
    panel.chooser.open_button.menu().actions()[-1].trigger()
    settle(panel)
    assert (panel.views.widget.collapsed, panel.commands.analyse_button.enabled) == (False, False)
    for row in panel.views.rows:
        type_into(row.spacing.field, f"{SPACING_MM:g}")
        settle(panel)
    for image, view in zip(panel.review.images, VIEWS, strict=False):
        add_by_click(panel, view_of(image), view.clicks[0])
    assert numbers(panel) == [["1"], ["1"]]

    for row, side, view in zip(panel.views.rows, "LR", ("CC", "MLO"), strict=True):
        choose(row.side, row.side.findData(side))
        choose(row.view, row.view.findData(view))
        settle(panel)
    assert numbers(panel) == [["1"], ["2"]]
    choose(panel.views.rows[1].side, panel.views.rows[1].side.findData("L"))
    settle(panel)
    assert numbers(panel) == [["1"], ["1"]]
    assert panel.summaries.place.text.startswith("Left, upper outer")

    choose(panel.lesion_tools.partner, 0)
    settle(panel)
    assert len({each.lesion_id for each in findings(panel)}) == 2
    undo(panel)
    assert len({each.lesion_id for each in findings(panel)}) == 1
    push(panel, panel.views.rows[0].remove_button)
    assert (hung(panel), len(shown(panel))) == ([("L", "MLO")], 1)
    slicer.mrmlScene.Clear()
    settle(panel)
    assert (shown(panel), panel.controller.messages.text) == ([], "")
