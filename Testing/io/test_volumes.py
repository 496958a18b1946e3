import gc
import gzip

import numpy as np
import pytest
import SimpleITK as sitk

from breastcad.errors import InputError
from breastcad.image import Image
from breastcad.io import itk, read_header, read_study
from sample_dicom import mammogram
from sample_files import itk_image, picture, placed, save, texture

VOLUME = texture((4, 7, 5), 1000)


@pytest.mark.parametrize("suffix", ["nrrd", "nii.gz", "mha"])
@pytest.mark.parametrize(
    ("image", "spacing", "oriented"),
    [
        (placed(VOLUME), (0.7, 0.9, 2), True),
        (placed(VOLUME, (1, 1, 1)), (1, 1, 1), True),
        (Image.from_array(VOLUME, (1, 1, 1)).with_axes("PIR"), (1, 1, 1), True),
        (Image.from_array(VOLUME, (1, 1, 2.5)), (1, 1, 2.5), False),
        (Image.from_array(VOLUME), None, False),
        (Image.from_array(VOLUME).with_axes("RAS"), None, False),
        (Image.from_array(VOLUME[0], (1, 1, 3)), None, False),
        (Image.from_array(VOLUME[0], 25.4 / 72), None, False),
        (placed(VOLUME, (0.0007, 0.0007, 0.002)), None, True),
    ],
)
def test_which_geometry_is_believed(image, spacing, oriented, suffix, tmp_path):
    header = read_header(save(tmp_path / f"a.{suffix}", image))
    assert (header.spacing_mm, header.oriented) == (spacing and pytest.approx(spacing), oriented)


def test_a_nifti_with_no_transform_has_a_spacing_and_no_orientation(tmp_path):
    path = save(tmp_path / "a.nii", placed(VOLUME))
    data = bytearray(path.read_bytes())
    data[252:256] = bytes(4)
    path.write_bytes(data)
    assert (read_header(path).spacing_mm, read_header(path).oriented) == (pytest.approx((0.7, 0.9, 2)), False)


def test_a_nifti_that_was_zipped_in_parts(tmp_path):
    data = save(tmp_path / "a.nii", placed(VOLUME)).read_bytes()
    (tmp_path / "b.nii.gz").write_bytes(gzip.compress(data[:400]) + gzip.compress(data[400:]))
    assert np.array_equal(read_study(tmp_path / "b.nii.gz").image.array, VOLUME)


@pytest.mark.parametrize("suffix", ["nrrd", "nii", "nii.gz", "mha"])
def test_a_suffix_in_capitals(suffix, tmp_path):
    path = save(tmp_path / f"a.{suffix}", placed(VOLUME)).rename(tmp_path / f"B.{suffix.upper()}")
    assert np.array_equal(read_study(path).image.array, VOLUME)


def test_a_nifti_is_not_mistaken_for_its_namesake(tmp_path):
    save(tmp_path / "a.nii", placed(VOLUME[::-1]))
    assert np.array_equal(read_study(save(tmp_path / "a.nii.gz", placed(VOLUME))).image.array, VOLUME)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_the_stored_type_is_kept_and_the_pixels_outlive_their_reader(dtype, tmp_path):
    expected = texture((20, 64, 64)).astype(dtype)
    part = read_study(save(tmp_path / "a.nii", placed(expected))).image.array[5:]
    gc.collect()
    sitk.Image(64, 64, 20, sitk.sitkFloat32)
    assert part.dtype == dtype
    assert np.array_equal(part, expected[5:])


def test_three_8_bit_phases_are_not_colours(tmp_path):
    phases = texture((4, 7, 5, 3))
    study = read_study(save(tmp_path / "a.nrrd", placed(VOLUME).with_array(phases)))
    assert np.array_equal([phase.array for phase in study.phases], np.moveaxis(phases, -1, 0))


def test_complex_values_are_refused(tmp_path):
    with pytest.raises(InputError, match="complex numbers"):
        read_study(save(tmp_path / "a.nii", itk_image(placed(VOLUME.astype(np.complex64)))))


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"], ids=["as on Linux", "as on Windows"])
@pytest.mark.parametrize("name", ["左 é.nrrd", "左 é.nii.gz", "左 é.dcm", "左 é.png", "a b.nhdr", "a.mhd"])
def test_paths_with_spaces_accents_and_chinese(name, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(itk, "PATH_ENCODING", encoding)
    plain = tmp_path / "plain"
    plain.mkdir()
    write = {"dcm": mammogram, "png": picture}.get(name[-3:], lambda path, array: save(path, placed(array)))
    write(plain / name.replace("左 é", "a"), VOLUME[0]).rename(plain / name)
    path = plain.rename(tmp_path / "Café 乳腺") / name
    assert np.array_equal(read_study(path).image.array, VOLUME[:1])
    with itk.itk_reader(path) as reader:
        assert reader.GetFileName().isascii() == (encoding == "ascii")
