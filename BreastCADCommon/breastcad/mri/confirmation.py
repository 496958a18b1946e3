"""The check that a study is a breast MRI whose phases can be compared, before anything is measured on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import UNKNOWN_SPACING, Image, Study
from breastcad.imaging.identity import names_other_organ, other_organ, require_modality
from breastcad.imaging.silhouette import Silhouette
from breastcad.mri.ordering import on_one_scale, one_sequence, time_order, with_phases
from breastcad.mri.phases import choose_phases
from breastcad.mri.signals import Signals, is_whole

VOXEL_RANGE_MM = (0.1, 15.0)
LARGEST_FIELD_MM = 1000.0
FINEST_SLICE_MM = 0.25
"""A single image with finer pixels is a mammogram."""

_CLEFT_MM = 20.0
_NO_ENHANCEMENT = "No phase enhances over the first, so the pre-contrast or the post-contrast phase is missing"


def confirm(study: Study, request: Request) -> tuple[Study, Request]:
    """The study with its phases of one sequence, on one scale and in time order, and the request to match.

    The user's `request.phases` count the phases as they were given.
    """
    require_modality(study, "a breast MRI", ("MR",))
    if study.image.spacing_source == UNKNOWN_SPACING:
        return study, request
    _require_mri_voxels(study.image)
    _require_breast(study)
    chosen = request.phases
    if chosen is not None:
        choose_phases(study, chosen)  # Refuses those that the study lacks.
    if len(chosen or study.phases) == 1:
        return study, request

    signals = Signals.of(study.phases)
    kept = _kept_phases(study, signals, chosen)
    if len(kept) < len(study.phases):
        left_out = _listed([index for index in range(len(study.phases)) if index not in kept])
        study = with_phases(study, kept, f"Left out image {left_out} (counted from 0): not of the dynamic sequence.")
        signals, chosen = signals.among(kept), chosen and tuple(map(kept.index, chosen))
    if len(kept) == 1:
        return study, request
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
    pre, early = signals.curve[list(chosen[:2])]
    if order != sorted(order) and order[0] in chosen[1:] and pre > signals.curve[order[0]] and early != pre:
        raise InputError(
            f"Phase {order[0]} is the one before contrast, and not phase {chosen[0]}; "
            "count the phases from 0 in the order given, or leave them to be found."
        )
    if order == sorted(order) and study.times_s is not None:
        return order
    named = iter(chosen)
    return [next(named) if index in chosen else index for index in order]


def _with_baseline(study: Study, signals: Signals, request: Request) -> Study:
    """Without one, a search finds nothing and kinetics are flat. A crop may just show nothing that enhances."""
    if request.phases or not is_whole(study.image) or signals.baseline_is_first:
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
    if spacing_mm.min() < finest or spacing_mm.max() > VOXEL_RANGE_MM[1] or field_mm > LARGEST_FIELD_MM:
        sizes = " x ".join(f"{size:.3g}" for size in spacing_mm)
        raise InputError(
            f"No breast MRI of this size has a spacing of {sizes} mm; check it, and that this is no mammogram."
        )


def _require_breast(study: Study) -> None:
    """Two breasts overrule a header that names another organ."""
    image = study.phases[-1]
    silhouette = Silhouette.from_above(image) if is_whole(image) else None
    if names_other_organ(study) and not (silhouette and silhouette.deepest_cleft_mm > _CLEFT_MM):
        raise other_organ(study)
    if silhouette and silhouette.is_oval and Silhouette.from_above(image, level=0.2).is_oval:
        raise InputError("The image shows an oval body with no breast, such as a head; give a breast MRI.")


def _listed(indices: Sequence[int]) -> str:
    return ", ".join(map(str, indices))
