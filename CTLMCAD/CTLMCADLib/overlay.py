"""Surfaces drawn over a maximum intensity projection, which has no depth and would otherwise veil them."""

from collections.abc import Iterable

import vtk

from breastcad_slicer.panels.three_d import view_widget
from breastcad_slicer.scene import Node

LAYER = 1
"""Above the scene, and below the orientation marker."""
AMBIENT = 0.35


class SurfaceOverlay:
    def __init__(self) -> None:
        self._view: Node = None
        self._renderer = vtk.vtkRenderer()
        self._renderer.SetLayer(LAYER)
        self._renderer.InteractiveOff()

    def show(self, models: Iterable[Node]) -> None:
        if (widget := view_widget()) is None:
            return
        if self._view is None:
            self._view = widget.threeDView()
            window = self._view.renderWindow()
            window.SetNumberOfLayers(max(window.GetNumberOfLayers(), LAYER + 1))
            window.AddRenderer(self._renderer)
        self._renderer.SetActiveCamera(self._view.cameraNode().GetCamera())
        self._renderer.RemoveAllViewProps()
        for model in models:
            mapper, actor = vtk.vtkPolyDataMapper(), vtk.vtkActor()
            mapper.SetInputData(model.GetPolyData())
            actor.SetMapper(mapper)
            actor.GetProperty().SetColor(model.GetDisplayNode().GetColor())
            actor.GetProperty().SetAmbient(AMBIENT)
            actor.GetProperty().SetDiffuse(1 - AMBIENT)
            self._renderer.AddActor(actor)
        self._view.scheduleRender()

    def release(self) -> None:
        if self._view is not None:
            self._view.renderWindow().RemoveRenderer(self._renderer)
            self._view.scheduleRender()
        self._renderer.RemoveAllViewProps()
        self._view = None
