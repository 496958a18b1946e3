"""However a mammogram reaches the panel, it gives what the command gives."""

import csv
import json

import numpy as np
import pytest
import slicer
from application.mammocad_steps import findings, mark, open_file, stroke, use_editor
from DICOMLib import DICOMUtils

from application.driving import answer_file_dialog, beside, choose_node, open_module, press, settle, shown, type_into
from breastcad.cli import main
from breastcad.io import read_study
from breastcad.mammo.phantom import phantom_case
from breastcad_slicer.scene.loaded import adopt, source_files
from breastcad_slicer.scene.volumes import study_from_volume
from sample_dicom import IDENTIFIERS, mammogram, raw_mammogram, tomosynthesis
from sample_files import MAMMOGRAMS, PICTURES, REFUSED, picture, slices, texture

CASE = phantom_case(1, malignant=True)
SPACING_MM = CASE.study.image.spacing_mm[0]
GREY = np.round(255 * (CASE.study.image.array[0] / CASE.study.image.array.max())).astype(np.uint8)
WRITERS = {
    "both spacings": lambda folder: MAMMOGRAMS["both spacings"](folder, GREY, SPACING_MM),
    "MONOCHROME1": lambda folder: MAMMOGRAMS["MONOCHROME1"](folder, GREY, SPACING_MM),
    "raw": lambda folder: raw_mammogram(folder / "a.dcm", GREY / 100, SPACING_MM),
    "unequal": lambda folder: mammogram(folder / "a.dcm", GREY, None, PixelSpacing=[SPACING_MM, 1.25 * SPACING_MM]),
    "tomosynthesis": lambda folder: tomosynthesis(folder / "a.dcm", np.array([GREY[::-1], GREY, GREY.T]), SPACING_MM),
}


def assert_the_commands_result(panel, path, folder, *options):
    ((slot, view),) = panel.logic.views.items()
    (finding,) = findings(panel, slot)
    at = ",".join(f"{value:g}" for value in finding.click)
    assert main(["mammo", str(path), "--at", at, "--view", view.study.view, "--out", str(folder), *options]) == 0
    (commands,) = json.loads((folder / "result.json").read_text())["findings"]
    assert finding.score.value == pytest.approx(commands["score"], abs=1e-6)
    assert finding.region.centroid == pytest.approx([commands[axis] for axis in "xyz"])
    assert shown(panel)[0][3] == f"{commands['score']:.2f}"


def load_in_dicom_browser(folder, database):
    DICOMUtils.importDicom(str(folder), database)
    (node_id,) = DICOMUtils.loadPatientByUID(database.patients()[0])
    return slicer.mrmlScene.GetNodeByID(node_id)


@pytest.mark.parametrize("kind", WRITERS)
def test_through_the_dicom_browser(kind, tmp_path, dicom_database):
    (tmp_path / "in").mkdir()
    path = WRITERS[kind](tmp_path / "in")
    volume = load_in_dicom_browser(path.parent, dicom_database)
    panel = open_module("MammoCAD")
    choose_node(panel.choosers["CC"].selector, volume)
    settle(panel)
    (slot,) = panel.logic.views
    mark(panel, slot, (*CASE.click[:2], 1 if kind == "tomosynthesis" else 0))
    assert_the_commands_result(panel, path, tmp_path / "out")


def test_every_kind_of_file_that_add_data_loads(tmp_path):
    writers = {kind: (write, [GREY[:40, :33]]) for kind, write in PICTURES.items() if kind != "PGM"}
    # The JPEG-LS encoder can clash with Slicer's own CharLS library; the tests on slicer-core cover that kind.
    kinds = MAMMOGRAMS.keys() - {"alone in a folder", "JPEG-LS"}
    writers |= {kind: (MAMMOGRAMS[kind], [GREY[:40, :33], 0.08]) for kind in sorted(kinds)}
    for number, (kind, (write, arguments)) in enumerate(writers.items()):
        (tmp_path / str(number)).mkdir()
        path = write(tmp_path / str(number), *arguments)
        volume = slicer.util.loadVolume(str(path), {"show": False})
        ours, commands = study_from_volume(adopt([volume], source_files(volume))).image, read_study(path).image
        assert np.array_equal(ours.array, commands.array), kind
        assert (ours.has_grid_of(commands), ours.spacing_source) == (True, commands.spacing_source), kind


def test_pictures_that_add_data_stacks_are_slices_in_numeric_order(tmp_path):
    stack = texture((11, 6, 9))
    slices(tmp_path, stack)
    volume = slicer.util.loadVolume(str(tmp_path / "slice1.png"), {"singleFile": False})
    # Slicer has tried several readers, and logged each one that failed.
    settle()
    slicer.app.errorLogModel().clear()
    study = study_from_volume(adopt([volume], source_files(volume)))
    assert np.array_equal([phase.array for phase in study.phases], [stack])


def test_a_pictures_spacing_is_asked_for_and_the_click_waits(tmp_path):
    path = PICTURES["green"](tmp_path, GREY)
    panel = open_module("MammoCAD")
    choose_node(panel.choosers["CC"].selector, slicer.util.loadVolume(str(path)))
    settle(panel)
    assert ("no pixel size" in panel.hint.text, panel.spacings["CC"].field.text) == (True, "")
    mark(panel, "CC", CASE.click)
    assert shown(panel)[0][3] == "none"
    type_into(panel.spacings["CC"].field, f"{SPACING_MM:g}")
    assert_the_commands_result(panel, path, tmp_path / "out", "--spacing", f"{SPACING_MM:g}")


@pytest.mark.parametrize("kind", ["truncated DICOM", "constant", "raw of unknown kind"])
def test_a_refused_file_gets_one_sentence_and_changes_nothing(kind, tmp_path):
    write, words = REFUSED[kind]
    panel = open_module("MammoCAD")
    open_file(panel, write(tmp_path))
    assert words in panel.messages.text
    assert slicer.util.getNodesByClass("vtkMRMLVolumeNode") == []


def test_a_click_on_air_or_beside_the_image_gets_its_reason(tmp_path):
    panel = open_module("MammoCAD")
    open_file(panel, picture(tmp_path / "a.png", np.pad(GREY, ((0, 0), (0, 900)))))
    type_into(panel.spacings["CC"].field, f"{SPACING_MM:g}")
    mark(panel, "CC", (1000, -100, 0))
    assert ("outside" in panel.messages.text, shown(panel)) == (True, [])
    mark(panel, "CC", (1000, 150, 0))
    (finding,) = findings(panel, "CC")
    assert (finding.score, panel.results.details.text) == (None, finding.problem)
    assert finding.problem


def test_a_dicom_export_refers_to_its_image_and_the_rest_names_no_patient(tmp_path):
    panel = open_module("MammoCAD")
    open_file(panel, mammogram(tmp_path / "Secretname.dcm", GREY, SPACING_MM))
    mark(panel, "CC", CASE.click)
    answer_file_dialog(tmp_path)
    press(panel.export.files_button)
    settle(panel)
    assert {"segmentation.dcm", "measurements.dcm"} <= {path.name for path in panel.export.folder.iterdir()}
    written = b"".join(path.read_bytes() for path in panel.export.folder.iterdir() if path.suffix != ".dcm")
    assert not any(word.encode() in written for word in ("Secretname", *IDENTIFIERS.values()))


def test_a_whole_real_mammogram(data, tmp_path):
    path, density = data / "mammo-dicom" / "MG1_J2KI.dcm", (990, 1780, 0)
    panel = open_module("MammoCAD")
    open_file(panel, path)
    (slot,) = panel.logic.views
    type_into(panel.spacings[slot].field, "0.05")
    mark(panel, slot, density)
    assert_the_commands_result(panel, path, tmp_path / "out", "--spacing", "0.05")
    (clicked,) = findings(panel, slot)
    use_editor(panel, "Paint")
    stroke(panel, slot, [density, beside(density, 0, 400)])
    assert findings(panel, slot)[0].measurements["area_mm2"] > clicked.measurements["area_mm2"]
    use_editor(panel, "UndoButton")
    assert findings(panel, slot)[0].score == clicked.score


@pytest.mark.parametrize("row", [0, 500])
def test_real_masses(data, row, tmp_path):
    with (data / "cbis" / "cases.csv").open() as table:
        case = list(csv.DictReader(table))[row]
    path, slot = data / "cbis" / case["image"], case["view"]
    panel = open_module("MammoCAD")
    open_file(panel, path, slot)
    type_into(panel.spacings[slot].field, case["spacing_mm"])
    mark(panel, slot, (float(case["x"]), float(case["y"]), 0))
    assert_the_commands_result(panel, path, tmp_path / "out", "--spacing", case["spacing_mm"])
