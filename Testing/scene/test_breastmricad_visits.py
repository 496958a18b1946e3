"""A patient's visits in the scene give what the library gives, and keep the reader's word."""

from dataclasses import replace

import pytest

from breastcad import mri
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.model_file import load_model
from breastcad.mri.phantom import MASSES, make_phantom
from breastcad.scoring import analyse_visits
from breastcad_slicer.scene import jobs
from breastcad_slicer.scene.volumes import add_study
from BreastMRICADLib.visits import MriReview
from scene_helpers import saved_and_reopened

COMPARED = ("side", "status", "ftv_change_percent", "volume_change_percent")


def lines(result):
    return [[each.measurements.get(name) for name in COMPARED] for it in result.analyses for each in it.findings]


def test_one_lesion_shrinks_and_one_goes(scene, tmp_path):
    coarse = {"spacing_mm": (2, 2, 3), "field_mm": (280, 200, 100)}
    tumour, other = MASSES
    before = make_phantom([tumour, replace(other, radius_mm=8)], **coarse).study
    after = make_phantom([replace(tumour, radius_mm=7, core=0)], seed=1, **coarse).study
    review = MriReview(scene)
    review.set_volumes([add_study(scene, after, "After")])
    review.add_earlier_visit(add_study(scene, before, "Before"))
    jobs.analysing(review).run()

    expected = analyse_visits(mri.MODALITY, [(before, Request()), (after, Request())], load_model(mri.MODALITY))
    assert lines(jobs.result(review)) == [pytest.approx(line) for line in lines(expected)]
    assert [line[:2] for line in lines(expected)[:2]] == [["L", "persisting"], ["R", "gone"]]
    latest, first = ([each.lesion for each in analysis.findings] for analysis in jobs.result(review).analyses)
    assert latest == first == ["Finding 1", "Finding 2"]

    (key,) = review.images[0].annotation.findings
    review.pair(key, review.partners(key)[0])
    jobs.analysing(review).run()
    assert list(review.images[0].annotation.findings) == [key]
    review.pair(key, None)
    jobs.analysing(review).run()
    for each in (review, MriReview(saved_and_reopened(scene, tmp_path))):
        analysis = jobs.result(each).analyses[0]
        assert sorted(finding.measurements["status"] for finding in analysis.findings) == ["gone", "gone", "new"]
        assert analysis.measurements["recist"] == "progressive disease"


def test_another_patients_visit_is_refused(scene):
    study, review = make_phantom([], spacing_mm=(8, 8, 8)).study, MriReview(scene)
    review.set_volumes([add_study(scene, replace(study, patient_key="one"), "One")])
    with pytest.raises(InputError, match="different patients"):
        review.add_earlier_visit(add_study(scene, replace(study, patient_key="other"), "Other"))
    assert len(review.images) == 1
