"""A cases table as a list of cases."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from breastcad.cases import Case, Source, Truth
from breastcad.errors import InputError
from breastcad.image import Side, as_point
from breastcad.io.atomic import AnyPath
from breastcad.io.cells import Cells, decimal_marks
from breastcad.io.tables import Row, read_table

_CLICK = ("x", "y", "z")
_POSITION = ("lesion_x", "lesion_y", "lesion_z")
_BOX = ("box_x0", "box_y0", "box_x1", "box_y1")
_COORDINATES = (*_CLICK, *_POSITION, *_BOX)
_OF_PRIORS = ("image", "series", "spacing_mm", "times_s")
_KNOWN = (
    *(f"prior_{name}" for name in _OF_PRIORS),
    *_COORDINATES,
    *("spacing_mm", "times_s"),
    *("image", "patient", "lesion", "side", "view", "axes", "series", "phases", "mask", "segment", "polarity"),
    *("label", "reference_mask", "margins", "shape"),
)

_SIDES: dict[str, Side | None] = {"l": "L", "left": "L", "r": "R", "right": "R", "both": None, "bilateral": None}
_POLARITIES: dict[str, Literal["positive", "negative"]] = {"positive": "positive", "negative": "negative"}
_LABELS = {
    **dict.fromkeys(("benign", "b", "0", "normal", "negative", "false", "no", "benign without callback"), False),
    **dict.fromkeys(("malignant", "m", "1", "abnormal", "positive", "true", "yes", "cancer"), True),
}


def read_cases(path: AnyPath) -> list[Case]:
    """Read a CSV or xlsx table. Images are not looked at yet.

    A bad cell is its row's `problem`. A bad label refuses the table, since leaving such rows out would bias a cohort.
    """
    path = Path(path)
    table = read_table(path, lambda row: "image" in map(_column, row))
    if not table:
        raise InputError(f'{path} has no "image" column; add a header row that names one.')
    header = _header(path, table[0][1])
    rows = [(line, row) for line, row in table[1:] if _is_case(row, table[0][1], header)]
    if not rows:
        raise InputError(f"{path} has no cases; add a row for each image below the header.")
    coordinates, spacings = (
        [cell for _, row in rows for name, cell in zip(header, row, strict=False) if name in names]
        for names in (_COORDINATES, ("spacing_mm",))
    )
    marks = decimal_marks(coordinates) or decimal_marks(spacings) or {"."}
    spellings: dict[tuple[str, str], str] = {}
    cases = []
    for number, (line, row) in enumerate(rows, 1):
        texts = {name: cell for name, cell in zip(header, row + [""] * len(header), strict=False) if name}
        cells = Cells(path, number, line, texts, marks)
        # "p01" and "P01" are one patient, who must stay in one fold.
        patient, lesion = (
            spellings.setdefault((name, cells.text(name).casefold()), cells.text(name))
            for name in ("patient", "lesion")
        )
        case = Case(number, Source(cells.paths("image")), patient, lesion, columns=texts)
        cases.append(_filled_in(case, cells, overflows=any(row[len(header) :])))
    if all(case.problem for case in cases):
        raise _table_refusal(path, cases[0].problem)
    _require_agreement(path, cases)
    return cases


def _filled_in(case: Case, cells: Cells, *, overflows: bool) -> Case:
    if overflows:
        problem = "it has more cells than the header; put quotes around values that hold the delimiter"
        return replace(case, problem=str(cells.refusal(problem)))
    try:
        case = replace(case, truth=Truth(cells.choice("label", _LABELS, "benign or malignant")))
    except InputError as error:
        raise _table_refusal(cells.table, str(error)) from None
    try:
        return replace(case, source=_source(cells), truth=_truth(cells, case.truth.malignant))
    except InputError as error:
        return replace(case, problem=str(error))


def _table_refusal(path: Path, problem: str) -> InputError:
    return InputError(f"{path}, {problem[0].lower()}{problem[1:]}")


def _column(title: str) -> str:
    """A header in lower case. "Spacing (mm)" is `spacing_mm`."""
    name = "_".join(re.findall(r"[^\W_]+", title.lower()))
    return name if name in _KNOWN else title.lower()


def _header(path: Path, titles: Row) -> list[str]:
    header = [_column(title) for title in titles]
    for name in _KNOWN:
        if header.count(name) > 1:
            raise InputError(f'{path} has two columns named "{name}"; remove or rename one.')
    return header


def _is_case(row: Row, titles: Row, header: Sequence[str]) -> bool:
    """Not so a header repeated where tables were joined, a row of units, or one of totals."""
    cells = dict(zip(header, row, strict=False))
    if cells.get("image"):
        return row != titles
    is_total = re.fullmatch(r"(total|sum|mean|average)s?:?", next(filter(None, row)).lower())
    return not is_total and bool(cells.get("patient") or re.search(r"\d", "".join(row)))


def _source(cells: Cells) -> Source:
    spacing_mm = cells.numbers("spacing_mm", "mm")
    if spacing_mm and (len(spacing_mm) > 3 or min(spacing_mm) <= 0):
        raise cells.refusal(f'the spacing_mm "{cells.text("spacing_mm")}" is not one to three positive numbers')
    source = Source(
        images=cells.paths("image"),
        spacing_mm=spacing_mm,
        axes=cells.text("axes").upper() or None,
        side=cells.choice("side", _SIDES, "L or R"),
        view=unicodedata.normalize("NFKC", cells.text("view")).rstrip(".").upper() or None,
        times_s=cells.numbers("times_s", "s"),
        series=cells.text("series") or None,
        click=cells.coordinates(*_CLICK, required=2),
        mask=cells.path("mask"),
        phases=cells.whole_numbers("phases"),
        segment=cells.text("segment") or None,
        polarity=cells.choice("polarity", _POLARITIES, "positive or negative"),
    )
    return replace(source, priors=tuple(_prior(_source(visit), source) for visit in cells.visits(*_OF_PRIORS)))


def _prior(visit: Source, current: Source) -> Source:
    """An earlier visit was saved as the current one was, unless its own columns say otherwise."""
    return replace(
        visit,
        side=current.side,
        axes=current.axes,
        phases=current.phases,
        spacing_mm=visit.spacing_mm or current.spacing_mm,
        times_s=visit.times_s or current.times_s,
    )


def _truth(cells: Cells, malignant: bool | None) -> Truth:
    position = cells.coordinates(*_POSITION, required=2)
    box = cells.coordinates(*_BOX, required=4)
    descriptors = {"margin": _terms(cells.text("margins")), "shape": _terms(cells.text("shape"))}
    return Truth(
        malignant=malignant,
        reference_mask=cells.path("reference_mask"),
        position=as_point(position) if position else None,
        box=(box[0], box[1], box[2], box[3]) if box else None,
        descriptors={name: terms for name, terms in descriptors.items() if terms},
    )


def _terms(text: str) -> tuple[str, ...]:
    """A hyphen parts terms, as in "ILL_DEFINED-SPICULATED", except in "ill-defined"."""
    text = text.lower().replace("_", " ").replace("-defined", " defined")
    return tuple(term.strip() for term in re.split(r"[-,;|/+]", text) if term.strip())


def _require_agreement(path: Path, cases: Sequence[Case]) -> None:
    first_views: dict[tuple[str, ...], Case] = {}
    for case in cases:
        if case.truth.malignant is not None:
            first = first_views.setdefault(case.lesion_key, case)
            if first.truth.malignant != case.truth.malignant:
                raise InputError(
                    f"{path}, row {case.row}: it is a view of the lesion in row {first.row}, but their labels "
                    "disagree; correct one, or give the lesions different names."
                )
