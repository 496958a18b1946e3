"""The first three stages of a ConvNeXt-Tiny that was pretrained on ImageNet, for images of any grey scale."""

from collections.abc import Mapping

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "convnext_tiny.fb_in22k_ft_in1k"
WIDTHS = (96, 192, 384)
"""Channels at strides 4, 8 and 16."""
_CELL = 4

Weights = Mapping[str, Tensor]


class Normaliser(nn.Module):
    """Two channels that ignore gain and offset: the image against all its tissue, and against the tissue near by.

    It is part of each network, so that training and use cannot differ in it. Air and padding take no part.
    """

    def forward(self, image: Tensor, emphasis: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
        """Also how far each cell of 4 x 4 pixels is tissue. `emphasis` weighs those cells."""
        image = image - image.amin(dim=(2, 3), keepdim=True)
        image = image / (_total(image * image) / (_total(image) + 1e-12) + 1e-12)
        tissue = (-10 * functional.max_pool2d(-image, _CELL) - 1).clamp(0, 1)
        weights = (tissue + 1e-3) * emphasis
        weights = weights / _total(weights)
        image = image - _total(_cells(image) * weights)
        image = image / (_total(_cells(image.abs()) * weights) + 1e-4)
        share = _smoothed(tissue) + 1e-2
        detail = image - _pixels(_smoothed(_cells(image) * tissue) / share)
        detail = detail / _pixels(_smoothed(_cells(detail.abs()) * tissue) / share + 0.15)
        return 3 * torch.tanh(torch.cat([image, detail], dim=1) / 4), tissue


class Backbone(nn.Module):
    def __init__(self, channels: int, depth: int, drop_path: float) -> None:
        """`depth` is how many of the third stage's nine blocks to keep."""
        super().__init__()
        whole = timm.create_model(PRETRAINED, in_chans=channels, drop_path_rate=drop_path)
        self.stem, self.stages = whole.stem, whole.stages[:3]
        self.stages[2].blocks = self.stages[2].blocks[:depth]

    def start_from(self, weights: Weights) -> None:
        """The two grey channels share the colour channels' filters, and any further channel starts silent."""
        grey = weights["stem.0.weight"].sum(dim=1, keepdim=True) / 2
        stem = functional.pad(grey.repeat(1, 2, 1, 1), (0, 0, 0, 0, 0, self.stem[0].in_channels - 2))
        self.load_state_dict({name: weights[name] for name in self.state_dict()} | {"stem.0.weight": stem})

    def freeze(self, but_blocks: int) -> None:
        """Only so many of the last blocks learn from now on."""
        self.requires_grad_(False)
        self.stages[2].blocks[len(self.stages[2].blocks) - but_blocks :].requires_grad_(True)

    def forward(self, channels: Tensor) -> list[Tensor]:
        levels = [self.stem(channels.contiguous(memory_format=torch.channels_last))]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[1:]


def pretrained() -> Weights:
    return timm.create_model(PRETRAINED, pretrained=True).state_dict()


def distance_from_middle(side: int) -> Tensor:
    """`[1, 1, side, side]`, in half-widths."""
    steps = (torch.arange(side) + 0.5) * 2 / side - 1
    return torch.hypot(steps, steps[:, None])[None, None]


def _total(planes: Tensor) -> Tensor:
    return planes.sum(dim=(2, 3), keepdim=True)


def _cells(planes: Tensor) -> Tensor:
    return functional.avg_pool2d(planes, _CELL)


def _pixels(cells: Tensor) -> Tensor:
    return functional.interpolate(cells, scale_factor=_CELL, mode="bilinear")


def _smoothed(cells: Tensor) -> Tensor:
    for rows, columns in ((1, 13), (13, 1)) * 2:
        cells = functional.avg_pool2d(cells, (rows, columns), stride=1, padding=(rows // 2, columns // 2))
    return cells
