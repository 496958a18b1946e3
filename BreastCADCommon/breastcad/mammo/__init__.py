"""MammoCAD: outline a clicked mammographic mass, measure it and score it."""

from pathlib import Path

from breastcad.analyser import Analyser
from breastcad.mammo.methods import COMPARISONS, DEFAULT, PAPER
from breastcad.mammo.outliner_training import fit_outliner, ranking_examples
from breastcad.mammo.pipeline import FEATURES, MEASUREMENTS, measure
from breastcad.mammo.settings import MammoSettings
from breastcad.modality import Modality, OutlinerTraining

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
analyse = Analyser(MODALITY)
