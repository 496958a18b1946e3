"""Simulated mammograms for the demo, tutorials and tests. No model that we ship learns from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from breastcad.cases import SimulatedCase
from breastcad.findings import Request
from breastcad.image import Point, Region, Study
from breastcad.mammo.phantom.breast import PhantomView, phantom_view
from breastcad.mammo.phantom.mass import PhantomMass, mass_density
from breastcad.mammo.phantom.texture import SPACING_MM, exposed, grid_mm, parenchyma

__all__ = [
    "SPACING_MM",
    "PhantomCase",
    "PhantomMass",
    "PhantomView",
    "demo_examination",
    "demo_studies",
    "labelled_cases",
    "phantom_case",
    "phantom_view",
]


@dataclass(frozen=True, eq=False)
class PhantomCase:
    """One view of one mass, with its truth. Spiculated masses stand for the malignant ones."""

    study: Study
    click: Point
    outline: Region
    malignant: bool


def demo_examination() -> list[PhantomView]:
    """Left CC, left MLO, right CC and right MLO. The left breast holds a spiculated mass, and then a smooth one."""
    return [
        phantom_view("L", "CC", (PhantomMass((48, 62), 15, True), PhantomMass((42, 118), 13, False)), seed=0),
        phantom_view("L", "MLO", (PhantomMass((54, 78), 16, True), PhantomMass((46, 128), 13, False)), seed=1),
        phantom_view("R", "CC", seed=4),
        phantom_view("R", "MLO", seed=3),
    ]


def demo_studies() -> list[tuple[Study, Request]]:
    """The four views, to be searched."""
    return [(view.study, Request()) for view in demo_examination()]


def phantom_case(seed: int, malignant: bool, diameter_mm: float | None = None, view: str = "CC") -> PhantomCase:
    """A 64 mm square of tissue with a mass near its middle."""
    random = np.random.default_rng([seed, malignant, view == "CC"])
    x, y = grid_mm(64, 64)
    diameter_mm = diameter_mm or np.random.default_rng(seed).uniform(10, 20)
    mass = PhantomMass((random.uniform(29, 35), random.uniform(29, 35)), diameter_mm, malignant)
    density, inside = mass_density(x, y, mass, random)
    image = exposed(0.4 + parenchyma(x.shape, random) + density, random)
    return PhantomCase(Study((image,), side="L", view=view), mass.click, Region.from_mask(inside), malignant)


def labelled_cases(count: int, seed: int = 0) -> Iterator[SimulatedCase]:
    """Both views of one mass for each of `count` patients, every second one malignant."""
    for patient in range(1, count + 1):
        for view in ("CC", "MLO"):
            case = phantom_case(seed * 100_000 + patient, patient % 2 == 0, view=view)
            yield SimulatedCase(patient, case.study, case.malignant, case.click, case.outline)
