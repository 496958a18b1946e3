from dataclasses import astuple, fields, replace

import numpy as np
import pytest
from scipy import ndimage

from breastcad.ctlm import analyse
from breastcad.ctlm.phantom import DEMO, IRREGULAR, TRAINING, demo_studies, labelled_cases, simulate
from breastcad.ctlm.simulator.breast import Breast
from breastcad.ctlm.simulator.irregularities import Irregularities
from breastcad.ctlm.simulator.lesions import FORMS
from breastcad.ctlm.simulator.vessels import grow_vessels
from breastcad.learning.statistics import overlap

SMALL = replace(DEMO, trunk_radius_mm=(4.5, 4.5), lesion_radius_mm=(5, 5), pixel_mm=(2, 2), slice_mm=(4, 4))


def test_a_seed_gives_one_study():
    first, again, other = (simulate(seed, ["ring"]).study.image.array for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.fixture(scope="module")
def plain():
    return simulate(1, ["dumbbell"], SMALL)


@pytest.mark.parametrize("irregularity", fields(Irregularities), ids=lambda irregularity: irregularity.name)
def test_each_irregularity_changes_a_study_and_keeps_its_lesion(irregularity, plain, monkeypatch):
    monkeypatch.setattr(
        Irregularities, "draw", lambda rng, chance: Irregularities(**{irregularity.name: irregularity.metadata["most"]})
    )
    irregular = simulate(1, ["dumbbell"], SMALL)
    assert not np.array_equal(irregular.study.image.array, plain.study.image.array)
    assert irregular.blood[irregular.lesions[0].region.on_grid(irregular.study.image)].mean() > 0.3


def test_a_study_has_the_stated_share_of_the_irregularities():
    rng = np.random.default_rng(0)
    assert Irregularities.draw(rng, TRAINING.irregularity_chance) == Irregularities()
    drawn = [astuple(Irregularities.draw(rng, IRREGULAR.irregularity_chance)) for _ in range(200)]
    assert np.mean(np.array(drawn) > 0) == pytest.approx(IRREGULAR.irregularity_chance, abs=0.03)


def test_lesions_stay_inside_a_crowded_breast():
    phantom = simulate(0, FORMS * 2, replace(DEMO, breast_radius_mm=(42, 42), breast_length_mm=(55, 55)))
    breast = analyse(phantom.study, model="paper").breast
    assert all(breast.contains(lesion.region.centroid) for lesion in phantom.lesions)


def test_trunks_widen_towards_the_chest_wall():
    rng = np.random.default_rng(0)
    for trunk in grow_vessels(rng, DEMO, Irregularities(), Breast.draw(rng, DEMO))[0]:
        assert np.corrcoef(trunk.points[:, 0], trunk.radii_mm)[0, 1] < -0.5


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_one_solid_that_the_default_model_flags(form):
    phantom = simulate(7, [form], DEMO)
    (lesion,) = phantom.lesions
    assert ndimage.label(lesion.region.mask, np.ones((3, 3, 3)))[1] == 1
    assert lesion.region.contains(lesion.position)
    assert lesion.region.contains(lesion.region.centroid) == (form != "ring")
    first = analyse(phantom.study).findings[0]
    assert first.score.suspicious
    assert overlap(first.region, lesion.region).dice > 0.6


def test_two_lesions_are_both_flagged():
    phantom = simulate(2, ["oblate", "diverticulum"], DEMO)
    flagged = [finding.region for finding in analyse(phantom.study).findings if finding.score.suspicious]
    assert [sum(region.contains(lesion.position) for region in flagged) for lesion in phantom.lesions] == [1, 1]


def test_half_of_a_cohort_is_abnormal_and_outlined():
    cases = list(labelled_cases(4, seed=0))
    assert [(case.patient, case.malignant, case.reference is not None) for case in cases] == [
        (1, True, True),
        (2, False, False),
        (3, True, True),
        (4, False, False),
    ]


def test_the_demo_shows_one_suspicious_object_among_vessels():
    ((study, _),) = demo_studies()
    verdicts = [finding.score.suspicious for finding in analyse(study).findings]
    assert verdicts[0]
    assert len(verdicts) > 10
    assert not any(verdicts[1:])
