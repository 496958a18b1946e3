"""A light decoder that brings a backbone's coarse features back to a finer stride."""

from collections.abc import Sequence

from timm.layers import LayerNorm2d
from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn
from torch.nn import functional


class Pyramid(nn.Module):
    def __init__(self, widths: Sequence[int], width: int) -> None:
        """`widths` are those of the levels to merge, from fine to coarse."""
        super().__init__()
        self.laterals = nn.ModuleList(nn.Sequential(LayerNorm2d(each), nn.Conv2d(each, width, 1)) for each in widths)
        self.blocks = nn.ModuleList(ConvNeXtBlock(width, mlp_ratio=2, ls_init_value=0.5) for _ in widths[1:])

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        *finer, merged = (lateral(level) for lateral, level in zip(self.laterals, levels, strict=True))
        for block, level in zip(self.blocks, reversed(finer), strict=True):
            merged = block(level + doubled(merged))
        return merged


def doubled(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2, mode="bilinear")
