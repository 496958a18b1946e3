"""A DICOM Segmentation as a mask."""

from collections.abc import Callable, Sequence
from pathlib import Path

import highdicom
import numpy as np

from breastcad.errors import InputError
from breastcad.image import Image
from breastcad.io.checks import decoding

_NEAREST_SLICE = 0.5
"""Of a step. The frames of a second slab lie between the steps of the first."""


def read_segment(path: Path, choose: Callable[[Sequence[str]], int]) -> tuple[Image, float]:
    """The stored values of the segment whose name `choose` picks, and the least of them that is inside.

    That of a mammogram has no place in space, and so no spacing.
    """
    with decoding(path):
        segmentation = highdicom.seg.segread(path)
        numbers = segmentation.segment_numbers
        number = numbers[choose([segmentation.get_segment_description(n).segment_label for n in numbers])]
        half = (segmentation.get("MaximumFractionalValue") or 1) / 2
        if segmentation.get_volume_geometry(atol=_NEAREST_SLICE) is not None:
            volume = segmentation.get_volume(segment_numbers=[number], rescale_fractional=False, atol=_NEAREST_SLICE)
            affine = volume.affine[:, [2, 1, 0, 3]]
            return Image(volume.array[..., 0], affine, "DICOM PixelSpacing", oriented=True), half
        sources = [uids[2] for uids in segmentation.get_source_image_uids()]
        if len(sources) != 1:
            raise InputError(f"{path} does not say where its slices lie; save the mask as NRRD.")
        pixels = segmentation.get_pixels_by_source_instance(
            sources,
            segment_numbers=[number],
            rescale_fractional=False,
            ignore_spatial_locations=True,
            assert_missing_frames_are_empty=True,
        )
        return Image(pixels[..., 0], np.eye(4)), half
