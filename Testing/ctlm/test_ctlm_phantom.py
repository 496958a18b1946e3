import numpy as np
import pytest
from scipy import ndimage

from breastcad.ctlm import analyse
from breastcad.ctlm.phantom import DEMO, demo_studies, labelled_cases, simulate
from breastcad.ctlm.simulator.breast import Breast
from breastcad.ctlm.simulator.lesions import FORMS
from breastcad.ctlm.simulator.vessels import grow_vessels
from breastcad.learning.statistics import overlap


def test_a_seed_gives_one_study():
    first, again, other = (simulate(seed, ["ring"]).study.image.array for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_trunks_widen_towards_the_chest_wall():
    rng = np.random.default_rng(0)
    for trunk in grow_vessels(rng, DEMO, Breast.draw(rng, DEMO))[0]:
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
