"""The pixels of DICOM frames: rescaled, and inverted if they are MONOCHROME1, as SimpleITK and Slicer give them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pydicom.pixels.utils import pixel_array
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

from breastcad.image import Array
from breastcad.io.checks import decoding
from breastcad.io.dicom.frames import Frame, frames_of
from breastcad.io.itk import read_array
from breastcad.io.pictures import stack, to_grey


def read_pixels(phases: Sequence[Sequence[Frame]]) -> Iterator[Array]:
    """Each phase as a `[z, y, x]` array. A multi-frame file is decoded once, however many phases it holds."""
    shared: dict[Path, Array] = {}

    def pixels(frame: Frame) -> Array:
        if frame.count > 1 and frame.path not in shared:
            shared[frame.path] = _decode(frame)
        return shared[frame.path][frame.index] if frame.count > 1 else _decode(frame)[0]

    for phase in phases:
        first = phase[0]
        if [(frame.path, frame.index) for frame in phase] == [(first.path, index) for index in range(first.count)]:
            yield _decode(first)
        else:
            yield stack(map(pixels, phase), len(phase))


def _decode(frame: Frame) -> Array:
    """All the frames of the file that holds `frame`."""
    frames = frames_of(frame.path, frame.dataset) if frame.count > 1 else [frame]
    rescales = np.array([_rescale(each) for each in frames])
    with decoding(frame.path):
        if _is_plain(frame):
            array, applied = pixel_array(frame.path), (1.0, 0.0)
        else:  # ITK gives all frames the rescale of the first.
            array, applied = read_array(frame.path, "GDCMImageIO"), rescales[0]
        array = array.reshape(frame.count, *frame.size[::-1], -1)
        array = array[..., 0] if array.shape[-1] == 1 else to_grey(array)
        if np.all(rescales == applied):
            return array
        slopes, intercepts = rescales.astype(np.float32).T[..., np.newaxis, np.newaxis]
        return (array.astype(np.float32) - float(applied[1])) * (slopes / float(applied[0])) + intercepts


def _is_plain(frame: Frame) -> bool:
    """Whether the values need no decoding or inverting. pydicom is leaner then, and bears a slice spacing of zero."""
    syntax = frame.dataset.file_meta.get("TransferSyntaxUID")
    uncompressed = syntax in (ExplicitVRLittleEndian, ImplicitVRLittleEndian)
    return uncompressed and frame.tags.word("PhotometricInterpretation") == "MONOCHROME2"


def _rescale(frame: Frame) -> tuple[float, float]:
    return frame.tags.number("RescaleSlope") or 1.0, frame.tags.number("RescaleIntercept") or 0.0
