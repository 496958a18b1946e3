import errno
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Image, Region, Study
from breastcad.io import (
    Segment,
    atomic_file,
    atomic_folder,
    read_mask,
    read_study,
    require_free_file,
    require_free_folder,
    write_image,
    write_mask,
    write_segmentation,
    write_table,
)
from sample_files import itk_image, placed, texture

IMAGE = placed(texture((4, 7, 5)), axes="PIR")
REGION = Region(np.tri(3, 2, dtype=bool)[None], (2, 1, 3))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("dtype", ["u1", "i1", "<u2", ">i2", "i8", "f2", "f4", "f8"])
def test_an_image_reads_back(dtype, tmp_path):
    image = IMAGE.with_array((IMAGE.array // 2).astype(dtype)[:, ::-1])
    write_image(tmp_path / "乳腺.nrrd", image)
    read = read_study(tmp_path / "乳腺.nrrd").image
    assert np.array_equal(read.array, image.array)
    assert read.has_grid_of(image)
    assert read.oriented


def test_a_study_reads_back_with_all_that_is_known_of_it(tmp_path):
    phases = tuple(Image.from_array(texture((4, 7, 5), seed=seed), (1, 1, 1)).with_axes("LPS") for seed in range(3))
    write_image(tmp_path / "a.nrrd", Study(phases, (-30, 90.5, 400), True, "R", "MLO"))
    read = read_study(tmp_path / "a.nrrd")
    assert np.array_equal([phase.array for phase in read.phases], [phase.array for phase in phases])
    assert (read.times_s, read.timed_from_injection, read.side, read.view) == ((-30, 90.5, 400), True, "R", "MLO")
    assert (read.image.spacing_source, read.image.oriented) == ("NRRD header", True)


def test_a_guessed_spacing_does_not_become_known_by_being_written(tmp_path):
    write_image(tmp_path / "a.nrrd", Image.from_array(IMAGE.array, 0.5))
    assert read_study(tmp_path / "a.nrrd").image.spacing_source == UNKNOWN_SPACING


def test_a_mask_is_0_and_1_on_the_grid_of_its_image(tmp_path):
    write_mask(tmp_path / "m.nrrd", REGION, IMAGE)
    mask = sitk.ReadImage(tmp_path / "m.nrrd")
    assert mask.IsSameImageGeometryAs(itk_image(IMAGE))
    assert mask.GetPixelID() == sitk.sitkUInt8
    assert np.array_equal(sitk.GetArrayViewFromImage(mask), REGION.on_grid(IMAGE).astype(int))


def test_more_segments_than_a_layer_has_values(tmp_path):
    image = placed(np.zeros((1, 20, 20)))
    segments = [
        Segment(f"at\n{n}", Region(np.ones((1, 1, 1), bool), (0, *divmod(n, 20))), (0, 0, 0)) for n in range(300)
    ]
    write_segmentation(tmp_path / "a.seg.nrrd", image, segments)
    assert read_mask(tmp_path / "a.seg.nrrd", image, "at 299").centroid == (19, 14, 0)


def test_a_file_appears_at_the_end_and_replaces_only_on_request(tmp_path):
    path = tmp_path / "new" / "model.json"
    with atomic_file(path) as partial:
        partial.write_text("first")
        assert (partial.suffix, path.parent.exists()) == (".json", False)
    with pytest.raises(InputError, match="--overwrite"), atomic_file(path):
        pytest.fail("refused too late")
    with atomic_file(path, overwrite=True) as partial:
        partial.write_text("second")
    assert contents(tmp_path) == {"new/model.json": "second"}


def test_a_file_that_another_run_wrote_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="exists already"), atomic_file(tmp_path / "a") as partial:
        partial.write_text("ours"), (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": "theirs"}


def fill(folder, text, overwrite=False, error=None):
    with atomic_folder(folder, overwrite, leftovers=r"masks/old\d") as staging:
        (staging / "masks").mkdir()
        for name in ("masks/1", "report", "result"):
            (staging / name).write_text(text)
        if error:
            raise error


@pytest.mark.parametrize("existing", [None, {}, {"notes": "mine", "masks/2": "mine"}])
def test_a_folder_gets_its_files_beside_any_others(existing, tmp_path):
    out = tmp_path / "a" / "out"
    if existing is not None:
        (out / "masks" if existing else out).mkdir(parents=True)
        for name, text in existing.items():
            (out / name).write_text(text)
    fill(out, "first")
    with pytest.raises(InputError, match="exists already"):
        fill(out, "second")
    assert contents(out) == {"masks/1": "first", "report": "first", "result": "first", **(existing or {})}
    fill(out, "third", overwrite=True)
    assert contents(out) == {"masks/1": "third", "report": "third", "result": "third", **(existing or {})}
    assert not list(tmp_path.rglob(".*"))


def test_leftovers_go_only_when_a_result_is_replaced(tmp_path):
    (tmp_path / "masks").mkdir()
    for name in ("masks/old1", "masks/old1.copy", "old1"):
        (tmp_path / name).write_text("earlier")
    fill(tmp_path, "first")
    assert "masks/old1" in contents(tmp_path)
    fill(tmp_path, "second", overwrite=True)
    assert {name for name, text in contents(tmp_path).items() if text == "earlier"} == {"masks/old1.copy", "old1"}


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fill(tmp_path / "a" / "out", "text", error=KeyboardInterrupt())
    with pytest.raises(InputError, match=r"out could not be written \(No space left\)"):
        fill(tmp_path / "a" / "out", "text", error=OSError(errno.ENOSPC, "No space left"))
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_be_replaced_leaves_the_old_result_whole(tmp_path, monkeypatch):
    fill(tmp_path, "old")
    (tmp_path / "masks" / "old1").write_text("old")
    before, replace = contents(tmp_path), Path.replace

    def locked(source, target):  # As when Windows has the file open in another program.
        if source == tmp_path / "result":
            raise PermissionError(errno.EACCES, "In use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="In use"):
        fill(tmp_path, "new", overwrite=True)
    assert contents(tmp_path) == before


def test_the_early_checks_write_nothing(tmp_path):
    (tmp_path / "result").write_text("old")
    require_free_folder(tmp_path, ["report"])
    require_free_folder(tmp_path, ["result"], overwrite=True)
    require_free_folder(tmp_path / "new", ["result"])
    with pytest.raises(InputError, match="result exists already"):
        require_free_folder(tmp_path, ["report", "result"])
    with pytest.raises(InputError, match="is a file, where a folder is needed"):
        require_free_folder(tmp_path / "result" / "out", [], overwrite=True)
    with pytest.raises(InputError, match="is a folder"):
        require_free_file(tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["result"]


def test_a_killed_run_leaves_no_result(tmp_path):
    code = """
import os, sys
from breastcad.io import atomic_folder
with atomic_folder(sys.argv[1]) as staging:
    (staging / "result").write_text("half")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "out"]).returncode == 9
    assert not (tmp_path / "out").exists()
    fill(tmp_path / "out", "whole")
    assert contents(tmp_path / "out")["result"] == "whole"


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_image(path, placed(texture((20, 64, 64)))),
        lambda path: write_table(path, ["n"], ([n] for n in range(20_000))),
    ],
)
def test_a_disk_that_fills_up_leaves_no_result(write, tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(InputError) as refusal, atomic_folder(tmp_path / "out") as staging:
            write(staging / "file")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(refusal.value).startswith(f"{tmp_path / 'out'} could not be written")
    assert not list(tmp_path.iterdir())
