from dataclasses import replace

import numpy as np
import pytest

from breastcad.ctlm import MODALITY
from breastcad.ctlm.detection import detect_lesions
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
