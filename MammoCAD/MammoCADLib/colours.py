"""Colour tables of MammoCAD's own."""

from collections.abc import Sequence

import slicer

from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.surfaces import add_unsaved_node


def colour_table(scene: Scene, name: str, colours: Sequence[Sequence[float]]) -> Node:
    """It is made at its first use. A colour is red, green and blue up to 255, and an opacity up to 1."""
    table = scene.GetFirstNodeByName(name)
    if table is None:
        table = add_unsaved_node(scene, "vtkMRMLColorTableNode", name)
        with slicer.util.NodeModify(table):
            table.SetTypeToUser()
            table.SetNumberOfColors(len(colours))
            for number, (*colour, opacity) in enumerate(colours):
                table.SetColor(number, *(value / 255 for value in colour), opacity)
            table.GetLookupTable().SetTableRange(0, len(colours) - 1)
    return table
