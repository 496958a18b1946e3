"""docs/tutorials/ctlmcad.md, step by step."""

from application.breastmricad_steps import analyse, choose_row, findings, stroke, use_editor

from application.ctlmcad_steps import (
    beside_from_the_front,
    click_in_three_d,
    drag_handle,
    inside,
    sample,
    slide,
    turn,
    undo,
)
from application.driving import answer_file_dialog, beside, choose, press, settle, shown, type_into
from breastcad.io import read_cases, read_mask, read_study


def suspicious(panel):
    return [each.lesion for each in findings(panel) if each.score and each.score.suspicious]


def test_the_tutorial(screenshot, tmp_path):
    panel = analyse(sample())
    table, (lesion, *vessels), controls = shown(panel), findings(panel), panel.view_controls
    assert suspicious(panel) == ["Finding 1"]
    screenshot("ctlmcad-maximum-intensity.jpg")

    choose(controls.rendering, controls.rendering.findText("Front to back"))
    choose_row(panel, 0)
    assert panel.views.clock_model.GetDisplayVisibility()
    turn(panel, 110, 20)
    screenshot("ctlmcad-front-to-back.jpg")

    drag_handle(controls.window, 0, 0.1)
    press(panel.tools.isolate)
    settle(panel)
    press(controls.cameras["front"])
    assert shown(panel) == table
    click_in_three_d(panel, inside(beside_from_the_front(lesion, vessels).region))
    assert panel.table.widget.currentRow() > 0
    slide(panel, panel.threshold, 0.01)
    assert suspicious(panel) == [each.lesion for each in findings(panel) if each.score and each.score.value >= 0.01]
    panel.settings.collapsed = False
    press(panel.reset_button)
    settle(panel)
    panel.settings.collapsed = True
    assert suspicious(panel) == ["Finding 1"]

    choose_row(panel, 0)
    use_editor(panel, "Scissors")
    centre = inside(lesion.region)
    stroke(panel, "Green", [beside(centre, right, down) for right, down in ((-1, -25), (-1, 25), (2, 25), (2, -25))])
    press(panel.tools.split)
    piece, *crumbs = [each for each in findings(panel) if each.lesion not in [row[0] for row in table]]
    assert piece.score
    press(panel.tools.merge)
    click_in_three_d(panel, inside(piece.region))
    assert len(findings(panel)) == len(table) + len(crumbs)
    assert 0.5 < panel.current[1].region.voxel_count / lesion.region.voxel_count < 1
    undo(panel, 3)
    assert shown(panel) == table
    panel.corrections.collapsed = True

    press(panel.tools.marks["abnormal"])
    panel.cases.widget.collapsed = False
    answer_file_dialog(tmp_path / "cases.csv")
    press(panel.cases.choose_button)
    type_into(panel.cases.reader, "AB")
    type_into(panel.cases.patient, "P001")
    assert panel.cases.add_button.text == "Add with 1 abnormal, the rest normal"
    press(panel.cases.add_button)
    panel.cases.widget.collapsed = True
    (case,) = read_cases(tmp_path / "cases.csv")
    marked = read_mask(case.truth.reference_mask, read_study(case.source).image)
    assert (case.patient, case.truth.malignant, marked.centroid) == ("P001", True, lesion.region.centroid)

    answer_file_dialog(tmp_path)
    press(panel.export.files_button)
    settle(panel)
    assert "simulated" in (panel.export.folder / "report.html").read_text(encoding="utf-8")
