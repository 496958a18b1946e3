"""Seeded DCE-MRI phantoms with known outlines and kinetics. They are drawn from geometry, and show no patient."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from breastcad.cases import SimulatedCase
from breastcad.findings import Request
from breastcad.image import Array, Image, Mask, Point, Region, Study, as_point
from breastcad.imaging.voxels import box_around, corner_of

TIMES_S = (0.0, 150.0, 450.0)
FIELD_MM = (320.0, 240.0, 140.0)
_FIELD_CENTRE_MM = (0.0, -10.0, 0.0)
NIPPLES_MM = {"R": (-75.0, -104.0, 0.0), "L": (75.0, -104.0, 0.0)}

# Each tissue's signal before contrast, then early and late.
_SIGNALS = {
    "air": (0, 0, 0),
    "fat": (70, 74, 76),
    "skin": (170, 200, 215),
    "gland": (160, 195, 225),
    "muscle": (135, 160, 165),
    "lung": (15, 22, 20),
    "heart": (140, 560, 400),
    "liver": (170, 340, 320),
    "vessel": (130, 480, 380),
    "nipple": (170, 370, 400),
}
_UNSUPPRESSED_FAT = (520, 524, 526)
_MASS_SIGNAL = 160.0
_SHELLS = 8
_NECROSIS = (140, 165, 190)


@dataclass(frozen=True)
class Mass:
    centre_mm: Point
    """In LPS."""
    radius_mm: float
    early_percent: float
    late_percent: float
    """How far its signal is above the pre-contrast one in each phase."""
    roughness: float = 0.0
    """The height of its lobes, as a share of the radius."""
    core: float = 0.0
    """The share of the radius that hardly enhances, which makes a rim."""
    fade: float = 0.0
    """The share of its signal, in every phase alike, that is lost from the centre to the edge."""


MASSES = (
    Mass((92.0, -52.0, 17.0), 11.0, early_percent=200, late_percent=130, roughness=0.22, core=0.4),
    Mass((-95.0, -58.0, -11.5), 6.0, early_percent=140, late_percent=200, fade=0.6),
)
"""A lobed, rim-enhancing mass that washes out in the left breast; a round, persistent one in the right."""


@dataclass(frozen=True, eq=False)
class Phantom:
    study: Study
    breast: Region
    lesions: tuple[Region, ...]
    """One for each mass."""
    tissues: dict[str, Region]


def make_phantom(
    masses: Sequence[Mass] = MASSES,
    *,
    spacing_mm: Point = (1.25, 1.25, 2.0),
    field_mm: Point = FIELD_MM,
    fat_suppressed: bool = True,
    noise: float = 7.0,
    seed: int = 0,
) -> Phantom:
    """An axial study of both breasts in three phases, with chest wall, heart, liver, vessels, skin and nipples."""
    random = np.random.default_rng(seed)
    image, (z, y, x) = _grid(_FIELD_CENTRE_MM, field_mm, spacing_mm)
    chest = y - (x / 20) ** 2 + 0.1 * z + 12
    dome = np.sqrt(((np.abs(x) - 75) / 56) ** 2 + ((y + 4) / 96) ** 2 + (z / 58) ** 2)
    trunk = (x / 152) ** 2 + ((y - 70) / 130) ** 2
    tissues = {"skin": (dome < 1) | ((chest > 0) & (trunk < 1))}
    tissues["fat"] = (dome < 0.97) | ((chest > 1.8) & (trunk < 0.97))
    breast = tissues["skin"] & (chest < 10) & (((np.abs(x) - 75) / 66) ** 2 + (z / 66) ** 2 < 1)
    strands = np.sin(x / 3.1 + 2 * np.sin(z / 7)) * np.sin(z / 3.7 + np.sin(y / 9)) + 0.5 * np.sin(y / 5 + x / 8)
    tissues["gland"] = (dome < 0.72 + 0.1 * strands) & (strands > 0.1) & (chest < -10)
    tissues["muscle"] = (chest > 10) & (trunk < 0.85)
    tissues["lung"] = (chest > 28) & (trunk < 0.7)
    tissues["liver"] = tissues["lung"] & (((x + 50) / 75) ** 2 + ((y - 70) / 60) ** 2 + ((z + 70) / 50) ** 2 < 1)
    tissues["heart"] = tissues["lung"] & (((x - 18) / 50) ** 2 + ((y - 55) / 38) ** 2 + (z / 45) ** 2 < 1)
    course = np.hypot(np.abs(x) - 52 + y / 9 - 5 * np.sin(y / 11), np.abs(z - 4) - 30 - y / 5)
    tissues["vessel"] = (course < 1.5) & (dome < 0.92) & (chest < 10)
    tissues["nipple"] = (np.abs(x) - 75) ** 2 + (y + 99) ** 2 + z**2 < 5**2

    labels = np.zeros(image.array.shape, dtype=np.uint8)
    for name, mask in tissues.items():
        labels[mask] = list(_SIGNALS).index(name)
    signals = _SIGNALS if fat_suppressed else _SIGNALS | {"fat": _UNSUPPRESSED_FAT}
    table: list[ArrayLike] = [*signals.values()]
    lesions = tuple(_draw(mass, image, labels, table, random) for mass in masses)
    regions = {name: Region.from_mask(labels == index) for index, name in enumerate(_SIGNALS) if index}
    coil = 1.15 - 0.5 / (1 + np.exp(-(y - 20) / 35))
    study = _scan(image, labels, table, coil, noise, random)
    return Phantom(study, Region.from_mask(breast | tissues["nipple"]), lesions, regions)


def demo_studies() -> list[tuple[Study, Request]]:
    return [(make_phantom().study, Request())]


def labelled_cases(count: int, seed: int = 0) -> Iterator[SimulatedCase]:
    """Small studies of one central mass each, with its outline and whether it was drawn to look malignant.

    Every second mass is malignant: larger, lobed, rim-enhancing and washing out, each more often than not.
    """
    random = np.random.default_rng(seed)
    for number in range(count):
        malignant = number % 2 == 1
        early = random.uniform(110, 200)
        mass = Mass(
            (0.0, 0.0, 0.0),
            random.uniform(4.5, 9) + 2.5 * malignant,
            early,
            early * (random.uniform(1.0, 1.5) - 0.4 * malignant),
            roughness=random.uniform(0, 0.12) + 0.1 * malignant,
            core=random.uniform(0.3, 0.55) * (random.random() < 0.1 + 0.6 * malignant),
            fade=random.uniform(0.1, 0.5) - 0.1 * malignant,
        )
        image, _ = _grid(mass.centre_mm, (41.0, 41.0, 34.0), (1.0, 1.0, 2.0))
        labels = np.zeros(image.array.shape, dtype=np.uint8)
        table: list[ArrayLike] = [_SIGNALS["fat"]]
        lesion = _draw(mass, image, labels, table, random)
        study = _scan(image, labels, table, np.ones(1), 7.0, random)
        yield SimulatedCase(number + 1, study, malignant, as_point(image.to_index(mass.centre_mm)), lesion)


def _grid(centre_mm: Point, field_mm: Point, spacing_mm: Point) -> tuple[Image, list[Array]]:
    """An empty axial image, and the z, y and x of its voxels in LPS."""
    size = np.round(np.divide(field_mm, spacing_mm)).astype(int)
    affine = np.diag([*spacing_mm, 1.0])
    affine[:3, 3] = centre_mm - (size - 1) / 2 * spacing_mm
    image = Image(np.zeros(size[::-1], dtype=np.uint8), affine, "phantom", oriented=True)
    return image, _positions_mm(image)


def _positions_mm(image: Image) -> list[Array]:
    indices: tuple[Array, ...] = np.indices(image.array.shape, sparse=True)
    return [
        (index * image.spacing_mm[2 - axis] + image.affine[2 - axis, 3]).astype(np.float32)
        for axis, index in enumerate(indices)
    ]


def _draw(mass: Mass, image: Image, labels: Array, table: list[ArrayLike], random: np.random.Generator) -> Region:
    """Add a mass to `labels`, and its signals to `table`."""
    box = box_around(image, as_point(image.to_index(mass.centre_mm)), 2 * mass.radius_mm)
    positions = np.stack(np.broadcast_arrays(*_positions_mm(image.crop(box))), axis=-1)
    offsets = (positions - mass.centre_mm[::-1]) / mass.radius_mm
    radii = np.linalg.norm(offsets, axis=-1)
    waves = np.sin(offsets / np.maximum(radii, 1e-6)[..., None] @ random.normal(0, 3, (3, 8)) + random.uniform(0, 7, 8))
    radii /= 1 + mass.roughness * np.tanh(waves.sum(axis=-1) / 2)
    lesion: Mask = radii < 1
    labels[box][lesion] = len(table) + (radii[lesion] * _SHELLS).astype(int)
    labels[box][radii < mass.core] = len(table) + _SHELLS
    signals = _MASS_SIGNAL * (1 + np.array([0, mass.early_percent, mass.late_percent]) / 100)
    table += [
        *(signals * (1 + mass.fade * (0.5 - (shell / (_SHELLS - 1)) ** 2)) for shell in range(_SHELLS)),
        _NECROSIS,
    ]
    return Region.from_mask(lesion, corner_of(box))


def _scan(
    image: Image,
    labels: Array,
    table: list[ArrayLike],
    coil: Array,
    noise: float,
    random: np.random.Generator,
) -> Study:
    """Each phase, slightly blurred, under the coil's sensitivity and with the noise of a magnitude image."""
    phases = []
    for signals in np.array(table, dtype=np.float32).T:
        signal = ndimage.gaussian_filter(signals[labels], 0.5) * coil
        real, imaginary = noise * random.standard_normal((2, *labels.shape), dtype=np.float32)
        phases.append(image.with_array(np.rint(np.hypot(signal + real, imaginary)).astype(np.int16)))
    return Study(tuple(phases), TIMES_S, timed_from_injection=True)
