from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from breastcad.image import Study
from breastcad.mri.motion import correct_motion
from breastcad.mri.phantom import make_phantom


@pytest.fixture(scope="module")
def phantom():
    return make_phantom(spacing_mm=(2, 2, 4), field_mm=(250, 200, 80), noise=3)


def shifted(image, voxels):
    return image.with_array(ndimage.shift(image.array, voxels, order=1, mode="nearest"))


def test_a_shift_is_undone_and_the_scored_phase_is_kept(phantom):
    pre, early, late = phantom.study.phases
    moved = Study((shifted(pre, (0.5, 2, -1.3)), early, late))
    corrected = correct_motion(moved, 1, breast=phantom.breast)
    breast = phantom.breast.on_grid(pre)
    before, after = (np.abs(study.image.array.astype(float) - pre.array)[breast].mean() for study in (moved, corrected))
    assert after < before / 2
    assert corrected.phases[1:] == (early, late)
    assert corrected.notes[0].endswith("was corrected in phase 0, counted from 0.")


def test_a_study_in_which_nothing_moved_is_left_alone(phantom):
    assert correct_motion(phantom.study, 1, breast=phantom.breast) is phantom.study


def test_a_tumour_that_has_yet_to_enhance_keeps_its_size(phantom):
    pre, early, _ = phantom.study.phases
    places_mm = pre.to_physical(np.indices(pre.size).T)
    from_centre_mm = np.linalg.norm(places_mm - pre.to_physical(phantom.lesions[0].centroid), axis=-1)
    bright = early.array.max()
    # Only its core has enhanced in the phase that moved, which a pliant warp would stretch to the whole.
    young, grown = (
        each.with_array(np.where(from_centre_mm < mm, bright, each.array)) for each, mm in ((pre, 9), (early, 15))
    )
    corrected = correct_motion(
        replace(phantom.study, phases=(shifted(young, (0, 2, -1)), grown), times_s=None), 1, breast=phantom.breast
    )
    assert corrected.notes
    sizes = [np.count_nonzero(each.array[from_centre_mm < 16] > 0.7 * bright) for each in (corrected.image, young)]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.15)
