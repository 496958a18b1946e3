import json
from dataclasses import replace

import pytest
import SimpleITK as sitk

from breastcad.cohort.annotations import Correction, ReaderTable
from breastcad.cohort.evaluation import evaluate
from breastcad.cohort.exclusion import without_flattering_cases
from breastcad.cohort.journal import Journal
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.schemes import Scheme
from breastcad.cohort.training import train
from breastcad.cohort.validation import cross_validate_method
from breastcad.cohort.workers import Workers
from breastcad.errors import InputError
from breastcad.io import read_study
from breastcad.model_file import load_model
from breastcad.networks.manifest import NetworkCard
from toy_modality import METHOD, TOY, as_cases


def saved_again(folder, row, name):
    sitk.WriteImage(sitk.ReadImage(folder / row["image"]), folder / f"{name}.mha")
    return f"{name}.mha"


def test_a_model_is_neither_tested_nor_compared_on_the_table_that_trained_it(tmp_path, rows, model):
    cases = as_cases(tmp_path, rows)
    train(TOY, cases, tmp_path / "mine.json", scheme=None)
    mine = load_model(TOY, tmp_path / "mine.json")
    with pytest.raises(InputError, match=r'"mine" was trained on these patients \(48 of 48 cases\)'):
        evaluate(TOY, cases, tmp_path / "out", mine)
    assert not (tmp_path / "out").exists()
    evaluate(TOY, cases, tmp_path / "out", model, against=[mine])
    (rival,) = json.loads((tmp_path / "out" / "metrics.json").read_text())["comparisons"]["Other methods"]
    assert (rival["performance"]["auc"], rival["against_evaluated"], len(rival["left_out"]["trained_on"])) == (
        None,
        None,
        48,
    )
    assert "Withheld: it was trained on these patients (48 cases)" in (tmp_path / "out" / "report.html").read_text(
        "utf-8"
    )


def test_a_patient_is_left_out_for_one_training_image_however_it_was_saved(tmp_path, rows, model, training_folder):
    rows[1]["image"] = training_folder / saved_again(training_folder, rows[1], "renamed")
    summary = evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out", model)
    assert (summary.left_out.trained_on, summary.cases, summary.per_lesion.lesions) == ([1, 2], 46, 23)
    assert list(summary.caveats) == ['"toy" was trained on these patients: 2 case(s) are left out of its figures.']
    assert "test of the model “toy”" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_model_with_no_digests_knows_its_very_table_and_otherwise_says_that_it_cannot_tell(tmp_path, rows, model):
    cases = as_cases(tmp_path, rows)
    mine = train(TOY, cases, tmp_path / "mine.json", scheme=None).model
    old_mine, old_other = (replace(each, training_images=()) for each in (mine, model))
    other, own = evaluate(TOY, cases, tmp_path / "out", old_other, against=[old_mine]).caveats
    assert other.startswith('"toy" keeps no record of its training images')
    assert own.startswith('"mine" was trained on these patients: 48 case(s)')


def test_copies_under_many_ids_change_no_figure(tmp_path, rows, model):
    once = evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "once", model)
    copies = [
        row | {"patient": f"{row['patient']}-{n}", "image": saved_again(tmp_path, row, f"{place}-{n}"), "x": 7}
        for n in range(10)
        for place, row in enumerate(rows[:4])
    ]
    often = evaluate(TOY, as_cases(tmp_path, rows + copies), tmp_path / "often", model)
    assert (often.per_lesion, often.patients, len(often.left_out.copies)) == (once.per_lesion, 24, 40)


def test_labels_from_a_review_are_not_passed_off_as_pathology(tmp_path, rows, model):
    cases, table = as_cases(tmp_path, rows), ReaderTable.at(tmp_path / "cases.csv", "AB")
    image = read_study(cases[0].source).image
    table.correct([Correction(cases[0], image, malignant=False), Correction(cases[2], image, malignant=False)])
    assert [case.columns["original_label"] for case in table.cases[:5]] == ["malignant"] * 2 + ["benign"] * 2 + [""]
    (caveat,) = evaluate(TOY, table.cases, tmp_path / "out", model).caveats
    assert caveat.startswith("2 case(s) have a label that a reader set")


def test_images_that_trained_a_network_are_left_out_even_where_it_is_only_borrowed_to_search(
    tmp_path, rows, monkeypatch
):
    card = NetworkCard("sha", "", "", "", frozenset([read_study(tmp_path / rows[0]["image"]).image.digest]))
    monkeypatch.setattr("breastcad.networks.card", lambda weights: card)
    modality = replace(TOY, methods=(replace(METHOD, networks={"detector": "sha"}), METHOD))

    def left_out(method, rows):
        cohort = Cohort(modality, as_cases(tmp_path, rows), Journal(tmp_path / "journal"), Workers())
        return without_flattering_cases(modality, cross_validate_method(cohort, method, Scheme())).left_out.trained_on

    searched = [rows[0] | {"x": None, "y": None, "lesion_x": 8, "lesion_y": 8}, *rows[1:]]
    assert left_out(modality.method(), rows) == left_out(METHOD, searched) == [1, 2]
    assert left_out(METHOD, rows) == []


def with_network(monkeypatch, **trained_on):
    monkeypatch.setattr("breastcad.networks.card", lambda weights: NetworkCard("sha", "", "", "", **trained_on))
    return replace(METHOD, networks={"detector": "sha"})


def test_a_table_that_a_network_knows_whole_gives_figures_that_say_so(tmp_path, rows, monkeypatch):
    cases = as_cases(tmp_path, rows)
    method = with_network(monkeypatch, images={read_study(case.source).image.digest for case in cases})
    training = train(TOY, cases, tmp_path / "mine.json", method=method)
    assert training.model.card.figures["auc"] > 0.8
    assert "optimistic" in training.model.card.validation
    summary = evaluate(TOY, cases, tmp_path / "out", training.model)
    assert (summary.cases, len(summary.left_out.seen_by_networks)) == (48, 48)
    assert "are optimistic: its networks were trained on" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_other_pixels_under_a_training_patients_id_count_with_a_caveat(tmp_path, rows, monkeypatch):
    method = with_network(monkeypatch, patients={"1", "someone else"})
    training = train(TOY, as_cases(tmp_path, rows), tmp_path / "mine.json", method=method)
    assert "as their IDs suggest" in training.model.card.validation
    (note,) = training.notes
    assert "2 case(s) have the ID of one of their training patients" in note
