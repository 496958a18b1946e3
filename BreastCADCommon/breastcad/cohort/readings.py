"""What readers think of a table's cases, first unaided and then aided. Opinions have a table of their own."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf, isfinite
from pathlib import Path
from typing import NamedTuple

from breastcad.cases import Case
from breastcad.cohort.sharing import grouped, is_searched, study_key
from breastcad.errors import InputError
from breastcad.io import write_table
from breastcad.io.tables import read_table

BIRADS_SUSPICIOUS = 4.0
"""From this category on, a reader advises biopsy."""
_BIRADS = re.compile(r"(?:bi-?rads\s*)?([1-5])(?:[.,]0)?\s*([abc]?)", re.IGNORECASE)
_SUBCATEGORIES = {"a": 0.0, "": 0.25, "b": 0.25, "c": 0.5}

_CONDITIONS, _PARTS = ("unaided", "aided"), ("birads", "rating", "seconds")
COLUMNS = (
    *("reader", "patient", "side", "lesion"),
    *(f"{condition}_{part}" for condition in _CONDITIONS for part in _PARTS),
    "model",
)


class Subject(NamedTuple):
    """What one reading is of. A blank side or lesion leaves it to the whole breast or examination."""

    patient: str
    side: str
    lesion: str

    @property
    def key(self) -> tuple[str, ...]:
        return self.patient.casefold(), self.side[:1].upper(), self.lesion.casefold()


@dataclass(frozen=True)
class Opinion:
    birads: str
    rating: float
    """0 to 100: how likely the reader thinks it is to be malignant."""
    seconds: float | None = None


@dataclass(frozen=True)
class PairedReading:
    reader: str
    subject: Subject
    unaided: Opinion
    aided: Opinion | None = None
    model: str = ""
    """The name of the model that gave the aid."""


def birads_category(text: str) -> float | None:
    """A number that orders 1 to 5 and 4a to 4c. Category 0 is no assessment, and 6 knows the answer."""
    match = _BIRADS.fullmatch(text.strip())
    return int(match[1]) + (_SUBCATEGORIES[match[2].lower()] if match[1] == "4" else 0) if match else None


def seen_together(cases: Iterable[Case], *, has_views: bool) -> list[list[Case]]:
    """The rows that a reader sees at once: a lesion's views, or all that is searched in one examination."""

    def subject(case: Case) -> Hashable:
        if is_searched(case):
            return case.patient if has_views and case.patient else study_key(case)
        return case.lesion_key if has_views else case.row

    return list(grouped(cases, subject).values())


def subjects(cases: Iterable[Case], *, has_views: bool) -> dict[Subject, list[Case]]:
    """What there is to read in a table, with the rows of each. Its labels play no part."""
    found: dict[Subject, list[Case]] = {}
    for rows in seen_together(cases, has_views=has_views):
        first = rows[0]
        if not first.patient:
            raise InputError(f"Row {first.row} has no patient; a reader study needs one in every row.")
        side, lesion = _shared(case.source.side or "" for case in rows), _shared(case.lesion for case in rows)
        other = found.setdefault(Subject(first.patient, side, lesion), rows)[0]
        if other is not first:
            raise InputError(
                f"Rows {other.row} and {first.row} have the same patient, side and lesion, so their readings could not"
                " be told apart; name each lesion in the lesion column."
            )
    return found


def reading_order(listed: Iterable[Subject], reader: str, seed: int = 0) -> list[Subject]:
    """Shuffled for each reader. It depends on no row's place, so a table that was sorted meanwhile resumes alike."""
    return sorted(listed, key=lambda each: hashlib.sha256(repr((seed, reader.casefold(), each.key)).encode()).digest())


def read_readings(path: Path | str) -> list[PairedReading]:
    path = Path(path)
    table = read_table(path, lambda row: "unaided_rating" in map(str.lower, row))
    if not table:
        raise InputError(f'{path} has no "unaided_rating" column, so it is not a table of readings.')
    (_, header), *lines = table
    readings = []
    for line, cells in lines:
        row = defaultdict(str, zip(map(str.lower, header), cells, strict=False))
        unaided, aided = (_opinion(f"{path}, line {line}", row, condition) for condition in _CONDITIONS)
        if not (row["reader"] and row["patient"] and unaided):
            raise InputError(f"{path}, line {line} needs a reader, a patient and an unaided rating.")
        subject = Subject(row["patient"], row["side"], row["lesion"])
        readings.append(PairedReading(row["reader"], subject, unaided, aided, row["model"]))
    return readings


def write_readings(path: Path, readings: Sequence[PairedReading]) -> None:
    rows = ([each.reader, *each.subject, *_cells(each.unaided), *_cells(each.aided), each.model] for each in readings)
    write_table(path, COLUMNS, rows)


def _shared(values: Iterable[str]) -> str:
    first, *others = set(values)
    return "" if others else first


def _cells(opinion: Opinion | None) -> list[object]:
    return [getattr(opinion, part, None) for part in _PARTS]


def _opinion(place: str, row: dict[str, str], condition: str) -> Opinion | None:
    birads, rating, seconds = (row[f"{condition}_{part}"] for part in _PARTS)
    if not rating:
        return None
    if birads and birads_category(birads) is None:
        raise InputError(f'{place}: the {condition}_birads "{birads}" is not 1 to 5, or like 4a.')
    return Opinion(
        birads,
        _number(f"{place}: the {condition}_rating", rating, most=100),
        _number(f"{place}: the {condition}_seconds", seconds) if seconds else None,
    )


def _number(name: str, text: str, most: float = inf) -> float:
    with suppress(ValueError):
        if isfinite(value := float(text.replace(",", "."))) and 0 <= value <= most:
            return value
    raise InputError(f'{name} "{text}" is not a number from 0{f" to {most:g}" if isfinite(most) else " up"}.')
