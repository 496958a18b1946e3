"""MammoCAD: outline a clicked mammographic mass, measure it and score it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from breastcad import scoring
from breastcad.findings import Analysis, Request
from breastcad.image import Array, Image, Region, Study, as_point
from breastcad.mammo.methods import COMPARISONS, DEFAULT, PAPER
from breastcad.mammo.outlining import fit_outliner, ranking_examples
from breastcad.mammo.pipeline import FEATURES, MEASUREMENTS, measure
from breastcad.mammo.settings import MammoSettings
from breastcad.modality import Modality, OutlinerTraining
from breastcad.model import Model
from breastcad.model_file import load_model

__all__ = ["MODALITY", "MammoSettings", "analyse"]

MODALITY = Modality(
    name="mammo",
    title="Mammography",
    settings_type=MammoSettings,
    features=FEATURES,
    measurements=MEASUREMENTS,
    outliners={"polar": 1, "region-growing": 1},
    methods=(DEFAULT, PAPER),
    model_folder=Path(__file__).parent / "models",
    measure=measure,
    comparisons=COMPARISONS,
    outliner_training=OutlinerTraining(ranking_examples, fit_outliner, ("polar",)),
)


def analyse(
    image: Study | Image | Array,
    at: Sequence[float] | None = None,
    *,
    mask: Region | Array | None = None,
    spacing_mm: float | Sequence[float] | None = None,
    view: str | None = None,
    model: Model[MammoSettings] | str | Path | None = None,
) -> Analysis:
    """Score the mass at the pixel `at`, given as `(x, y)`, or the one that `mask` outlines.

    `model` is a loaded model, a model file or the name of a shipped one: "default" or "paper".
    """
    study = (
        image if isinstance(image, Study) else Study((image if isinstance(image, Image) else Image.from_array(image),))
    )
    if spacing_mm is not None:
        study = replace(study, phases=(study.image.with_spacing(spacing_mm),))
    if view is not None:
        study = replace(study, view=view.upper())
    request = Request(
        clicks=() if at is None else (as_point(at),),
        outlines=() if mask is None else (mask if isinstance(mask, Region) else Region.from_mask(mask),),
    )
    return scoring.analyse(MODALITY, study, request, load_model(MODALITY, model))
