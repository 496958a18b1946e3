from dataclasses import replace

import numpy as np
import pytest

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Image, Region, Study
from breastcad.mri import MODALITY, MriSettings, Phases
from breastcad.mri.functional_volume import functional_volume, lesion_box
from breastcad.mri.phantom import Mass, make_phantom
from breastcad.pipeline.driver import measure_study

PHASES = Phases(0, 1, 2)


@pytest.fixture(scope="module")
def squares():
    """One square that passes every rule, and one each that fails the background, the PE and the SER."""
    signals = np.full((3, 1, 8, 30), 100.0)
    for column, levels in [(1, (100, 170, 150)), (6, (59, 200, 200)), (11, (100, 169, 200)), (16, (100, 200, 99))]:
        signals[:, 0, 2:5, column : column + 3] = np.reshape(levels, (3, 1, 1))
    return Study(tuple(Image.from_array(array, (1, 2, 3)) for array in signals)), Region(np.ones((1, 8, 30), bool))


def ball(**options):
    mass = Mass((0.0, -10.0, 0.0), 9.0, early_percent=180, late_percent=120)
    return make_phantom([mass], spacing_mm=(1, 1, 1), field_mm=(32, 32, 32), **options)


def test_each_rule(squares):
    study, box = squares
    found = functional_volume(study, PHASES, box, MriSettings())
    # The square's corners have only three neighbours.
    assert found.region.points[:, :2].tolist() == [[2, 2], [1, 3], [2, 3], [3, 3], [2, 4]]
    assert found.volume_mm3 == pytest.approx(30)


@pytest.mark.parametrize(
    ("thresholds", "squares_counted"),
    [({"ftv_pe_percent": 69}, 2), ({"ftv_background_percent": 59}, 2), ({"ftv_pe_percent": 71}, 0)],
)
def test_thresholds(squares, thresholds, squares_counted):
    study, box = squares
    found = functional_volume(study, PHASES, box, MriSettings(**thresholds))
    assert found.region.voxel_count == 5 * squares_counted
    assert (found.sphericity is None) == (squares_counted == 0)


def test_impossible_thresholds_are_refused():
    with pytest.raises(InputError, match="PE threshold"):
        MriSettings(ftv_pe_percent=float("nan"))


@pytest.mark.parametrize("fat_suppressed", [True, False])
def test_a_ball_has_its_volume_and_a_sphericity_of_one_whatever_the_fat(fat_suppressed):
    phantom = ball()
    (lesion,), study = phantom.lesions, phantom.study
    if not fat_suppressed:
        fat = 400 * ~lesion.on_grid(study.image)
        study = replace(study, phases=tuple(phase.with_array(phase.array + fat) for phase in study.phases))
    found = functional_volume(study, PHASES, lesion_box(lesion, study.image), MriSettings())
    assert found.volume_mm3 == pytest.approx(4 / 3 * np.pi * 9**3, rel=0.1)
    assert found.sphericity > 0.95


def test_the_readers_boxes_reach_the_finding():
    phantom = ball()
    left, top = Region(np.ones((32, 32, 16), bool), (0, 0, 0)), Region(np.ones((16, 32, 32), bool), (16, 0, 0))
    around_centre = Region(np.ones((4, 4, 4), bool), (14, 14, 14))

    def volume_mm3(**boxes):
        request = Request(outlines=phantom.lesions, detail=False, **boxes)
        return measure_study(MODALITY, phantom.study, request, MODALITY.method()).findings[0].features["ftv_mm3"]

    assert volume_mm3(omitted=(left, top)) == pytest.approx(volume_mm3() / 4, rel=0.05)
    assert volume_mm3(boxes=(replace(around_centre, corner=(0, 0, 0)), around_centre)) == pytest.approx(64)


def test_an_outline_too_small_to_score_keeps_its_functional_volume():
    phantom = ball()
    request = Request(outlines=(Region(np.ones((2, 2, 2), bool), (15, 15, 15)),))
    (finding,) = measure_study(MODALITY, phantom.study, request, MODALITY.method()).findings
    assert "too small" in finding.problem
    assert finding.measurements["ftv_mm3"] == pytest.approx(8**3, rel=0.05)
