"""A few lines as a Slicer plot. It is worked out afresh, so it is not saved with the scene."""

from collections.abc import Sequence

import slicer
import vtk

from breastcad.report.palette import Colour
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes

FONT_SIZE = 13


class PlotLine:
    def __init__(self, scene: Scene, name: str) -> None:
        self.table = add_unsaved_node(scene, "vtkMRMLTableNode", name)
        for title in "xy":
            self.table.AddColumn(vtk.vtkDoubleArray()).SetName(title)
        self.series = add_unsaved_node(scene, "vtkMRMLPlotSeriesNode", name)
        self.series.SetPlotType(self.series.PlotTypeScatter)
        self.series.SetXColumnName("x")
        self.series.SetYColumnName("y")
        self.series.SetAndObserveTableNodeID(self.table.GetID())
        self.values: Sequence[float] = ()

    def show(self, places: Sequence[float], values: Sequence[float], colour: Colour) -> None:
        self.values, table = values, self.table.GetTable()
        # A chart with no points would be drawn black, so an empty line has some that cannot be seen.
        points = list(zip(places, values, strict=False)) or [(0, 0), (1, 0)]
        with slicer.util.NodeModify(self.series):
            self.series.SetColor([value / 255 for value in colour])
            self.series.SetOpacity(1.0 if values else 0.0)
            self.series.SetMarkerStyle(self.series.MarkerStyleCircle if values else self.series.MarkerStyleNone)
            table.SetNumberOfRows(len(points))
            for row, cells in enumerate(points):
                for column, value in enumerate(cells):
                    table.SetValue(row, column, float(value))
            table.Modified()


class CurvePlot:
    def __init__(self, scene: Scene, names: Sequence[str], y_title: str, *, key: bool = False) -> None:
        self.lines = [PlotLine(scene, name) for name in names]
        self.chart = add_unsaved_node(scene, "vtkMRMLPlotChartNode", y_title)
        self.chart.SetYAxisTitle(y_title)
        self.chart.SetLegendVisibility(key)
        self.chart.SetEnablePointMoveAlongX(False)
        self.chart.SetEnablePointMoveAlongY(False)
        self.chart.SetXAxisRangeAuto(False)
        self.chart.SetYAxisRangeAuto(False)
        for text in ("Title", "AxisTitle", "AxisLabel", "Legend"):
            getattr(self.chart, f"Set{text}FontSize")(FONT_SIZE)
        for line in self.lines:
            self.chart.AddAndObservePlotSeriesNodeID(line.series.GetID())

    def frame(self, title: str, x_title: str, places: Sequence[float], values: Sequence[float]) -> None:
        """The axes span these."""
        with slicer.util.NodeModify(self.chart):
            self.chart.SetTitle(title)
            self.chart.SetXAxisTitle(x_title)
            self.chart.SetXAxisRange(_padded(places))
            self.chart.SetYAxisRange(_padded(values))

    def place(self, view_name: str) -> None:
        """In this plot view, if the layout has made it."""
        if (view := self.chart.GetScene().GetSingletonNode(view_name, "vtkMRMLPlotViewNode")) is not None:
            view.SetPlotChartNodeID(self.chart.GetID())

    def release(self) -> None:
        remove_nodes(self.chart, *(node for line in self.lines for node in (line.series, line.table)))


def _padded(values: Sequence[float]) -> tuple[float, float]:
    margin = 0.06 * (max(values) - min(values))
    return min(values) - margin, max(values) + margin
