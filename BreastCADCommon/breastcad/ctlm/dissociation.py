"""The paper's way to cut the blood-rich volume into objects: follow each piece's centroid from slice to slice."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from breastcad.image import Mask, Region
from breastcad.imaging.voxels import corner_of

_WITHIN_SLICE = np.pad(np.ones((1, 3, 3), dtype=bool), ((1, 1), (0, 0), (0, 0)))
_SPECK_MM2 = 3.0


def dissociate(volume: Mask, spacing_mm: Sequence[float], distance_mm: float, min_volume_mm3: float) -> list[Region]:
    """Join the 2D pieces of neighbouring slices whose centroids are within `distance_mm`. The spacing is `[z, y, x]`.

    Specks are dropped first, since a trail of them would join objects that are far apart.
    """
    pieces, _ = ndimage.label(volume, _WITHIN_SLICE)
    inside = np.flatnonzero(volume)
    if inside.size == 0:
        return []
    piece = pieces.ravel()[inside] - 1
    sizes = np.bincount(piece)
    kept = np.flatnonzero(sizes * spacing_mm[1] * spacing_mm[2] >= _SPECK_MM2)
    z, y, x = (np.bincount(piece, index)[kept] / sizes[kept] for index in np.unravel_index(inside, volume.shape))
    centroids_mm = y * spacing_mm[1] + 1j * x * spacing_mm[2]

    links = [np.zeros((0, 2), dtype=int)]
    starts = np.searchsorted(z, np.arange(len(volume) + 1))  # Pieces are numbered slice by slice.
    for first, second, stop in zip(starts, starts[1:], starts[2:], strict=False):
        near = np.abs(centroids_mm[first:second, None] - centroids_mm[second:stop]) <= distance_mm
        links.append(np.argwhere(near) + np.array([first, second]))
    pairs = kept[np.concatenate(links)].T
    _, owner = connected_components(coo_array((np.ones(pairs.shape[1]), pairs), (len(sizes),) * 2), directed=False)

    large = np.bincount(owner, sizes) * np.prod(spacing_mm) >= min_volume_mm3
    pieces.ravel()[inside] = (np.cumsum(large) * large)[owner[piece]]
    return [
        Region.from_mask(pieces[box] == label, corner_of(box))
        for label, box in enumerate(ndimage.find_objects(pieces), start=1)
    ]
