"""CTLMCAD: cut the blood-rich volume of a CT laser mammogram into objects, and score each for angiogenesis."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from breastcad import scoring
from breastcad.ctlm.breast import coronal_axes
from breastcad.ctlm.features import FEATURES, MEASUREMENTS
from breastcad.ctlm.methods import COMPARISONS, METHODS
from breastcad.ctlm.pipeline import measure
from breastcad.ctlm.settings import CtlmSettings
from breastcad.findings import Analysis, Request
from breastcad.image import Array, Image, Region, Study, as_point
from breastcad.modality import Modality
from breastcad.model import Model
from breastcad.model_file import load_model

__all__ = ["MODALITY", "CtlmSettings", "analyse", "coronal_axes"]

MODALITY = Modality(
    name="ctlm",
    title="CT laser mammography",
    settings_type=CtlmSettings,
    features=FEATURES,
    measurements=MEASUREMENTS,
    outliners={"shape-split": 1, "centroid-split": 1},
    methods=METHODS,
    model_folder=Path(__file__).parent / "models",
    measure=measure,
    comparisons=COMPARISONS,
)


def analyse(
    image: Study | Image | Array,
    at: Sequence[float] | None = None,
    *,
    mask: Region | Array | None = None,
    spacing_mm: Sequence[float] | None = None,
    model: Model[CtlmSettings] | str | Path | None = None,
) -> Analysis:
    """Score every object; or only the one at the voxel `at`, given as `(x, y, z)`, or the one that `mask` outlines.

    `model` is a loaded model, a model file or the name of a shipped one.
    """
    study = (
        image if isinstance(image, Study) else Study((image if isinstance(image, Image) else Image.from_array(image),))
    )
    if spacing_mm is not None:
        study = replace(study, phases=(study.image.with_spacing(spacing_mm),))
    request = Request(
        clicks=() if at is None else (as_point(at),),
        outlines=() if mask is None else (mask if isinstance(mask, Region) else Region.from_mask(mask),),
    )
    return scoring.analyse(MODALITY, study, request, load_model(MODALITY, model))
