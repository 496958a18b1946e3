"""A reader's outlines and labels, saved as a cases table that `train` and `evaluate` read.

Only a table that was made here is ever written to. For any other, the reader gets a copy beside it. Images and
outlines go in a folder named after the table, under names that come from their contents, so none is ever replaced.
"""

import hashlib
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

_IDENTITY = (
    *("image", "series", "patient", "lesion", "side", "view", "x", "y", "z", "mask", "segment"),
    *("reference_mask", "lesion_x", "lesion_y", "lesion_z"),
)

Row = dict[str, str]


@dataclass(frozen=True)
class Annotation:
    malignant: bool
    outline: Region | None = None


@dataclass(frozen=True)
class ReaderTable:
    path: Path
    reader: str
    original: Path | None = None
    """The user's table, with whose rows this one starts."""

    @classmethod
    def at(cls, table: Path | str, reader: str) -> Self:
        """`table` itself if it is new or was made here, and otherwise the reader's copy. Nothing is written yet."""
        table, reader = Path(table), " ".join(reader.split())
        if not (name := "-".join(re.findall(r"\w+", reader.lower()))):
            raise InputError("Labels are saved under their reader's name; give a name or initials.")
        if not table.exists() and table.suffix.lower() != ".csv":
            raise InputError(f"A new cases table is a CSV file, which {table} is not; end its name in .csv.")
        if not table.exists() or _was_made_here(table):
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
        # Columns that the user has added to its earlier rows are carried over.
        row = _first(rows, key) | {
            "patient": patient.strip(),
            "side": study.side or "",
            "image": self._keep(described, partial(write_image, image=study)),
            "label": "",
            "reference_mask": "",
            "simulated": "true" if image.spacing_source == "simulated" else "",
        }
        annotations = [Annotation(True, lesion) for lesion in lesions] or [Annotation(False)]
        self._write(rows, key, [row | self._cells(each, image, "reference_mask") for each in annotations])

    def correct(self, case: Case, image: Image, annotations: Sequence[Annotation]) -> None:
        """Replace the row of a case, of the user's table or of this one, by a row for each annotation.

        An outline is the row's `mask` if the case has a click or a mask, and otherwise the `reference_mask` of its
        search. The other views of the lesion take its label too.
        """
        if not annotations:
            raise InputError("There is nothing to save; choose a finding and give it a label.")
        cases, key = self.cases, _key(case)
        rows = _rows(cases)
        earlier = _first(rows, key) or dict(case.columns)
        column = "mask" if case.source.click or case.source.mask else "reference_mask"
        new = [earlier | self._cells(each, image, column) for each in annotations]
        if case.lesion:
            for other, row in zip(cases, rows, strict=True):
                if other.lesion_key == case.lesion_key:
                    row["label"] = new[0]["label"]
        for number, row in enumerate(new[1:], start=2):
            row["lesion"] = f"{case.lesion} ({number})" if case.lesion else ""
        self._write(rows, key, new)

    def saved(self, case: Case) -> list[Case]:
        """The rows that a reader has saved for a case, if any."""
        return [each for each in self.cases if _key(each) == _key(case) and each.columns.get("labelled_by")]

    def _cells(self, annotation: Annotation, image: Image, column: str) -> Row:
        cells = {"label": "malignant" if annotation.malignant else "benign", "labelled_by": self.reader}
        outline = annotation.outline
        if outline is None:
            return cells
        if not outline.voxel_count:
            raise InputError("An outline is empty; paint it, or take its label off.")
        name = _digest(outline.mask, outline.corner, image.affine, image.size, image.oriented)
        cells[column] = self._keep(f"{name}-outline", partial(write_mask, region=outline, image=image))
        return cells | {"segment": ""} if column == "mask" else cells

    def _keep(self, name: str, write: Callable[[Path], None]) -> str:
        """Returns the file's path from the table."""
        relative = f"{self.path.stem}-files/{name}.nrrd"
        if not (self.path.parent / relative).exists():
            write(self.path.parent / relative)
        return relative

    def _write(self, rows: list[Row], key: str, new: list[Row]) -> None:
        place = next((n for n, row in enumerate(rows) if row[KEY_COLUMN] == key), len(rows))
        later = [row for row in rows[place:] if row[KEY_COLUMN] != key]
        rows = [*rows[:place], *(row | {KEY_COLUMN: key} for row in new), *later]
        names = [name for row in rows for name in row if name != KEY_COLUMN]
        header = [*dict.fromkeys(names), KEY_COLUMN]
        write_table(self.path, header, ([row.get(name, "") for name in header] for row in rows))


def _was_made_here(table: Path) -> bool:
    return table.suffix.lower() == ".csv" and KEY_COLUMN in read_cases(table)[0].columns


def _rows(cases: Iterable[Case]) -> list[Row]:
    return [{**case.columns, KEY_COLUMN: _key(case)} for case in cases]


def _first(rows: Iterable[Row], key: str) -> Row:
    return next((row for row in rows if row[KEY_COLUMN] == key), {})


def _key(case: Case) -> str:
    return case.columns.get(KEY_COLUMN) or _digest(*(case.columns.get(name, "") for name in _IDENTITY))


def _digest(*parts: object) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            repr(part.shape).encode() + part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return f"k{digest.hexdigest()[:12]}"
