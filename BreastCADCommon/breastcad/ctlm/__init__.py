"""CTLMCAD: cut the blood-rich volume of a CT laser mammogram into objects, and score each for angiogenesis."""

from pathlib import Path

from breastcad.analyser import Analyser
from breastcad.ctlm.breast import coronal_axes
from breastcad.ctlm.features import FEATURES, MEASUREMENTS
from breastcad.ctlm.methods import COMPARISONS, METHODS
from breastcad.ctlm.pipeline import measure
from breastcad.ctlm.settings import CtlmSettings
from breastcad.modality import Modality

__all__ = ["MODALITY", "CtlmSettings", "analyse", "coronal_axes"]

MODALITY = Modality(
    name="ctlm",
    title="CT laser mammography",
    settings_type=CtlmSettings,
    features=FEATURES,
    measurements=MEASUREMENTS,
    outliners={"network-split": 1, "shape-split": 1, "centroid-split": 1},
    methods=METHODS,
    model_folder=Path(__file__).parent / "models",
    measure=measure,
    comparisons=COMPARISONS,
)
analyse = Analyser(MODALITY)
