"""Squares cut from the films at any angle and scale, on the training device."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from training.mammo.films import Films, Points

_OVERSAMPLING = 2
"""Sampled this much finer and then averaged, so that a coarse crop is not aliased."""


def uniform(like: Tensor, low: float, high: float, *shape: int) -> Tensor:
    """A value, or an array of them, for each row of `like`."""
    return low + (high - low) * torch.rand(len(like), *shape, device=like.device)


def log_uniform(like: Tensor, low: float, high: float, *shape: int) -> Tensor:
    return low * (high / low) ** uniform(like, 0, 1, *shape)


def scattered(points: Points, deviation_mm: Tensor) -> Points:
    offsets = torch.randn_like(points.position_mm).clamp(-2, 2) * deviation_mm[:, None]
    return Points(points.film, points.position_mm + offsets)


@dataclass(frozen=True)
class Crops:
    films: Films
    centres: Points
    axes_mm: Tensor
    """`[crop, 2, 2]`: from a crop's own coordinates, -1 to 1, to millimetres on its film."""

    @classmethod
    def at_random_angles(cls, films: Films, centres: Points, width_mm: Tensor) -> "Crops":
        """Also mirrored half the time, and slightly stretched."""
        angle = uniform(width_mm, 0, 2 * torch.pi)
        rotation = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1).view(-1, 2, 2)
        scales = log_uniform(width_mm, 0.95, 1.05, 1, 2) * uniform(width_mm, -1, 1, 1, 2).sign()
        return cls(films, centres, rotation * scales * width_mm[:, None, None] / 2)

    def positions_mm(self, side: int) -> Tensor:
        """`[crop, y, x, 2]`."""
        steps = (torch.arange(side, device=self.axes_mm.device) + 0.5) * 2 / side - 1
        across, down = self.axes_mm[:, None, None].unbind(dim=-1)
        return self.centres.position_mm[:, None, None] + across * steps[:, None] + down * steps[:, None, None]

    def images(self, side: int) -> Tensor:
        """From 0 to 1, and 0 beyond the film."""
        return self._sample(self.films.pixels[self.centres.film], side, "bicubic").clamp(0, 255) / 255

    def coverage(self, masks: Tensor, side: int) -> Tensor:
        """The share of each pixel that each crop's mask, on its film's grid, covers."""
        return self._sample(masks, side, "bilinear")

    def on_film(self, side: int) -> Tensor:
        return (self._grid(side).abs().amax(dim=-1) < 1)[:, None]

    def _grid(self, side: int) -> Tensor:
        size_mm = self.films.spacing_mm[self.centres.film] * self.films.pixels.shape[-1]
        return self.positions_mm(side) * (2 / size_mm[:, None, None]) - 1

    def _sample(self, planes: Tensor, side: int, mode: str) -> Tensor:
        fine = functional.grid_sample(planes.float(), self._grid(side * _OVERSAMPLING), mode, align_corners=False)
        return functional.avg_pool2d(fine, _OVERSAMPLING)
