"""A coarse copy of a mammogram, on which its anatomy is found."""

from dataclasses import replace

import numpy as np
import PIL.Image

from breastcad.image import Image

PIXEL_MM = 1.0
"""An overview's pixels are square and of this size, so that lengths in pixels are lengths in millimetres."""
_SAMPLE_MM = 0.3
"""Skipping finer pixels than these costs an overview nothing that it could show."""


def overview_of(image: Image) -> Image:
    """The first slice, averaged down to the overview's pixels, in the same place in physical space."""
    spacing_mm = np.array(image.spacing_mm[:2])
    across, down = steps = np.maximum(_SAMPLE_MM // spacing_mm, 1).astype(int)
    samples = PIL.Image.fromarray(image.array[0, ::down, ::across].astype(np.float32))
    width, height = size = np.maximum(np.round(samples.size * steps * spacing_mm / PIXEL_MM), 2).astype(int)
    scale = samples.size / size
    to_image = np.diag([*(scale * steps), 1.0, 1.0])
    to_image[:2, 3] = (scale - 1) / 2 * steps
    values = np.asarray(samples.resize((width, height), PIL.Image.Resampling.BOX))
    return replace(image, array=values[None], affine=image.affine @ to_image)
