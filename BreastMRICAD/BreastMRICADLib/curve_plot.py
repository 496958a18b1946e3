"""Enhancement curves as a Slicer plot. It is worked out afresh, so it is not saved with the scene."""

from collections.abc import Sequence

import slicer
import vtk
from slicer.i18n import tr as _

from breastcad.image import Study
from breastcad.report.palette import Colour
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes

TIME, ENHANCEMENT = "time", "enhancement"
FONT_SIZE = 13


class Curve:
    def __init__(self, scene: Scene, name: str) -> None:
        self.table = add_unsaved_node(scene, "vtkMRMLTableNode", name)
        for title in (TIME, ENHANCEMENT):
            self.table.AddColumn(vtk.vtkDoubleArray()).SetName(title)
        self.series = add_unsaved_node(scene, "vtkMRMLPlotSeriesNode", name)
        self.series.SetPlotType(self.series.PlotTypeScatter)
        self.series.SetXColumnName(TIME)
        self.series.SetYColumnName(ENHANCEMENT)
        self.series.SetAndObserveTableNodeID(self.table.GetID())
        self.percents: Sequence[float] = ()

    def show(self, study: Study, percents: Sequence[float], colour: Colour) -> None:
        self.percents, times, table = percents, _times(study), self.table.GetTable()
        with slicer.util.NodeModify(self.series):
            self.series.SetColor([value / 255 for value in colour])
            # A chart with no series would be drawn black, so an empty one has a curve that cannot be seen.
            self.series.SetOpacity(1.0 if percents else 0.0)
            self.series.SetMarkerStyle(self.series.MarkerStyleCircle if percents else self.series.MarkerStyleNone)
            table.SetNumberOfRows(len(times))
            for row, cells in enumerate(zip(times, percents or [0] * len(times), strict=True)):
                for column, value in enumerate(cells):
                    table.SetValue(row, column, float(value))
            table.Modified()


class CurvePlot:
    def __init__(self, scene: Scene) -> None:
        self.finding, self.cursor = Curve(scene, _("Mean enhancement")), Curve(scene, _("Under the cursor"))
        self.cursor.series.SetLineStyle(self.cursor.series.LineStyleDash)
        self.chart = add_unsaved_node(scene, "vtkMRMLPlotChartNode", _("Enhancement curve"))
        self.chart.SetYAxisTitle(_("Enhancement, %"))
        self.chart.SetLegendVisibility(False)
        self.chart.SetEnablePointMoveAlongX(False)
        self.chart.SetEnablePointMoveAlongY(False)
        self.chart.SetXAxisRangeAuto(False)
        self.chart.SetYAxisRangeAuto(False)
        for set_size in (self.chart.SetTitleFontSize, self.chart.SetAxisTitleFontSize, self.chart.SetAxisLabelFontSize):
            set_size(FONT_SIZE)
        for curve in (self.finding, self.cursor):
            self.chart.AddAndObservePlotSeriesNodeID(curve.series.GetID())

    def frame(self, study: Study, title: str, percents: Sequence[float]) -> None:
        """The axes span these `percents`."""
        since = _("Seconds since injection") if study.timed_from_injection else _("Seconds since the first phase")
        with slicer.util.NodeModify(self.chart):
            self.chart.SetTitle(title)
            self.chart.SetXAxisTitle(since if study.times_s else _("Phase"))
            self.chart.SetXAxisRange(_padded(_times(study)))
            self.chart.SetYAxisRange(_padded([0, 100, *percents]))

    def release(self) -> None:
        remove_nodes(self.chart, self.finding.series, self.finding.table, self.cursor.series, self.cursor.table)


def _times(study: Study) -> Sequence[float]:
    return study.times_s or range(len(study.phases))


def _padded(values: Sequence[float]) -> tuple[float, float]:
    margin = 0.06 * (max(values) - min(values))
    return min(values) - margin, max(values) + margin
