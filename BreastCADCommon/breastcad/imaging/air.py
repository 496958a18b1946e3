"""Clearing the air of what no scanner measured there: a fill value, burnt-in lettering, an offset.

The breast and its lesions are found by their brightness against the air, so each of these would hide or mimic them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Study
from breastcad.imaging.identity import BODY_LEVEL, sample

OFFSET_NOTE = "Took an offset off the grey levels, so that the air is at 0."

_FEWEST_SLICES, _FEWEST_STROKE_PIXELS = 8, 30
_THICKEST_STROKE = 9
"""In pixels, as a font is."""
_STEADY = 1.1
"""A stroke's brightest slice over its darkest. A straight vessel changes more."""
_LEAST_OFFSET = 0.05
"""Of the range of grey levels."""


def with_clear_air(study: Study) -> Study:
    study = _mended(study, _without_fill, "Set the padding, which lay below 0, to 0.")
    return _mended(study, _without_lettering, "Erased lettering that was burnt into the air.")


def without_offset(study: Study) -> Study:
    """Each phase loses its own, so they can no longer be compared."""
    return _mended(study, _from_zero, OFFSET_NOTE)


def _mended(study: Study, mend: Callable[[Array], Array | None], note: str) -> Study:
    arrays = [mend(phase.array) for phase in study.phases]
    if all(array is None for array in arrays):
        return study
    phases = (old if new is None else old.with_array(new) for old, new in zip(study.phases, arrays, strict=True))
    return replace(study, phases=tuple(phases), notes=(*study.notes, note))


def _without_fill(array: Array) -> Array | None:
    """A subtraction and a standardised image have many levels below 0, and padding has one, far below."""
    values = sample(array)
    below = values[values < 0]
    is_fill = below.size and below.min() == below.max() < -_LEAST_OFFSET * np.percentile(values, 99)
    return np.maximum(array, 0) if is_fill else None


def _without_lettering(array: Array) -> Array | None:
    """Lettering is thin, bright, apart from the body and the same in every slice. A slice's number stands beside it."""
    if len(array) < _FEWEST_SLICES:
        return None
    air, bright = np.percentile(sample(array), (10, 99))
    air_level, lasting = air + BODY_LEVEL * (bright - air), array.min(axis=0).astype(np.float32)
    strokes = lasting > (air + bright) / 2
    strokes[strokes] = array[:, strokes].max(axis=0) - air < _STEADY * (lasting[strokes] - air)
    if np.count_nonzero(strokes) >= _FEWEST_STROKE_PIXELS:
        lit = lasting > air_level
        body = ndimage.grey_opening(array.mean(axis=0), _THICKEST_STROKE) > air + (bright - air) / 4
        strokes &= ~ndimage.binary_propagation(body & lit, mask=lit)
    if np.count_nonzero(strokes) < _FEWEST_STROKE_PIXELS:
        return None
    on, beside = (ndimage.maximum_filter(strokes, width) for width in (3, 3 * _THICKEST_STROKE))
    behind = ndimage.grey_opening(array, _THICKEST_STROKE, axes=(1, 2))
    return np.where(on | (beside & (behind <= air_level)), behind, array)


def _from_zero(array: Array) -> Array | None:
    """A subtraction reaches far below 0 too, but its air does not."""
    darkest, air, bright = np.percentile(sample(array).astype(float), (0, 25, 99))
    is_shifted = min(abs(darkest), abs(air)) > _LEAST_OFFSET * (bright - air)
    return array.astype(np.float32) - array.min() if is_shifted else None
