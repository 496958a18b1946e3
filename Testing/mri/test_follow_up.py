import csv
from dataclasses import replace

import numpy as np
import pytest

from breastcad import mri
from breastcad.cli import main
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.regions import filling
from breastcad.io import write_image
from breastcad.model_file import load_model
from breastcad.mri.followup.response import compare, recist
from breastcad.mri.phantom import MASSES, make_phantom
from breastcad.scoring import analyse_visits

TUMOUR = replace(MASSES[0], radius_mm=12, core=0, roughness=0)


def visit(*masses, seed=0):
    """Each seed has a grid, an origin and a gain of its own."""
    phantom = make_phantom(masses, spacing_mm=(1.6 - 0.1 * seed,) * 2 + (2.4,), field_mm=(280, 200, 90), seed=seed)
    affine = phantom.study.image.affine + np.outer((20, -50, 90, 0), (0, 0, 0, seed))
    phases = (replace(each, array=each.array * (1 + seed), affine=affine) for each in phantom.study.phases)
    return replace(phantom, study=replace(phantom.study, phases=tuple(phases)))


def followed(*studies, omitted=()):
    request = Request(detail=False, correct_motion=False)
    visits = [(studies[0], replace(request, omitted=omitted)), *((study, request) for study in studies[1:])]
    return analyse_visits(mri.MODALITY, visits, load_model(mri.MODALITY)).analyses[::-1]


def lesion(analysis, name="Lesion 1"):
    (found,) = [each for each in analysis.findings if each.lesion == name]
    return found


@pytest.fixture(scope="module")
def before():
    return visit(TUMOUR)


@pytest.fixture(scope="module")
def course(before):
    """The tumour stays, fades and breaks in two, and vanishes as another appears."""
    x, y, z = TUMOUR.centre_mm
    pieces = [
        replace(TUMOUR, centre_mm=(x + side, y, z), radius_mm=4.5, early_percent=110, late_percent=120)
        for side in (-7, 7)
    ]
    phantoms = [
        before,
        visit(TUMOUR, seed=1),
        visit(*pieces, seed=2),
        visit(replace(TUMOUR, centre_mm=MASSES[1].centre_mm), seed=3),
    ]
    studies = [each.study for each in phantoms]
    sagittal = Reorientation((2, 0, 1), (1,))
    studies[1] = replace(studies[1], phases=tuple(map(sagittal.image, studies[1].phases)))
    return followed(*studies)


def test_an_unchanged_tumour_reads_as_unchanged_on_another_scanner(course):
    measurements = lesion(course[1]).measurements
    for name in ("volume", "ftv", "diameter", "pe"):
        assert abs(measurements[f"{name}_change_percent"]) < 10
    assert course[1].measurements["recist"] == "stable disease"


def test_identical_visits_show_no_change_at_all():
    study = visit(*MASSES, replace(MASSES[1], centre_mm=(-70.0, -40.0, 15.0), roughness=0.4)).study
    first, latest = followed(study, study)
    assert len(first.findings) == len(latest.findings) > 1
    for then in first.findings:
        now = lesion(latest, then.lesion)
        assert (now.features, now.score.value) == (then.features, then.score.value)
        assert {value for name, value in now.measurements.items() if name.endswith("_change_percent")} == {0}


def test_the_pieces_of_a_tumour_are_one_lesion(course):
    assert [each.lesion for each in course[2].findings] == ["Lesion 1"]
    assert lesion(course[2]).measurements["volume_change_percent"] == pytest.approx(
        100 * (2 * (4.5 / 12) ** 3 - 1), abs=5
    )


def test_a_vanished_tumour_reads_minus_100_and_a_new_one_is_progression(course):
    vanished, new = lesion(course[3]).measurements, lesion(course[3], "Lesion 2").measurements
    assert [vanished[f"{name}_change_percent"] for name in ("volume", "ftv", "diameter")] == [-100] * 3
    assert (vanished["status"], new["status"], course[3].measurements["recist"]) == (
        "gone",
        "new",
        "progressive disease",
    )


def test_the_changes_follow_a_match_that_the_reader_has_changed(course):
    key, new = lesion(course[0]).lesion_id, lesion(course[3], "Lesion 2")
    _, latest = compare([course[0], replace(course[3], findings=(replace(new, lesion_id=key, lesion=""),))])
    assert abs(lesion(latest).measurements["volume_change_percent"]) < 15
    assert latest.measurements["recist"] == "stable disease"


def test_an_omitted_box_carries_to_the_next_visit(before):
    z, y, x = before.lesions[0].padded_box(before.study.image, 5)
    half = filling((z, y, slice(x.start, (x.start + x.stop) // 2)))
    first, latest = followed(before.study, visit(TUMOUR, seed=1).study, omitted=(half,))
    assert lesion(first).features["ftv_mm3"] < 0.6 * lesion(first).measurements["volume_mm3"]
    assert abs(lesion(latest).measurements["ftv_change_percent"]) < 15


@pytest.mark.parametrize(
    ("sums_mm", "category"),
    [
        ([40, 28], "partial response"),
        ([40, 29], "stable disease"),
        ([40, 0], "complete response"),
        ([40, 48], "progressive disease"),
        ([10, 14], "stable disease"),
        ([40, 20, 25], "progressive disease"),
        ([40, 0, 3], "progressive disease"),
    ],
)
def test_recist(sums_mm, category):
    assert recist(sums_mm, has_new_lesion=False) == category


def test_different_patients_are_refused(before):
    with pytest.raises(InputError, match="different patients"):
        followed(replace(before.study, patient_key="a"), replace(before.study, patient_key="b"))


def test_the_command_reports_a_complete_response(before, tmp_path):
    write_image(tmp_path / "prior.nrrd", before.study)
    write_image(tmp_path / "now.nrrd", visit(seed=1).study)
    visits = [str(tmp_path / "now.nrrd"), "--prior", str(tmp_path / "prior.nrrd")]
    assert main(["mri", *visits, "--no-correct-motion", "--out", str(tmp_path / "out")]) == 0
    now, prior = csv.DictReader((tmp_path / "out/findings.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (now["visit"], now["lesion"], float(now["ftv_change_percent"])) == ("2", prior["lesion"], -100)
    assert "complete response" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_visits_out_of_order_are_refused(before):
    with pytest.raises(InputError, match="out of order"):
        followed(replace(before.study, study_date="20260301"), replace(before.study, study_date="20251201"))


def test_visits_that_cannot_be_aligned_are_refused(before):
    backwards = replace(before.study, phases=tuple(each.with_axes("LAS") for each in before.study.phases))
    with pytest.raises(InputError, match="cannot be aligned"):
        followed(before.study, backwards)
