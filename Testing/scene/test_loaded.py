"""A volume that Slicer loaded gives the study that the command reads from its file."""

import numpy as np
import pytest
import slicer

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Image
from breastcad.io import read_study
from breastcad_slicer.scene import segments
from breastcad_slicer.scene.loaded import adopt, source_files, study_volume_of
from breastcad_slicer.scene.volumes import add_volume, study_from_volume, voxels
from sample_dicom import mammogram, raw_mammogram
from sample_files import MAMMOGRAMS, PICTURES, placed, save, texture
from scene_helpers import block, load_as_slicer_does, put_under

GREY = texture((40, 33))


def adopted(*volumes):
    return adopt(volumes, [file for volume in volumes for file in source_files(volume)])


def assert_reads_as_the_command_does(scene, path):
    ours, commands = study_from_volume(adopted(load_as_slicer_does(scene, path))), read_study(path)
    assert np.array_equal(ours.image.array, commands.image.array)
    assert ours.image.has_grid_of(commands.image)
    assert ours.image.spacing_source == commands.image.spacing_source
    assert (ours.side, ours.view, ours.dicom_files) == (commands.side, commands.view, commands.dicom_files)


@pytest.mark.parametrize("kind", [kind for kind in PICTURES if kind.startswith(("DICOM", "NRRD", "NIfTI"))])
def test_pictures(scene, kind, tmp_path):
    """slicer-core has no PNG or TIFF reader, so those are tried in the application."""
    assert_reads_as_the_command_does(scene, PICTURES[kind](tmp_path, GREY))


@pytest.mark.parametrize("kind", [kind for kind in MAMMOGRAMS if kind != "alone in a folder"])
def test_mammograms(scene, kind, tmp_path):
    assert_reads_as_the_command_does(scene, MAMMOGRAMS[kind](tmp_path, GREY, 0.08))


def test_a_raw_mammogram_is_converted_in_a_copy_and_only_once(scene, tmp_path):
    path = raw_mammogram(tmp_path / "raw.dcm", GREY / 100)
    original = load_as_slicer_does(scene, path)
    before = voxels(original).copy()
    copy = adopted(original)
    assert study_from_volume(copy).image.array[0] == pytest.approx(GREY / 100, abs=0.01)
    assert np.array_equal(voxels(original), before)
    assert study_volume_of(original) is study_volume_of(copy) is copy


def test_only_the_spacing_of_a_plain_volume_is_put_right_and_its_segments_follow(scene, tmp_path):
    path = mammogram(tmp_path / "a.dcm", GREY, 0.1, PixelSpacing=[0.08, 0.08])
    volume = load_as_slicer_does(scene, path)
    outlines = segments.add_segmentation(volume, "Drawn before")
    segment_id = segments.add_segment(outlines, volume, block(20, 30, 5, 4), "Mass", (0, 0, 0))
    assert adopted(volume) is volume
    assert volume.GetSpacing()[:2] == pytest.approx((0.08, 0.08))
    assert segments.read_region(outlines, segment_id, volume).box == block(20, 30, 5, 4).box
    assert not volume.GetStorageNode().GetFileName(), "Save must not offer to rewrite the user's file"


def test_a_transform_stays_in_force(scene, tmp_path):
    volume = load_as_slicer_does(scene, mammogram(tmp_path / "a.dcm", GREY, 0.1))
    put_under(volume, np.diag([2, 2, 1, 1]))
    assert study_from_volume(adopted(volume)).image.spacing_mm[:2] == pytest.approx((0.2, 0.2))


def test_a_spacing_that_the_user_set_after_loading_is_kept(scene, tmp_path):
    volume = load_as_slicer_does(scene, PICTURES["NRRD of a picture"](tmp_path, GREY))
    volume.SetSpacing(0.07, 0.09, 1)
    image = study_from_volume(adopted(volume)).image
    assert (image.spacing_mm[:2], image.spacing_source) == (pytest.approx((0.07, 0.09)), "the scene")


def test_pixels_that_the_user_changed_are_kept_and_a_dpi_is_still_not_believed(scene, tmp_path):
    volume = load_as_slicer_does(scene, PICTURES["NIfTI of a 96 dpi picture"](tmp_path, GREY))
    slicer.util.arrayFromVolume(volume)[0, :20] = 7
    slicer.util.arrayFromVolumeModified(volume)
    study = study_from_volume(adopted(volume))
    assert (study.image.array[0, :20] == 7).all()
    assert study.image.spacing_source == UNKNOWN_SPACING
    assert "differ from the file" in study.notes[-1]


def test_the_dicom_browsers_volumes_are_found_through_the_database(scene, tmp_path):
    path = mammogram(tmp_path / "a.dcm", GREY, None, PixelSpacing=[0.08, 0.08])
    volume = add_volume(scene, Image.from_array(GREY), "From the browser")
    scene.RemoveNode(volume.GetStorageNode())
    volume.SetAttribute("DICOM.instanceUIDs", "1.2.3")
    files = source_files(volume, {"1.2.3": str(path)}.get)
    study = study_from_volume(adopt([volume], files))
    assert (study.image.spacing_mm[:2], study.side, study.view) == (pytest.approx((0.08, 0.08)), "L", "CC")


@pytest.mark.parametrize(("spacing_mm", "source"), [(None, UNKNOWN_SPACING), (0.1, "the scene")])
def test_with_no_file_a_spacing_of_1_mm_is_taken_for_a_guess(scene, spacing_mm, source):
    volume = add_volume(scene, Image.from_array(GREY, spacing_mm), "Made in Slicer")
    assert study_from_volume(adopted(volume)).image.spacing_source == source


def test_a_constant_volume_is_refused_by_name(scene):
    with pytest.raises(InputError, match='"Blank" is constant'):
        adopted(add_volume(scene, Image.from_array(np.zeros((4, 4))), "Blank"))


def test_separate_volumes_are_phases_in_the_order_given(scene, tmp_path):
    arrays = [texture((4, 6, 5), seed=seed) for seed in range(3)]
    volumes = [load_as_slicer_does(scene, save(tmp_path / f"{n}.nrrd", placed(arrays[n]))) for n in range(3)]
    study = study_from_volume(adopted(*volumes[::-1]))
    assert np.array_equal([phase.array for phase in study.phases], arrays[::-1])


@pytest.mark.parametrize(("labels", "unit", "times_s"), [("1000,91000", "ms", (0, 90)), ("1,2", "count", None)])
def test_a_sequence_gives_its_phases_and_times(scene, labels, unit, times_s):
    arrays = [texture((4, 6, 5), seed=seed) for seed in range(2)]
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode")
    for index, array in enumerate(arrays):
        frame = add_volume(scene, placed(array), "Frame")
        sequence.SetDataNodeAtValue(frame, str(index))
    sequence.SetAttribute("MultiVolume.FrameLabels", labels)
    sequence.SetAttribute("MultiVolume.FrameIdentifyingDICOMTagUnits", unit)
    browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    proxy = browser.AddProxyNode(frame, sequence, False)
    study = study_from_volume(adopted(proxy))
    assert np.array_equal([phase.array for phase in study.phases], arrays)
    assert study.times_s == times_s
