"""Arrangements of the views, as Slicer's layout descriptions. Slicer's start imports this, so it stays light."""

from collections.abc import Mapping

import slicer

OWN_LAYOUT = 7300
"""One number serves all of our arrangements."""
NARROWEST_VIEW_PIXELS = 120
_STANDARD_VIEWS = {"Red": ("Axial", "#F34A33"), "Green": ("Coronal", "#6EB04B"), "Yellow": ("Sagittal", "#EDD54C")}


def register(number: int = OWN_LAYOUT, description: str = "") -> None:
    """At Slicer's start, since a saved scene names its layout and may be opened before its module is."""
    if slicer.app.layoutManager() is not None and not _layout_node().IsLayoutDescription(number):
        _layout_node().AddLayoutDescription(number, description or split("horizontal", {slice_view("Red"): 1}))


def set_layout(layout: int | str) -> bool:
    """By its number or its description. Returns whether it is another, whose views get their sizes only later."""
    node = _layout_node()
    before = node.GetCurrentLayoutDescription()
    if isinstance(layout, str):
        register()
        node.SetLayoutDescription(OWN_LAYOUT, layout)
    slicer.app.layoutManager().setLayout(OWN_LAYOUT if isinstance(layout, str) else layout)
    return node.GetCurrentLayoutDescription() != before


def split(direction: str, sizes: Mapping[str, int]) -> str:
    """Views or other splits, "horizontal" or "vertical", with their relative sizes."""
    items = "".join(f'<item splitSize="{size}">{part}</item>' for part, size in sizes.items())
    return f'<layout type="{direction}" split="true">{items}</layout>'


def slice_view(name: str) -> str:
    orientation, label, colour = _defaults(name)
    return view("vtkMRMLSliceNode", name, orientation=orientation, viewlabel=label, viewcolor=colour)


def add_slice_view(name: str) -> None:
    """Ahead of its layout, which would make all its views in one go, and each is slow to make."""
    if slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode") is None:
        node, (orientation, label, colour) = slicer.mrmlScene.CreateNodeByClass("vtkMRMLSliceNode"), _defaults(name)
        node.UnRegister(None)
        node.SetName(name)
        node.SetLayoutName(name)
        node.SetLayoutLabel(label)
        node.SetLayoutColor([value / 255 for value in bytes.fromhex(colour[1:])])
        node.SetDefaultOrientation(orientation)
        node.SetOrientation(orientation)
        slicer.mrmlScene.AddNode(node)
    # Several of Slicer's bars of controls in a row would widen its window beyond a laptop's screen.
    slicer.app.layoutManager().sliceWidget(name).setMinimumWidth(NARROWEST_VIEW_PIXELS)


def _defaults(name: str) -> tuple[str, str, str]:
    """A slice view's orientation, label and colour."""
    orientation, colour = _STANDARD_VIEWS.get(name, ("Axial", "#8C8C8C"))
    return orientation, name[0] if name in _STANDARD_VIEWS else name[-1], colour


def view(class_name: str, tag: str, **defaults: str) -> str:
    properties = "".join(f'<property name="{name}" action="default">{it}</property>' for name, it in defaults.items())
    return f'<view class="{class_name}" singletontag="{tag}">{properties}</view>'


def _layout_node() -> "slicer.vtkMRMLLayoutNode":
    return slicer.app.layoutManager().layoutLogic().GetLayoutNode()
