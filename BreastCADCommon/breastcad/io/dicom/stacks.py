"""From frames to stacks of like images, and from a stack to its phases, each with its slices in order."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Array
from breastcad.io.dicom.clocks import ordering
from breastcad.io.dicom.content import Kind, dixon_image, image_type, kind_of
from breastcad.io.dicom.frames import Frame
from breastcad.io.dicom.mammography import is_projection, side, view
from breastcad.io.dicom.tags import Tags

SAME_POSITION_MM = 0.05
SAME_DIRECTION = 0.01


@dataclass(frozen=True, eq=False)
class Stack:
    """The frames of one series that share a size, an orientation and a kind of contrast."""

    frames: tuple[Frame, ...]

    @property
    def first(self) -> Frame:
        return self.frames[0]

    @cached_property
    def kind(self) -> Kind | None:
        return kind_of(self.first.tags)

    @property
    def series_number(self) -> int:
        return int(self.first.tags.number("SeriesNumber") or 0)

    @property
    def series_uid(self) -> str:
        return self.first.tags.word("SeriesInstanceUID")

    @property
    def examination(self) -> tuple[str, str]:
        return self.first.tags.word("PatientID"), self.first.tags.word("StudyInstanceUID")

    @property
    def view(self) -> tuple[object, ...]:
        """Equal for images of one breast in one projection."""
        return self.examination, side(self.first.tags), view(self.first.tags)

    @property
    def normal(self) -> Array:
        assert self.first.directions is not None
        return self.first.directions[:, 2]

    @cached_property
    def places(self) -> list[list[Frame]]:
        """The frames at each slice position, along the normal. Frames with no position follow their numbers."""
        if any(frame.position is None for frame in self.frames):
            return [[frame] for frame in sorted(self.frames, key=_number)]
        depths_mm = np.array([frame.position for frame in self.frames]) @ self.normal
        places: list[list[Frame]] = []
        place_mm = -np.inf
        for index in np.argsort(depths_mm, kind="stable"):
            if depths_mm[index] - place_mm > SAME_POSITION_MM:
                places.append([])
                place_mm = depths_mm[index]
            places[-1].append(self.frames[index])
        # A reader counts the slices of tomosynthesis as they are numbered, whichever way that runs.
        backwards = is_projection(self.first.tags) and _number(places[0][0]) > _number(places[-1][0])
        return places[::-1] if backwards else places

    @cached_property
    def phase_count(self) -> int:
        return Counter(map(len, self.places)).most_common(1)[0][0]

    def phases(self) -> list[tuple[Frame, ...]]:
        """In time order. A slice that some phase lacks, or has twice, is refused."""
        when = ordering(self.frames) if self.phase_count > 1 else lambda frame: ()
        places = [sorted(place, key=when) for place in self.places]
        for place in places:
            _require_one_per_phase(place, self.phase_count, when)
        return list(zip(*places, strict=True))


def stacks_of(frames: Iterable[Frame], singly: Callable[[Tags], bool] = is_projection) -> list[Stack]:
    """Files with no position are slices of one stack, unless `singly` says that such a file is an image by itself."""
    groups: dict[tuple[object, ...], list[list[Frame]]] = {}
    for frame in frames:
        tags = frame.tags
        key: tuple[object, ...] = (
            tags.word("SeriesInstanceUID"),
            frame.size,
            image_type(tags),
            tags.number("EchoNumbers", "EffectiveEchoTime"),
            dixon_image(tags),
        )
        if is_projection(tags) or frame.directions is None or frame.count > 1:
            alone = frame.position is None and (singly(tags) or frame.count > 1)
            key += (side(tags), view(tags), frame.path if alone else None)
        alike = groups.setdefault(key, [])
        stack = next((stack for stack in alike if are_parallel(stack[0], frame)), None)
        if stack is None:
            alike.append([frame])
        else:
            stack.append(frame)
    return [Stack(tuple(stack)) for alike in groups.values() for stack in alike]


def are_parallel(one: Frame, other: Frame, tolerance: float = SAME_DIRECTION) -> bool:
    if one.directions is other.directions or one.directions is None or other.directions is None:
        return one.directions is other.directions
    return bool(np.abs(one.directions - other.directions).max() <= tolerance)


def _number(frame: Frame) -> tuple[float, int]:
    return frame.tags.number("InstanceNumber") or 0, frame.index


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
