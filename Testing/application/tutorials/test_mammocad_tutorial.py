"""docs/tutorials/mammocad.md, step by step."""

from application.mammocad_steps import PHANTOM_CLICKS, findings, mark, stroke, use_editor

from application.driving import answer_file_dialog, beside, open_module, press, settle, shown


def test_the_tutorial(screenshot, tmp_path):
    panel = open_module("MammoCAD")
    press(panel.sample_button)
    assert not panel.sample_button.visible
    for view in ("CC", "MLO"):
        mark(panel, view, PHANTOM_CLICKS[view][0])
    assert findings(panel, "MLO")[0].score.suspicious
    screenshot("mammocad-score.jpg")

    for view in ("CC", "MLO"):
        mark(panel, view, PHANTOM_CLICKS[view][1])
    assert [row[0] for row in shown(panel)] == ["Lesion 1", "Lesion 1", "Lesion 2", "Lesion 2"]
    assert not findings(panel, "MLO")[1].score.suspicious

    before, smooth = shown(panel), PHANTOM_CLICKS["MLO"][1]
    use_editor(panel, "Paint")
    stroke(panel, "MLO", [smooth, beside(smooth, 45, -15)])
    assert shown(panel)[3] != before[3]
    assert findings(panel, "MLO")[1].score
    screenshot("mammocad-correct.jpg")
    use_editor(panel, "UndoButton")
    assert shown(panel) == before
    panel.corrections.collapsed = True

    answer_file_dialog(tmp_path)
    press(panel.export.files_button)
    settle(panel)
    assert (tmp_path / "MammoCAD-1" / "report.html").exists()
