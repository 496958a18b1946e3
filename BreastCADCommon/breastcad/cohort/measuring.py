"""Measuring every case of a cohort."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Generic

import msgspec
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from breastcad.cases import Case
from breastcad.cohort.journal import Journal, definitions_digest, source_digest, write_entry
from breastcad.cohort.observation import Observation, observe
from breastcad.cohort.opening import describe_failure, open_case
from breastcad.cohort.sharing import StudyRows, rows_by_study
from breastcad.cohort.workers import CRASHED, Workers
from breastcad.image import Array, Mask, Study
from breastcad.io import read_study
from breastcad.pipeline.driver import measure_study
from breastcad.pipeline.method import AnyMethod, Method, S
from breastcad.pipeline.modality import AnyModality, Modality


@dataclass(frozen=True, eq=False)
class Cohort(Generic[S]):
    """Labelled cases, with the means to work on them."""

    modality: Modality[S]
    cases: Sequence[Case]
    journal: Journal
    workers: Workers
    _images: dict[int, Sequence[str]] = field(default_factory=dict, init=False)
    """By row, the digests of its images. Measuring notes them, so that no image is read only for these."""

    @cached_property
    def patients(self) -> Array:
        """Each row's patient, with one ID for all who share an image, so that no fold can part them."""
        unread = [case for case in self.cases if case.row not in self._images]
        digests = self.workers.map(_read_digests, unread, "Reading", lambda case: ())
        self._images.update(zip((case.row for case in unread), digests, strict=True))
        same, first_owner = DisjointSet(case.patient for case in self.cases), dict[str, str]()
        for case in self.cases:
            for digest in self._images[case.row]:
                same.merge(case.patient, first_owner.setdefault(digest, case.patient))
        return np.array([min(same.subset(case.patient)) for case in self.cases])

    @cached_property
    def malignant(self) -> Mask:
        return np.array([bool(case.truth.malignant) for case in self.cases])

    def measure(self, methods: Sequence[Method[S]]) -> list[list[Observation]]:
        """For each method, an observation of each case. An image is read once, and equal measurements run once."""
        for method in methods:
            self.modality.require_measured(method)
        keys = [definitions_digest(self.modality, each.settings, each.versions, each.networks) for each in methods]
        distinct = dict(zip(keys, methods, strict=True))
        studies = rows_by_study(self.cases)
        work = partial(_measure, self.modality, distinct, self.journal)
        measured = self.workers.map(work, studies, "Measuring", partial(_failed, distinct, CRASHED))
        by_row: dict[str, dict[int, Observation]] = defaultdict(dict)
        for by_key, rows in zip(measured, studies, strict=True):
            for key, observations in by_key.items():
                for case, observation in zip(rows.cases, observations, strict=True):
                    by_row[key][case.row], self._images[case.row] = observation, observation.images
        return [[by_row[key][case.row] for case in self.cases] for key in keys]


def _measure(
    modality: AnyModality, methods: Mapping[str, AnyMethod], journal: Journal, rows: StudyRows
) -> dict[str, list[Observation]]:
    cases, pointed = rows.cases, rows.pointed
    opened = cache(partial(open_case, cases[0]))
    try:
        masks = [*(case.truth.reference_mask for case in cases), *(case.source.mask for case in pointed)]
        others = [case.source for case in (*cases[1:], *pointed)]
        inputs = source_digest(cases[0].source, *masks), [case.truth for case in cases], cases[0].problem, *others
        entries = {key: journal.entry("observations", key, *inputs) for key in methods}
        for key, entry in entries.items():
            if not entry.exists():
                study, request = opened()
                analysis = measure_study(modality, study, request, methods[key])
                # The pixels as they were read, and as they were confirmed: a negative is known by its positive too.
                images = _digests(study, analysis.study)
                observations = observe(modality, analysis, request, cases, pointed)
                write_entry(entry, [replace(each, images=images) for each in observations])
        return {key: msgspec.json.decode(entry.read_bytes(), type=list[Observation]) for key, entry in entries.items()}
    except Exception as error:
        return _failed(methods, describe_failure(error), rows)


def _failed(methods: Mapping[str, object], problem: str, rows: StudyRows) -> dict[str, list[Observation]]:
    return {key: [Observation.failure(case, problem) for case in rows.cases] for key in methods}


def _digests(*studies: Study) -> tuple[str, ...]:
    return tuple(sorted({image.digest for image in {phase for study in studies for phase in study.phases}}))


def _read_digests(case: Case) -> tuple[str, ...]:
    try:
        return _digests(read_study(case.source))
    except Exception:
        # Measuring meets the same fault, and lists the case with it.
        return ()
