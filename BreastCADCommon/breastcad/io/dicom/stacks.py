"""From frames to stacks of like images, and from a stack to its phases, each with its slices in order."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Array
from breastcad.io.dicom.clocks import ordering
from breastcad.io.dicom.frames import Frame
from breastcad.io.dicom.mammography import is_projection, is_raw, side, view

SAME_POSITION_MM = 0.05
SAME_DIRECTION = 0.01

_GE_IMAGE_TYPE = 0x0043102F
_GE_NOT_MAGNITUDE = (1, 2, 3, b"\x01\x00", b"\x02\x00", b"\x03\x00")  # As bytes where the tag's type is unknown.
_DYNAMIC = r"DYN\w*|DCE|VIBRANT|THRIVE|VIBE|FL3D"
_NOT_DYNAMIC = {  # What ImageType or the series' description calls images that are no DCE phase.
    "scout": (r"LOCALIZER", r"LOC|LOCALI[SZ]ER|SCOUT|SURVEY|CALIBRATION"),
    "subtraction": (r"SUB|SUBTRACT\w*", r"SUB\d*|SUBTRA\w*"),
    "projection": (r"\w*MIP\w*|PROJECTION IMAGE|SCREEN SAVE", r"MIP"),
    "phase image": (r"P|PHASE|PHASE MAP|REAL|IMAGINARY", None),
    "diffusion": (r"DIFFUSION|ADC", r"DWI|ADC|DIFF\w*"),
    "fat image": (r"F|FAT", None),
    "T2": (r"T2", r"T2W?|STIR|TIRM"),
}


@dataclass(frozen=True, eq=False)
class Stack:
    """The frames of one series that share a size, an orientation and a kind of contrast."""

    frames: tuple[Frame, ...]

    @property
    def first(self) -> Frame:
        return self.frames[0]

    @cached_property
    def kind(self) -> str:
        """What the stack is if it cannot be a DCE phase or a mammogram to read, else the empty string."""
        tags = self.first.tags
        if is_projection(tags):
            return "raw" if is_raw(tags) else ""
        types = image_type(self.first)[2:]
        words = re.findall(r"[A-Z0-9]+", tags.word("SeriesDescription"))
        if _any_is(_DYNAMIC, words):  # Then "T2" is a time point.
            words = [word for word in words if word != "T2"]
        for kind, (in_type, in_description) in _NOT_DYNAMIC.items():
            if _any_is(in_type, types) or (in_description and _any_is(in_description, words)):
                return kind
        return "T2" if (tags.number("EchoTime", "EffectiveEchoTime") or 0) > 30 else ""

    @cached_property
    def places(self) -> list[list[Frame]]:
        """The frames at each slice position, along the normal. Frames with no position follow their numbers."""
        if any(frame.position is None for frame in self.frames):
            ordered = sorted(self.frames, key=lambda frame: (frame.tags.number("InstanceNumber") or 0, frame.index))
            return [[frame] for frame in ordered]
        places: list[list[Frame]] = []
        for frame in sorted(self.frames, key=self.depth_mm):
            if not places or self.depth_mm(frame) - self.depth_mm(places[-1][0]) > SAME_POSITION_MM:
                places.append([])
            places[-1].append(frame)
        return places

    @property
    def phase_count(self) -> int:
        return Counter(map(len, self.places)).most_common(1)[0][0]

    def depth_mm(self, frame: Frame) -> float:
        assert frame.position is not None
        assert self.first.directions is not None
        return float(frame.position @ self.first.directions[:, 2])

    def phases(self) -> list[tuple[Frame, ...]]:
        """In time order. A missing or doubled slice is refused."""
        when = ordering(self.frames) if self.phase_count > 1 else lambda frame: ()
        places = [sorted(place, key=when) for place in self.places]
        for place in places:
            _require_one_per_phase(place, self.phase_count, when)
        phases = list(zip(*places, strict=True))
        for phase in phases:
            _require_even_steps(phase)
        return phases


def image_type(frame: Frame) -> tuple[str, ...]:
    """ORIGINAL or DERIVED, PRIMARY or SECONDARY, and then the maker's words for what the pixels show."""
    words = frame.tags.words("FrameType") or frame.tags.words("ImageType") or ("", "")
    private = frame.dataset.get(_GE_IMAGE_TYPE) if frame.tags.word("Manufacturer").startswith("GE") else None
    if private is not None and private.value in _GE_NOT_MAGNITUDE:
        return (*words, "PHASE")
    return words + frame.tags.words("ComplexImageComponent")


def stacks_of(frames: Iterable[Frame]) -> list[Stack]:
    groups: dict[tuple[object, ...], list[list[Frame]]] = {}
    for frame in frames:
        tags = frame.tags
        alone = frame.position is None and (is_projection(tags) or frame.count > 1)
        key = (
            tags.word("SeriesInstanceUID"),
            frame.size,
            image_type(frame),
            tags.number("EchoNumbers", "EffectiveEchoTime"),
            (side(tags), view(tags)) if is_projection(tags) else None,
            frame.path if alone else None,
        )
        alike = groups.setdefault(key, [])
        stack = next((stack for stack in alike if are_parallel(stack[0], frame)), None)
        if stack is None:
            alike.append([frame])
        else:
            stack.append(frame)
    return [Stack(tuple(stack)) for alike in groups.values() for stack in alike]


def are_parallel(one: Frame, other: Frame, tolerance: float = SAME_DIRECTION) -> bool:
    if one.directions is None or other.directions is None:
        return one.directions is other.directions
    return bool(np.abs(one.directions - other.directions).max() <= tolerance)


def positions(frames: Sequence[Frame]) -> Array | None:
    known = [frame.position for frame in frames if frame.position is not None]
    return np.array(known) if len(known) == len(frames) else None


def _any_is(pattern: str, words: Iterable[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)


def _require_one_per_phase(
    place: Sequence[Frame], phase_count: int, when: Callable[[Frame], tuple[float, ...]]
) -> None:
    twins = [(one, other) for one, other in pairwise(place) if when(one) == when(other)]
    if twins or len(place) > phase_count:
        one, other = twins[0] if twins else place[-2:]
        raise InputError(f"A slice is doubled: {other.name} lies where {one.name} does; remove the extra file.")
    if len(place) < phase_count:
        raise InputError(
            f"A slice is missing: only {len(place)} of {phase_count} phases have one where {place[0].name} lies; "
            "copy the whole series again."
        )


def _require_even_steps(frames: Sequence[Frame]) -> None:
    points = positions(frames)
    if points is None:
        _require_consecutive_numbers(frames)
    if points is None or len(points) < 3:
        return
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    usual = float(np.sort(steps)[(len(steps) - 1) // 2])
    odd = int(np.abs(steps - usual).argmax())
    if abs(steps[odd] - usual) > 0.2 * usual:
        raise InputError(
            f"A slice is missing or misplaced: {frames[odd].name} and {frames[odd + 1].name} lie {steps[odd]:.3g} mm "
            f"apart, and other slices {usual:.3g} mm; copy the whole series again."
        )


def _require_consecutive_numbers(frames: Sequence[Frame]) -> None:
    for one, other in pairwise(frames):
        numbers = [frame.tags.number("InstanceNumber") or 0 for frame in (one, other)]
        if one.path != other.path and numbers[1] != numbers[0] + 1:
            raise InputError(
                f"A slice is missing or doubled: {one.name} and {other.name} have no position, and the instance "
                f"numbers {numbers[0]:g} and {numbers[1]:g}; copy the whole series again."
            )
