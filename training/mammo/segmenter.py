"""The segmenter: the outline of the mass at the middle of a patch, and whether there is one at all."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from training.mammo.augmentation import cut_short, restyled
from training.mammo.backbone import WIDTHS, Backbone, Normaliser, distance_from_middle
from training.mammo.crops import Crops, log_uniform, scattered, uniform
from training.mammo.films import Films, Points
from training.mammo.optimisation import Schedule, mixed_precision, optimise
from training.mammo.pyramid import Pyramid, doubled

from breastcad.mammo.network_layout import PATCH_SIDE, SEGMENTER_SPACING_MM

DEPTH = 3


class Segmenter(nn.Module):
    OUTPUTS = ("inside", "mass")

    def __init__(self) -> None:
        super().__init__()
        self.normaliser = Normaliser()
        self.backbone = Backbone(3, DEPTH, drop_path=0.3)
        self.pyramid = Pyramid(WIDTHS, 64)
        self.narrowing = nn.Conv2d(64, 16, 1)
        self.edges = nn.Conv2d(3, 16, 6, stride=2, padding=2)
        self.inside = nn.Sequential(nn.GELU(), nn.Conv2d(16, 16, 3, padding=1), nn.GELU(), nn.Conv2d(16, 1, 1))
        self.mass = nn.Sequential(nn.LayerNorm(WIDTHS[2]), nn.Linear(WIDTHS[2], 1))
        self.click = nn.Buffer(3 * torch.exp(-distance_from_middle(PATCH_SIDE) / 0.25))
        self.emphasis = nn.Buffer(torch.exp(-0.5 * (distance_from_middle(PATCH_SIDE // 4) / 0.45) ** 2))
        self.middle = nn.Buffer((-0.5 * (distance_from_middle(PATCH_SIDE // 16) / 0.12) ** 2).flatten().softmax(0))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds for each pixel, and for the patch."""
        channels = torch.cat([self.normaliser(image, self.emphasis)[0], self.click.expand_as(image)], dim=1)
        with mixed_precision(image):
            levels = self.backbone(channels)
            inside = self.inside(doubled(self.narrowing(self.pyramid(levels))) + self.edges(channels))
            mass = self.mass((levels[2].flatten(2) * self.middle).sum(dim=2))
        return doubled(inside.float())[:, 0], mass.float()[:, 0]


def train_segmenter(segmenter: Segmenter, films: Films, false_marks: Points, schedule: Schedule) -> None:
    normal = films.normal_points()
    masses, others = schedule.masses, round(0.3 * schedule.masses)

    def loss_of_batch() -> Tensor:
        rows = films.draw(films.masses, masses)
        clicks = scattered(films.masses[rows], films.diameter_mm[rows] / 2 * uniform(rows, 0.05, 0.45))
        clicks += films.some(false_marks, others) + films.some(normal, others)
        enlarged = uniform(clicks.film, 0, 1) < 0.2
        zoom = torch.where(enlarged, log_uniform(enlarged, 1.3, 2.4), log_uniform(enlarged, 0.7, 1.3))
        crops = Crops.at_random_angles(films, clicks, PATCH_SIDE * SEGMENTER_SPACING_MM / zoom)
        images = restyled(crops.images(PATCH_SIDE), SEGMENTER_SPACING_MM)
        inside, mass = segmenter(cut_short(images, crops.on_film(PATCH_SIDE), nearest=0.3))
        on_masses = Crops(films, clicks[:masses], crops.axes_mm[:masses])
        outline_loss = _outline_loss(inside[:masses], on_masses.coverage(films.masks[rows], PATCH_SIDE)[:, 0])
        is_mass = (torch.arange(len(mass), device=mass.device) < masses).float()
        return outline_loss + 0.4 * functional.binary_cross_entropy_with_logits(mass, is_mass)

    optimise(segmenter, loss_of_batch, schedule)


def _outline_loss(inside: Tensor, truth: Tensor) -> Tensor:
    """Dice and cross-entropy, both relative to the mass's area."""
    chance, area = torch.sigmoid(inside), truth.sum(dim=(1, 2)) + 100
    dice = (2 * (chance * truth).sum(dim=(1, 2)) + 100) / (chance.sum(dim=(1, 2)) + area)
    entropy = functional.binary_cross_entropy_with_logits(inside, truth, reduction="none").sum(dim=(1, 2))
    return (1 - dice + 0.3 * torch.log1p(entropy / area)).mean()
