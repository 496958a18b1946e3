from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from breastcad import ctlm
from breastcad.cohort.annotations import Correction, ReaderTable
from breastcad.cohort.observation import observe
from breastcad.cohort.opening import open_case
from breastcad.ctlm.phantom import demo_studies
from breastcad.errors import InputError
from breastcad.image import Image, Region, Study
from breastcad.io import read_cases, read_mask, read_study, write_image
from measuring import measured

SQUARE = Region(np.ones((1, 3, 3), dtype=bool), (1, 2, 2))
BAR = Region(np.ones((1, 1, 4), dtype=bool), (2, 6, 1))


def study(seed=0, side="L"):
    pixels = np.random.default_rng(seed).integers(0, 255, (4, 8, 8), dtype=np.uint8)
    return Study((Image.from_array(pixels, (0.5, 0.5, 3)).with_axes("LIA"),), side=side)


def same(region, other):
    return region.corner == other.corner and np.array_equal(region.mask, other.mask)


@pytest.fixture
def users_table(tmp_path):
    write_image(tmp_path / "a.nrrd", study())
    path = tmp_path / "cases.csv"
    path.write_text(
        "My cohort\nPatient;Lesion;View;Image;X;Y;Z;Label;Note\n"
        "007;1;CC;a.nrrd;2,5;3;1;B;=1+1\n007;1;MLO;a.nrrd;3;3;1;B;\n008;;;a.nrrd;;;;B;keep\n"
    )
    return path


def test_a_study_comes_back_with_its_geometry_and_a_row_for_each_lesion(tmp_path):
    table = ReaderTable.at(tmp_path / "new" / "site.csv", " A.  Reader ")
    table.add_study(study(0), "007", [SQUARE, BAR])
    table.add_study(study(1, "R"), "=007", [])

    first, second, normal = read_cases(tmp_path / "new" / "site.csv")
    assert [case.truth.malignant for case in (first, second, normal)] == [True, True, False]
    assert (first.patient, normal.patient, normal.source.side) == ("007", "=007", "R")
    assert first.source == second.source
    assert first.columns["labelled_by"] == "A. Reader"
    assert normal.truth.reference_mask is None
    image = read_study(first.source).image
    assert image.oriented
    assert image.has_grid_of(study().image)
    assert np.array_equal(image.array, study().image.array)
    assert same(read_mask(second.truth.reference_mask, image), BAR)


def test_training_takes_the_marked_object_for_the_only_malignant_one(tmp_path):
    ((phantom, _),) = demo_studies()
    marked = ctlm.analyse(phantom).findings[3].region
    table = ReaderTable.at(tmp_path / "site.csv", "ab")
    table.add_study(phantom, "1", [marked])

    opened, request = open_case(table.cases[0])
    analysis = measured(ctlm.MODALITY, opened, request, ctlm.MODALITY.method().settings)
    (observation,) = observe(ctlm.MODALITY, analysis, request, table.cases)
    assert [each.centroid for each in observation.findings if each.marked] == [marked.centroid]
    assert len(observation.findings) > 10
    assert table.cases[0].simulated


def test_adding_a_study_again_replaces_its_rows_and_keeps_the_users_columns(tmp_path):
    table = ReaderTable.at(tmp_path / "site.csv", "ab")
    table.add_study(study(0), "1", [SQUARE, BAR])
    table.add_study(study(1), "2", [BAR])
    header, *lines = table.path.read_text().splitlines()
    table.path.write_text("\n".join([f"{header},biopsy", *(f"{line},done" for line in lines)]))
    files = {file: file.read_bytes() for file in (tmp_path / "site-files").iterdir()}

    ReaderTable.at(table.path, "cd").add_study(replace(study(0), side="R"), "1", [])

    again, other = read_cases(table.path)
    assert (again.truth.malignant, again.truth.reference_mask, read_study(again.source.images).side) == (
        False,
        None,
        "R",
    )
    assert [case.columns["labelled_by"] for case in (again, other)] == ["cd", "ab"]
    assert [case.columns["biopsy"] for case in (again, other)] == ["done", "done"]
    assert all(file.read_bytes() == content for file, content in files.items())


def test_a_users_table_is_copied_and_never_written_to(users_table):
    before, cases = users_table.read_bytes(), read_cases(users_table)
    ReaderTable.at(users_table, "Zoë B").add_study(study(5), "009", [BAR])
    table = ReaderTable.at(users_table, "Zoë B")
    table.add_study(study(6), "010", [])

    assert users_table.read_bytes() == before
    assert table.path.name == "cases-zoë-b.csv"
    assert [(case.source, case.truth) for case in table.cases[:3]] == [(case.source, case.truth) for case in cases]
    assert [case.patient for case in table.cases] == ["007", "007", "008", "009", "010"]
    assert table.cases[0].columns["note"] == "=1+1"
    assert ",=1+1" not in table.path.read_text(encoding="utf-8-sig")


def test_a_workbook_is_copied_too(tmp_path):
    book = openpyxl.Workbook()
    for row in (["patient", "image", "label"], ["1", "a.nrrd", "benign"]):
        book.active.append(row)
    book.save(tmp_path / "cases.xlsx")
    table = ReaderTable.at(tmp_path / "cases.xlsx", "ab")
    table.add_study(study(), "2", [])
    assert [case.patient for case in read_cases(tmp_path / "cases-ab.csv")] == ["1", "2"]


def test_a_corrected_click_becomes_a_mask_and_relabels_the_other_view(users_table):
    table, image = ReaderTable.at(users_table, "ab"), study().image
    (saved,) = table.correct([Correction(table.cases[0], image, True, BAR)])
    (saved,) = table.correct([Correction(saved, image, outline=SQUARE)])

    assert same(open_case(saved)[1].outlines[0], SQUARE)
    assert [
        (case.truth.malignant, case.columns["labelled_by"], case.columns["outlined_by"]) for case in table.cases
    ] == [
        (True, "ab", "ab"),
        (True, "ab", ""),
        (False, "", ""),
    ]


def test_a_corrected_search_stays_a_search(users_table):
    table, image = ReaderTable.at(users_table, "ab"), study().image
    searched = table.cases[2]
    saved = table.correct(
        [
            Correction(searched, image, True, SQUARE, searched=True),
            Correction(searched, image, False, BAR, searched=True, new_lesion="other"),
        ]
    )
    assert [(case.row, case.truth.malignant, case.columns["note"]) for case in saved] == [
        (3, True, "keep"),
        (4, False, "keep"),
    ]
    assert saved[0].source == saved[1].source == searched.source
    assert same(read_mask(saved[0].truth.reference_mask, image), SQUARE)


def test_a_new_lesion_has_its_own_name_and_label_in_both_views(users_table):
    table, image = ReaderTable.at(users_table, "ab"), study().image
    cc, mlo = table.correct([Correction(case, image, True, BAR, new_lesion="Lesion 2") for case in table.cases[:2]])
    assert cc.lesion_key == mlo.lesion_key == ("007", "", "ab 1")
    assert (cc.source.click, mlo.source.view) == (None, "MLO")
    assert [case.truth.malignant for case in table.cases] == [False, False, False, True, True]


def test_a_row_is_found_in_a_sorted_table_and_never_mistaken(users_table):
    table, image = ReaderTable.at(users_table, "ab"), study().image
    (last,) = table.correct([Correction(table.cases[2], image, False)])
    header, *lines = table.path.read_text().splitlines()
    table.path.write_text("\n".join([header, *reversed(lines)]))
    table.correct([Correction(last, image, True)])
    assert [(case.patient, case.truth.malignant) for case in table.cases[:2]] == [("008", True), ("007", False)]
    table.path.write_text("\n".join([header, *lines[:2]]))
    with pytest.raises(InputError, match="Row 3 has been changed"):
        table.correct([Correction(last, image, True)])


def test_one_readers_review_leaves_anothers_table_alone(users_table):
    first = ReaderTable.at(users_table, "ab", shared=False)
    first.correct([Correction(first.cases[0], study().image, True)])
    assert ReaderTable.at(first.path, "AB", shared=False).path == first.path
    assert ReaderTable.at(first.path, "cd", shared=False).path.name == "cases-ab-cd.csv"


def test_refusals_write_no_table(users_table):
    folder = users_table.parent
    (folder / "cases-ab.csv").write_text("image\nmine.nrrd\n")
    (folder / "budget.csv").write_text("item,price\npen,2\n")
    new, empty = ReaderTable.at(folder / "new.csv", "ab"), Region.from_mask(np.zeros((1, 1, 1)))
    for refused, cause in (
        (lambda: ReaderTable.at(users_table, " . "), "name"),
        (lambda: ReaderTable.at(users_table, "ab"), "in the way"),
        (lambda: ReaderTable.at(folder / "budget.csv", "ab"), 'no "image" column'),
        (lambda: ReaderTable.at(folder / "new.xlsx", "ab"), "CSV"),
        (lambda: new.add_study(study(), " ", []), "patient"),
        (lambda: new.add_study(study(), "1", [empty]), "empty"),
        (lambda: new.add_study(Study((Image.from_array(np.eye(3)),)), "1", []), "spacing"),
    ):
        with pytest.raises(InputError, match=cause):
            refused()
    assert not new.path.exists()
    assert (folder / "cases-ab.csv").read_text() == "image\nmine.nrrd\n"
