"""What is drawn over one view besides the outlines. None of it is saved, since all follows from the findings."""

from collections.abc import Callable, Sequence

import numpy as np
import slicer

from breastcad.findings import Finding
from breastcad.image import Array, Image, Region
from breastcad.report.palette import NOT_SUSPICIOUS, SUSPICIOUS
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import RAS_TO_LPS, index_to_world, to_matrix, transformed
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes
from MammoCADLib.colours import colour_table

NUMBER_GAP_MM = 2.0
ATTENTION_OPACITY = 0.45
_FAINTEST_ATTENTION = 0.15
"""Of the strongest. Anything fainter is left clear."""


class Overlays:
    """One node for each role, made anew only when what it is drawn from has changed."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._sources: dict[str, object] = {}

    def show(self, role: str, source: object, add: Callable[[], Node]) -> Node:
        """An empty source has no node."""
        if source != self._sources.get(role):
            remove_nodes(self.nodes.pop(role, None))
            self._sources[role] = source
            if source:
                self.nodes[role] = add()
        return self.nodes.get(role)

    def clear(self) -> None:
        remove_nodes(*self.nodes.values())
        self.nodes, self._sources = {}, {}


def number_of(finding: Finding) -> str:
    """Such as "2" for "Lesion 2". A name of the reader's own is shown whole."""
    return finding.lesion.removeprefix("Lesion ")


def add_numbers(volume: Node, findings: Sequence[Finding], up: Array, view_id: str) -> Node:
    """Each stands above its outline, in its colour."""
    points = add_unsaved_node(volume.GetScene(), "vtkMRMLMarkupsFiducialNode", f"{volume.GetName()} numbers")
    display = points.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetViewNodeIDs([view_id])
        display.SetGlyphType(display.Vertex2D)
        display.SetTextScale(4.5)
        display.SetPropertiesLabelVisibility(False)
        display.SetSelectedColor([value / 255 for value in SUSPICIOUS])
        display.SetColor([value / 255 for value in NOT_SUSPICIOUS])
    with slicer.util.NodeModify(points):
        points.SetLocked(True)
        for finding in findings:
            n = points.AddControlPointWorld(_above(volume, finding.region, up).tolist(), number_of(finding))
            points.SetNthControlPointSelected(n, bool(finding.score and finding.score.suspicious))
    return points


def _above(volume: Node, region: Region, up: Array) -> Array:
    first, last = np.transpose([(part.start, part.stop - 1) for part in reversed(region.box)])
    corners = transformed(index_to_world(volume), [first, last])
    return corners.mean(axis=0) + (np.ptp(corners @ up) / 2 + NUMBER_GAP_MM) * up


def add_attention(volume: Node, attention: Image) -> Node:
    """Red where it speaks for malignant, and blue where for benign."""
    node = add_unsaved_node(volume.GetScene(), "vtkMRMLScalarVolumeNode", f"{volume.GetName()} attention")
    node.SetIJKToRASMatrix(to_matrix(RAS_TO_LPS @ attention.affine))
    slicer.util.updateVolumeFromArray(node, attention.array / (np.abs(attention.array).max() or 1))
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
