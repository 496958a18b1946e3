import pickle
import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from scipy.spatial.transform import Rotation

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.image import Image
from breastcad.io import SeriesChoiceError, on_one_grid, read_cases, read_header, read_study, times_from_labels
from sample_dicom import clock, compress, enhanced_mr, mr_series
from sample_files import DCE, TIMED_DCE, edit, placed, save, series_each, texture, truncate, whole_examination

PHASES = [placed(texture((5, 8, 6), 4000, seed), axes="PIR") for seed in range(3)]


def assert_phases(study, phases=PHASES):
    assert len(study.phases) == len(phases)
    for read, written in zip(study.phases, phases, strict=True):
        assert np.array_equal(read.array, written.array)
        assert read.has_grid_of(written)
        assert read.oriented
        read.require_spacing()


@pytest.mark.parametrize("kind", DCE)
def test_phases_come_in_time_order(kind, tmp_path, capfd):
    paths = DCE[kind](tmp_path, PHASES)
    study = read_study(paths)
    assert_phases(study)
    assert all(phase.array.dtype == np.uint16 and phase.array.flags.c_contiguous for phase in study.phases)
    assert study.times_s == read_header(paths).times_s == ((0, 90, 180) if kind in TIMED_DCE else None)
    assert not study.timed_from_injection
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", ["trigger time", "one series each", "enhanced multi-frame", "4D NIfTI"])
def test_one_slice_at_several_times(kind, tmp_path):
    phases = [phase.with_array(phase.array[:1]) for phase in PHASES]
    assert_phases(read_study(DCE[kind](tmp_path, phases)), phases)


def test_each_phase_lists_its_files_in_slice_order(tmp_path):
    files = [mr_series(tmp_path, phase, 5, 1 + 5 * index) for index, phase in enumerate(PHASES)]
    assert read_study(tmp_path).dicom_files == tuple(map(tuple, files))


def test_times_count_from_a_recorded_injection(tmp_path):
    for index, phase in enumerate(PHASES):
        mr_series(tmp_path, phase, index, AcquisitionTime=clock(index), ContrastBolusStartTime="100100")
    study = read_study(tmp_path)
    assert (study.times_s, study.timed_from_injection) == ((-60, 30, 120), True)


def test_the_users_times_win_if_they_fit(tmp_path):
    series_each(tmp_path, PHASES)
    study = read_study(Source((tmp_path,), times_s=(-30, 100, 400)))
    assert (study.times_s, study.timed_from_injection) == ((-30, 100, 400), True)
    for times in [(0, 100), (0, 400, 100)]:
        with pytest.raises(InputError, match="do not fit 3 phase"):
            read_study(Source((tmp_path,), times_s=times))


@pytest.mark.parametrize(
    ("labels", "unit", "times"),
    [("500.0,60500.0", "ms", (0, 60)), ("0 90", "s", (0, 90)), ("1,2,3", "count", None), ("0,1,2", "s", None)],
)
def test_slicers_frame_labels(labels, unit, times):
    assert times_from_labels(labels, unit) == times


def test_other_series_are_left_out_with_a_note(tmp_path):
    (note,) = read_study(whole_examination(tmp_path, PHASES)).notes
    assert all(kind in note for kind in ("scout", "T2", "subtraction", "phase image"))
    assert read_study(Source((tmp_path,), series="2")).image.array.tolist() == texture((5, 8, 6), seed=99).tolist()
    assert_phases(read_study(Source((tmp_path,), series="7, 5")), PHASES[::2])


def test_phase_images_that_only_a_private_tag_marks(tmp_path):
    mr_series(tmp_path, PHASES[0], 5, Manufacturer="GE MEDICAL SYSTEMS")
    for path in mr_series(tmp_path, PHASES[1], 5, 100, Manufacturer="GE MEDICAL SYSTEMS"):
        dataset = pydicom.dcmread(path)
        dataset.private_block(0x0043, "GEMS_PARM_01", create=True).add_new(0x2F, "SS", 1)
        dataset.save_as(path)
    assert_phases(read_study(tmp_path), PHASES[:1])


def test_a_series_without_fat_saturation_is_no_phase(tmp_path):
    mr_series(tmp_path, PHASES[2], 1)
    for index, phase in enumerate(PHASES):
        mr_series(tmp_path, phase, 2 + index, ScanOptions=["FS", "MP_GEMS"] if index else "FS")
    assert_phases(read_study(tmp_path))


def test_a_phase_called_t2_is_not_a_t2_image(tmp_path):
    for index, phase in enumerate(PHASES):
        mr_series(tmp_path, phase, index, SeriesDescription=f"dyn_t{index}")
    assert_phases(read_study(tmp_path))


def test_two_dynamic_runs_are_offered_as_a_choice(tmp_path):
    series_each(tmp_path, PHASES)
    for index, phase in enumerate(PHASES[:2]):
        other_breast = Image(phase.array, phase.affine + np.outer((150, 0, 0, 0), (0, 0, 0, 1)))
        mr_series(tmp_path, other_breast, 12, 1 + 5 * index, SeriesDescription="Secretname right")
    with pytest.raises(SeriesChoiceError, match=r"5,6,7 \(sagittal, 6 x 8 x 5, 3 phases\) or 12 \(") as refusal:
        read_study(tmp_path)
    first, second = pickle.loads(pickle.dumps(refusal.value)).choices
    assert "secret" not in str(refusal.value).lower()
    assert second.description == "Secretname right"
    assert_phases(read_study(Source((tmp_path,), series=first.series)))
    with pytest.raises(SeriesChoiceError, match='no series "99"'):
        read_study(Source((tmp_path,), series="99"))


def test_two_patients_are_never_joined(tmp_path):
    series_each(tmp_path, PHASES)
    mr_series(tmp_path, PHASES[0], 8, PatientID="SECRET-2")
    with pytest.raises(SeriesChoiceError, match="several examinations") as refusal:
        read_study(tmp_path)
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize("count", [1, 3])
def test_a_missing_slice_is_refused_naming_a_neighbour(count, tmp_path):
    files = [mr_series(tmp_path, phase, 5, 1 + 5 * index) for index, phase in enumerate(PHASES[:count])]
    files[-1][2].unlink()
    with pytest.raises(InputError, match=f"missing.*{files[0][2 if count > 1 else 1].name}"):
        read_study(tmp_path)


@pytest.mark.parametrize("count", [1, 3])
def test_a_copied_slice_is_left_out_and_a_doubled_one_is_named(count, tmp_path):
    files = [mr_series(tmp_path, phase, 5, 1 + 5 * index) for index, phase in enumerate(PHASES[:count])]
    copy = shutil.copy(files[0][2], tmp_path / "odd.dcm")
    assert_phases(read_study(tmp_path), PHASES[:count])
    edit(copy, SOPInstanceUID="1.2.3")
    with pytest.raises(InputError, match=r"doubled.*odd\.dcm"):
        read_study(tmp_path)


@pytest.mark.parametrize("share", [0, 0.3, 0.98])
def test_a_truncated_last_slice_is_named(share, tmp_path):
    last = truncate(mr_series(tmp_path, PHASES[0], 5)[-1], share)
    with pytest.raises(InputError, match=f"{last.name}.*truncated"):
        read_study(tmp_path)


def test_a_stated_slice_spacing_of_zero_does_no_harm(tmp_path):
    mr_series(tmp_path, PHASES[0], 5, SpacingBetweenSlices=0)
    assert_phases(read_study(tmp_path), PHASES[:1])


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
def test_each_slice_and_frame_has_its_own_rescale(syntax, tmp_path):
    files = mr_series(tmp_path / "classic", PHASES[0], 5)
    compress(edit(files[3], RescaleSlope=0.5, RescaleIntercept=-3), syntax)
    expected = PHASES[0].array.astype(float)
    expected[3] = expected[3] / 2 - 3
    assert np.array_equal(read_study(tmp_path / "classic").image.array, expected)
    assert_phases(read_study(compress(enhanced_mr(tmp_path / "enhanced.dcm", PHASES, slopes=[0.5, 1, 0.25]), syntax)))


def ramp(grid):
    """Values that follow the position, so that linear resampling has an exact answer."""
    points = grid.to_physical(np.moveaxis(np.indices(grid.array.shape)[::-1], 0, -1))
    return grid.with_array(np.round(points @ (40, 20, 10) + 5000).astype(np.uint16))


def test_a_phase_on_another_grid_is_resampled_in_physical_space(tmp_path):
    first = ramp(placed(np.empty((5, 8, 6)), (1, 1, 2)))
    second = ramp(placed(np.empty((12, 20, 16)), (0.5, 0.5, 1)))
    study = read_study(series_each(tmp_path, [first, second]))
    assert study.phases[1].has_grid_of(first)
    assert np.allclose(study.phases[1].array, first.array, atol=1)
    assert study.notes == ("Put phase 2 on the grid of the first.",)
    assert [len(files) for files in study.dicom_files] == [5, 0]


def test_a_phase_elsewhere_is_named(tmp_path):
    elsewhere = Image(PHASES[1].array, PHASES[1].affine + np.outer((0, 4, 0, 0), (0, 0, 0, 1)))
    with pytest.raises(InputError, match=r"odd\.nrrd \(6 x 8 x 5 pixels of .*does not cover"):
        read_study([save(tmp_path / "pre.nrrd", PHASES[0]), save(tmp_path / "odd.nrrd", elsewhere)])


def test_phases_on_one_grid_are_not_copied():
    assert on_one_grid(PHASES)[2].array is PHASES[2].array


def geometry(kind):
    image = placed(PHASES[0].array, axes="LPI" if kind == "left-handed" else "LPS")
    image.affine[:3, :3] = Rotation.from_rotvec((0.3, -0.2, 0.1)).as_matrix() @ image.affine[:3, :3]
    if kind == "sheared":
        image.affine[:3, 2] += 0.05 * image.affine[:3, 1]
    return image


@pytest.mark.parametrize("kind", ["oblique", "left-handed", "sheared"])
@pytest.mark.parametrize("suffix", ["nrrd", "nii", "mha", "dcm"])
def test_every_voxel_keeps_its_place_in_the_patient(kind, suffix, tmp_path, capfd):
    image = geometry(kind)
    if suffix == "dcm":
        mr_series(tmp_path, image, 5)
    else:
        path = save(tmp_path / f"a.{suffix}", geometry("oblique") if suffix == "nii" else image)
    if suffix == "nii":  # ITK would square the axes up before it wrote them.
        data = bytearray(path.read_bytes())
        data[252:256] = np.array([0, 2], "<i2").tobytes()
        data[280:328] = (image.affine[:3] * [[-1], [-1], [1]]).astype("<f4").tobytes()
        path.write_bytes(data)
    read = read_study(tmp_path).image
    index = read.to_index(image.to_physical((5, 7, 4)))
    assert np.allclose(index, (5, 7, 0 if (kind, suffix) == ("left-handed", "dcm") else 4), atol=1e-3)
    assert read.array[tuple(np.round(index[::-1]).astype(int))] == image.array[4, 7, 5]
    assert capfd.readouterr().err == ""


def test_the_real_series_of_three_phases(data):
    study = read_study(data / "mri-studies" / "nact-06")
    assert (len(study.phases), study.times_s, study.side) == (3, (0, 407, 761), "L")
    for phase, files in zip(study.phases, study.dicom_files, strict=True):
        expected = sitk.ReadImage(files)
        assert np.array_equal(phase.array, sitk.GetArrayViewFromImage(expected))
        assert np.allclose(phase.to_physical((88, 128, 22)), expected.TransformIndexToPhysicalPoint((88, 128, 22)))
    before, early, _ = (phase.array[21:24, 126:131, 86:91].mean() for phase in study.phases)
    assert early > 1.5 * before


def test_the_real_studies_have_a_spacing_and_an_orientation(data):
    headers = [read_header(case.source) for case in read_cases(data / "mri-studies" / "cases.csv")]
    assert [header.oriented and header.spacing_mm is not None for header in headers] == [True] * 5
