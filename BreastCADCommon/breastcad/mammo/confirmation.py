"""The check that an image is a mammogram, and a positive, before anything is measured on it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from breastcad.errors import InputError, PolarityNeededError
from breastcad.findings import Request
from breastcad.image import UNKNOWN_SPACING, Array, Image, Point, Study
from breastcad.imaging.identity import inverted, names_other_organ, other_organ, require_modality
from breastcad.imaging.voxels import box_around, distance_from_mm
from breastcad.mammo.anatomy import find_anatomy
from breastcad.mammo.anatomy.overview import overview_of
from breastcad.mammo.polarity import grey_overview, positive_log_odds
from breastcad.mammo.recognition import foreign_sign
from breastcad.mammo.refusals import require_mammographic_pixels

CLEAR, LIKELY = 5.0, 2.5
"""Log-odds at which the polarity is beyond doubt, and at which it outweighs what was assumed."""

COARSEST_STACK_MM = 0.35
"""Tomosynthesis has pixels of about 0.1 mm."""

_WIDEST_CROP_MM = 120.0
_LEAST_AIR = 0.2
_CORE_MM, _RING_MM = 5.0, (12.0, 22.0)


def confirm(study: Study, request: Request) -> tuple[Study, Request]:
    """The study as a positive. Where that is in doubt, `PolarityNeededError` asks."""
    require_modality(study, "a mammogram", ("MG", "DX", "CR", "RG"))
    if study.modality != "MG" and (names_other_organ(study) or study.body_part in ("CHEST", "THORAX")):
        raise other_organ(study)
    if len(study.phases) > 1:
        raise InputError(f"A mammogram is one image, and this has {len(study.phases)} phases; give one view.")
    image = study.image
    if image.size[2] > 1 and image.spacing_source != UNKNOWN_SPACING and min(image.spacing_mm) > COARSEST_STACK_MM:
        raise InputError(
            f"The image is a volume with pixels of {min(image.spacing_mm):.2g} mm, as in MRI or CT, not a mammogram; "
            "check the file and its spacing."
        )
    if image.spacing_source == UNKNOWN_SPACING:
        return study, request
    require_mammographic_pixels(image)
    overview = grey_overview(image)
    log_odds = np.inf if study.polarity == "known" else positive_log_odds(overview)
    if log_odds < CLEAR:
        log_odds += 2 * CLEAR * (_air_vote(image) or _even_air_vote(overview, image))
    of_marks = CLEAR * _brightest_mark(image, request) if log_odds < LIKELY else 0.0
    is_negative = log_odds + max(of_marks, 0) < -(LIKELY if study.polarity == "disputed" else CLEAR)
    if study.modality != "MG" and study.view is None:
        _require_breast([overview, -overview] if is_negative else [overview], image, request)
    if is_negative:
        note = "The image is a negative, with dense tissue dark, so it was inverted."
        return replace(study, phases=(inverted(image),), polarity="known", notes=(*study.notes, note)), request
    if log_odds < LIKELY and (study.polarity == "disputed" or log_odds + of_marks < -LIKELY):
        raise PolarityNeededError(
            "The image may be a negative, with dense tissue dark, and shows too little to tell; "
            "give its polarity, positive or negative, with --polarity or a table's polarity column."
        )
    return study, request


def _require_breast(overviews: list[Array], image: Image, request: Request) -> None:
    is_marked_crop = not request.searches and _is_crop(image)
    for overview in overviews:
        if sign := foreign_sign(overview, may_be_one_mass=is_marked_crop):
            raise InputError(f"The image shows {sign}; if it is a mammogram all the same, give its view, such as CC.")


def _air_vote(image: Image) -> int:
    """1 if only the image shows a whole breast against dark air, and -1 if only its negative does."""
    small = overview_of(image)
    return _shows_breast_in_air(small) - _shows_breast_in_air(inverted(small))


def _even_air_vote(overview: Array, image: Image) -> int:
    """1 if much of it is evenly black, and -1 if evenly white. In a crop, that may be a mass which saturates."""
    if _is_crop(image):
        return 0
    black, white = (np.mean(overview == level) > _LEAST_AIR for level in (overview.min(), overview.max()))
    return int(black) - int(white)


def _is_crop(image: Image) -> bool:
    return bool(max(np.multiply(image.size, image.spacing_mm)[:2]) < _WIDEST_CROP_MM)


def _shows_breast_in_air(overview: Image) -> bool:
    """A negative's air or fat can have a body's shape too, but a true body is brighter and rougher than the rest."""
    if (anatomy := find_anatomy(overview)) is None:
        return False
    levels, body = overview.array[0], anatomy.tissue_on(overview)
    measures = levels, ndimage.morphological_gradient(levels, 3)
    return bool(body.all()) or all(np.median(each[body]) > np.median(each[~body]) for each in measures)


def _brightest_mark(image: Image, request: Request) -> float:
    """A mass that the user has marked is brighter than its surroundings in a positive."""
    marks = [*request.clicks, *(outline.centroid for outline in request.outlines if outline.voxel_count)]
    return max((_brightness(image, mark) for mark in marks), default=0.0)


def _brightness(image: Image, point: Point) -> float:
    """From -1, where a spot is darker than all that surrounds it, to 1."""
    box = (slice(round(point[2]), round(point[2]) + 1), *box_around(image, point, _RING_MM[1])[1:])
    values, distances_mm = image.array[box], distance_from_mm(point, box, image)
    core, ring = values[distances_mm < _CORE_MM], values[(distances_mm > _RING_MM[0]) & (distances_mm < _RING_MM[1])]
    if not (core.size and ring.size):
        return 0.0
    level = np.median(core)
    return float(np.mean(ring < level) - np.mean(ring > level))
