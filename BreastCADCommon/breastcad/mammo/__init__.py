"""MammoCAD: outline a clicked mammographic mass, measure it and score it."""

from pathlib import Path

from breastcad.mammo.confirmation import confirm
from breastcad.mammo.examination import BREAST_MEASUREMENTS, link, location
from breastcad.mammo.masses import FEATURES, MEASUREMENTS, SEGMENTERS
from breastcad.mammo.methods import CLASSIC, COMPARISONS, DEFAULT, PAPER
from breastcad.mammo.segmentation.polar_training import fit_segmenter, ranking_examples
from breastcad.mammo.settings import MammoSettings
from breastcad.mammo.stages import prepare
from breastcad.pipeline.modality import Modality, Presentation, SegmenterTraining
from breastcad.scoring.analyser import Analyser

__all__ = ["MODALITY", "MammoSettings", "analyse"]

MODALITY = Modality(
    name="mammo",
    title="Mammography",
    settings_type=MammoSettings,
    features=FEATURES,
    measurements=(*MEASUREMENTS, *location.MEASUREMENTS),
    image_measurements=BREAST_MEASUREMENTS,
    segmenters=SEGMENTERS,
    methods=(DEFAULT, CLASSIC, PAPER),
    model_folder=Path(__file__).parent / "models",
    prepare=prepare,
    confirm=confirm,
    link=link,
    presentation=Presentation(as_stored=True, procedure="Mammography", finding_type="Mass"),
    comparisons=COMPARISONS,
    segmenter_training=SegmenterTraining(ranking_examples, fit_segmenter, ("polar",)),
)
analyse = Analyser(MODALITY)
