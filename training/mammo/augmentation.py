"""Makes scanned film look as other scanners, and digital detectors' processing, would show the same breast.

Images are `[crop, 1, y, x]`, with air near 0 and the film's white at 1.
"""

import random

import torch
from torch import Tensor
from training.mammo.crops import log_uniform, uniform

_EACH = (1, 1, 1)


def restyled(images: Tensor, spacing_mm: float) -> Tensor:
    blurry = _blurred(images, random.uniform(0.15, 0.4) / spacing_mm)
    images = torch.lerp(images, blurry, _sometimes(images, 0.2, 0, 1))
    breast = (_blurred(images, 0.8 / spacing_mm) / uniform(images, 0.015, 0.07, *_EACH) * 3 - 2).clamp(0, 1)
    digital = uniform(images, 0, 1, *_EACH) < 0.5
    images = torch.where(digital, _equalised(images, breast, spacing_mm), images)
    images = _sharpened(_toned(images, breast), spacing_mm)
    images = images + _noise(images, breast, spacing_mm)
    images = torch.where(digital, _on_black(images, breast, spacing_mm), images)
    return _with_markers(images.clamp(min=0), breast, spacing_mm)


def cut_short(images: Tensor, on_film: Tensor, nearest: float) -> Tensor:
    """Some images end early, at least `nearest` half-widths from their middle. Beyond is black, or their darkest."""
    steps = torch.linspace(-1, 1, images.shape[-1], device=images.device)
    left, right, top, bottom = uniform(images, nearest, 1.5, 4, *_EACH).unbind(dim=1)
    inside = (steps > -left) & (steps < right) & (steps[:, None] > -top) & (steps[:, None] < bottom)
    known = on_film & (inside | (uniform(images, 0, 1, *_EACH) > 0.2))
    darkest = torch.where(known, images, images.max()).amin(dim=(2, 3), keepdim=True)
    return torch.where(known, images, darkest * (uniform(images, 0, 1, *_EACH) < 0.6))


def _equalised(images: Tensor, breast: Tensor, spacing_mm: float) -> Tensor:
    """Thickness equalisation: the thin rim is lifted to the level of fat, and broad shading is flattened."""
    mean = _mean(images, breast)
    near, far = (
        _blurred(images * breast, sigma) / (_blurred(breast, sigma) + 1e-3)
        for sigma in (random.uniform(2, 4) / spacing_mm, random.uniform(10, 20) / spacing_mm)
    )
    lift = (torch.minimum(mean, uniform(images, 0.2, 0.45, *_EACH)) - near).relu() * uniform(images, 0.5, 1, *_EACH)
    shading = (torch.maximum(far, near + lift).minimum(far + lift) - mean) * _sometimes(images, 0.6, 0, 0.7)
    return (images + (lift * (1 + 3 * (images - near)) - shading) * breast).clamp(min=0)


def _toned(images: Tensor, breast: Tensor) -> Tensor:
    """A gamma, an S-shaped curve, and sometimes a window that saturates."""
    images = (images + 1e-4) ** log_uniform(images, 0.55, 2.2, *_EACH)
    mean = _mean(images, breast)
    spread = _mean((images - mean).abs(), breast) + 1e-3
    middle, width = mean + spread * uniform(images, -1, 2.5, *_EACH), spread * uniform(images, 0.9, 3, *_EACH)
    curve = 4 * width * (torch.sigmoid((images - middle) / width) - torch.sigmoid(-middle / width))
    images = torch.lerp(images, curve, _sometimes(images, 0.5, 0, 1))
    ceiling = _mean(images, breast) + spread * uniform(images, 2.5, 30, *_EACH)
    return torch.minimum(images, ceiling)


def _sharpened(images: Tensor, spacing_mm: float) -> Tensor:
    fine, coarse = (_blurred(images, random.uniform(*mm) / spacing_mm) for mm in ((0.25, 0.9), (1.5, 5)))
    return (
        images + (images - fine) * _sometimes(images, 0.6, 0, 1.6) + (images - coarse) * _sometimes(images, 0.6, 0, 1.2)
    )


def _noise(images: Tensor, breast: Tensor, spacing_mm: float) -> Tensor:
    detail = _mean((images - _blurred(images, 0.6 / spacing_mm)).abs(), breast)
    grain = _blurred(torch.randn_like(images), random.uniform(0.3, 0.8))
    return grain / grain.std() * detail * _sometimes(images, 0.6, 0, 1.2)


def _on_black(images: Tensor, breast: Tensor, spacing_mm: float) -> Tensor:
    """Air becomes even, tissue may start far above it or sink into it, and the skin may show as a bright line."""
    shift = uniform(images, -0.5, 0.3, *_EACH) + _sometimes(images, 0.3, 0, 2.5)
    skin = (1 - _blurred(breast, 1.2 / spacing_mm)) * _sometimes(images, 0.6, 0, 2)
    return (images + _mean(images, breast) * (shift + skin)) * breast


def _with_markers(images: Tensor, breast: Tensor, spacing_mm: float) -> Tensor:
    """Metal beads and coarse calcifications. Beads are taped over palpable lumps, which must not give a mass away."""
    side = images.shape[-1]
    steps = torch.arange(side, device=images.device)
    mean = _mean(images, breast)
    white = images.amax(dim=(2, 3), keepdim=True) + 3 * _mean((images - mean).abs(), breast)
    for _ in range(2):
        x, y = uniform(images, 0.15 * side, 0.85 * side, 2, *_EACH).unbind(dim=1)
        disc = (uniform(images, 0.4, 1.6, *_EACH) / spacing_mm - torch.hypot(steps - x, steps[:, None] - y)).clamp(0, 1)
        images = torch.lerp(images, white, disc * _sometimes(images, 0.12, 0.5, 1))
    return images


def _sometimes(images: Tensor, chance: float, low: float, high: float) -> Tensor:
    """A strength for each image, which is otherwise 0."""
    return uniform(images, low, high, *_EACH) * (uniform(images, 0, 1, *_EACH) < chance)


def _mean(images: Tensor, weights: Tensor) -> Tensor:
    return (images * weights).sum(dim=(2, 3), keepdim=True) / (weights.sum(dim=(2, 3), keepdim=True) + 1)


def _blurred(images: Tensor, sigma: float) -> Tensor:
    """A Gaussian along each side, as a matrix product, whose cost does not depend on `sigma`."""
    steps = torch.arange(images.shape[-1], device=images.device)
    kernel = torch.softmax(-0.5 * ((steps[:, None] - steps) / sigma) ** 2, dim=1)
    return kernel @ images @ kernel.T
