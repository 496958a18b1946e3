"""Simulated CTLM studies. No real ones are public, so the shipped models, the demo and the tests all use these.

>>> phantom = simulate(seed=1, forms=["ring"])
>>> phantom.study, phantom.lesions[0].region
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from breastcad.cases import SimulatedCase
from breastcad.ctlm.breast import coronal_axes
from breastcad.ctlm.simulator.breast import Axes, Breast, background, smooth_noise
from breastcad.ctlm.simulator.irregularities import Irregularities
from breastcad.ctlm.simulator.lesions import FORMS, Form, Solid, grow_lesion
from breastcad.ctlm.simulator.scanner import Optics, record
from breastcad.ctlm.simulator.variation import Variation
from breastcad.ctlm.simulator.vessels import grow_vessels, paint
from breastcad.findings import Request
from breastcad.image import Array, Box, Image, Point, Region, Study, as_point
from breastcad.imaging.voxels import corner_of

TRAINING = Variation()
IRREGULAR = Variation(
    trunk_count=(2, 12),
    trunk_radius_mm=(1.5, 5.5),
    branches_per_trunk=(0, 4),
    lesion_radius_mm=(4.5, 17),
    lesion_brightness=(0.5, 1.5),
    blur_mm=(0.5, 2.8),
    noise=(0, 0.07),
    irregularity_chance=0.35,
)
DEMO = Variation(
    breast_radius_mm=(62, 62),
    breast_length_mm=(88, 88),
    trunk_count=(7, 7),
    trunk_radius_mm=(3.2, 3.2),
    branches_per_trunk=(1.5, 1.5),
    tortuosity_mm=(3.5, 3.5),
    vein_count=(3, 3),
    wedge_brightness=(0.15, 0.15),
    tissue_brightness=(0.18, 0.18),
    unevenness=(0.15, 0.15),
    lesion_radius_mm=(8, 8),
    lesion_brightness=(0.9, 0.9),
    blur_mm=(1.3, 1.3),
    noise=(0.015, 0.015),
    pixel_mm=(0.8, 0.8),
    slice_mm=(2, 2),
)

_CANVAS_MM = 1.5


@dataclass(frozen=True, eq=False)
class Lesion:
    form: Form
    attached: bool
    """Whether it grows out of a vessel."""
    region: Region
    position: Point
    """A voxel well inside it."""


@dataclass(frozen=True, eq=False)
class CtlmPhantom:
    study: Study
    lesions: tuple[Lesion, ...]
    blood: Array
    """The vessels' and lesions' part of the image, free of background and noise."""


def simulate(seed: int | Sequence[int], forms: Sequence[Form] = (), variation: Variation = TRAINING) -> CtlmPhantom:
    """An 8-bit study with one lesion of each of `forms`, in slices from the chest wall to the nipple."""
    rng = np.random.default_rng(seed)
    irregularities = Irregularities.draw(rng.spawn(1)[0], variation.irregularity_chance)
    breast = Breast.draw(rng, variation)
    canvas = _axes(breast, _CANVAS_MM, _CANVAS_MM, margin_mm=6)
    pixel_mm, slice_mm = round(rng.uniform(*variation.pixel_mm), 2), round(rng.uniform(*variation.slice_mm), 1)
    scan = _axes(breast, slice_mm, pixel_mm, margin_mm=rng.uniform(5, 14))

    trunks, others = grow_vessels(rng, variation, irregularities, breast)
    overlap = float(np.clip(rng.uniform(-1.2, 0.7), 0, 1))
    blood = paint(trunks + others, canvas, overlap, irregularities.soft_walls)
    smallest_mm = 1.4 * (1 - irregularities.slightness) * max(trunk.radii_mm.max() for trunk in trunks)
    solids: list[Solid] = []
    for form in forms:
        radius_mm = max(float(np.interp(rng.beta(1, 2), (0, 1), variation.lesion_radius_mm)), smallest_mm)
        solids.append(grow_lesion(rng, form, radius_mm, irregularities, breast, trunks, solids))
        box, fill = _lesion_blood(rng, variation, irregularities, solids[-1], radius_mm, canvas)
        blood[box] = np.maximum(blood[box], fill) + overlap * np.minimum(blood[box], fill)

    inside = np.clip(breast.depth_mm(*canvas) / _CANVAS_MM + 0.5, 0, 1)
    optics = Optics(rng, variation, irregularities, canvas, scan)
    blood = optics(blood * inside)
    signal = blood + optics(background(rng, variation, irregularities, breast, canvas) * inside)
    pixels = record(rng, variation, irregularities, signal, breast, scan)
    image = Image.from_array(pixels).with_spacing((pixel_mm, pixel_mm, slice_mm), "simulated")
    study = Study((image.with_axes(coronal_axes("chest-wall")),), side="L" if rng.random() < 0.5 else "R")
    return CtlmPhantom(
        study, tuple(_lesion(form, solid, scan) for form, solid in zip(forms, solids, strict=True)), blood
    )


def cohort(count: int, seed: int, variation: Variation = TRAINING) -> Iterator[CtlmPhantom]:
    """Studies that by turns have one lesion and none. The forms take turns too."""
    for index in range(count):
        turn, normal = divmod(index, 2)
        yield simulate((seed, index), [] if normal else [FORMS[turn % len(FORMS)]], variation)


def labelled_cases(count: int, seed: int, variation: Variation = TRAINING) -> Iterator[SimulatedCase]:
    for patient, phantom in enumerate(cohort(count, seed, variation), start=1):
        reference = phantom.lesions[0].region if phantom.lesions else None
        yield SimulatedCase(patient, phantom.study, malignant=reference is not None, reference=reference)


def demo_studies() -> list[tuple[Study, Request]]:
    """One breast with a polypoid lesion on a vessel."""
    return [(simulate(3, ["polypoid"], DEMO).study, Request())]


def _axes(breast: Breast, slice_mm: float, pixel_mm: float, margin_mm: float) -> Axes:
    half = int((breast.radius_mm + margin_mm) / pixel_mm)
    across = np.arange(-half, half + 1, dtype=np.float32) * pixel_mm
    return np.ix_(np.arange(slice_mm / 2, breast.length_mm + margin_mm / 2, slice_mm, dtype=np.float32), across, across)


def _lesion_blood(
    rng: Generator, variation: Variation, irregularities: Irregularities, solid: Solid, radius_mm: float, canvas: Axes
) -> tuple[Box, Array]:
    edge_mm = max(rng.uniform(_CANVAS_MM, 3), irregularities.soft_walls * solid.semi_axes_mm[0].min())
    box, fill = solid.fill(canvas, edge_mm)
    brightness = rng.uniform(*variation.lesion_brightness) * np.interp(
        radius_mm, (5, 9), (1, 1 - irregularities.faintness)
    )
    return box, fill * (brightness * (1 + rng.uniform(0, 0.15) * smooth_noise(rng, canvas, 5)[box]))


def _lesion(form: Form, solid: Solid, scan: Axes) -> Lesion:
    box, fill = solid.fill(scan, edge_mm=1)
    region = Region.from_mask(fill > 0.5, corner_of(box))
    voxels = np.argwhere(region.mask) + region.corner
    places_mm = np.column_stack([axis.ravel()[indices] for axis, indices in zip(scan, voxels.T, strict=True)])
    nearest = voxels[np.linalg.norm(places_mm - solid.centres[0], axis=1).argmin()]
    return Lesion(form, solid.attached, region, as_point(nearest[::-1]))
