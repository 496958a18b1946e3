"""A cases table as a list of cases."""

import re
from collections.abc import Sequence
from pathlib import Path

from breastcad.cases import Case, Source, Truth
from breastcad.errors import InputError
from breastcad.image import Side, as_point
from breastcad.io.cells import Cells, decimal_marks
from breastcad.io.study import AnyPath
from breastcad.io.tables import Row, read_table

_CLICK = ("x", "y", "z")
_POSITION = ("lesion_x", "lesion_y", "lesion_z")
_BOX = ("box_x0", "box_y0", "box_x1", "box_y1")
_COORDINATES = (*_CLICK, *_POSITION, *_BOX)
_KNOWN = (
    *_COORDINATES,
    *("spacing_mm", "times_s"),
    *("image", "patient", "lesion", "side", "view", "axes", "series", "phases", "mask", "segment"),
    *("label", "reference_mask", "margins", "shape"),
)

_SIDES: dict[str, Side | None] = {"l": "L", "left": "L", "r": "R", "right": "R", "both": None, "bilateral": None}
_LABELS = {
    **dict.fromkeys(("benign", "b", "0", "normal", "negative", "false", "no", "benign without callback"), False),
    **dict.fromkeys(("malignant", "m", "1", "abnormal", "positive", "true", "yes", "cancer"), True),
}


def read_cases(path: AnyPath) -> list[Case]:
    """Read a CSV or xlsx table. What makes it ambiguous is refused with its row; images are not looked at yet."""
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
        if any(row[len(header) :]):
            raise cells.refusal("it has more cells than the header; put quotes around values that hold the delimiter")
        # "p01" and "P01" are one patient, who must stay in one fold.
        patient, lesion = (
            spellings.setdefault((name, cells.text(name).casefold()), cells.text(name))
            for name in ("patient", "lesion")
        )
        cases.append(Case(number, _source(cells), patient, lesion, _truth(cells), texts))
    _require_agreement(path, cases)
    return cases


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
    return Source(
        images=cells.paths("image"),
        spacing_mm=spacing_mm,
        axes=cells.text("axes").upper() or None,
        side=cells.choice("side", _SIDES, "L or R"),
        view=cells.text("view").upper() or None,
        times_s=cells.numbers("times_s", "s"),
        series=cells.text("series") or None,
        click=cells.coordinates(*_CLICK, required=2),
        mask=cells.path("mask"),
        phases=cells.whole_numbers("phases"),
        segment=cells.text("segment") or None,
    )


def _truth(cells: Cells) -> Truth:
    position = cells.coordinates(*_POSITION, required=2)
    box = cells.coordinates(*_BOX, required=4)
    descriptors = {"margin": _terms(cells.text("margins")), "shape": _terms(cells.text("shape"))}
    return Truth(
        malignant=cells.choice("label", _LABELS, "benign or malignant"),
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
