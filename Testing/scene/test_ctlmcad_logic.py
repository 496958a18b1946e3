import numpy as np
import pytest

from breastcad import ctlm
from breastcad.ctlm.phantom import demo_studies
from breastcad.errors import InputError
from breastcad.image import Image, Region, Study
from breastcad_slicer.scene import jobs
from breastcad_slicer.scene.annotation import Outline
from breastcad_slicer.scene.geometry import RAS_TO_LPS, transformed
from breastcad_slicer.scene.picking import first_hit
from breastcad_slicer.scene.volumes import add_study
from CTLMCADLib.clock import ClockFace
from CTLMCADLib.logic import Facing, ctlm_review, facing_of, mark_of, merge, set_facing, split
from CTLMCADLib.pieces import pieces_of
from CTLMCADLib.self_test import check_phantom
from scene_helpers import block, saved_and_reopened

GRID = Image.from_array(np.zeros((20, 40, 40)), (1, 1, 2))


@pytest.fixture(scope="module")
def study():
    return demo_studies()[0][0]


def review_of(scene, study):
    review = ctlm_review(scene)
    review.set_volumes([add_study(scene, study, "study")])
    return review


def analysed(scene, study):
    review = review_of(scene, study)
    jobs.analysing(review).run()
    return review


def first(review):
    return jobs.result(review).analyses[0].findings[0]


def test_the_self_test_passes(scene):
    check_phantom(scene)


def test_pictures_are_scored_at_once_and_get_a_clock_position_after_the_last_answer(scene, study, tmp_path):
    expected = ctlm.analyse(study).findings[0]
    review = analysed(scene, Study((Image.from_array(study.image.array[::-1, :, ::-1], study.image.spacing_mm),)))
    (volume,) = review.state.volumes
    for facing in (Facing(), Facing(None, "nipple", True)):
        set_facing(volume, facing)
        assert first(review).score.value == pytest.approx(expected.score.value)
        assert "clock" not in first(review).measurements

    set_facing(volume, Facing(study.side, "nipple", True))
    again = ctlm_review(saved_and_reopened(scene, tmp_path))
    assert (first(again).measurements, first(again).origin) == (pytest.approx(expected.measurements), "search")
    assert facing_of(again.state.volumes[0]) == Facing(study.side, "nipple", True)


def test_the_threshold_changes_verdicts_and_another_dissociation_recuts_all_but_what_is_marked(scene, study):
    review = analysed(scene, study)
    scores = [each.score.value for each in review.findings.values()]
    review.state.update(threshold=scores[2])
    (analysis,) = jobs.result(review).analyses
    assert [each.score.value for each in analysis.findings] == scores
    assert [each.score.suspicious for each in analysis.findings[:4]] == [True, True, True, False]
    assert "user set the threshold" in analysis.notes[-1]

    review.state.update(dissociation_mm=2)
    direct = {each.region.voxel_count for each in ctlm.analyse(study, model=review.model).findings}
    marked = next(each for each in analysis.findings if each.region.voxel_count not in direct)
    review.remark(marked.id, mark="abnormal")
    jobs.analysing(review).run()
    kept, others = review.findings[marked.id], [it.region for it in review.findings.values() if it.id != marked.id]
    assert (kept.region, kept.origin, mark_of(kept)) == (marked.region, "search", "abnormal")
    assert {each.voxel_count for each in others} <= direct


def test_a_split_object_is_rescored_and_survives_another_analysis(scene, study):
    review = analysed(scene, study)
    whole, before = first(review), set(review.findings)
    with pytest.raises(InputError, match="one piece"):
        split(review, whole.id)
    cut = whole.region.mask.copy()
    cut[:, :, cut.shape[2] // 2] = False
    review.images[0].correct(whole.id, Region.from_mask(cut, whole.region.corner))

    split(review, whole.id)
    jobs.analysing(review).run()

    (other,) = (review.findings[key] for key in review.findings.keys() - before)
    assert review.findings[whole.id].region.voxel_count + other.region.voxel_count == cut.sum()
    assert other.score == ctlm.analyse(study, mask=other.region).findings[0].score


@pytest.mark.parametrize(
    ("marks", "merged"), [(("", "abnormal"), "abnormal"), (("normal", "normal"), "normal"), (("normal", ""), "")]
)
def test_the_mark_of_merged_objects(scene, study, marks, merged):
    review = review_of(scene, study)
    review.edit(review.images[0], {key: Outline(block(x, 70, 5, 5, 10, 3)) for key, x in (("a", 70), ("b", 73))})
    for key, mark in zip("ab", marks, strict=True):
        review.remark(key, mark=mark)
    merge(review, "a", "b")
    assert (list(review.findings), mark_of(review.current), review.current.region.voxel_count) == (["a"], merged, 120)


def test_crumbs_go_with_the_nearest_piece():
    mask = np.zeros((3, 5, 30), dtype=bool)
    mask[:, :, :4] = mask[:, :, 20:25] = mask[0, 0, 6] = True
    larger, smaller = pieces_of(Region(mask, (1, 2, 3)), GRID)
    assert (larger.voxel_count, larger.corner, smaller.voxel_count, smaller.corner) == (75, (1, 2, 23), 61, (1, 2, 3))


def test_a_ray_meets_the_nearer_object_from_either_end():
    regions = {"low": block(10, 10, 3, 3, 2, 2), "high": block(10, 10, 3, 3, 12, 2)}
    up = np.array([0, 0, 1.0])
    assert first_hit(GRID, regions, np.array([-11, -11, -99]), up) == "low"
    assert first_hit(GRID, regions, np.array([-11, -11, 99]), -up) == "high"
    assert first_hit(GRID, regions, np.array([-15, -11, -99]), up) is None


def test_every_object_lies_at_its_own_hour_of_the_dial(study):
    analysis = ctlm.analyse(study)
    clock = ClockFace.around(analysis.breast, study.image)
    assert clock.radius_mm == pytest.approx(65, abs=6)
    for finding in (each for each in analysis.findings if "clock" in each.measurements):
        to_dial = np.linalg.inv(clock.to_world) @ RAS_TO_LPS @ study.image.affine
        x, y, _ = transformed(to_dial, finding.region.centroid)
        assert (round(np.degrees(np.arctan2(x, y)) / 30) % 12 or 12) == finding.measurements["clock"]
