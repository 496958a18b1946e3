"""Which rows of a table speak of one study, or of one person."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from scipy.cluster.hierarchy import DisjointSet

from breastcad.cases import Case, Source
from breastcad.cohort.journal import file_digest, files_of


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


def people(cases: Sequence[Case]) -> list[str]:
    """Each row's patient, with one ID for all who have copies of the same image, so that no fold can part them."""
    owners = defaultdict(set)
    for case in cases:
        owners[case.source.images, case.source.series].add(case.patient)
    same = DisjointSet(case.patient for case in cases)
    first_owner: dict[object, str] = {}
    for (images, series), patients in owners.items():
        # Measuring lists a file that is missing or cannot be read.
        with suppress(OSError):
            if content := frozenset(map(file_digest, files_of(images))):
                for patient in patients:
                    same.merge(patient, first_owner.setdefault((content, series), patient))
    return [min(same.subset(case.patient)) for case in cases]
