"""However images reach a panel, it holds what the command would read."""

from pathlib import Path

import numpy as np
import pytest
import slicer
from DICOMLib import DICOMUtils

from application.driving import answer_file_dialog, choose_node, open_module, settle
from application.steps import analyse, export, findings, push, show
from breastcad import mri
from breastcad.cases import Source
from breastcad.image import Image, Study
from breastcad.io import read_study
from breastcad_slicer.scene.loaded import adopt, source_files
from breastcad_slicer.scene.volumes import study_from_volume
from sample_dicom import mammogram, raw_mammogram, tomosynthesis
from sample_examinations import (
    DCE_STUDIES,
    MASKS,
    REFUSALS,
    VIEWS,
    assert_is_the_clean_study,
    assert_is_the_clean_view,
    clean_dce,
    clean_view,
    folder_for,
)
from sample_files import MAMMOGRAMS, PICTURES, slices, texture

GREY = texture((40, 33)).astype(np.uint8)
THROUGH_THE_BROWSER = {
    "both spacings": lambda folder: MAMMOGRAMS["both spacings"](folder, GREY, 0.08),
    "MONOCHROME1": lambda folder: MAMMOGRAMS["MONOCHROME1"](folder, GREY, 0.08),
    "raw": lambda folder: raw_mammogram(folder / "a.dcm", GREY / 100, 0.08),
    "unequal": lambda folder: mammogram(folder / "a.dcm", GREY, None, PixelSpacing=[0.08, 0.1]),
    "tomosynthesis": lambda folder: tomosynthesis(folder / "a.dcm", np.array([GREY[::-1], GREY, GREY[:, ::-1]]), 0.08),
}


def assert_is_read_alike(volume, path, kind):
    database = slicer.dicomDatabase
    files = source_files(volume, database.fileForInstance) if database.isOpen else source_files(volume)
    ours, commands = study_from_volume(adopt([volume], files)).image, read_study(path).image
    assert np.array_equal(ours.array, commands.array), kind
    assert (ours.has_grid_of(commands), ours.spacing_source) == (True, commands.spacing_source), kind


def assert_the_librarys_findings(panel, source):
    expected = mri.analyse(source).findings
    assert len(expected) > 0
    for ours, librarys in zip(findings(panel), expected, strict=True):
        assert (ours.problem, ours.curve) == (librarys.problem, pytest.approx(librarys.curve))
        assert ours.problem or ours.score.value == pytest.approx(librarys.score.value)


def test_every_kind_of_file_that_slicer_loads_itself(tmp_path):
    writers = {kind: (write, [GREY]) for kind, write in PICTURES.items() if kind not in ("PGM", "TIFF of doubles")}
    # The JPEG-LS encoder can clash with Slicer's own CharLS library; the tests on slicer-core cover that kind.
    writers |= {
        kind: (MAMMOGRAMS[kind], [GREY, 0.08]) for kind in sorted(MAMMOGRAMS.keys() - {"alone in a folder", "JPEG-LS"})
    }
    for number, (kind, (write, arguments)) in enumerate(writers.items()):
        (folder := tmp_path / str(number)).mkdir()
        path = write(folder, *arguments)
        assert_is_read_alike(slicer.util.loadVolume(str(path), {"show": False}), path, kind)

    for kind, write in THROUGH_THE_BROWSER.items():
        (folder := tmp_path / kind).mkdir()
        path = write(folder)
        with DICOMUtils.TemporaryDICOMDatabase(str(tmp_path / f"{kind} database")) as database:
            DICOMUtils.importDicom(str(folder), database)
            (node_id,) = DICOMUtils.loadPatientByUID(database.patients()[0])
            assert_is_read_alike(slicer.mrmlScene.GetNodeByID(node_id), path, kind)

    (folder := tmp_path / "stack").mkdir()
    slices(folder, texture((11, 6, 9)))
    assert_is_read_alike(slicer.util.loadVolume(str(folder / "slice1.png"), {"singleFile": False}), folder, "stack")
    # Slicer has tried several readers, and logged each one that failed.
    settle()
    slicer.app.errorLogModel().clear()


def opened(module, paths):
    """The panel, with these files in an otherwise empty scene."""
    slicer.mrmlScene.Clear()
    panel = open_module(module)
    chooser = panel.chooser if module == "MammoCAD" else panel.study.chooser
    chooser.open(Source((paths,) if isinstance(paths, Path) else tuple(paths)))
    settle(panel)
    return panel


def test_examinations_that_mislead(tmp_path):
    """The panels share the reader, so a row of each kind stands for its table."""
    for name in ("a folder of files", "a Siemens export"):
        row = DCE_STUDIES[name]
        panel = opened("BreastMRICAD", row.write(folder_for(tmp_path, name), clean_dce()))
        assert_is_the_clean_study(panel.review.images[0].study, row)
        assert row.says in panel.commands.hint.text

    image, lesions = clean_view()
    for name in ("tomosynthesis against its normal", "polarity tags that disagree"):
        panel = opened("MammoCAD", VIEWS[name].write(folder_for(tmp_path, name), image.array[0], image.spacing_mm[0]))
        assert_is_the_clean_view(panel.review.images[0].study, VIEWS[name])
    panel.existing.widget.collapsed = False
    settle(panel)
    answer_file_dialog(MASKS["black on white"].write(tmp_path, image, lesions))
    push(panel, panel.existing.mask_button)
    assert sorted(each.region.voxel_count for each in findings(panel)) == [np.sum(lesions == n) for n in (2, 1)]

    for module, row in [
        ("BreastMRICAD", REFUSALS["mri"]["zeros in a NRRD"]),
        ("CTLMCAD", REFUSALS["ctlm"]["an MRI's series"]),
    ]:
        assert (
            row.says in opened(module, row.write(folder_for(tmp_path, module), clean_dce()[1])).controller.messages.text
        )


def test_phases_that_slicer_loaded_in_the_order_of_their_names(tmp_path):
    row, panel = DCE_STUDIES["files in name order"], open_module("BreastMRICAD")
    panel.study.chooser.choose(*(slicer.util.loadVolume(str(path)) for path in row.write(tmp_path, clean_dce())))
    settle(panel)
    assert_is_the_clean_study(panel.review.images[0].study, row)
    assert [combo.currentText for combo in panel.phases.combos.values()] == [
        "0: Pre.nii",
        "1: Post_1.nii",
        "2: Post_2.nii",
    ]


def test_a_mammogram_that_may_be_a_negative_is_asked_about():
    noise = Image.from_array(np.random.default_rng(0).normal(1000, 50, (300, 300)), 0.2)
    panel = analyse(show("MammoCAD", Study((noise,), polarity="disputed")))
    assert panel.polarity.widget.visible
    push(panel, panel.polarity.negative)
    inverted = panel.review.images[0].study
    assert (panel.polarity.widget.visible, inverted.polarity) == (False, "known")
    assert inverted.image.array.argmax() == noise.array.argmin()


def test_a_real_study_through_the_dicom_browser(data, tmp_path, dicom_database):
    folder = data / "mri-studies" / "nact-06"
    DICOMUtils.importDicom(str(folder), dicom_database)
    plugin = slicer.modules.dicomPlugins["MultiVolumeImporterPlugin"]()
    plugin.load(next(each for each in plugin.examine([dicom_database.allFiles()]) if "Volume Sequence" in each.name))
    (volume,) = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    panel = open_module("BreastMRICAD")
    choose_node(panel.study.chooser.selector, volume)
    settle(panel)
    assert_the_librarys_findings(analyse(panel), folder)
    assert {"segmentation.dcm", "measurements.dcm"} <= {path.name for path in export(panel, tmp_path).iterdir()}
