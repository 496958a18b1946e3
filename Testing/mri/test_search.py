from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from breastcad.findings import no_progress
from breastcad.image import Image, Region, Study
from breastcad.imaging.orientation import Reorientation
from breastcad.learning.statistics import overlap
from breastcad.mri import analyse
from breastcad.mri.detection import MapPart
from breastcad.mri.phantom import make_phantom
from breastcad.mri.phases import Contrast
from breastcad.mri.sampling import isotropic
from breastcad.mri.search import listed_count, outlined


@pytest.fixture(scope="module")
def normal():
    return make_phantom([], spacing_mm=(1.6, 1.6, 2.5))


def within(image, centre_mm, radii_mm):
    """0 at the centre of an ellipsoid, and 1 on its surface."""
    places_mm = image.to_physical(np.moveaxis(np.indices(image.array.shape)[::-1], 0, -1))
    return np.linalg.norm((places_mm - centre_mm) / radii_mm, axis=-1)


def test_a_normal_study_has_no_findings(normal):
    assert analyse(normal.study).findings == ()


def test_fat_whose_suppression_fails_towards_the_skin_is_no_finding(normal):
    post = normal.study.phases[1]
    patch = np.clip(1.3 - 1.3 * within(post, (130, -30, 0), (35, 60, 50)), 0, 1) * normal.tissues["fat"].on_grid(post)
    assert analyse(Study((post.with_array(post.array + 450 * patch),))).findings == ()


def test_clumped_enhancement_is_one_finding_that_spans_it(normal):
    pre, *later = normal.study.phases
    segment = within(pre, (80, -48, 8), (14, 30, 14)) < 1
    clumps = segment & (ndimage.gaussian_filter(np.random.default_rng(0).normal(size=segment.shape), 1) > -0.03)
    later = [phase.with_array(np.where(clumps, 440, phase.array)) for phase in later]
    (finding,) = analyse(replace(normal.study, phases=(pre, *later)), correct_motion=False).findings
    assert overlap(finding.region, Region.from_mask(clumps)).dice > 0.8
    assert finding.measurements["diameter_mm"] == pytest.approx(60, abs=6)


def searched_at(bright, *marks):
    """The outlines in a drawn image, for a network that marked these masks."""
    image = Image.from_array(100 + 300.0 * bright, (1, 1, 1))
    parts = [
        MapPart(
            image.with_array(mark * 1.0),
            Reorientation((0, 1, 2), ()),
            np.argwhere(mark)[mark.sum() // 2, ::-1],
            np.array([5, 3, 1]),
        )
        for mark in marks
    ]
    return [each.region for each in outlined(parts, Contrast(image), "chan-vese", [], no_progress)]


def test_a_mass_that_is_marked_in_pieces_is_one_finding():
    z, y, x = np.indices((21, 41, 61)) - np.array([10, 20, 30])[:, None, None, None]
    mass = (z / 7) ** 2 + (y / 9) ** 2 + (x / 24) ** 2 < 1
    (region,) = searched_at(mass, mass & (x < -12), mass & (x > 12))
    assert overlap(region, Region.from_mask(mass)).dice > 0.9


def test_standardised_grey_levels_are_searched_alike(phantom):
    post = phantom.study.phases[1]
    analysis = analyse(Study((post.with_array((post.array - post.array.mean()) / post.array.std()),)))
    assert overlap(analysis.breast, phantom.breast).dice > 0.9
    assert overlap(analysis.findings[0].region, phantom.lesions[0]).dice > 0.8


@pytest.mark.parametrize(
    ("confidences", "count"), [([], 0), ([0.15], 0), ([0.3, 0.29], 1), ([0.9, 0.4, 0.3], 2), ([0.9] * 8, 5)]
)
def test_further_findings_need_more_confidence_than_the_first(confidences, count):
    assert listed_count(confidences) == count


def test_cubic_voxels_keep_their_places_however_the_image_is_stored():
    image = Image.from_array(np.zeros((21, 50, 61)), (0.7, 0.9, 3.1))
    ramp = image.with_array(image.to_physical(np.moveaxis(np.indices(image.array.shape)[::-1], 0, -1)).sum(axis=-1))
    cubic = isotropic(ramp, 2)
    assert cubic.spacing_mm == pytest.approx((2, 2, 2))
    assert cubic.array[9, 7, 5] == pytest.approx(cubic.to_physical((5, 7, 9)).sum(), abs=0.1)
    turn = Reorientation((2, 0, 1), (0, 2))
    assert isotropic(turn.image(ramp), 2).array == pytest.approx(turn.array(cubic.array), abs=1e-3)
