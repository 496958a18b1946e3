"""Breast MRI: from a contrast-enhanced study to ranked, scored lesions with their kinetics."""

from pathlib import Path

from breastcad.mri.confirmation import confirm
from breastcad.mri.declarations import BREAST_MEASUREMENTS, FEATURES, MEASUREMENTS
from breastcad.mri.followup import response
from breastcad.mri.followup.tracking import track
from breastcad.mri.methods import COMPARISONS, METHODS
from breastcad.mri.phases import Phases, choose_phases, subtraction
from breastcad.mri.settings import MriSettings
from breastcad.mri.stages import prepare
from breastcad.pipeline.modality import FollowUp, Modality, Presentation
from breastcad.scoring.analyser import Analyser

__all__ = ["MODALITY", "MriSettings", "Phases", "analyse", "choose_phases", "subtraction"]

MODALITY = Modality(
    name="mri",
    title="Breast MRI",
    settings_type=MriSettings,
    features=FEATURES,
    measurements=(*MEASUREMENTS, *response.MEASUREMENTS),
    image_measurements=(*BREAST_MEASUREMENTS, *response.VISIT_MEASUREMENTS),
    segmenters={"chan-vese": 1, "fcm": 1, "fcm-gvf": 1},
    methods=METHODS,
    model_folder=Path(__file__).with_name("models"),
    prepare=prepare,
    confirm=confirm,
    follow_up=FollowUp(track, response.compare, response.SHOWN),
    presentation=Presentation(procedure="MRIOfBreast"),
    comparisons=COMPARISONS,
)
analyse = Analyser(MODALITY)
