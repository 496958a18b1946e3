"""The figures of a reader study: readers unaided, readers aided, and the model alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from statistics import median

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.lesions import ScoredLesion
from breastcad.cohort.predictions import Validation
from breastcad.cohort.readings import BIRADS_SUSPICIOUS, Opinion, PairedReading, birads_category, subjects
from breastcad.cohort.sharing import grouped
from breastcad.errors import InputError
from breastcad.image import Array, Mask
from breastcad.learning import statistics
from breastcad.learning.statistics import AucComparison, Confusion, Estimate, Roc


@dataclass(frozen=True)
class ReadCase:
    """A lesion or an examination, with every reader's finished reading of it."""

    rows: Sequence[Case]
    readings: Mapping[str, PairedReading]


@dataclass(frozen=True)
class ReaderPerformance:
    roc: Roc
    """Of the ratings."""
    confusion: Confusion | None
    """Of the BI-RADS categories, if the reader gave one to every case."""
    median_seconds: float | None


@dataclass(frozen=True)
class Condition:
    """Reading unaided, or aided."""

    auc: Estimate
    """The readers' mean."""
    readers: dict[str, ReaderPerformance]
    against_model: AucComparison | None
    """This AUC less that of the model alone."""


@dataclass(frozen=True)
class ReaderStudy:
    cases: int
    malignant: int
    aided_by: list[str]
    unaided: Condition
    aided: Condition
    gain: AucComparison
    """Aided less unaided."""
    model: Roc | None
    """A case's score is the highest confidence times score of its lesions. Unscored benign cases are left out."""


def fully_read(cases: Sequence[Case], readings: Sequence[PairedReading], *, has_views: bool) -> list[ReadCase]:
    """What all readers have read both ways. Readings that do not fit the table are refused."""
    rows = {subject.key: each for subject, each in subjects(cases, has_views=has_views).items()}
    of_patient = grouped(rows, lambda key: key[0])
    finished: dict[tuple[str, ...], dict[str, PairedReading]] = defaultdict(dict)
    for reading in readings:
        given, name = reading.subject.key, " ".join(filter(None, reading.subject))
        keys = of_patient.get(given[0], [])
        fitting = [key for key in keys if all(a in ("", b) for a, b in zip(given, key, strict=True))]
        if given not in fitting and len(fitting) != 1:
            cause = "could mean several of the table's cases" if fitting else "is not in the cases table"
            raise InputError(f'"{name}", which {reading.reader} read, {cause}; check its patient, side and lesion.')
        key = given if given in fitting else fitting[0]
        if reading.aided and finished[key].setdefault(reading.reader, reading) != reading:
            raise InputError(f'{reading.reader} has two different readings of "{name}"; keep only one.')
    readers = {reading.reader for reading in readings}
    read = [ReadCase(rows[key], finished[key]) for key in rows if readers and len(finished[key]) == len(readers)]
    _truth(read, "that every reader has read both unaided and aided")
    return read


def reader_study(read: Sequence[ReadCase], validation: Validation, lesions: Sequence[ScoredLesion]) -> ReaderStudy:
    """Cases that the model was trained on would flatter its aid too, so they are left out here as well."""
    tested = {case.row for case in validation.cases}
    read = [each for each in read if each.rows[0].row in tested]
    malignant = _truth(read, "that were read, and that the model was not trained on")
    people = np.array([validation.people[each.rows[0].row] for each in read])
    readers = sorted(read[0].readings)
    unaided = {reader: [each.readings[reader].unaided for each in read] for reader in readers}
    aided = {reader: [opinion for each in read if (opinion := each.readings[reader].aided)] for reader in readers}
    scores = _model_scores(read, lesions)
    counts = malignant | ~np.isnan(scores)
    comparable = not malignant[counts].all()

    def condition(opinions: Mapping[str, Sequence[Opinion]]) -> Condition:
        ratings = _ratings(opinions)
        return Condition(
            statistics.mean_reader_auc(malignant, ratings, people),
            {reader: _performance(malignant, each, people) for reader, each in opinions.items()},
            statistics.compare_readers(malignant[counts], ratings[:, counts], scores[counts], people[counts])
            if comparable
            else None,
        )

    return ReaderStudy(
        cases=len(read),
        malignant=int(malignant.sum()),
        aided_by=sorted({reading.model for each in read for reading in each.readings.values()} - {""}),
        unaided=condition(unaided),
        aided=condition(aided),
        gain=statistics.compare_readers(malignant, _ratings(aided), _ratings(unaided), people),
        model=statistics.roc(malignant[counts], scores[counts], people[counts]) if comparable else None,
    )


def _truth(read: Sequence[ReadCase], which: str) -> Mask:
    malignant = np.array([any(case.truth.malignant for case in each.rows) for each in read], dtype=bool)
    if malignant.all() or not malignant.any():
        raise InputError(
            f"A reader study needs benign and malignant cases, and {malignant.sum()} are malignant of the"
            f" {len(read)} {which}."
        )
    return malignant


def _ratings(opinions: Mapping[str, Sequence[Opinion]]) -> Array:
    return np.array([[opinion.rating for opinion in each] for each in opinions.values()])


def _model_scores(read: Sequence[ReadCase], lesions: Sequence[ScoredLesion]) -> Array:
    """A search that finds nothing scores 0, and a case that could not be scored NaN."""
    ranks = defaultdict(list)
    for lesion in lesions:
        for view in lesion.views:
            ranks[view.case.row].append(0.0 if view.finding.missed else lesion.score * lesion.confidence)
    listed = ([rank for case in each.rows for rank in ranks[case.row]] or [0.0] for each in read)
    return np.array([max((rank for rank in each if not isnan(rank)), default=nan) for each in listed])


def _performance(malignant: Mask, opinions: Sequence[Opinion], people: Array) -> ReaderPerformance:
    categories = [birads_category(each.birads) for each in opinions]
    calls = [category >= BIRADS_SUSPICIOUS for category in categories if category]
    seconds = [each.seconds for each in opinions if each.seconds is not None]
    return ReaderPerformance(
        roc=statistics.roc(malignant, [each.rating for each in opinions], people),
        confusion=statistics.confusion(malignant, calls, people) if len(calls) == len(opinions) else None,
        median_seconds=median(seconds) if seconds else None,
    )
