"""The cohort section, in each of the three panels."""

import csv
import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import slicer

from application.cohort_steps import answer, edit_truth, open_table, paint, read, run
from application.driving import press, settle, wait_until
from application.steps import choose_row, findings, push, tick
from breastcad.cohort.readings import read_readings
from breastcad.cohort.simulation import write_simulated_cohort
from breastcad.findings import Request
from breastcad.io import read_cases, read_mask, read_study
from breastcad.modalities import phantoms_named
from breastcad_slicer.scene import jobs

MODALITIES = {"MammoCAD": "mammo", "BreastMRICAD": "mri", "CTLMCAD": "ctlm"}


@cache
def _simulated(modality):
    folder = tempfile.TemporaryDirectory()
    write_simulated_cohort(phantoms_named(modality).labelled_cases(2, 0), folder.name)
    return folder


def cohort(tmp_path, module):
    """Of two patients."""
    return Path(shutil.copytree(_simulated(MODALITIES[module]).name, tmp_path / "my cöhort")) / "cases.csv"


def read_rows(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def fingerprint(region):
    return region.points.tobytes()


def segment_count():
    nodes = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    return sum(node.GetSegmentation().GetNumberOfSegments() for node in nodes)


@pytest.mark.parametrize("module", MODALITIES)
def test_a_reader_sees_nothing_of_ours_until_their_first_answer_is_saved(module, tmp_path):
    table = cohort(tmp_path, module)
    before, panel = contents(table.parent), open_table(module, table)
    bar, saved = read(panel, "Zoë"), table.with_name("cases-readings-zoë.csv")
    assert (segment_count(), findings(panel), panel.body.visible, bar.next_button.enabled) == (0, [], False, False)
    assert all(volume.GetName().startswith("Case 1") for volume in panel.review.state.volumes)
    answer(panel, "3", 20)
    assert [(each.unaided.rating, each.aided) for each in read_readings(saved)] == [(20, None)]
    assert (bar.widget.title, bar.rating.value, panel.body.visible) == ("Case 1 of 2: aided", 20, True)
    assert findings(panel)
    assert "outline" not in {finding.origin for finding in findings(panel)}, "a true outline would tell the label"

    push(panel, bar.stop_button)
    assert (read(panel, "Zoë").widget.title, bar.birads.currentData) == ("Case 1 of 2: aided", "3")
    answer(panel, "4b", 70)
    assert (bar.widget.title, segment_count(), bar.birads.currentData) == ("Case 2 of 2: unaided", 0, "")
    slicer.mrmlScene.Clear()
    settle(panel)
    assert (bar.widget.visible, panel.body.visible, panel.review.unaided) == (False, True, False)
    (reading,) = read_readings(saved)
    assert (reading.unaided.birads, reading.aided.birads, reading.aided.rating) == ("3", "4b", 70)
    assert None not in (reading.unaided.seconds, reading.aided.seconds)
    assert before.items() <= contents(table.parent).items()


@pytest.mark.parametrize("module", ["MammoCAD", "CTLMCAD"], ids=["clicked", "searched"])
def test_stepping_on_saves_an_edit_of_the_truth_and_changes_no_file_of_the_users(module, tmp_path):
    table = cohort(tmp_path, module)
    before, panel = contents(table.parent), open_table(module, table)
    bar, was_malignant = edit_truth(panel, "Zoë"), bool(read_cases(table)[0].truth.malignant)
    painted = paint(panel)
    push(panel, bar.benign if was_malignant else bar.malignant)
    push(panel, bar.next_button)
    assert (bar.cases.currentIndex, panel.controller.messages.text) == (1, "")
    (saved,) = (case for case in read_cases(table.with_name("cases-zoë.csv")) if case.columns["outlined_by"])
    assert (saved.truth.malignant, saved.columns["labelled_by"]) == (not was_malignant, "Zoë")
    outline = read_mask(saved.source.mask or saved.truth.reference_mask, read_study(saved.source).image)
    assert fingerprint(outline) == fingerprint(painted)
    assert before.items() <= contents(table.parent).items()

    push(panel, bar.previous_button)
    assert fingerprint(painted) in [fingerprint(finding.region) for finding in findings(panel)]
    push(panel, bar.finish_button)
    assert not slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode"), "cases do not pile up in the scene"


def test_a_second_mass_needs_a_label_and_closing_the_scene_saves_it(tmp_path):
    table = cohort(tmp_path, "MammoCAD")
    panel = open_table("MammoCAD", table)
    bar = edit_truth(panel, "AB")
    assert len({finding.lesion_id for finding in findings(panel)}) == 1 < len(findings(panel))
    paint(panel)
    push(panel, bar.discard_button)
    second = Request(outlines=(replace(panel.review.current.region, corner=(0, 2, 2)),))
    panel.controller.run(lambda: jobs.adding(panel.review, {panel.review.images[0]: second}))
    settle(panel)
    push(panel, bar.next_button)
    assert (bar.cases.currentIndex, "no label" in panel.controller.messages.text) == (0, True)
    push(panel, bar.malignant)
    slicer.mrmlScene.Clear()
    first, *_, added = read_cases(panel.cohort.table)
    assert (added.lesion, added.source.images, added.truth.malignant) == ("AB 1", first.source.images, True)
    assert (first.source.mask, bar.widget.isHidden()) == (None, True)


def test_a_finding_that_the_table_did_not_mark_becomes_a_reference_of_its_own(tmp_path):
    table = cohort(tmp_path, "CTLMCAD")
    panel = open_table("CTLMCAD", table)
    bar, case = edit_truth(panel, "AB"), read_cases(table)[0]
    tick(panel, panel.tools.list_all)
    choose_row(panel, panel.table.widget.rowCount - 1)
    marked = panel.review.current.region
    push(panel, bar.malignant)
    push(panel, bar.finish_button)
    tick(panel, panel.tools.list_all)  # The panel outlives this test.
    *kept, saved = (each for each in read_cases(panel.cohort.table) if each.source == case.source)
    assert [each.truth for each in kept] == [case.truth] * case.truth.malignant
    assert fingerprint(read_mask(saved.truth.reference_mask, read_study(saved.source).image)) == fingerprint(marked)


def test_a_bad_case_is_listed_by_batch_and_skipped_by_a_reader_who_is_not_told_its_file(tmp_path):
    table = cohort(tmp_path, "MammoCAD")
    for case in read_cases(table)[::2]:
        case.source.images[0].unlink()
    panel = open_table("MammoCAD", table)
    panel.cohort.options.jobs.value = 1
    press(panel.cohort.batch_button)
    cancelled = panel.cohort.run.command
    press(panel.cohort.run.cancel_button)
    if os.name == "posix":
        wait_until(lambda: not _has_live_process(cancelled.process_id))
    rows = read_rows(run(panel, panel.cohort.batch_button))
    assert panel.cohort.run.failures.plainText.startswith("Row 1: ")
    assert [bool(row["score"]) for row in rows] == [False, True, False, True]

    bar = read(panel, "AB")
    assert (bar.messages.text[:6], bar.next_button.text) == ("(file)", "Skip")
    push(panel, bar.next_button)
    push(panel, bar.next_button)
    assert panel.cohort.run.summary.text.startswith("AB has read 0 of 2 cases")


def _has_live_process(group):
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return any(int(pgid) == group and "Z" not in state for pgid, state in map(str.split, listed.splitlines()))
