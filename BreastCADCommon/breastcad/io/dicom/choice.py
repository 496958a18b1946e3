"""Which of a folder's series are the study. Messages describe a series by its numbers, never by its free text."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from breastcad.image import Array
from breastcad.io.dicom.clocks import ordering
from breastcad.io.dicom.mammography import is_projection, side, view
from breastcad.io.dicom.stacks import Stack, are_parallel, image_type
from breastcad.io.header import SeriesChoice, SeriesChoiceError

Run = list[Stack]
"""Stacks that repeat one acquisition, in time order: together they are the phases of a study."""

_SAME_TIMING = 0.1
_SAME_PLANE = 0.2
_MOST_OFFERED = 20


def choose(stacks: Sequence[Stack], folder: Path, series: str | None) -> tuple[Run, tuple[str, ...]]:
    """The stacks to read in time order, and a note on those left out."""
    keys = _keys(stacks)
    if series:
        chosen = _in_time_order(
            [stack for key in re.split(r"[,+\s]+", series.strip()) for stack in _named(key, keys, folder)]
        )
    else:
        chosen = _best_run(stacks, keys, folder)
    left_out = [f"{keys[stack]} ({_summary([stack])})" for stack in keys if stack not in chosen]
    if not left_out:
        return chosen, ()
    return chosen, (f"Read series {', '.join(keys[stack] for stack in chosen)}; left out {'; '.join(left_out)}.",)


def _named(key: str, keys: dict[Stack, str], folder: Path) -> Run:
    stacks = [
        stack
        for stack in keys
        if key.lower() in (keys[stack], str(_number(stack)), stack.first.tags.word("SeriesInstanceUID"))
    ]
    if not stacks:
        raise _ask(f'{folder} has no series "{key}"', _runs(list(keys)), keys)
    return _best_run(stacks, keys, folder)


def _best_run(stacks: Sequence[Stack], keys: dict[Stack, str], folder: Path) -> Run:
    runs = _runs(stacks)
    if len({_examination(stack) for stack in stacks}) > 1:
        raise _ask(f"{folder} holds several examinations", runs, keys)
    best = [run for run in runs if not run[0].kind] or runs
    if not any(run[0].kind for run in best):
        best = [run for run in best if sum(stack.phase_count for stack in run) > 1] or best
        if not any(is_projection(run[0].first.tags) for run in best):
            best = [run for run in best if image_type(run[0].first)[0] != "DERIVED"] or best
    if len(best) > 1:
        raise _ask(f"{folder} holds several series that could be meant", runs, keys)
    return best[0]


def _ask(problem: str, runs: Sequence[Run], keys: dict[Stack, str]) -> SeriesChoiceError:
    choices = [
        SeriesChoice(
            ",".join(keys[stack] for stack in run),
            _summary(run),
            str(run[0].first.dataset.get("SeriesDescription") or ""),
        )
        for run in runs
    ]
    offered = " or ".join(f"{choice.series} ({choice.summary})" for choice in choices[:_MOST_OFFERED])
    if len(choices) > _MOST_OFFERED:
        offered += f" or one of {len(choices) - _MOST_OFFERED} more"
    return SeriesChoiceError(f"{problem}; choose with --series, or a table's series column: {offered}.", choices)


def _number(stack: Stack) -> int:
    return int(stack.first.tags.number("SeriesNumber") or 0)


def _keys(stacks: Sequence[Stack]) -> dict[Stack, str]:
    """Each stack's series number; "5-1" and "5-2" where two share the number 5."""
    shared = Counter(map(_number, stacks))
    seen: Counter[int] = Counter()
    keys = {}
    for stack in sorted(stacks, key=_number):
        number = _number(stack)
        seen[number] += 1
        keys[stack] = f"{number}-{seen[number]}" if shared[number] > 1 else str(number)
    return keys


def _runs(stacks: Sequence[Stack]) -> list[Run]:
    runs: list[Run] = []
    for stack in sorted(stacks, key=_number):
        run = next((run for run in runs if _repeats(run[0], stack)), None)
        if run is None:
            runs.append([stack])
        else:
            run.append(stack)
    return [_in_time_order(run) for run in runs]


def _in_time_order(stacks: Sequence[Stack]) -> Run:
    starts = {stack: min(stack.places[0], key=ordering(stack.places[0])) for stack in stacks}
    when = ordering(list(starts.values()), across_series=True)
    return sorted(starts, key=lambda stack: when(starts[stack]))


def _examination(stack: Stack) -> tuple[str, str]:
    return stack.first.tags.word("PatientID"), stack.first.tags.word("StudyInstanceUID")


def _repeats(one: Stack, other: Stack) -> bool:
    """Whether two stacks image the same place with the same sequence."""
    a, b = one.first.tags, other.first.tags
    if one.first.position is None or other.first.position is None or is_projection(a):
        return False
    timings = [("RepetitionTime",), ("EchoTime", "EffectiveEchoTime"), ("FlipAngle",)]
    (centre, extent), (other_centre, other_extent) = _slab(one), _slab(other)
    return (
        (_examination(one), one.kind, image_type(one.first))
        == (_examination(other), other.kind, image_type(other.first))
        and all(a.words(keyword) == b.words(keyword) for keyword in ("Modality", "ScanningSequence"))
        and ("FS" in a.words("ScanOptions")) == ("FS" in b.words("ScanOptions"))  # Fat saturation.
        and all(math.isclose(a.number(*names) or 0, b.number(*names) or 0, rel_tol=_SAME_TIMING) for names in timings)
        and are_parallel(one.first, other.first, _SAME_PLANE)
        and abs((centre - other_centre) @ _normal(one)) <= max(extent, other_extent, 1) / 2
    )


def _normal(stack: Stack) -> Array:
    assert stack.first.directions is not None
    return stack.first.directions[:, 2]


def _slab(stack: Stack) -> tuple[Array, float]:
    """The middle of the slices' origins, and the distance from the first to the last."""
    ends = np.array([stack.places[end][0].position for end in (0, -1)])
    return ends.mean(axis=0), float(np.linalg.norm(ends[1] - ends[0]))


def _summary(run: Run) -> str:
    stack, tags = run[0], run[0].first.tags
    phases = sum(stack.phase_count for stack in run)
    placed = stack.first.position is not None
    parts = [
        stack.kind,
        " ".join(filter(None, (side(tags), view(tags)))),
        ("sagittal", "coronal", "axial")[int(np.abs(_normal(stack)).argmax())] if placed else "",
        " x ".join(map(str, (*stack.first.size, len(stack.places)))),
        f"{phases} phases" if phases > 1 else "",
    ]
    return ", ".join(filter(None, parts))
