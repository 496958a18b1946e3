"""A DCE-MRI study in the scene: its phases, the volumes made from them, and its findings. It needs no Qt."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

from breastcad import mri
from breastcad.cases import Source
from breastcad.findings import Progress, Request
from breastcad.image import Study
from breastcad.io import apply_source
from breastcad.model import AnyModel
from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.geometry import index_to_local, to_matrix
from breastcad_slicer.scene.measurer import Inputs
from breastcad_slicer.scene.regrid import update_study
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.state import Choices, SavedState, decode, encode
from breastcad_slicer.scene.surfaces import remove_nodes
from breastcad_slicer.scene.volumes import (
    add_study,
    add_volume,
    phase_volumes,
    read_header,
    revision,
    study_from_volume,
    voxels,
)
from BreastMRICADLib.ftv_boxes import COUNTED, OMITTED, placements, voxels_in

MODULE_NAME = "BreastMRICAD"
PHASES_ATTRIBUTE = f"{MODULE_NAME}.Phases"
AXES_ATTRIBUTE = f"{MODULE_NAME}.Axes"
MADE_FROM_ATTRIBUTE = f"{MODULE_NAME}.MadeFrom"
CORRECTED_ROLE = f"{MODULE_NAME}.Corrected"
SUBTRACTION_ROLE = f"{MODULE_NAME}.Subtraction"
SAMPLING_STEP = 7

Role = Literal["pre", "early", "late"]
Shown = Literal["pre", "early", "late", "subtraction"]
Mapped = Literal["findings", "ftv", "curve", "pe", "ser"]

_CHOSEN_PHASES: WeakKeyDictionary[Node, tuple[object, mri.Phases]] = WeakKeyDictionary()
"""Choosing reads the pixels, and every part of the panel asks at each refresh."""


@dataclass(frozen=True)
class MriChoices(Choices):
    shown: Shown = "early"
    mip: bool = False
    kinetics_map: bool = True
    mapped: Mapped = "findings"
    ftv_pe_percent: float | None = None
    ftv_background_percent: float | None = None
    """These two hold for every study and visit. None stands for the model's own."""

    def applied_to(self, model: AnyModel) -> AnyModel:
        thresholds = {"ftv_pe_percent": self.ftv_pe_percent, "ftv_background_percent": self.ftv_background_percent}
        chosen = {name: value for name, value in thresholds.items() if value is not None}
        return replace(model, method=replace(model.method, settings=replace(model.method.settings, **chosen)))


def mri_review(scene: Scene) -> Review[MriChoices]:
    state = SavedState(scene, MODULE_NAME, MriChoices)
    return Review(state, mri.MODALITY, inputs_of=lambda volume: DceVolume(volume).inputs)


class DceVolume:
    """What the user says of a study is kept on its volume, so that the next study does not inherit it."""

    def __init__(self, volume: Node) -> None:
        self.volume = volume

    @property
    def study(self) -> Study:
        """With motion corrected, if it has been."""
        study, corrected = study_from_volume(self.volume), self.corrected
        if corrected is None:
            return study
        pairs = zip(study.phases, phase_volumes(corrected), strict=True)
        phases = tuple(phase.with_array(voxels(node)) for phase, node in pairs)
        return replace(study, phases=phases, notes=read_header(corrected).notes)

    @property
    def chosen_phases(self) -> tuple[int, ...] | None:
        chosen = self.volume.GetAttribute(PHASES_ATTRIBUTE)
        return decode(chosen, tuple[int, ...]) if chosen else None

    @property
    def revision(self) -> object:
        """Differs whenever the pixels that are analysed, or their roles, have changed."""
        corrected = self.corrected
        return revision(self.volume), self.chosen_phases, corrected and revision(corrected)

    @property
    def inputs(self) -> Inputs:
        placed = placements(self.volume, COUNTED), placements(self.volume, OMITTED)
        boxes, omitted = (tuple(map(voxels_in, each)) for each in placed)
        request = Request(phases=self.chosen_phases, boxes=boxes, omitted=omitted)
        return Inputs(self.study, request, (self.revision, placed))

    @property
    def phases(self) -> mri.Phases:
        key, known = (revision(self.volume), self.chosen_phases), _CHOSEN_PHASES.get(self.volume)
        if known is None or known[0] != key:
            phases = mri.choose_phases(study_from_volume(self.volume), self.chosen_phases)
            known = _CHOSEN_PHASES[self.volume] = key, phases
        return known[1]

    def set_phase(self, role: Role, index: int | None) -> None:
        """If that phase has another role, the two swap. With no pre-contrast phase, there is no late one."""
        before: dict[str, int | None] = asdict(self.phases)
        unused = next((n for n in range(len(phase_volumes(self.volume))) if n not in before.values()), None)
        spare = unused if before[role] is None else before[role]
        after = {other: spare if index is not None and held == index else held for other, held in before.items()}
        after[role] = index
        used = (after["early"],) if after["pre"] is None else after.values()
        self.set_phases(tuple(n for n in used if n is not None))

    def set_phases(self, chosen: tuple[int, ...]) -> None:
        """As the command's --phases gives them."""
        mri.choose_phases(study_from_volume(self.volume), chosen)  # Refuses those that the study lacks.
        self.volume.SetAttribute(PHASES_ATTRIBUTE, encode(chosen))

    def describe(self, **facts: Any) -> None:
        """Give the `times_s`, `axes` or `side` that the command takes as options."""
        update_study(self.volume, apply_source(study_from_volume(self.volume), Source((), **facts)))
        if facts.get("axes"):
            self.volume.SetAttribute(AXES_ATTRIBUTE, facts["axes"].upper())

    @property
    def stated_axes(self) -> str | None:
        """Empty while a picture's axes have yet to be given; None if the file gave them."""
        return self.volume.GetAttribute(AXES_ATTRIBUTE) or (None if read_header(self.volume).oriented else "")

    @property
    def corrected(self) -> Node:
        """The study volume of the phases warped onto the present early one, or None."""
        node = self.volume.GetNodeReference(CORRECTED_ROLE)
        if node is None or node.GetAttribute(MADE_FROM_ATTRIBUTE) != self._made_from(self.phases.early):
            return None
        return node if len(phase_volumes(node)) == len(phase_volumes(self.volume)) else None

    def motion_work(self) -> Callable[[Progress], Study]:
        """To run on a thread. Its result is for `keep_corrected`."""
        from breastcad.mri.motion import correct_motion

        study = study_from_volume(self.volume)
        study.image.require_spacing()
        return partial(correct_motion, study, self.phases.early)

    def keep_corrected(self, study: Study) -> None:
        """It is slow to work out, so it is saved with the scene. The phases as they were scanned stay beside it."""
        node = add_study(self.volume.GetScene(), study, f"{self.volume.GetName()} motion-corrected")
        self._keep(CORRECTED_ROLE, node, self._made_from(self.phases.early))

    def drop_corrected(self) -> None:
        self._remove(CORRECTED_ROLE)

    def phase_nodes(self) -> list[Node]:
        """The volumes of the phases that are analysed, in time order."""
        return [self._placed(node) for node in phase_volumes(self.corrected or self.volume)]

    def shown_node(self, shown: Shown) -> Node:
        """The early phase stands in for an image that the study has too few phases for."""
        phases = self.phases
        if shown != "subtraction" or phases.pre is None:
            index = None if shown == "subtraction" else getattr(phases, shown)
            return self.phase_nodes()[phases.early if index is None else index]
        made_from = self._made_from(phases.pre, phases.early, self.corrected is not None)
        node = self.volume.GetNodeReference(SUBTRACTION_ROLE)
        if node is None or node.GetAttribute(MADE_FROM_ATTRIBUTE) != made_from:
            self._remove(SUBTRACTION_ROLE)
            image = mri.subtraction(self.study, self.chosen_phases)
            node = add_volume(self.volume.GetScene(), image, f"{self.volume.GetName()} subtraction")
            self._keep(SUBTRACTION_ROLE, node, made_from)
        return self._placed(node)

    def _made_from(self, *choices: object) -> str:
        """Unlike a revision, this is still the same after the scene has been saved and opened."""
        digest = hashlib.blake2b(
            repr((choices, np.round(self.volume.GetSpacing(), 4).tolist())).encode(), digest_size=8
        )
        for node in phase_volumes(self.volume):
            digest.update(voxels(node)[::SAMPLING_STEP, ::SAMPLING_STEP, ::SAMPLING_STEP].tobytes())
        return digest.hexdigest()

    def _keep(self, role: str, node: Node, made_from: str) -> None:
        self._remove(role)
        node.SetAttribute(MADE_FROM_ATTRIBUTE, made_from)
        self.volume.SetNodeReferenceID(role, node.GetID())

    def _remove(self, role: str) -> None:
        if (node := self.volume.GetNodeReference(role)) is not None:
            remove_nodes(*phase_volumes(node))

    def _placed(self, node: Node) -> Node:
        """Wherever the study's volume has been moved, the rest of it is shown there too."""
        if node.GetTransformNodeID() != self.volume.GetTransformNodeID():
            node.SetAndObserveTransformNodeID(self.volume.GetTransformNodeID())
        if not np.allclose(index_to_local(node), index_to_local(self.volume)):
            node.SetIJKToRASMatrix(to_matrix(index_to_local(self.volume)))
        return node
