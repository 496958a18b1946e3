import csv
import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from sklearn.metrics import roc_auc_score

from breastcad import mammo
from breastcad.cli import main
from breastcad.cohort.evaluation import evaluate
from breastcad.cohort.journal import Journal, digest
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.schemes import Scheme
from breastcad.cohort.segmenters import with_shipped_segmenter
from breastcad.cohort.training import train
from breastcad.cohort.validation import cross_validate_method
from breastcad.cohort.workers import Workers
from breastcad.errors import InputError
from breastcad.image import Image, Region
from breastcad.io import write_image, write_mask
from breastcad.model import Card
from breastcad.model_file import load_model
from toy_modality import LEARNING, METHOD, TOY, as_cases, toy_rows, write_toy_image

SCHEMES = [Scheme(), Scheme("leave-one-out"), Scheme("leave-half-out", repeats=2), Scheme("leave-site-out")]


@pytest.fixture(autouse=True)
def few_patients_train_a_segmenter(monkeypatch):
    monkeypatch.setattr("breastcad.cohort.segmenters.FEWEST_OUTLINED_PATIENTS", 20)


def validate(folder, rows, method=METHOD, scheme=SCHEMES[0]):
    return cross_validate_method(
        Cohort(TOY, as_cases(folder, rows), Journal(folder / "journal"), Workers()), method, scheme
    )


@pytest.mark.usefixtures("drawn_plots")
def test_the_three_files_agree_and_keep_text_as_text(tmp_path, rows):
    for number, row in enumerate(rows):
        row |= {"scanner": "<b>A" if number < 24 else "B", "birads": "5" if row["label"] == "malignant" else "3"}
    rows[0]["image"] = rows[1]["image"] = rows[2]["image"] = rows[3]["image"] = "Jane Doe.nrrd"
    out = tmp_path / "out"
    summary = evaluate(TOY, as_cases(tmp_path, rows), out, subgroups=["Scanner"], paper_tables=True)

    with (out / "scores.csv").open(encoding="utf-8-sig") as table:
        lesions = [line for line in csv.DictReader(table) if line["view"] == "CC" and line["fused_score"]]
    # The unread cancer ranks below every score; the unread benign lesion earns nothing.
    truth, scores = [line["label"] == "malignant" for line in lesions], [float(line["fused_score"]) for line in lesions]
    assert json.loads((out / "metrics.json").read_text())["auc"] == pytest.approx(
        roc_auc_score([*truth, 1], [*scores, -1])
    )
    figures = summary.per_lesion
    assert (figures.lesions, figures.unscored_malignant, figures.unscored_benign) == (24, 1, 1)
    assert figures.confusion.true_positives + figures.confusion.false_negatives == 12
    assert [each.name for each in summary.breakdowns["scanner"]] == ["<b>A", "B"]
    assert [each.name for each in summary.breakdowns["fusion rule"]] == ["mean", "minimum", "maximum"]
    assert summary.comparisons["A reader's BI-RADS"][0].performance.auc.value == 1
    assert summary.comparisons["Features"][0].against_evaluated.difference.value < -0.1
    assert summary.feature_tables.features[0].auc.value > 0.8
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;A" in page
    assert not any(text in page for text in ("<b>A", "Jane Doe", str(tmp_path)))
    assert sorted(path.name for path in out.iterdir()) == ["metrics.json", "plots", "report.html", "scores.csv"]
    assert sorted(path.stem for path in out.glob("plots/*.svg")) == ["calibration", "roc", "scores", "spearman"]
    assert summary.predictive_values.prevalence == 12 / 23
    assert "cross-validation of the method “default”" in page


def test_patients_with_copies_of_one_image_share_a_fold(tmp_path, rows):
    (tmp_path / "copy.nrrd").write_bytes((tmp_path / rows[0]["image"]).read_bytes())
    rows[4]["image"], rows[8]["image"] = "copy.nrrd", rows[5]["image"]  # Patient 0 is 2, and 2 is 4.
    rows[12]["image"] = rows[16]["image"] = "missing.nrrd"
    cohort = Cohort(TOY, as_cases(tmp_path, rows), Journal(tmp_path / "journal"), Workers())
    tested = [np.flatnonzero(fold.test).tolist() for fold in Scheme("leave-one-out").split(cohort)]
    assert [each for each in tested if len(each) > 2] == [[0, 1, 4, 5, 8, 9]]


@pytest.mark.parametrize("scheme", SCHEMES, ids=lambda scheme: scheme.name)
def test_a_segmenter_never_learns_from_the_patient_that_it_is_tested_on(tmp_path, rows, scheme):
    for number, row in enumerate(rows):
        row |= {"box_x0": 4, "box_y0": 4, "box_x1": 12, "box_y1": 12, "site": number % 5}
    validation = validate(tmp_path, rows, LEARNING, scheme)
    for case in validation.cases:
        learned_from = {validation.cases[row - 1].patient for row in validation.methods[case.row].settings.trained_on}
        assert len(learned_from) >= 4
        assert case.patient not in learned_from
    assert {each.finding.box_iou for each in validation.predictions} == {1}
    assert len(validation.predictions) == 48 * (2 if scheme.name == "leave-half-out" else 1)


def test_a_segmenter_learns_from_reference_masks_whatever_spacing_the_table_gives(tmp_path, rows):
    square = Region(np.ones((1, 8, 8), bool), (0, 4, 4))
    write_mask(tmp_path / "square.nrrd", square, Image.from_array(np.eye(32), 1))
    rows = [row | {"reference_mask": "square.nrrd", "spacing_mm": 0.1} for row in rows]
    model = train(TOY, as_cases(tmp_path, rows), tmp_path / "model.json", method=LEARNING, scheme=None).model
    assert (len(model.method.settings.trained_on), model.method.settings.box) == (48, (3.5, 3.5, 11.5, 11.5))


def test_a_patients_label_has_no_effect_on_their_own_score_or_threshold(tmp_path, rows):
    method, scheme = replace(METHOD, recipe=replace(METHOD.recipe, selection="forward")), Scheme("leave-one-out")
    before = validate(tmp_path, rows, method, scheme).predictions
    rows[0]["label"] = rows[1]["label"] = "benign"
    after = validate(tmp_path, rows, method, scheme).predictions
    assert (before[0].score, before[0].threshold) == (after[0].score, after[0].threshold)
    assert before[2].score != after[2].score


@pytest.mark.usefixtures("drawn_plots")
def test_a_search_labels_only_the_marked_finding_and_counts_a_miss(tmp_path):
    rows = []
    for number in range(24):
        malignant = number % 2 == 0
        write_toy_image(tmp_path / f"{number}.nrrd", 100 + number % 5 + 50 * malignant, number, other=100 + number % 3)
        where = {"lesion_x": 8, "lesion_y": 8} if malignant else {}
        rows.append({"patient": number, "image": f"{number}.nrrd", "label": int(malignant), **where})
    rows[0] |= {"lesion_x": 28, "lesion_y": 2}
    rows[2] |= {"lesion_x": None, "lesion_y": None}
    rows[4] |= {"lesion_x": None, "lesion_y": None, "reference_mask": "reference.nrrd"}
    write_mask(
        tmp_path / "reference.nrrd", Region(np.ones((1, 8, 4), bool), (0, 4, 4)), Image.from_array(np.eye(32), 1)
    )
    summary = evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out")
    assert (summary.per_lesion.malignant, summary.per_lesion.unscored_malignant) == (12, 2)
    assert "missed" in summary.problems[1]
    assert "nothing says where" in summary.problems[3]
    assert summary.detection.froc.sensitivity[-1] == pytest.approx(10 / 12)
    assert (summary.detection.normal_studies, summary.detection.normal_studies_clear) == (12, 1)
    assert (summary.agreement.dice, summary.agreement.reference_covered) == (pytest.approx(2 / 3), 1)


@pytest.mark.parametrize(
    "lesions",
    [
        [{"lesion_x": 8, "lesion_y": 8}, {"lesion_x": 24, "lesion_y": 24}],
        [{"lesion_x": 8, "lesion_y": 8, "side": "R"}, {"lesion_x": 24, "lesion_y": 24, "side": "L"}],
        [{"lesion_x": 8, "lesion_y": 8}, {"x": 24, "y": 24}],
        [{"reference_mask": "labels.nrrd", "segment": 1}, {"reference_mask": "labels.nrrd", "segment": 2}],
    ],
    ids=["points", "sides", "click", "segments"],
)
def test_two_marked_lesions_of_one_study_are_not_each_others_false_marks(tmp_path, lesions):
    labels = np.zeros((32, 32), np.uint8)
    labels[4:12, 4:12], labels[20:28, 20:28] = 1, 2
    write_image(tmp_path / "labels.nrrd", Image.from_array(labels, 1))
    rows = []
    for number in range(20):
        write_toy_image(tmp_path / f"{number}.nrrd", 100 + number, number, other=100 + number)
        row = {"patient": number, "image": f"{number}.nrrd", "label": int(number >= 10)}
        rows += [row | lesion for lesion in lesions] if number >= 10 else [row]
    card = train(TOY, as_cases(tmp_path, rows), tmp_path / "model.json").model.card
    assert (card.findings, card.malignant) == (40, 20)


def test_a_fixed_model_is_tested_as_it_is(tmp_path, rows, model):
    for row in rows:
        row["label"] = "benign" if row["label"] == "malignant" else "malignant"
    assert evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out", model).auc < 0.15


def test_any_number_of_jobs_gives_the_same_model(tmp_path, rows):
    cases = as_cases(tmp_path, rows)
    train(TOY, cases, tmp_path / "one" / "model.json")
    with Workers(2) as workers:
        train(TOY, cases, tmp_path / "two" / "model.json", workers=workers)
    assert (tmp_path / "one" / "model.json").read_bytes() == (tmp_path / "two" / "model.json").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:38], "19 patients, and at least 20"),
        (lambda rows: [row | {"label": "benign"} for row in rows], "0 patients labelled malignant"),
        (lambda rows: [*rows, rows[0] | {"patient": ""}], "Row 49 has no patient"),
        (lambda rows: [row | {"image": "gone.nrrd"} for row in rows], "No case could be measured. Row 1: .*gone.nrrd"),
    ],
)
@pytest.mark.parametrize("run", [train, evaluate])
def test_a_table_that_cannot_teach_is_refused_and_nothing_is_written(tmp_path, rows, change, message, run):
    cases = as_cases(tmp_path, change(rows))
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match=message):
        run(TOY, cases, tmp_path / "out")
    assert set(tmp_path.iterdir()) == before


def test_an_empty_reference_marks_no_lesion_to_be_missed(tmp_path):
    write_image(tmp_path / "empty.nrrd", Image.from_array(np.zeros((32, 32), np.uint8), 1))
    rows = [row | {"x": None, "y": None, "reference_mask": "empty.nrrd"} for row in toy_rows(tmp_path)[::2]]
    for row in rows[2::2]:
        row |= {"lesion_x": 8, "lesion_y": 8}
    problems = train(TOY, as_cases(tmp_path, rows), tmp_path / "model.json", scheme=None).problems
    assert list(problems) == [1]
    assert "nothing says where" in problems[1]


def test_a_changed_setting_survives_taking_the_shipped_segmenter():
    method = mammo.MODALITY.method("classic")
    changed = replace(method, settings=replace(method.settings, sigma_mm=6.0))
    settings = with_shipped_segmenter(mammo.MODALITY, changed)[0].settings
    assert settings.sigma_mm == 6
    assert digest(settings.ranker) == digest(load_model(mammo.MODALITY, "classic").method.settings.ranker)


def test_no_file_of_an_evaluation_names_a_slice_or_another_rows_mask(tmp_path, rows):
    (tmp_path / "slices").mkdir()
    for number in (1, 2, 3, 5, 6):
        PIL.Image.fromarray(np.eye(32, dtype=np.uint8)).save(tmp_path / "slices" / f"Jane Doe {number}.png")
    rows[0]["image"] = "slices"
    rows.append(rows[2] | {"reference_mask": "Jane Doe.nrrd"})
    problems = evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out").problems
    assert [row for row, problem in problems.items() if "Jane Doe" in problem] == [1, 3, 49]
    for name in ("report.html", "metrics.json", "scores.csv"):
        text = (tmp_path / "out" / name).read_text(encoding="utf-8")
        assert "has a gap between the slices (file) and (file)" in text
        assert not any(private in text for private in ("Jane Doe", tmp_path.name))


@pytest.mark.usefixtures("commands_in_this_process")
@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_a_missed_lesion_is_a_result_and_an_unread_image_a_failure(tmp_path, rows, monkeypatch, capsys, command):
    monkeypatch.setattr("breastcad.cli.cohorts.modality_named", lambda name: TOY)
    arguments = [command, "mammo", str(tmp_path / "cases.csv"), "--out", str(tmp_path / "out"), "--overwrite"]
    rows[0] |= {"x": None, "y": None, "lesion_x": 28, "lesion_y": 2}
    as_cases(tmp_path, rows)
    assert main(arguments) == 0
    assert "Row(s) 1: The search missed" in capsys.readouterr().out
    (tmp_path / rows[1]["image"]).unlink()
    assert main(arguments) == 1
    assert capsys.readouterr().err.startswith("Row 2: ")


def test_an_evaluation_records_the_settings_behind_its_figures(tmp_path, rows):
    evaluate(TOY, as_cases(tmp_path, rows), tmp_path, replace(METHOD, settings=replace(METHOD.settings, pause_s=0.001)))
    assert json.loads((tmp_path / "metrics.json").read_text())["settings"]["pause_s"] == 0.001
    assert "pause_s = 0.001" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_reader_with_no_categories_is_refused_and_not_left_out(tmp_path, rows):
    with pytest.raises(InputError, match='"Grade" holds no BI-RADS'):
        evaluate(TOY, as_cases(tmp_path, [row | {"grade": "high"} for row in rows]), tmp_path / "out", reader="Grade")


def test_more_folds_than_patients_are_reported_as_they_were_made(tmp_path, rows):
    assert validate(tmp_path, rows, scheme=Scheme(folds=1000)).description.startswith("24-fold")


@pytest.mark.usefixtures("drawn_plots")
def test_boxes_give_a_free_response_curve_on_which_a_benign_mass_is_no_false_mark(tmp_path, model):
    rows = []
    for number in range(20):
        pixels = np.zeros((32, 32), np.float32)
        # Confidence goes with a square's area: two masses at 1 and 0.56, and a false mark at 0.77 in every other film.
        for place, side in [(2, 8), (22, 6), *([(12, 7)] if number % 2 else [])]:
            pixels[place : place + side, place : place + side] = np.random.default_rng(number).normal(
                110, 1, (side, side)
            )
        write_image(tmp_path / f"{number}.nrrd", Image.from_array(pixels, 1))
        for label, start in (("malignant", 0), ("benign", 20)):
            box = {"box_x0": start, "box_y0": start, "box_x1": start + 10, "box_y1": start + 10}
            rows.append({"patient": number, "image": f"{number}.nrrd", "label": label, **box})
    rows[0] |= {"box_y0": 20, "box_y1": 30}
    found = evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out", model).detection
    assert (found.studies, found.search.froc.lesions, found.search.froc.missed) == (20, 40, 1)
    assert [point.sensitivity.value for point in found.search.operating_points] == [19 / 40] * 2 + [39 / 40] * 3
    cancers = found.search.malignant_operating_points[0].sensitivity
    assert cancers.low < cancers.value == 19 / 20 < cancers.high


def test_training_replaces_only_a_model(tmp_path, rows):
    cases = as_cases(tmp_path, rows)
    for name, message in (("cases.csv", "not as BreastCAD wrote it"), (rows[0]["image"], "an input of this run")):
        with pytest.raises(InputError, match=message):
            train(TOY, cases, tmp_path / name, overwrite=True)
    for name in ("first", "second"):
        train(TOY, cases, tmp_path / "model.json", card=Card(name, ""), scheme=None, overwrite=True)
    assert load_model(TOY, tmp_path / "model.json").card.name == "second"
    assert not list(tmp_path.glob(".*"))


@pytest.mark.usefixtures("drawn_plots")
def test_an_evaluation_replaces_an_earlier_one_with_its_plots(tmp_path, rows, model):
    out, boxed = tmp_path / "out", [row | {"x": None, "y": None, "lesion_x": 8, "lesion_y": 8} for row in rows]
    evaluate(TOY, as_cases(tmp_path, boxed), out, model)
    assert (out / "plots" / "froc.svg").exists()
    summary = evaluate(TOY, as_cases(tmp_path, rows), out, model, prevalence=0.01, overwrite=True)
    assert not (out / "plots" / "froc.svg").exists()
    assert summary.predictive_values.positive.value < 0.2 < 0.99 < summary.predictive_values.negative.value
