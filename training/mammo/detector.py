"""The detector: a heat map that peaks at each mass's centre, and the breast's density."""

import torch
from timm.layers import LayerNorm2d
from torch import Tensor, nn
from torch.nn import functional
from training.mammo.augmentation import restyled
from training.mammo.backbone import WIDTHS, Backbone, Normaliser
from training.mammo.crops import Crops, log_uniform, scattered, uniform
from training.mammo.films import Films, Points
from training.mammo.optimisation import Schedule, mixed_precision, optimise
from training.mammo.pyramid import Pyramid

from breastcad.mammo.network_layout import DETECTOR_SPACING_MM, DETECTOR_STRIDE

DEPTH = 9
SIDE = 320


class Detector(nn.Module):
    OUTPUTS = ("heat", "extent", "density")

    def __init__(self) -> None:
        super().__init__()
        self.normaliser = Normaliser()
        self.backbone = Backbone(2, DEPTH, drop_path=0.25)
        self.pyramid = Pyramid(WIDTHS[1:], 96)
        self.maps = nn.Conv2d(96, 2, 3, padding=1)
        self.density = nn.Sequential(LayerNorm2d(WIDTHS[2]), nn.Conv2d(WIDTHS[2], 2, 1))
        for layer, bias in ((self.maps, -4.0), (self.density[1], 0.0)):
            nn.init.normal_(layer.weight, std=0.003)
            nn.init.constant_(layer.bias, bias)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The log-odds that a cell is a mass's centre, and that it lies in a mass; and the density, 1 (a) to 4 (d)."""
        channels, tissue = self.normaliser(image)
        with mixed_precision(image):
            levels = self.backbone(channels)
            maps, votes = self.maps(self.pyramid(levels[1:])).float(), self.density(levels[2]).float()
        weights = torch.sigmoid(votes[:, 0]) * (functional.avg_pool2d(tissue, 4)[:, 0] + 1e-3)
        return maps[:, 0], maps[:, 1], 2.5 + (votes[:, 1] * weights).sum(dim=(1, 2)) / weights.sum(dim=(1, 2))


def train_detector(detector: Detector, films: Films, schedule: Schedule) -> None:
    normal = films.normal_points()
    in_a_mass = torch.zeros_like(films.pixels).index_add_(0, films.masses.film, films.masks.byte()) > 0
    cells = SIDE // DETECTOR_STRIDE

    def loss_of_batch() -> Tensor:
        centres = films.some(films.masses, schedule.masses) + films.some(normal, schedule.masses // 2)
        # Masses over 30 mm are rare on screening film and common in clinics, so some crops are much enlarged.
        enlarged = uniform(centres.film, 0, 1) < 0.15
        zoom = torch.where(enlarged, log_uniform(enlarged, 1.3, 2.2), log_uniform(enlarged, 0.75, 1.3))
        width_mm = SIDE * DETECTOR_SPACING_MM / zoom
        crops = Crops.at_random_angles(films, scattered(centres, 0.17 * width_mm), width_mm)
        heat, extent, density = detector(restyled(crops.images(SIDE), DETECTOR_SPACING_MM))
        inside = crops.coverage(in_a_mass[centres.film], cells)[:, 0]
        density_errors = functional.smooth_l1_loss(density, films.density[centres.film], reduction="none")
        radii = films.radii_from_masses(centres.film, crops.positions_mm(cells))
        return (
            _centre_loss(heat, radii, inside) / schedule.masses
            + 10 * functional.binary_cross_entropy_with_logits(extent, inside)
            + 0.5 * (density_errors * ~enlarged).mean()
        )

    optimise(detector, loss_of_batch, schedule)


def _centre_loss(heat: Tensor, radii: Tensor, inside: Tensor) -> Tensor:
    """A focal loss in which each mass counts once, whatever its size, and a cell near its centre is no false mark."""
    core = torch.exp(-0.5 * (radii / 0.3) ** 2)
    core = (core / (core.sum(dim=(2, 3), keepdim=True) + 0.05)).sum(dim=1)
    clear = ((radii.amin(dim=1) - 0.5) / 0.7).clamp(0, 1) ** 2 * (1 - 0.8 * inside)
    chance = torch.sigmoid(heat)
    missed, false = (1 - chance) ** 2 * functional.softplus(-heat), chance**2 * functional.softplus(heat)
    return (core * missed + 0.5 * clear * false).sum()


@torch.no_grad()
def false_marks(detector: Detector, films: Films, side: int, angles: int, per_search: int = 4) -> Points:
    """The strongest peaks away from any mass, in the middle `side` pixels of each new film, at several angles."""
    found = []
    cells = side // DETECTOR_STRIDE
    for film in films.is_new.nonzero()[:, 0].repeat(angles).split(8):
        middles = Points(film, films.spacing_mm[film] * films.pixels.shape[-1] / 2)
        width_mm = torch.full_like(film, side) * DETECTOR_SPACING_MM
        crops = Crops.at_random_angles(films, middles, width_mm)
        heat = detector(restyled(crops.images(side), DETECTOR_SPACING_MM))[0]
        peaks = heat.masked_fill(heat < functional.max_pool2d(heat, 5, stride=1, padding=2), -torch.inf)
        best = peaks.flatten(1).topk(per_search).indices
        positions_mm = crops.positions_mm(cells).flatten(1, 2).take_along_dim(best[..., None], dim=1)
        found.append(Points(film.repeat_interleave(best.shape[1]), positions_mm.flatten(0, 1)))
    marks = sum(found[1:], found[0])
    return marks[films.clear_of_masses(marks)]
