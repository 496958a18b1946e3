"""Results of a toy modality, which do not change when a real modality's features or models do."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Finding
from breastcad.image import Region, Study
from breastcad.learning.recipe import Recipe
from breastcad.modalities import modality_named
from breastcad.model import Card
from breastcad.model.training import fit_model
from breastcad.pipeline.method import Method
from breastcad.pipeline.modality import Modality
from breastcad.scoring import Result, score_analysis
from synthetic_samples import shifted_classes


@dataclass(frozen=True)
class Learned:
    weights: np.ndarray


@dataclass(frozen=True)
class ToySettings:
    outliner: str = "block"
    margin_mm: float = 2.0
    ranker: Learned | None = None


METHOD = Method("toy", "Two features.", ToySettings(ranker=Learned(np.ones(3))), Recipe(("f0", "f1")))
TOY = Modality(
    name="mri",
    title="Toy",
    settings_type=ToySettings,
    features=(
        Feature("f0", "Roughness", "shape", "", "How rough."),
        Feature("f1", "Blur", "margin", "mm", "How soft."),
    ),
    measurements=(
        Feature("diameter_mm", "Diameter", "size", "mm", "How long."),
        Feature("side", "Side", "place", "", "Which breast."),
    ),
    segmenters={"block": 1},
    methods=(METHOD,),
    model_folder=Path(),
    prepare=None,
)


@cache
def toy_model():
    return fit_model(TOY, METHOD, shifted_classes([2, 1], groups=["shape", "margin"]), Card("toy", "made-up numbers"))


def block(corner, shape=(1, 5, 8)):
    """A block less one corner, so that no flip or turn leaves it the same."""
    mask = np.ones(shape, bool)
    mask[0, 0, :2] = False
    return Region(mask, corner)


def finding(region, level=2.0, origin="click", **fields):
    """It is suspicious from a `level` of about 1."""
    defaults = {"features": {"f0": level, "f1": level / 2}, "measurements": {"diameter_mm": 12.5}}
    return Finding(region, origin, **defaults | {"lesion_id": fields.get("lesion", "")} | fields)


def analysis(study, *findings, **fields):
    study = study if isinstance(study, Study) else Study((study,))
    shown = study.phases[fields.get("shown_phase", 0)]
    return score_analysis(Analysis(study, findings, shown, **fields), toy_model())


def result(*analyses, modality="mri", **card):
    model = toy_model()
    real = modality_named(modality)
    toy = replace(TOY, name=modality, link=real.link, presentation=real.presentation)
    return Result(toy, replace(model, card=replace(model.card, **card)), analyses)
