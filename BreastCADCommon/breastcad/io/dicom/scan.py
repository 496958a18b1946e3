"""DICOM files as the phases of a study: headers through pydicom, pixels through SimpleITK, as Slicer reads them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Array, Image
from breastcad.io.checks import decoding
from breastcad.io.dicom import mammography
from breastcad.io.dicom.choice import choose
from breastcad.io.dicom.clocks import phase_times
from breastcad.io.dicom.frames import SEGMENTATION_CLASSES, Frame, read_frames
from breastcad.io.dicom.stacks import positions, stacks_of
from breastcad.io.header import Header, Scan
from breastcad.io.itk import read_array
from breastcad.io.pictures import to_grey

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
            decoded: dict[Path, Array] = {}
            return [header.image(_pixels(phase, decoded)) for header, phase in zip(headers, phases, strict=True)]

    return Scan(header, (*phases[0][0].size, sum(map(len, phases))), load)


def _image_frames(path: Path, files: Sequence[Path]) -> list[Frame]:
    frames = [frame for file in files for frame in read_frames(file)]
    images = [frame for frame in frames if frame.tags.word("SOPClassUID") not in SEGMENTATION_CLASSES]
    if frames and not images:
        raise InputError(f"{path} is a DICOM segmentation; give it as the mask, beside the image that it outlines.")
    if not images:
        raise InputError(f"{path} holds no pixel data; give an image, or export it again if it was cut short.")
    return images


def _are_slices(groups: Sequence[tuple[Path, Sequence[Frame]]]) -> bool:
    """Whether the user listed the files of a volume, rather than one path for each phase."""
    if len(groups) < 2 or any(len(frames) > 1 for _, frames in groups):
        return False
    return any(len(stack.places) > 1 for stack in stacks_of(frames[0] for _, frames in groups))


def _without_copies(frames: Sequence[Frame]) -> list[Frame]:
    """Some anonymisers give all files one UID, so a copy must match in more than that."""
    keywords = ("SOPInstanceUID", "SeriesInstanceUID", "InstanceNumber", "ImagePositionPatient", "AcquisitionTime")
    distinct: dict[object, Frame] = {}
    for frame in frames:
        identity = (frame.index, frame.path.stat().st_size, *map(frame.tags.words, keywords))
        distinct.setdefault(identity if frame.tags.word("SOPInstanceUID") else frame, frame)
    return list(distinct.values())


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


def _pixels(phase: Phase, decoded: dict[Path, Array]) -> Array:
    """`decoded` keeps multi-frame files, which several phases share."""
    first = phase[0]
    if [(frame.path, frame.index) for frame in phase] == [(first.path, index) for index in range(first.count)]:
        return _decode(first)
    volume = None
    for index, frame in enumerate(phase):
        if frame.count > 1 and frame.path not in decoded:
            decoded[frame.path] = _decode(frame)
        pixels = decoded[frame.path][frame.index] if frame.count > 1 else _decode(frame)[0]
        if volume is None:
            volume = np.empty((len(phase), *pixels.shape), pixels.dtype)
        elif not np.can_cast(pixels.dtype, volume.dtype):  # Each slice may have a rescale slope of its own.
            volume = volume.astype(np.result_type(volume, pixels))
        volume[index] = pixels
    assert volume is not None
    return volume


def _decode(frame: Frame) -> Array:
    """All the frames of a file, rescaled, and inverted if they are MONOCHROME1."""
    columns, rows = frame.size
    array = read_array(frame.path, "GDCMImageIO").reshape(frame.count, rows, columns, -1)
    return array[..., 0] if array.shape[-1] == 1 else to_grey(array)
