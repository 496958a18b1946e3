"""MRML nodes to the core's types and back. Nothing here uses Qt or `slicer.mrmlScene`, so it runs on slicer-core."""

from typing import Any

Node = Any
Scene = Any


def nodes_of_class(scene: Scene, class_name: str) -> list[Node]:
    return [node for node in scene.GetNodes() if node.IsA(class_name)]
