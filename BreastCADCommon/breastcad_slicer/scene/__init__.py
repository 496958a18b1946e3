"""MRML nodes to the core's types and back. Nothing here uses Qt or `slicer.mrmlScene`, so it runs on slicer-core."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
Node = Any
Scene = Any


def nodes_of_class(scene: Scene, class_name: str) -> list[Node]:
    return [node for node in scene.GetNodes() if node.IsA(class_name)]


def remembered(node: Node, name: str, source: object, make: Callable[[], T]) -> T:
    """What `make` gave, for as long as `source` stays equal. The node holds it, unsaved, so it goes with the node."""
    known = getattr(node, name, None)
    if known is None or known[0] != source:
        setattr(node, name, known := (source, make()))
    return known[1]
