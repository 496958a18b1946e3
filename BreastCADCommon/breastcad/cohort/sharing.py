"""Which rows of a table speak of one study, or of one person."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from scipy.cluster.hierarchy import DisjointSet

from breastcad.cases import Case


@dataclass(frozen=True)
class StudyRows:
    """The rows that one measurement serves and, if it is a search, those that point at lesions of the same image."""

    cases: Sequence[Case]
    pointed: Sequence[Case]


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
    sharing, pointed = defaultdict(list), defaultdict(list)
    for case in cases:
        sharing[study_key(case)].append(case)
        if not is_searched(case) and not case.problem:
            pointed[_image_key(case)].append(case)
    return [StudyRows(rows, pointed[_image_key(rows[0])] if is_searched(rows[0]) else ()) for rows in sharing.values()]


def people(cases: Sequence[Case], images: Sequence[Sequence[str]]) -> list[str]:
    """Each row's patient, with one ID for all who have copies of an image. `images` holds each row's digests."""
    same = DisjointSet(case.patient for case in cases)
    first_owner: dict[str, str] = {}
    for case, digests in zip(cases, images, strict=True):
        for digest in digests:
            same.merge(case.patient, first_owner.setdefault(digest, case.patient))
    names = {patient: name for subset in same.subsets() for name in [min(subset)] for patient in subset}
    return [names[case.patient] for case in cases]


def _image_key(case: Case) -> Hashable:
    return case.patient, case.source.images, case.source.series
