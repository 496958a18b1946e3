"""The stops of a review: the rows of a cases table that a reader sees at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from breastcad.cases import Case
from breastcad.errors import InputError, SpacingNeededError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.io import read_mask, read_request, read_study
from breastcad.pipeline.modality import AnyModality

VIEWS_AT_ONCE = 2


@dataclass(frozen=True)
class Visit:
    """A lesion's views, or the rows that share a searched study."""

    cases: tuple[Case, ...]
    searched: bool

    @property
    def cases_by_image(self) -> list[tuple[Case, ...]]:
        return [self.cases] if self.searched else [(case,) for case in self.cases]

    def read(self) -> list[tuple[Study, Request]]:
        """A search comes with its true outlines."""
        return [self._read(cases) for cases in self.cases_by_image]

    def _read(self, cases: Sequence[Case]) -> tuple[Study, Request]:
        source = cases[0].source
        study = read_study(source)
        try:
            study.image.require_spacing()
        except SpacingNeededError as error:
            raise InputError(f"{str(error).rstrip('.')} in the table's spacing_mm column.") from None
        request = read_request(source, study)
        if not self.searched:
            return study, request
        paths = filter(None, (case.truth.reference_mask for case in cases))
        outlines = (read_mask(path, study.image, source=source) for path in paths)
        return study, replace(request, search=True, outlines=tuple(each for each in outlines if each.voxel_count))


def plan_visits(modality: AnyModality, cases: Sequence[Case]) -> list[Visit]:
    """In the order of their first rows."""
    has_views = modality.link is not None
    groups: dict[tuple[bool, object], list[Case]] = defaultdict(list)
    for case in cases:
        if has_views:
            groups[False, case.lesion_key].append(case)
        elif case.source.click or case.source.mask:
            groups[False, case.row].append(case)
        else:
            groups[True, (case.patient, case.source)].append(case)
    return [
        Visit(tuple(group[start : start + size]), searched)
        for (searched, _), group in groups.items()
        for size in [len(group) if searched else VIEWS_AT_ONCE]
        for start in range(0, len(group), size)
    ]
