"""Studies as volume nodes.

A study in the scene is the volume node of its first phase. That node carries what the reader learned from the file,
and refers to the later phases. `loaded.adopt` makes one from a volume that Slicer loaded itself.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import slicer.util
import vtk
from vtk.util import numpy_support

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Array, Image, Point, Study
from breastcad.imaging.windowing import tissue_levels
from breastcad_slicer.scene import Node, Scene, remembered
from breastcad_slicer.scene.geometry import RAS_TO_LPS, index_to_world, to_matrix
from breastcad_slicer.scene.state import decode, encode

STUDY_ATTRIBUTE = "BreastCAD.Study"
PHASE_ROLE = "BreastCAD.Phase"
WINDOW_SAMPLES = 50_000


@dataclass(frozen=True)
class Grid:
    """What a study's images know of their grid, and volume nodes do not."""

    spacing_source: str
    spacing_mm: Point
    """The node's spacing when this was written. If it differs now, the user has set another."""
    phase_count: int = 1
    oriented: bool = False


def is_study_volume(volume: Node) -> bool:
    return volume.GetAttribute(STUDY_ATTRIBUTE) is not None


def read_header(volume: Node) -> Study:
    """Its study without the phases, which can be had even when they are refused."""
    return _decoded(volume)[0]


def read_grid(volume: Node) -> Grid:
    grid = _decoded(volume)[1]
    if all(map(partial(math.isclose, rel_tol=1e-4), grid.spacing_mm, volume.GetSpacing())):
        return grid
    return replace(grid, spacing_source="user", spacing_mm=volume.GetSpacing())


def _decoded(volume: Node) -> tuple[Study, Grid]:
    """Once, since it may list thousands of files."""
    text = volume.GetAttribute(STUDY_ATTRIBUTE)
    return remembered(volume, "header", text, lambda: (decode(text, Study, phases=()), decode(text, Grid)))


def write_header(volume: Node, study: Study) -> None:
    grid = Grid(study.image.spacing_source, volume.GetSpacing(), len(phase_volumes(volume)), study.image.oriented)
    header = {name: value for name, value in vars(study).items() if name != "phases"}
    volume.SetAttribute(STUDY_ATTRIBUTE, encode(vars(grid) | header))


def voxels(volume: Node) -> Array:
    """A read-only view of the node's memory, `[z, y, x]`, with a last axis if it has colours or frames."""
    data = volume.GetImageData()
    if data is None or data.GetPointData().GetScalars() is None:
        raise InputError(f'"{volume.GetName()}" has no pixels; choose another image.')
    flat = numpy_support.vtk_to_numpy(data.GetPointData().GetScalars())
    array = flat.reshape(*data.GetDimensions()[::-1], *flat.shape[1:])
    array.flags.writeable = False
    return array


def phase_volumes(volume: Node) -> list[Node]:
    """The study's volumes in time order, starting with the one given."""
    later = [volume.GetNthNodeReference(PHASE_ROLE, n) for n in range(volume.GetNumberOfNodeReferences(PHASE_ROLE))]
    return [volume, *filter(None, later)]


def study_from_volume(volume: Node) -> Study:
    """The study as the scene holds it now. Nothing is copied, so this is cheap."""
    header, grid, affine = read_header(volume), read_grid(volume), RAS_TO_LPS @ index_to_world(volume)
    phases = tuple(Image(voxels(node), affine, grid.spacing_source, grid.oriented) for node in phase_volumes(volume))
    if grid.phase_count != len(phases) or any(phase.size != phases[0].size for phase in phases):
        raise InputError(f'A phase of "{volume.GetName()}" has been deleted or resized; open the study again.')
    # A scene may be reopened on a machine that does not have them.
    files = header.dicom_files if header.dicom_files and header.dicom_files[0][0].exists() else ()
    return replace(header, phases=phases, dicom_files=files)


def has_spacing(volume: Node) -> bool:
    return read_grid(volume).spacing_source != UNKNOWN_SPACING


def add_study(scene: Scene, study: Study, name: str) -> Node:
    """The phases share one window. Each would otherwise be stretched to white, which hides the enhancement."""
    window = sampled_window(study.phases)
    first = add_volume(scene, study.image, name, window)
    for number, phase in enumerate(study.phases[1:], start=1):
        first.AddNodeReferenceID(PHASE_ROLE, add_volume(scene, phase, f"{name} phase {number}", window).GetID())
    write_header(first, study)
    return first


def add_volume(scene: Scene, image: Image, name: str, window: tuple[float, float] | None = None) -> Node:
    """A plain volume node. It shares the image's memory where it can, since copying a study would stall Slicer."""
    volume = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", scene.GenerateUniqueName(name))
    volume.CreateDefaultDisplayNodes()
    # Before the pixels, all of which Slicer would read for a window of its own.
    set_window(volume, *window or sampled_window([image]))
    set_image(volume, image)
    renew_storage(volume)
    return volume


def set_image(volume: Node, image: Image) -> None:
    data = vtk.vtkImageData()
    data.SetDimensions(image.size)
    data.GetPointData().SetScalars(numpy_support.numpy_to_vtk(np.require(image.array, requirements=["C", "W"]).ravel()))
    with slicer.util.NodeModify(volume):
        volume.SetIJKToRASMatrix(to_matrix(RAS_TO_LPS @ image.affine))
        volume.SetAndObserveImageData(data)


def sampled_window(images: Sequence[Image], percentiles: tuple[float, float] = (0.1, 99.95)) -> tuple[float, float]:
    """Black and white, for all of these images."""
    at = np.random.default_rng(0).integers(images[0].array.size, size=WINDOW_SAMPLES)
    samples = [image.array.flat[at] for image in images]
    if images[0].size[2] == 1:
        samples = list(map(tissue_levels, samples))
    black, white = np.transpose([np.percentile(sample, percentiles) for sample in samples])
    return float(black.min()), float(white.max())


def set_window(volume: Node, black: float, white: float) -> None:
    with slicer.util.NodeModify(display := volume.GetDisplayNode()):
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(black, white)


def renew_storage(volume: Node) -> None:
    """Have Save write a new NRRD file: it keeps the spacing, and the user's own file is never rewritten."""
    scene = volume.GetScene()
    if volume.GetStorageNode() is not None:
        scene.RemoveNode(volume.GetStorageNode())
    storage = slicer.vtkMRMLVolumeArchetypeStorageNode()
    # Otherwise a left-handed volume would come back with its slices reversed.
    storage.SetForceRightHandedIJKCoordinateSystem(False)
    volume.SetAndObserveStorageNodeID(scene.AddNode(storage).GetID())


def revision(volume: Node) -> tuple[object, ...]:
    """Differs whenever the study's pixels, grid or header have changed, or it has been deleted."""
    if volume.GetScene() is None or not volume.GetScene().IsNodePresent(volume):
        return ()
    pixels = [node.GetImageData() for node in phase_volumes(volume)]
    times = [data.GetMTime() if data else None for data in pixels]
    return volume.GetID(), volume.GetAttribute(STUDY_ATTRIBUTE), index_to_world(volume).tobytes(), *times
