"""The training films and their masses, as tensors on one device. Positions are `(x, y)` in mm from a film's corner."""

import csv
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from training.mammo.folds import fold_of

from breastcad.mammo.network_layout import CLASSIFIER_OUTPUTS

Row = dict[str, str]

SMOOTHING = 0.03
"""How far each target is moved from 0 or 1, since no label is certain."""
_BOX = ("box_x0", "box_y0", "box_x1", "box_y1")
_ASSESSMENTS = {"2": 0.0, "3": 0.2, "4": 0.55, "5": 1.0}
_DDSM_TERMS = {
    "spiculated_margin": ("margins", {"SPICULATED"}),
    "indistinct_margin": ("margins", {"ILL_DEFINED", "MICROLOBULATED"}),
    "obscured_margin": ("margins", {"OBSCURED"}),
    "circumscribed_margin": ("margins", {"CIRCUMSCRIBED"}),
    "irregular_shape": ("shape", {"IRREGULAR", "ARCHITECTURAL_DISTORTION"}),
    "lobulated_shape": ("shape", {"LOBULATED"}),
    "oval_or_round_shape": ("shape", {"OVAL", "ROUND", "LYMPH_NODE"}),
    "architectural_distortion": ("shape", {"ARCHITECTURAL_DISTORTION"}),
}
_TISSUE_LEVEL = 12
_CLEARANCE_MM = 5.0


@dataclass(frozen=True)
class Points:
    film: Tensor
    position_mm: Tensor

    def __len__(self) -> int:
        return len(self.film)

    def __getitem__(self, rows: Tensor | slice) -> "Points":
        return Points(self.film[rows], self.position_mm[rows])

    def __add__(self, other: "Points") -> "Points":
        return Points(torch.cat([self.film, other.film]), torch.cat([self.position_mm, other.position_mm]))


@dataclass(frozen=True)
class Films:
    pixels: Tensor
    """`[film, 1, y, x]`, 8 bits."""
    spacing_mm: Tensor
    density: Tensor
    is_new: Tensor
    """Whether a film is one that the networks have not yet learned from."""
    masses: Points
    """Their centroids. The remaining tensors have a row for each."""
    masks: Tensor
    diameter_mm: Tensor
    """Of the disc of equal area."""
    targets: Tensor
    """A column for each of the classifier's outputs; NaN where the radiologist said nothing."""

    def draw(self, points: Points, count: int) -> Tensor:
        """Rows at random. However few the new films are, they get about two thirds of the draws."""
        new = self.is_new[points.film]
        return torch.multinomial(torch.where(new, 2 / new.sum(), 1 / (~new).sum()), count, replacement=True)

    def some(self, points: Points, count: int) -> Points:
        return points[self.draw(points, count)]

    def radii_from_masses(self, film: Tensor, positions_mm: Tensor) -> Tensor:
        """`[crop, mass, ...]`: how many radii each position lies from each mass on its film; spare slots are inf."""
        own = film[:, None] == self.masses.film
        present, rows = own.float().topk(min(8, len(self.masses)))
        flat = positions_mm.flatten(1, -2)
        distances = (flat[:, None] - self.masses.position_mm[rows][:, :, None]).norm(dim=-1)
        radii = distances / (self.diameter_mm[rows] / 2).clamp(min=_CLEARANCE_MM)[..., None]
        return radii.masked_fill(present[..., None] == 0, torch.inf).unflatten(2, positions_mm.shape[1:-1])

    def clear_of_masses(self, points: Points) -> Tensor:
        return self.radii_from_masses(points.film, points.position_mm[:, None]).flatten(1).amin(1) > 1.6

    def normal_points(self, per_film: int = 48) -> Points:
        """Places with no mass: mostly tissue, the brighter the likelier, and now and then air."""
        side = self.pixels.shape[-1] // 4
        levels = self.pixels[:, 0, 2::4, 2::4].flatten(1).float()
        cells = torch.multinomial(torch.where(levels > _TISSUE_LEVEL, levels + 100, 10), per_film)
        positions_mm = (torch.stack([cells % side, cells // side], dim=-1) * 4 + 2.5) * self.spacing_mm[:, None]
        film = torch.arange(len(cells), device=cells.device).repeat_interleave(per_film)
        points = Points(film, positions_mm.flatten(0, 1))
        return points[self.clear_of_masses(points)]


def load_films(table: Path, known: Collection[int], new: Collection[int], device: torch.device) -> Films:
    """Of the folds of patients that the networks know already, and of those that are new to them."""
    with table.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if fold_of(row["patient"]) in (*known, *new)]
    folder, tensor = table.parent, partial(torch.tensor, device=device)
    films = {row["image"]: row for row in rows}
    with ThreadPoolExecutor() as pool:
        pixels = np.stack(list(pool.map(lambda name: np.asarray(Image.open(folder / name)), films)))
        masks = np.stack(list(pool.map(partial(_mask, folder, pixels.shape[:0:-1]), rows)))
    spacing_mm = tensor([[float(size) for size in row["spacing_mm"].split()] for row in films.values()])
    film = tensor([list(films).index(row["image"]) for row in rows])
    profiles = [tensor(masks.sum(axis=axis, dtype=np.float32)) for axis in (1, 2)]
    areas = profiles[0].sum(dim=1)
    centroids = torch.stack([each @ (torch.arange(each.shape[1], device=device) + 0.5) / areas for each in profiles], 1)
    return Films(
        pixels=tensor(pixels)[:, None],
        spacing_mm=spacing_mm,
        density=tensor([float(row["density"]) for row in films.values()]),
        is_new=tensor([fold_of(row["patient"]) in new for row in films.values()]),
        masses=Points(film, centroids * spacing_mm[film]),
        masks=tensor(masks)[:, None],
        diameter_mm=2 * (areas * spacing_mm[film].prod(dim=1) / torch.pi).sqrt(),
        targets=tensor([_targets(row) for row in rows]),
    )


def _mask(folder: Path, size: tuple[int, int], row: Row) -> np.ndarray:
    """The official outline, or the ellipse in its box for the few masses that lack one."""
    if row["reference_mask"]:
        return np.asarray(Image.open(folder / row["reference_mask"])) > 0
    picture = Image.new("1", size)
    ImageDraw.Draw(picture).ellipse([float(row[key]) for key in _BOX], fill=1)
    return np.asarray(picture) > 0


def _targets(row: Row) -> list[float]:
    targets = {
        "malignant": float(row["label"] == "malignant"),
        "assessment": _ASSESSMENTS.get(row["birads"], np.nan),
        "mass": 1.0,
    }
    for term, (column, words) in _DDSM_TERMS.items():
        targets[term] = float(bool(words & set(row[column].split("-")))) if row[column] else np.nan
    return [SMOOTHING + (1 - 2 * SMOOTHING) * targets[name] for name in CLASSIFIER_OUTPUTS]
