"""The body on an overview: breast and muscle, without air, padding, film borders, labels and tape."""

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Box, Mask

_BORDER_MM = 12
"""The widest unexposed border of a film."""
_LEAST_AIR = 0.02
_MOST_UNEVEN_AIR = 0.03
"""Of the range of grey levels. Anything more uneven is dark tissue."""
_SKIN_LEVEL = 0.015
"""Of the way from air to the brightest tissue. The breast thins to nothing at the skin, so this is just above noise."""
_STRAND_GAP_MM = 5
_BODY_RADIUS_MM = 12.0
"""A disc of this radius fits everywhere in a breast, and nowhere in tape, lettering or a border."""
_SECOND_BREAST = 0.3
"""Of the first one's area. Labels and fog on real films have up to 0.16."""
_NIPPLE_RADIUS_MM = 2.5
_NIPPLE_HEIGHT_MM = 7.0


def exposed_box(values: Array) -> Box:
    """The rows and columns of the picture without the even padding round it."""
    tolerance = 1e-3 * np.ptp(values)
    rows, columns = (np.flatnonzero(np.ptp(values, axis=axis) > tolerance) for axis in (1, 0))
    if not rows.size or not columns.size:
        return slice(0, values.shape[0]), slice(0, values.shape[1])
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def above_air(values: Array) -> tuple[Array, float] | None:
    """The grey levels from 0 for air to 1 for the brightest tissue, and the level of the skin. None without air."""
    darkest, brightest = np.percentile(values, [2, 98])
    dark = values <= darkest + 0.2 * (brightest - darkest)
    samples = values[ndimage.minimum_filter(dark, 9)]
    if samples.size < _LEAST_AIR * values.size or brightest <= darkest:
        return None
    # Air is the commonest dark level: fat can be dark too, and a blacked-out name is darker.
    low, air, high = _densest_third(samples)
    unevenness = (high - low) / (brightest - air)
    if unevenness > _MOST_UNEVEN_AIR:
        return None
    return (values - air) / (brightest - air), _SKIN_LEVEL + 2 * unevenness


def _densest_third(samples: Array) -> tuple[float, float, float]:
    """The lowest, middle and highest value of the narrowest range that holds a third of the samples."""
    ordered, count = np.sort(samples), samples.size // 3
    start = int(np.argmin(ordered[count:] - ordered[: samples.size - count]))
    return float(ordered[start]), float(ordered[start + count // 2]), float(ordered[start + count])


def silhouette(levels: Array, skin_level: float) -> Mask:
    """The body, given the levels of `above_air`. It is empty unless just one thing has a breast's bulk."""
    shaded = levels > skin_level
    typical = float(np.median(levels[shaded]))
    solid = max(typical / 3, skin_level)
    inside = ~_borders(levels, shaded, typical)
    core = _largest(_opened(inside & (levels > solid), _BODY_RADIUS_MM))
    bright = inside & (levels > typical) & ~ndimage.maximum_filter(core, 2 * int(_NIPPLE_HEIGHT_MM) + 1)
    inside &= ~ndimage.maximum_filter(_labels(bright, ~shaded), 5)
    # Digital processing can leave fat as dark as air, but not the strands that cross it.
    bridged = ndimage.grey_closing(levels * inside, _STRAND_GAP_MM)
    bulk = _opened(_filled(bridged > solid), _BODY_RADIUS_MM)
    core = _largest(bulk)
    if not core.any() or _largest(bulk & ~core).sum() > _SECOND_BREAST * core.sum():
        return np.zeros_like(core)
    shaded = _filled(bridged > skin_level)
    body = _holding(_opened(shaded, _BODY_RADIUS_MM) | core, core)
    near = ndimage.distance_transform_edt(~body) <= _NIPPLE_HEIGHT_MM
    return _holding(body | near & _opened(shaded, _NIPPLE_RADIUS_MM), core)


def without_ledges(body: Mask) -> Mask:
    """Cut off what juts out along the top or bottom edge, as wide tape does. The chest wall must be at the left."""
    widths = (body * np.arange(1, body.shape[1] + 1)).max(axis=1)
    quarter = len(widths) // 4
    middle = quarter + int(widths[quarter : len(widths) - quarter].argmax())
    limits = widths.copy()
    for half in (limits[middle:], limits[middle::-1]):
        flare = np.arange(len(half))  # The skin never turns outwards again by more than 45 degrees.
        half[:] = np.minimum.accumulate(half - flare) + flare
    return body & (np.arange(body.shape[1]) < limits[:, None])


def _labels(bright: Mask, air: Mask) -> Mask:
    """The bright parts that rise straight out of the air. One may touch the skin, but tissue lies well inside it."""
    parts, count = ndimage.label(bright)
    rims = bright & ~ndimage.minimum_filter(bright, 3)
    lengths, in_air = (
        np.bincount(parts[each], minlength=count + 1) for each in (rims, rims & ndimage.maximum_filter(air, 5))
    )
    return (in_air > 0.3 * lengths)[parts]


def _borders(levels: Array, shaded: Mask, typical: float) -> Mask:
    """Strips along the edges that are white, or that run on where there should be air."""
    borders = np.zeros(levels.shape, dtype=bool)
    for turns in range(4):
        strip, lit = np.rot90(levels, turns)[:_BORDER_MM], np.rot90(shaded, turns)
        if len(lit) <= 2 * _BORDER_MM:
            continue
        air = ~lit[_BORDER_MM : 2 * _BORDER_MM].any(axis=0)
        is_border = np.percentile(strip, 20, axis=1) > 0.95
        if air.mean() > 0.3:
            is_border |= np.median(strip[:, air], axis=1) > typical
        np.rot90(borders, turns)[: np.flatnonzero(is_border).max(initial=-2) + 2] = True
    return borders


def _filled(mask: Mask) -> Mask:
    """Without holes. Air that only a thin border shuts in is no hole."""
    return mask | ndimage.binary_fill_holes(ndimage.grey_opening(mask, _BORDER_MM - 1))


def _opened(mask: Mask, radius_mm: float) -> Mask:
    """What a disc can reach inside the mask. The disc may hang over the picture's edge, as the body does."""
    centres = ndimage.distance_transform_edt(mask) > radius_mm
    return ndimage.distance_transform_edt(~centres) <= radius_mm if centres.any() else centres


def _largest(mask: Mask) -> Mask:
    return _holding(mask, mask)


def _holding(mask: Mask, core: Mask) -> Mask:
    """The connected part of the mask that holds most of the core."""
    parts, count = ndimage.label(mask)
    return mask & (parts == np.bincount(parts[core & mask], minlength=count + 1).argmax())
