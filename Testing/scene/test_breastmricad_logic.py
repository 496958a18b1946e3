"""Phases, motion correction and kinetics of a study in the scene."""

from dataclasses import replace

import numpy as np
import pytest

from breastcad import mri
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Image, Region, Study, as_point
from breastcad.mri.functional_volume import functional_volume
from breastcad.mri.kinetics import curve_map
from breastcad.mri.phantom import labelled_cases, make_phantom
from breastcad_slicer.scene import jobs, nodes_of_class
from breastcad_slicer.scene.geometry import index_to_world, to_index, to_world
from breastcad_slicer.scene.volumes import add_study, voxels
from BreastMRICADLib.ftv_boxes import COUNTED, OMITTED, add_box
from BreastMRICADLib.kinetics_map import KineticsMap
from BreastMRICADLib.logic import Analysed, DceVolume
from BreastMRICADLib.maps import map_source
from BreastMRICADLib.self_test import check_phantom
from BreastMRICADLib.visits import MriReview
from scene_helpers import block, put_under, saved_and_reopened

(CASE,) = labelled_cases(1)
CLICK = as_point(np.round(CASE.click))


def flat_study(*levels):
    return Study(tuple(Image.from_array(np.full((4, 6, 8), level, np.int16), (1, 1, 2)) for level in levels))


def view_of(scene, study):
    return DceVolume(add_study(scene, study, "Study"))


def test_the_self_test(scene):
    check_phantom(scene)


@pytest.mark.parametrize(
    ("count", "steps", "expected"),
    [
        (4, [("late", 2)], (0, 1, 2)),
        (3, [("pre", 2)], (2, 1, 0)),
        (2, [("early", 0)], (1, 0, None)),
        (3, [("late", None)], (0, 1, None)),
        (3, [("pre", None)], (None, 1, None)),
        (3, [("pre", None), ("pre", 1)], (1, 0, None)),
        (3, [("late", None), ("late", 1)], (0, 2, 1)),
        (3, [("late", None), ("late", 0)], (2, 1, 0)),
    ],
)
def test_choosing_a_phase_that_has_another_role_swaps_them(scene, count, steps, expected):
    view = view_of(scene, flat_study(10, *[30] * (count - 1)))
    for role, index in steps:
        view.set_phase(role, index)
    assert view.phases == mri.Phases(*expected)


def test_times_choose_the_phases_and_wrong_ones_change_nothing(scene):
    view = view_of(scene, flat_study(1, 2, 3, 4, 5))
    view.describe(times_s=(-30, 60, 160, 440, 700))
    assert view.phases == mri.Phases(0, 2, 3)
    with pytest.raises(InputError, match="do not fit 5 phase"):
        view.describe(times_s=(0, 1))
    assert view.study.times_s == (-30, 60, 160, 440, 700)


def test_axes_are_asked_of_a_picture_only(scene):
    assert view_of(scene, CASE.study).stated_axes is None
    view = view_of(scene, flat_study(1, 2))
    assert view.stated_axes == ""
    view.describe(axes="pil")
    assert (view.stated_axes, view.study.image.oriented) == ("PIL", True)


def subtracted(view, analysed=None):
    analysed = analysed or Analysed(view.study, view.phases, view.revision)
    assert not view.has_subtraction_of(analysed)
    view.keep_subtraction(analysed, analysed.subtracted())
    assert view.has_subtraction_of(analysed)
    return view.shown_node("subtraction")


def test_the_subtraction_follows_the_phases_and_the_transform(scene):
    view = view_of(scene, flat_study(10, 35, 25))
    assert np.unique(voxels(subtracted(view))) == 25
    assert view.shown_node("subtraction") is view.shown_node("subtraction")
    view.set_phase("early", 2)
    put_under(view.volume, np.diag([1, -1, -1, 1]))
    assert np.unique(voxels(subtracted(view))) == 15
    for shown in ("subtraction", "late"):
        assert index_to_world(view.shown_node(shown)) == pytest.approx(index_to_world(view.volume))
    assert len(nodes_of_class(scene, "vtkMRMLScalarVolumeNode")) == 4


def test_motion_is_corrected_as_by_the_command_unless_that_is_switched_off(scene, tmp_path):
    phantom = make_phantom(spacing_mm=(2.5, 2.5, 4), field_mm=(250, 200, 80), noise=3)
    pre, early, late = phantom.study.phases
    study = replace(phantom.study, phases=(pre.with_array(np.roll(pre.array, 2, axis=1)), early, late))
    view, review, request = view_of(scene, study), MriReview(scene), Request(outlines=phantom.lesions[:1])
    review.set_volumes([view.volume])
    jobs.adding(review, {review.images[0]: request}).run()
    corrected = mri.analyse(study, mask=phantom.lesions[0])
    assert review.current.curve == pytest.approx(corrected.findings[0].curve, rel=0.01)
    shown = subtracted(view, Analysed.of(review.images[0]))
    assert voxels(shown).sum() == pytest.approx(mri.subtraction(corrected.study).array.sum(), rel=0.01)
    assert corrected.study.phases[0] is not study.phases[0]

    view.set_motion_correction(False)
    (analysis,) = jobs.result(MriReview(saved_and_reopened(scene, tmp_path))).analyses
    assert (
        analysis.findings[0].curve
        == mri.analyse(study, mask=phantom.lesions[0], correct_motion=False).findings[0].curve
    )


def test_boxes_thresholds_and_terms_give_the_librarys_numbers(scene):
    view, review = view_of(scene, CASE.study), MriReview(scene)
    put_under(view.volume, np.diag([1, -1, 1, 1]))
    review.set_volumes([view.volume])
    jobs.adding(review, {review.images[0]: Request(clicks=(CLICK,))}).run()
    whole = review.current.features["ftv_mm3"]
    box, omitted = Region(np.ones((5, 9, 30), bool), (6, 16, 5)), Region(np.ones((17, 41, 18), bool), (0, 0, 0))
    add_box(view.volume, COUNTED, box.box)
    add_box(view.volume, OMITTED, omitted.box)
    review.state.update(ftv_pe_percent=90.0, mapped="ftv")
    review.remark(review.selected, mass_margin="spiculated")

    expected = functional_volume(CASE.study, view.phases, box, mri.MriSettings(ftv_pe_percent=90), [omitted])
    assert 0 < expected.volume_mm3 < whole
    (finding,) = jobs.result(review).analyses[0].findings
    assert finding.features["ftv_mm3"] == pytest.approx(expected.volume_mm3)
    assert finding.measurements["ftv_rule"] == "PE 90%, background 60%, the reader's box, parts omitted"
    assert finding.measurements["kaiser_path"].startswith("root sign")
    assert map_source(review, review.images[0]).make().classes["counted"].voxel_count == expected.region.voxel_count


def test_the_colour_map_lies_on_the_lesion(scene):
    view, kinetics = view_of(scene, flat_study(10, 30, 20)), KineticsMap(scene)
    kinetics.show(curve_map(view.study, view.phases, [block(2, 1, 3, 2, z=3)]), view.study.image)
    assert voxels(kinetics.node).tolist() == [[[3, 3, 3], [3, 3, 3]]]
    assert kinetics.colours.GetColorName(3) == "washout"
    assert to_index(view.volume, to_world(kinetics.node, (0, 0, 0))) == pytest.approx((2, 1, 3))
