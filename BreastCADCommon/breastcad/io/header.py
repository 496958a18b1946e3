"""What a file says of its pixels, known before they are read. A panel applies it to pixels that Slicer has loaded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Array, Image, Point, Side, as_point

_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1.0, "sec": 1.0, "min": 60.0}
MIN_PHASE_INTERVAL_S = 1.5
"""Phases that seem closer than this were counted, not timed."""


@dataclass(frozen=True)
class RawMammogram:
    """How the detector's values become grey levels that grow with the tissue's attenuation."""

    ceiling: int
    """The largest value that the file can store."""
    dense_is_bright: bool
    """The polarity as SimpleITK and Slicer load it: they have inverted MONOCHROME1 already."""
    linear: bool
    """Whether values are proportional to the X-ray exposure, not to its logarithm."""

    def convert(self, loaded: Array) -> Array:
        exposure = loaded.astype(np.float32)
        if self.dense_is_bright:
            np.subtract(self.ceiling, exposure, out=exposure)
            # ITK inverts within the bits of a JPEG 2000 stream, which may be more than the header's.
            exposure %= self.ceiling + 1
        if not self.linear:
            return np.subtract(self.ceiling, exposure, out=exposure)
        np.maximum(exposure, 1, out=exposure)
        return np.log(np.divide(self.ceiling, exposure, out=exposure), out=exposure)


@dataclass(frozen=True, eq=False)
class DisplayCurve:
    """The grey level at which each of a mammogram's values is shown."""

    levels: Array
    """By value as it is loaded, without the rescale. Negative values count from the end."""
    slope: float
    intercept: float

    def convert(self, loaded: Array) -> Array:
        if (self.slope, self.intercept) != (1, 0) or loaded.dtype.kind == "f":
            loaded = np.round((loaded.astype(np.float32) - self.intercept) / self.slope).astype(np.int32)
        # Wrapping also undoes ITK's inversion within the bits of a JPEG 2000 stream.
        return np.stack([self.levels.take(plane, mode="wrap") for plane in loaded])


@dataclass(frozen=True, eq=False)
class FileHeader:
    """The fields mean what they do in `Image` and `Study`. The default is a picture's, which says nothing."""

    affine: Array = field(default_factory=lambda: np.eye(4))
    spacing_source: str = UNKNOWN_SPACING
    oriented: bool = False
    side: Side | None = None
    view: str | None = None
    raw: RawMammogram | None = None
    curve: DisplayCurve | None = None
    polarity_disputed: bool = False
    patient_orientation: tuple[str, str] | None = None
    modality: str = ""
    body_part: str = ""
    study_date: str = ""
    patient_key: str = ""
    examination_key: str = ""
    times_s: tuple[float, ...] | None = None
    timed_from_injection: bool = False
    dicom_files: tuple[tuple[Path, ...], ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def spacing_mm(self) -> Point | None:
        """The spacing, if it can be trusted."""
        known = self.spacing_source != UNKNOWN_SPACING
        return as_point(np.linalg.norm(self.affine[:3, :3], axis=0)) if known else None

    def image(self, loaded: Array) -> Image:
        """The image of `[z, y, x]` pixels as SimpleITK or Slicer loads them from this header's file."""
        conversion = self.raw or self.curve
        array = conversion.convert(loaded) if conversion else loaded
        return Image(array, self.affine, self.spacing_source, self.oriented)


@dataclass(frozen=True, eq=False)
class OpenedImages:
    """Files whose headers have been read and whose pixels have not."""

    header: FileHeader
    """Its geometry is the first phase's."""
    size: tuple[int, int, int]
    """Columns, rows, and the slices of all phases together."""
    load: Callable[[], list[Image]]
    names: tuple[str, ...] = ()
    """What to call each phase on the screen, if not by its file."""


@dataclass(frozen=True)
class SeriesChoice:
    series: str
    """What to give as `Source.series`."""
    summary: str
    description: str
    """The scanner's free text, which may identify a patient: for the screen only."""


class SeriesChoiceError(InputError):
    """A folder holds several things that could be meant, so the user must be asked which."""

    def __init__(self, message: str, choices: Sequence[SeriesChoice] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


def since_first(times_s: Sequence[float]) -> tuple[float, ...] | None:
    """Each time less the first, or None if these cannot be the times of successive phases."""
    if len(times_s) < 2 or not all(later - earlier >= MIN_PHASE_INTERVAL_S for earlier, later in pairwise(times_s)):
        return None
    return tuple(round(time - times_s[0], 3) for time in times_s)


def times_from_labels(labels: str, unit: str) -> tuple[float, ...] | None:
    """Seconds since the first phase, from Slicer's frame labels or index values. None if they only count."""
    try:
        scale = _SECONDS_PER_UNIT[unit.strip().lower()]
        return since_first([float(label) * scale for label in labels.replace(",", " ").split()])
    except (KeyError, ValueError):
        return None
