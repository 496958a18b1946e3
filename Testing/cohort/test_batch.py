import csv
import errno
import itertools
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster

from breastcad import mri
from breastcad.cases import Source
from breastcad.cli import main
from breastcad.cohort.batch import run_batch
from breastcad.cohort.training import train
from breastcad.cohort.workers import Workers
from breastcad.errors import InputError
from breastcad.io import read_mask, read_study, write_image
from breastcad.model_file import load_model, save_model
from breastcad.mri.phantom import MASSES, make_phantom
from toy_modality import BUG, CRASH, TOY, as_cases, write_toy_image


def findings(folder):
    with (folder / "findings.csv").open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def logging_to(log, model, pause_s=0.0):
    log.touch()
    settings = replace(model.method.settings, log=str(log), pause_s=pause_s)
    return replace(model, method=replace(model.method, settings=settings))


def wait_for_lines(log, count):
    deadline = time.monotonic() + 120
    while len(log.read_text().split()) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return log.read_text().split()


def test_each_view_gets_a_line_a_mask_and_its_lesions_fused_score(tmp_path, rows, model):
    rows[0] |= {"comment": "=1+1"}
    cases = as_cases(tmp_path, rows[:4])
    assert run_batch(TOY, cases, tmp_path / "out", model) == {}
    cc, mlo, *_ = lines = findings(tmp_path / "out")
    assert list(cc)[:13] == (
        "row patient lesion rank score fused_score suspicious x y z mask breast_mask error".split()  # noqa: SIM905
    )
    assert [line["row"] for line in lines] == ["1", "2", "3", "4"]
    assert float(cc["fused_score"]) == pytest.approx((float(cc["score"]) + float(mlo["score"])) / 2)
    assert (cc["x"], cc["case_x"], cc["comment"]) == ("7.5", "8", "'=1+1")
    assert read_mask(tmp_path / "out" / cc["mask"], read_study(cases[0].source).image).voxel_count == 64
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["findings.csv", "masks"]


def test_a_search_ranks_its_findings_and_a_case_with_none_keeps_its_line(tmp_path, model):
    write_toy_image(tmp_path / "two.nrrd", 90, other=130)
    write_toy_image(tmp_path / "none.nrrd", 0)
    assert not run_batch(
        TOY, as_cases(tmp_path, [{"image": "two.nrrd"}, {"image": "none.nrrd"}]), tmp_path / "o", model
    )
    lines = [(line["row"], line["rank"], line["x"], line["suspicious"]) for line in findings(tmp_path / "o")]
    assert lines == [("1", "1", "23.5", "true"), ("1", "2", "7.5", "false"), ("2", "", "", "")]


def test_a_patients_searched_views_are_paired_and_an_image_keeps_its_notes_and_measurements(tmp_path, model):
    for name, brightness in (("cc", 90), ("mlo", 120), ("right", 100), ("none", 0)):
        write_toy_image(tmp_path / f"{name}.nrrd", brightness)
    views = [("a", "L", "cc"), ("b", "L", "none"), ("a", "R", "right"), ("a", "L", "gone"), ("a", "L", "mlo")]
    rows = [{"patient": patient, "side": side, "image": f"{name}.nrrd", "lesion": 7} for patient, side, name in views]
    assert list(run_batch(TOY, as_cases(tmp_path, [*rows, rows[0]]), tmp_path / "out", model)) == [4]
    cc, none, right, gone, mlo, again = findings(tmp_path / "out")
    assert (cc["lesion"], mlo["lesion"], right["lesion"], none["lesion"], cc["case_lesion"]) == (
        "L 4",
        "L 4",
        "R 4",
        "",
        "7",
    )
    assert float(cc["fused_score"]) == pytest.approx((float(cc["score"]) + float(mlo["score"])) / 2)
    assert (right["fused_score"], again["fused_score"]) == (right["score"], cc["fused_score"])
    assert (cc["squares"], none["squares"], none["notes"]) == ("1", "0", "Looked at it.")
    assert gone["error"].startswith("(file) does not exist")


def test_a_row_that_could_not_be_read_fails_alone(tmp_path, rows, model):
    cases = as_cases(tmp_path, rows[:2])
    cases[0] = replace(cases[0], source=Source(cases[0].source.images), problem="Its x is no number.")
    assert run_batch(TOY, cases, tmp_path / "out", model) == {1: "Its x is no number."}
    assert [bool(line["score"]) for line in findings(tmp_path / "out")] == [False, True]


def test_masks_that_the_table_names_or_the_user_made_survive_overwriting(tmp_path, rows, model):
    out = tmp_path / "out"
    run_batch(TOY, as_cases(tmp_path, rows[:3]), out, model)
    mine = shutil.copy(out / "masks/row0001-finding1.nrrd", out / "masks/row0009-finding1.nrrd")
    with pytest.raises(InputError, match="is an input of this run"):
        run_batch(
            TOY, as_cases(tmp_path, [rows[0] | {"mask": "out/masks/row0003-finding1.nrrd"}]), out, model, overwrite=True
        )
    run_batch(TOY, as_cases(tmp_path, rows[:1]), out, model, overwrite=True)
    assert sorted(out.glob("masks/*")) == [out / "masks/row0001-finding1.nrrd", mine]


def test_bad_cases_are_listed_and_the_rest_match_a_run_in_one_process(tmp_path, rows, model):
    run_batch(TOY, as_cases(tmp_path, rows), tmp_path / "one", model)
    rows[0]["image"], rows[3]["x"] = "missing.nrrd", 20
    write_toy_image(tmp_path / rows[1]["image"], 100, corner=CRASH)
    write_toy_image(tmp_path / rows[2]["image"], 100, corner=BUG)
    with Workers(2) as workers:
        problems = run_batch(TOY, as_cases(tmp_path, rows), tmp_path / "two", model, workers=workers)
    causes = ["does not exist", "died", "ZeroDivisionError", "nothing at the click"]
    assert list(problems) == [1, 2, 3, 4]
    assert all(cause in line["error"] for cause, line in zip(causes, findings(tmp_path / "two"), strict=False))
    assert findings(tmp_path / "two")[4:] == findings(tmp_path / "one")[4:]


def test_earlier_output_is_replaced_only_when_asked(tmp_path, rows, model):
    run_batch(TOY, as_cases(tmp_path, rows[:4]), tmp_path / "out", model)
    with pytest.raises(InputError, match="exists already"):
        run_batch(TOY, as_cases(tmp_path, rows[:2]), tmp_path / "out", model)
    assert len(findings(tmp_path / "out")) == 4
    run_batch(TOY, as_cases(tmp_path, rows[:2]), tmp_path / "out", model, overwrite=True)
    assert len(findings(tmp_path / "out")) == len(list((tmp_path / "out" / "masks").iterdir())) == 2


def test_a_killed_run_leaves_no_table_and_resumes_with_only_what_is_new_or_changed(tmp_path, rows, model):
    log, out = tmp_path / "log", tmp_path / "out"
    cases, slow = as_cases(tmp_path, rows[:20]), logging_to(log, model, pause_s=0.05)
    (tmp_path / "job").write_bytes(pickle.dumps((TOY, cases, out, slow)))
    script = "import pickle; from breastcad.cohort.batch import run_batch; run_batch(*pickle.load(open('job', 'rb')))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment) as run:
        wait_for_lines(log, 6)
        run.kill()
    started = len(log.read_text().split())
    assert not (out / "findings.csv").exists()

    write_toy_image(tmp_path / rows[0]["image"], 77)
    run_batch(TOY, cases, out, slow)
    # The changed image is redone, and so is the case that was under way, unless it had just been saved.
    assert len(log.read_text().split()) - started in (20 - started + 1, 20 - started + 2)
    assert float(findings(out)[0]["brightness"]) == pytest.approx(77, abs=0.5)


def test_an_interrupted_run_is_not_served_to_another_model(tmp_path, rows, model, monkeypatch):
    cases = as_cases(tmp_path, rows[:2])
    with monkeypatch.context() as patch:
        patch.setattr("breastcad.cohort.batch.write_table", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            run_batch(TOY, cases, tmp_path / "out", replace(model, threshold=0.0))
    run_batch(TOY, cases, tmp_path / "out", replace(model, threshold=1.0))
    assert [line["suspicious"] for line in findings(tmp_path / "out")] == ["false", "false"]


def test_memory_does_not_grow_with_the_cohort(tmp_path, rows, model):
    peaks = []
    for count in (2, 10, 70):
        cases = as_cases(tmp_path, [rows[0] | {"lesion": "", "x": 8 + n / 1000} for n in range(count)])
        tracemalloc.start()
        run_batch(TOY, cases, tmp_path / "out", model, overwrite=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / 60 < 3000, "bytes per case; even the toy's pixels take 4096"


@contextmanager
def small_cluster():
    """In this process, which is quick to start."""
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
    }
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster,
    ):
        yield cluster


@pytest.mark.parametrize("lost", ["no worker left", "scheduler no longer answers"])
def test_a_run_stops_when_its_cluster_is_gone_and_resumes_with_the_same_table(tmp_path, rows, model, monkeypatch, lost):
    monkeypatch.setattr("breastcad.cohort.cluster.PATIENCE_S", 1.0)
    cases, log = as_cases(tmp_path, rows[:30]), tmp_path / "log"
    slow = logging_to(log, model, pause_s=0.02)
    run_batch(TOY, cases, tmp_path / "here", model)
    with (
        small_cluster() as cluster,
        Workers(scheduler=cluster.scheduler_address) as workers,
        ThreadPoolExecutor() as pool,
    ):
        run = pool.submit(run_batch, TOY, cases, tmp_path / "there", slow, workers=workers)
        wait_for_lines(log, 4)
        cluster.sync((cluster.workers[0] if "worker" in lost else cluster.scheduler).close)
        with pytest.raises(InputError, match=lost):
            run.result(timeout=60)
    run_batch(TOY, cases, tmp_path / "there", slow)
    assert len(log.read_text().split()) < 33
    assert findings(tmp_path / "there") == findings(tmp_path / "here")


@pytest.mark.parametrize("command", ["batch", "train"])
def test_a_full_disk_stops_the_run_and_fails_no_case(tmp_path, rows, model, monkeypatch, command):
    cases, slow = as_cases(tmp_path, rows), logging_to(tmp_path / "log", model)
    moves, move = itertools.count(), Path.replace

    def fills_up_once(path, target):
        if next(moves) == 30:
            raise OSError(errno.ENOSPC, "No space left on device")
        return move(path, target)

    def run():
        if command == "batch":
            return run_batch(TOY, cases, tmp_path / "out", slow)
        return train(TOY, cases, tmp_path / "model.json", method=slow.method).problems

    monkeypatch.setattr(Path, "replace", fills_up_once)
    with pytest.raises(InputError, match="No space left"):
        run()
    assert run() == {}
    assert len((tmp_path / "log").read_text().split()) == len(cases) + 1


def test_a_clusters_workers_find_a_table_that_was_named_from_another_folder(tmp_path, rows, model, monkeypatch):
    as_cases(tmp_path, rows[:2])
    save_model(model, tmp_path / "toy.json")
    monkeypatch.setattr("breastcad.cli.cohorts.modality_named", lambda name: TOY)
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        monkeypatch.chdir(tmp_path)
        command = f"batch mammo cases.csv --model toy.json --out out --scheduler {cluster.scheduler_address}"
        assert main(command.split()) == 0
    assert all(line["score"] for line in findings(tmp_path / "out"))


@pytest.mark.skipif(sys.platform == "win32", reason="There, Ctrl-C cannot be sent to one process group.")
def test_ctrl_c_stops_the_workers_without_another_case(tmp_path, rows, model):
    log = tmp_path / "log"
    job = (TOY, as_cases(tmp_path, rows[:4]), tmp_path / "out", logging_to(log, model, pause_s=20))
    (tmp_path / "job").write_bytes(pickle.dumps(job))
    script = (
        "import pickle, signal; from breastcad.cohort.batch import Workers, run_batch\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with Workers(1) as workers: run_batch(*pickle.load(open('job', 'rb')), workers=workers)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment, start_new_session=True) as run:
        wait_for_lines(log, 1)
        os.killpg(run.pid, signal.SIGINT)
    assert len(log.read_text().split()) == 1


def test_work_that_cannot_be_sent_to_a_process_raises_at_once():
    with Workers(2) as workers, pytest.raises((pickle.PicklingError, AttributeError)):
        workers.map(lambda item: item, range(50), "Nothing")


def test_an_absurd_number_of_jobs_is_refused():
    with pytest.raises(InputError, match="at most"):
        Workers(99999999999)


def test_a_searched_row_may_name_a_whole_examination(tmp_path, model):
    for view, brightness in (("CC", 90), ("MLO", 120)):
        write_toy_image(tmp_path / "toy.nrrd", brightness)
        write_image(tmp_path / f"{view}.nrrd", replace(read_study(tmp_path / "toy.nrrd"), side="L", view=view))
    assert not run_batch(TOY, as_cases(tmp_path, [{"image": "CC.nrrd|MLO.nrrd"}]), tmp_path / "out", model)
    assert [
        (line["image_number"], line["view"], line["lesion"], line["mask"]) for line in findings(tmp_path / "out")
    ] == [
        ("1", "CC", "L 4", "masks/row0001-finding1.nrrd"),
        ("2", "MLO", "L 4", "masks/row0001-image2-finding1.nrrd"),
    ]


def test_a_resumed_run_notices_a_changed_data_file_of_any_name(tmp_path, model, monkeypatch):
    def write_data(brightness):
        write_toy_image(tmp_path / "toy.nrrd", brightness)
        read_study(tmp_path / "toy.nrrd").image.array.astype("<f4").tofile(tmp_path / "pixels.raw")

    header = "NDims = 3", "DimSize = 32 32 1", "ElementType = MET_FLOAT", "ElementDataFile = pixels.raw"
    (tmp_path / "image.mhd").write_text("\n".join(header) + "\n")
    cases = as_cases(tmp_path, [{"image": "image.mhd", "spacing_mm": 1, "x": 8, "y": 8}])
    write_data(120)
    with monkeypatch.context() as patch:
        patch.setattr("breastcad.cohort.batch.write_table", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            run_batch(TOY, cases, tmp_path / "out", model)
    write_data(90)
    run_batch(TOY, cases, tmp_path / "out", model)
    assert float(findings(tmp_path / "out")[0]["brightness"]) == pytest.approx(90, abs=0.5)


def test_a_row_with_a_prior_gets_a_line_for_each_lesion_and_visit(tmp_path):
    for name, masses in (("before", [replace(MASSES[0], radius_mm=12, core=0, roughness=0)]), ("after", [])):
        write_image(
            tmp_path / f"{name}.nrrd", make_phantom(masses, spacing_mm=(1.6, 1.6, 2.4), field_mm=(300, 220, 110)).study
        )
    row = {"image": "after.nrrd", "prior_image": "before.nrrd"}
    cases = as_cases(tmp_path, [row, row | {"x": 1, "y": 1, "z": 1}])
    assert list(run_batch(mri.MODALITY, cases, tmp_path / "out", load_model(mri.MODALITY))) == [2], "a click on air"
    latest, first = (line for line in findings(tmp_path / "out") if (line["row"], line["lesion"]) == ("1", "Lesion 1"))
    assert (latest["visit"], float(latest["volume_change_percent"]), latest["mask"]) == ("2", -100, "")
    assert (first["visit"], first["mask"]) == ("1", "masks/row0001-image2-finding1.nrrd")
