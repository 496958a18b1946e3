"""The pixels of DICOM frames: rescaled, and inverted if they are MONOCHROME1, as SimpleITK and Slicer give them."""

import struct
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import pixel_array
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

from breastcad.image import Array
from breastcad.io.checks import decoding
from breastcad.io.dicom.frames import Frame, tags_of_frames
from breastcad.io.dicom.tags import Tags
from breastcad.io.itk import read_array
from breastcad.io.pictures import stack, to_grey

_PHILIPS_SCALE_SLOPE, _PHILIPS_FRAME_GROUP = 0x2005100E, 0x2005140F
_LAYOUT = {
    "rows": "Rows",
    "columns": "Columns",
    "samples_per_pixel": "SamplesPerPixel",
    "bits_allocated": "BitsAllocated",
    "bits_stored": "BitsStored",
    "pixel_representation": "PixelRepresentation",
}
_PIXEL_DATA = b"\xe0\x7f\x10\x00"


def read_pixels(phases: Sequence[Sequence[Frame]]) -> Iterator[Array]:
    """Each phase as a `[z, y, x]` array. A multi-frame file is decoded once, however many phases it holds."""
    shared: dict[Path, Array] = {}

    def pixels(frame: Frame) -> Array:
        if frame.count > 1 and frame.path not in shared:
            shared[frame.path] = _decode(frame)
        return shared[frame.path][frame.index] if frame.count > 1 else _decode(frame)[0]

    for phase, gain in zip(phases, relative_gains(phases), strict=True):
        first = phase[0]
        if [(frame.path, frame.index) for frame in phase] == [(first.path, index) for index in range(first.count)]:
            array = _decode(first)
        else:
            array = stack(map(pixels, phase), len(phase))
        yield array if gain == 1 else np.divide(array, gain, dtype=np.float32)


def relative_gains(phases: Sequence[Sequence[Frame]]) -> list[float]:
    """Each phase's grey levels for a given signal, over the first's.

    Philips scales each series to fill its range, and the public rescale slope does not undo that: the signal is the
    stored value over a private scale slope.
    """
    slopes = [_scale_slope(phase[0]) for phase in phases]
    gains = [slope * rescale(phase[0].tags)[0] for slope, phase in zip(slopes, phases, strict=True) if slope]
    return [round(gain / gains[0], 5) for gain in gains] if len(gains) == len(phases) else [1.0] * len(phases)


def rescale(tags: Tags) -> tuple[float, float]:
    return tags.number("RescaleSlope") or 1.0, tags.number("RescaleIntercept") or 0.0


def _scale_slope(frame: Frame) -> float | None:
    if not frame.tags.word("Manufacturer").startswith("PHILIPS"):
        return None
    groups = frame.dataset.get("PerFrameFunctionalGroupsSequence")
    own = groups[frame.index].get(_PHILIPS_FRAME_GROUP) if groups else None
    holder = own.value[0] if own is not None and own.VR == "SQ" and own.value else frame.dataset
    value = holder[_PHILIPS_SCALE_SLOPE].value if _PHILIPS_SCALE_SLOPE in holder else None
    if isinstance(value, bytes):  # An archive has lost the tag's type.
        value = struct.unpack("<f", value)[0] if len(value) == 4 else None
    return float(value) if isinstance(value, float) and 0 < value < np.inf else None


def _decode(frame: Frame) -> Array:
    """All the frames of the file that holds `frame`."""
    rescales = [rescale(tags) for tags in (tags_of_frames(frame.dataset) if frame.count > 1 else [frame.tags])]
    with decoding(frame.path):
        array, applied = _read_plain(frame), (1.0, 0.0)
        if array is None and _is_signed_negative(frame):
            array = _read_signed_negative(frame)
        elif array is None:  # ITK gives all frames the rescale of the first.
            array, applied = read_array(frame.path, "GDCMImageIO"), rescales[0]
        array = array.reshape(frame.count, *frame.size[::-1], -1)
        array = array[..., 0] if array.shape[-1] == 1 else to_grey(array)
        if set(rescales) == {applied}:
            return array
        slopes, intercepts = np.array(rescales, np.float32).T[..., np.newaxis, np.newaxis]
        return (array.astype(np.float32) - applied[1]) * (slopes / applied[0]) + intercepts


def _read_plain(frame: Frame) -> Array | None:
    """None if the values need decoding or inverting. pydicom is leaner than ITK, and bears a slice spacing of zero."""
    uncompressed = frame.syntax in (ExplicitVRLittleEndian, ImplicitVRLittleEndian)
    if not uncompressed or frame.tags.word("PhotometricInterpretation") != "MONOCHROME2":
        return None
    layout: dict[str, Any] = {option: int(frame.tags.number(keyword) or 0) for option, keyword in _LAYOUT.items()}
    layout.update(number_of_frames=frame.count, photometric_interpretation="MONOCHROME2", pixel_keyword="PixelData")
    with frame.path.open("rb") as file:
        file.seek(frame.pixel_offset)
        if not file.read(8 if frame.syntax == ImplicitVRLittleEndian else 12).startswith(_PIXEL_DATA):
            return pixel_array(frame.path)  # They are floats, under another tag.
        return get_decoder(frame.syntax).as_array(file, validate=False, **layout)[0]


def _is_signed_negative(frame: Frame) -> bool:
    tags = frame.tags
    return tags.word("PhotometricInterpretation") == "MONOCHROME1" and bool(tags.number("PixelRepresentation"))


def _read_signed_negative(frame: Frame) -> Array:
    """ITK cannot invert signed values that leave bits unused, so it decodes a copy that asks for no inversion."""
    dataset = pydicom.dcmread(frame.path, force=True)
    dataset.PhotometricInterpretation, dataset.RescaleSlope, dataset.RescaleIntercept = "MONOCHROME2", 1, 0
    with tempfile.TemporaryDirectory() as folder:
        dataset.save_as(Path(folder, "positive.dcm"))
        stored = read_array(Path(folder, "positive.dcm"), "GDCMImageIO")
    return (2 ** (dataset.BitsStored - 1) - 1 - stored.astype(np.int32)).astype(f"u{stored.itemsize}")
