"""A DICOM file as a list of frames, so that single-frame and enhanced multi-frame files are treated alike."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels.utils import get_expected_length

from breastcad.errors import InputError
from breastcad.image import Array
from breastcad.io.checks import damaged, decoding, require_within_limits
from breastcad.io.dicom.tags import Tags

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

    @property
    def name(self) -> str:
        return str(self.path) if self.count == 1 else f"frame {self.index + 1} of {self.path}"

    @cached_property
    def size(self) -> tuple[int, int]:
        return int(self.dataset.Columns), int(self.dataset.Rows)

    @cached_property
    def position(self) -> Array | None:
        position = self.tags.numbers("ImagePositionPatient", 3)
        shared_by_frames = self.count > 1 and "PerFrameFunctionalGroupsSequence" not in self.dataset
        return np.array(position) if position and self.directions is not None and not shared_by_frames else None

    @cached_property
    def directions(self) -> Array | None:
        """Unit vectors along a row, along a column and along the normal, as columns."""
        cosines = self.tags.numbers("ImageOrientationPatient", 6)
        if cosines is None:
            return None
        (a, b, c), (d, e, f) = cosines[:3], cosines[3:]
        axes = np.array([(a, b, c), (d, e, f), (b * f - c * e, c * d - a * f, a * e - b * d)]).T
        lengths = np.linalg.norm(axes, axis=0)
        return axes / lengths if lengths.min() > 0.9 else None


def read_frames(path: Path) -> list[Frame]:
    """The headers of a file's frames: none if it is not meant to hold an image, as a report or a DICOMDIR is not."""
    with decoding(path), path.open("rb") as file:
        dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        count = _frame_count(dataset)
        require_within_limits(path, dataset.get("Columns") or 0, dataset.get("Rows") or 0, count)
        if not (dataset.get("Columns") and dataset.get("Rows") and _has_pixels(dataset, file, path)):
            sop_class = dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.get("SOPClassUID")
            if sop_class and "Image Storage" not in sop_class.name:
                return []
            raise no_pixels(path)
        if count > MAX_FRAMES:
            raise damaged(path)
        return frames_of(path, dataset)


def frames_of(path: Path, dataset: Any) -> list[Frame]:
    count = _frame_count(dataset)
    shared = _macros(dataset, "SharedFunctionalGroupsSequence", 0)
    own = [_macros(dataset, "PerFrameFunctionalGroupsSequence", index) for index in range(count)]
    return [Frame(path, index, count, Tags(*own[index], *shared, dataset), dataset) for index in range(count)]


def _frame_count(dataset: Any) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def no_pixels(path: Path) -> InputError:
    return InputError(f"{path} holds no pixel data; give an image, or export it again if it was truncated.")


def _has_pixels(dataset: Any, file: Any, path: Path) -> bool:
    """Also refuses pixel data that stop short, which GDCM would fill up without a word."""
    syntax = dataset.file_meta.get("TransferSyntaxUID")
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
        whole = remaining >= get_expected_length(dataset) + (12 if syntax and not syntax.is_implicit_VR else 8)
    if not whole:
        raise damaged(path)
    return True


def _macros(dataset: Any, keyword: str, index: int) -> list[Any]:
    """The standard functional groups of an enhanced file, which hold what a classic file has at its top level."""
    groups = dataset.get(keyword)
    if not groups:
        return []
    return [
        element.value[0] for element in groups[index] if element.VR == "SQ" and element.value and not element.is_private
    ]
