import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from breastcad.cohort.evaluation import evaluate
from breastcad.cohort.reading_session import ReadingSession, readings_beside
from breastcad.cohort.readings import (
    Opinion,
    PairedReading,
    Subject,
    birads_category,
    read_readings,
    reading_order,
    subjects,
    write_readings,
)
from breastcad.errors import InputError
from toy_modality import METHOD, TOY, as_cases

MALIGNANT = np.arange(24) % 2 == 0


def readings_of(reader, seed):
    """The aid makes the reader faultless."""
    ratings = np.random.default_rng(seed).integers(0, 70, 24) + 30 * MALIGNANT
    return [
        PairedReading(
            reader,
            Subject(str(patient), "", "1"),
            Opinion("4a" if rating > 50 else "2", float(rating), 20.0),
            Opinion("5" if malignant else "3", 90.0 if malignant else 10.0, 5.0),
            "toy",
        )
        for patient, (rating, malignant) in enumerate(zip(ratings, MALIGNANT, strict=True))
    ]


@pytest.mark.usefixtures("drawn_plots")
def test_readers_unaided_aided_and_the_model_alone(tmp_path, rows, model):
    first, second = readings_of("<b>AB", 1), readings_of("CD", 2)
    summary = evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out", model, readings=[*first, *second[::-1]])
    study = summary.reader_study
    areas = [roc_auc_score(MALIGNANT, [each.unaided.rating for each in own]) for own in (first, second)]
    assert (study.unaided.auc.value, study.aided.auc.value) == pytest.approx((np.mean(areas), 1))
    assert study.gain.difference.value == pytest.approx(1 - np.mean(areas))
    assert study.model.auc.value == pytest.approx(summary.auc)
    assert study.aided.against_model.difference.value == pytest.approx(1 - summary.auc)
    aided = study.aided.readers["CD"]
    assert (aided.confusion.true_positives, aided.confusion.false_positives, aided.median_seconds) == (12, 0, 5)
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["reader_study"]["cases"] == 24
    assert "&lt;b&gt;AB" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "out" / "plots" / "readers.svg").exists()


def test_only_what_every_reader_has_finished_counts(tmp_path, rows, model):
    unfinished = readings_of("CD", 2)[:11]
    unfinished[-1] = replace(unfinished[-1], aided=None)
    readings = [*readings_of("AB", 1), *unfinished]
    assert evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out", model, readings=readings).reader_study.cases == 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: [replace(own[0], subject=Subject("99", "", "")), *own], '"99", which AB read, is not in'),
        (lambda own: [replace(own[0], unaided=Opinion("1", 0.5)), *own], "two different readings"),
        (lambda own: own[::2], "needs benign and malignant cases, and 12 are malignant of the 12"),
    ],
)
def test_readings_that_do_not_fit_the_table_are_refused(tmp_path, rows, model, change, message):
    with pytest.raises(InputError, match=message):
        evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out", model, readings=change(readings_of("AB", 1)))


def test_readers_are_not_compared_with_models_that_they_never_saw(tmp_path, rows):
    with pytest.raises(InputError, match="the model that aided them"):
        evaluate(TOY, as_cases(tmp_path, rows), tmp_path / "out", METHOD, readings=readings_of("AB", 1))


def test_readings_are_read_back_and_may_come_from_a_spreadsheet(tmp_path):
    readings = [*readings_of("=AB", 1), PairedReading("CD", Subject("007", "L", ""), Opinion("3", 12.0))]
    write_readings(tmp_path / "ours.csv", readings)
    assert read_readings(tmp_path / "ours.csv") == readings
    (tmp_path / "theirs.csv").write_text("Reader;Patient;Unaided_rating;Aided_rating\nEF;3;12,5;40\n")
    assert read_readings(tmp_path / "theirs.csv") == [
        PairedReading("EF", ("3", "", ""), Opinion("", 12.5), Opinion("", 40))
    ]
    (tmp_path / "theirs.csv").write_text("reader,patient,unaided_rating\nEF,3,nan\n")
    with pytest.raises(InputError, match='line 2: the unaided_rating "nan" is not a number from 0 to 100'):
        read_readings(tmp_path / "theirs.csv")


def test_a_reader_sees_a_lesions_views_or_a_whole_examination_at_once(tmp_path):
    clicked = [{"patient": "a", "side": "L", "lesion": 1, "image": view, "x": 1, "y": 1} for view in ("cc", "mlo")]
    searched = [{"patient": "b", "side": side, "image": side} for side in "LR"]
    cases = as_cases(tmp_path, [*clicked, *searched])
    listed = {subject: len(rows) for subject, rows in subjects(cases, has_views=True).items()}
    assert listed == {("a", "L", "1"): 2, ("b", "", ""): 2}
    with pytest.raises(InputError, match="Rows 1 and 2 have the same patient, side and lesion"):
        subjects(cases, has_views=False)


def test_the_order_is_seeded_for_each_reader_whatever_the_tables():
    listed = [Subject(str(patient), "", "") for patient in range(20)]
    order = reading_order(listed, "AB")
    assert order == reading_order(listed[::-1], "ab")
    assert sorted(order) == sorted(listed)
    assert order not in (listed, reading_order(listed, "CD"), reading_order(listed, "AB", seed=1))


def test_birads_categories_are_ordered_and_0_and_6_are_no_opinion():
    ordered = [birads_category(text) for text in ("2", "3.0", "4a", "BI-RADS 4B", "4c", "5")]
    assert ordered == sorted(set(ordered))
    assert [birads_category(text) for text in ("0", "6", "", "high")] == [None] * 4


def test_a_session_resumes_even_between_the_two_answers_and_leaves_the_table_alone(tmp_path, rows):
    as_cases(tmp_path, rows[:6])
    table = tmp_path / "cases.csv"
    before, session = table.read_bytes(), ReadingSession(table, "AB", "toy", has_views=True)
    first = session.cases
    session.answer(Opinion("3", 20, 4.0))
    assert (session.cases, session.place) == (first, 1)
    session.answer(Opinion("4a", 60, 2.0))
    assert (session.unaided, session.place) == (None, 2)
    session.answer(Opinion("5", 99, 1.0))

    with pytest.raises(InputError, match='aided by the model "toy"'):
        ReadingSession(table, "AB", "another", has_views=True)
    resumed = ReadingSession(table, " ab", "toy", has_views=True)
    assert (resumed.cases, resumed.place, resumed.unaided) == (session.cases, 2, Opinion("5", 99, 1.0))
    for _ in range(3):
        resumed.answer(Opinion("1", 0, 1.0))
    assert resumed.is_finished
    (file,) = readings_beside(table)
    assert [(each.reader, each.unaided.rating, each.aided.rating) for each in read_readings(file)] == [
        ("AB", 20, 60),
        ("AB", 99, 0),
        ("AB", 0, 0),
    ]
    assert table.read_bytes() == before
