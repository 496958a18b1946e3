"""What is drawn over one view besides the outlines. None of it is saved, since all follows from the findings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import slicer

from breastcad.findings import Finding
from breastcad.image import Array, Image, Region
from breastcad.report.palette import NOT_SUSPICIOUS, SUSPICIOUS
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import index_to_world, transformed
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes
from breastcad_slicer.scene.volumes import set_image
from MammoCADLib.colours import colour_table

T = TypeVar("T")

NUMBER_GAP_MM = 2.0
ATTENTION_OPACITY = 0.45
_FAINTEST_ATTENTION = 0.15
"""Of the strongest. Anything fainter is left clear."""


class Marks:
    """One node, made at its first use and then refilled or hidden: adding and removing nodes is slow."""

    def __init__(self, add: Callable[[], Node]) -> None:
        self._add = add
        self._node: Node = None
        self._source: object = None
        self.shown: Node = None

    def show(self, source: T | None, fill: Callable[[Node, T], None]) -> None:
        """An empty source hides it, and the same one as before leaves it as it is."""
        if source and source != self._source:
            self._node, self._source = self._node or self._add(), source
            fill(self._node, source)
        self.shown = self._node if source else None
        if self._node is not None:
            self._node.GetDisplayNode().SetVisibility(bool(source))

    def remove(self) -> None:
        remove_nodes(self._node)
        self._node = self._source = self.shown = None


@dataclass(frozen=True)
class Number:
    text: str
    region: Region
    suspicious: bool


def number_of(finding: Finding) -> str:
    """Such as "2" for "Lesion 2". A name of the reader's own is shown whole."""
    return finding.lesion.removeprefix("Lesion ")


def add_numbers(volume: Node, view_id: str) -> Node:
    points = add_unsaved_node(volume.GetScene(), "vtkMRMLMarkupsFiducialNode", f"{volume.GetName()} numbers")
    display = points.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetViewNodeIDs([view_id])
        display.SetGlyphType(display.Vertex2D)
        display.SetTextScale(4.5)
        display.SetPropertiesLabelVisibility(False)
        display.SetSelectedColor([value / 255 for value in SUSPICIOUS])
        display.SetColor([value / 255 for value in NOT_SUSPICIOUS])
    points.SetLocked(True)
    return points


def fill_numbers(volume: Node, up: Array, points: Node, numbers: Sequence[Number]) -> None:
    """Each stands above its outline, in its colour."""
    with slicer.util.NodeModify(points):
        points.RemoveAllControlPoints()
        for number in numbers:
            n = points.AddControlPointWorld(_above(volume, number.region, up).tolist(), number.text)
            points.SetNthControlPointSelected(n, number.suspicious)


def _above(volume: Node, region: Region, up: Array) -> Array:
    first, last = np.transpose([(part.start, part.stop - 1) for part in reversed(region.box)])
    corners = transformed(index_to_world(volume), [first, last])
    return corners.mean(axis=0) + (np.ptp(corners @ up) / 2 + NUMBER_GAP_MM) * up


def add_attention(volume: Node) -> Node:
    """Red where it speaks for malignant, and blue where for benign."""
    node = add_unsaved_node(volume.GetScene(), "vtkMRMLScalarVolumeNode", f"{volume.GetName()} attention")
    colours = [
        (
            *np.add(190, abs(level) * np.subtract(SUSPICIOUS if level > 0 else NOT_SUSPICIOUS, 190)),
            float(abs(level) > _FAINTEST_ATTENTION),
        )
        for level in np.linspace(-1, 1, 256)
    ]
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.AutoWindowLevelOff()
        display.SetWindowLevelMinMax(-1, 1)
        display.SetAndObserveColorNodeID(colour_table(volume.GetScene(), "MammoCAD attention", colours).GetID())
    return node


def fill_attention(node: Node, attention: Image) -> None:
    set_image(node, attention.with_array(attention.array / (np.abs(attention.array).max() or 1)))
