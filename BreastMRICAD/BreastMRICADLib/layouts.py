"""Arrangements of the views that have room for the curve, which none of Slicer's own has beside a 3D view."""

from breastcad_slicer.panels.layouts import register, slice_view, split, view

VOLUME_LAYOUTS = {"Red": 7310, "Green": 7311, "Yellow": 7312}
"""By the slice view that is shown large. Saved scenes name these numbers."""
SLICE_LAYOUTS = {"Red": 7313, "Green": 7314, "Yellow": 7315}
PLOT_VIEW = "PlotView1"
TREND_VIEW = "PlotView2"


def register_layouts() -> None:
    plot = view("vtkMRMLPlotViewNode", PLOT_VIEW, viewlabel="P")
    three_d = view("vtkMRMLViewNode", "1", viewlabel="1")
    for main in VOLUME_LAYOUTS:
        others = {slice_view(name): 290 for name in VOLUME_LAYOUTS if name != main}
        left = split("vertical", {slice_view(main): 670, plot: 330})
        right = split("vertical", {three_d: 420, **others})
        register(VOLUME_LAYOUTS[main], split("horizontal", {left: 570, right: 430}))
        register(SLICE_LAYOUTS[main], left)


def visit_view(number: int) -> str:
    return f"Visit{number}"


def visits_layout(count: int) -> str:
    """A slice view for each visit, above the curve and the changes over time."""
    visits = split("horizontal", {slice_view(visit_view(number)): 500 for number in range(1, count + 1)})
    plots = {view("vtkMRMLPlotViewNode", name, viewlabel="P"): 500 for name in (PLOT_VIEW, TREND_VIEW)}
    return split("vertical", {visits: 650, split("horizontal", plots): 350})
