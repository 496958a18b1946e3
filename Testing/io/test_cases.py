import csv
import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from breastcad.cases import Case, Source, Truth
from breastcad.errors import InputError
from breastcad.io import read_cases, write_table

CLEAN = """patient,lesion,side,view,image,x,y,spacing_mm,label,note
007,a,L,CC,images/é 1.png,122.6,189,0.189,malignant,first
007,a,L,MLO,images/2.png,13.5,21.25,0.1 0.2,malignant,
012,,R,CC,images/3.png,1500,8,0.5,benign,last
"""
SEMICOLONS = CLEAN.replace(",", ";")
COMMA_DECIMALS = SEMICOLONS.replace(".", ",").replace(",png", ".png")


def cases_of(folder, text):
    (folder / "cases.csv").write_text(text, encoding="utf-8", newline="")
    return read_cases(folder / "cases.csv")


def meaning(cases):
    return [replace(case, columns={"note": case.columns["note"].lower()}) for case in cases]


def test_a_clean_table(tmp_path):
    first, second, third = cases_of(tmp_path, CLEAN)
    source = Source((tmp_path / "images" / "é 1.png",), (0.189,), side="L", view="CC", click=(122.6, 189))
    assert first == Case(1, source, "007", "a", Truth(malignant=True), first.columns)
    assert (first.columns["note"], first.columns["x"], second.source.spacing_mm) == ("first", "122.6", (0.1, 0.2))
    assert first.lesion_key == second.lesion_key != third.lesion_key
    assert (third.row, third.truth.malignant) == (3, False)


TYPED_OTHERWISE = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": COMMA_DECIMALS,
    "quoted decimal commas": "\n".join('"' + line.replace(";", '","') + '"' for line in COMMA_DECIMALS.splitlines()),
    "byte-order mark": "\N{BYTE ORDER MARK}" + CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n").replace("/", "\\"),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\N{NO-BREAK SPACE}\n"),
    "headers": CLEAN.replace("patient,lesion", "PATIENT,Lesion").replace("spacing_mm", "Spacing (mm)"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "title": "Our cases; one image a row\nexported in May, by hand\n\n" + SEMICOLONS,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "repeated header": CLEAN.replace("012", CLEAN.splitlines()[0] + "\n012"),
    "units and totals": CLEAN.replace("note\n", "note\n,,,,,px,px,mm\n") + "Total,,,,,1636.1\n",
    "thousands and decimals": CLEAN.replace("1500", '"1,500.0"'),
    "thousands apart": COMMA_DECIMALS.replace("1500", "1\N{NO-BREAK SPACE}500"),
    "full-width digits": CLEAN.replace("189,", "\uff11\uff18\uff19,", 1),
    "views": CLEAN.replace("CC", "\uff23\uff23").replace("MLO", "MLO."),
    "IDs guarded from Excel": CLEAN.replace("007", '="007"'),
    "short rows": CLEAN.replace(",\n", "\n"),
    "letters": CLEAN.replace("malignant", "M").replace("benign", "b").replace(",L,", ",left,").replace("MLO", "mlo"),
    "digits": CLEAN.replace("malignant", "1").replace("benign", "0.0"),
    "abnormal": CLEAN.replace("malignant", "Abnormal").replace("benign", "NORMAL").replace("a,L,MLO", "A,l,MLO"),
    "spacing with units": CLEAN.replace("0.1 0.2", "0.1 x 0.2 mm"),
    "spacing as a list": CLEAN.replace("0.1 0.2", '"[0.1, 0.2]"').replace(",,R", ",NA,R"),
    "spacing as on the command line": CLEAN.replace("0.1 0.2", '"0.1,0.2"'),
}


@pytest.mark.parametrize("kind", TYPED_OTHERWISE)
def test_a_table_typed_otherwise_means_the_same(kind, tmp_path):
    assert meaning(cases_of(tmp_path, TYPED_OTHERWISE[kind])) == meaning(cases_of(tmp_path, CLEAN))


def test_a_workbook_means_the_same(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet()
    for row in [["Our cases"], [], *csv.reader(CLEAN.splitlines())]:
        sheet.append([float(cell) if cell.replace(".", "", 1).isdigit() else cell or None for cell in row])
    for cell in sheet["A"]:
        cell.number_format = "000"
    book.save(tmp_path / "cases.xlsx")
    assert read_cases(tmp_path / "cases.xlsx") == cases_of(tmp_path, CLEAN)


def test_every_optional_column(tmp_path):
    cells = {
        "image": f"pre.nrrd | {tmp_path.parent / 'post.nrrd'}",
        **{"x": 1, "y": 2, "z": 3, "spacing_mm": "1,1,2", "axes": "lia", "times_s": "-30 90,5", "series": "5,6"},
        **{"mask": "m.seg.nrrd", "segment": "Mass", "reference_mask": "r.nrrd"},
        **{"lesion_x": 4, "lesion_y": 5, "lesion_z": 6, "box_x0": 1, "box_y0": 2, "box_x1": 3, "box_y1": 4},
        **{"margins": "ILL_DEFINED-SPICULATED", "shape": "N/A", "phases": "0,1"},
    }
    write_table(tmp_path / "cases.csv", list(cells), [cells.values()])
    (case,) = read_cases(tmp_path / "cases.csv")
    images = (tmp_path / "pre.nrrd", tmp_path.parent / "post.nrrd")
    mask = tmp_path / "m.seg.nrrd"
    assert case.source == Source(
        images,
        (1, 1, 2),
        "LIA",
        times_s=(-30, 90.5),
        series="5,6",
        click=(1, 2, 3),
        mask=mask,
        segment="Mass",
        phases=(0, 1),
    )
    margins = {"margin": ("ill defined", "spiculated")}
    assert case.truth == Truth(None, tmp_path / "r.nrrd", (4, 5, 6), (1, 2, 3, 4), margins)


def test_a_path_in_another_letter_case_finds_its_file_as_on_windows(tmp_path):
    (tmp_path / "Images").mkdir()
    (tmp_path / "Images" / "a.PNG").touch()
    assert cases_of(tmp_path, "image\nIMAGES\\A.png")[0].source.images[0].samefile(tmp_path / "Images" / "a.PNG")


@pytest.mark.parametrize(
    ("text", "row", "cause"),
    [
        (CLEAN.replace(",R,", ",top,"), 3, 'side "top"'),
        (CLEAN.replace("13.5", "about 13"), 2, 'x "about 13" is not a number'),
        (CLEAN.replace("13.5", "inf"), 2, "not a number"),
        (CLEAN.replace("13.5", ""), 2, "y is given without x"),
        (CLEAN.replace("1500", '"1,500"'), 3, "thousands or decimals"),
        (COMMA_DECIMALS.replace("1500", "1.500"), 3, "thousands or decimals"),
        (SEMICOLONS.replace("122.6", "122,6").replace("1500", "1.500"), 3, "thousands or decimals"),
        (CLEAN.replace("0.5", "0"), 3, "positive"),
        (CLEAN.replace("122.6", "122,6"), 1, "more cells than the header"),
    ],
)
def test_a_bad_cell_fails_only_its_row(text, row, cause, tmp_path):
    cases = cases_of(tmp_path, text)
    bad = cases.pop(row - 1)
    assert bad.problem.startswith(f"Row {row} (line {row + 1}): ")
    assert cause in bad.problem
    assert [case.source for case in cases] == [case.source for case in cases_of(tmp_path, CLEAN) if case.row != row]


def test_earlier_visits(tmp_path):
    text = "image,side,Prior image,prior_series\nnow,L,a0|a1 || b,5||7\nnow,L,,\nnow,L,a||b||c,5||7\n"
    two, none, bad = cases_of(tmp_path, text)
    first, second = (tmp_path / "a0", tmp_path / "a1"), (tmp_path / "b",)
    assert two.source.priors == (Source(first, side="L", series="5"), Source(second, side="L", series="7"))
    assert (none.source.priors, none.problem) == ((), "")
    assert "2 parts for 3 visit(s)" in bad.problem
    (case,) = cases_of(tmp_path, "image,axes,spacing_mm,times_s,prior_image,prior_times_s\nnow,LIA,2,0 90,a,0 60\n")
    assert case.source.priors == (Source((tmp_path / "a",), (2,), "LIA", times_s=(0, 60)),)


def workbook_with(path, rows_xml):
    """One case, and then rows that openpyxl would not write."""
    book = openpyxl.Workbook()
    book.active.append(["image"])
    book.active.append(["a.png"])
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</sheetData>", rows_xml.encode() + b"</sheetData>"))
    return path


def test_a_workbook_with_cells_far_from_its_table(tmp_path):
    wide = "".join(f'<row r="{row}"><c r="XFD{row}"/></row>' for row in range(3, 3000))
    assert len(read_cases(workbook_with(tmp_path / "wide.xlsx", wide))) == 1
    deep = '<row r="2000000000"><c r="A2000000000"><v>1</v></c></row>'
    with pytest.raises(InputError, match="far below its table"):
        read_cases(workbook_with(tmp_path / "deep.xlsx", deep))


def test_a_case_with_no_image_is_left_to_fail_by_itself(tmp_path):
    assert cases_of(tmp_path, "patient,image\np1,\n")[0].source.images == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("benign", "unsure"), r'row 3 \(line 4\): the label "unsure" is unknown'),
        (CLEAN.replace("malignant,first", "benign,first"), "row 2: it is a view of the lesion in row 1"),
        ("image,x,y\na.png,1,\n", r"row 1 \(line 2\): x is given without y"),
        (CLEAN.replace("first", '"first'), "line 2 .*quote"),
        (CLEAN.replace("image,", "file,"), 'no "image" column'),
        (CLEAN.replace("note", "X"), 'two columns named "x"'),
        ("image,x\n\n", "no cases"),
        ("", 'no "image" column'),
    ],
)
def test_an_ambiguous_table_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=rf"cases\.csv.*{message}"):
        cases_of(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", CLEAN.encode("cp1252"), "not UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.xls", b"", "not a CSV or xlsx"),
        ("a.xlsx", b"PK", "truncated or damaged"),
    ],
)
def test_a_file_that_is_no_table_is_refused(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_cases(tmp_path / name)


def test_written_text_stays_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", "-a", "@b", -1.5, np.float32(0.1), "-4", np.True_, None, np.nan, Path("m", "1.nrrd"), 'a,"b"']
    write_table(tmp_path / "a.csv", ["+h"], iter([row]))
    assert (tmp_path / "a.csv").read_bytes() == b'\'+h\r\n\'=1+1,\'-a,\'@b,-1.5,0.1,-4,true,,,m/1.nrrd,"a,""b"""\r\n'


def test_a_written_table_has_a_byte_order_mark_once_excel_needs_one(tmp_path):
    write_table(tmp_path / "a.csv", ["name"], [["乳腺"]])
    assert (tmp_path / "a.csv").read_bytes() == "name\r\n乳腺\r\n".encode("utf-8-sig")


@given(st.lists(st.text("'=+-@,;\t\"\n 1aé", max_size=6).map(str.strip), min_size=10, max_size=10))
def test_a_written_table_reads_back_unchanged(tmp_path_factory, notes):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    write_table(path, ["image", "note"], [["a.png", note] for note in notes])
    assert [case.columns["note"] for case in read_cases(path)] == notes


@pytest.mark.parametrize(("name", "count", "malignant"), [("cbis", 1314, 635), ("mri-lesions", 185, 117)])
def test_the_real_tables(name, count, malignant, data):
    cases = read_cases(data / name / "cases.csv")
    assert (len(cases), sum(case.truth.malignant for case in cases)) == (count, malignant)
    assert all(case.source.images[0].is_file() for case in cases)
