"""docs/tutorials/breastmricad.md, step by step."""

from application.breastmricad_steps import analyse, choose_row, findings, middle, stroke, tick, use_editor

from application.driving import answer_file_dialog, beside, choose, load_sample, press, settle, shown


def test_the_tutorial(screenshot, tmp_path):
    panel = load_sample("BreastMRIPhantom")
    assert [combo.currentText for combo in panel.phases.combos.values()] == ["0: 0 s", "1: 150 s", "2: 450 s"]
    table = shown(analyse(panel))
    assert [row[:2] + row[3:4] for row in table] == [
        ["Finding 1", "L 2:00", "washout"],
        ["Finding 2", "R 8:00", "persistent"],
    ]
    first, second = findings(panel)
    assert first.curve[0] < first.curve[2] < first.curve[1]
    assert "ignores kinetics" in panel.measurements.unscored.text
    screenshot("breastmricad-findings.jpg")

    choose_row(panel, 1)
    assert panel.current[1].curve == second.curve == tuple(sorted(second.curve))
    size = panel.results.groups.topLevelItem(0)
    assert (size.text(0), size.childCount() > 0) == ("Size", True)
    size.setExpanded(True)
    choose(panel.shown, panel.shown.findText("Subtraction"))
    tick(panel, panel.kinetics_map)
    tick(panel, panel.mip)
    screenshot("breastmricad-mip.jpg")

    press(panel.dismiss_button)
    assert (shown(panel), panel.restore_button.text) == (table[:1], "Restore 1 dismissed")
    press(panel.restore_button)
    choose_row(panel, 0)
    use_editor(panel, "Paint")
    stroke(panel, "Red", [middle(first), beside(middle(first), down=16)])
    assert panel.current[1].curve != first.curve
    assert panel.current[1].score.value != first.score.value
    use_editor(panel, "UndoButton")
    assert shown(panel) == table

    answer_file_dialog(tmp_path)
    press(panel.export.files_button)
    settle(panel)
    assert {"report.html", "findings.csv", "segmentation.seg.nrrd"} <= {
        path.name for path in panel.export.folder.iterdir()
    }
