"""The pixels confirm, or overrule, what headers and the order of files say."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy import ndimage

from breastcad.cases import Source
from breastcad.ctlm import confirmation as ctlm
from breastcad.ctlm import phantom as ctlm_phantom
from breastcad.ctlm.simulator.variation import Variation
from breastcad.errors import InputError, PolarityNeededError
from breastcad.findings import Request
from breastcad.image import Image, Study
from breastcad.imaging.identity import inverted, is_mask
from breastcad.io import apply_source, read_cases, read_study
from breastcad.mammo import confirmation as mammo
from breastcad.mammo.phantom import phantom_case
from breastcad.mri import confirmation as mri
from breastcad.mri.ordering import OTHER_SCALES
from breastcad.mri.phantom import labelled_cases, make_phantom
from breastcad.mri.phases import Phases, choose_phases
from sample_examinations import clean_view
from sample_files import placed
from sample_organs import chest_x_ray, hand_x_ray, head_mri, in_hounsfield_units, photograph

SEARCH = Request()


@pytest.fixture(scope="module")
def dce():
    return make_phantom(spacing_mm=(2.5, 2.5, 5)).study.phases


@pytest.fixture(scope="module")
def bright_fat():
    return make_phantom(spacing_mm=(2.5, 2.5, 5), fat_suppressed=False, seed=1).study.phases


@pytest.fixture(scope="module")
def head():
    return head_mri()


def confirmed(phases, request=SEARCH, **fields):
    """The study, and the places that its phases had. Confirming it again changes nothing."""
    given = Study(tuple(phases), phase_names=tuple(map(str, range(len(phases)))), **fields)
    study, request = mri.confirm(given, request)
    assert mri.confirm(study, request) == (study, request)
    return study, [int(name) for name in study.phase_names]


def enhanced(dce, shares):
    """Phases with these shares of the early enhancement, each with noise of its own."""
    pre, early, _ = dce
    noise = np.random.default_rng(0).normal(0, 2, (len(shares), *pre.array.shape))
    return [
        pre.with_array(pre.array + share * (early.array - pre.array) + own)
        for share, own in zip(shares, noise, strict=True)
    ]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_phases_are_ordered_by_their_enhancement(order, dce):
    study, _ = confirmed([dce[index] for index in order])
    assert study.phases == dce
    assert len(study.notes) == (order != (0, 1, 2))


def test_the_users_phases_and_times_follow_the_order(dce):
    given = Study((*dce[1:], dce[0]), times_s=(0, 150, 450), timed_from_injection=True)
    study, request = mri.confirm(given, Request(phases=(2, 0, 1)))
    assert (study.phases, study.times_s, request.phases) == (dce, (0, 150, 450), (0, 1, 2))
    with pytest.raises(InputError, match="Phase 2 is the one before contrast"):
        mri.confirm(given, Request(phases=(0, 1, 2)))


def test_a_crop_gets_its_baseline_first_and_is_otherwise_left_alone():
    for case in labelled_cases(4):
        pre, early, late = case.study.phases
        assert confirmed([early, late, pre])[0].phases == (pre, early, late)
        assert confirmed([pre, early, late])[0].notes == ()


@pytest.mark.parametrize(
    ("shares", "times_s", "expected"),
    [
        ((0, 0, 1), None, Phases(1, 2)),
        ((0, 0, 0, 1, 0.8), None, Phases(2, 3, 4)),
        ((0, 0.6, 1, 0.95, 0.9, 0.8, 0.75, 0.7), None, Phases(0, 2, 7)),
        ((0, 0.6, 1, 0.95, 0.9, 0.8, 0.75, 0.7), range(0, 720, 90), Phases(0, 2, 5)),
        ((0, 0, 0.6, 1, 0.9, 0.8, 0.7), range(0, 840, 120), Phases(1, 3, 5)),
    ],
)
def test_the_baseline_is_the_last_phase_before_enhancement_and_the_rest_follow_i_spy(shares, times_s, expected, dce):
    study, places = confirmed(enhanced(dce, shares), times_s=times_s and tuple(times_s))
    assert (choose_phases(study), places, study.notes) == (expected, sorted(places), ())


def test_a_scanners_clock_marks_the_start_of_a_phase(dce):
    study = Study(tuple(enhanced(dce, (0, 1, 1, 1, 1))), (-60, 90, 190, 400, 490), timed_from_injection=True)
    assert choose_phases(study) == Phases(0, 2, 4)
    assert choose_phases(replace(study, times_are_starts=True)) == Phases(0, 1, 3)


def test_what_is_not_of_the_dynamic_sequence_is_left_out(dce, bright_fat):
    pre, early, _ = dce
    subtraction = pre.with_array(np.maximum(early.array - pre.array, 0))
    mask = pre.with_array(np.uint8(early.array > 500))
    louder = pre.with_array(pre.array * 2)
    for stray in (bright_fat[0], subtraction, mask, louder):
        study, places = confirmed([stray, *dce])
        assert (places, study.grey_scale_problem) == ([1, 2, 3], "")
        assert study.notes == ("Left out image 0 (counted from 0): not of the dynamic sequence.",)
    assert confirmed([*bright_fat, *dce])[1] == [3, 4, 5]
    with pytest.raises(InputError, match="not of one sequence"):
        confirmed([bright_fat[0], early])


def test_motion_is_not_another_sequence(dce):
    moved = [phase.with_array(np.roll(phase.array, 3, axis=(1, 2))) for phase in dce[1:]]
    assert confirmed([dce[0], *moved])[0].notes == ()


@pytest.mark.parametrize(
    "rescale",
    [lambda a, n: a * (1 if n else 1.6), lambda a, n: a / a.max(), lambda a, n: (a - a.mean()) / a.std()],
    ids=["gain", "from 0 to 1", "z-scores"],
)
def test_phases_on_other_scales_can_be_subtracted_but_give_no_kinetics(rescale, dce):
    study, places = confirmed([phase.with_array(rescale(phase.array, n)) for n, phase in enumerate(dce)])
    rises = [phases[1].array.mean() / phases[0].array.mean() for phases in (study.phases, dce)]
    assert (places, rises[0]) == ([0, 1, 2], pytest.approx(rises[1], rel=0.07))
    assert "different grey scales" in study.grey_scale_problem


@pytest.mark.parametrize("gain", [0.25, 1.6, 3])
def test_another_gain_shows_in_the_tissue_where_there_is_no_air(gain, dce):
    blanked = [phase.with_array(phase.array * (dce[2].array > 40)) for phase in dce]
    for pre, *later in (blanked, next(labelled_cases(1)).study.phases):
        assert confirmed([pre, *later])[0].notes == ()
        study, places = confirmed([pre.with_array(pre.array * gain), *later])
        assert (places, study.grey_scale_problem) == ([0, 1, 2], OTHER_SCALES)
        assert study.image.array.mean() == pytest.approx(pre.array.mean(), rel=0.15)


def test_an_offset_that_all_phases_share_is_taken_off(dce):
    study, _ = confirmed([phase.with_array(phase.array + 5000) for phase in dce])
    assert np.array_equal([phase.array for phase in study.phases], [phase.array for phase in dce])
    assert study.grey_scale_problem == ""


def test_a_lesion_that_stays_darker_than_unsuppressed_fat_enhances(dce):
    fat = 500 * (dce[2].array > 40)
    lesion = np.zeros(fat.shape, bool)
    lesion[12:16, 26:32, 90:96] = True
    noise = np.random.default_rng(0).normal(0, 10, (3, *fat.shape))
    pre, early, late = (
        dce[0].with_array(np.abs(np.where(lesion, level, fat) + own))
        for level, own in zip((170, 400, 350), noise, strict=True)
    )
    assert confirmed([pre, early, late])[0].notes == ()
    assert confirmed([early, late, pre])[1] == [2, 0, 1]


def test_a_study_with_no_baseline_is_not_searched(dce):
    for phases in (enhanced(dce, (0, 0)), enhanced(dce, (1, 0.9))):
        with pytest.raises(InputError, match="No phase enhances"):
            confirmed(phases)
        assert "no kinetics" in confirmed(phases, Request(clicks=((1, 1, 1),)))[0].grey_scale_problem


@pytest.mark.parametrize("check", [mri, mammo, ctlm])
def test_ct_and_masks_are_refused_by_name(check, head):
    with pytest.raises(InputError, match="is a CT scan"):
        check.confirm(Study((in_hounsfield_units(head),)), SEARCH)
    with pytest.raises(InputError, match="is a mask"):
        check.confirm(Study((placed(np.uint8(head.array > 100) * 255),)), SEARCH)
    with pytest.raises(InputError, match="is an ultrasound image"):
        check.confirm(Study((head,), modality="US"), SEARCH)
    with pytest.raises(InputError, match="shows the knee"):
        check.confirm(Study((head,), body_part="KNEE"), SEARCH)


def test_another_organ_or_modality_with_no_header(dce, head):
    with pytest.raises(InputError, match="as a head"):
        confirmed([head])
    with pytest.raises(InputError, match="no mammogram"):
        mri.confirm(phantom_case(0, True).study, SEARCH)
    with pytest.raises(InputError, match="bright up to its edges"):
        ctlm.confirm(Study(dce[1:2]), SEARCH)
    assert confirmed(dce, body_part="ABDOMEN")[0].notes == ()
    study = next(ctlm_phantom.labelled_cases(1, 0)).study
    assert ctlm.confirm(study, SEARCH) == (study, SEARCH)
    with pytest.raises(InputError, match="or a CTLM study"):
        mri.confirm(study, SEARCH)
    with pytest.raises(InputError, match="as in MRI or CT"):
        mammo.confirm(Study(dce[1:2]), SEARCH)


def test_a_picture_of_something_else_is_refused_unless_it_is_called_a_view(head):
    pictures = [
        ("two lungs", chest_x_ray()),
        ("fingers", hand_x_ray()),
        ("as a photograph", photograph()),
        ("in cross-section", head.array[40]),
    ]
    for sign, pixels in pictures:
        study = Study((Image.from_array(pixels, 0.5),), polarity="known")
        with pytest.raises(InputError, match=sign):
            mammo.confirm(study, SEARCH)
        for named in (replace(study, view="CC"), replace(study, modality="MG")):
            assert mammo.confirm(named, SEARCH)[0] is named


def test_an_implant_a_paddle_and_a_breast_that_fills_the_detector_are_mammograms():
    view, _ = clean_view()
    _, y, x = np.indices(view.array.shape) * view.spacing_mm[0]
    implant, paddle = np.hypot(x / 55, (y - 95) / 50) < 1, np.abs(np.hypot(x - 50, y - 90) - 40) < 3
    for image in (
        *(view.with_array(np.where(white, 255, view.array)) for white in (implant, paddle)),
        view.crop(np.s_[:, 200:750, :330]),
    ):
        assert mammo.confirm(Study((image,), polarity="known"), SEARCH)[0].image is image


def test_a_sharp_ctlm_study_that_touches_its_sides_is_accepted():
    image = ctlm_phantom.simulate(5, (), Variation(pixel_mm=(1.55, 1.9), slice_mm=(4.1, 4.5))).study.image
    margin = image.size[0] // 9
    study = Study((Image.from_array(image.array[:, margin:-margin, margin:-margin], image.spacing_mm),))
    assert ctlm.confirm(study, SEARCH) == (study, SEARCH)


def test_ctlm_with_noisy_air_and_no_margin_is_accepted():
    z, y, x = np.ogrid[0:100:4, -62:63, -62:63]
    breast = np.clip(12 * (1 - np.sqrt((z / 95) ** 2 + (x**2 + y**2) / 60**2)), 0, 1)
    study = Study((Image.from_array(np.random.default_rng(0).normal(100 * breast, 25).clip(0), (1, 1, 4)),))
    assert ctlm.confirm(study, SEARCH) == (study, SEARCH)


@pytest.mark.parametrize("spacing_mm", [700, 0.001, (1, 1, 700)])
def test_an_impossible_spacing_is_refused(spacing_mm, dce):
    with pytest.raises(InputError, match="No breast MRI of this size"):
        confirmed([phase.with_spacing(spacing_mm) for phase in dce])


def test_a_negative_is_inverted_once():
    mass = phantom_case(1, True).study.image
    y, x = np.ogrid[-160:160, :320]
    positive = mass.with_array(mass.array * (np.hypot(x, 1.6 * y) < 250))
    study, _ = mammo.confirm(Study((inverted(positive),)), SEARCH)
    assert np.array_equal(study.image.array, positive.array)
    assert mammo.confirm(study, SEARCH)[0].notes == study.notes != ()
    framed = Image.from_array(np.pad(inverted(positive).array[0], 60), positive.spacing_mm)
    assert mammo.confirm(Study((framed,)), SEARCH)[0].notes == study.notes
    assert mammo.confirm(Study((positive,), polarity="disputed"), SEARCH)[0].image is positive


def test_a_flat_breast_far_above_black_air_is_a_positive(data):
    """As on digital detectors. The air has the shape of a body in such an image's negative."""
    film = read_study(Source((data / "cbis-films" / "films" / "P_00174_RIGHT_MLO.jpg",), (0.1635, 0.2915))).image
    positive = Study((film.with_array(np.where(film.array > 14, film.array + 200.0, 0)),))
    assert mammo.confirm(positive, SEARCH)[0] is positive


def test_white_bars_at_the_sides_make_no_negative(data):
    film = read_study(Source((data / "cbis-films" / "films" / "P_01109_LEFT_MLO.jpg",), (0.2, 0.3))).image
    positive = Study((film.with_array(np.pad(film.array, ((0, 0), (0, 0), (400, 400)), constant_values=255)),))
    assert mammo.confirm(positive, SEARCH)[0] is positive


def test_white_lettering_does_not_make_a_mask_of_a_dim_image():
    array = np.pad(16 * phantom_case(1, True).study.image.array[0, :, :160].astype(np.uint16), ((0, 0), (0, 400)))
    array[10:40, 400:500:2] = 65535
    assert not is_mask(array[np.newaxis])
    assert not is_mask(np.where(array > 0, 3000 + array // 60, 0)[np.newaxis])
    assert is_mask(ndimage.gaussian_filter(255.0 * (array > 0), 1)[np.newaxis])


def test_a_crop_that_cannot_tell_is_asked_about_and_the_answer_holds():
    blank = Image.from_array(np.random.default_rng(0).normal(1000, 50, (300, 300)), 0.2)
    study = Study((blank,), polarity="disputed")
    with pytest.raises(PolarityNeededError):
        mammo.confirm(study, SEARCH)
    for answer, expected in [("positive", blank), ("negative", inverted(blank))]:
        answered, _ = mammo.confirm(apply_source(study, Source((), polarity=answer)), SEARCH)
        assert np.array_equal(answered.image.array, expected.array)


def test_the_real_study_in_name_order(data):
    pre, early, late = read_study(data / "mri-studies" / "nact-06").phases
    assert confirmed([late, early, pre])[1] == [2, 1, 0]
    with pytest.raises(InputError, match="bright up to its edges"):
        ctlm.confirm(Study((early,)), SEARCH)
    unsuppressed = pre.with_array(np.where(pre.array > 15, 200 - pre.array, pre.array))
    assert confirmed([unsuppressed, pre, early, late])[1] == [1, 2, 3]
    assert confirmed([late, early, pre, unsuppressed])[1] == [2, 1, 0]


def test_the_real_study_keeps_its_kinetics_when_it_is_padded_turned_or_blanked(data):
    phases = [phase.crop(np.s_[10:50, :, :]) for phase in read_study(data / "mri-studies" / "nact-06").phases]
    body = ndimage.uniform_filter(phases[2].array, 5) > 17
    for change in (
        lambda array: np.pad(array, [(0, 0), (40, 40), (40, 40)]),
        lambda array: ndimage.rotate(array, 6, (1, 2), order=0),
        lambda array: array * body,
        lambda array: array * (array > 15),
    ):
        assert confirmed([phase.with_array(change(phase.array)) for phase in phases])[0].notes == ()


@pytest.mark.parametrize(("name", "check"), [("cbis-films", mammo), ("mri-series", mri)])
def test_real_images_pass_untouched(name, check, data):
    for case in read_cases(data / name / "cases.csv")[:120:15]:
        study = read_study(case.source)
        assert check.confirm(study, SEARCH)[0] is study
