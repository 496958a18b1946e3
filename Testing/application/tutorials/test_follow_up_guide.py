"""The panel's part of docs/how-to/follow-up.md."""

import csv

import numpy as np
import pytest
import qt
import slicer

from application.driving import choose, choose_node, open_module, save_and_reopen, settle, shown
from application.steps import analyse, choose_row, export, push
from breastcad_slicer.scene.geometry import to_world
from BreastMRICADLib.ftv_boxes import COUNTED, boxes_of


def view(number):
    return slicer.app.layoutManager().sliceWidget(f"Visit{number}").sliceLogic()


def test_two_visits(screenshot, tmp_path):
    panel = open_module("BreastMRICAD")
    panel.show_visits_sample()
    settle(panel)
    rows = [(name, visit, place[0]) for name, visit, place, *_rest in shown(analyse(panel))]
    assert rows == [(name, visit, side) for name, side in (("Finding 1", "L"), ("Finding 2", "R")) for visit in "21"]
    (latest, first), response = panel.review.images, panel.response
    assert response.overall.text.startswith("RECIST: ")
    # Its radius is 0.6 of what it was.
    assert response.plot.lines[1].values == pytest.approx([0, -78], abs=8)
    screenshot("breastmricad-visits.jpg")

    offsets = np.array([view(number).GetSliceOffset() for number in (1, 2)])
    view(1).SetSliceOffset(offsets[0] + 10)
    assert view(2).GetSliceOffset() == pytest.approx(offsets[1] + 10, abs=3)

    choose_row(panel, 1)
    panel.ftv.widget.collapsed = False
    push(panel, panel.ftv.box_button)
    settle(panel)
    (carried,) = boxes_of(latest.volume, COUNTED)
    remnant = next(iter(panel.review.findings.values()))
    assert carried.GetCenter() == pytest.approx(to_world(latest.volume, remnant.region.centroid), abs=5)
    assert "the reader's box" in remnant.measurements["ftv_rule"]

    choose_row(panel, 2)
    choose(response.match, response.match.findText("no other"))
    settle(panel)
    assert "progressive" in response.overall.text
    choose(response.match, response.match.findText("Finding 2"))
    settle(panel)
    changes = response.changes.text
    assert changes.startswith("Finding 2, persisting: FTV ")

    with (export(panel, tmp_path) / "findings.csv").open(encoding="utf-8-sig") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["persisting"] * 2 + ["baseline"] * 2
    first_id = first.volume.GetID()
    save_and_reopen(tmp_path / "scene.mrb")
    settle(panel)
    assert response.changes.text == changes
    choose(panel.earlier.chooser.selector.findChild(qt.QComboBox), 0)
    settle(panel)
    assert (len(shown(panel)), response.widget.visible) == (2, False)
    choose_node(panel.earlier.chooser.selector, slicer.mrmlScene.GetNodeByID(first_id))
    settle(panel)
    assert len(shown(panel)) == 4
