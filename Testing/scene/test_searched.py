"""A searched volume's segments, on the MRI phantom."""

from dataclasses import replace

import numpy as np
import pytest
import vtk

from breastcad import mri
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Region, as_point
from breastcad.model_file import load_model
from breastcad.mri.phantom import make_phantom
from breastcad.report.rows import finding_row
from breastcad_slicer.scene import segments
from breastcad_slicer.scene.searched import SearchedVolume
from breastcad_slicer.scene.surfaces import surface_of
from breastcad_slicer.scene.volumes import add_study
from scene_helpers import block, saved_and_reopened


@pytest.fixture(scope="module")
def phantom():
    return make_phantom(spacing_mm=(2.0, 2.0, 2.5))


@pytest.fixture(scope="module")
def model():
    return load_model(mri.MODALITY)


@pytest.fixture
def view(scene, phantom):
    return SearchedVolume(add_study(scene, phantom.study, "Phantom"), mri.MODALITY, "Test")


def analysed(view, model):
    view.keep(view.analysis_job(model).run())
    return view.findings(model)


def rows(findings):
    return [finding_row(finding, rank) | {"origin": finding.origin} for rank, finding in enumerate(findings)]


def middle(region):
    return as_point(np.round(region.centroid))


def paint(view, key, region):
    segments.write_region(view.outlines.node, key, view.volume, region)


def test_findings_are_the_librarys_before_and_after_reopening(view, model, phantom, scene, tmp_path):
    expected = mri.analyse(phantom.study)
    assert rows(analysed(view, model).values()) == rows(expected.findings)
    assert [finding.lesion for finding in view.findings(model).values()][:2] == ["Finding 1", "Finding 2"]

    reopened = saved_and_reopened(scene, tmp_path)
    again = SearchedVolume(reopened.GetFirstNodeByName("Phantom"), mri.MODALITY, "Test")
    (analysis,) = again.result(model).analyses
    assert rows(analysis.findings) == [pytest.approx(row) for row in rows(expected.findings)]
    assert analysis.notes == expected.notes
    assert analysis.breast.voxel_count == expected.breast.voxel_count
    assert len(analysis.maps) == len(expected.maps)


def test_only_a_changed_outline_is_measured_again(view, model):
    first, second = list(analysed(view, model))[:2]
    before = view.findings(model)
    region = before[first].region
    half = Region.from_mask(region.mask[..., : region.mask.shape[2] // 2], region.corner)
    paint(view, first, half)
    after = view.findings(model)
    assert after[first].measurements["volume_mm3"] == pytest.approx(10 * half.voxel_count)
    assert (after[first].origin, after[first].confidence) == ("outline", 1)
    assert after[second].features is before[second].features


def test_analysing_again_keeps_corrections_and_dismissals(view, model):
    first, second = list(analysed(view, model))[:2]
    speck = block(*map(int, middle(view.outlines.region(first))[:2]), 2, 2, z=view.outlines.region(first).corner[0])
    paint(view, first, speck)
    view.dismiss(second)
    breast = Region.from_mask(view.breast.mask[2:], np.add(view.breast.corner, (2, 0, 0)))
    paint(view, view.breast_key, breast)

    findings = analysed(view, model)
    assert list(findings) == [first]
    assert segments.fingerprint(findings[first].region) == segments.fingerprint(speck)
    assert view.breast.voxel_count == breast.voxel_count
    view.restore(*view.dismissed)
    assert view.findings(model)[second].origin == "search"


def test_analysing_again_changes_nothing_by_itself(view, model):
    before = analysed(view, model)
    after = analysed(view, model)
    assert list(after) == list(before)
    assert rows(after.values()) == rows(before.values())


def test_a_click_gives_the_librarys_finding_and_a_search_does_not_repeat_it(view, model, phantom):
    click = middle(phantom.lesions[1])
    (key,) = view.keep(view.adding_job(model, Request(clicks=(click,))).run())
    assert rows(view.findings(model).values()) == rows(mri.analyse(phantom.study, click).findings)
    assert not view.is_searched
    view.dismiss(key)
    assert view.keep(view.adding_job(model, Request(clicks=(click,))).run()) == view.keys == [key]
    findings = analysed(view, model)
    assert [other for other, finding in findings.items() if finding.region.contains(click)] == [key]
    assert findings[key].click == click


def test_a_click_on_air_is_refused_and_adds_nothing(view, model):
    with pytest.raises(InputError, match="click inside a lesion"):
        view.keep(view.adding_job(model, Request(clicks=((2.0, 2.0, 2.0),))).run())
    assert view.outlines.keys == []


def test_a_corrected_breast_moves_the_distances(view, model):
    key, before = next(iter(analysed(view, model).items()))
    mask = view.breast.mask.copy()
    mask[:, before.region.box[1].stop - view.breast.corner[1] + 5 :] = False
    paint(view, view.breast_key, replace(view.breast, mask=mask))
    assert before.measurements["chest_wall_distance_mm"] > 40
    assert view.findings(model)[key].measurements["chest_wall_distance_mm"] == pytest.approx(10, abs=3)


def test_a_job_is_stale_once_an_outline_or_the_volume_has_gone(view, model, scene):
    key = next(iter(analysed(view, model)))
    at_start = view.fingerprints()
    assert view.fingerprints() == at_start
    paint(view, key, block(0, 0, 3, 3))
    assert view.fingerprints() != at_start
    scene.RemoveNode(view.volume)
    assert view.fingerprints() is None


@pytest.mark.parametrize("flip", [1, -1])
def test_a_surface_has_its_outlines_volume_and_place(flip):
    z, y, x = np.ogrid[-60:61, -60:61, -60:61]
    mesh = surface_of(Region.from_mask(x**2 + y**2 + z**2 < 50**2, (10, 20, 30)), np.diag([0.5 * flip, 0.5, 0.5, 1]))
    mass = vtk.vtkMassProperties()
    mass.SetInputData(mesh)
    assert mass.GetVolume() == pytest.approx(4 / 3 * np.pi * 25**3, rel=0.03)
    assert mesh.GetCenter() == pytest.approx((45 * flip, 40, 35), abs=0.6)
