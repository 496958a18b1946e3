"""DICOM files as the phases of a study: which they are, in what order, and on what grid."""

import filecmp
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Image
from breastcad.io.checks import decoding
from breastcad.io.dicom import mammography
from breastcad.io.dicom.choice import choose
from breastcad.io.dicom.clocks import phase_times
from breastcad.io.dicom.frames import SEGMENTATION_CLASSES, Frame, no_pixels, read_frames
from breastcad.io.dicom.pixels import read_pixels
from breastcad.io.dicom.stacks import positions, stacks_of
from breastcad.io.header import Header, Scan

Phase = Sequence[Frame]


def open_dicom(inputs: Sequence[tuple[Path, Sequence[Path]]], series: str | None) -> Scan:
    """`inputs` are the paths that the user gave, each with the DICOM files that it stands for."""
    groups = [(path, _image_frames(path, files)) for path, files in inputs]
    phases: list[Phase] = []
    notes: list[str] = []
    with decoding(inputs[0][0]):
        if _are_slices(groups):
            groups = [(inputs[0][0].parent, [frame for _, frames in groups for frame in frames])]
        for path, frames in groups:
            distinct = _without_copies(frames)
            if len(distinct) < len(frames):
                notes.append(f"Left out {len(frames) - len(distinct)} image(s) that were copies of others.")
            stacks, left_out = choose(stacks_of(distinct), path, series)
            phases += [phase for stack in stacks for phase in stack.phases()]
            notes += left_out
        headers = [_header(phase) for phase in phases]
        times_s, timed_from_injection = phase_times(phases)
    if headers[0].raw:
        notes.append("Converted a FOR PROCESSING (raw) mammogram to the logarithm of its attenuation.")
    files = tuple(tuple(dict.fromkeys(frame.path for frame in phase)) for phase in phases)
    header = replace(
        headers[0], times_s=times_s, timed_from_injection=timed_from_injection, dicom_files=files, notes=tuple(notes)
    )

    def load() -> list[Image]:
        with decoding(inputs[0][0]):
            return [header.image(array) for header, array in zip(headers, read_pixels(phases), strict=True)]

    return Scan(header, (*phases[0][0].size, sum(map(len, phases))), load)


def _image_frames(path: Path, files: Sequence[Path]) -> list[Frame]:
    frames = [frame for file in files for frame in read_frames(file)]
    images = [frame for frame in frames if frame.tags.word("SOPClassUID") not in SEGMENTATION_CLASSES]
    if frames and not images:
        raise InputError(f"{path} is a DICOM segmentation; give it as the mask, beside the image that it outlines.")
    if not images:
        raise no_pixels(path)
    return images


def _are_slices(groups: Sequence[tuple[Path, Sequence[Frame]]]) -> bool:
    """Whether the user listed the files of a volume, rather than one path for each phase."""
    if len(groups) < 2 or any(len(frames) > 1 for _, frames in groups):
        return False
    return any(len(stack.places) > 1 for stack in stacks_of(frames[0] for _, frames in groups))


def _without_copies(frames: Sequence[Frame]) -> list[Frame]:
    """Some anonymisers give all files one UID, so a copy must have the same bytes too."""
    originals: dict[tuple[int, str], Frame] = {}

    def is_copy(frame: Frame) -> bool:
        original = originals.setdefault((frame.index, frame.tags.word("SOPInstanceUID")), frame)
        return original is not frame and filecmp.cmp(original.path, frame.path, shallow=False)

    return [frame for frame in frames if not is_copy(frame)]


def _header(phase: Phase) -> Header:
    first, tags = phase[0], phase[0].tags
    pixel_mm, source = mammography.pixel_spacing(tags)
    slice_mm = abs(tags.number("SpacingBetweenSlices") or tags.number("SliceThickness") or 0)
    affine = np.diag([*pixel_mm, slice_mm or 1.0, 1.0])
    points = positions(phase)
    if points is not None:
        affine[:3, :3] = first.directions @ affine[:3, :3]
        affine[:3, 3] = points[0]
        if len(points) > 1:
            affine[:3, 2] = (points[-1] - points[0]) / (len(points) - 1)
    elif len(phase) > 1 and not slice_mm:
        source = UNKNOWN_SPACING
    raw = mammography.raw_mammogram(tags, first.path)
    return Header(affine, source, points is not None, mammography.side(tags), mammography.view(tags), raw)
