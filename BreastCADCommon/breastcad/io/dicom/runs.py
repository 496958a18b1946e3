"""Which stacks repeat one acquisition, and so are the phases of one study."""

import math
from collections.abc import Sequence

import numpy as np

from breastcad.image import Array
from breastcad.io.dicom.clocks import ordering
from breastcad.io.dicom.content import Dixon, dixon_image, image_type, is_fat_suppressed
from breastcad.io.dicom.mammography import is_projection
from breastcad.io.dicom.stacks import Stack, are_parallel

Run = list[Stack]
"""In time order."""

_IDENTICAL, _SAME_PROTOCOL, _SIMILAR = 0.005, 0.1, 0.25
"""How far repetition and echo times may differ, as a share."""
_SAME_PLANE = 0.2


def runs_of(stacks: Sequence[Stack]) -> list[Run]:
    """Series of one protocol make a run. The longest runs then take in the phases that were scanned a little otherwise.

    A protocol often has a sharper series with nearly the same timing. It is no phase, since its grey scale differs.
    """
    protocols: list[Run] = []
    for stack in sorted(stacks, key=lambda stack: stack.series_number):
        run = next((run for run in protocols if _same_protocol(run[0], stack)), None)
        if run is None:
            protocols.append([stack])
        else:
            run.append(stack)
    protocols = sorted(map(in_time_order, protocols), key=phase_count)
    runs = []
    while protocols:
        core = protocols.pop()
        rivals = [run for run in protocols if 1 < phase_count(run) >= phase_count(core) and not _precedes(run, core)]
        joining = _odd_phases(core, [stack for run in protocols if run not in rivals for stack in run])
        protocols = [rest for run in protocols if (rest := [stack for stack in run if stack not in joining])]
        runs.append(in_time_order(core + joining))
    return sorted(runs, key=lambda run: (run[0].series_number, stacks.index(run[0])))


def phase_count(run: Run) -> int:
    return sum(stack.phase_count for stack in run)


def in_time_order(stacks: Sequence[Stack]) -> Run:
    starts = {stack: min(stack.places[0], key=ordering(stack.places[0])) for stack in stacks}
    when = ordering(list(starts.values()))
    return sorted(starts, key=lambda stack: when(starts[stack]))


def _precedes(run: Run, core: Run) -> bool:
    return in_time_order(run + core)[: len(run)] == run


def _odd_phases(core: Run, others: Sequence[Stack]) -> list[Stack]:
    """The phases with another matrix or timing, and the series just before, which may be the pre-contrast one.

    The pixels tell later whether they are of the same sequence.
    """
    first, is_short = core[0], phase_count(core) < 3
    similar = [stack for stack in others if _same_sequence(first, stack) and _same_timing(first, stack, _SIMILAR)]
    resized = [stack for stack in similar if _same_contrast(first, stack) and _same_timing(first, stack, _IDENTICAL)]
    ordered = in_time_order(core + similar)
    start, stop = ordered.index(first), ordered.index(core[-1])
    later = [stack for stack in ordered[start : None if is_short else stop] if _is_derived(stack) == _is_derived(first)]
    before = [stack for stack in ordered[:start] if _could_be_baseline(stack, first)][-1:]
    alike = [stack for stack in before + later if stack in similar and stack.first.size == first.first.size]
    return list(dict.fromkeys(resized + alike + before * is_short))


def _could_be_baseline(stack: Stack, first: Stack) -> bool:
    """Phases that were corrected for motion are derived, while the one that they were matched to is not."""
    if _is_derived(stack) == _is_derived(first):
        return True
    return _is_derived(first) and dixon_image(stack.first.tags) == dixon_image(first.first.tags)


def _is_derived(stack: Stack) -> bool:
    return image_type(stack.first.tags)[0] == "DERIVED"


def _same_protocol(one: Stack, other: Stack) -> bool:
    return (
        one.first.size == other.first.size
        and _same_sequence(one, other)
        and _same_contrast(one, other)
        and _same_timing(one, other, _SAME_PROTOCOL)
    )


def _same_contrast(one: Stack, other: Stack) -> bool:
    a, b = one.first.tags, other.first.tags
    return (image_type(a), dixon_image(a)) == (image_type(b), dixon_image(b))


def _same_timing(one: Stack, other: Stack, tolerance: float) -> bool:
    return all(
        math.isclose(one.first.tags.number(*names) or 0, other.first.tags.number(*names) or 0, rel_tol=tolerance)
        for names in (("RepetitionTime",), ("EchoTime", "EffectiveEchoTime"))
    )


def _same_sequence(one: Stack, other: Stack) -> bool:
    """Whether two stacks image the same place, in one examination, with the same kind of pulses."""
    a, b = one.first.tags, other.first.tags
    if one.first.position is None or other.first.position is None or is_projection(a):
        return False
    if (one.examination, one.kind) != (other.examination, other.kind):
        return False
    (centre, extent), (other_centre, other_extent) = _slab(one), _slab(other)
    return (
        all(a.words(keyword) == b.words(keyword) for keyword in ("Modality", "ScanningSequence"))
        and (dixon_image(a) or Dixon.WATER) == (dixon_image(b) or Dixon.WATER)
        and is_fat_suppressed(a) == is_fat_suppressed(b)
        and math.isclose(a.number("FlipAngle") or 0, b.number("FlipAngle") or 0, rel_tol=_SAME_PROTOCOL)
        and are_parallel(one.first, other.first, _SAME_PLANE)
        and abs((centre - other_centre) @ one.normal) <= max(extent, other_extent, 1) / 2
    )


def _slab(stack: Stack) -> tuple[Array, float]:
    """The middle of the slices' origins, and the distance from the first to the last."""
    ends = np.array([stack.places[end][0].position for end in (0, -1)])
    return ends.mean(axis=0), float(np.linalg.norm(ends[1] - ends[0]))
