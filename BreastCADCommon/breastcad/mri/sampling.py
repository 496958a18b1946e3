"""How the networks see a study: in cubic voxels, and padded to a size that they can halve."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from breastcad import networks
from breastcad.image import Array, Image
from breastcad.imaging.resampling import linear_weights
from breastcad.imaging.voxels import voxel_mm

SLAB_MM = 48.0
"""A scan that is thinner than this, such as a single slice, is made as thick by repeating its outer slices."""
_AROUND_SLAB = 32
"""Empty voxels, half on either side, since the networks learned from slabs in an empty field."""


def isotropic(image: Image, spacing_mm: float) -> Image:
    """The image in cubic voxels, without aliasing. The new grid is centred on the old, so a flip changes nothing."""
    to_old, matrices = np.eye(4), []
    for axis, (length, old_mm) in enumerate(zip(image.array.shape, voxel_mm(image), strict=True)):
        step = spacing_mm / old_mm
        count = max(round(length / step), 1) if length > 1 else 1
        positions = (length - 1) / 2 + step * (np.arange(count) - (count - 1) / 2)
        to_old[2 - axis, [2 - axis, 3]] = step, positions[0]
        matrices.append(linear_weights(positions, np.arange(length), max(step, 1)))
    along_z, along_y, along_x = matrices
    # A slice at a time, so that no whole phase is ever held as floats.
    rows = csr_array(along_y)
    planes = np.stack([rows @ plane.astype(np.float32) @ along_x.T for plane in image.array])
    return replace(image, array=np.tensordot(along_z, planes, 1), affine=image.affine @ to_old)


def no_signal(coarse: Array) -> float:
    """The grey level of no signal: 0, unless the levels were shifted below it, as standardising them does."""
    return min(float(np.percentile(coarse[::2, ::2, ::2], 1)), 0)


def logits(weights: str, spacing_mm: float, multiple: int, **inputs: Array) -> Array:
    """A network's maps, on the grid of its inputs. It needs every side to be a `multiple`."""
    shape = np.array(next(iter(inputs.values())).shape)
    repeated = np.maximum(round(SLAB_MM / spacing_mm) - shape, 0)
    empty = -(shape + repeated) % multiple + _AROUND_SLAB * (repeated > 0)

    def padded(array: Array) -> Array:
        slab = np.pad(np.maximum(array, 0, dtype=np.float32), _either_side(repeated), mode="edge")
        return np.pad(slab, _either_side(empty))

    maps = networks.run(weights, **{name: padded(array) for name, array in inputs.items()})["logits"]
    starts = repeated // 2 + empty // 2
    z, y, x = map(slice, starts, starts + shape)
    return maps[..., z, y, x]


def _either_side(counts: Array) -> Array:
    return np.column_stack([counts // 2, counts - counts // 2])
