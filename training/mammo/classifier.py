"""The classifier: a mass's BI-RADS terms and how malignant it looks, with a map of where it looked."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional
from training.mammo.augmentation import cut_short, restyled
from training.mammo.backbone import WIDTHS, Backbone, Normaliser, distance_from_middle
from training.mammo.crops import Crops, log_uniform, scattered
from training.mammo.films import SMOOTHING, Films, Points
from training.mammo.optimisation import Schedule, mixed_precision, optimise

from breastcad.mammo.network_layout import CLASSIFIER_OUTPUTS, FIELD_DIAMETERS, FIELD_MARGIN_MM, PATCH_SIDE, TERMS

DEPTH = 9
_USUAL_SPACING_MM = 0.22
_WEIGHTS = {"malignant": 1.0, "assessment": 1.0, "mass": 0.5} | dict.fromkeys(TERMS, 0.4)
_NORMAL_WEIGHTS = {"malignant": 0.3, "assessment": 0.3, "mass": 1.5}
"""Normal tissue counts as part of a benign mass, so that a mark or a click on it seldom scores high."""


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


def train_classifier(classifier: Classifier, films: Films, false_marks: Points, schedule: Schedule) -> None:
    """Each place is shown twice, at two angles and in two styles."""
    normal = films.normal_points()

    def loss_of_batch() -> Tensor:
        batch = Batch.drawn(films, false_marks, normal, schedule.masses)
        log_odds = batch.log_odds(classifier, batch.framed(), batch.framed())
        return batch.loss(log_odds, 0.25 * functional.smooth_l1_loss(*log_odds, reduction="none"))

    optimise(classifier, loss_of_batch, schedule)


def refine_classifier(classifier: Classifier, films: Films, false_marks: Points, schedule: Schedule) -> None:
    """Learns the new patients, and to answer alike whatever the style: both showings are now of one crop."""
    normal = films.normal_points()
    films = _with_own_answers(classifier, films)

    def loss_of_batch() -> Tensor:
        classifier.eval()  # Dropped blocks would make the showings disagree.
        batch = Batch.drawn(films, false_marks, normal, schedule.masses)
        crops = batch.framed()
        log_odds = batch.log_odds(classifier, crops, crops)
        # Relative to the spread between places, or the network could agree with itself by saying less.
        return batch.loss(log_odds, 3 * (log_odds[0] - log_odds[1]) ** 2 / (log_odds.mean(dim=0).var(dim=0) + 0.3))

    optimise(classifier, loss_of_batch, schedule)


@torch.no_grad()
def _with_own_answers(classifier: Classifier, films: Films) -> Films:
    """For the masses that it knows. More rounds on their labels would only make it too sure of itself."""
    targets = films.targets.clone()
    for rows in (~films.is_new[films.masses.film]).nonzero()[:, 0].split(8):
        crops = Crops.at_random_angles(films, films.masses[rows], _field_mm(films.diameter_mm[rows]))
        targets[rows] = classifier(crops.images(PATCH_SIDE))[0].sigmoid()
    return replace(films, targets=targets)


@dataclass(frozen=True)
class Batch:
    """Masses, and after them false marks and other normal tissue."""

    films: Films
    masses: Tensor
    """Their rows."""
    places: Points
    diameter_mm: Tensor

    @classmethod
    def drawn(cls, films: Films, false_marks: Points, normal: Points, masses: int) -> "Batch":
        others = films.some(false_marks, round(masses * 3 / 16)) + films.some(normal, round(masses / 8))
        # Normal tissue borrows the sizes of masses drawn at random.
        rows = films.draw(films.masses, masses + len(others))
        return cls(films, rows[:masses], films.masses[rows[:masses]] + others, films.diameter_mm[rows])

    def framed(self) -> Crops:
        """As by an outline that is somewhat off, and usually tighter than the generous official one."""
        width_mm = _field_mm(self.diameter_mm) * log_uniform(self.diameter_mm, 0.78, 1.2)
        return Crops.at_random_angles(self.films, scattered(self.places, 0.06 * self.diameter_mm + 0.3), width_mm)

    def log_odds(self, classifier: Classifier, *showings: Crops) -> Tensor:
        """`[showing, place, output]`, each in a style of its own."""
        images = [
            cut_short(restyled(crops.images(PATCH_SIDE), _USUAL_SPACING_MM), crops.on_film(PATCH_SIDE), nearest=0.5)
            for crops in showings
        ]
        return torch.stack([classifier(each)[0] for each in images])

    def loss(self, log_odds: Tensor, disagreement: Tensor) -> Tensor:
        masses, others = len(self.masses), len(self.places) - len(self.masses)
        weights = log_odds.new_tensor(
            [[_WEIGHTS[name] for name in CLASSIFIER_OUTPUTS]] * masses
            + [[_NORMAL_WEIGHTS.get(name, 0.03) for name in CLASSIFIER_OUTPUTS]] * others
        )
        targets = functional.pad(self.films.targets[self.masses], (0, 0, 0, others), value=SMOOTHING)
        errors = functional.binary_cross_entropy_with_logits(
            log_odds, targets.nan_to_num().expand_as(log_odds), reduction="none"
        )
        return ((errors.mean(dim=0) * targets.isfinite() + disagreement) * weights).sum() / masses


def _field_mm(diameter_mm: Tensor) -> Tensor:
    return FIELD_MARGIN_MM + FIELD_DIAMETERS * diameter_mm
