"""Which of a folder's series are the study. Messages describe a series by its numbers, never by its free text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from breastcad.io.dicom.content import Dixon, dixon_image, image_type
from breastcad.io.dicom.mammography import is_projection, side, view
from breastcad.io.dicom.runs import Run, in_time_order, phase_count, runs_of
from breastcad.io.dicom.stacks import Stack
from breastcad.io.header import SeriesChoice, SeriesChoiceError

_MOST_LISTED = 4


def choose(stacks: Sequence[Stack], folder: Path, series: str | None) -> tuple[Run, tuple[str, ...]]:
    """The stacks to read in time order, and a note on those left out."""
    keys = _keys(stacks)
    chosen = in_time_order(named_stacks(stacks, folder, series)) if series else _best_run(stacks, keys, folder)
    left_out = [stack for stack in keys if stack not in chosen]
    if not left_out:
        return chosen, ()
    read = _shortened([keys[stack] for stack in chosen], ", ", 8)
    return chosen, (f"Read series {read}; left out {count_kinds(left_out, 'other series')}.",)


def named_stacks(stacks: Sequence[Stack], folder: Path, series: str) -> list[Stack]:
    """Those that the user's series numbers or UIDs stand for."""
    keys, named = _keys(stacks), []
    for key in re.split(r"[,+\s]+", series.strip()):
        matches = [stack for stack in keys if key.lower() in (keys[stack], str(stack.series_number), stack.series_uid)]
        if not matches:
            raise _ask(f'{folder} has no series "{key}"', runs_of(stacks), keys)
        named += _best_run(matches, keys, folder)
    return named


def count_kinds(stacks: Sequence[Stack], noun: str) -> str:
    """Such as "9 other series (subtraction, T2)"."""
    kinds = Counter(stack.kind for stack in stacks if stack.kind)
    listed = _shortened([kind for kind, _ in kinds.most_common()], ", ", _MOST_LISTED)
    return f"{len(stacks)} {noun}" + (f" ({listed})" if listed else "")


def _best_run(stacks: Sequence[Stack], keys: dict[Stack, str], folder: Path) -> Run:
    best = runs_of([stack for stack in stacks if not stack.kind] or stacks)
    if any(phase_count(run) > 1 for run in best):
        # A mammogram or a picture in a DCE study's folder is a stray, whichever examination it is from.
        best = _preferring(best, lambda run: run[0].first.position is not None)
    if len({run[0].examination for run in best}) > 1:
        raise _ask(f"{folder} holds several examinations", best, keys)
    best = _preferring(best, lambda run: phase_count(run) > 1)
    if not any(is_projection(run[0].first.tags) for run in best):
        best = _preferring(best, lambda run: dixon_image(run[0].first.tags) == Dixon.WATER)
        best = _preferring(best, lambda run: dixon_image(run[0].first.tags) != Dixon.FAT)
        best = _preferring(best, lambda run: image_type(run[0].first.tags)[0] != "DERIVED")
    if len(best) > 1:
        raise _ask(f"{folder} holds several series that could be meant", best, keys)
    return best[0]


def _preferring(runs: list[Run], is_better: Callable[[Run], bool]) -> list[Run]:
    return list(filter(is_better, runs)) or runs


def _ask(problem: str, runs: Sequence[Run], keys: dict[Stack, str]) -> SeriesChoiceError:
    choices = [
        SeriesChoice(
            ",".join(keys[stack] for stack in run),
            _summary(run),
            str(run[0].first.dataset.get("SeriesDescription") or ""),
        )
        for run in runs
    ]
    offered = _shortened([f"{choice.series} ({choice.summary})" for choice in choices], " or ", _MOST_LISTED)
    return SeriesChoiceError(f"{problem}; choose with --series, or a table's series column: {offered}.", choices)


def _shortened(words: Sequence[str], joint: str, most: int) -> str:
    return joint.join([*words[:most], f"{len(words) - most} more"] if len(words) > most else words)


def _keys(stacks: Iterable[Stack]) -> dict[Stack, str]:
    """Each stack's series number; "5-1" and "5-2" where two share the number 5."""
    ordered = sorted(stacks, key=lambda stack: stack.series_number)
    shared = Counter(stack.series_number for stack in ordered)
    seen: Counter[int] = Counter()
    keys = {}
    for stack in ordered:
        number = stack.series_number
        seen[number] += 1
        keys[stack] = f"{number}-{seen[number]}" if shared[number] > 1 else str(number)
    return keys


def _summary(run: Run) -> str:
    stack, tags = run[0], run[0].first.tags
    placed = stack.first.position is not None
    parts = [
        stack.kind,
        " ".join(filter(None, (side(tags), view(tags)))),
        ("sagittal", "coronal", "axial")[int(np.abs(stack.normal).argmax())] if placed else "",
        " x ".join(map(str, (*stack.first.size, len(stack.places)))),
        f"{phase_count(run)} phases" if phase_count(run) > 1 else "",
    ]
    return ", ".join(filter(None, parts))
