"""Leaving out, rescaling and reordering phases, where the pixels contradict the headers or the order of the files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Study
from breastcad.imaging.air import OFFSET_NOTE
from breastcad.imaging.identity import is_mask
from breastcad.mri.signals import Signals

OTHER_SCALES = "The phases are on different grey scales, so there are no kinetics; give them as the scanner wrote them."

_SAME_FLOOR = 0.01
"""Of the mean tissue."""
_FULL_SCALES = (1, 255, 1000, 1023, 4095, 32767, 65535)

_T = TypeVar("_T")


def with_phases(study: Study, indices: Sequence[int], note: str) -> Study:
    """The study with those phases, in that order."""

    def picked(values: tuple[_T, ...]) -> tuple[_T, ...]:
        return tuple(values[index] for index in indices) if len(values) == len(study.phases) else values

    times_s = study.times_s and picked(study.times_s)
    if times_s and list(indices) != sorted(indices):
        # The user's times rise whatever the order of the files. A header's belong to its phase, and are wrong.
        times_s = tuple(sorted(times_s)) if study.timed_from_injection and not study.times_are_starts else None
    if times_s and not study.timed_from_injection:
        times_s = tuple(time - times_s[0] for time in times_s)
    return replace(
        study,
        phases=picked(study.phases),
        times_s=times_s,
        timed_from_injection=study.timed_from_injection and times_s is not None,
        dicom_files=picked(study.dicom_files),
        phase_names=picked(study.phase_names),
        notes=(*study.notes, note),
    )


def one_sequence(study: Study, signals: Signals) -> list[int]:
    """The phases without masks, subtractions and other sequences."""
    indices = range(len(study.phases))
    masks = [index for index in indices if is_mask(study.phases[index].array) and not np.median(signals.blocks[index])]
    kept = [index for index in indices if index not in masks] or list(indices)
    if not signals.is_whole:
        return kept
    for find_strays in (Signals.subtractions, _other_sequences, _strays_before_baseline):
        strays = find_strays(signals.among(kept))
        kept = [index for place, index in enumerate(kept) if place not in strays]
    return kept


def _other_sequences(signals: Signals) -> list[int]:
    """Each phase is set against the darkest of a sequence, from which bright fat differs most."""
    groups: list[list[int]] = []
    for index in np.argsort(signals.brightness).tolist():
        group = next((group for group in groups if signals.are_one_sequence(group[0], index)), None)
        if group is None:
            groups.append([index])
        else:
            group.append(index)
    best = groups[0] if len(groups) == 1 else _most_enhancing(groups, signals)
    return [index for group in groups if group is not best for index in group]


def _most_enhancing(groups: Sequence[list[int]], signals: Signals) -> list[int]:
    """Of Dixon series that nothing marks, this is the water images."""
    rises = [np.ptp(each.curve) / (abs(each.tissue.mean()) + 1e-9) for each in map(signals.among, groups)]
    if len(best := groups[int(np.argmax(rises))]) == 1:
        raise InputError(
            "The phases are not of one sequence, as when only one has its fat suppressed; "
            "give those of the dynamic series, or the post-contrast one alone."
        )
    return best


def _strays_before_baseline(signals: Signals) -> list[int]:
    """Earlier series that are not the baseline again, nor a post-contrast phase out of its place."""
    if len(signals.blocks) < 3 or signals.is_shifted:
        return []
    gains = signals.gains()
    signals = signals.divided(gains)
    last = len(gains) - 1
    baseline = int(signals.tissue[:last].mean(axis=1).argmin())
    baseline += signals.among(range(baseline, last + 1)).baseline
    if not signals.among([baseline, last]).baseline_is_first:
        return []

    def belongs(index: int) -> bool:
        if signals.among([index, baseline]).enhances:
            return signals.enhance_alike(index, last, baseline)
        return abs(np.log(gains[index] / gains[baseline])) < 0.1

    return [index for index in range(baseline) if not belongs(index)]


def on_one_scale(study: Study, signals: Signals) -> Study:
    """Phases that were scaled apart can then be subtracted, but give no kinetics. Others are left as they are."""
    if study.grey_scale_problem:
        return study
    floors = np.array([phase.array.min() if signals.is_shifted else 0 for phase in study.phases], np.float32)
    if floors.any():
        signals = replace(signals, blocks=signals.blocks - floors[:, None, None, None])
    # Only air shows where 0 was.
    normalised = bool(np.ptp(floors) > _SAME_FLOOR * signals.tissue.mean() or (floors.any() and not signals.is_whole))
    normalised = normalised or _stretched_alike(study)
    gains = signals.gains(expected=normalised)
    problem = OTHER_SCALES if normalised or np.any(gains != 1) else ""
    if not (problem or floors.any()):
        return study
    phases = tuple(
        phase.with_array((phase.array.astype(np.float32) - floor) / gain)
        for phase, floor, gain in zip(study.phases, floors.tolist(), gains.tolist(), strict=True)
    )
    note = problem or OFFSET_NOTE
    return replace(study, phases=phases, grey_scale_problem=problem, notes=(*study.notes, note))


def time_order(study: Study, signals: Signals) -> list[int]:
    """The order as given, but for what the enhancement clearly contradicts."""
    order = list(range(len(study.phases)))
    if not signals.enhances:
        return order
    whole, unenhanced = signals.is_whole, signals.unenhanced
    baseline = int(signals.curve.argmin())
    misplaced = signals.has_clear_baseline and not unenhanced[0]
    if not (misplaced or (whole and study.times_s is None and unenhanced[0])):
        return order
    later: list[int] = []
    for index in np.flatnonzero(~unenhanced).tolist():
        after = (
            place for place, other in enumerate(later) if whole and signals.is_clearly_later(other, index, baseline)
        )
        later.insert(next(after, len(later)), index)
    return np.flatnonzero(unenhanced).tolist() + later


def _stretched_alike(study: Study) -> bool:
    """Whether each phase was stretched to fill one range: as many voxels reach its top, but they are other ones."""
    first, *others = (phase.array for phase in study.phases)
    top = first.max()
    if any(other.max() != top or np.array_equal(first, other) for other in others):
        return False
    counts = [np.count_nonzero(array == top) for array in (first, *others)]
    if max(counts) <= 2:
        return top in _FULL_SCALES
    shared = min(np.count_nonzero(other[first == top] == top) for other in others)
    return bool(max(counts) < 1.3 * min(counts) and shared < 0.6 * counts[0])
