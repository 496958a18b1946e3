"""The one path from a study to measured findings: phases, breast, outlines, features, location."""

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from breastcad.findings import Analysis, Finding, Progress, Request
from breastcad.image import EMPTY_REGION, Image, Point, Region, Study
from breastcad.mri.body import Body, find_body
from breastcad.mri.breast import find_breast
from breastcad.mri.detection import search
from breastcad.mri.grid import Turn
from breastcad.mri.kinetics import DELAYED_RULE, curve_map
from breastcad.mri.landmarks import Landmarks
from breastcad.mri.lesion import describe
from breastcad.mri.measurements import behind_wall_mm, location_of
from breastcad.mri.outline import is_enhancing_mass, outline_mass
from breastcad.mri.phases import Contrast, Phases, choose_phases
from breastcad.mri.settings import MriSettings

IN_CHEST_MM = 20.0
"""A click this far behind the chest wall is on the heart, lung or liver, even if the wall is somewhat misplaced."""
_NOTHING_THERE = "Nothing at this point enhances more than its surroundings; click inside a lesion."
_IN_CHEST = "This point lies behind the chest wall; click in the breast, or correct the breast's outline."
_FACINGS: WeakKeyDictionary[Region, dict[bytes, Turn]] = WeakKeyDictionary()


def measure(study: Study, request: Request, settings: MriSettings) -> Analysis:
    study.image.require_spacing()
    for click in request.clicks:
        study.image.require_inside(click)
    phases = choose_phases(study, request.phases)
    notes = _phase_notes(study, phases)
    if request.correct_motion and len(study.phases) > 1:
        from breastcad.mri.motion import correct_motion

        study = correct_motion(study, phases.early, _part(request.progress, 0, 0.6))
        request = replace(request, progress=_part(request.progress, 0.6, 1))
    contrast = phases.contrast(study)
    image = contrast.image

    request.progress(0, "Finding the breast")
    body = find_body(image) if request.breast is None or request.searches else None
    request.progress(0.1, "Finding the chest wall")
    breast = request.breast or (body and find_breast(body, image, settings.chest_wall))
    breast = breast if breast and breast.voxel_count else None
    turn = _facing(breast, image, body) if breast else Turn.to_patient(image)
    landmarks = Landmarks.of(breast, image, turn) if breast else None
    anatomy = landmarks if image.oriented else None
    if anatomy and turn != Turn.to_patient(image):
        notes.append("The breast does not face forwards as the file's directions have it, so no location is given.")
        anatomy = None

    outline = partial(outline_mass, contrast, outliner=settings.outliner)
    findings = []
    for click in request.clicks:
        request.progress(0.25, "Outlining")
        findings.append(_at_click(click, outline(click), contrast, anatomy))
    findings += [Finding(region, "outline") for region in request.outlines]
    if request.searches:
        notes += _search_notes(body, breast, phases)
        area = breast or Region(np.ones(image.array.shape, dtype=bool))
        known = [finding.region for finding in findings]
        found = search(contrast, area, landmarks, outline, known, _part(request.progress, 0.3, 0.8))
        findings += [Finding(region, "search", confidence=confidence) for region, confidence in found]

    measured = []
    for index, finding in enumerate(findings):
        request.progress(0.8 + 0.2 * index / len(findings), "Measuring")
        finding = describe(finding, study, phases, settings, request.detail)
        if finding.features or finding.origin != "search":
            measured.append(_located(finding, study, anatomy))
    regions = [finding.region for finding in measured if finding.region.voxel_count]
    maps = (curve_map(study, phases, regions),) if request.detail and regions and phases.late is not None else ()
    return Analysis(study, tuple(measured), image, phases.early, breast, maps, tuple(notes))


def _located(finding: Finding, study: Study, anatomy: Landmarks | None) -> Finding:
    if anatomy is None or not finding.region.voxel_count:
        return finding
    return replace(finding, measurements={**location_of(finding.region, study, anatomy), **finding.measurements})


def _facing(breast: Region, image: Image, body: Body | None) -> Turn:
    """The turn after which y runs from front to back. It is kept with the breast, to be at hand for each correction."""
    known, grid = _FACINGS.setdefault(breast, {}), image.affine.tobytes()
    if grid not in known:
        body = body or find_body(image)
        known[grid] = body.turn if body else Turn.to_patient(image)
    return known[grid]


def _at_click(click: Point, region: Region, contrast: Contrast, anatomy: Landmarks | None) -> Finding:
    if not is_enhancing_mass(region, click, contrast):
        problem = _NOTHING_THERE
    elif anatomy and behind_wall_mm(click, contrast.image, anatomy) > IN_CHEST_MM:
        problem = _IN_CHEST
    else:
        return Finding(region, "click", click)
    return Finding(EMPTY_REGION, "click", click, problem=problem)


def _phase_notes(study: Study, phases: Phases) -> list[str]:
    if phases.pre is None:
        return ["One post-contrast phase was analysed, so there are no kinetics."]
    used = f"Phases used, counted from 0: {phases}. The early phase is scored."
    if phases.late is None:
        return [used, "With one post-contrast phase, the only kinetic figure is the early enhancement."]
    return [used, f"Curve types follow the {DELAYED_RULE}. SER is a different test, and can disagree."]


def _search_notes(body: Body | None, breast: Region | None, phases: Phases) -> list[str]:
    if breast is None:
        return ["No breast was found against air, so the whole image was searched."]
    if body and phases.pre is None and not body.fat_suppressed:
        return ["Fat is not suppressed and there is no pre-contrast phase, so the search is likely to miss lesions."]
    return []


def _part(progress: Progress, start: float, stop: float) -> Progress:
    return lambda share, step: progress(start + share * (stop - start), step)
