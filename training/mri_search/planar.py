"""A trained U-Net as the same sums on a stack of planes, since ONNX Runtime's 2D convolutions are the faster."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval
from training.mri_search.network import UNet


class PlanarUNet(nn.Module):
    """Its activations are `[z, channel, y, x]`, and it takes one volume at a time."""

    def __init__(self, unet: UNet) -> None:
        super().__init__()
        self.first = _fused(unet.first)
        self.down = nn.ModuleList(nn.Sequential(*map(_fused, level.children())) for level in unet.down)
        self.narrow = nn.ModuleList(map(PlanarConvolution, unet.narrow))
        self.up = nn.ModuleList(map(_fused, unet.up))
        self.last = PlanarConvolution(unet.last)

    def forward(self, channels: Tensor) -> Tensor:
        _, _, z, y, x = channels.shape
        pairs = channels.reshape(2, z // 2, 2, y, x).transpose(0, 1).reshape(z // 2, 4, y, x)
        levels = [self.first(functional.pixel_unshuffle(pairs, 2))]
        for down in self.down:
            levels.append(down(levels[-1]))
        values = levels.pop()
        for narrow, up in reversed(list(zip(self.narrow, self.up, strict=True))):
            planes, skipped = functional.interpolate(narrow(values), scale_factor=2.0), levels.pop()
            values = up(skipped + torch.stack([planes, planes], 1).reshape(skipped.shape))
        pairs = functional.pixel_shuffle(self.last(values), 2)
        return pairs.reshape(z // 2, -1, 2, y, x).transpose(0, 1).reshape(1, -1, z, y, x)


class PlanarConvolution(nn.Module):
    """A 3D convolution with a kernel of side 1, of side 3, or of side and stride 2."""

    def __init__(self, convolution: nn.Module) -> None:
        super().__init__()
        assert isinstance(convolution, nn.Conv3d)
        self.side, self.bias = convolution.kernel_size[0], convolution.bias
        self.kernel = nn.Parameter(torch.cat(convolution.weight.detach().unbind(2), dim=1))

    def forward(self, values: Tensor) -> Tensor:
        """The planes that the kernel spans are laid side by side as channels."""
        if self.side == 2:
            _, channels, y, x = values.shape
            return functional.conv2d(values.reshape(-1, 2 * channels, y, x), self.kernel, self.bias, stride=2)
        if self.side == 3:
            padded = functional.pad(values, (0, 0, 0, 0, 0, 0, 1, 1))
            values = torch.cat([padded[:-2], values, padded[2:]], dim=1)
        return functional.conv2d(values, self.kernel, self.bias, padding=self.side // 2)


def _fused(block: nn.Module) -> nn.Module:
    convolution, norm, activation = block.children()
    assert isinstance(convolution, nn.Conv3d)
    assert isinstance(norm, nn.BatchNorm3d)
    return nn.Sequential(PlanarConvolution(fuse_conv_bn_eval(convolution, norm)), activation)
