"""The commands, on phantoms and with the shipped models."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image as Pillow

from breastcad import mammo
from breastcad.cli import main
from breastcad.ctlm import phantom as ctlm_phantom
from breastcad.io import read_study
from breastcad.modalities import MODALITY_NAMES, modality_named


def run(*arguments):
    return main([str(argument) for argument in arguments])


def findings(folder):
    return json.loads((folder / "result.json").read_text(encoding="utf-8"))["findings"]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


@pytest.fixture
def views(demo):
    return [demo / "inputs" / f"mammo-{view}.nrrd" for view in ("cc", "mlo")], ["240,310", "270,390"]


def test_the_demo_finds_something_suspicious_in_each_phantom(demo):
    for name in MODALITY_NAMES:
        assert findings(demo / name)[0]["suspicious"]
        assert "not a medical device" in (demo / name / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["mri", "ctlm"])
def test_the_demos_saved_inputs_give_the_demos_scores(demo, tmp_path, name):
    assert run(name, demo / "inputs" / f"{name}.nrrd", "--out", tmp_path) == 0
    scores = [[finding["score"] for finding in findings(folder)] for folder in (tmp_path, demo / name)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_pictures_are_searched_as_the_views_that_the_user_says_they_are(demo, tmp_path):
    pictures = [tmp_path / f"{number}.png" for number in range(3)]
    for picture, name in zip(pictures, ("cc", "mlo", "right-cc"), strict=True):
        Pillow.fromarray(read_study(demo / "inputs" / f"mammo-{name}.nrrd").image.array[0]).save(picture)
    said = "--view", "CC", "MLO", "CC", "--side", "L,L,R", "--spacing", 0.2, "--case", "A17"
    assert run("mammo", *pictures, *said, "--out", tmp_path / "out") == 0
    rows = table(tmp_path / "out" / "findings.csv")
    cc, mlo = (row for row in rows if row["suspicious"] == "true")
    assert (cc["side"], cc["view"], mlo["view"], cc["lesion"]) == ("L", "CC", "MLO", mlo["lesion"])
    assert {(row["image"], row["case"]) for row in rows} == {(number, "A17") for number in "123"}
    assert all(row["breast_density"] in "abcd" and (tmp_path / "out" / row["breast_mask"]).is_file() for row in rows)


def test_two_views_are_fused_and_score_as_from_python(views, tmp_path):
    images, clicks = views
    assert run("mammo", *images, "--at", *clicks, "--view", "cc", "mlo", "--fusion", "maximum", "--out", tmp_path) == 0
    cc, mlo = findings(tmp_path)
    assert cc["fused_score"] == mlo["fused_score"] == max(cc["score"], mlo["score"])
    assert cc["score"] == mammo.analyse(read_study(images[0]), at=cc["click"]).findings[0].score.value


def test_a_results_own_outline_scores_as_its_click_did(views, tmp_path):
    (image, _), (click, _) = views
    assert run("mammo", image, "--at", click, "--method", "paper", "--out", tmp_path / "click") == 0
    mask = tmp_path / "click" / "segmentation.seg.nrrd"
    assert run("mammo", image, "--mask", mask, "--model", "paper", "--out", tmp_path / "mask") == 0
    assert findings(tmp_path / "mask")[0]["score"] == pytest.approx(findings(tmp_path / "click")[0]["score"])


def test_a_setting_changes_the_outline(views, tmp_path):
    (image, _), (click, _) = views
    for sigma in (2, 8):
        run(
            "mammo",
            image,
            "--at",
            click,
            "--method",
            "paper",
            "--set",
            f"sigma_mm={sigma}",
            "--out",
            tmp_path / f"{sigma}",
        )
    assert findings(tmp_path / "2")[0]["area_mm2"] < findings(tmp_path / "8")[0]["area_mm2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other.png", "--at", "CLICK"], "needs an --at or a --mask"),
        (["--at", "99999,5"], "outside the"),
        (["--at", "nan,5"], "not finite"),
        (["--at", "CLICK", "--spacing", "0"], "positive"),
        (["--at", "CLICK", "--view", "CC", "MLO"], "a --view for each image"),
        (["--at", "CLICK", "--model", "paper", "--method", "default"], "name only one"),
        (["--at", "CLICK", "--method", "best"], 'no method "best"; choose from default, classic, paper'),
        (["--at", "CLICK", "--model", "nothing.json"], "nothing.json cannot be read"),
        (["--at", "CLICK", "--model", modality_named("mri").model_folder / "default.json"], "for mri, not mammo"),
        (["--at", "CLICK", "--set", "colour=red"], 'no setting "colour"'),
        (["--at", "CLICK", "--set", "t=big"], 'cannot be "big"'),
    ],
)
def test_a_refusal_is_one_sentence_and_writes_nothing(views, tmp_path, capsys, arguments, message):
    (image, _), (click, _) = views
    assert (
        run("mammo", image, *[click if each == "CLICK" else each for each in arguments], "--out", tmp_path / "o") == 2
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not any(tmp_path.iterdir())


def test_help_loads_no_numpy_and_scoring_loads_no_training_library(views, tmp_path):
    def modules_after(*arguments):
        script = (
            "import atexit, sys; from breastcad.cli import main;"
            "atexit.register(lambda: print(*sys.modules)); sys.exit(main())"
        )
        command = [sys.executable, "-c", script, *map(str, arguments)]
        return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())

    (image, _), (click, _) = views
    searches = {name: [image.with_name(f"{name}.nrrd")] for name in ("mri", "ctlm")}
    assert "numpy" not in modules_after("--help")
    for name, inputs in {"mammo": (image, "--at", click), **searches}.items():
        loaded = modules_after(name, *inputs, "--out", tmp_path / name)
        assert not loaded & {"sklearn", "imblearn", "matplotlib", "highdicom"}


@pytest.mark.parametrize(
    "arguments",
    [
        "simulate mri --seed -1",
        "simulate mri --count 0",
        "evaluate ctlm cases.csv --seed 99999999999",
        "batch mri cases.csv --spacing 0",
    ],
)
def test_a_number_out_of_range_is_refused_at_once(tmp_path, capsys, arguments):
    assert run(*arguments.split(), "--out", tmp_path / "out") == 2
    assert arguments.split()[-2] in capsys.readouterr().err


def test_only_ctlm_phantoms_have_quirks(tmp_path, capsys):
    assert run("simulate", "ctlm", "--count", 1, "--quirks", "--out", tmp_path) == 0
    expected = next(ctlm_phantom.cohort(1, 0, ctlm_phantom.IRREGULAR)).study.image.array
    assert (read_study(tmp_path / "images" / "0001.nrrd").image.array == expected).all()
    assert run("simulate", "mri", "--quirks", "--out", tmp_path / "mri") == 2
    assert "without --quirks" in capsys.readouterr().err


@pytest.mark.parametrize(
    "option", ["--jobs 99999999999", "--times 0,nan", "--at inf,3,3", "--set working_spacing_mm=nan"]
)
def test_an_impossible_number_is_refused(option, tmp_path, capsys):
    assert main(["mri", "study.nrrd", "--out", str(tmp_path), *option.split()]) == 2
    assert option.split()[1].split("=")[-1] in capsys.readouterr().err


def test_a_finished_run_survives_its_pipe(tmp_path):
    image = Path(__file__).with_name("release") / "models" / "mri.nrrd"
    command = [
        sys.executable,
        "-m",
        "breastcad",
        "mri",
        image,
        "--at",
        "20,20,8",
        "--out",
        tmp_path / "乳房",
        "--overwrite",
    ]
    narrow = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (narrow.returncode, narrow.stderr) == (0, b"")
    assert rb"\u4e73" in narrow.stdout
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as closed:
        closed.stdout.close()
        assert (closed.stderr.read(), closed.wait()) == (b"", 0)
