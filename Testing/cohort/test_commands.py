"""The commands on each modality's phantoms."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from breastcad.cli import main
from breastcad.cohort.evaluation import evaluate
from breastcad.cohort.simulation import write_simulated_cohort
from breastcad.ctlm.phantom import labelled_cases
from breastcad.io import read_cases
from breastcad.modalities import MODALITY_NAMES, modality_named
from breastcad.model_file import load_model
from ctlm.solids import SMALL

pytestmark = pytest.mark.xdist_group("phantoms")


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module", params=MODALITY_NAMES)
def cohort(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "ctlm":
        write_simulated_cohort(labelled_cases(20, 0, SMALL), folder)
    else:
        assert run("simulate", request.param, "--count", 20, "--out", folder) == 0
    return request.param, folder / "cases.csv"


@pytest.mark.usefixtures("commands_in_this_process")
def test_a_users_own_model_scores_alike_in_a_batch_and_by_itself(cohort, tmp_path, capsys, monkeypatch):
    name, cases = cohort
    model = tmp_path / "own.json"
    assert (
        run("train", name, cases, "--classifier", "logistic", "--selection", "none", "--folds", 2, "--out", model) == 0
    )
    card = load_model(modality_named(name), model).card
    assert (card.name, card.patients, card.simulated) == ("own", 20, True)
    assert card.figures["auc"] > 0.75
    assert str(cases.parent) not in model.read_text()

    monkeypatch.undo()  # The modality and its model must also reach a real worker process.
    few = cases.with_name("few.csv")
    few.write_text("".join(cases.read_text(encoding="utf-8").splitlines(keepends=True)[:2]), encoding="utf-8")
    assert run("batch", name, few, "--model", model, "--out", tmp_path / "batch", "--jobs", 1) == 0
    source = read_cases(few)[0].source
    at = ["--at", ",".join(map(str, source.click))] if source.click else []
    assert run(name, *source.images, *at, "--model", model, "--out", tmp_path / "one") == 0
    # One study may use several threads, whose sums round differently.
    in_batch = next(csv.DictReader((tmp_path / "batch" / "findings.csv").read_text("utf-8-sig").splitlines()))
    by_itself = json.loads((tmp_path / "one" / "result.json").read_bytes())["findings"][0]
    assert float(in_batch["score"]) == pytest.approx(by_itself["score"], abs=1e-6)
    assert "shape score" in capsys.readouterr().out


@pytest.mark.parametrize("cohort", ["mri"], indirect=True)
def test_random_labels_on_duplicated_patients_give_chance(cohort, tmp_path):
    """A perceptron learns its training cases by heart, so a patient on both sides of a split would show."""
    name, path = cohort
    modality, cases = modality_named(name), read_cases(path)
    recipe = replace(modality.method().recipe, classifier="perceptron", threshold_rule="balanced", hidden_units=4)
    method = replace(modality.method(), recipe=recipe)
    patients = list({case.patient: case for case in cases}.values())
    labels = np.random.default_rng(0).permutation(20) < 10
    copies = [
        replace(
            case,
            row=1 + copy * 20 + index,
            lesion=str(copy),
            truth=replace(case.truth, malignant=bool(labels[index]), reference_mask=None),
        )
        for copy in range(4)
        for index, case in enumerate(patients)
    ]
    area = evaluate(modality, copies, tmp_path, method).roc.auc
    assert area.low < 0.5
    assert area.value < 0.72
