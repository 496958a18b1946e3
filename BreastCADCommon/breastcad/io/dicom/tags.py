"""Reading a header's values leniently: one that is absent, empty or malformed is unknown."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

from pydicom.multival import MultiValue
from pydicom.tag import Tag
from pydicom.valuerep import DT, TM

ParsedValues = dict[tuple[object, ...], list[Any]]
"""Values by their tag and bytes. The files of a series repeat nearly all of theirs, and parsing them is slow."""

_tag = cache(Tag)


class Tags:
    """The attributes of one frame. The first of the datasets that holds a keyword gives its value."""

    def __init__(self, *datasets: Any, parsed: ParsedValues | None = None) -> None:
        self._datasets = datasets
        self._parsed = {} if parsed is None else parsed

    def values(self, keyword: str | int) -> list[Any]:
        tag = _tag(keyword)
        for dataset in self._datasets:
            element = dataset.get_item(tag)
            if element is None:
                continue
            if element.is_raw:
                key = (keyword, element.is_little_endian, element.value)
                if key not in self._parsed:
                    self._parsed[key] = _parse(dataset, tag)
                values = self._parsed[key]
            else:
                values = _parse(dataset, tag)
            if values:
                return values
        return []

    def stored(self, keyword: str | int) -> object:
        """A value that is equal for equal bytes in a file, which saves parsing them. It suits short text only."""
        element = self._datasets[-1].get_item(_tag(keyword))
        return element and (element.value.rstrip(b"\0 ") if element.is_raw else str(element.value).encode())

    def words(self, keyword: str | int) -> tuple[str, ...]:
        return tuple(_text(self.values(keyword)))

    def word(self, *keywords: str | int) -> str:
        for keyword in keywords:
            if values := self.values(keyword):
                return _text(values)[0]
        return ""

    def numbers(self, keyword: str | int, count: int) -> tuple[float, ...] | None:
        try:
            numbers = tuple(map(float, self.values(keyword)))
        except ValueError:
            return None
        return numbers if len(numbers) == count and all(map(math.isfinite, numbers)) else None

    def number(self, *keywords: str | int) -> float | None:
        for keyword in keywords:
            if numbers := self.numbers(keyword, 1):
                return numbers[0]
        return None

    def time_of_day_s(self, *keywords: str) -> float | None:
        """Dates are ignored, since anonymisers shift and blank them."""
        for keyword in keywords:
            text = self.word(keyword).replace(":", "")
            try:
                time: Any = text and (DT(text) if keyword.endswith("DateTime") else TM(text))
            except ValueError:
                continue
            if text:
                return float(time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6)
        return None

    def item(self, keyword: str) -> "Tags":
        """The first item of a sequence."""
        return Tags(*self.values(keyword)[:1])


def _parse(dataset: Any, tag: Any) -> list[Any]:
    try:
        value = dataset[tag].value
    except ValueError:
        return []
    if isinstance(value, MultiValue | list) or dataset[tag].VR == "SQ":
        return list(value)
    return [] if value is None or value == "" else [value]


def _text(values: Iterable[Any]) -> list[str]:
    return [str(value).strip().upper() for value in values]
