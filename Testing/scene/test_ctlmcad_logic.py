from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from breastcad import ctlm
from breastcad.ctlm.phantom import demo_studies
from breastcad.errors import InputError
from breastcad.image import Image, Region, Study
from breastcad.model_file import load_model
from breastcad_slicer.scene.geometry import RAS_TO_LPS, transformed
from breastcad_slicer.scene.picking import first_hit
from breastcad_slicer.scene.state import SavedState
from breastcad_slicer.scene.volumes import add_study
from CTLMCADLib.clock import ClockFace
from CTLMCADLib.logic import CtlmChoices, CtlmVolume, Facing
from CTLMCADLib.pieces import pieces_of
from CTLMCADLib.self_test import check_phantom
from scene_helpers import block, opened, saved_and_reopened

GRID = Image.from_array(np.zeros((20, 40, 40)), (1, 1, 2))


@pytest.fixture(scope="module")
def study():
    return demo_studies()[0][0]


@pytest.fixture(scope="module")
def model():
    return load_model(ctlm.MODALITY)


def analysed(scene, study, model):
    view = CtlmVolume(add_study(scene, study, "study"))
    view.keep(view.analysis_job(model).run())
    return view


def first(view, model):
    return next(iter(view.findings(model).items()))


def test_the_self_test_passes(scene):
    check_phantom(scene)


def test_a_scene_of_format_1_keeps_its_model_and_so_its_scores(tmp_path):
    state = SavedState(opened(Path(__file__).with_name("ctlmcad-format-1.mrb"), tmp_path), "CTLMCAD", CtlmChoices)
    assert state.choices == CtlmChoices("shape", threshold=0.35, front_to_back=True)
    view = CtlmVolume(state.node("Study"))
    findings = view.findings(state.choices.applied_to(load_model(ctlm.MODALITY, state.choices.model)))
    flagged = {key: finding.score.value for key, finding in findings.items() if finding.score.suspicious}
    assert (len(findings), [view.mark(key) for key in flagged]) == (25, ["abnormal", ""])
    assert list(flagged.values()) == pytest.approx([0.9792, 0.3763], abs=0.005)
    state.update(model="default")
    assert state.choices.model == "default"


def test_pictures_are_scored_at_once_and_get_a_clock_position_after_the_last_answer(scene, study, model):
    expected = ctlm.analyse(study).findings[0]
    pictures = Study((Image.from_array(study.image.array[::-1, :, ::-1], study.image.spacing_mm),))
    view = analysed(scene, pictures, model)
    for facing in (
        Facing(),
        Facing(None, "nipple", True),
        Facing(study.side, "nipple"),
        Facing(study.side, None, True),
    ):
        view.set_facing(facing)
        _, finding = first(view, model)
        assert finding.score.value == pytest.approx(expected.score.value)
        assert "clock" not in finding.measurements

    view.set_side(study.side)
    view.set_facing(replace(view.facing, first_slice="nipple"))
    _, finding = first(view, model)
    assert finding.measurements == pytest.approx(expected.measurements)
    assert finding.origin == "search"


def test_a_files_own_orientation_is_left_alone(scene, study):
    view = CtlmVolume(add_study(scene, replace(study, side=None), "study"))
    view.set_side("R")
    assert (view.facing, view.study.side, view.study.image.oriented) == (None, "R", True)
    assert view.study.image.has_grid_of(study.image)


def test_the_threshold_changes_verdicts_and_no_score(scene, study, model):
    view = analysed(scene, study, model)
    scores = [each.score.value for each in view.findings(model).values()]
    result = view.result(CtlmChoices(threshold=scores[2]).applied_to(model))
    assert [each.score.value for each in result.analyses[0].findings] == scores
    assert [each.score.suspicious for each in result.analyses[0].findings[:4]] == [True, True, True, False]


def test_another_dissociation_recuts_all_but_what_is_marked(scene, study, model):
    view, finer = analysed(scene, study, model), CtlmChoices(dissociation_mm=2).applied_to(model)
    direct = {each.region.voxel_count for each in ctlm.analyse(study, model=finer).findings}
    recut = [key for key in view.keys if view.outlines.region(key).voxel_count not in direct]
    marked, region = recut[0], view.outlines.region(recut[0])
    view.set_mark(marked, "abnormal")

    view.keep(view.analysis_job(finer).run())

    assert view.abnormal == [region]
    assert view.findings(finer)[marked].origin == "search"
    assert {view.outlines.region(key).voxel_count for key in view.keys if key != marked} <= direct
    assert not any(view.outlines.region(key).overlap(region) for key in view.keys if key != marked)


def test_a_split_object_is_rescored_and_survives_another_analysis(scene, study, model):
    view = analysed(scene, study, model)
    key, whole = first(view, model)
    count, cut = len(view.keys), whole.region.mask.copy()
    with pytest.raises(InputError, match="one piece"):
        view.split(key)
    cut[:, :, cut.shape[2] // 2] = False
    view.outlines.write(key, Region.from_mask(cut, whole.region.corner))

    (other,) = view.split(key)
    view.keep(view.analysis_job(model).run())

    findings = view.findings(model)
    assert len(findings) == count + 1
    assert findings[key].region.voxel_count + findings[other].region.voxel_count == cut.sum()
    assert findings[other].score == ctlm.analyse(study, mask=findings[other].region).findings[0].score


@pytest.mark.parametrize(
    ("marks", "merged"), [(("", "abnormal"), "abnormal"), (("normal", "normal"), "normal"), (("normal", ""), "")]
)
def test_the_mark_of_merged_objects(scene, study, marks, merged):
    view = CtlmVolume(add_study(scene, study, "study"))
    keys = [view.add_outline(block(x, 70, 5, 5, 10, 3)) for x in (70, 73)]
    for key, mark in zip(keys, marks, strict=True):
        view.set_mark(key, mark)
    view.merge(*keys)
    assert (view.keys, view.mark(keys[0]), view.outlines.region(keys[0]).voxel_count) == (keys[:1], merged, 8 * 5 * 3)


def test_a_reopened_scene_has_the_marks_the_answers_and_the_numbers(scene, study, model, tmp_path):
    view = analysed(scene, Study((Image.from_array(study.image.array, study.image.spacing_mm),)), model)
    view.set_facing(Facing("L", "chest-wall", True))
    key, finding = first(view, model)
    view.set_mark(key, "abnormal")

    reopened = saved_and_reopened(scene, tmp_path)
    again = CtlmVolume(reopened.GetFirstNodeByName("study"))

    assert (again.facing, again.mark(key)) == (view.facing, "abnormal")
    assert first(again, model)[1].measurements == pytest.approx(finding.measurements)
    assert first(again, model)[1].score.value == pytest.approx(finding.score.value)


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
