"""The enhancement curve as a Slicer plot. It is worked out afresh, so it is not saved with the scene."""

from collections.abc import Sequence

import slicer
import vtk
from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad.image import Study
from breastcad.report.palette import Colour
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes

TIME, ENHANCEMENT = "time", "enhancement"
FONT_SIZE = 13


class CurvePlot:
    def __init__(self, scene: Scene) -> None:
        self.table = add_unsaved_node(scene, "vtkMRMLTableNode", _("Enhancement table"))
        for title in (TIME, ENHANCEMENT):
            self.table.AddColumn(vtk.vtkDoubleArray()).SetName(title)
        self.series = add_unsaved_node(scene, "vtkMRMLPlotSeriesNode", _("Mean enhancement"))
        self.series.SetPlotType(self.series.PlotTypeScatter)
        self.series.SetXColumnName(TIME)
        self.series.SetYColumnName(ENHANCEMENT)
        self.series.SetAndObserveTableNodeID(self.table.GetID())
        self.chart = add_unsaved_node(scene, "vtkMRMLPlotChartNode", _("Enhancement curve"))
        self.chart.SetYAxisTitle(_("Enhancement, %"))
        self.chart.SetLegendVisibility(False)
        self.chart.SetEnablePointMoveAlongX(False)
        self.chart.SetEnablePointMoveAlongY(False)
        self.chart.SetXAxisRangeAuto(False)
        self.chart.SetYAxisRangeAuto(False)
        for set_size in (self.chart.SetTitleFontSize, self.chart.SetAxisTitleFontSize, self.chart.SetAxisLabelFontSize):
            set_size(FONT_SIZE)

    def show(self, study: Study, finding: Finding | None, colour: Colour, others: Sequence[Finding]) -> None:
        """The axes span the `others` too, so that one finding's curve can be compared with the next."""
        times = study.times_s or range(len(study.phases))
        curve = finding.curve if finding else ()
        since = _("Seconds since injection") if study.timed_from_injection else _("Seconds since the first phase")
        with slicer.util.NodeModify(self.chart):
            self.chart.SetTitle(finding.lesion if finding else "")
            self.chart.SetXAxisTitle(since if study.times_s else _("Phase"))
            self.chart.SetXAxisRange(_padded(times))
            self.chart.SetYAxisRange(_padded([0, 100, *(value for each in others for value in each.curve)]))
            self.series.SetColor([value / 255 for value in colour])
            # A chart with no series would be drawn black, so an empty one has a curve that cannot be seen.
            self.series.SetOpacity(1.0 if curve else 0.0)
            self.series.SetMarkerStyle(self.series.MarkerStyleCircle if curve else self.series.MarkerStyleNone)
            table = self.table.GetTable()
            table.SetNumberOfRows(len(times))
            for row, cells in enumerate(zip(times, curve or [0] * len(times), strict=True)):
                for column, value in enumerate(cells):
                    table.SetValue(row, column, float(value))
            table.Modified()
            self.chart.SetAndObservePlotSeriesNodeID(self.series.GetID())

    def release(self) -> None:
        remove_nodes(self.chart, self.series, self.table)


def _padded(values: Sequence[float]) -> tuple[float, float]:
    margin = 0.06 * (max(values) - min(values))
    return min(values) - margin, max(values) + margin
