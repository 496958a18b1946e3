"""The cohort section, in each of the three panels."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import slicer
from application.mammocad_steps import stroke, use_editor

from application.cohort_steps import open_table, run, start_review, step
from application.driving import choose, choose_effect, drag, press, settle, wait_until
from breastcad.cohort.measuring import open_case
from breastcad.io import read_cases, read_mask
from breastcad_slicer.scene.segments import fingerprint

MODALITIES = {"MammoCAD": "mammo", "BreastMRICAD": "mri", "CTLMCAD": "ctlm"}


def in_shell(*arguments):
    """With the Python that started the tests, and nothing of Slicer's."""
    around = Path(sys.modules["__main__"].TOLD["packages"][-1]).parents
    path = os.pathsep.join(str(folder / name) for folder in around for name in ("bin", "Scripts"))
    command = [shutil.which("breastcad", path=path), *arguments]
    ran = subprocess.run(command, env=slicer.util.startupEnvironment(), capture_output=True, check=False)
    assert ran.returncode == 0, ran.stderr


@cache
def _simulated(modality, count):
    folder = tempfile.TemporaryDirectory()
    in_shell("simulate", modality, f"--count={count}", f"--out={folder.name}")
    return folder


def cohort(tmp_path, module, count):
    return Path(shutil.copytree(_simulated(MODALITIES[module], count).name, tmp_path / "my cöhort")) / "cases.csv"


def read_rows(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(table, rows):
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def shown_label(bar):
    return bar.benign.checked, bar.malignant.checked


def paint(panel):
    """Enlarge the chosen finding with a stroke across its edge."""
    region = panel.current[1].region
    z, y, x = (float(value) for value in np.argwhere(region.mask)[region.voxel_count // 2] + region.corner)
    if panel.modality.name == "mammo":
        use_editor(panel, "Paint")
        stroke(panel, panel.logic.selected[0], [(x, y, z), (region.box[2].stop + 8, y, z)])
    else:
        panel.corrections.collapsed = False
        choose_effect(panel.editor, "Paint")
        x, y, z = (round(value) for value in region.centroid)
        drag("Red", panel.view.volume, [(x, y, z), (region.box[2].stop + 3, y, z)])
        settle(panel)
    assert panel.current[1].region.voxel_count > region.voxel_count
    return panel.current[1].region


@pytest.mark.parametrize("module", MODALITIES)
def test_a_model_trained_on_a_readers_table_scores_alike_in_the_panel_and_the_shell(module, tmp_path):
    table = cohort(tmp_path, module, 20)
    panel = open_table(module, table)
    bar = start_review(panel, "AB")
    paint(panel)
    step(panel, bar.malignant if read_cases(table)[0].truth.malignant else bar.benign)
    panel.cohort.options.more.text = "--folds 0"
    model = run(panel, panel.cohort.train_button)
    panel.cohort.options.more.text = ""
    assert (panel.cohort.messages.text, model.name) == ("", "cases-ab-model-1.json")
    step(panel, panel.cohort.run.next_button)
    assert panel.model.card.name == model.stem

    rows = read_rows(panel.cohort.table)
    clicked = [row | {"mask": row.get("mask") or row["reference_mask"]} for row in rows if row["reference_mask"]]
    write_rows(table.with_name("few.csv"), clicked[:2])
    arguments = [MODALITIES[module], str(table.with_name("few.csv")), f"--model={model}", "--jobs=1"]
    in_shell("batch", *arguments, f"--out={tmp_path / 'shell'}")
    from_shell = read_rows(tmp_path / "shell" / "findings.csv")
    open_table(module, table.with_name("few.csv"))
    assert read_rows(run(panel, panel.cohort.batch_button)) == from_shell
    start_review(panel, "CD")
    assert panel.current[1].score.value in [pytest.approx(float(row["score"])) for row in from_shell]


@pytest.mark.parametrize("module", MODALITIES)
def test_stepping_on_saves_a_correction_and_changes_no_file_of_the_users(module, tmp_path):
    table = cohort(tmp_path, module, 3)
    before, panel = contents(table.parent), open_table(module, table)
    bar = start_review(panel, "Zoë")
    step(panel, bar.next_button)
    step(panel, bar.previous_button)
    assert contents(table.parent) == before, "looking saves nothing"
    nodes, was_malignant = slicer.mrmlScene.GetNumberOfNodes(), bool(read_cases(table)[0].truth.malignant)

    painted = paint(panel)
    step(panel, bar.benign if was_malignant else bar.malignant)
    step(panel, bar.next_button)
    assert (bar.cases.currentIndex, panel.messages.text) == (1, "")
    saved = [case for case in read_cases(table.with_name("cases-zoë.csv")) if case.columns["outlined_by"]]
    assert [(case.truth.malignant, case.columns["labelled_by"]) for case in saved] == [(not was_malignant, "Zoë")]
    image = open_case(saved[0])[0].image
    assert fingerprint(read_mask(saved[0].source.mask or saved[0].truth.reference_mask, image)) == fingerprint(painted)
    assert before.items() <= contents(table.parent).items()

    step(panel, bar.previous_button)
    assert fingerprint(panel.current[1].region) == fingerprint(painted)
    assert shown_label(bar) == (was_malignant, not was_malignant)
    assert slicer.mrmlScene.GetNumberOfNodes() <= nodes + 5, "cases do not pile up in the scene"
    step(panel, bar.finish_button)
    assert start_review(panel, "Zoë").cases.currentIndex == 1


@pytest.mark.parametrize("module", MODALITIES)
def test_a_blind_reader_sees_no_score_and_only_their_own_labels(module, tmp_path):
    table = cohort(tmp_path, module, 3)
    panel = open_table(module, table)
    bar = start_review(panel, "AB", blind=True)
    assert (shown_label(bar), panel.results.gauge.visible) == ((False, False), False)
    assert not any(word in bar.status.text for word in ("benign", "malignant", "phantom"))
    assert panel.current[1].origin != "outline", "a true outline would tell the label"
    step(panel, bar.malignant)
    step(panel, bar.next_button)
    assert shown_label(bar) == (False, False)
    step(panel, bar.previous_button)
    assert shown_label(bar) == (False, True)
    step(panel, bar.finish_button)
    assert not panel.blind


def test_a_second_mass_needs_a_label_and_becomes_a_lesion_of_its_own(tmp_path):
    table = cohort(tmp_path, "MammoCAD", 3)
    panel = open_table("MammoCAD", table)
    bar = start_review(panel, "AB")
    assert len(panel.table.rows) == 2, "both views"
    view = panel.logic.views["CC"]
    second = view.outlines.region(next(iter(view.lesions)))
    view.add_outline(type(second)(second.mask, (0, 2, 2)), "Lesion 2")
    settle(panel)
    step(panel, bar.next_button)
    assert (bar.cases.currentIndex, "no label" in panel.messages.text) == (0, True)
    panel.table.widget.selectRow(2)
    step(panel, bar.malignant)
    step(panel, bar.next_button)
    first, *_, added = read_cases(panel.cohort.table)
    assert (added.lesion, added.source.images, added.truth.malignant) == ("AB 1", first.source.images, True)
    assert (first.source.mask, bar.cases.count) == (None, 4)


def test_a_finding_that_the_table_did_not_mark_becomes_a_reference_of_its_own(tmp_path):
    table = cohort(tmp_path, "CTLMCAD", 3)
    panel = open_table("CTLMCAD", table)
    bar, cases = start_review(panel, "AB"), read_cases(table)
    for malignant in (True, False):
        case = next(case for case in cases if case.truth.malignant is malignant)
        choose(bar.cases, case.row - 1)
        settle(panel)
        panel.table.widget.selectRow(len(panel.table.rows) - 1)
        assert shown_label(bar) == (False, False)
        marked = panel.current[1].region
        step(panel, bar.malignant)
        step(panel, bar.save_button)
        *kept, saved = (each for each in read_cases(panel.cohort.table) if each.source == case.source)
        assert [each.truth for each in kept] == [case.truth] * malignant
        study, request = open_case(saved)
        assert (saved.truth.malignant, request.searches) == (True, True)
        assert fingerprint(read_mask(saved.truth.reference_mask, study.image)) == fingerprint(marked)


def test_another_models_outline_is_not_the_readers(tmp_path):
    table = cohort(tmp_path, "MammoCAD", 3)
    panel = open_table("MammoCAD", table)
    bar = start_review(panel, "AB")
    before = fingerprint(panel.current[1].region)
    panel.models.choose("paper")
    assert fingerprint(panel.current[1].region) != before
    step(panel, bar.next_button)
    assert not table.with_name("cases-ab.csv").exists()


def test_discard_forgets_and_closing_the_scene_saves(tmp_path):
    table = cohort(tmp_path, "MammoCAD", 3)
    panel = open_table("MammoCAD", table)
    bar = start_review(panel, "AB")
    automatic = fingerprint(panel.current[1].region)
    paint(panel)
    step(panel, bar.discard_button)
    assert (fingerprint(panel.current[1].region), panel.cohort.table) == (automatic, table)
    paint(panel)
    slicer.mrmlScene.Clear()
    assert [row["outlined_by"] for row in read_rows(panel.cohort.table)].count("AB") == 1
    assert bar.widget.isHidden()


def test_a_bad_case_is_listed_and_can_be_stepped_over(tmp_path):
    table = cohort(tmp_path, "MammoCAD", 3)
    read_cases(table)[2].source.images[0].unlink()
    panel = open_table("MammoCAD", table)
    findings = run(panel, panel.cohort.batch_button)
    assert panel.cohort.run.failures.plainText.startswith("Row 3: ")
    assert [bool(row["score"]) for row in read_rows(findings)] == [True, True, False, True, True, True]
    run(panel, panel.cohort.train_button)
    assert panel.cohort.messages.text == "The table has 3 patients, and at least 20 are needed."

    bar = start_review(panel, "AB")
    step(panel, bar.next_button)
    assert ("0003.nrrd" in panel.messages.text, panel.table.rows, bar.malignant.enabled) == (True, [], False)
    step(panel, bar.next_button)
    assert (panel.messages.text, len(panel.table.rows)) == ("", 2)


def test_cancel_ends_every_process_and_the_next_run_resumes(tmp_path):
    table = cohort(tmp_path, "CTLMCAD", 20)
    panel = open_table("CTLMCAD", table)
    panel.cohort.options.jobs.value = 2
    press(panel.cohort.batch_button)
    command, out = panel.cohort.run.command, table.with_name("cases-batch-1")
    wait_until(lambda: "of 20, " in panel.cohort.run.bar.format)
    press(panel.cohort.run.cancel_button)
    if os.name == "posix":
        wait_until(lambda: not _has_live_process(command.process_id))
    entries = [entry for entry in (out / ".breastcad-progress").iterdir() if entry.name.isalnum()]
    assert 0 < len(entries) < 20
    assert not (out / "findings.csv").exists()

    entries[0].write_text('[{"rank": 1, "score": 0.123}]')
    rows = read_rows(run(panel, panel.cohort.batch_button))
    assert len({row["row"] for row in rows}) == 20
    assert [row["score"] for row in rows].count("0.123") == 1, "a finished case is not done again"


def _has_live_process(group):
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return any(int(pgid) == group and "Z" not in state for pgid, state in map(str.split, listed.splitlines()))
