import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import SimpleITK as sitk

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.io import input_files, read_study
from breastcad.io.itk import itk_reader
from sample_files import itk_image, picture, placed, save, texture

VOLUME = placed(texture((8, 60, 50), 300))


@pytest.mark.parametrize("place", [0.3, 0.6, 1])
@pytest.mark.parametrize("suffix", ["nii.gz", "nrrd", "nhdr", "mha", "mhd", "png"])
def test_zeros_in_a_compressed_file_are_damage(suffix, place, tmp_path):
    path = tmp_path / f"a.{suffix}"
    if suffix == "png":
        picture(path, VOLUME.array.reshape(-1, 200))
    else:
        sitk.WriteImage(itk_image(VOLUME), path, useCompression=True)
    assert np.array_equal(read_study(path).image.array.ravel(), VOLUME.array.ravel())
    holder = input_files(path)[-1]
    data = bytearray(holder.read_bytes())
    start = int(place * (len(data) - 4096))
    data[start : start + 4096] = bytes(4096)
    holder.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read_study(path)


@pytest.mark.parametrize("suffix", ["mhd", "nhdr"])
def test_input_files_has_detached_data_of_any_name_and_all_else_that_is_read(suffix, tmp_path):
    header = save(tmp_path / f"a.{suffix}", VOLUME)
    data = (tmp_path / "a.raw").rename(tmp_path / "other name.bin")
    header.write_text(header.read_text().replace("a.raw", data.name))
    (tmp_path / "before").mkdir()
    before = picture(tmp_path / "before" / "1.png", VOLUME.array[0])
    source = Source((header,), mask=tmp_path / "gone.nrrd", priors=(Source((before.parent,)),))
    assert input_files(source) == (header, data, source.mask, before)
    assert np.array_equal(read_study(header).image.array, VOLUME.array)


@pytest.mark.parametrize("named", ["s%02d.raw 1 2 1", "LIST\ns01.raw\ns02.raw"])
def test_data_in_a_file_for_each_slice(named, tmp_path):
    (header := tmp_path / "a.nhdr").write_text(f"NRRD0004\ndimension: 3\ndata file: {named}\n")
    assert [file.name for file in input_files(header)] == ["a.nhdr", "s01.raw", "s02.raw"]


def test_reading_in_threads_silences_only_those_threads_and_only_meanwhile(tmp_path):
    path, entered, finish = save(tmp_path / "a.nrrd", VOLUME), threading.Semaphore(0), [threading.Event() for _ in "ab"]

    def read(done):
        with itk_reader(path):
            warnings.warn("a header's value", stacklevel=1)
            entered.release()
            done.wait()

    with warnings.catch_warnings(record=True, action="always") as shown, ThreadPoolExecutor(2) as pool:
        before = list(warnings.filters), sitk.ProcessObject.GetGlobalWarningDisplay()
        reads = [(pool.submit(read, done), entered.acquire())[0] for done in finish]
        warnings.warn("the caller's own", stacklevel=1)
        for done, reading in zip(finish, reads, strict=True):  # The first in is the first out.
            done.set()
            reading.result()
        assert (warnings.filters, sitk.ProcessObject.GetGlobalWarningDisplay()) == before
    assert [str(each.message) for each in shown] == ["the caller's own"]
