"""Our files opened by Slicer's own storage nodes, and theirs by us."""

import numpy as np
import pytest

from breastcad.image import Image, Region
from breastcad.io import Segment, read_mask, read_study, write_image, write_segmentation
from sample_files import placed, save, texture

slicer = pytest.importorskip("slicer", reason="needs the slicer-core wheel")
numpy_support = pytest.importorskip("vtkmodules.util.numpy_support")

IMAGE = placed(texture((6, 12, 10), 1000), axes="PIR")
SEGMENTS = [
    Segment("Breast", Region(np.ones((1, 9, 7), bool), (0, 2, 3)), (255, 0, 0)),
    Segment("Lésion 乳腺 \\n: 1", Region(np.tri(4, 3, dtype=bool)[None], (0, 3, 4)), (0, 51, 255)),
    Segment("Empty", Region.from_mask(np.zeros((1, 1, 1))), (0, 0, 0)),
    Segment("Apart", Region(np.ones((1, 1, 2), bool), (0, 1, 1)), (0, 255, 0)),
]


@pytest.fixture
def scene():
    return slicer.vtkMRMLScene()


def storage(node, path):
    store = node.GetScene().AddNode(node.CreateDefaultStorageNode())
    store.SetFileName(str(path))
    return store


def load(scene, kind, path):
    node = scene.AddNewNodeByClass(kind)
    assert storage(node, path).ReadData(node)
    return node


def values(image_data):
    return numpy_support.vtk_to_numpy(image_data.GetPointData().GetScalars()).reshape(image_data.GetDimensions()[::-1])


def test_slicer_opens_our_segmentation_named_coloured_and_in_place(scene, tmp_path):
    write_segmentation(tmp_path / "a.seg.nrrd", IMAGE, SEGMENTS)
    node = load(scene, "vtkMRMLSegmentationNode", tmp_path / "a.seg.nrrd")
    segmentation = node.GetSegmentation()
    assert (segmentation.GetNumberOfSegments(), segmentation.GetNumberOfLayers()) == (4, 2)
    for index, (name, region, colour) in enumerate(SEGMENTS):
        segment = segmentation.GetNthSegment(index)
        assert (segment.GetName(), segment.GetColor()) == (name, pytest.approx(np.divide(colour, 255)))
        labels = segment.GetRepresentation("Binary labelmap")
        read = Region.from_mask(values(labels) == segment.GetLabelValue(), labels.GetExtent()[::2][::-1])
        assert np.array_equal(read.on_grid(IMAGE), region.on_grid(IMAGE))
        assert labels.GetOrigin() == pytest.approx((61.5, 40.25, 17))
        assert labels.GetSpacing() == pytest.approx(IMAGE.spacing_mm)


def test_slicer_opens_a_segmentation_with_no_segments(scene, tmp_path):
    write_segmentation(tmp_path / "a.seg.nrrd", IMAGE, [])
    assert load(scene, "vtkMRMLSegmentationNode", tmp_path / "a.seg.nrrd").GetSegmentation().GetNumberOfSegments() == 0


@pytest.mark.parametrize("cropped", [False, True])
@pytest.mark.parametrize("flat", [False, True], ids=["volume", "mammogram at the imager's spacing"])
def test_we_read_slicers_segmentation(flat, cropped, scene, tmp_path):
    in_slicer = Image.from_array(IMAGE.array[0], 0.1) if flat else IMAGE
    image = in_slicer.with_spacing(0.06, "DICOM PixelSpacing") if flat else IMAGE
    write_segmentation(tmp_path / "a.seg.nrrd", in_slicer, SEGMENTS)
    node = load(scene, "vtkMRMLSegmentationNode", tmp_path / "a.seg.nrrd")
    volume = load(scene, "vtkMRMLScalarVolumeNode", save(tmp_path / "a.nrrd", in_slicer))
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    store = storage(node, tmp_path / "b.seg.nrrd")
    store.SetCropToMinimumExtent(cropped)
    assert store.WriteData(node)
    for name, region, _ in SEGMENTS:
        assert np.array_equal(read_mask(tmp_path / "b.seg.nrrd", image, name).on_grid(image), region.on_grid(image))


def test_we_read_slicers_sequence(scene, tmp_path):
    phases = [IMAGE.with_array(texture(IMAGE.array.shape, 1000, seed)) for seed in range(3)]
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode")
    sequence.SetAttribute("MultiVolume.FrameLabels", "0.0,60000.0,420000.0")
    sequence.SetAttribute("MultiVolume.FrameIdentifyingDICOMTagUnits", "ms")
    for index, phase in enumerate(phases):
        write_image(tmp_path / f"{index}.nrrd", phase)
        sequence.SetDataNodeAtValue(load(scene, "vtkMRMLScalarVolumeNode", tmp_path / f"{index}.nrrd"), str(index))
    store = scene.AddNewNodeByClass("vtkMRMLVolumeSequenceStorageNode")
    store.SetFileName(str(tmp_path / "a.seq.nrrd"))
    assert store.WriteData(sequence)
    study = read_study(tmp_path / "a.seq.nrrd")
    assert np.array_equal([phase.array for phase in study.phases], [phase.array for phase in phases])
    assert (study.image.has_grid_of(IMAGE), study.image.oriented, study.times_s) == (True, True, (0, 60, 420))
