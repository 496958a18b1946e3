"""Scenes that earlier releases saved open whole. The files in release/scenes are never made again."""

import json
from pathlib import Path

import pytest

from breastcad.report.rows import entries
from breastcad_slicer.scene import jobs
from BreastMRICADLib.visits import MriReview
from CTLMCADLib.logic import ctlm_review, mark_of
from MammoCADLib.logic import mammo_review
from scene_helpers import block, opened, saved_and_reopened

SCENES = Path(__file__).parents[1] / "release" / "scenes"
SAVED = json.loads((SCENES / "findings.json").read_text())
REVIEWS = {"MammoCAD": mammo_review, "BreastMRICAD": MriReview, "CTLMCAD": ctlm_review}


def review_of(module, version, scratch):
    review = REVIEWS[module](opened(SCENES / f"{module.lower()}-format-{version}.mrb", scratch))
    jobs.result(review)
    return review


def listed(review):
    return [
        {
            "image": entry.image_number,
            "lesion": finding.lesion,
            "origin": finding.origin,
            "voxels": finding.region.voxel_count,
            "confidence": finding.confidence,
            "score": finding.score.value,
            "suspicious": finding.score.suspicious,
            "fused_score": entry.fused_score,
        }
        for entry in entries(jobs.result(review))
        for finding in [entry.finding]
    ]


@pytest.mark.parametrize(
    ("module", "model", "selected", "dismissed"),
    [
        ("MammoCAD", "classic", "Lesion 1", 0),
        ("BreastMRICAD", "classic", "Finding 3", 1),
        ("CTLMCAD", "", "Finding 2", 1),
    ],
)
def test_a_scene_of_format_2_has_its_findings_and_scores(module, model, selected, dismissed, tmp_path):
    review = review_of(module, 2, tmp_path)
    assert listed(review) == [pytest.approx(row, abs=1e-4) for row in SAVED[module]]
    assert (review.state.choices.model, review.current.lesion, review.current.origin) == (model, selected, "outline")
    assert sum(len(image.annotation.dismissed) for image in review.images) == dismissed
    assert sorted(filter(None, map(mark_of, review.findings.values()))) == ["abnormal", "normal"] * (
        module == "CTLMCAD"
    )
    assert not review.history.past


def test_old_pairs_outlive_another_analysis_and_saving(tmp_path):
    review = review_of("MammoCAD", 2, tmp_path)
    jobs.analysing(review, search=False).run()
    again = mammo_review(saved_and_reopened(review.state.scene, tmp_path))
    assert listed(again) == [pytest.approx(row, abs=1e-4) for row in SAVED["MammoCAD"]]


def test_a_mammocad_scene_of_format_1(tmp_path):
    """It holds a 120 x 100 picture with one clicked and one drawn outline."""
    review = review_of("MammoCAD", 1, tmp_path)
    (image,) = review.images
    clicked, drawn = image.findings.values()
    assert (clicked.origin, clicked.click, clicked.lesion) == ("click", (60, 50, 0), "Lesion 1")
    assert (drawn.origin, drawn.lesion, drawn.region.box) == ("outline", "Lesion 2", block(10, 20, 25, 30).box)
    assert (image.study.side, image.study.view, image.study.image.spacing_mm[0]) == ("R", "MLO", pytest.approx(0.4))
    assert (review.state.choices.fusion, review.state.choices.model) == ("maximum", "paper")


def test_a_ctlmcad_scene_of_format_1_keeps_its_model_and_so_its_scores(tmp_path):
    review = review_of("CTLMCAD", 1, tmp_path)
    flagged = [each for each in review.findings.values() if each.score.suspicious]
    assert (review.state.choices.model, len(review.findings), list(map(mark_of, flagged))) == (
        "shape",
        25,
        ["abnormal", ""],
    )
    assert [each.score.value for each in flagged] == pytest.approx([0.9792, 0.3763], abs=0.005)
    review.choose_model("default")
    review.refresh()
    assert review.state.choices.model == "default"
