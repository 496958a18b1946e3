"""Which rows of a table speak of one study."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from breastcad.cases import Case, Source


@dataclass(frozen=True)
class StudyRows:
    """The rows that one measurement serves and, if it is a search, those that point at lesions of the same image."""

    cases: Sequence[Case]
    pointed: Sequence[Case]


def study_key(case: Case) -> tuple[str, Source]:
    """Equal for rows that get the same findings. A side, or a reference's segment, only says which lesion is meant."""
    source = case.source
    return case.patient, replace(source, side=None, segment=source.segment if source.mask else None)


def rows_by_study(cases: Sequence[Case]) -> list[StudyRows]:
    sharing, pointed = defaultdict(list), defaultdict(list)
    for case in cases:
        sharing[study_key(case)].append(case)
        if case.source.click or case.source.mask:
            pointed[case.patient, case.source.images, case.source.series].append(case)
    return [
        StudyRows(rows, () if source.click or source.mask else pointed[patient, source.images, source.series])
        for (patient, source), rows in sharing.items()
    ]
