"""Measuring every case of a cohort, and teaching an outliner from some of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Generic

import msgspec
import numpy as np

from breastcad.cases import Case
from breastcad.cohort.failure import describe_failure
from breastcad.cohort.journal import (
    Journal,
    JournalError,
    definitions_digest,
    digest,
    saving,
    source_digest,
    write_entry,
)
from breastcad.cohort.observation import Observation, observe, read_reference
from breastcad.cohort.sharing import StudyRows, people, rows_by_study
from breastcad.cohort.workers import CRASHED, Workers
from breastcad.findings import Request
from breastcad.image import Array, Image, Mask, Study
from breastcad.io import atomic_file, read_request, read_study
from breastcad.learning.statistics import region_box
from breastcad.model_file import load_model
from breastcad.pipeline.driver import measure_study
from breastcad.pipeline.method import AnyMethod, Method, S
from breastcad.pipeline.modality import AnyModality, Modality

FEWEST_PATIENTS_FOR_AN_OUTLINER = 50


def open_case(case: Case) -> tuple[Study, Request]:
    study = read_study(case.source)
    return study, replace(read_request(case.source, study), detail=False)


@dataclass(frozen=True, eq=False)
class Cohort(Generic[S]):
    """Labelled cases, with the means to work on them."""

    modality: Modality[S]
    cases: Sequence[Case]
    journal: Journal
    workers: Workers

    @cached_property
    def patients(self) -> Array:
        return np.array(people(self.cases))

    @cached_property
    def malignant(self) -> Mask:
        return np.array([bool(case.truth.malignant) for case in self.cases])

    def measure(self, methods: Sequence[Method[S]]) -> list[list[Observation]]:
        """For each of the settings, an observation of each case. An image is read once, and equal settings run once."""
        keys = [definitions_digest(self.modality, each.settings, each.versions, each.networks) for each in methods]
        distinct = dict(zip(keys, methods, strict=True))
        studies = rows_by_study(self.cases)
        work = partial(_measure, self.modality, distinct, self.journal)
        measured = self.workers.map(work, studies, "Measuring", partial(_failed, distinct, CRASHED))
        by_row: dict[str, dict[int, Observation]] = defaultdict(dict)
        for by_key, rows in zip(measured, studies, strict=True):
            for key, observations in by_key.items():
                by_row[key].update(zip((case.row for case in rows.cases), observations, strict=True))
        return [[by_row[key][case.row] for case in self.cases] for key in keys]

    def fit_outliners(self, method: Method[S], teachers: Sequence[Mask]) -> list[S] | None:
        """The method's settings with its outliner fitted to each set of cases.

        None if the outliner does not learn, or if the table has too few true outlines to teach it.
        """
        training = self.modality.segmenter_training
        outlined = np.array([bool(case.truth.box or case.truth.reference_mask) for case in self.cases])
        if not training or method.settings.outliner not in training.segmenters:
            return None
        if len(set(self.patients[outlined].tolist())) < FEWEST_PATIENTS_FOR_AN_OUTLINER:
            return None
        key = definitions_digest(self.modality, method.settings)
        work = partial(_write_examples, self.modality, method.settings, key, self.journal)
        files = list(self.workers.map(work, self.cases, "Studying outlines", lambda case: None))
        lessons = [[file for file in compress(files, cases) if file] for cases in teachers]
        if not all(lessons):
            return None
        return list(
            self.workers.map(partial(_fit_outliner, self.modality, method.settings), lessons, "Fitting outliners")
        )

    def ready_settings(self, method: Method[S]) -> S:
        """The method's settings, with what the shipped outliner has learned in place of what the user left alone."""
        training = self.modality.segmenter_training
        if not training or method.settings.outliner not in training.segmenters:
            return method.settings
        shipped = next(each for each in self.modality.methods if each.settings.outliner == method.settings.outliner)
        learned = vars(load_model(self.modality, shipped.name).method.settings)
        own, untrained = vars(method.settings), vars(shipped.settings)
        unchanged = {name: learned[name] for name in own if digest(own[name]) == digest(untrained[name])}
        return replace(method.settings, **unchanged)  # type: ignore[type-var]


def _measure(
    modality: AnyModality, settings: Mapping[str, AnyMethod], journal: Journal, rows: StudyRows
) -> dict[str, list[Observation]]:
    cases, pointed = rows.cases, rows.pointed
    opened = cache(partial(open_case, cases[0]))
    try:
        masks = [*(case.truth.reference_mask for case in cases), *(case.source.mask for case in pointed)]
        others = [case.source for case in (*cases[1:], *pointed)]
        inputs = source_digest(cases[0].source, *masks), [case.truth for case in cases], *others
        entries = {key: journal.entry("observations", key, *inputs) for key in settings}
        for key, entry in entries.items():
            if not entry.exists():
                study, request = opened()
                analysis = measure_study(modality, study, request, settings[key])
                write_entry(entry, observe(modality, analysis, request, cases, pointed))
        return {key: msgspec.json.decode(entry.read_bytes(), type=list[Observation]) for key, entry in entries.items()}
    except JournalError:
        raise
    except Exception as error:
        return _failed(settings, describe_failure(error), rows)


def _failed(settings: Mapping[str, object], problem: str, rows: StudyRows) -> dict[str, list[Observation]]:
    return {key: [Observation.failure(case, problem) for case in rows.cases] for key in settings}


def _write_examples(modality: Modality[S], settings: S, key: str, journal: Journal, case: Case) -> Path | None:
    assert modality.segmenter_training
    try:
        entry = journal.entry("examples", key, source_digest(case.source, case.truth.reference_mask), case.truth)
        if not entry.exists():
            study, request = open_case(case)
            box = _true_box(case, study.image)
            examples = None if box is None else modality.segmenter_training.examples(study, request, box, settings)
            if examples is None:
                return None
            with saving(), atomic_file(entry, overwrite=True) as temporary, temporary.open("wb") as stream:
                np.savez(stream, allow_pickle=False, **examples)
    except JournalError:
        raise
    except Exception:
        # Measuring meets the same fault, and lists the case with it.
        return None
    return entry


def _true_box(case: Case, image: Image) -> Array | None:
    if case.truth.box:
        return np.reshape(case.truth.box, (2, 2))
    reference = read_reference(case, image)
    return np.reshape(region_box(reference), (2, 2)) - 0.5 if reference else None


def _fit_outliner(modality: Modality[S], settings: S, files: Sequence[Path]) -> S:
    assert modality.segmenter_training
    examples = []
    for file in files:
        with np.load(file) as arrays:
            examples.append(dict(arrays))
    return modality.segmenter_training.fit(examples, settings)
