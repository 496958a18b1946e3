"""What a panel saves with the scene."""

from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import msgspec
import slicer

from breastcad.errors import InputError
from breastcad_slicer.scene import Node, Scene

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Choices:
    """What every module saves with the scene. Each adds fields of its own, all with defaults."""

    model: str = ""

    def upgraded(self, format_version: int) -> Self:
        """What these choices, saved in that format, are in today's."""
        return self


T = TypeVar("T")
C = TypeVar("C", bound=Choices)


class _Saved(msgspec.Struct):
    format_version: int
    value: msgspec.Raw


def encode(value: object) -> str:
    """A dataclass as JSON, under the format version."""
    return msgspec.json.encode({"format_version": FORMAT_VERSION, "value": value}).decode()


def decode(text: str, kind: type[T]) -> T:
    try:
        saved = msgspec.json.decode(text, type=_Saved)
        if saved.format_version > FORMAT_VERSION:
            raise InputError("This scene was saved by a newer BreastCAD; update the extension to work on it.")
        value = msgspec.json.decode(saved.value, type=kind)
        return value.upgraded(saved.format_version) if isinstance(value, Choices) else value
    except msgspec.DecodeError as error:
        raise InputError(f"What BreastCAD saved in this scene is damaged ({error}); open the images afresh.") from error


class SavedState(Generic[C]):
    """A module's choices, and its nodes by role.

    It keeps hold of no node, so one instance serves across closing and opening scenes.
    """

    def __init__(self, scene: Scene, module_name: str, choices_type: type[C]) -> None:
        self._scene = scene
        self._module_name = module_name
        self._choices_type = choices_type

    @property
    def choices(self) -> C:
        text = self._parameter_node().GetParameter("Choices")
        return decode(text, self._choices_type) if text else self._choices_type()

    def update(self, **changes: Any) -> None:
        self._parameter_node().SetParameter("Choices", encode(replace(self.choices, **changes)))

    def node(self, role: str) -> Node:
        """None if none was set, or it has been deleted."""
        return self._parameter_node().GetNodeReference(role)

    @property
    def has_nodes(self) -> bool:
        roles = self._parameter_node()
        return any(self.node(roles.GetNthNodeReferenceRole(n)) for n in range(roles.GetNumberOfNodeReferenceRoles()))

    def set_node(self, role: str, node: Node) -> None:
        self._parameter_node().SetNodeReferenceID(role, node.GetID() if node else None)

    def _parameter_node(self) -> Node:
        node = self._scene.GetSingletonNode(self._module_name, "vtkMRMLScriptedModuleNode")
        if node is None:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(self._module_name)
            node.SetName(self._module_name)
            node.SetHideFromEditors(True)
            node = self._scene.AddNode(node)
        return node
