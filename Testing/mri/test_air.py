"""What lies in the air round the patient changes no result."""

from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest

from breastcad import ctlm
from breastcad.ctlm.phantom import labelled_cases
from breastcad.errors import InputError
from breastcad.image import Region, Study
from breastcad.imaging.air import with_clear_air, without_offset
from breastcad.io import read_cases, read_study
from breastcad.learning.statistics import overlap
from breastcad.mri import analyse
from breastcad.mri.breast import breasts_by_chest_wall, breasts_by_network
from breastcad.mri.methods import NETWORKS


def changed(study, change):
    return replace(study, phases=tuple(phase.with_array(change(phase.array)) for phase in study.phases))


def lettered(array):
    letters = PIL.Image.new("L", array.shape[:0:-1])
    PIL.ImageDraw.Draw(letters).text((2, 0), "SERIES 5  AX DYN", fill=255)
    return np.maximum(array, 100 * np.asarray(letters, np.int16))


def filled_below_zero(array):
    return np.pad(array, ((0, 0), (0, 25), (0, 25)), constant_values=-2000)


def assert_same_lesions(analysis, expected):
    assert len(analysis.findings) == len(expected.findings) > 0
    for finding, other in zip(analysis.findings, expected.findings, strict=True):
        assert overlap(finding.region, other.region).dice > 0.95
        assert finding.score.value == pytest.approx(other.score.value, abs=0.02)


@pytest.mark.parametrize(("change", "note"), [(lettered, "lettering"), (filled_below_zero, "padding")])
def test_lettering_and_fill_are_no_anatomy(change, note, phantom, searched):
    analysis = analyse(changed(phantom.study, change), correct_motion=False)
    assert_same_lesions(analysis, searched)
    assert [note in each for each in analysis.study.notes] == [True]
    assert with_clear_air(analysis.study) is analysis.study


def test_lettering_beside_a_dim_ctlm_breast_hides_no_lesion():
    study = changed(list(labelled_cases(3, 77))[2].study, lambda array: np.pad(array, ((0, 0), (14, 14), (14, 14))))
    analysis, plain = (ctlm.analyse(each) for each in (changed(study, lettered), study))
    assert overlap(analysis.breast, plain.breast).dice > 0.99
    assert overlap(analysis.findings[0].region, plain.findings[0].region).dice > 0.9
    assert analysis.findings[0].score.suspicious


def test_one_phase_with_an_offset_is_searched_like_one_without(phantom):
    early = Study(phantom.study.phases[1:2])
    assert_same_lesions(analyse(changed(early, lambda array: array + np.int16(-32768))), analyse(early))
    assert np.allclose(
        without_offset(changed(early, lambda array: array + 1024)).image.array, early.image.array, atol=1
    )


def test_clipped_lesions_and_signed_subtractions_are_left_alone(data):
    pre, early, _ = read_study(data / "mri-studies" / "nact-06").phases
    difference = early.array - pre.array
    for array in (difference, difference.clip(0, np.percentile(difference, 99)), early.array.clip(0, 100)):
        study = Study((early.with_array(array),))
        assert without_offset(with_clear_air(study)) is study


@pytest.mark.parametrize("name", ["nact-06", "uta11-4ba9eb9a.nrrd"])
def test_zeros_round_the_field_are_neither_air_nor_breast(name, data):
    image = read_study(data / "mri-studies" / name).phases[-1]
    plain = breasts_by_network(image, NETWORKS["breast"])
    for before, after in ((0, 120), (100, 0)):
        padded = image.with_array(np.pad(image.array, ((0, 0), (before, after), (before, after))))
        found = breasts_by_network(padded, NETWORKS["breast"])
        assert found.facing == plain.facing
        assert (
            overlap(found.region, Region(plain.region.mask, np.add(plain.region.corner, (0, before, before)))).dice
            > 0.96
        )


@pytest.mark.parametrize("chest_wall", ["surface", "gvf-snake"])
def test_zeros_behind_the_chest_mislead_no_chest_wall(chest_wall, data):
    image = read_study(data / "mri-studies" / "nact-06").phases[1]
    padded = image.with_array(np.pad(image.array, ((0, 0), (0, 120), (0, 120))))
    found, plain = (breasts_by_chest_wall(each, chest_wall) for each in (padded, image))
    assert found.facing == plain.facing
    assert overlap(found.region, plain.region).dice > 0.96


def test_noisy_air_inside_a_rim_of_zeros_is_no_abdomen(data):
    """Adding the squares of many coils' signals lifts the air, while the corners of the field stay 0."""
    case = read_cases(data / "mri-studies" / "more.csv")[0]
    study = read_study(case.source)
    floor = 0.12 * np.percentile(study.image.array, 99)
    (finding,) = analyse(changed(study, lambda array: np.hypot(array, floor, dtype=np.float32) * (array > 0))).findings
    assert finding.region.contains(case.truth.position)


def test_a_negative_is_refused_as_one(phantom):
    with pytest.raises(InputError, match="is a negative"):
        analyse(changed(phantom.study, lambda array: 600 - array))
