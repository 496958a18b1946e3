"""Arrangements of the views that have room for the curve, which none of Slicer's own has beside a 3D view."""

import slicer

VOLUME_LAYOUTS = {"Red": 7310, "Green": 7311, "Yellow": 7312}
"""By the slice view that is shown large."""
SLICE_LAYOUTS = {"Red": 7313, "Green": 7314, "Yellow": 7315}
PLOT_VIEW = "PlotView1"

_SLICE_VIEWS = {"Red": ("Axial", "#F34A33"), "Green": ("Coronal", "#6EB04B"), "Yellow": ("Sagittal", "#EDD54C")}


def register_layouts() -> None:
    if slicer.app.layoutManager() is None:
        return
    node = slicer.app.layoutManager().layoutLogic().GetLayoutNode()
    plot = _view("vtkMRMLPlotViewNode", PLOT_VIEW, viewlabel="P")
    three_d = _view("vtkMRMLViewNode", "1", viewlabel="1")
    for main in _SLICE_VIEWS:
        others = {_slice_view(name): 290 for name in _SLICE_VIEWS if name != main}
        left = _split("vertical", {_slice_view(main): 670, plot: 330})
        right = _split("vertical", {three_d: 420, **others})
        for number, description in (
            (VOLUME_LAYOUTS[main], _split("horizontal", {left: 570, right: 430})),
            (SLICE_LAYOUTS[main], left),
        ):
            if not node.IsLayoutDescription(number):
                node.AddLayoutDescription(number, description)


def _split(direction: str, sizes: dict[str, int]) -> str:
    items = "".join(f'<item splitSize="{size}">{part}</item>' for part, size in sizes.items())
    return f'<layout type="{direction}" split="true">{items}</layout>'


def _slice_view(name: str) -> str:
    orientation, colour = _SLICE_VIEWS[name]
    return _view("vtkMRMLSliceNode", name, orientation=orientation, viewlabel=name[0], viewcolor=colour)


def _view(class_name: str, tag: str, **defaults: str) -> str:
    properties = "".join(
        f'<property name="{name}" action="default">{text}</property>' for name, text in defaults.items()
    )
    return f'<view class="{class_name}" singletontag="{tag}">{properties}</view>'
