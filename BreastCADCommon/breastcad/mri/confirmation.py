"""The check that a study is a breast MRI whose phases can be compared, before anything is measured on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import UNKNOWN_SPACING, Image, Study
from breastcad.imaging.air import with_clear_air, without_offset
from breastcad.imaging.identity import BODY_LEVEL, names_other_organ, other_organ, require_modality, sample
from breastcad.imaging.silhouette import Silhouette
from breastcad.mri.ordering import on_one_scale, one_sequence, time_order, with_phases
from breastcad.mri.phases import choose_phases
from breastcad.mri.signals import Signals, is_whole

VOXEL_RANGE_MM = (0.1, 15.0)
LARGEST_FIELD_MM = 1000.0
FINEST_SLICE_MM = 0.25
"""A single image with finer pixels is a mammogram."""

_CLEFT_MM = 20.0
_BRIGHT_LEVEL = 0.2
"""A breast can fade into an oval far from its coil, but not at two levels."""
_NEGATIVE_SKEW = 0.2
_NO_ENHANCEMENT = "No phase enhances over the first, so the pre-contrast or the post-contrast phase is missing"


def confirm(study: Study, request: Request) -> tuple[Study, Request]:
    """The study with its phases of one sequence, on one scale and in time order, and the request to match.

    The user's `request.phases` count the phases as they were given.
    """
    require_modality(study, "a breast MRI", ("MR",))
    if study.image.spacing_source == UNKNOWN_SPACING:
        return study, request
    _require_mri_voxels(study.image)
    if is_whole(study.image):
        study = with_clear_air(study)
    _require_breast(study)
    chosen = request.phases
    if chosen is not None:
        choose_phases(study, chosen)  # Refuses those that the study lacks.
    if len(chosen or study.phases) == 1:
        return _as_one_phase(study), request

    signals = Signals.of(study.phases)
    kept = _kept_phases(study, signals, chosen)
    if len(kept) < len(study.phases):
        left_out = _listed([index for index in range(len(study.phases)) if index not in kept])
        study = with_phases(study, kept, f"Left out image {left_out} (counted from 0): not of the dynamic sequence.")
        signals, chosen = signals.among(kept), chosen and tuple(map(kept.index, chosen))
    if len(kept) == 1:
        return _as_one_phase(study), request
    if (rescaled := on_one_scale(study, signals)) is not study:
        study, signals = rescaled, Signals.of(rescaled.phases)

    order = _order(study, signals, chosen)
    if order != sorted(order):
        study = with_phases(
            study, order, f"Put the phases in the order of their enhancement: {_listed(order)} as given."
        )
        signals, chosen = signals.among(order), chosen and tuple(map(order.index, chosen))
    request = replace(request, phases=chosen)
    return _with_baseline(study, signals, request), request


def _as_one_phase(study: Study) -> Study:
    """A crop has no air to show where 0 is."""
    return without_offset(study) if is_whole(study.image) else study


def _kept_phases(study: Study, signals: Signals, chosen: tuple[int, ...] | None) -> list[int]:
    """What the user has named stays."""
    if chosen is not None and len(chosen) == len(study.phases):
        return sorted(chosen)
    return sorted({*one_sequence(study, signals), *(chosen or ())})


def _order(study: Study, signals: Signals, chosen: tuple[int, ...] | None) -> list[int]:
    """The user's phases follow each other, in the places that the pixels give them."""
    order = time_order(study, signals)
    if chosen is None:
        return order
    unenhanced, moved = signals.unenhanced, order != sorted(order)
    if signals.has_clear_baseline and not unenhanced[chosen[0]] and (moved or unenhanced[list(chosen)].any()):
        raise InputError(
            f"Phase {unenhanced.argmax()} is the one before contrast, and not phase {chosen[0]}; "
            "count the phases from 0 in the order given, or leave them to be found."
        )
    if not moved and (study.times_s is not None or signals.baseline_is_first):
        return order
    named = iter(chosen)
    return [next(named) if index in chosen else index for index in order]


def _with_baseline(study: Study, signals: Signals, request: Request) -> Study:
    """Without one, a search finds nothing and kinetics are flat. A crop may just show nothing that enhances."""
    if request.phases or not signals.is_whole or signals.baseline_is_first:
        return study
    if request.searches:
        raise InputError(f"{_NO_ENHANCEMENT}; add it, or name one post-contrast phase with --phases.")
    problem = f"{_NO_ENHANCEMENT}, and there are no kinetics."
    return (
        study if study.grey_scale_problem else replace(study, grey_scale_problem=problem, notes=(*study.notes, problem))
    )


def _require_mri_voxels(image: Image) -> None:
    spacing_mm = np.array(image.spacing_mm)[np.array(image.size) > 1]
    finest = FINEST_SLICE_MM if image.size[2] == 1 else VOXEL_RANGE_MM[0]
    field_mm = max(np.multiply(image.size, image.spacing_mm))
    if np.any((spacing_mm < finest) | (spacing_mm > VOXEL_RANGE_MM[1])) or field_mm > LARGEST_FIELD_MM:
        sizes = " x ".join(f"{size:.3g}" for size in spacing_mm)
        raise InputError(
            f"No breast MRI of this size has a spacing of {sizes} mm; check it, and that this is no mammogram."
        )


def _require_breast(study: Study) -> None:
    """Two breasts overrule a header that names another organ."""
    image = study.phases[-1]
    if names_other_organ(study) and not (is_whole(image) and Silhouette.from_above(image).deepest_cleft_mm > _CLEFT_MM):
        raise other_organ(study)
    if not is_whole(image):
        return
    if _is_negative(image):
        raise InputError("The image is a negative, with bright air; give the MRI as the scanner wrote it.")
    # CTLM shows a breast from the front, with no chest.
    if np.abs(image.directions[:, 2]).argmax() == 1 and len(study.phases) == 1:
        image = replace(image, oriented=False)
    dim, bright = (Silhouette.from_above(image, level) for level in (BODY_LEVEL, _BRIGHT_LEVEL))
    if dim.is_oval and bright.is_oval:
        raise InputError(
            "The image shows an oval body and no breast on a chest, as a head or a CTLM study does; give a breast MRI."
        )
    if image.oriented and study.body_part != "BREAST" and dim.is_solid_trunk:
        raise InputError("The image shows a trunk with no breast and no lungs, as an abdomen does; give a breast MRI.")


def _is_negative(image: Image) -> bool:
    """Air and suppressed fat fill most of a whole study and its corners, and what enhances lies far beyond them."""
    darkest, middle, brightest = np.percentile(sample(image.array), (0.1, 50, 99.9))
    corners = image.array[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    return bool(brightest - min(middle, np.percentile(corners, 25)) < _NEGATIVE_SKEW * (middle - darkest))


def _listed(indices: Sequence[int]) -> str:
    return ", ".join(map(str, indices))
