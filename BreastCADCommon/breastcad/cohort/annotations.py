"""A reader's outlines and labels, saved as a cases table that `train` and `evaluate` read.

Only a table that was made here is ever written to. For any other, the reader gets a copy beside it. Images and
outlines go in a folder named after the table, under names that come from their contents, so none is ever replaced.
"""

import hashlib
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from breastcad.cases import Case
from breastcad.errors import InputError
from breastcad.image import Image, Region, Study
from breastcad.io import read_cases, write_image, write_mask, write_table

KEY_COLUMN = "breastcad_key"
"""Says what a row is about, so that saving that again replaces it. It also marks a table as made here."""

LABELLED_BY, OUTLINED_BY = "labelled_by", "outlined_by"
ORIGINAL_LABEL = "original_label"
"""What the label was before any reader set it."""
_LABELS = {True: "malignant", False: "benign", None: ""}

_OF_ONE_LESION = {"x", "y", "z", "mask", "segment", "reference_mask", "lesion_x", "lesion_y", "lesion_z", "label"}
_OF_ONE_LESION |= {"box_x0", "box_y0", "box_x1", "box_y1", "margins", "shape", "birads"}
_OF_ONE_LESION |= {LABELLED_BY, OUTLINED_BY, ORIGINAL_LABEL}
_IDENTITY = (
    *("image", "series", "patient", "lesion", "side", "view", "x", "y", "z", "mask", "segment"),
    *("reference_mask", "lesion_x", "lesion_y", "lesion_z"),
)

Row = dict[str, str]


@dataclass(frozen=True)
class Correction:
    """What a reader has changed in a row. None leaves the label or the outline as it is."""

    case: Case
    image: Image
    malignant: bool | None = None
    outline: Region | None = None
    searched: bool = False
    """The outline then becomes the row's `reference_mask`, so that the search's other findings still count."""
    new_lesion: str = ""
    """If given, a row for another lesion in the case's image is added instead. Equal names are one lesion's views."""


@dataclass(frozen=True)
class ReaderTable:
    path: Path
    reader: str
    original: Path | None = None
    """The user's table, with whose rows this one starts."""

    @classmethod
    def at(cls, table: Path | str, reader: str, *, shared: bool = True) -> Self:
        """`table` itself if it is new or was made here, and otherwise the reader's copy. Nothing is written yet.

        Unless `shared`, a table that does not bear the reader's name is copied too, which spares other readers' work.
        """
        table, (reader, name) = Path(table), reader_names(reader)
        if not table.exists() and table.suffix.lower() != ".csv":
            raise InputError(f"A new cases table is a CSV file, which {table} is not; end its name in .csv.")
        if not table.exists() or (_was_made_here(table) and (shared or table.stem.endswith(f"-{name}"))):
            return cls(table, reader)
        copy = table.with_name(f"{table.stem}-{name}.csv")
        if copy.exists() and not _was_made_here(copy):
            raise InputError(f"{copy} is in the way of the reader's copy of {table.name}; rename or move it.")
        return cls(copy, reader, table)

    @property
    def cases(self) -> list[Case]:
        """As saved so far."""
        source = self.path if self.path.exists() else self.original
        return read_cases(source) if source else []

    def add_study(self, study: Study, patient: str, lesions: Sequence[Region]) -> None:
        """Add a copy of a study that is to be searched. These outlines are malignant, and all else in it is benign.

        A study with the same pixels as one that was added before takes its place.
        """
        if not patient.strip():
            raise InputError("Training keeps a patient's studies together; give a code for the patient.")
        image = study.image
        image.require_spacing()
        rows, key = _rows(self.cases), _digest(*(phase.array for phase in study.phases))
        described = _digest(key, image.affine, image.oriented, study.side, study.view, study.times_s)
        place = next((n for n, row in enumerate(rows) if row[KEY_COLUMN] == key), len(rows))
        # Columns that the user has added to its earlier rows are carried over.
        row = (rows[place] if place < len(rows) else {KEY_COLUMN: key}) | {
            "patient": patient.strip(),
            "side": study.side or "",
            "image": self._keep(described, partial(write_image, image=study)),
            "label": _LABELS[bool(lesions)],
            "reference_mask": "",
            "simulated": "true" if image.spacing_source == "simulated" else "",
            LABELLED_BY: self.reader,
        }
        new = [row | self._outline_cells(lesion, image, "reference_mask") for lesion in lesions] or [row]
        self._save([*rows[:place], *new, *(row for row in rows[place:] if row[KEY_COLUMN] != key)])

    def correct(self, corrections: Sequence[Correction]) -> list[Case]:
        """Save all of these or none. Returns the row that each now is. New lesions come last, so no row moves."""
        cases = self.cases
        rows, places = _rows(cases), []
        names: dict[str, str] = {}
        for each in corrections:
            place = _place(each.case, cases)
            if each.new_lesion:
                if each.new_lesion not in names:
                    names[each.new_lesion] = self._free_lesion_name(rows)
                carried = {name: cell for name, cell in rows[place].items() if name not in _OF_ONE_LESION}
                rows.append(carried | {"lesion": names[each.new_lesion]})
            places.append(len(rows) - 1 if each.new_lesion else place)
            if each.outline is not None:
                column = "reference_mask" if each.searched else "mask"
                rows[places[-1]] |= self._outline_cells(each.outline, each.image, column) | {OUTLINED_BY: self.reader}
            if each.malignant is not None:
                views = [n for n, case in enumerate(cases) if case.lesion_key == cases[place].lesion_key]
                for view in places[-1:] if each.new_lesion else views:
                    if not each.new_lesion and not rows[view].get(LABELLED_BY):
                        rows[view][ORIGINAL_LABEL] = _LABELS[cases[view].truth.malignant]
                    rows[view] |= {"label": _LABELS[each.malignant], LABELLED_BY: self.reader}
        self._save(rows)
        saved = self.cases
        return [saved[place] for place in places]

    def _free_lesion_name(self, rows: Iterable[Row]) -> str:
        taken = {row.get("lesion", "").casefold() for row in rows}
        return next(name for n in itertools.count(1) if (name := f"{self.reader} {n}").casefold() not in taken)

    def _outline_cells(self, outline: Region, image: Image, column: str) -> Row:
        if not outline.voxel_count:
            raise InputError("An outline is empty; paint it, or take its label off.")
        name = _digest(outline.mask, outline.corner, image.affine, image.size, image.oriented)
        cells = {column: self._keep(f"{name}-outline", partial(write_mask, region=outline, image=image))}
        return cells | {"segment": ""} if column == "mask" else cells

    def _keep(self, name: str, write: Callable[[Path], None]) -> str:
        """Returns the file's path from the table."""
        relative = f"{self.path.stem}-files/{name}.nrrd"
        if not (self.path.parent / relative).exists():
            write(self.path.parent / relative)
        return relative

    def _save(self, rows: list[Row]) -> None:
        names = [name for row in rows for name in row if name != KEY_COLUMN]
        header = [*dict.fromkeys(names), KEY_COLUMN]
        write_table(self.path, header, ([row.get(name, "") for name in header] for row in rows))


def reader_names(typed: str) -> tuple[str, str]:
    """A reader's name as it is shown, and as it stands in the name of a file."""
    if not (words := re.findall(r"\w+", typed.lower())):
        raise InputError("A reader's work is saved under their name; give a name or initials.")
    return " ".join(typed.split()), "-".join(words)


def was_relabelled(case: Case) -> bool:
    """Whether the row's label is a reader's own, and not one that they have only confirmed."""
    return bool(case.columns.get(LABELLED_BY)) and case.columns.get(ORIGINAL_LABEL) != _LABELS[case.truth.malignant]


def _was_made_here(table: Path) -> bool:
    return table.suffix.lower() == ".csv" and KEY_COLUMN in read_cases(table)[0].columns


def _rows(cases: Iterable[Case]) -> list[Row]:
    return [{**case.columns, KEY_COLUMN: case.columns.get(KEY_COLUMN) or _identity(case)} for case in cases]


def _identity(case: Case) -> str:
    return _digest(*(case.columns.get(name, "") for name in _IDENTITY))


def _place(case: Case, cases: Sequence[Case]) -> int:
    """The table may have been sorted in a spreadsheet meanwhile."""
    identity = _identity(case)
    places = [place for place, other in enumerate(cases) if _identity(other) == identity]
    if not places:
        raise InputError(f"Row {case.row} has been changed in the table meanwhile; change it back, or discard.")
    return case.row - 1 if case.row - 1 in places else places[0]


def _digest(*parts: object) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            repr(part.shape).encode() + part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return f"k{digest.hexdigest()[:12]}"
