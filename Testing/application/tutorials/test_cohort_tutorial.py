"""docs/tutorials/cohort.md, step by step."""

from application.cohort_steps import answer, edit_truth, paint, read, run
from application.driving import answer_file_dialog, choose, open_module
from application.steps import push


def test_cohort_tutorial(screenshot, tmp_path):
    panel = open_module("MammoCAD")
    cohort = panel.cohort
    cohort.widget.collapsed, cohort.options.jobs.value = False, 1
    answer_file_dialog(tmp_path)
    run(panel, cohort.simulate_button)
    folder = tmp_path / "mammo-phantoms-1"
    assert cohort.counts.text == "40 rows, 20 patients; 40 rows have a label."

    assert run(panel, cohort.batch_button) == folder / "cases-batch-1" / "findings.csv"
    assert run(panel, cohort.test_button) == folder / "cases-test-1" / "report.html"
    screenshot("cohort-test.png", cohort.widget)

    bar = read(panel, "AB")
    screenshot("cohort-reading.jpg")
    for _ in range(4):
        answer(panel, "3", 30)
        is_suspicious = panel.review.current.score.suspicious
        answer(panel, *(("4c", 80) if is_suspicious else ("2", 10)))
    push(panel, bar.stop_button)
    assert cohort.run.summary.text == "AB has read 4 of 20 cases: cases-readings-ab.csv"
    assert run(panel, cohort.compare_button) == folder / "cases-reader-study-1" / "report.html"
    assert "1 reader(s) of 4 cases: AUC 0.500 unaided" in cohort.run.summary.text

    bar = edit_truth(panel, "AB")
    paint(panel)
    push(panel, bar.finish_button)
    assert cohort.name.text == "cases-ab.csv"

    # The quickest to train. The command's own tests train the default.
    choose(cohort.options.method, cohort.options.method.findData("paper"))
    assert run(panel, cohort.cross_validate_button) == folder / "cases-ab-cross-validation-1" / "report.html"
    assert run(panel, cohort.train_button) == folder / "cases-ab-model-1.json"
    push(panel, cohort.run.next_button)
    assert panel.review.model.card.name == "cases-ab-model-1"
    run(panel, cohort.test_button)
    assert "was trained on these patients" in cohort.messages.text
    panel.models.choose("default")
