"""However a study reaches BreastMRICAD's panel, it gives what the command gives."""

import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import qt
import slicer
from application.breastmricad_steps import (
    SMALL_STUDY,
    add_by_click,
    analyse,
    choose_study,
    findings,
    middle,
    open_phantom,
    stroke,
    tick,
    use_editor,
)
from DICOMLib import DICOMUtils

from application.driving import answer_file_dialog, beside, choose, open_module, press, settle, shown, type_into
from breastcad.cli import main
from breastcad.io import write_image
from breastcad.mri.phantom import labelled_cases, make_phantom
from breastcad_slicer.panels.slices import jump_slices
from breastcad_slicer.scene.geometry import to_matrix, to_world
from breastcad_slicer.scene.segments import add_segment, add_segmentation
from breastcad_slicer.scene.volumes import add_study

COMPARED = ("side", "clock", "diameter_mm", "volume_mm3", "chest_wall_distance_mm", "pe_percent", "washout_share")


def assert_the_commands_result(panel, folder, *arguments):
    assert panel.messages.text == ""
    assert main(["mri", *map(str, arguments), "--out", str(folder / "out")]) == 0
    commands = json.loads((folder / "out" / "result.json").read_text())["findings"]
    assert len(findings(panel)) == len(commands) > 0
    for finding, expected, row in zip(findings(panel), commands, shown(panel), strict=True):
        values = {**finding.measurements, **finding.features}
        assert {name: values.get(name) for name in COMPARED} == pytest.approx(
            {name: expected.get(name) for name in COMPARED}
        )
        assert finding.score.value == pytest.approx(expected["score"], abs=1e-6)
        assert row[-2] == f"{expected['score']:.2f}"


def open_path(path):
    panel = open_module("BreastMRICAD")
    answer_file_dialog(path)
    panel.chooser.open_button.menu().actions()[0 if path.is_dir() else 1].trigger()
    settle(panel)
    return panel


def test_phases_as_separate_volumes(tmp_path):
    paths = [tmp_path / name for name in ("pre.nrrd", "post2.nrrd", "post10.nrrd")]
    for path, phase in zip(paths, SMALL_STUDY.phases, strict=True):
        write_image(path, phase)
    volumes = [slicer.util.loadVolume(str(path)) for path in reversed(paths)]
    panel = choose_study(volumes[0])
    qt.QTimer.singleShot(0, lambda: qt.QApplication.activeModalWidget().accept())
    press(panel.phases.combine_button)
    settle(panel)
    type_into(panel.facts.times, "0 150 450")
    assert panel.phases.combos["late"].currentText == "2: 450 s"
    assert_the_commands_result(analyse(panel), tmp_path, *paths, "--times", "0,150,450")


def test_a_sagittal_picture(tmp_path):
    phantom = make_phantom(spacing_mm=(2.0, 1.0, 1.0))
    pixels = phantom.study.phases[1].array[::-1, :, round(phantom.lesions[0].centroid[0])]
    PIL.Image.fromarray(np.uint8(255 * (pixels / pixels.max()))).save(tmp_path / "slice.png")
    panel = open_path(tmp_path / "slice.png")
    assert not panel.analyse_button.enabled
    type_into(panel.spacing.field, "1")
    assert "side" not in findings(analyse(panel))[0].measurements
    type_into(panel.facts.axes, "PIL")
    choose(panel.facts.side, panel.facts.side.findData("L"))
    settle(panel)
    assert shown(panel)[0][1] == "L"
    assert_the_commands_result(
        panel, tmp_path, tmp_path / "slice.png", "--spacing", "1", "--axes", "PIL", "--side", "L"
    )
    before = findings(panel)[0]
    use_editor(panel, "Paint")
    stroke(panel, "Yellow", [middle(before), beside(middle(before), right=20)])
    assert panel.current[1].region.voxel_count > before.region.voxel_count


def test_a_click_on_a_tight_4d_crop_and_motion_correction(tmp_path):
    (case,) = labelled_cases(1)
    write_image(tmp_path / "crop.nrrd", case.study)
    panel, pixel = open_path(tmp_path / "crop.nrrd"), tuple(np.round(case.click))
    jump_slices(to_world(panel.view.volume, pixel))
    add_by_click(panel, "Red", pixel)
    arguments = (tmp_path / "crop.nrrd", "--at", ",".join(f"{n:g}" for n in pixel))
    assert_the_commands_result(panel, tmp_path / "plain", *arguments)
    panel.settings.collapsed = False
    tick(panel, panel.facts.motion)
    assert panel.facts.motion.checked
    assert_the_commands_result(panel, tmp_path / "corrected", *arguments, "--correct-motion")


def test_each_study_keeps_its_own_findings():
    one = add_study(slicer.mrmlScene, SMALL_STUDY, "One")
    other = add_study(slicer.mrmlScene, replace(SMALL_STUDY, phases=SMALL_STUDY.phases[1:2], times_s=None), "Other")
    panel = analyse(choose_study(one))
    before, outlines = shown(panel), panel.view.outlines.node
    choose_study(other)
    assert (shown(panel), outlines.GetDisplayVisibility(), panel.views.surfaces.models) == ([], 0, {})
    assert shown(choose_study(one)) == before


def test_a_study_under_a_transform_and_an_outline_drawn_elsewhere():
    panel = analyse(open_phantom())
    volume, before = panel.view.volume, findings(panel)[0]
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(to_matrix(np.eye(4) + 30 * np.eye(4, k=3)))
    volume.SetAndObserveTransformNodeID(transform.GetID())
    settle(panel)
    assert findings(panel)[0].score.value == pytest.approx(before.score.value, abs=1e-4)
    surface = panel.views.surfaces.models[panel.selected].GetMesh()
    assert surface.GetCenter() == pytest.approx(to_world(volume, before.region.centroid), abs=3)

    press(panel.dismiss_button)
    own = add_segmentation(volume, "Mine")
    segment_id = add_segment(own, volume, before.region, "Mass", (0, 255, 0))
    panel.existing.widget.collapsed = False
    panel.existing.selector.setCurrentNode(own)
    panel.existing.selector.setCurrentSegmentID(segment_id)
    press(panel.existing.button)
    settle(panel)
    assert (panel.current[1].origin, panel.current[1].features) == ("outline", pytest.approx(before.features, rel=1e-3))


def test_another_model_outlines_afresh(tmp_path):
    write_image(tmp_path / "dce.nrrd", SMALL_STUDY)
    panel = analyse(open_path(tmp_path / "dce.nrrd"))
    choose(panel.models.combo, panel.models.combo.findData("fcm"))
    settle(panel)
    assert_the_commands_result(panel, tmp_path, tmp_path / "dce.nrrd", "--model", "fcm")


def test_a_real_sagittal_study_by_our_reader(data, tmp_path):
    folder = data / "mri-studies" / "nact-06"
    panel = analyse(open_path(folder))
    assert findings(panel)[0].region.contains((88, 128, 22))
    assert_the_commands_result(panel, tmp_path, folder)
    answer_file_dialog(tmp_path)
    press(panel.export.files_button)
    settle(panel)
    assert {"segmentation.dcm", "measurements.dcm"} <= {path.name for path in panel.export.folder.iterdir()}


@pytest.mark.parametrize("kind", ["Volume Sequence", "MultiVolume"])
def test_a_real_study_through_the_dicom_browser(kind, data, tmp_path, dicom_database):
    folder = data / "mri-studies" / "nact-06"
    DICOMUtils.importDicom(str(folder), dicom_database)
    plugin = slicer.modules.dicomPlugins["MultiVolumeImporterPlugin"]()
    loadables = plugin.examine([dicom_database.allFiles()])
    plugin.load(next(loadable for loadable in loadables if kind in loadable.name))
    (volume,) = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    assert volume.IsA("vtkMRMLMultiVolumeNode") == (kind == "MultiVolume")
    panel = analyse(choose_study(volume))
    assert panel.view.study.dicom_files
    assert_the_commands_result(panel, tmp_path, folder)


def test_a_real_axial_volume_through_add_data(data, tmp_path):
    path = data / "mri-studies" / "uta11-6e4da81a.nrrd"
    panel = analyse(choose_study(slicer.util.loadVolume(str(path))))
    assert_the_commands_result(panel, tmp_path, path)
