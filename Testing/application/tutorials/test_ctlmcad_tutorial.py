"""docs/tutorials/ctlmcad.md, step by step."""

from application.ctlmcad_steps import beside_from_the_front, click_in_three_d, drag_handle, land, slide, turn
from application.driving import answer_file_dialog, beside, choose, shown, type_into
from application.steps import (
    analyse,
    choose_row,
    export,
    findings,
    middle,
    push,
    sample,
    stroke,
    tick,
    undo,
    use_effect,
)
from breastcad.io import read_cases, read_mask, read_study


def suspicious(panel):
    return [each.lesion for each in findings(panel) if each.score and each.score.suspicious]


def test_the_tutorial(screenshot, tmp_path):
    panel = analyse(sample("CTLMCAD"))
    table, (lesion, *vessels), controls = shown(panel), findings(panel), panel.view_controls
    assert suspicious(panel) == [row[0] for row in table] == ["Finding 1"]
    screenshot("ctlmcad-maximum-intensity.jpg")

    choose(controls.rendering, controls.rendering.findText("Front to back"))
    choose_row(panel, 0)
    turn(panel, 110, 20)
    screenshot("ctlmcad-front-to-back.jpg")
    drag_handle(controls.window, 0, 0.1)
    push(panel, panel.tools.isolate)
    push(panel, controls.cameras["front"])
    assert shown(panel) == table
    click_in_three_d(panel, middle(beside_from_the_front(lesion, vessels)))
    assert (len(shown(panel)), panel.table.widget.currentRow()) == (2, 1)
    tick(panel, panel.tools.list_all)
    assert len(shown(panel)) == 1 + len(vessels)
    tick(panel, panel.tools.list_all)
    slide(panel, panel.sliders.threshold, 0.01)
    assert suspicious(panel) == [each.lesion for each in findings(panel) if each.score and each.score.value >= 0.01]
    panel.settings.collapsed = False
    push(panel, panel.sliders.reset_button)
    panel.settings.collapsed = True
    assert suspicious(panel) == ["Finding 1"]

    choose_row(panel, 0)
    land(panel)
    use_effect(panel, "Scissors")
    loop = ((-1, -25), (-1, 25), (2, 25), (2, -25))
    stroke(panel, "Green", [beside(middle(lesion), right, down) for right, down in loop])
    push(panel, panel.tools.split)
    assert len(shown(panel)) > 1
    push(panel, panel.tools.merge)
    choose_row(panel, next(row for row, key in enumerate(panel.table.keys) if key != lesion.id))
    assert 0.5 < panel.review.current.region.voxel_count / lesion.region.voxel_count < 1
    for _ in range(3):
        undo(panel)
    assert shown(panel) == table
    panel.editor.widget.collapsed = True

    push(panel, panel.tools.marks["abnormal"])
    panel.cases.widget.collapsed = False
    answer_file_dialog(tmp_path / "cases.csv")
    push(panel, panel.cases.choose_button)
    type_into(panel.cases.reader, "AB")
    type_into(panel.cases.patient, "P001")
    assert panel.cases.add_button.text == "Add with 1 abnormal, the rest normal"
    push(panel, panel.cases.add_button)
    panel.cases.widget.collapsed = True
    (case,) = read_cases(tmp_path / "cases.csv")
    marked = read_mask(case.truth.reference_mask, read_study(case.source).image)
    assert (case.patient, case.truth.malignant, marked.centroid) == ("P001", True, lesion.region.centroid)
    assert "simulated" in (export(panel, tmp_path) / "report.html").read_text(encoding="utf-8")
