"""A review on real MRML: of one searched volume, the MRI phantom, and of several views, the mammographic one."""

from dataclasses import replace

import numpy as np
import pytest
import vtk

from breastcad import mammo, mri
from breastcad.errors import InputError
from breastcad.findings import Request, no_progress
from breastcad.image import Region, as_point
from breastcad.mammo.phantom import phantom_case
from breastcad.mri.phantom import make_phantom
from breastcad.report.rows import finding_row
from breastcad.scoring import Reading
from breastcad_slicer.scene import jobs, segments
from breastcad_slicer.scene.regrid import set_spacing, update_study
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.state import Choices, SavedState
from breastcad_slicer.scene.surfaces import surface_of
from breastcad_slicer.scene.volumes import add_study
from MammoCADLib.logic import mammo_review
from scene_helpers import block, saved_and_reopened

PHANTOM = make_phantom(spacing_mm=(2.5, 2.5, 3.0))
VIEWS = [phantom_case(1, malignant=True, view=view) for view in ("CC", "MLO", "CC")]


def review_in(scene):
    return Review(SavedState(scene, "Test", Choices), mri.MODALITY)


@pytest.fixture
def review(scene):
    review = review_in(scene)
    review.set_volumes([add_study(scene, PHANTOM.study, "Phantom")])
    return review


@pytest.fixture
def views(scene):
    """Three views of a left breast, each with a drawn outline, which the reader has paired."""
    review = mammo_review(scene)
    review.set_volumes([add_study(scene, replace(case.study, side="L"), "View") for case in VIEWS])
    jobs.adding(
        review, {it: Request(outlines=(case.outline,)) for it, case in zip(review.images, VIEWS, strict=True)}
    ).run()
    first, *others = keys_by_view(review)
    for (key,) in others:
        review.pair(key, first[0])
    return review


def keys_by_view(review):
    return [list(image.annotation.findings) for image in review.images]


def in_first_lesion(review):
    """Whether each finding has the ID and the name of the first one's lesion."""
    first = next(iter(review.images[0].findings.values()))
    return [
        [{each.lesion == first.lesion, each.lesion_id == first.lesion_id} for each in image.findings.values()]
        for image in review.images
    ]


def analysed(review):
    jobs.analysing(review).run()
    return review.findings


def measured(review):
    jobs.result(review)
    return review.findings


def rows(findings):
    return [finding_row(finding, rank) | {"origin": finding.origin} for rank, finding in enumerate(findings)]


def middle(region):
    return as_point(np.round(region.centroid))


def half(region):
    return Region.from_mask(region.mask[..., : region.mask.shape[2] // 2], region.corner)


def paint(review, key, region):
    image = review.image_of(key)
    segments.write_region(image.segmentation.node, key, image.volume, region)


def test_findings_are_the_librarys_before_and_after_reopening(review, scene, tmp_path):
    expected = mri.analyse(PHANTOM.study)
    assert rows(analysed(review).values()) == rows(expected.findings)
    assert [finding.lesion for finding in review.findings.values()][:2] == ["Finding 1", "Finding 2"]
    review.reading = reading = Reading("P|1", "AB", 'a "b": c')

    result = jobs.result(review_in(saved_and_reopened(scene, tmp_path)))
    (analysis,) = result.analyses
    assert rows(analysis.findings) == [pytest.approx(row) for row in rows(expected.findings)]
    assert [each.id for each in analysis.findings] == list(review.findings)
    assert (analysis.notes, analysis.searched, result.reading) == (expected.notes, True, reading)
    assert (analysis.breast.voxel_count, len(analysis.maps)) == (expected.breast.voxel_count, len(expected.maps))


def test_only_a_changed_outline_is_measured_again_and_not_before_its_job(review):
    before = analysed(review)
    first, second = list(before)[:2]
    paint(review, first, half(before[first].region))
    review.refresh()
    assert (review.is_measured, review.findings[first].features) == (False, before[first].features)
    after = measured(review)
    assert after[first].measurements["volume_mm3"] == pytest.approx(18.75 * half(before[first].region).voxel_count)
    assert (after[first].origin, after[first].confidence, jobs.measuring(review)) == ("outline", 1, None)
    assert after[second].features is before[second].features


def test_analysing_again_keeps_corrections_and_dismissals_and_by_itself_changes_nothing(review):
    before = analysed(review)
    assert (rows(analysed(review).values()), len(review.history.past)) == (rows(before.values()), 1)
    (first, second), (image,) = list(before)[:2], review.images
    corrected, breast = (
        half(before[first].region),
        Region.from_mask(image.breast.mask[2:], np.add(image.breast.corner, (2, 0, 0))),
    )
    paint(review, first, corrected)
    review.dismiss(second)
    paint(review, image.annotation.breast_key, breast)

    assert list(analysed(review)) == [first]
    assert (review.findings[first].region.voxel_count, image.breast.voxel_count) == (
        corrected.voxel_count,
        breast.voxel_count,
    )
    review.restore(second)
    assert measured(review)[second].origin == "search"


def test_a_click_gives_the_librarys_finding_and_a_search_does_not_repeat_it(review):
    click = middle(PHANTOM.lesions[1])
    with pytest.raises(InputError, match="click inside a lesion"):
        jobs.adding(review, {review.images[0]: Request(clicks=((2.0, 2.0, 2.0),))}).run()
    assert review.images[0].annotation.is_blank
    jobs.adding(review, {review.images[0]: Request(clicks=(click,))}).run()
    assert rows(review.findings.values()) == rows(mri.analyse(PHANTOM.study, click).findings)
    review.dismiss(key := review.selected)
    jobs.adding(review, {review.images[0]: Request(clicks=(click,))}).run()
    assert (list(review.findings), review.images[0].is_searched) == ([key], False)
    assert [other for other, finding in analysed(review).items() if finding.region.contains(click)] == [key]


def test_a_corrected_breast_moves_the_distances(review):
    (key, before), (image,) = next(iter(analysed(review).items())), review.images
    mask = image.breast.mask.copy()
    mask[:, before.region.box[1].stop - image.breast.corner[1] + 4 :] = False
    paint(review, image.annotation.breast_key, replace(image.breast, mask=mask))
    assert before.measurements["chest_wall_distance_mm"] > 40
    assert measured(review)[key].measurements["chest_wall_distance_mm"] == pytest.approx(10, abs=3)


def test_an_undone_analysis_is_no_result(review):
    analysed(review)
    review.undo()
    with pytest.raises(InputError, match="no result yet"):
        jobs.result(review)
    review.redo()
    assert len(jobs.result(review).analyses[0].findings) == 2


def test_a_job_keeps_what_the_reader_did_meanwhile_and_is_dropped_if_the_image_changed(views):
    (first,), *_ = keys_by_view(views)
    job = jobs.outlining(views, first, VIEWS[0].click)
    outcome = job.work(no_progress)
    paint(views, first, block(5, 5, 9, 9))
    job.done(outcome)
    assert views.findings[first].region.box == block(5, 5, 9, 9).box

    job = jobs.outlining(views, first, VIEWS[0].click)
    outcome = job.work(no_progress)
    set_spacing(views.images[0].volume, 0.25)
    with pytest.raises(InputError, match="dropped"):
        job.done(outcome)


def test_undo_follows_the_order_of_the_users_actions_across_views(views):
    (first,), (second,), (third,) = keys_by_view(views)

    def marked():
        views.refresh()
        return [
            {key: (it.fingerprint, it.name) for key, it in image.annotation.findings.items()} for image in views.images
        ]

    states = [marked()]
    for act in (
        lambda: paint(views, second, half(VIEWS[1].outline)),
        lambda: views.dismiss(first),
        lambda: views.pair(third, None),
        lambda: paint(views, third, block(5, 5, 9, 9)),
    ):
        act()
        states.append(marked())
    for state in reversed(states[:-1]):
        views.undo()
        assert marked() == state
    assert views.selected == second
    for state in states[1:]:
        views.redo()
        assert marked() == state


def test_after_a_dismissal_no_other_finding_is_chosen_and_the_lesion_keeps_its_name(views):
    (first,), (second,), _ = keys_by_view(views)
    lesion_id, name = views.findings[second].lesion_id, views.findings[second].lesion
    views.dismiss(first)
    jobs.result(views)
    assert (views.selected, views.findings[second].lesion_id, views.findings[second].lesion) == (None, lesion_id, name)
    views.undo()
    assert (views.selected, len(jobs.result(views).views_of(views.current))) == (first, 3)


def test_an_image_shows_a_lesion_once(views):
    (first,), (second,), _ = keys_by_view(views)
    jobs.adding(views, {views.images[1]: Request(outlines=(block(100, 100, 40, 40),))}).run()
    views.pair(views.selected, first)
    assert in_first_lesion(views) == [[{True}], [{False}, {True}], [{True}]]
    assert len(jobs.result(views).views_of(views.findings[second])) == 1


@pytest.mark.parametrize("by_click", [False, True])
def test_a_restored_finding_gives_way_to_the_one_that_took_its_place(views, by_click):
    (first,), (second,), _ = keys_by_view(views)
    jobs.outlining(views, second, VIEWS[1].click).run()
    views.dismiss(second)
    jobs.adding(views, {views.images[1]: Request(outlines=(block(100, 100, 40, 40),))}).run()
    views.pair(views.selected, first)
    if by_click:
        jobs.adding(views, {views.images[1]: Request(clicks=(VIEWS[1].click,))}).run()
    else:
        views.restore(second)
    assert in_first_lesion(views) == [[{True}], [{False}, {True}], [{True}]]


def test_neither_restoring_nor_undoing_pairs_across_sides(views):
    _, (second,), _ = keys_by_view(views)
    views.dismiss(second)
    update_study(views.images[1].volume, replace(views.images[1].study, side="R"))
    views.set_volumes(views.state.volumes)
    for bring_back in (lambda: views.restore(second), lambda: [views.undo(), views.undo()]):
        bring_back()
        assert in_first_lesion(views) == [[{True}], [{False}], [{True}]]


def test_a_view_that_turns_out_to_be_the_other_breasts_leaves_its_lesion(views):
    image = views.images[1]
    update_study(image.volume, replace(image.study, side="R"))
    views.set_volumes(views.state.volumes)
    assert in_first_lesion(views) == [[{True}], [{False}], [{True}]]
    assert views.partners(keys_by_view(views)[1][0]) == []


def test_another_model_redoes_automatic_outlines_and_keeps_corrected_ones(views):
    (first,), (second,), _ = keys_by_view(views)
    jobs.outlining(views, first, VIEWS[0].click).run()
    views.choose_model("paper")
    jobs.analysing(views, search=False).run()
    assert views.findings[first].score == mammo.analyse(VIEWS[0].study, VIEWS[0].click, model="paper").findings[0].score
    assert views.findings[second].region.voxel_count == VIEWS[1].outline.voxel_count


def test_remarks_and_pairs_are_saved_with_the_scene(views, scene, tmp_path):
    views.remark(views.selected, note="a|b: c")
    again = mammo_review(saved_and_reopened(scene, tmp_path))
    assert (len(jobs.result(again).views_of(again.current)), again.current.terms) == (3, {"note": "a|b: c"})


def test_unaided_there_is_nothing_to_show(views):
    views.unaided = True
    views.refresh()
    assert (views.findings, views.current) == ({}, None)


@pytest.mark.parametrize("flip", [1, -1])
def test_a_surface_has_its_outlines_volume_and_place(flip):
    z, y, x = np.ogrid[-60:61, -60:61, -60:61]
    mesh = surface_of(Region.from_mask(x**2 + y**2 + z**2 < 50**2, (10, 20, 30)), np.diag([0.5 * flip, 0.5, 0.5, 1]))
    mass = vtk.vtkMassProperties()
    mass.SetInputData(mesh)
    assert mass.GetVolume() == pytest.approx(4 / 3 * np.pi * 25**3, rel=0.03)
    assert mesh.GetCenter() == pytest.approx((45 * flip, 40, 35), abs=0.6)
