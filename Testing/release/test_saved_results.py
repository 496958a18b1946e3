"""Programs that read 0.2.0's results find the same keys and values in today's, and its outlines still open."""

import csv
import json
from pathlib import Path

import pytest

from breastcad.cli import main

FOLDER = Path(__file__).parent
NEVER_READ = {"scored_phase", "scored_plane"}
"""Two MRI settings that could have only one value."""


def assert_holds(new, saved, key=""):
    if isinstance(saved, dict):
        for name in saved.keys() - NEVER_READ:
            assert_holds(new[name], saved[name], name)
    elif isinstance(saved, list) and key != "notes":
        for new_item, item in zip(new, saved, strict=True):
            assert_holds(new_item, item, key)
    elif isinstance(saved, float):
        assert new == pytest.approx(saved, rel=0.02, abs=0.01), key
    elif key != "notes":
        assert new == saved, key


def analyse(modality, out, *options):
    image, model = FOLDER / "models" / f"{modality}.nrrd", FOLDER / "models" / f"{modality}-default.json"
    assert main([modality, str(image), "--model", str(model), "--out", str(out), *options]) == 0
    return json.loads((out / "result.json").read_bytes())


def header(path):
    return next(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize("modality", ["mammo", "mri", "ctlm"])
def test_a_result_keeps_all_that_it_held(modality, tmp_path):
    folder = FOLDER / "results" / modality
    saved = json.loads((folder / "result.json").read_bytes())
    del saved["versions"]
    (finding,) = saved["findings"]
    assert_holds(analyse(modality, tmp_path / "new", "--at", ",".join(map(str, finding["click"]))), saved)
    assert set(header(tmp_path / "new" / "findings.csv")) >= set(header(folder / "findings.csv"))

    mask = ["--mask", str(folder / "segmentation.seg.nrrd"), "--segment", finding["lesion"]]
    (reopened,) = analyse(modality, tmp_path / "reopened", *mask)["findings"]
    assert reopened["score"] == pytest.approx(finding["score"], abs=0.005)
