"""Breast MRI: from a contrast-enhanced study to ranked, scored lesions with their kinetics."""

from collections.abc import Sequence
from pathlib import Path

from breastcad import scoring
from breastcad.findings import Analysis, Request
from breastcad.image import Image, Region, Study, as_point
from breastcad.modality import Modality
from breastcad.model import Model
from breastcad.model_file import load_model
from breastcad.mri.declarations import FEATURES, MEASUREMENTS
from breastcad.mri.methods import COMPARISONS, METHODS
from breastcad.mri.phases import Phases, choose_phases, subtraction
from breastcad.mri.pipeline import measure
from breastcad.mri.settings import MriSettings

__all__ = ["MODALITY", "MriSettings", "Phases", "analyse", "choose_phases", "subtraction"]

MODALITY = Modality(
    name="mri",
    title="Breast MRI",
    settings_type=MriSettings,
    features=FEATURES,
    measurements=MEASUREMENTS,
    outliners={"chan-vese": 1, "fcm": 1, "fcm-gvf": 1},
    methods=METHODS,
    model_folder=Path(__file__).with_name("models"),
    measure=measure,
    comparisons=COMPARISONS,
)


def analyse(
    study: Study | Image,
    at: Sequence[float] | None = None,
    *,
    outline: Region | None = None,
    model: Model[MriSettings] | str | Path | None = None,
    phases: tuple[int, ...] | None = None,
    correct_motion: bool = False,
) -> Analysis:
    """Score the lesion `at` a point `(x, y, z)` or inside an `outline`; with neither, find the lesions first."""
    request = Request(
        clicks=() if at is None else (as_point(at),),
        outlines=() if outline is None else (outline,),
        phases=phases,
        correct_motion=correct_motion,
    )
    study = study if isinstance(study, Study) else Study((study,))
    return scoring.analyse(MODALITY, study, request, model if isinstance(model, Model) else load_model(MODALITY, model))
