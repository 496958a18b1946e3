"""Giving a method its learned segmenter: fitted to a cohort's true outlines, or else the shipped one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.journal import Journal, JournalError, definitions_digest, digest, saving, source_digest
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.observation import read_reference
from breastcad.cohort.opening import open_case
from breastcad.image import Array, Image, Mask
from breastcad.io import atomic_file
from breastcad.learning.statistics import region_box
from breastcad.model_file import load_model
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import Modality, SegmenterTraining

FEWEST_OUTLINED_PATIENTS = 50


def fit_segmenters(
    cohort: Cohort[S], method: Method[S], training_sets: Callable[[], Sequence[Mask]]
) -> list[Method[S]]:
    """The method with its segmenter fitted to each set of cases. Empty if it does not learn, or cannot from these.

    The sets are asked for only if they are needed, since splitting a cohort reads its images.
    """
    training = _training(cohort.modality, method)
    outlined = {case.patient for case in cohort.cases if case.truth.box or case.truth.reference_mask}
    if not training or len(outlined) < FEWEST_OUTLINED_PATIENTS:
        return []
    key = definitions_digest(cohort.modality, method.settings)
    write = partial(_write_examples, training, method.settings, key, cohort.journal)
    files = list(cohort.workers.map(write, cohort.cases, "Studying outlines", lambda case: None))
    examples = [[file for file in compress(files, cases) if file] for cases in training_sets()]
    if not all(examples):
        return []
    fitted = cohort.workers.map(partial(_fit, training, method.settings), examples, "Fitting segmenters")
    return [replace(method, settings=settings) for settings in fitted]


def with_shipped_segmenter(modality: Modality[S], method: Method[S]) -> tuple[Method[S], Sequence[str]]:
    """The method with what the shipped segmenter has learned, and the digests of the images that it learned from.

    Settings that the user has changed stay.
    """
    if not _training(modality, method):
        return method, ()
    untrained = next(each for each in modality.methods if each.settings.outliner == method.settings.outliner)
    shipped = load_model(modality, untrained.name)
    own, learned, default = (vars(each.settings) for each in (method, shipped.method, untrained))
    unchanged = {name: learned[name] for name in own if digest(own[name]) == digest(default[name])}
    settings = replace(method.settings, **unchanged)  # type: ignore[type-var]
    return replace(method, settings=settings), shipped.training_images


def _training(modality: Modality[S], method: Method[S]) -> SegmenterTraining[S] | None:
    training = modality.segmenter_training
    return training if training and method.settings.outliner in training.segmenters else None


def _write_examples(training: SegmenterTraining[S], settings: S, key: str, journal: Journal, case: Case) -> Path | None:
    """The file of a case's training examples, if it gives any."""
    try:
        entry = journal.entry("examples", key, source_digest(case.source, case.truth.reference_mask), case.truth)
        file = entry.with_suffix(".npz")
        if not file.exists():
            study, request = open_case(case)
            box = _true_box(case, study.image)
            if box is None or (examples := training.examples(study, request, box, settings)) is None:
                return None
            with saving(), atomic_file(file, overwrite=True) as temporary:
                np.savez(temporary, allow_pickle=False, **examples)
    except JournalError:
        raise
    except Exception:
        return None  # Measuring meets the same fault, and lists the case with it.
    return file


def _true_box(case: Case, image: Image) -> Array | None:
    if case.truth.box:
        return np.reshape(case.truth.box, (2, 2))
    reference = read_reference(case, image)
    return np.reshape(region_box(reference), (2, 2)) - 0.5 if reference else None


def _fit(training: SegmenterTraining[S], settings: S, files: Sequence[Path]) -> S:
    examples = []
    for file in files:
        with np.load(file) as arrays:
            examples.append(dict(arrays))
    return training.fit(examples, settings)
