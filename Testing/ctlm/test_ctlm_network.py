from dataclasses import replace

import numpy as np
import pytest

from breastcad.ctlm import MODALITY, analyse
from breastcad.ctlm.detection import detect_lesions, joined
from breastcad.ctlm.phantom import simulate
from breastcad.findings import Request
from breastcad.image import Region, Study
from breastcad.learning.statistics import overlap
from ctlm.solids import VESSELS, ball, scan_of
from measuring import measured

LESION = ball(20, -4, 30, 7)


@pytest.mark.parametrize("spacing_mm", [1.5, 2, 3])
def test_it_sees_the_same_lesion_at_any_working_spacing(spacing_mm):
    settings = replace(MODALITY.method().settings, working_spacing_mm=spacing_mm)
    findings = measured(MODALITY, Study((scan_of(VESSELS | LESION),)), Request(), settings).findings
    (found,) = [each for each in findings if each.features["mean_resemblance"] > 0]
    assert overlap(found.region, Region.from_mask(LESION)).dice > 0.7


def test_outlines_lie_at_even_odds_or_below_a_weak_peak():
    log_odds = np.full((5, 5, 20), -9.0)
    log_odds[2, 2] = [-9, -1, 1, 6, 1, -1.5, -1, -9, -9, -3.5, -2.5, -1, -2.5, -9, -9, -2.5, -9, -9, -9, -9]
    # The peak at 6 is on the flank of the one at 3, and the one at 15 is too faint.
    assert [region.box[2] for region in detect_lesions(log_odds)] == [slice(2, 5), slice(10, 13)]


def test_lobes_that_nearly_touch_are_one_lesion_and_distant_ones_are_two():
    log_odds = np.full((5, 5, 30), -9.0)
    log_odds[2, 2, [3, 4, 7, 8, 20, 21]] = 5
    lesions = joined(detect_lesions(log_odds), log_odds, step_mm=2)
    assert sorted((region.box[2].start, region.voxel_count) for region in lesions) == [(3, 4), (20, 2)]


def test_a_blacked_out_window_flags_a_clear_lesion_and_no_lobule():
    def flagged(image):
        blacked_out = image.with_array(np.maximum(image.array, np.percentile(image.array[image.array > 25], 85)))
        return [each for each in analyse(blacked_out).findings if each.score and each.score.suspicious]

    (lesion,) = flagged(scan_of(VESSELS | LESION))
    assert 0.5 < lesion.confidence < 1
    assert flagged(simulate((5000, 21)).study.image) == []
