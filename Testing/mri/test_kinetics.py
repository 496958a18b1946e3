from dataclasses import replace

import numpy as np
import pytest

from breastcad.errors import InputError
from breastcad.image import Image, Region, Study
from breastcad.mri import Phases, analyse, choose_phases, subtraction
from breastcad.mri.breast_maps import breast_map
from breastcad.mri.kinetics import curve_map, curve_words, enhancement_curve, kinetic_features
from breastcad.mri.phantom import Mass, make_phantom

CUBE = Region(np.ones((10, 10, 10), dtype=bool), (3, 3, 3))


def study_of(*signals):
    """A cube with these signals, in tissue that stays at 100."""
    phases = []
    for signal in signals:
        array = np.full((16, 16, 16), 100, dtype=np.uint16)
        array[CUBE.box] = signal
        phases.append(Image.from_array(array, (0.5, 1, 3)))
    return Study(tuple(phases))


@pytest.mark.parametrize(
    ("count", "times_s", "chosen", "expected"),
    [
        (1, None, None, Phases(None, 0)),
        (2, None, None, Phases(0, 1)),
        (6, None, None, Phases(0, 1, 5)),
        (7, (-60, 0, 70, 160, 300, 430, 600), None, Phases(1, 3, 5)),
        (3, (0, 30, 60), None, Phases(0, 1, 2)),
        (3, (0, 420, 900), None, Phases(0, 1, 2)),
        (3, (-90, -10, 120), None, Phases(1, 2)),
        (4, None, (3, 2, 0), Phases(3, 2, 0)),
        (4, None, (2,), Phases(None, 2)),
    ],
)
def test_phases(count, times_s, chosen, expected):
    study = replace(study_of(*[100] * count), times_s=times_s, timed_from_injection=times_s is not None)
    assert choose_phases(study, chosen) == expected


@pytest.mark.parametrize("chosen", [(0, 3), (0, 1, 1), (-1, 1), ()])
def test_phases_that_do_not_fit_are_refused(chosen):
    with pytest.raises(InputError, match="from 0 to 2"):
        choose_phases(study_of(1, 2, 3), chosen)


def test_known_kinetics():
    # Late signals by slice: two persistent, two exactly on the limits, three flat and three that wash out.
    late = np.array([331, 400, 330, 270, 300, 300, 300, 269, 150, 150])[:, None, None]
    study, phases = study_of(100, 300, late), Phases(0, 1, 2)
    features = kinetic_features(study, phases, CUBE)
    assert enhancement_curve(study, phases, CUBE) == pytest.approx((0, 200, 180))
    assert features == pytest.approx(
        {
            "pe_percent": 200,
            "ser": 200 / 180,
            "persistent_share": 0.2,
            "plateau_share": 0.5,
            "washout_share": 0.3,
        }
    )
    assert curve_words(features) == {"predominant_curve": "plateau", "worst_curve": "washout"}
    colours = curve_map(study, phases, [CUBE])
    assert "S2 < 0.9 S1" in colours.title
    assert (colours.classes["washout"].corner, colours.classes["washout"].voxel_count) == ((10, 3, 3), 300)


def test_fewer_phases_give_fewer_figures():
    assert kinetic_features(study_of(100, 250), Phases(0, 1), CUBE) == {"pe_percent": 150}
    assert kinetic_features(study_of(250), Phases(None, 0), CUBE) == {}
    assert kinetic_features(study_of(0, 250, 250), Phases(0, 1, 2), CUBE) == {}


def test_phases_on_different_grey_scales_give_no_kinetics_and_say_why(phantom):
    analysis = analyse(replace(phantom.study, grey_scale_problem="Each was scaled apart."), mask=phantom.lesions[0])
    (finding,) = analysis.findings
    reported = {*finding.features, *finding.measurements, *analysis.measurements}
    assert not reported & {"pe_percent", "ser", "ftv_mm3", "kaiser_score", "worst_curve", "left_bpe"}
    assert (finding.curve, analysis.maps) == ((), ())
    assert "Kinetics are withheld. Each was scaled apart." in analysis.notes
    assert "morphology" in finding.score.note


@pytest.mark.parametrize(
    ("kind", "classes"),
    [("pe", ("150 to 200", "100 to 150")), ("ser", ("over 1.3", "under 0.7")), ("curve", ("washout", "persistent"))],
)
def test_a_map_of_the_whole_breast_colours_what_enhances(kind, classes):
    study = study_of(100, np.repeat([290, 220], 5), np.repeat([200, 300], 5))
    breast = Region(np.ones((14, 14, 14), dtype=bool), (1, 1, 1))
    mapped = breast_map(study, Phases(0, 1, 2), breast, kind, 70).classes
    assert {name: (each.corner, each.voxel_count) for name, each in mapped.items() if each.voxel_count} == {
        classes[0]: ((3, 3, 3), 500),
        classes[1]: ((3, 3, 8), 500),
    }
    assert (
        sum(each.voxel_count for each in breast_map(study, Phases(0, 1, 2), breast, kind, 150).classes.values()) == 500
    )


def test_subtraction_does_not_wrap_around():
    assert subtraction(study_of(150, 400)).array.max() == 250
    assert subtraction(study_of(150, 120)).array.max() == 0


def test_the_phantom_gives_back_its_kinetics():
    mass = Mass((0.0, -10.0, 0.0), 12.0, early_percent=180, late_percent=120)
    phantom = make_phantom([mass], spacing_mm=(0.7, 0.7, 0.7), field_mm=(40, 40, 40))
    features = analyse(phantom.study, mask=phantom.lesions[0]).findings[0].features
    assert (features["pe_percent"], features["ser"], features["washout_share"]) == pytest.approx(
        (180, 1.5, 1), rel=0.04
    )
