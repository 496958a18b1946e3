"""CTLMCAD: cut the blood-rich volume of a CT laser mammogram into objects, and score each for angiogenesis."""

from pathlib import Path

from breastcad.ctlm.breast import coronal_axes
from breastcad.ctlm.confirmation import confirm
from breastcad.ctlm.features import FEATURES, MEASUREMENTS, unmeasured
from breastcad.ctlm.methods import COMPARISONS, METHODS
from breastcad.ctlm.settings import CtlmSettings
from breastcad.ctlm.stages import prepare
from breastcad.pipeline.modality import Modality, Presentation
from breastcad.scoring.analyser import Analyser

__all__ = ["MODALITY", "CtlmSettings", "analyse", "coronal_axes"]

MODALITY = Modality(
    name="ctlm",
    title="CT laser mammography",
    settings_type=CtlmSettings,
    features=FEATURES,
    measurements=MEASUREMENTS,
    segmenters={"network-split": 2, "shape-split": 1, "centroid-split": 1},
    methods=METHODS,
    model_folder=Path(__file__).parent / "models",
    prepare=prepare,
    confirm=confirm,
    unmeasured=unmeasured,
    presentation=Presentation(green=True),
    comparisons=COMPARISONS,
)
analyse = Analyser(MODALITY)
