"""The rows of a cases table that a reader sees at once, and their images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from breastcad.cases import Case
from breastcad.cohort.observation import read_reference
from breastcad.cohort.readings import seen_together
from breastcad.cohort.sharing import is_searched, study_key
from breastcad.errors import InputError, SpacingNeededError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.io import read_request, read_study
from breastcad.pipeline.modality import AnyModality


@dataclass(frozen=True)
class CaseGroup:
    """A lesion's views, or the rows of one searched examination."""

    modality: AnyModality
    cases: Sequence[Case]

    @property
    def searched(self) -> bool:
        return is_searched(self.cases[0])

    @property
    def cases_by_image(self) -> list[list[Case]]:
        sharing = defaultdict(list)
        for case in self.cases:
            sharing[study_key(case) if self.searched else case.row].append(case)
        return list(sharing.values())

    def read(self) -> list[tuple[Study, Request]]:
        """Nothing of the truth is in them."""
        return [self._read(cases[0]) for cases in self.cases_by_image]

    def read_with_truth(self) -> list[tuple[Study, Request]]:
        """A search comes with its true outlines."""
        opened = self.read()
        return (
            [_with_truth(*each, cases) for each, cases in zip(opened, self.cases_by_image, strict=True)]
            if self.searched
            else opened
        )

    def _read(self, case: Case) -> tuple[Study, Request]:
        if case.problem:
            raise InputError(case.problem)
        study = read_study(case.source)
        try:
            study.image.require_spacing()
        except SpacingNeededError as error:
            raise InputError(f"{str(error).rstrip('.')} in the table's spacing_mm column.") from None
        return self.modality.confirm(study, read_request(case.source, study))


def group_cases(modality: AnyModality, cases: Sequence[Case]) -> list[CaseGroup]:
    """In the order of their first rows."""
    return [CaseGroup(modality, rows) for rows in seen_together(cases, has_views=modality.link is not None)]


def _with_truth(study: Study, request: Request, cases: Sequence[Case]) -> tuple[Study, Request]:
    references = (read_reference(case, study.image) for case in cases)
    return study, replace(
        request, search=True, outlines=tuple(each for each in references if each and each.voxel_count)
    )
