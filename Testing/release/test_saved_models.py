"""Models that a release saved score as they did then. Never regenerate these files: migrate the models instead."""

import json
from pathlib import Path

import pytest

from breastcad.modalities import modality_named
from breastcad.scoring.analyser import Analyser

FOLDER = Path(__file__).with_name("models")
SAVED = json.loads((FOLDER / "scores.json").read_text())


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved["model"])
def test_a_saved_model_gives_its_phantom_the_same_outline_and_score(saved):
    analyse = Analyser(modality_named(saved["modality"]))
    (finding,) = analyse(FOLDER / saved["image"], saved["click"], model=FOLDER / saved["model"]).findings
    # Processors round differently, which can move a voxel at the outline's edge.
    assert finding.region.voxel_count == pytest.approx(saved["voxels"], rel=0.01)
    assert (finding.score.low, finding.score.value, finding.score.high) == pytest.approx(saved["score"], abs=0.005)
