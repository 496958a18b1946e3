"""What shows that a picture with no header is no mammogram.

Each sign is something that no breast casts on a detector, whatever its processing. A picture with none of them passes,
since refusing a true mammogram would be the worse mistake.
"""

import numpy as np
import PIL.Image
from scipy import ndimage

from breastcad.image import Array, Mask
from breastcad.imaging.silhouette import fills_ellipse

_SIDE = 96
_AIR, _METAL = 0.06, 0.9
"""Of the range of grey levels. Implants, paddles and lettering are as white as metal."""
_LUNG_DEPTH, _FINGER_LINES, _EDGE_SHARE = 0.25, 0.05, 0.035
_CHEST_COLUMNS = ((0, 0.22), (0.15, 0.42), (0.4, 0.6), (0.58, 0.85), (0.78, 1))
"""Where to look for the wall, a lung, the mediastinum, the other lung and the other wall."""


def foreign_sign(overview: Array, may_be_one_mass: bool = False) -> str:
    """Such as "two lungs, as a chest X-ray does"; or the empty string.

    A mass on a plain ground has the silhouette of a section if it is smooth, and of a hand if it is spiculated.
    """
    if min(overview.shape) < _SIDE // 2 or (levels := _levels(overview)) is None:
        return ""
    if _lung_depth(levels) > _LUNG_DEPTH:
        return "two lungs, as a chest X-ray does"
    lit = ndimage.median_filter(levels > _AIR, 3)
    body = None if may_be_one_mass else _body_in_air(lit)
    if body is not None and body.mean() < 0.5 and max(_finger_lines(body), _finger_lines(body.T)) > _FINGER_LINES:
        return "fingers, as an X-ray of a hand does"
    if _has_two_breasts(lit) or (body is not None and _is_solid_oval(levels, body)):
        return "a body in cross-section, as a slice of MRI or CT does"
    return "sharp edges throughout, as a photograph does" if _edge_share(levels) > _EDGE_SHARE else ""


def _levels(overview: Array) -> Array | None:
    """From 0 to 1, on about `_SIDE` pixels squared."""
    columns, rows = np.maximum(np.array(overview.shape[::-1]) * _SIDE / np.sqrt(overview.size), 24).astype(int)
    small = np.asarray(PIL.Image.fromarray(overview).resize((columns, rows), PIL.Image.Resampling.BOX))
    low, high = np.percentile(small, (1, 99))
    return np.clip((small - low) / (high - low), 0, 1) if low < high else None


def _lung_depth(levels: Array) -> float:
    """How much darker two fields are than what lies between, beside and below them. 0 unless they mirror each other."""
    rows, columns = levels.shape
    band, below = (levels[round(top * rows) : round(end * rows)].mean(axis=0) for top, end in ((0.25, 0.5), (0.85, 1)))
    band = ndimage.uniform_filter1d(band, 5)
    wall, lung, middle, other_lung, other_wall = (
        slice(round(a * columns), round(b * columns)) for a, b in _CHEST_COLUMNS
    )
    depth = min(
        min(band[outside].max(), band[middle].max(), below[inside].mean()) - band[inside].min()
        for outside, inside in ((wall, lung), (other_wall, other_lung))
    )
    return float(depth) if depth > 0 and _symmetry(levels) > 0.5 else 0.0


def _symmetry(levels: Array) -> float:
    """The correlation with its mirror image, about the best upright line near the middle."""
    smooth = ndimage.uniform_filter(levels.astype(float), 5)
    smooth -= smooth.mean(axis=1, keepdims=True)
    reach = smooth.shape[1] // 8
    best = max(np.vdot(smooth, np.roll(smooth[:, ::-1], shift, 1)) for shift in range(-reach, reach))
    return float(best / (np.vdot(smooth, smooth) + 1e-9))


def _body_in_air(lit: Mask) -> Mask | None:
    """None unless it is one piece with a clean outline. A narrow window leaves fat black too, but ragged."""
    parts, _ = ndimage.label(ndimage.grey_opening(ndimage.binary_fill_holes(lit), 4))
    body = parts == np.bincount(parts[parts > 0], minlength=2)[1:].argmax() + 1
    return body if 0.15 < body.mean() < 0.9 and np.mean(lit & ~body) < 0.02 else None


def _finger_lines(body: Mask) -> float:
    """The share of rows that cross four parts or more."""
    return float(np.mean(np.count_nonzero(np.diff(body.astype(int), prepend=0) > 0, axis=1) >= 4))


def _has_two_breasts(lit: Mask) -> bool:
    """Whether two like peaks rise into clear air, with a cleft between them."""
    heights = (len(lit) - lit.argmax(axis=0)) * lit.any(axis=0) / len(lit)
    cleft = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]) - heights
    middle = np.array_split(np.arange(len(heights)), 5)[2]
    is_joined = heights[middle].min() > 0.15 and heights.max() < 0.97
    return bool(is_joined and cleft[middle].max() > 0.12 and _symmetry(np.maximum.accumulate(lit)) > 0.75)


def _is_solid_oval(levels: Array, body: Mask) -> bool:
    """A projection fades towards its edge, and a section does not."""
    inner = ndimage.binary_erosion(body, iterations=5)
    return fills_ellipse(body) and _symmetry(body) > 0.8 and levels[body & ~inner].mean() > 0.9 * levels[inner].mean()


def _edge_share(levels: Array) -> float:
    """Of steps between even areas, away from air and metal. Tissue overlaps, so it has ridges and slopes instead."""
    plain = ndimage.median_filter(levels, 5)
    step, spread = (ndimage.morphological_gradient(plain, size) for size in (3, 7))
    least = max(0.1, 2 * float(np.median(ndimage.morphological_gradient(levels, 3))))
    in_tissue = (ndimage.minimum_filter(plain, 7) > _AIR) & (ndimage.maximum_filter(levels, 5) < _METAL)
    return float(((step > least) & (step > 0.65 * spread) & in_tissue)[6:-6, 6:-6].mean())
