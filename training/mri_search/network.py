"""Two small 3D U-Nets. Each scales its own input, so that the exported files need only grey levels."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


class UNet(nn.Module):
    """From two channels to maps of logits. It works on blocks of 2 x 2 x 2 voxels, at an eighth of the cost."""

    def __init__(self, widths: tuple[int, ...], maps: int, prior_logit: float) -> None:
        super().__init__()
        self.first = _convolution(2 * 8, widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(
                _convolution(fine, coarse, halving=True), _convolution(coarse, coarse), _convolution(coarse, coarse)
            )
            for fine, coarse in pairwise(widths)
        )
        self.narrow = nn.ModuleList(nn.Conv3d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_convolution(width, width) for width in widths[:-1])
        self.last = nn.Conv3d(widths[0], 8 * maps, 1)
        assert self.last.bias is not None
        nn.init.constant_(self.last.bias, prior_logit)

    def forward(self, channels: Tensor) -> Tensor:
        count, _, z, y, x = channels.shape
        blocks = channels.reshape(count * 2, z // 2, 2, y // 2, 2, x // 2, 2).permute(0, 2, 4, 6, 1, 3, 5)
        values = blocks.reshape(count, 16, z // 2, y // 2, x // 2)
        levels = [self.first(values.contiguous(memory_format=torch.channels_last_3d) if self.training else values)]
        for down in self.down:
            levels.append(down(levels[-1]))
        values = levels.pop()
        for narrow, up in reversed(list(zip(self.narrow, self.up, strict=True))):
            skipped = levels.pop()
            values = up(skipped + functional.interpolate(narrow(values), scale_factor=2.0).to(skipped.dtype))
        blocks = self.last(values).reshape(-1, 2, 2, 2, z // 2, y // 2, x // 2)
        return blocks.permute(0, 4, 1, 5, 2, 6, 3).reshape(count, -1, z, y, x)


class BreastNetwork(nn.Module):
    """From a post-contrast phase in voxels of 3 mm, to the breast and to whether its fat was left unsuppressed."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet((16, 32, 48, 48), 2, -2.0)

    @staticmethod
    def channels(post: Tensor) -> Tensor:
        # The mean weighted by brightness is that of tissue, however much air or padding there is.
        relative = post * (post.sum() / (post.square().sum() + 1e-12))
        return torch.stack([torch.log(1 + 12 * relative) / 2, relative.clamp(max=3)])

    def forward(self, post: Tensor) -> Tensor:
        return self.unet(self.channels(post)[None])[0]


class LesionNetwork(nn.Module):
    """From the phases after and before contrast, which may be the same, and the breast, in voxels of 2 mm."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet((24, 32, 64), 1, -5.0)

    @staticmethod
    def channels(post: Tensor, pre: Tensor, breast: Tensor) -> Tensor:
        gain = breast.sum() / ((post * breast).sum() + 1e-12)
        uptake = gain * (post - pre)
        return torch.stack([torch.log(0.3 + gain * post) * 1.5, uptake.sign() * torch.log(1 + 2 * uptake.abs())])

    def forward(self, post: Tensor, pre: Tensor, breast: Tensor) -> Tensor:
        return self.unet(self.channels(post, pre, breast)[None])[0, 0]


def _convolution(inputs: int, outputs: int, halving: bool = False) -> nn.Module:
    size, stride, padding = (2, 2, 0) if halving else (3, 1, 1)
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm3d(outputs, momentum=0.03), nn.ReLU()
    )
