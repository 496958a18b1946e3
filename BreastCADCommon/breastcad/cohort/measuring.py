"""Measuring every case of a cohort, and training a segmenter on some of them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Array, Image, Mask, Study
from breastcad.io import atomic_file, read_request, read_study
from breastcad.learning.statistics import region_box
from breastcad.model_file import load_model
from breastcad.pipeline.driver import measure_study
from breastcad.pipeline.method import AnyMethod, Method, S
from breastcad.pipeline.modality import AnyModality, Modality

FEWEST_PATIENTS_FOR_A_SEGMENTER = 50


def open_case(case: Case, *, detail: bool = False) -> tuple[Study, Request]:
    if case.problem:
        raise InputError(case.problem)
    study = read_study(case.source)
    return study, replace(read_request(case.source, study), detail=detail)


@dataclass(frozen=True, eq=False)
class Cohort(Generic[S]):
    """Labelled cases, with the means to work on them."""

    modality: Modality[S]
    cases: Sequence[Case]
    journal: Journal
    workers: Workers
    _images: dict[int, Sequence[str]] = field(default_factory=dict, init=False)
    """By row, the digests of its images. Whichever step reads them first notes them."""

    @cached_property
    def patients(self) -> Array:
        """Each row's patient, with one ID for all who share an image, so that no fold can part them."""
        unread = [case for case in self.cases if case.row not in self._images]
        digests = self.workers.map(_read_digests, unread, "Reading", lambda case: ())
        self._images.update(zip((case.row for case in unread), digests, strict=True))
        return np.array(people(self.cases, [self._images[case.row] for case in self.cases]))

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

    def fit_segmenters(self, method: Method[S], training_sets: Callable[[], Sequence[Mask]]) -> list[Method[S]]:
        """The method with its segmenter fitted to each set of cases. Empty if it cannot be fitted.

        The sets are asked for once the images have been read, and so once copies among them are known.
        """
        if not (files := self._segmenter_examples(method)):
            return []
        examples = [[file for file in compress(files, cases) if file] for cases in training_sets()]
        if not all(examples):
            return []
        work = partial(_fit_segmenter, self.modality, method.settings)
        return [replace(method, settings=each) for each in self.workers.map(work, examples, "Fitting segmenters")]

    def with_shipped_segmenter(self, method: Method[S]) -> tuple[Method[S], Sequence[str]]:
        """The method with what the shipped segmenter has learned, and the digests of the images that it learned from.

        Settings that the user has changed stay.
        """
        if not self._learns(method):
            return method, ()
        untrained = next(each for each in self.modality.methods if each.settings.outliner == method.settings.outliner)
        shipped = load_model(self.modality, untrained.name)
        own, learned, default = (vars(each.settings) for each in (method, shipped.method, untrained))
        unchanged = {name: learned[name] for name in own if digest(own[name]) == digest(default[name])}
        settings = replace(method.settings, **unchanged)  # type: ignore[type-var]
        return replace(method, settings=settings), shipped.training_images

    def _learns(self, method: Method[S]) -> bool:
        training = self.modality.segmenter_training
        return training is not None and method.settings.outliner in training.segmenters

    def _segmenter_examples(self, method: Method[S]) -> list[Path | None]:
        """For each case, the file of its training examples for the method's segmenter, if it has a true outline.

        Empty if the segmenter does not learn, or if the table has too few true outlines to train it.
        """
        outlined = {case.patient for case in self.cases if case.truth.box or case.truth.reference_mask}
        if not self._learns(method) or len(outlined) < FEWEST_PATIENTS_FOR_A_SEGMENTER:
            return []
        key = definitions_digest(self.modality, method.settings)
        work = partial(_write_examples, self.modality, method.settings, key, self.journal)
        written = list(self.workers.map(work, self.cases, "Studying outlines", lambda case: _Examples()))
        self._images.update((case.row, each.images) for case, each in zip(self.cases, written, strict=True))
        return [Path(each.file) if each.file else None for each in written]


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


@dataclass(frozen=True)
class _Examples:
    images: tuple[str, ...] = ()
    file: str = ""


def _write_examples(modality: Modality[S], settings: S, key: str, journal: Journal, case: Case) -> _Examples:
    assert modality.segmenter_training
    try:
        entry = journal.entry("examples", key, source_digest(case.source, case.truth.reference_mask), case.truth)
        if not entry.exists():
            study, request = open_case(case)
            box = _true_box(case, study.image)
            examples = None if box is None else modality.segmenter_training.examples(study, request, box, settings)
            if examples is not None:
                with saving(), atomic_file(f"{entry}.npz", overwrite=True) as temporary:
                    np.savez(temporary, allow_pickle=False, **examples)
            write_entry(entry, (_digests(study), examples is not None))
        images, has_examples = msgspec.json.decode(entry.read_bytes(), type=tuple[tuple[str, ...], bool])
    except JournalError:
        raise
    except Exception:
        return _Examples(_read_digests(case))
    return _Examples(images, f"{entry}.npz" if has_examples else "")


def _true_box(case: Case, image: Image) -> Array | None:
    if case.truth.box:
        return np.reshape(case.truth.box, (2, 2))
    reference = read_reference(case, image)
    return np.reshape(region_box(reference), (2, 2)) - 0.5 if reference else None


def _fit_segmenter(modality: Modality[S], settings: S, files: Sequence[Path]) -> S:
    assert modality.segmenter_training
    examples = []
    for file in files:
        with np.load(file) as arrays:
            examples.append(dict(arrays))
    return modality.segmenter_training.fit(examples, settings)
