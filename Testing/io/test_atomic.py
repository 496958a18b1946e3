import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from breastcad.errors import InputError
from breastcad.image import Image
from breastcad.io import (
    Layout,
    atomic_file,
    atomic_folder,
    claim_file,
    claim_folder,
    require_free_folder,
    write_image,
    write_table,
)
from breastcad.io.workspace import ABANDONED_AFTER_S

LAYOUT = Layout(["index", "report"], lambda index: json.loads(index.read_text())["files"])


def signed(text, files=()):
    return json.dumps({"format": "breastcad-test", "text": text, "files": files})


def output(text, masks=("masks/1",)):
    return {name: signed(text, masks) for name in ("index", "report", *masks)}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def fill(folder, files, overwrite=False, inputs=(), error=None):
    with atomic_folder(folder, LAYOUT, overwrite, inputs) as staging:
        put(staging, files)
        if error:
            raise error


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_a_file_appears_at_the_end_and_replaces_only_on_request(tmp_path):
    path = tmp_path / "new" / "model.json"
    with atomic_file(path) as partial:
        partial.write_text("first")
        assert (partial.suffix, path.exists()) == (".json", False)
    with pytest.raises(InputError, match="--overwrite"), atomic_file(path):
        pytest.fail("refused too late")
    with atomic_file(path, overwrite=True) as partial:
        partial.write_text("second")
    assert contents(tmp_path) == {"new/model.json": "second"}


def test_a_file_that_another_program_wrote_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="exists already"), atomic_file(tmp_path / "a") as partial:
        partial.write_text("ours"), (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": "theirs"}


@pytest.mark.parametrize("mine", [{}, {"notes": "mine", "masks/3": signed("a copy that I made")}])
def test_overwriting_removes_only_what_the_earlier_output_lists(mine, tmp_path):
    out = tmp_path / "a" / "out"
    put(out, mine)
    fill(out, output("first", ("masks/1", "masks/2")))
    with pytest.raises(InputError, match="--overwrite"):
        fill(out, output("second"))
    fill(out, output("third"), overwrite=True)
    assert contents(out) == output("third") | mine
    assert not list(tmp_path.rglob(".*"))


def test_a_file_that_the_user_has_corrected_is_neither_removed_nor_replaced(tmp_path):
    fill(tmp_path, output("first", ("masks/1", "masks/2")))
    put(tmp_path, {"masks/2": "corrected"})
    fill(tmp_path, output("second"), overwrite=True)
    with pytest.raises(InputError, match="2 exists already, and is not as BreastCAD wrote it"):
        fill(tmp_path, output("third", ("masks/2",)), overwrite=True)
    assert contents(tmp_path) == output("second") | {"masks/2": "corrected"}


def test_an_index_cannot_have_files_removed_outside_its_folder(tmp_path):
    put(tmp_path, {"other": signed("kept"), "out/index": signed("edited", ["../other", str(tmp_path / "other")])})
    fill(tmp_path / "out", output("new"), overwrite=True)
    assert (tmp_path / "other").exists()


def test_an_input_of_the_run_is_never_replaced_under_any_of_its_names(tmp_path):
    fill(tmp_path / "out", output("first"))
    (tmp_path / "link").hardlink_to(tmp_path / "out" / "masks" / "1")
    for name in ("out/masks/../report", "link"):
        with pytest.raises(InputError, match="is an input of this run"):
            require_free_folder(tmp_path / "out", LAYOUT, overwrite=True, inputs=[tmp_path / name])
    with pytest.raises(InputError, match="is an input"), claim_file(tmp_path / "link", True, [tmp_path / "link"]):
        pytest.fail("refused too late")


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fill(tmp_path / "a" / "out", output("text"), error=KeyboardInterrupt())
    with pytest.raises(InputError, match=r"out could not be written \(No space left\)"):
        fill(tmp_path / "a" / "out", output("text"), error=OSError(errno.ENOSPC, "No space left"))
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_be_replaced_leaves_the_old_output_whole(tmp_path, monkeypatch):
    fill(tmp_path, output("old"))
    replace = Path.replace

    def in_use(source, target):  # As when Windows has the file open in another program.
        if source == tmp_path / "report":
            raise PermissionError(errno.EACCES, "In use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", in_use)
    with pytest.raises(InputError, match="In use"):
        fill(tmp_path, output("new"), overwrite=True)
    assert contents(tmp_path) == output("old")


@pytest.mark.parametrize("earlier", [{}, output("old", ("masks/1", "masks/2"))], ids=["new", "overwriting"])
def test_a_kill_at_any_move_shows_no_index_without_its_files_and_the_run_resumes(tmp_path, monkeypatch, earlier):
    def run(folder):
        with claim_folder(folder, LAYOUT, overwrite=bool(earlier)) as claimed:
            resumed = (claimed.workspace.progress / "case").exists()
            put(claimed.workspace.progress, {"case": "done"})
            with claimed.staging() as staging:
                put(staging, output("new"))
        return resumed

    # A copy of the folder just before a move is what a kill would leave.
    out, numbers, replace = tmp_path / "out", itertools.count(), Path.replace
    put(out, earlier)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda *move: (shutil.copytree(out, f"{out}{next(numbers)}"), replace(*move)))
        run(out)
    killed = list(tmp_path.glob("out?"))
    assert len(killed) == 4 + len(earlier)
    for folder in killed:
        visible = {name: text for name, text in contents(folder).items() if not name.startswith(".")}
        assert "index" not in visible or visible == earlier
        assert run(folder)
        assert contents(folder) == output("new")


def test_a_second_run_is_refused_and_spoils_nothing_of_the_first(tmp_path):
    with claim_folder(tmp_path, LAYOUT) as first:
        put(first.workspace.progress, {"case": "done"})
        for second in (lambda: fill(tmp_path, output("second")), lambda: require_free_folder(tmp_path, LAYOUT)):
            with pytest.raises(InputError, match="Another run is writing"):
                second()
        assert contents(first.workspace.progress) == {"case": "done"}


def test_what_killed_runs_left_is_cleared_by_the_next(tmp_path):
    old = {
        ".old.json.breastcad-progress/finished/case": "",
        ".breastcad-partial-1/new/a": "",
        ".breastcad-partial-2": "",
    }
    put(tmp_path, old)
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, path.stat().st_mtime - ABANDONED_AFTER_S - 1))
    resumable = {".new.json.breastcad-progress/finished/case": "done"}
    put(tmp_path, resumable | {".out.breastcad-progress/new/half": ""})
    fill(tmp_path / "out", output("whole"))
    assert contents(tmp_path) == resumable | {f"out/{name}": text for name, text in output("whole").items()}


def test_the_early_check_writes_nothing(tmp_path):
    put(tmp_path, {"report": signed("old")})
    require_free_folder(tmp_path, LAYOUT, overwrite=True)
    require_free_folder(tmp_path / "new", LAYOUT)
    with pytest.raises(InputError, match="report exists already"):
        require_free_folder(tmp_path, LAYOUT)
    with pytest.raises(InputError, match="is a file, where a folder is needed"):
        require_free_folder(tmp_path / "report" / "out", LAYOUT, overwrite=True)
    with pytest.raises(InputError, match="is a folder"), claim_file(tmp_path, overwrite=True):
        pytest.fail("refused too late")
    assert [path.name for path in tmp_path.iterdir()] == ["report"]


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_image(path, Image.from_array(np.random.default_rng(0).random((64, 64)), 1)),
        lambda path: write_table(path, ["n"], ([n] for n in range(20_000))),
    ],
)
def test_a_disk_that_fills_up_leaves_no_result(write, tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(InputError) as refusal, atomic_folder(tmp_path / "out", LAYOUT) as staging:
            write(staging / "file")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(refusal.value).startswith(f"{tmp_path / 'out'} could not be written")
    assert not list(tmp_path.iterdir())
