"""The values in one row of a cases table, however they were typed."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from breastcad.errors import InputError

T = TypeVar("T")

_BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_GROUPED = re.compile(r"[+-]?\d{1,3}(?P<mark>[' ]|[.,](?=\d{3}[.,]))\d{3}(?!(?P=mark))([.,]\d+)?")
"""A number whose thousands mark cannot be taken for a decimal one."""
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these numbers use for decimals beyond doubt."""
    numbers = [word for cell in cells for word in cell.split() if not _MAYBE_THOUSANDS.fullmatch(word)]
    return {match[1] for word in numbers if (match := re.fullmatch(r"[+-]?[\d.,]*([.,])\d+", word))}


def _on_disk(path: Path) -> Path:
    """A table from Windows or macOS may name a file in another letter case, which those systems accept."""
    with suppress(OSError):
        if not path.exists() and path.parent != path:
            matches = [entry for entry in _on_disk(path.parent).iterdir() if entry.name.lower() == path.name.lower()]
            return matches[0] if len(matches) == 1 else path
    return path


@dataclass(frozen=True)
class Cells:
    table: Path
    row: int
    line: int
    texts: Mapping[str, str]
    decimal_marks: set[str]
    """Those of the whole table, which decide what "1,234" means."""

    def refusal(self, problem: str) -> InputError:
        """It names no path, since it may be written into a table of results."""
        return InputError(f"Row {self.row} (line {self.line}): {' '.join(problem.split())}.")

    def visits(self, *columns: str) -> list["Cells"]:
        """The cells of each earlier visit, which "||" parts. One value serves them all."""
        values = {column: self.text(f"prior_{column}").split("||") for column in columns}
        count = len(values[columns[0]]) if self.text(f"prior_{columns[0]}") else 0
        for column, parts in values.items():
            if count and len(parts) not in (1, count):
                raise self.refusal(f"the prior_{column} has {len(parts)} parts for {count} visit(s); give one for each")
        return [
            replace(self, texts={column: parts[visit % len(parts)].strip() for column, parts in values.items()})
            for visit in range(count)
        ]

    def text(self, column: str) -> str:
        """The cell, or the empty string if it stands for a missing value."""
        text = self.texts.get(column, "")
        return "" if text.lower() in _BLANKS else text

    def choice(self, column: str, meanings: Mapping[str, T | None], advice: str) -> T | None:
        text = self.text(column)
        word = re.sub(r"[\s_]+", " ", re.sub(r"[.,]0+$", "", text.lower()))
        if text and word not in meanings:
            raise self.refusal(f'the {column} "{text}" is unknown; write {advice}')
        return meanings.get(word)

    def coordinates(self, *columns: str, required: int) -> tuple[float, ...] | None:
        """The numbers in `columns`, of which the first `required` must be given if any is."""
        given = [column for column in columns if self.text(column)]
        missing = [column for column in columns[:required] if column not in given]
        if given and missing:
            raise self.refusal(f"{given[0]} is given without {missing[0]}; give both or neither")
        for column in given:
            doubtful = _MAYBE_THOUSANDS.fullmatch(self.text(column))
            if doubtful and self.decimal_marks != {doubtful[1]}:
                raise self.refusal(
                    f'the {column} "{doubtful[0]}" could hold thousands or decimals; write it with no thousands mark, '
                    "and with the decimal mark of the other rows"
                )
        return tuple(self._number(column, self.text(column)) for column in given) or None

    def numbers(self, column: str, unit: str) -> tuple[float, ...] | None:
        """A list such as "0.7 0.7 2", "0,7 x 0,7 x 2 mm" or "0.7,0.7,2"."""
        words = re.split(
            r"(?:,\s|[\s;|\\x\N{MULTIPLICATION SIGN}])+", self.text(column).lower().removesuffix(unit).strip(" ()[]")
        )
        if len(words) == 1 and (words[0].count(",") > 1 or "." in words[0]):
            words = words[0].split(",")
        return tuple(self._number(column, word) for word in words if word) or None

    def whole_numbers(self, column: str) -> tuple[int, ...] | None:
        words = re.findall(r"[^\s,;|]+", self.text(column))
        if not all(map(str.isdecimal, words)):
            raise self.refusal(f'the {column} "{self.text(column)}" are not whole numbers; write them like 0 1 4')
        return tuple(map(int, words)) or None

    def paths(self, column: str) -> tuple[Path, ...]:
        parts = [part.strip().strip('"') for part in self.text(column).split("|")]
        return tuple(_on_disk(self.table.parent / part.replace("\\", "/")) for part in parts if part)

    def path(self, column: str) -> Path | None:
        paths = self.paths(column)
        if len(paths) > 1:
            raise self.refusal(f"the {column} names {len(paths)} files; give one")
        return paths[0] if paths else None

    def _number(self, column: str, word: str) -> float:
        word = unicodedata.normalize("NFKC", word)
        if grouped := _GROUPED.fullmatch(word):
            word = word.replace(grouped["mark"], "")
        try:
            number = float(word.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.refusal(f'the {column} "{self.text(column)}" is not a number; write it like 1234.5')
        return number
