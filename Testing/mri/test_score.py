from dataclasses import replace

import numpy as np
import pytest

from breastcad.image import Image, Region, Study
from breastcad.model_file import load_model
from breastcad.mri import MODALITY, analyse
from breastcad.mri.phantom import Mass, make_phantom
from breastcad.scoring import model_summary

NINE_S = tuple(range(0, 481, 60))


def finding_of(radius_mm, early_percent, late_percent, phases=None):
    mass = Mass((0.0, -10.0, 0.0), radius_mm, early_percent, late_percent)
    phantom = make_phantom([mass], field_mm=(2 * radius_mm + 14,) * 3)
    return analyse(phantom.study, mask=phantom.lesions[0], phases=phases).findings[0]


def scanned(times_s, uptake_s, washout_s, spacing_mm=1.0):
    """A ball of 14 mm whose curve is the product of two exponentials, and so not of the family that is fitted."""
    radius_mm = spacing_mm * np.linalg.norm(np.indices((round(24 / spacing_mm),) * 3) - 12 / spacing_mm, axis=0)
    rises = [-np.expm1(-time / uptake_s) * np.exp(-time / washout_s) for time in times_s]
    arrays = [100 + (radius_mm < 7) * (100 + 350 * rise) for rise in rises]
    phases = tuple(Image.from_array(array, (spacing_mm,) * 3) for array in arrays)
    return Study(phases, times_s, timed_from_injection=True), Region.from_mask(radius_mm < 7)


@pytest.mark.parametrize("radius_mm", [3, 7.5, 15, 32])
def test_a_smooth_persistent_mass_is_not_suspicious_at_any_size(radius_mm):
    finding = finding_of(radius_mm, 140, 175)
    assert not finding.score.suspicious
    assert finding.measurements["kaiser_score"] == 1


def test_the_same_mass_is_suspicious_if_it_washes_out():
    score = finding_of(7.5, 180, 120).score
    assert (score.suspicious, score.note) == (True, "")


def test_an_outline_that_hardly_enhances_gets_no_score():
    finding = finding_of(7.5, 10, 10, phases=(0, 1, 2))
    assert (finding.score, "under 15%" in finding.problem) == (None, True)


@pytest.mark.parametrize("phases", [(1,), (0, 1)])
def test_with_no_late_phase_the_score_is_of_morphology_and_says_so(phases):
    persistent, washing_out = (finding_of(7.5, 160, late, phases) for late in (220, 100))
    assert persistent.score.value == washing_out.score.value
    assert "morphology" in persistent.score.note
    assert "kaiser_score" not in persistent.measurements


@pytest.mark.parametrize("late_percent", [130, 180, 215, 260])
def test_unclipped_12_bit_signal_scores_like_a_clipped_picture(late_percent):
    phantom = make_phantom([Mass((0.0, -10.0, 0.0), 7.5, 180, late_percent, fade=0.6)], field_mm=(29,) * 3)
    (lesion,), phases = phantom.lesions, phantom.study.phases
    sharp = [each.with_array(7 * each.array) for each in phases]
    white = [np.percentile(each.array[lesion.on_grid(each)], 60) for each in phases[1:]]
    clipped = [phases[0], *(p.with_array(np.minimum(p.array, top)) for p, top in zip(phases[1:], white, strict=True))]
    one, other = (analyse(replace(phantom.study, phases=tuple(each)), lesion.centroid) for each in (sharp, clipped))
    assert one.findings[0].score.value == pytest.approx(other.findings[0].score.value, abs=0.05)


@pytest.mark.parametrize(("uptake_s", "washout_s", "curve"), [(200, 1e5, "persistent"), (35, 900, "washout")])
def test_the_score_holds_across_protocols(uptake_s, washout_s, curve):
    protocols = [(NINE_S, 1.0), ((0, 150, 450), 0.7), ((0, 70, 360), 1.0), ((0, 90, 180, 270, 360, 450), 1.4)]
    studies = [scanned(times_s, uptake_s, washout_s, spacing_mm) for times_s, spacing_mm in protocols]
    nine, region = studies[0]
    studies.append((replace(nine, timed_from_injection=False), region))
    findings = [analyse(study, mask=region).findings[0] for study, region in studies]
    assert np.ptp([each.score.value for each in findings]) < 0.05
    assert {each.measurements["kaiser_curve"] for each in findings} == {curve}


def test_the_summary_says_that_the_margin_counts_only_without_kinetics():
    assert "margin only where it falls back" in model_summary(MODALITY, load_model(MODALITY))
