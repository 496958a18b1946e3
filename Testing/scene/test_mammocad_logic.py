"""MammoCAD's logic on real MRML."""

from dataclasses import replace

import pytest

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Image, Study
from breastcad.mammo.phantom import phantom_case
from breastcad_slicer.scene import jobs, segments
from breastcad_slicer.scene.loaded import adopt, source_files
from breastcad_slicer.scene.regrid import set_spacing
from breastcad_slicer.scene.volumes import add_study
from MammoCADLib.hanging import hanging_order
from MammoCADLib.logic import mammo_review, remove_view
from MammoCADLib.self_test import check_phantom
from sample_dicom import raw_mammogram
from scene_helpers import block, load_as_slicer_does

CASE = phantom_case(1, malignant=True)


def test_the_self_test_passes(scene):
    check_phantom(scene)


def test_a_click_needs_the_spacing_and_its_outline_then_stays_on_its_pixels(scene):
    review, spacing_mm = mammo_review(scene), CASE.study.image.spacing_mm[0]
    review.set_volumes([add_study(scene, Study((Image.from_array(CASE.study.image.array),)), "Picture")])
    (image,) = review.images
    with pytest.raises(InputError, match="pixel size"):
        jobs.adding(review, {image: Request(clicks=(CASE.click,))}).run()
    set_spacing(image.volume, spacing_mm)
    jobs.adding(review, {image: Request(clicks=(CASE.click,))}).run()
    first = review.current
    set_spacing(image.volume, 1.25 * spacing_mm)
    (second,) = jobs.result(review).analyses[0].findings
    assert second.region is first.region
    assert second.measurements["diameter_mm"] == pytest.approx(1.25 * first.measurements["diameter_mm"], rel=0.03)


def test_an_existing_segment_is_copied_by_pixel_onto_our_copy_of_its_image(scene, tmp_path):
    review, grey = mammo_review(scene), CASE.study.image.array[0]
    original = load_as_slicer_does(scene, raw_mammogram(tmp_path / "raw.dcm", grey / grey.max(), 0.2))
    original.SetSpacing(1, 1, 1)
    drawn = segments.add_segmentation(original, "Drawn")
    segment_id = segments.add_segment(drawn, original, block(100, 120, 60, 50), "Mass", (0, 0, 0))
    review.set_volumes([add_study(scene, CASE.study, "Other"), adopt([original], source_files(original))])
    jobs.copying(review, drawn, segment_id).run()
    (finding,) = review.images[1].findings.values()
    assert finding.region.box == block(100, 120, 60, 50).box
    assert finding.measurements["area_mm2"] == pytest.approx(60 * 50 * 0.2**2, rel=0.1)


def test_views_hang_in_pairs_with_the_right_breast_first():
    named = [("L", "MLO"), ("L", "XCCL"), ("R", "MLO"), ("L", "CC"), ("R", "CC")]
    assert hanging_order([replace(CASE.study, side=side, view=view) for side, view in named]) == [4, 3, 2, 0, 1]


def test_a_picture_that_takes_anothers_place_does_not_join_its_lesion(scene):
    review, picture = mammo_review(scene), replace(CASE.study, side=None, view=None)
    first, second, third = (add_study(scene, picture, "Picture") for _ in range(3))
    review.set_volumes([first, second])
    jobs.adding(review, {image: Request(clicks=(CASE.click,)) for image in review.images}).run()
    assert len({each.lesion_id for each in review.findings.values()}) == 1
    review.set_volumes([*remove_view(review, second), third])
    jobs.adding(review, {review.images[1]: Request(clicks=(CASE.click,))}).run()
    assert len({each.lesion_id for each in review.findings.values()}) == 2
