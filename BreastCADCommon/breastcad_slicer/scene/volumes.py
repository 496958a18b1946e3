"""Studies as volume nodes.

A study in the scene is the volume node of its first phase. That node carries what the reader learned from the file,
and refers to the later phases. `loaded.adopt` makes one from a volume that Slicer loaded itself.
"""

import math
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Array, Image, Point, Side, Study
from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.geometry import RAS_TO_LPS, index_to_world, to_matrix
from breastcad_slicer.scene.state import decode, encode

STUDY_ATTRIBUTE = "BreastCAD.Study"
PHASE_ROLE = "BreastCAD.Phase"


@dataclass(frozen=True)
class Header:
    """All of a study but its pixels and their grid."""

    spacing_source: str
    spacing_mm: Point
    """The node's spacing when this was written. If it differs now, the user has set another."""
    phase_count: int = 1
    oriented: bool = False
    times_s: tuple[float, ...] | None = None
    timed_from_injection: bool = False
    side: Side | None = None
    view: str | None = None
    dicom_files: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()
    phase_names: tuple[str, ...] = ()
    times_are_starts: bool = False
    grey_scale_problem: str = ""
    polarity: Literal["assumed", "disputed", "known"] = "assumed"
    modality: str = ""
    body_part: str = ""
    patient_orientation: tuple[str, str] | None = None
    patient_key: str = ""
    examination_key: str = ""
    study_date: str = ""


_AS_IN_STUDY = {each.name for each in fields(Header)} & {each.name for each in fields(Study)} - {"dicom_files"}


def is_study_volume(volume: Node) -> bool:
    return volume.GetAttribute(STUDY_ATTRIBUTE) is not None


def read_header(volume: Node) -> Header:
    header = decode(volume.GetAttribute(STUDY_ATTRIBUTE), Header)
    if all(map(partial(math.isclose, rel_tol=1e-4), header.spacing_mm, volume.GetSpacing())):
        return header
    return replace(header, spacing_source="user", spacing_mm=volume.GetSpacing())


def write_header(volume: Node, study: Study) -> None:
    header = Header(
        spacing_source=study.image.spacing_source,
        spacing_mm=volume.GetSpacing(),
        phase_count=len(phase_volumes(volume)),
        oriented=study.image.oriented,
        dicom_files=tuple(tuple(map(str, files)) for files in study.dicom_files),
        **{name: getattr(study, name) for name in _AS_IN_STUDY},
    )
    volume.SetAttribute(STUDY_ATTRIBUTE, encode(header))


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
    header = read_header(volume)
    affine = RAS_TO_LPS @ index_to_world(volume)
    phases = tuple(
        Image(voxels(node), affine, header.spacing_source, header.oriented) for node in phase_volumes(volume)
    )
    if header.phase_count != len(phases) or any(phase.size != phases[0].size for phase in phases):
        raise InputError(f'A phase of "{volume.GetName()}" has been deleted or resized; open the study again.')
    files = tuple(tuple(map(Path, files)) for files in header.dicom_files)
    # A scene may be reopened on a machine that does not have them.
    files = files if files and files[0][0].exists() else ()
    return Study(phases, dicom_files=files, **{name: getattr(header, name) for name in _AS_IN_STUDY})


def has_spacing(volume: Node) -> bool:
    return read_header(volume).spacing_source != UNKNOWN_SPACING


def add_study(scene: Scene, study: Study, name: str) -> Node:
    first = add_volume(scene, study.image, name)
    for number, phase in enumerate(study.phases[1:], start=1):
        first.AddNodeReferenceID(PHASE_ROLE, add_volume(scene, phase, f"{name} phase {number}").GetID())
    write_header(first, study)
    return first


def add_volume(scene: Scene, image: Image, name: str) -> Node:
    """A plain volume node. It shares the image's memory where it can, since copying a study would stall Slicer."""
    volume = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", scene.GenerateUniqueName(name))
    volume.SetIJKToRASMatrix(to_matrix(RAS_TO_LPS @ image.affine))
    data = vtk.vtkImageData()
    data.SetDimensions(image.size)
    data.GetPointData().SetScalars(numpy_support.numpy_to_vtk(np.require(image.array, requirements=["C", "W"]).ravel()))
    volume.SetAndObserveImageData(data)
    volume.CreateDefaultDisplayNodes()
    renew_storage(volume)
    return volume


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
