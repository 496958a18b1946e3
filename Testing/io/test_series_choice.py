"""Which series of a real export are the phases."""

import struct

import numpy as np
import pydicom
import pytest
from pydicom import uid

from breastcad.errors import InputError
from breastcad.io import SeriesChoiceError, read_study
from sample_dicom import add_private, clock, enhanced_mr, item, mr_series, write_dicom
from sample_files import edit, placed, series_each, texture

PHASES = [placed(texture((4, 8, 6), 4000, seed), axes="PIR") for seed in range(6)]
OTHER = placed(texture((4, 8, 6), 4000, 99), axes="PIR")
TYPE = ["ORIGINAL", "PRIMARY", "M", "ND"]


def finer(image):
    return placed(image.array.repeat(2, 1).repeat(2, 2), (0.35, 0.45, 2), "PIR")


def assert_phases(folder, expected):
    study = read_study(folder)
    assert [phase.array.tolist() for phase in study.phases] == [phase.array.tolist() for phase in expected]
    return study


@pytest.mark.parametrize(
    "mark",
    [{"ScanOptions": ["PFP", "SFS"]}, {"SpectrallySelectedSuppression": "FAT"}, {}],
    ids=["SFS", "enhanced", "WE"],
)
def test_an_earlier_series_with_bright_fat_is_left_out(mark, tmp_path):
    mr_series(tmp_path, OTHER, 1)
    for number, phase in enumerate(PHASES[:2], 2):
        files = mr_series(tmp_path, phase, number, **mark)
        add_private([] if mark else files, 0x0051, "SIEMENS MR HEADER", 0x19, "LO", "A1/PFP/WE")
    assert_phases(tmp_path, PHASES[:2])


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("odd", [{"RepetitionTime": 5.6}, {"ImageType": [*TYPE, "NORM"]}])
def test_a_pre_contrast_series_that_differs_a_little_is_joined(odd, count, tmp_path):
    for number, phase in enumerate(PHASES[:count]):
        mr_series(tmp_path, phase, number, **({} if number else odd))
    assert assert_phases(tmp_path, PHASES[:count]).notes == ()


@pytest.mark.parametrize("numbers", [(5, 5, 5), (5, 6, 7), (5, 6, 5)])
def test_a_middle_phase_with_a_finer_matrix_keeps_its_place(numbers, tmp_path):
    for index, phase in enumerate([PHASES[0], finer(PHASES[1]), PHASES[2]]):
        mr_series(tmp_path, phase, numbers[index], 1 + 4 * index, AcquisitionTime=clock(index))
    assert assert_phases(tmp_path, PHASES[:3]).times_s == (0, 90, 180)


def test_a_siemens_export_with_no_clock_times(tmp_path):
    dynamic = {"RepetitionTime": 4.3, "ScanOptions": "SFS", "SeriesDescription": "t1_fl3d_tra_dyn"}
    derived = dynamic | {"ImageType": ["DERIVED", "SECONDARY", "OTHER"]}
    mr_series(tmp_path, OTHER, 1, SeriesDescription="localizer")
    mr_series(tmp_path, OTHER, 2, EchoTime=90)
    mr_series(tmp_path, OTHER, 3, RepetitionTime=4.3)
    mr_series(tmp_path, OTHER, 4, SeriesDescription="t2_tirm_tra")
    for first in (1, 5):
        mr_series(tmp_path, OTHER, 5, first, ImageType=["ORIGINAL", "PRIMARY", "DIFFUSION"])
    for index, phase in enumerate(PHASES):
        mr_series(tmp_path, phase, 10 + 2 * index, **dynamic)
        mr_series(tmp_path, OTHER, 11 + 2 * index, **derived | {"SeriesDescription": "t1_fl3d_tra_dyn_SUB"})
    for number, name in enumerate(["MIP_TRA", "WASH-IN", "WI", "WO"], 30):
        mr_series(tmp_path, OTHER, number, **derived | {"SeriesDescription": name})
    mr_series(tmp_path, finer(OTHER), 40, **dynamic | {"RepetitionTime": 4.39})
    write_dicom(tmp_path / "us.dcm", OTHER.array[0], uid.UltrasoundImageStorage, StudyInstanceUID="1.2.3")
    (note,) = assert_phases(tmp_path, PHASES).notes
    assert note.startswith("Read series 10, 12, 14, 16, 18, 20; left out 17 other series (subtraction, ")
    assert len(note) < 130


def test_the_folders_that_a_shell_pattern_lists(tmp_path):
    folders = sorted(series_each(tmp_path, PHASES[:3]).iterdir())
    assert assert_phases(folders, PHASES[:3]).times_s == (0, 90, 180)
    mr_series(tmp_path / "t2", OTHER, 2, EchoTime=90)
    assert_phases(sorted(tmp_path.iterdir()), PHASES[:3])


def test_a_long_list_of_choices_is_cut_short(tmp_path):
    for number in range(1, 13):
        mr_series(tmp_path, OTHER, number, FlipAngle=1.3**number // 0.01 / 100)
    with pytest.raises(SeriesChoiceError, match=r"or 8 more\.$") as refusal:
        read_study(tmp_path)
    assert len(refusal.value.choices) == 12


DIXON = {
    "Siemens": [{"ImageType": [kind, "PRIMARY", "DIXON", word]} for kind, word in
                [("ORIGINAL", "IN_PHASE"), ("ORIGINAL", "OPP_PHASE"), ("DERIVED", "FAT"), ("DERIVED", "WATER")]],
    "Philips": [{"ImageType": ["DERIVED", "PRIMARY", word, word]} for word in ("IP", "OP", "F", "W")],
    "suffixes": [{"SeriesDescription": f"t1_vibe_dixon_{word}"} for word in ("in", "opp", "F", "W")],
    "GE": [{"SeriesDescription": f"{word}: Ax Flex"} for word in ("InPhase", "OutPhase", "FAT", "WATER")],
    "only the water": [{}, {"ImageType": ["DERIVED", "PRIMARY", "WATER"]}],
}  # fmt: skip


@pytest.mark.parametrize("one_series", [False, True])
@pytest.mark.parametrize("maker", DIXON)
def test_of_dixon_images_the_water_is_read(maker, one_series, tmp_path):
    for index, phase in enumerate(PHASES[:2]):
        for place, tags in enumerate(DIXON[maker], 1):
            number = 10 * index + place
            image = phase if place == len(DIXON[maker]) else OTHER
            mr_series(tmp_path, image, 1 if one_series else number, 10 * number, **tags)
    assert_phases(tmp_path, PHASES[:2])


@pytest.mark.parametrize("description", ["T1 FAT SAT", "dyn w contrast", "Water excitation"])
def test_words_that_mark_no_dixon_image(description, tmp_path):
    mr_series(tmp_path, PHASES[0], 1)
    mr_series(tmp_path, PHASES[1], 2, SeriesDescription=description)
    assert_phases(tmp_path, PHASES[:2])


@pytest.mark.parametrize("form", ["typed", "bytes", "enhanced"])
def test_philips_scale_slopes_are_undone(form, tmp_path):
    slopes, creator = (2.0, 0.5), "Philips MR Imaging DD 001"
    signal = [phase.array // 2 * 2 for phase in PHASES[:2]]
    stored = [OTHER.with_array(values * slope) for values, slope in zip(signal, slopes, strict=True)]
    if form == "enhanced":
        dataset = pydicom.dcmread(edit(enhanced_mr(tmp_path / "a.dcm", stored), Manufacturer="Philips"))
        for groups in dataset.PerFrameFunctionalGroupsSequence:
            own, slope = item(), slopes[groups.FrameContentSequence[0].TemporalPositionIndex - 1]
            own.private_block(0x2005, creator, create=True).add_new(0x0E, "FL", slope)
            groups.add_new(0x2005140F, "SQ", [own])
        dataset.save_as(tmp_path / "a.dcm")
    for number, slope in enumerate(() if form == "enhanced" else slopes):
        files = mr_series(tmp_path, stored[number], number, Manufacturer="Philips", RescaleSlope=1 + number)
        add_private(
            files, 0x2005, creator, 0x0E, *(("FL", slope) if form == "typed" else ("OB", struct.pack("<f", slope)))
        )
    assert np.allclose([phase.array for phase in read_study(tmp_path).phases], np.multiply(signal, 2))


def two_slabs(folder, second_number):
    left, right = placed(PHASES[0].array, axes="PIR"), placed(PHASES[1].array, axes="PIR")
    right.affine[:3, 3] = left.to_physical((1, 0, 20.2))
    mr_series(folder, left, 5, 1, Laterality="L")
    mr_series(folder, right, 5, second_number, Laterality="L")
    return left, right


def test_two_sagittal_slabs_are_one_volume(tmp_path):
    left, right = two_slabs(tmp_path, second_number=5)
    study = read_study(tmp_path)
    assert (study.image.size, study.side) == ((6, 8, 24), None)
    assert np.allclose(study.image.affine, left.affine)
    assert np.array_equal(study.image.array[:4], left.array)
    assert np.array_equal(study.image.array[20:, :, 1:], right.array[:, :, :-1])
    assert np.ptp(study.image.array[4:20]) == 0


def test_slabs_may_lie_close_if_they_are_out_of_step(tmp_path):
    beside = placed(PHASES[1].array, axes="PIR")
    beside.affine[:3, 3] = beside.to_physical((0, 0, 5.4))
    mr_series(tmp_path, PHASES[0], 5, 1)
    mr_series(tmp_path, beside, 5, 5)
    assert np.array_equal(read_study(tmp_path).image.array[5:], beside.array)


def test_slices_lost_from_the_middle_are_not_two_slabs(tmp_path):
    two_slabs(tmp_path, second_number=21)
    with pytest.raises(InputError, match="A slice is missing"):
        read_study(tmp_path)


def test_keys_tell_patients_and_examinations_apart(tmp_path):
    first = read_study(series_each(tmp_path / "a", PHASES[:2]))
    mr_series(tmp_path / "b", OTHER, 1, StudyInstanceUID="1.2.3")
    mr_series(tmp_path / "c", OTHER, 1, PatientID="2", BodyPartExamined="HEAD")
    later, stranger = read_study(tmp_path / "b"), read_study(tmp_path / "c")
    assert first.patient_key == later.patient_key != stranger.patient_key
    assert first.examination_key != later.examination_key
    assert first.study_date == "20200101"
    assert (first.modality, first.phase_names, stranger.body_part) == ("MR", ("Series 5", "Series 6"), "HEAD")
