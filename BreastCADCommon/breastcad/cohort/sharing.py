"""Which rows of a table speak of one study."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from breastcad.cases import Case

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class StudyRows:
    """The rows that one measurement serves and, if it is a search, those that point at lesions of the same image."""

    cases: Sequence[Case]
    pointed: Sequence[Case]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """In the order in which the keys first appear."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def is_searched(case: Case) -> bool:
    return not (case.source.click or case.source.mask or case.problem)


def is_located(case: Case) -> bool:
    """Whether the row says where its true lesion is."""
    return bool(case.truth.position or case.truth.box or case.truth.reference_mask)


def study_key(case: Case) -> Hashable:
    """Equal for rows that get the same findings.

    A reference's segment only says which lesion is meant. So does a side, unless with a view it picks a mammogram.
    """
    source = case.source
    side, segment = source.side if source.view else None, source.segment if source.mask else None
    return case.patient, case.problem, replace(source, side=side, segment=segment)


def rows_by_study(cases: Sequence[Case]) -> list[StudyRows]:
    pointed = grouped((case for case in cases if not is_searched(case) and not case.problem), _image_key)
    return [
        StudyRows(rows, pointed.get(_image_key(rows[0]), ()) if is_searched(rows[0]) else ())
        for rows in grouped(cases, study_key).values()
    ]


def _image_key(case: Case) -> Hashable:
    return case.patient, case.source.images, case.source.series
