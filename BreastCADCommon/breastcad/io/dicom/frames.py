"""A DICOM file as a list of frames, so that single-frame and enhanced multi-frame files are treated alike."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from breastcad.errors import InputError
from breastcad.image import Array
from breastcad.io.checks import damaged, decoding, require_within_limits
from breastcad.io.dicom.tags import ParsedValues, Tags

SEGMENTATION_CLASSES = ("1.2.840.10008.5.1.4.1.1.66.4", "1.2.840.10008.5.1.4.1.1.66.7")
MAX_FRAMES = 100_000

_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0\x00\x00\x00\x00"


@dataclass(frozen=True, eq=False)
class Frame:
    path: Path
    index: int
    count: int
    """The number of frames in its file."""
    tags: Tags
    dataset: Any
    syntax: Any = None
    pixel_offset: int = 0
    """Where in the file the pixel data's element starts."""

    @property
    def name(self) -> str:
        return str(self.path) if self.count == 1 else f"frame {self.index + 1} of {self.path}"

    @cached_property
    def size(self) -> tuple[int, int]:
        return _size(self.tags)

    @cached_property
    def position(self) -> Array | None:
        position = self.tags.numbers("ImagePositionPatient", 3)
        shared_by_frames = self.count > 1 and "PerFrameFunctionalGroupsSequence" not in self.dataset
        return np.array(position) if position and self.directions is not None and not shared_by_frames else None

    @cached_property
    def directions(self) -> Array | None:
        """Unit vectors along a row, along a column and along the normal, as columns."""
        cosines = self.tags.numbers("ImageOrientationPatient", 6)
        return _directions(cosines) if cosines else None


def read_frames(path: Path, parsed: ParsedValues | None = None) -> list[Frame]:
    """The headers of a file's frames: none if it is not meant to hold an image, as a report or a DICOMDIR is not."""
    with decoding(path), path.open("rb") as file:
        dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        tags, pixel_offset = Tags(dataset, parsed=parsed), file.tell()
        syntax = dataset.file_meta.get("TransferSyntaxUID")
        size, count = _size(tags), _frame_count(tags)
        require_within_limits(path, *size, count)
        if not (all(size) and _has_pixels(tags, syntax, file, path)):
            sop_class = dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.get("SOPClassUID")
            if sop_class and "Image Storage" not in sop_class.name:
                return []
            raise no_pixels(path)
        if count > MAX_FRAMES:
            raise damaged(path)
        return [
            Frame(path, index, count, own, dataset, syntax, pixel_offset)
            for index, own in enumerate(tags_of_frames(dataset, parsed))
        ]


def is_segmentation(path: Path) -> bool:
    return any(frame.tags.word("SOPClassUID") in SEGMENTATION_CLASSES for frame in read_frames(path)[:1])


def tags_of_frames(dataset: Any, parsed: ParsedValues | None = None) -> list[Tags]:
    tags = Tags(dataset, parsed=parsed)
    shared, own = (tags.values(f"{kind}FunctionalGroupsSequence") for kind in ("Shared", "PerFrame"))
    common = [*(_macros(shared[0]) if shared else ()), dataset]
    return [Tags(*(_macros(own[index]) if own else ()), *common, parsed=parsed) for index in range(_frame_count(tags))]


def _size(tags: Tags) -> tuple[int, int]:
    return int(tags.number("Columns") or 0), int(tags.number("Rows") or 0)


def _frame_count(tags: Tags) -> int:
    return int(tags.number("NumberOfFrames") or 1)


@lru_cache(maxsize=16)
def _directions(cosines: tuple[float, ...]) -> Array | None:
    axes = np.column_stack([cosines[:3], cosines[3:], np.cross(cosines[:3], cosines[3:])])
    lengths = np.linalg.norm(axes, axis=0)
    return axes / lengths if lengths.min() > 0.9 else None


def no_pixels(path: Path) -> InputError:
    return InputError(f"{path} holds no pixel data; give an image, or export it again if it was truncated.")


def _has_pixels(tags: Tags, syntax: Any, file: Any, path: Path) -> bool:
    """Also refuses pixel data that stop short, which GDCM would fill up without a word."""
    if syntax and not syntax.is_transfer_syntax:
        raise InputError(f"{path} is stored in a maker's private transfer syntax; export it uncompressed.")
    if syntax and syntax.is_deflated:
        return True
    start = file.tell()
    remaining = file.seek(0, 2) - start
    if remaining == 0:
        return False
    if syntax and syntax.is_compressed:
        file.seek(start)
        whole = _END_OF_FRAGMENTS in file.read()
    else:
        samples = 2 if tags.word("PhotometricInterpretation") == "YBR_FULL_422" else tags.number("SamplesPerPixel") or 1
        bits = math.prod(_size(tags)) * _frame_count(tags) * samples * (tags.number("BitsAllocated") or 0)
        whole = remaining >= bits / 8 + (12 if syntax and not syntax.is_implicit_VR else 8)
    if not whole:
        raise damaged(path)
    return True


def _macros(groups: Any) -> list[Any]:
    """The standard functional groups of an enhanced file, which hold what a classic file has at its top level."""
    return [element.value[0] for element in groups if element.VR == "SQ" and element.value and not element.is_private]
