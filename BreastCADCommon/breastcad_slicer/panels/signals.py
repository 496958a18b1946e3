"""Hearing of changes: a panel's own signals, and the events of VTK's objects."""

from collections.abc import Callable, Iterable

import vtk

from breastcad_slicer.panels.widgets import Action
from breastcad_slicer.scene import Node

MODIFIED = (vtk.vtkCommand.ModifiedEvent,)


class Signal:
    """Its slots are called in the order in which they were connected."""

    def __init__(self) -> None:
        self.slots: list[Action] = []

    def connect(self, slot: Action) -> None:
        self.slots.append(slot)

    def emit(self) -> None:
        for slot in self.slots:
            slot()


class Watcher:
    """Calls `slot` with the node, at these events of the nodes that it was last given."""

    def __init__(self, slot: Callable[[Node], object], events: Iterable[int] = MODIFIED, priority: float = 0.0) -> None:
        self._slot, self._events, self._priority = lambda node, _event: slot(node), tuple(events), priority
        self.observers: dict[Node, list[int]] = {}

    def watch(self, *nodes: Node) -> None:
        for node in self.observers.keys() - nodes:
            for observer in self.observers.pop(node):
                node.RemoveObserver(observer)
        for node in nodes - self.observers.keys():
            self.observers[node] = [node.AddObserver(event, self._slot, self._priority) for event in self._events]
