"""DICOM files as the phases of a study or the views of an examination: which they are, and in what order."""

import filecmp
import heapq
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from breastcad.errors import InputError
from breastcad.image import Image
from breastcad.io.checks import decoding
from breastcad.io.dicom.choice import choose, count_kinds, named_stacks
from breastcad.io.dicom.clocks import ordering, phase_times
from breastcad.io.dicom.content import Kind, kind_of
from breastcad.io.dicom.frames import SEGMENTATION_CLASSES, Frame, no_pixels, read_frames
from breastcad.io.dicom.headers import header_of
from breastcad.io.dicom.mammography import could_be_mammogram, modality
from breastcad.io.dicom.pixels import read_pixels, relative_gains
from breastcad.io.dicom.slabs import join_slabs, slabs_of
from breastcad.io.dicom.stacks import Stack, stacks_of
from breastcad.io.dicom.tags import ParsedValues
from breastcad.io.header import OpenedImages

Inputs = Sequence[tuple[Path, Sequence[Path]]]
"""The paths that the user gave, each with the DICOM files that it stands for."""
Phase = Sequence[Frame]


def open_dicom(inputs: Inputs, series: str | None) -> OpenedImages:
    groups = _image_frames(inputs)
    phases: list[Phase] = []
    notes: list[str] = []
    with decoding(inputs[0][0]):
        if _are_slices(groups) or _are_an_export(groups):
            groups = [(inputs[0][0].parent, [frame for _, frames in groups for frame in frames])]
        for path, frames in groups:
            distinct = _without_copies(frames)
            if len(distinct) < len(frames):
                notes.append(f"Left out {len(frames) - len(distinct)} image(s) that were copies of others.")
            stacks, left_out = choose(stacks_of(distinct), path, series)
            phases += _phases_of(stacks)
            notes += left_out
        return _opened(_by_the_clock(phases) if len(groups) > 1 else phases, notes)


def open_views(inputs: Inputs, series: str | None) -> tuple[list[OpenedImages], tuple[str, ...]]:
    """Each 2D mammogram, and a note on the rest. If there is none: raw images, or else tomosynthesis."""
    folder = inputs[0][0]
    frames = [frame for _, frames in _image_frames(inputs, required=False) for frame in frames]
    if not frames:
        return [], ()
    with decoding(folder):
        stacks = stacks_of(_without_copies(frames), singly=could_be_mammogram)
        chosen = named_stacks(stacks, folder, series) if series else _views(stacks)
        if not chosen:
            return [open_dicom(inputs, series)], ()
        left_out = [stack for stack in stacks if stack not in chosen]
        notes = (f"Left out {count_kinds(left_out, 'other image(s)')}.",) if left_out else ()
        return [_opened(_phases_of([stack]), ()) for stack in chosen], notes


def _views(stacks: Sequence[Stack]) -> list[Stack]:
    """A raw image serves only where its side and view have no processed one."""
    mammograms = [stack for stack in stacks if could_be_mammogram(stack.first.tags)]
    named = [stack for stack in mammograms if modality(stack.first.tags) == "MG" or stack.view[-1]]
    readable = [stack for stack in named or mammograms if stack.kind in (None, Kind.RAW)]
    flat = [stack for stack in readable if len(stack.frames) == 1] or readable
    processed = {stack.view for stack in flat if not stack.kind}
    return [stack for stack in flat if not stack.kind or stack.view not in processed]


def _phases_of(stacks: Sequence[Stack]) -> list[Phase]:
    """In time order. A phase with another matrix is a stack of its own, and may lie between those of another."""
    for stack in stacks:
        if stack.kind == Kind.PRIVATE_TOMOSYNTHESIS:
            raise InputError(
                f"{stack.first.path} is tomosynthesis in Hologic's private form, which cannot be decoded; "
                "have it exported as Breast Tomosynthesis Image Storage."
            )
    each = [stack.phases() for stack in stacks]
    when = ordering([phase[0] for phases in each for phase in phases])
    return list(heapq.merge(*each, key=lambda phase: when(phase[0])))


def _opened(phases: Sequence[Phase], notes: Sequence[str]) -> OpenedImages:
    slabs = [slabs_of(phase) for phase in phases]
    headers = [header_of(each) for each in slabs]
    times_s, timed_from_injection = phase_times(phases)
    notes = [*notes, *headers[0].notes]
    if set(relative_gains(phases)) != {1}:
        notes.append("Put the phases on one grey scale, by Philips' private scale slope.")
    header = replace(
        headers[0],
        times_s=times_s,
        timed_from_injection=timed_from_injection,
        dicom_files=tuple(tuple(dict.fromkeys(frame.path for frame in phase)) for phase in phases),
        notes=tuple(notes),
    )

    def load() -> list[Image]:
        with decoding(phases[0][0].path):
            return [
                header.image(join_slabs(array, parts))
                for header, parts, array in zip(headers, slabs, read_pixels(phases), strict=True)
            ]

    names = tuple(phase[0].path.name if len(phase) == 1 else _series_name(phase[0]) for phase in phases)
    return OpenedImages(header, (*phases[0][0].size, sum(map(len, phases))), load, names)


def _series_name(frame: Frame) -> str:
    return f"Series {frame.tags.word('SeriesNumber')} {frame.dataset.get('SeriesDescription') or ''}".strip()


def _image_frames(inputs: Inputs, *, required: bool = True) -> list[tuple[Path, list[Frame]]]:
    parsed: ParsedValues = {}
    groups = []
    for path, files in inputs:
        frames = [frame for file in files for frame in read_frames(file, parsed)]
        images = [frame for frame in frames if frame.tags.word("SOPClassUID") not in SEGMENTATION_CLASSES]
        if required and frames and not images:
            raise InputError(f"{path} is a DICOM segmentation; give it as the mask, beside the image that it outlines.")
        if required and not images:
            raise no_pixels(path)
        groups.append((path, images))
    return groups


def _are_slices(groups: Sequence[tuple[Path, Sequence[Frame]]]) -> bool:
    """Whether the user listed the files of a volume, rather than one path for each phase."""
    if len(groups) < 2 or any(len(frames) > 1 for _, frames in groups):
        return False
    return any(len(stack.places) > 1 for stack in stacks_of(frames[0] for _, frames in groups))


def _are_an_export(groups: Sequence[tuple[Path, Sequence[Frame]]]) -> bool:
    """Whether the paths are all of an examination's series, as a shell pattern lists them, and not only its phases."""
    return len(groups) > 1 and len({kind_of(frames[0].tags) for _, frames in groups}) > 1


def _by_the_clock(phases: list[Phase]) -> list[Phase]:
    """Paths come in the order of their names. That order stays only if no clock tells another."""
    when = ordering([phase[0] for phase in phases])
    timed = sorted(phases, key=lambda phase: when(phase[0]))
    return timed if phase_times(timed)[0] else phases


def _without_copies(frames: Sequence[Frame]) -> list[Frame]:
    """Some anonymisers give all files one UID, so a copy must have the same bytes too."""
    originals: dict[object, Frame] = {}

    def is_copy(frame: Frame) -> bool:
        original = originals.setdefault((frame.index, frame.tags.stored("SOPInstanceUID")), frame)
        return original is not frame and filecmp.cmp(original.path, frame.path, shallow=False)

    return [frame for frame in frames if not is_copy(frame)]
