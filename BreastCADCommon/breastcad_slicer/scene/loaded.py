"""Volumes that Slicer loaded itself, by Add Data or the DICOM browser.

Slicer guesses a spacing, takes a dpi for one, and leaves raw and colour pixels as they are. So their files are read
again by `breastcad.io`, and the panel gets what the command would.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from breastcad.image import UNKNOWN_SPACING, Array, Image, Study
from breastcad.io import on_one_grid, read_header, read_study, require_usable, times_from_labels, to_grey
from breastcad.io.formats import is_picture
from breastcad.io.volumes import volume_format
from breastcad_slicer.scene import Node, nodes_of_class
from breastcad_slicer.scene.geometry import RAS_TO_LPS, index_to_local, local_to_world
from breastcad_slicer.scene.regrid import update_study
from breastcad_slicer.scene.volumes import add_study, is_study_volume, voxels

COPY_ROLE = "BreastCAD.Copy"
SCENE_SPACING = "the scene"
SAMPLED_PIXELS = 20_000


def study_volume_of(volume: Node) -> Node:
    """The volume itself or our copy of it, if it has been adopted; else None."""
    return volume if is_study_volume(volume) else volume.GetNodeReference(COPY_ROLE)


def source_files(volume: Node, file_of_instance: Callable[[str], str] = lambda uid: "") -> tuple[Path, ...]:
    """The files that it was loaded from, if all are still there. The second argument asks the DICOM database."""
    holder = _sequence_of(volume) or volume
    instances = (holder.GetAttribute("DICOM.instanceUIDs") or "").split()
    framed = (holder.GetAttribute("MultiVolume.FrameFileList") or "").split(",")
    for names in (list(dict.fromkeys(map(file_of_instance, instances))), framed):
        if names and all(name and Path(name).is_file() for name in names):
            return tuple(map(Path, names))
    return _stored_files(holder)


def _stored_files(node: Node) -> tuple[Path, ...]:
    storage = node.GetStorageNode()
    if storage is None or not storage.GetFileName():
        return ()
    first = Path(storage.GetFullNameFromFileName())
    listed = (Path(storage.GetFullNameFromNthFileName(n)) for n in range(storage.GetNumberOfFileNames()))
    files = tuple(dict.fromkeys([first, *listed]))
    if not all(file.is_file() for file in files):
        return ()
    if volume_format(first):
        # A detached header's .raw is no image. Volumes that Slicer has stacked can only be taken from the scene.
        return () if any(file.suffix == first.suffix for file in files[1:]) else (first,)
    # Pictures that Slicer has stacked are slices. Named one by one, they would be taken for phases.
    return (first.parent,) if len(files) > 1 and is_picture(first) else files


def loaded_study(volumes: Sequence[Node], files: Sequence[Path], from_files: Study | None = None) -> Study:
    """That of one loaded volume, sequence or MultiVolume, or of several volumes as its phases.

    `files` are their `source_files`, and `from_files` the study in them if it has been read already.
    """
    return _as_shown(volumes, files, from_files or read_study(files)) if files else _from_pixels(volumes)


def adopt(volumes: Sequence[Node], files: Sequence[Path], from_files: Study | None = None) -> Node:
    return adopt_as(volumes, loaded_study(volumes, files, from_files))


def adopt_as(volumes: Sequence[Node], study: Study) -> Node:
    """The study's volume. One that holds just its pixels only has its spacing put right; any other is copied."""
    volume = volumes[0]
    to_world = RAS_TO_LPS @ local_to_world(volume) @ RAS_TO_LPS
    plain = volume.GetClassName() == "vtkMRMLScalarVolumeNode" and _sequence_of(volume) is None
    if plain and len(study.phases) == 1 and np.array_equal(voxels(volume), study.image.array):
        update_study(volume, replace(study, phases=(replace(study.image, affine=to_world @ study.image.affine),)))
        return volume
    copy = add_study(volume.GetScene(), study, f"{volume.GetName()} (BreastCAD)")
    copy.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    if len(volumes) == 1:
        volume.SetNodeReferenceID(COPY_ROLE, copy.GetID())
    return copy


def _as_shown(volumes: Sequence[Node], files: Sequence[Path], from_files: Study) -> Study:
    """The files' study, but with any change that the user has since made to the pixels or the grid in Slicer."""
    volume = volumes[0]
    untouched = all(_stored_in(node, files) and not node.GetModifiedSinceRead() for node in volumes)
    # Slicer shows one phase of a series at a time, and two slabs with no gap between them.
    is_part = len(from_files.phases) > len(volumes) or from_files.image.size[2] > len(voxels(volume)) == len(files) > 1
    if untouched or is_part:
        return from_files
    same_size = voxels(volume).shape[:3] == from_files.image.array.shape
    study = from_files
    # Of a whole examination, the reader leaves some series out and resamples others.
    as_stored = sum(map(bool, from_files.dicom_files)) or len(volumes)
    if sum(_same_picture(voxels(node), from_files) for node in volumes) < as_stored:
        header, shown = read_header(files), _from_pixels(volumes)
        grid = from_files.image if same_size else _grid_of(volume)
        phases = tuple(grid.with_array(header.image(phase.array).array) for phase in shown.phases)
        if len(phases) != len(study.phases):
            study = replace(study, times_s=None, phase_names=shown.phase_names)
        note = "The pixels differ from the file's, and those in the scene were used."
        study = replace(study, phases=phases, dicom_files=(), notes=(*study.notes, note))
    elif _stored_in(volume, files) and _grid_of(volume).spacing_source != UNKNOWN_SPACING:
        # The pixels are as they were read, so it is the grid that the user has changed.
        phases = tuple(phase.with_spacing(volume.GetSpacing(), SCENE_SPACING) for phase in study.phases)
        study = replace(study, phases=phases)
    return study


def _stored_in(volume: Node, files: Sequence[Path]) -> bool:
    """Only then does Slicer know whether it has changed. What the DICOM browser loads has no storage node."""
    stored = _stored_files(volume)
    return bool(stored) and stored[0] in files


def _same_picture(shown: Array, study: Study) -> bool:
    """Whether a phase has these pixels but for a curve of the grey levels, such as inversion or a logarithm."""
    if shown.shape[:3] != study.image.array.shape:
        return False
    at = np.unravel_index(
        np.random.default_rng(0).integers(study.image.array.size, size=SAMPLED_PIXELS), shown.shape[:3]
    )
    # Slicer reverses the slices of a left-handed volume.
    for levels in (shown[at], shown[::-1][at]):
        order = np.argsort(levels.reshape(SAMPLED_PIXELS, -1).sum(axis=1))
        steps = (np.diff(phase.array[at][order].astype(float)) for phase in study.phases)
        if any((step >= 0).all() or (step <= 0).all() for step in steps):
            return True
    return False


def _from_pixels(volumes: Sequence[Node]) -> Study:
    sequence = _sequence_of(volumes[0]) if len(volumes) == 1 else None
    frames = [sequence.GetNthDataNode(n) for n in range(sequence.GetNumberOfDataNodes())] if sequence else volumes
    phases = tuple(_grid_of(frame).with_array(array) for frame in frames for array in _grey_phases(frame))
    for phase in phases:
        require_usable(phase, f'"{volumes[0].GetName()}"')
    holder = sequence or volumes[0]
    labels, unit = (holder.GetAttribute(f"MultiVolume.Frame{name}") for name in ("Labels", "IdentifyingDICOMTagUnits"))
    if sequence and not labels:
        labels, unit = " ".join(map(sequence.GetNthIndexValue, range(len(frames)))), sequence.GetIndexUnit()
    times_s = times_from_labels(labels or "", unit or "")
    return Study(
        on_one_grid(phases),
        times_s=times_s if times_s and len(times_s) == len(phases) else None,
        phase_names=tuple(volume.GetName() for volume in volumes) if len(volumes) == len(phases) else (),
    )


def _grey_phases(volume: Node) -> list[Array]:
    array = voxels(volume)
    if array.ndim == 3:
        return [array]
    if volume.IsA("vtkMRMLMultiVolumeNode"):
        return list(np.moveaxis(array, -1, 0))
    return [to_grey(array)]


def _grid_of(volume: Node) -> Image:
    """Its spacing is unknown if it is the 1 mm that Slicer gives to whatever has none."""
    guessed = np.allclose(volume.GetSpacing()[:2], 1) and (volume.GetSpacing()[2] == 1 or len(voxels(volume)) == 1)
    array = voxels(volume) if voxels(volume).ndim == 3 else voxels(volume)[..., 0]
    source = UNKNOWN_SPACING if guessed else SCENE_SPACING
    return Image(array, RAS_TO_LPS @ index_to_local(volume), source, oriented=not guessed and len(array) > 1)


def _sequence_of(volume: Node) -> Node:
    """The sequence of which the volume shows one frame, or None."""
    browsers = nodes_of_class(volume.GetScene(), "vtkMRMLSequenceBrowserNode")
    return next(filter(None, (browser.GetSequenceNode(volume) for browser in browsers)), None)
