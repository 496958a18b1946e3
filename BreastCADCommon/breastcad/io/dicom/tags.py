"""Reading a header's values leniently: one that is absent, empty or malformed is unknown."""

import math
from functools import cache
from typing import Any

from pydicom.multival import MultiValue
from pydicom.tag import Tag
from pydicom.valuerep import DT, TM

_tag = cache(Tag)


class Tags:
    """The attributes of one frame. The first of the datasets that holds a keyword gives its value."""

    def __init__(self, *datasets: Any) -> None:
        self._datasets = datasets

    def values(self, keyword: str) -> list[Any]:
        tag = _tag(keyword)
        for dataset in self._datasets:
            try:
                value = dataset[tag].value if tag in dataset else None
            except ValueError:
                continue
            if value is not None and value != "":
                return list(value) if isinstance(value, MultiValue | list) else [value]
        return []

    def words(self, keyword: str) -> tuple[str, ...]:
        return tuple(str(value).strip().upper() for value in self.values(keyword))

    def word(self, *keywords: str) -> str:
        return next((words[0] for keyword in keywords if (words := self.words(keyword))), "")

    def numbers(self, keyword: str, count: int) -> tuple[float, ...] | None:
        try:
            numbers = tuple(float(value) for value in self.values(keyword))
        except ValueError:
            return None
        return numbers if len(numbers) == count and all(map(math.isfinite, numbers)) else None

    def number(self, *keywords: str) -> float | None:
        return next((numbers[0] for keyword in keywords if (numbers := self.numbers(keyword, 1))), None)

    def time_of_day_s(self, *keywords: str) -> float | None:
        """Dates are ignored, since anonymisers shift and blank them."""
        for keyword in keywords:
            text = self.word(keyword).replace(":", "")
            try:
                time: Any = DT(text) if keyword.endswith("DateTime") else TM(text)
            except ValueError:
                continue
            if time is not None:
                return float(time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6)
        return None

    def item(self, keyword: str) -> "Tags":
        """The first item of a sequence."""
        return Tags(*[dataset[keyword][0] for dataset in self._datasets if dataset.get(keyword)])
