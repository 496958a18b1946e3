"""Random numbers and random fields on the grid of a simulated study."""

import math
import random
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
VOXEL_MM = 2.0
SHAPE = (96, 144, 168)
_VARIANTS = 6

Sigma = tuple[float, float, float]


def chance(probability: float) -> bool:
    return random.random() < probability


def log_uniform(low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def ramp(values: Tensor, low: float, high: float) -> Tensor:
    """0 up to `low` and 1 from `high`, which may be the lesser."""
    return ((values - low) / (high - low)).clamp(0, 1)


@cache
def axes_mm() -> tuple[Tensor, ...]:
    """The z, y and x of the voxels from the middle of the grid, ready to broadcast."""
    lines = ((torch.arange(count, device=DEVICE) - (count - 1) / 2) * VOXEL_MM for count in SHAPE)
    return tuple(line.view([-1 if other == axis else 1 for other in range(3)]) for axis, line in enumerate(lines))


def noise(across_mm: float, along_mm: float | None = None) -> Tensor:
    """Smooth noise of unit variance. `along_mm` is its scale from front to back, if that is another."""
    return _moved(_noise((across_mm, along_mm or across_mm, across_mm), random.randrange(_VARIANTS)))


def sheets_mm(across_mm: float, along_mm: float) -> Tensor:
    """The distance from a random folded sheet. Two such sheets meet in winding lines."""
    return _moved(_sheets_mm((across_mm, along_mm, across_mm), random.randrange(_VARIANTS)))


def ellipsoid(centre_mm: Sigma, radii_mm: Sigma) -> Tensor:
    """0 at the centre and 1 on the surface."""
    z, y, x = (((axis - at) / radius) ** 2 for axis, at, radius in zip(axes_mm(), centre_mm, radii_mm, strict=True))
    return (z + y + x).sqrt()


def places(weights: Tensor, count: int) -> list[list[int]]:
    """Voxels `[z, y, x]` drawn in proportion to `weights`."""
    totals = weights.flatten().cumsum(0, dtype=torch.float64)
    drawn = torch.searchsorted(totals, torch.rand(count, device=DEVICE, dtype=torch.float64) * totals[-1])
    rows, columns = SHAPE[1:]
    return [[at // (rows * columns), at // columns % rows, at % columns] for at in drawn.tolist()]


def position_mm(place: list[int]) -> Sigma:
    z, y, x = ((at - (count - 1) / 2) * VOXEL_MM for at, count in zip(place, SHAPE, strict=True))
    return z, y, x


def blurred(values: Tensor, amounts: Sigma) -> Tensor:
    """Each voxel with a share of its two neighbours along each axis. A negative share sharpens."""
    for axis, amount in enumerate(amounts, -3):
        values = values.lerp((values.roll(1, axis) + values.roll(-1, axis)) / 2, amount)
    return values


def local_mean(values: Tensor, weights: Tensor, voxels: int) -> Tensor:
    """The weighted mean within about `voxels`, which tends to the overall mean where there is no weight."""
    overall = (values * weights).sum() / weights.sum()
    sums = functional.avg_pool3d(torch.stack([(values - overall) * weights, weights])[None], voxels // 2)
    for _ in range(2):
        sums = functional.avg_pool3d(sums, 3, 1, 1)
    excess, weight = functional.interpolate(sums, values.shape, mode="trilinear")[0]
    return overall + excess / (weight + 1e-3)


def depth_mm(mask: Tensor, voxel_mm: float) -> Tensor:
    """Roughly how far inside the mask each voxel lies, up to 20 voxels."""
    outside, depth = (~mask).float()[None], torch.zeros_like(mask, dtype=torch.float32)
    for step in range(20):
        depth += voxel_mm * (1 - outside[0])
        # Crosses and cubes in turn grow into nearly a ball.
        kernels = [(3, 3, 3)] if step % 3 == 1 else [(3, 1, 1), (1, 3, 1), (1, 1, 3)]
        grown = [functional.max_pool3d(outside, kernel, 1, [side // 2 for side in kernel]) for kernel in kernels]
        outside = torch.stack(grown).amax(0)
    return depth


def sampled(layers: Tensor, z: Tensor, y: Tensor, x: Tensor, padding: str = "zeros") -> Tensor:
    """Layers `[layer, z, y, x]` interpolated at positions that run from -1 to 1 across them."""
    grid = torch.stack(torch.broadcast_tensors(x, y, z), dim=-1)
    return functional.grid_sample(layers[None], grid[None], padding_mode=padding, align_corners=False)[0]


def _moved(field: Tensor) -> Tensor:
    return field.roll([random.randrange(count) for count in SHAPE], (0, 1, 2))


@cache
def _noise(sigma_mm: Sigma, variant: int) -> Tensor:
    z, y, x = (
        (torch.fft.fftfreq(count, VOXEL_MM, device=DEVICE).view(axis.shape) * sigma) ** 2
        for count, axis, sigma in zip(SHAPE, axes_mm(), sigma_mm, strict=True)
    )
    spectrum = torch.randn(SHAPE, dtype=torch.complex64, device=DEVICE) * torch.exp(-2 * math.pi**2 * (z + y + x))
    field = torch.fft.ifftn(spectrum).real
    return (field - field.mean()) / field.std()


@cache
def _sheets_mm(sigma_mm: Sigma, variant: int) -> Tensor:
    field = _noise(sigma_mm, variant)
    slopes = torch.stack([field.roll(1, axis) - field.roll(-1, axis) for axis in range(3)]) / (2 * VOXEL_MM)
    return field.abs() / slopes.square().sum(0).sqrt().clamp(min=1e-6)
