"""A DCE-MRI study in the scene: its phases, the volumes made from them, and its findings. It needs no Qt."""

import hashlib
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self, cast

import numpy as np

from breastcad import mri
from breastcad.cases import Source
from breastcad.findings import Request
from breastcad.image import Image, Study
from breastcad.io import apply_source
from breastcad.model import AnyModel
from breastcad_slicer.scene import Node, remembered
from breastcad_slicer.scene.geometry import index_to_local, to_matrix
from breastcad_slicer.scene.measurer import Inputs
from breastcad_slicer.scene.regrid import update_study
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.state import Choices, decode, encode
from breastcad_slicer.scene.surfaces import remove_nodes
from breastcad_slicer.scene.volumes import (
    add_volume,
    phase_volumes,
    read_grid,
    revision,
    study_from_volume,
)
from BreastMRICADLib.ftv_boxes import COUNTED, OMITTED, placements, voxels_in

MODULE_NAME = "BreastMRICAD"
PHASES_ATTRIBUTE = f"{MODULE_NAME}.Phases"
AXES_ATTRIBUTE = f"{MODULE_NAME}.Axes"
UNCORRECTED_ATTRIBUTE = f"{MODULE_NAME}.LeaveMotion"
MADE_FROM_ATTRIBUTE = f"{MODULE_NAME}.MadeFrom"
SUBTRACTION_ROLE = f"{MODULE_NAME}.Subtraction"
SAMPLING_STEP = 7

Role = Literal["pre", "early", "late"]
Shown = Literal["pre", "early", "late", "subtraction"]
Mapped = Literal["findings", "ftv", "curve", "pe", "ser"]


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


class DceVolume:
    """What the user says of a study is kept on its volume, so that the next study does not inherit it."""

    def __init__(self, volume: Node) -> None:
        self.volume = volume

    @property
    def study(self) -> Study:
        """As it was scanned."""
        return study_from_volume(self.volume)

    @property
    def chosen_phases(self) -> tuple[int, ...] | None:
        chosen = self.volume.GetAttribute(PHASES_ATTRIBUTE)
        return decode(chosen, tuple[int, ...]) if chosen else None

    @property
    def revision(self) -> object:
        """Differs whenever the pixels that are analysed, or their roles, have changed."""
        return revision(self.volume), self.chosen_phases, self.corrects_motion

    @property
    def inputs(self) -> Inputs:
        placed = placements(self.volume, COUNTED), placements(self.volume, OMITTED)
        boxes, omitted = remembered(self.volume, "boxes", placed, lambda: [tuple(map(voxels_in, it)) for it in placed])
        request = Request(phases=self.chosen_phases, correct_motion=self.corrects_motion, boxes=boxes, omitted=omitted)
        return Inputs(self.study, request, (self.revision, placed))

    @property
    def phases(self) -> mri.Phases:
        """Choosing them reads the pixels, and every part of the panel asks at each refresh."""
        source = revision(self.volume), self.chosen_phases
        return remembered(self.volume, "phases", source, lambda: mri.choose_phases(self.study, self.chosen_phases))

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
        mri.choose_phases(self.study, chosen)  # Refuses those that the study lacks.
        self.volume.SetAttribute(PHASES_ATTRIBUTE, encode(chosen))

    def describe(self, **facts: Any) -> None:
        """Give the `times_s`, `axes` or `side` that the command takes as options."""
        update_study(self.volume, apply_source(self.study, Source((), **facts)))
        if facts.get("axes"):
            self.volume.SetAttribute(AXES_ATTRIBUTE, facts["axes"].upper())

    @property
    def stated_axes(self) -> str | None:
        """Empty while a picture's axes have yet to be given; None if the file gave them."""
        return self.volume.GetAttribute(AXES_ATTRIBUTE) or (None if read_grid(self.volume).oriented else "")

    @property
    def corrects_motion(self) -> bool:
        return not self.volume.GetAttribute(UNCORRECTED_ATTRIBUTE)

    def set_motion_correction(self, wanted: bool) -> None:
        self.volume.SetAttribute(UNCORRECTED_ATTRIBUTE, None if wanted else "yes")

    def phase_nodes(self) -> list[Node]:
        """The volumes of the phases, in time order."""
        return [self._placed(node) for node in phase_volumes(self.volume)]

    def shown_node(self, shown: Shown) -> Node:
        """As scanned. The early phase stands in for an image that the study cannot have, or has yet to get."""
        phases = self.phases
        if shown == "subtraction" and phases.pre is not None and (node := self.subtraction):
            return self._placed(node)
        index = None if shown == "subtraction" else getattr(phases, shown)
        return self.phase_nodes()[phases.early if index is None else index]

    @property
    def subtraction(self) -> Node:
        return self.volume.GetNodeReference(SUBTRACTION_ROLE)

    def has_subtraction_of(self, analysed: "Analysed") -> bool:
        return self.subtraction is not None and self.subtraction.GetAttribute(MADE_FROM_ATTRIBUTE) == analysed.digest

    def keep_subtraction(self, analysed: "Analysed", image: Image) -> None:
        remove_nodes(self.subtraction)
        node = add_volume(self.volume.GetScene(), image, f"{self.volume.GetName()} subtraction")
        node.SetAttribute(MADE_FROM_ATTRIBUTE, analysed.digest)
        self.volume.SetNodeReferenceID(SUBTRACTION_ROLE, node.GetID())

    def _placed(self, node: Node) -> Node:
        """Wherever the study's volume has been moved, the rest of it is shown there too."""
        if node.GetTransformNodeID() != self.volume.GetTransformNodeID():
            node.SetAndObserveTransformNodeID(self.volume.GetTransformNodeID())
        if not np.allclose(index_to_local(node), index_to_local(self.volume)):
            node.SetIJKToRASMatrix(to_matrix(index_to_local(self.volume)))
        return node


@dataclass(frozen=True)
class Analysed:
    """The phases that an image's numbers come from: with motion corrected once it has been measured."""

    study: Study
    phases: mri.Phases
    revision: object

    @classmethod
    def of(cls, image: ReviewedImage) -> Self:
        dce, measured = DceVolume(image.volume), image.measured
        # Boxes and thresholds change no voxel, so an earlier measurement's phases still serve.
        if measured and cast(tuple[object, ...], measured.measurer.inputs.revision)[0] == dce.revision:
            return cls(measured.analysis.study, dce.phases, (dce.revision, "measured"))
        return cls(dce.study, dce.phases, dce.revision)

    @property
    def digest(self) -> str:
        """Of what is subtracted. Unlike a revision, it is still the same after the scene has been saved and opened."""
        images = (self.study.phases[index] for index in (self.phases.pre or 0, self.phases.early))
        sampled = (image.array[::SAMPLING_STEP, ::SAMPLING_STEP, ::SAMPLING_STEP].tobytes() for image in images)
        return hashlib.blake2b(b"".join(sampled), digest_size=8).hexdigest()

    def subtracted(self) -> Image:
        """Motion looks like enhancement in it. With no pre-contrast phase, it is the early one."""
        return mri.subtraction(self.study, tuple(n for n in (self.phases.pre, self.phases.early) if n is not None))
