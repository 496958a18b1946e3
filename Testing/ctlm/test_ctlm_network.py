import hashlib
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate

from breastcad.ctlm import MODALITY, network
from breastcad.ctlm.lookalikes import find_lookalikes
from breastcad.findings import Request
from breastcad.image import Region, Study
from breastcad.learning.statistics import overlap
from ctlm.solids import VESSELS, ball, scan_of

LESION = ball(20, -4, 30, 7)


def convolve_by_scipy(name, array):
    outputs, width, inputs = network.LAYERS[name]
    with np.load(network.WEIGHTS_FILE) as weights:
        kernels, bias = weights[name].astype(float), weights[f"{name}_bias"]
    windows = np.pad(array, [(width // 2,) * 2] * 3 + [(0, 0)])
    kernels = kernels.reshape(outputs, width, width, width, inputs)
    return np.concatenate([correlate(windows, kernel, mode="valid") for kernel in kernels], axis=-1) + bias


def test_the_weights_that_saved_models_rely_on_are_unchanged():
    assert hashlib.sha256(network.WEIGHTS_FILE.read_bytes()).hexdigest().startswith("2b319330b56e0e65")


def test_its_convolutions_are_scipys():
    excess, depth_mm = np.random.default_rng(0).random((2, 7, 10, 12)) * [[[[1]]], [[[20]]]]
    volume = network.whole_blocks(network.channels(excess, depth_mm))
    expected = network.forward(volume, convolve_by_scipy, lambda array: array.clip(min=0))
    assert network.resemblance(excess, depth_mm) == pytest.approx(expected[:7, :10, :12], abs=1e-3)


def test_folding_gathers_each_cube_of_eight():
    array = np.arange(4 * 6 * 8).reshape(4, 6, 8, 1)
    assert sorted(network.fold(array)[1, 2, 3]) == sorted(array[2:, 4:, 6:].ravel())


@pytest.mark.parametrize("spacing_mm", [1.5, 2, 3])
def test_it_sees_the_same_lesion_at_any_working_spacing(spacing_mm):
    settings = replace(MODALITY.method().settings, working_spacing_mm=spacing_mm)
    findings = MODALITY.measure(Study((scan_of(VESSELS | LESION),)), Request(), settings).findings
    (found,) = [each for each in findings if each.features["mean_resemblance"] > 0]
    assert overlap(found.region, Region.from_mask(LESION)).dice > 0.7


def test_outlines_lie_at_even_odds_or_below_a_weak_peak():
    log_odds = np.full((5, 5, 20), -9.0)
    log_odds[2, 2] = [-9, -1, 1, 6, 1, -1.5, -1, -9, -9, -3.5, -2.5, -1, -2.5, -9, -9, -2.5, -9, -9, -9, -9]
    # The peak at 6 is on the flank of the one at 3, and the one at 15 is too faint.
    assert [region.box[2] for region in find_lookalikes(log_odds)] == [slice(2, 5), slice(10, 13)]
