"""docs/tutorials/cohort.md, step by step."""

import qt
import slicer
from application.mammocad_steps import stroke, use_editor

from application.cohort_steps import run, start_review, step
from application.driving import answer_file_dialog, choose, open_module, settle


def scroll_to(widget):
    settle()
    slicer.util.findChild(slicer.util.mainWindow(), "ModulePanel").findChild(qt.QScrollArea).ensureWidgetVisible(widget)


def test_cohort_tutorial(screenshot, tmp_path):
    panel = open_module("MammoCAD")
    cohort = panel.cohort
    cohort.widget.collapsed = False
    answer_file_dialog(tmp_path)
    run(panel, cohort.simulate_button)
    folder = tmp_path / "mammo-phantoms-1"
    assert cohort.counts.text == "40 rows, 20 patients; 40 rows have a label."

    assert run(panel, cohort.batch_button) == folder / "cases-batch-1" / "findings.csv"

    bar = start_review(panel, "AB")
    assert len(panel.table.rows) == 2
    region = panel.current[1].region
    x, y, z = region.centroid
    use_editor(panel, "Paint")
    stroke(panel, panel.logic.selected[0], [(x, y, z), (region.box[2].stop + 5, y, z)])
    assert bar.benign.checked
    step(panel, bar.benign)
    step(panel, bar.next_button)
    assert cohort.name.text == "cases-ab.csv"
    panel.corrections.collapsed = True
    scroll_to(bar.widget)
    screenshot("cohort-review.jpg")
    step(panel, bar.finish_button)

    assert run(panel, cohort.train_button) == folder / "cases-ab-model-1.json"
    screenshot("cohort-train.png", cohort.widget)
    step(panel, cohort.run.next_button)
    assert panel.model.card.name == "cases-ab-model-1"

    cohort.options.widget.collapsed = False
    choose(cohort.options.by, cohort.options.by.findText("view"))
    report = run(panel, cohort.evaluate_button)
    assert (report, cohort.run.summary.text[:4]) == (folder / "cases-ab-evaluation-1" / "report.html", "AUC ")
    screenshot("cohort-evaluate.png", cohort.widget)
