"""docs/tutorials/mammocad.md, step by step."""

from application.driving import beside, settle, shown
from application.steps import (
    add_by_click,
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
    view_of,
)


def test_the_tutorial(screenshot, tmp_path):
    panel = analyse(sample("MammoCAD"))
    marks = shown(panel)
    assert [(row[0], row[1].split()[0]) for row in marks] == [("1", "Left")] * 2 + [("2", "Left")] * 2
    assert [each.score.suspicious for each in findings(panel)] == [True, True, False, False]
    assert panel.summaries.place.text.startswith("Left, upper outer")
    screenshot("mammocad-score.jpg")

    panel.thresholds.confidence.widget.value = findings(panel)[2].confidence + 0.1
    settle(panel)
    assert shown(panel) == marks[:2]
    panel.thresholds.confidence.widget.value = 0
    push(panel, panel.hanging.buttons["L"])
    tick(panel, panel.overlays.attention)
    tick(panel, panel.overlays.anatomy)
    assert all(pane.attention.shown and pane.landmarks.shown for pane in panel.panes.hung)
    screenshot("mammocad-reasons.jpg")

    choose_row(panel, 3)
    smooth = panel.review.current
    view = view_of(panel.review.image_of(smooth.id))
    push(panel, panel.finding_tools.dismiss_button)
    assert len(shown(panel)) == 3
    add_by_click(panel, view, middle(smooth))
    assert shown(panel) == marks

    use_effect(panel, "Paint")
    stroke(panel, view, [middle(smooth), beside(middle(smooth), 55, -15)])
    assert panel.review.current.region.voxel_count > smooth.region.voxel_count
    undo(panel)
    assert shown(panel) == marks
    panel.editor.widget.collapsed = True
    assert (export(panel, tmp_path) / "report.html").exists()
