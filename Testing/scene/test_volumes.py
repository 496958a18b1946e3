from dataclasses import replace

import numpy as np
import pytest
import vtk

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Image, Study
from breastcad_slicer.scene.volumes import add_study, phase_volumes, revision, study_from_volume
from sample_files import placed, texture
from scene_helpers import put_under, saved_and_reopened


@pytest.fixture
def study():
    """Left-handed, which Slicer likes to turn round."""
    phases = tuple(placed(texture((4, 6, 5), seed=seed), axes="LIA") for seed in range(3))
    return Study(phases, times_s=(0, 90, 400), side="R", view="MLO", notes=("Left out: a scout; 50% of <T2>.",))


def assert_same(found, expected):
    assert replace(found, phases=()).__dict__ == replace(expected, phases=()).__dict__
    for ours, theirs in zip(found.phases, expected.phases, strict=True):
        assert np.array_equal(ours.array, theirs.array)
        assert ours.has_grid_of(theirs)
        assert (ours.spacing_source, ours.oriented) == (theirs.spacing_source, theirs.oriented)


def test_a_study_comes_back_as_it_went_in_even_from_a_saved_scene(scene, study, tmp_path):
    assert np.linalg.det(study.image.affine) < 0
    assert_same(study_from_volume(add_study(scene, study, "Study")), study)
    again = saved_and_reopened(scene, tmp_path)
    assert_same(study_from_volume(again.GetFirstNodeByName("Study")), study)


def test_the_scene_is_in_ras(scene):
    image = Image(texture((1, 4, 4)), np.array([[2, 0, 0, 10], [0, 3, 0, 20], [0, 0, 1, 30], [0, 0, 0, 1.0]]), "user")
    volume = add_study(scene, Study((image,)), "Picture")
    assert (volume.GetOrigin(), volume.GetSpacing()) == ((-10, -20, 30), (2, 3, 1))


def test_a_linear_transform_is_honoured(scene):
    volume = add_study(scene, Study((Image.from_array(texture((4, 4)), 0.1),)), "Picture")
    put_under(volume, [[2, 0, 0, 5], [0, 2, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    image = study_from_volume(volume).image
    assert image.spacing_mm == pytest.approx((0.2, 0.2, 1))
    assert image.to_physical([0, 0, 0]) == pytest.approx([-5, 0, 0])


def test_another_transform_is_refused_by_name(scene, study):
    volume = add_study(scene, study, "Study")
    warp = scene.AddNewNodeByClass("vtkMRMLTransformNode", "Warp")
    warp.SetAndObserveTransformToParent(vtk.vtkThinPlateSplineTransform())
    volume.SetAndObserveTransformNodeID(warp.GetID())
    with pytest.raises(InputError, match='"Study" lies under the non-linear transform "Warp"'):
        study_from_volume(volume)


def test_a_spacing_set_in_the_volumes_module_is_the_users(scene):
    volume = add_study(scene, Study((Image.from_array(texture((4, 4))),)), "Picture")
    assert study_from_volume(volume).image.spacing_source == UNKNOWN_SPACING
    volume.SetSpacing(0.07, 0.07, 1)
    assert study_from_volume(volume).image.spacing_source == "user"


@pytest.mark.parametrize("times_s", [(0, 90, 400), None])
def test_a_deleted_phase_is_noticed(scene, study, times_s):
    volume = add_study(scene, replace(study, times_s=times_s), "Study")
    scene.RemoveNode(phase_volumes(volume)[1])
    with pytest.raises(InputError, match='A phase of "Study" has been deleted'):
        study_from_volume(volume)


def test_the_revision_follows_pixels_grid_and_deletion_but_not_the_name(scene, study):
    volume = add_study(scene, study, "Study")
    pixels = study_from_volume(volume).image.array
    seen = [revision(volume)]
    volume.SetName("Renamed")
    assert revision(volume) == seen[0]
    for change in (
        phase_volumes(volume)[2].GetImageData().Modified,
        lambda: volume.SetOrigin(1, 2, 3),
        lambda: scene.RemoveNode(volume),
    ):
        change()
        assert revision(volume) not in seen
        seen.append(revision(volume))
    volume.SetAndObserveImageData(None)
    assert np.array_equal(pixels, study.image.array), "a worker may still be reading them"


def test_a_mammograms_window_spans_its_tissue_and_not_its_air_or_lettering(scene):
    pixels = np.zeros((300, 300), np.uint16)
    pixels[:, :120] = np.random.default_rng(0).integers(1500, 3000, (300, 120))
    pixels[10:30, 200:280:2] = 65535
    display = add_study(scene, Study((Image.from_array(pixels, 0.5),)), "view").GetDisplayNode()
    assert (display.GetWindowLevelMin(), display.GetWindowLevelMax()) == pytest.approx((1500, 3000), abs=20)
