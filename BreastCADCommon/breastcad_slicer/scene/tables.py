"""The findings as a table node."""

from collections.abc import Mapping, Sequence

import vtk

from breastcad_slicer.scene import Node, Scene


def add_table(scene: Scene, name: str, rows: Sequence[Mapping[str, object]]) -> Node:
    """A column that is all numbers stays numbers, so that Slicer can sort and plot it."""
    table = scene.AddNewNodeByClass("vtkMRMLTableNode", scene.GenerateUniqueName(name))
    for title in dict.fromkeys(title for row in rows for title in row):
        cells = [row.get(title) for row in rows]
        numeric = all(cell is None or (isinstance(cell, int | float) and not isinstance(cell, bool)) for cell in cells)
        column = vtk.vtkDoubleArray() if numeric else vtk.vtkStringArray()
        column.SetName(title)
        for cell in cells:
            column.InsertNextValue((float("nan") if cell is None else cell) if numeric else _as_text(cell))
        table.AddColumn(column)
    table.SetUseColumnTitleAsColumnHeader(True)
    table.SetLocked(True)
    return table


def _as_text(cell: object) -> str:
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)
