"""The classifier: a mass's BI-RADS terms and how malignant it looks, with a map of where it looked."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from training.mammo.augmentation import cut_short, restyled
from training.mammo.backbone import WIDTHS, Backbone, Normaliser, Weights, distance_from_middle
from training.mammo.crops import Crops, log_uniform, scattered
from training.mammo.films import Films, Points
from training.mammo.optimisation import Schedule, mixed_precision, optimise

from breastcad.mammo.network_layout import CLASSIFIER_OUTPUTS, FIELD_DIAMETERS, FIELD_MARGIN_MM, PATCH_SIDE, TERMS

DEPTH = 9
ON_MASSES, ON_FALSE_MARKS, ELSEWHERE = 32, 6, 4
"""Places in a batch. Each is shown twice."""
CONSISTENCY = 0.25
"""The weight of the disagreement between the two showings."""
NORMAL_AS_BENIGN = 0.3
"""What normal tissue counts for as a benign mass, so that a mark or a click on it seldom scores high."""
_USUAL_SPACING_MM = 0.22
_WEIGHTS = {"malignant": 1.0, "assessment": 1.0, "mass": 0.5} | dict.fromkeys(TERMS, 0.4)


class Classifier(nn.Module):
    OUTPUTS = ("log_odds", "attention")

    def __init__(self) -> None:
        super().__init__()
        self.normaliser = Normaliser()
        self.backbone = Backbone(2, DEPTH, drop_path=0.3)
        self.norm = nn.LayerNorm(WIDTHS[2])
        self.attention = nn.Linear(WIDTHS[2], 1)
        self.outputs = nn.Linear(WIDTHS[2], len(CLASSIFIER_OUTPUTS))
        nn.init.zeros_(self.attention.weight)
        nn.init.zeros_(self.outputs.weight)
        self.emphasis = nn.Buffer(torch.exp(-0.5 * (distance_from_middle(PATCH_SIDE // 4) / 0.55) ** 2))
        self.middle = nn.Buffer(-0.5 * (distance_from_middle(PATCH_SIDE // 16).flatten() / 0.4) ** 2)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Each output is the mean of the cells' own, weighted by `attention`, which sums to 1."""
        channels, _ = self.normaliser(image, self.emphasis)
        with mixed_precision(image):
            cells = self.backbone(channels)[2]
        cells = self.norm(cells.float().flatten(2).transpose(1, 2))
        attention = torch.softmax(self.attention(cells)[..., 0] + self.middle, dim=1)
        return self.outputs((cells * attention[..., None]).sum(dim=1)), attention.unflatten(1, (PATCH_SIDE // 16, -1))


def train_classifier(films: Films, false_marks: Points, pretrained: Weights, schedule: Schedule) -> Classifier:
    device = films.pixels.device
    classifier = Classifier()
    classifier.backbone.start_from(pretrained)
    classifier.to(device, memory_format=torch.channels_last)
    normal = films.normal_points()
    no_masses = ON_FALSE_MARKS + ELSEWHERE
    as_normal = {"malignant": NORMAL_AS_BENIGN, "assessment": NORMAL_AS_BENIGN, "mass": 1.5}
    weights = torch.tensor(
        [[_WEIGHTS[name] for name in CLASSIFIER_OUTPUTS]] * ON_MASSES
        + [[as_normal.get(name, 0.03) for name in CLASSIFIER_OUTPUTS]] * no_masses,
        device=device,
    )

    def loss_of_batch() -> Tensor:
        # Normal tissue borrows the sizes of masses drawn at random.
        rows = films.masses.draw(ON_MASSES + no_masses)
        places = films.masses[rows[:ON_MASSES]] + false_marks[false_marks.draw(ON_FALSE_MARKS)]
        places += normal[normal.draw(ELSEWHERE)]
        images = _shown(films, places + places, films.diameter_mm[rows].repeat(2))
        log_odds = classifier(images)[0].unflatten(0, (2, -1))
        targets = functional.pad(films.targets[rows[:ON_MASSES]], (0, 0, 0, no_masses))
        smoothed = (0.03 + 0.94 * targets.nan_to_num()).expand_as(log_odds)
        errors = functional.binary_cross_entropy_with_logits(log_odds, smoothed, reduction="none").mean(dim=0)
        disagreement = functional.smooth_l1_loss(log_odds[0], log_odds[1], reduction="none")
        return ((errors * targets.isfinite() + CONSISTENCY * disagreement) * weights).sum() / ON_MASSES

    optimise(classifier, loss_of_batch, schedule)
    return classifier


def _shown(films: Films, places: Points, diameter_mm: Tensor) -> Tensor:
    """Framed as by an outline that is somewhat off, and usually tighter than the generous official one."""
    width_mm = (FIELD_MARGIN_MM + FIELD_DIAMETERS * diameter_mm) * log_uniform(diameter_mm, 0.78, 1.2)
    crops = Crops.at_random_angles(films, scattered(places, 0.06 * diameter_mm + 0.3), width_mm)
    return cut_short(restyled(crops.images(PATCH_SIDE), _USUAL_SPACING_MM), crops.on_film(PATCH_SIDE), nearest=0.5)
