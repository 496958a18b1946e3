"""What a panel saves with the scene."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import slicer

from breastcad.errors import InputError
from breastcad.model import AnyModel
from breastcad.scoring import Fusion
from breastcad_slicer.scene import Node, Scene

FORMAT_VERSION = 3
STUDY_ROLE = "Study"


@dataclass(frozen=True)
class Choices:
    """What every module saves with the scene. Each adds fields of its own, all with defaults."""

    model: str = ""
    selected: str = ""
    """A finding's key. Empty stands for the first one."""
    fusion: Fusion = "mean"

    def applied_to(self, model: AnyModel) -> AnyModel:
        """The model with whatever the user has set in place of its own."""
        return model


T = TypeVar("T")
C = TypeVar("C", bound=Choices)


class _Saved(msgspec.Struct):
    format_version: int
    value: Any


def encode(value: object) -> str:
    """A dataclass as JSON, under the format version."""
    return msgspec.json.encode(_Saved(FORMAT_VERSION, value), enc_hook=os.fspath).decode()


def decode(text: str, kind: type[T], **unsaved: object) -> T:
    """`unsaved` are fields of the dataclass that the text does not hold."""
    return _decoded(text, kind, **unsaved)[1]


def _decoded(text: str, kind: type[T], **unsaved: object) -> tuple[int, T]:
    try:
        saved = msgspec.json.decode(text, type=_Saved)
        if saved.format_version > FORMAT_VERSION:
            raise InputError("This scene was saved by a newer BreastCAD; update the extension to work on it.")
        value = saved.value | unsaved if unsaved and isinstance(saved.value, dict) else saved.value
        return saved.format_version, msgspec.convert(value, kind, dec_hook=lambda _kind, name: Path(name))
    except msgspec.DecodeError as error:
        raise InputError(f"What BreastCAD saved in this scene is damaged ({error}); open the images afresh.") from error


class SavedState(Generic[C]):
    """A module's choices and volumes. It keeps hold of no node, so it serves across closing and opening scenes."""

    def __init__(self, scene: Scene, module_name: str, choices_type: type[C]) -> None:
        self.scene = scene
        self.module_name = module_name
        self._choices_type = choices_type

    @property
    def choices(self) -> C:
        text = self.parameter_node.GetParameter("Choices")
        return decode(text, self._choices_type) if text else self._choices_type()

    @property
    def saved(self) -> tuple[int, dict[str, Any]]:
        """The format, and the choices as they were written in it."""
        return _decoded(self.parameter_node.GetParameter("Choices") or encode({}), dict[str, Any])

    def save(self, choices: object) -> None:
        self.parameter_node.SetParameter("Choices", encode(choices))

    def update(self, **changes: Any) -> None:
        self.save(replace(self.choices, **changes))

    @property
    def volumes(self) -> list[Node]:
        """Without those that have been deleted."""
        node = self.parameter_node
        volumes = (node.GetNthNodeReference(STUDY_ROLE, n) for n in range(node.GetNumberOfNodeReferences(STUDY_ROLE)))
        return list(filter(None, volumes))

    def set_volumes(self, volumes: Sequence[Node]) -> None:
        self.parameter_node.RemoveNodeReferenceIDs(STUDY_ROLE)
        for volume in dict.fromkeys(volumes):
            self.parameter_node.AddNodeReferenceID(STUDY_ROLE, volume.GetID())

    @property
    def parameter_node(self) -> Node:
        node = self.scene.GetSingletonNode(self.module_name, "vtkMRMLScriptedModuleNode")
        if node is None:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(self.module_name)
            node.SetName(self.module_name)
            node.SetHideFromEditors(True)
            node = self.scene.AddNode(node)
        return node
