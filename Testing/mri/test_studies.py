from dataclasses import replace

import numpy as np
import pytest

from breastcad.findings import Request
from breastcad.image import Region, Study, as_point
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.voxels import box_around
from breastcad.io import read_cases, read_study
from breastcad.learning.statistics import overlap
from breastcad.mri import MODALITY, analyse
from breastcad.mri.breast import breasts_by_chest_wall
from breastcad.mri.outline import outline_mass
from breastcad.mri.phantom import MASSES, NIPPLES_MM, Mass, make_phantom
from breastcad.mri.phases import Contrast
from measuring import measured

EMPTY = Region.from_mask(np.zeros((1, 1, 1)))


def measure(study, correct_motion=False, **request):
    return measured(MODALITY, study, Request(detail=False, correct_motion=correct_motion, **request))


def changed(study, change):
    return replace(study, phases=tuple(map(change, study.phases)))


def at(study, point_mm):
    return as_point(study.image.to_index(point_mm))


def assert_found(phantom, analysis, breast_dice):
    assert overlap(analysis.breast, phantom.breast).dice > breast_dice
    for name in ("heart", "liver", "lung"):
        assert analysis.breast.overlap(phantom.tissues[name]) == 0
    assert analysis.breast.overlap(phantom.tissues["muscle"]) < 0.05 * phantom.tissues["muscle"].voxel_count
    assert len(analysis.findings) == 2
    for finding, lesion in zip(analysis.findings, phantom.lesions, strict=True):
        assert overlap(finding.region, lesion).dice > 0.8


def test_a_search_finds_the_breasts_and_the_masses_but_no_vessel_or_nipple(phantom, searched):
    assert_found(phantom, searched, 0.9)
    assert [finding.score.suspicious for finding in searched.findings] == [True, False]
    assert sum(region.voxel_count for region in searched.maps[0].classes.values()) == sum(
        finding.region.voxel_count for finding in searched.findings
    )


@pytest.mark.parametrize(("chest_wall", "dice"), [("gvf-snake", 0.8), ("surface", 0.9)])
def test_the_chest_walls_that_need_no_network(phantom, chest_wall, dice):
    breast = breasts_by_chest_wall(phantom.study.phases[1], chest_wall).region
    assert overlap(breast, phantom.breast).dice > dice
    assert breast.overlap(phantom.tissues["heart"]) < 0.02 * phantom.tissues["heart"].voxel_count


def test_bright_fat():
    phantom = make_phantom(spacing_mm=(1.6, 1.6, 2.5), fat_suppressed=False)
    assert_found(phantom, measure(phantom.study), 0.9)
    assert "Fat is not suppressed" in measure(phantom.study, phases=(1,)).notes[-1]


def test_locations(searched):
    left, right = (finding.measurements for finding in searched.findings)
    words = ("side", "clock", "quadrant", "depth", "predominant_curve")
    assert [left[name] for name in words] == ["L", 2, "upper outer", "middle", "washout"]
    assert [right[name] for name in words] == ["R", 8, "lower outer", "middle", "persistent"]
    to_nipple_mm = np.linalg.norm(np.subtract(MASSES[1].centre_mm, NIPPLES_MM["R"])) - MASSES[1].radius_mm
    # The other two are from the phantom's geometry: its dome of skin, and its curved sheet of muscle.
    distances = [right[f"{name}_distance_mm"] for name in ("nipple", "skin", "chest_wall")]
    assert distances == pytest.approx([to_nipple_mm, 15, 66], abs=3.5)


@pytest.mark.parametrize("oriented", [True, False])
def test_a_sagittal_copy_gives_the_same_answers(phantom, searched, oriented):
    turn = Reorientation((2, 0, 1), (0, 1, 2))
    analysis = analyse(changed(phantom.study, lambda phase: replace(turn.image(phase), oriented=oriented)))
    assert overlap(analysis.breast, turn.region(searched.breast, phantom.study.image)).dice > 0.97
    for finding, before in zip(analysis.findings, searched.findings, strict=True):
        assert finding.score.value == pytest.approx(before.score.value, abs=0.02)
        if oriented:
            assert finding.measurements == pytest.approx(before.measurements, abs=0.5)
        else:
            assert "side" not in finding.measurements


def test_wrong_directions_give_a_lesion_but_no_location(phantom):
    analysis = measure(changed(phantom.study, lambda phase: phase.with_axes("LAS")))
    assert overlap(analysis.findings[0].region, phantom.lesions[0]).dice > 0.8
    assert "side" not in analysis.findings[0].measurements
    assert any("does not face forwards" in note for note in analysis.notes)


@pytest.mark.parametrize("one_slice", [False, True])
def test_one_breast_and_one_sagittal_slice(phantom, one_slice):
    columns, rows, slices = phantom.study.image.size
    x = round(phantom.lesions[0].centroid[0])
    box = (slice(0, slices), slice(0, rows), slice(x, x + 1) if one_slice else slice(columns // 2, columns))
    study = changed(phantom.study, lambda phase: phase.crop(box))
    analysis = analyse(study, correct_motion=one_slice)
    assert overlap(analysis.breast, Region.from_mask(phantom.breast.within(box))).dice > 0.88
    (finding,) = analysis.findings
    assert overlap(finding.region, Region.from_mask(phantom.lesions[0].within(box))).dice > 0.85
    assert (finding.measurements["side"], finding.measurements.get("clock")) == ("L", None if one_slice else 2)


def test_clicks_and_outlines_come_first_and_are_not_found_again(phantom, searched):
    click = at(phantom.study, MASSES[1].centre_mm)
    findings = measure(phantom.study, clicks=(click,), outlines=(searched.findings[0].region,), search=True).findings
    assert [finding.origin for finding in findings] == ["click", "outline"]
    assert findings[0].measurements["clock"] == 8
    assert (findings[1].features, findings[1].measurements) == (
        searched.findings[0].features,
        searched.findings[0].measurements,
    )


def test_clicks_on_air_and_on_the_heart_get_reasons(phantom):
    clicks = (at(phantom.study, (0, -100, 0)), at(phantom.study, (18, 30, 0)))
    air, heart = measure(phantom.study, clicks=clicks).findings
    assert "Nothing" in air.problem
    assert "behind the chest wall" in heart.problem
    assert not air.features
    assert not heart.features


def test_a_corrected_breast_moves_the_wall_and_confines_the_search(phantom, searched):
    mask = searched.breast.on_grid(phantom.study.image)
    mask[:, round(at(phantom.study, (0, -30, 0))[1]) :] = mask[..., mask.shape[2] // 2 :] = False
    (finding,) = measure(phantom.study, breast=Region.from_mask(mask)).findings
    assert finding.measurements["side"] == "R"
    assert finding.measurements["chest_wall_distance_mm"] == pytest.approx(22, abs=2.5)


def test_an_empty_breast_means_none_and_a_crop_is_searched_whole(phantom):
    assert measure(phantom.study, breast=EMPTY, outlines=(EMPTY,)).breast is None
    box = box_around(phantom.study.image, phantom.lesions[0].centroid, 20)
    analysis = analyse(Study((phantom.study.phases[1].crop(box),)))
    assert overlap(analysis.findings[0].region, Region.from_mask(phantom.lesions[0].within(box))).dice > 0.8


def test_progress_rises_in_small_steps(phantom):
    shares = []
    measure(phantom.study, correct_motion=True, progress=lambda share, step: shares.append(share))
    assert 0 <= np.diff([*shares, 1]).min() <= np.diff([*shares, 1]).max() <= 0.25


def test_a_real_mass_is_found_beside_brighter_fat(data):
    """The networks learned from this study, so this guards the steps around them, and measures nothing."""
    case = read_cases(data / "mri-studies" / "more.csv")[0]
    (finding,) = analyse(read_study(case.source)).findings
    assert finding.region.contains(case.truth.position)
    assert finding.confidence > 0.9


def test_a_long_tumour_has_one_outline_from_either_end(data):
    pre, early, _ = read_study(data / "mri-studies" / "nact-06").phases
    top, middle, bottom = (
        outline_mass(Contrast(early, pre), click, "chan-vese")
        for click in ((101, 93, 32), (88, 128, 22), (84, 182, 29))
    )
    assert min(overlap(end, middle).dice for end in (top, bottom)) > 0.95


def test_a_mass_on_the_chest_wall_stays_in_the_breast():
    phantom = make_phantom([Mass((75.0, -6.0, 0.0), 20.0, 170, 130)], spacing_mm=(2, 2, 3))
    analysis = analyse(phantom.study, correct_motion=False)
    assert overlap(analysis.breast, phantom.lesions[0]).reference_covered > 0.85
    assert analysis.findings[0].measurements["chest_wall_distance_mm"] < 1


def test_fat_as_dark_as_air_is_still_breast(phantom):
    fat = phantom.tissues["fat"].on_grid(phantom.study.image)
    study = changed(phantom.study, lambda phase: phase.with_array(np.where(fat, phase.array // 8, phase.array)))
    assert overlap(measure(study, outlines=(EMPTY,)).breast, phantom.breast).dice > 0.88
