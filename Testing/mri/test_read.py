from dataclasses import replace

import numpy as np
import pytest

from breastcad.errors import InputError
from breastcad.findings import Finding, Request
from breastcad.image import Image, Region, Study
from breastcad.mri import MODALITY, analyse
from breastcad.mri.kaiser import kaiser_score
from breastcad.mri.phantom import MASSES, make_phantom
from breastcad.pipeline.driver import prepare

Z, Y, X = np.indices((25, 61, 61)) - np.array([12, 30, 30])[:, None, None, None]
RADIUS, ANGLE = np.sqrt(Z**2 + Y**2 + X**2), np.arctan2(Y, X)
BALL = RADIUS <= 10
STRANDS = (np.abs(Z) <= 5) & (np.abs(X) <= 20) & (np.abs(Y) <= 14) & ((Y % 7 < 3) | (X == 0))


def study_of(uptake):
    """It washes out."""
    return Study(tuple(Image.from_array(100 + rise * uptake, (1, 1, 1)) for rise in (0, 200, 120)))


def read(uptake, mask=None, **options):
    return analyse(study_of(uptake), mask=uptake > 0 if mask is None else mask, **options).findings[0]


@pytest.mark.parametrize(
    ("uptake", "mask", "terms"),
    [
        (BALL, None, ("round", "circumscribed", "homogeneous", 4)),
        (np.sqrt(Z**2 + Y**2 + (X / 2) ** 2) <= 9, None, ("oval", "circumscribed", "homogeneous", 4)),
        (10 + 2 * np.cos(7 * ANGLE) >= RADIUS, None, ("irregular", "irregular", "homogeneous", 4)),
        (BALL & (RADIUS > 6), BALL, ("round", "circumscribed", "rim", 8)),
        (BALL * (1 + 0.4 * np.sin(X / 2) * np.sin(Y / 2)), None, ("round", "circumscribed", "heterogeneous", 8)),
        (BALL | ((np.hypot(Y, Z) <= 1) & (abs(X) <= 17)), BALL, ("round", "spiculated", "homogeneous", 9)),
        (BALL | (np.hypot(Y, Z) <= 1), BALL, ("round", "circumscribed", "homogeneous", 4)),
    ],
    ids=["ball", "ellipsoid", "star", "shell", "patches", "spicules", "a vessel is no spicule"],
)
def test_terms_of_drawn_masses(uptake, mask, terms):
    found = read(uptake, mask).measurements
    assert (found["mass_shape"], found["mass_margin"], found["internal_enhancement"], found["kaiser_score"]) == terms


@pytest.mark.parametrize(
    ("margin", "pattern", "oedema", "scores"),
    [
        ("circumscribed", "homogeneous", {}, (1, 2, 4)),
        ("irregular", "heterogeneous", {"oedema": "present"}, (3, 5, 8)),
        ("circumscribed", "rim", {}, (1, 2, 8)),
        ("spiculated", "homogeneous", {}, (6, 7, 9)),
        ("spiculated", "rim", {"oedema": "absent"}, (6, 7, 9)),
        ("spiculated", "rim", {"oedema": "present"}, (6, 10, 11)),
    ],
)
def test_every_leaf_of_the_kaiser_tree(margin, pattern, oedema, scores):
    terms = {"mass_margin": margin, "internal_enhancement": pattern, **oedema}
    curves = ("persistent", "plateau", "washout")
    assert tuple(kaiser_score(terms | {"kaiser_curve": curve})[0] for curve in curves) == scores
    assert kaiser_score(terms) is None


def test_the_kaiser_score_follows_a_corrected_term():
    context = prepare(MODALITY, study_of(BALL), Request(), MODALITY.method())

    def corrected(**terms):
        return context.measure(Finding(Region.from_mask(BALL), "outline", terms=terms), False)

    assert corrected().measurements["kaiser_path"] == "no root sign, washout, homogeneous"
    found = corrected(mass_margin="spiculated", oedema="present").measurements
    assert (found["kaiser_score"], found["kaiser_path"]) == (11, "root sign, washout, oedema")
    assert found["corrected_terms"] == "mass_margin, oedema"
    assert "non-mass" in corrected(lesion_type="non-mass").problem
    with pytest.raises(InputError, match="circumscribed, irregular, spiculated"):
        corrected(mass_margin="fuzzy")


def test_non_mass_enhancement_is_measured_and_not_scored():
    finding = read(STRANDS)
    assert (finding.measurements["lesion_type"], finding.score) == ("non-mass", None)
    assert not {"mass_shape", "mass_margin", "kaiser_score"} & set(finding.measurements)
    assert finding.measurements["volume_mm3"] == STRANDS.sum()
    assert finding.features["pe_percent"] == pytest.approx(200)
    assert read(STRANDS, model="classic").score is not None


def test_the_total_extent_spans_the_foci_of_one_breast():
    second = replace(MASSES[1], centre_mm=(-65.0, -58.0, -11.5))
    foci = make_phantom([*MASSES, second], spacing_mm=(2.5, 2.5, 2.5))
    context = prepare(MODALITY, foci.study, Request(), MODALITY.method())
    found = context.summarise([Finding(region, "outline") for region in foci.lesions], False).measurements
    assert found["right_extent_mm"] == pytest.approx(30 + 2 * second.radius_mm, abs=2.5)
    assert "left_extent_mm" not in found


@pytest.mark.parametrize("fat_suppressed", [True, False])
def test_each_breasts_gland_and_its_enhancement(fat_suppressed):
    phantom = make_phantom([], spacing_mm=(1.8, 1.8, 2.5), fat_suppressed=fat_suppressed)
    pre, early, late = phantom.study.phases
    left_gland = phantom.tissues["gland"].on_grid(pre) & (np.arange(pre.size[0]) >= pre.size[0] / 2)
    study = Study((pre, early.with_array(np.where(left_gland, 1.6 * pre.array, early.array)), late))
    found = (
        prepare(MODALITY, study, Request(breast=phantom.breast), MODALITY.method()).summarise([], False).measurements
    )
    for side in ("left", "right"):
        assert found[f"{side}_gland_volume_mm3"] == pytest.approx(left_gland.sum() * pre.voxel_volume_mm3, rel=0.12)
    assert (found["right_bpe_percent"], found["left_bpe_percent"]) == pytest.approx((22, 60), abs=6)
    assert (found["left_bpe"], found["breast_density"]) == ("marked", "b")
