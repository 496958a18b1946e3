"""The mammograms in the slice views. CC and MLO lie at the same place in the scene, so each is confined to one."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import qt
import slicer

from breastcad.findings import Finding, Stroke
from breastcad.image import Array, Point, Region
from breastcad_slicer.panels.slices import jump_slice
from breastcad_slicer.scene import Node, points
from breastcad_slicer.scene.geometry import index_to_world, to_array, to_matrix, to_world, transformed
from breastcad_slicer.scene.surfaces import remove_nodes
from breastcad_slicer.scene.volumes import voxels
from MammoCADLib.evidence import add_evidence
from MammoCADLib.mammogram import Mammogram

VIEW_NAMES = {"CC": "Red", "MLO": "Yellow"}


class Pane:
    """Owns the nodes that only show things: the draggable clicks and the evidence."""

    def __init__(self, slot: str, view: Mammogram, on_click_moved: Callable[[], None]) -> None:
        self.view = view
        self._view_name = VIEW_NAMES[slot]
        self._view_id = f"vtkMRMLSliceNode{self._view_name}"
        self._grid: Array | None = None
        self.clicks = points.add_point_list(view.volume, f"{view.volume.GetName()} clicks")
        self.evidence: Node = None
        self._strokes: list[Stroke] = []
        self.clicks.AddObserver(self.clicks.PointEndInteractionEvent, lambda *_event: on_click_moved())
        for node in (view.outlines.node, self.clicks):
            node.GetDisplayNode().SetViewNodeIDs([self._view_id])
        view.outlines.set_visible(True)
        view.outlines.node.GetDisplayNode().SetSliceIntersectionThickness(1)

    @property
    def is_in_scene(self) -> bool:
        return bool(slicer.mrmlScene.IsNodePresent(self.clicks))

    @property
    def composite(self) -> Node:
        """What the slice view shows. None when Slicer runs with no main window."""
        logic = self._slice_logic()
        return logic.GetSliceCompositeNode() if logic else None

    def moved_clicks(self) -> dict[str, Point]:
        """Those that the user has dragged to another pixel, by segment ID."""
        were = self.view.clicks
        now = points.read_points(self.clicks, self.view.volume)
        return {key: pixel for key, pixel in now.items() if key in were and pixel != were[key]}

    def show_evidence(self, findings: Sequence[Finding]) -> None:
        strokes = [stroke for finding in findings for stroke in finding.evidence]
        if strokes != self._strokes:
            # A new node each time, since a slice view draws what was added last on top of the plain outline.
            remove_nodes(self.evidence)
            self.evidence = add_evidence(self.view.volume, strokes, self._view_id) if strokes else None
            self._strokes = strokes

    def show_image(self) -> None:
        points.write_points(self.clicks, self.view.volume, self.view.clicks)
        before, self._grid = self._grid, index_to_world(self.view.volume)
        # Loading any volume puts it into every view, where it would lie under our outlines.
        displaced = self.composite is not None and self.composite.GetBackgroundVolumeID() != self.view.volume.GetID()
        if before is None or displaced:
            self.fit()
        elif self.composite is not None and not np.array_equal(before, self._grid):
            self._keep_zoom(before, self._grid)

    def fit(self) -> None:
        """Show the image as it is stored, columns to the right and rows downwards, whatever its place in space."""
        logic = self._slice_logic()
        if logic is None:
            return
        volume = self.view.volume
        composite = logic.GetSliceCompositeNode()
        composite.SetLinkedControl(False)
        composite.SetBackgroundVolumeID(volume.GetID())
        composite.SetForegroundVolumeID(None)
        composite.SetLabelVolumeID(None)
        axes = index_to_world(volume)[:3, :3]
        right, up = axes[:, 0] / np.linalg.norm(axes[:, 0]), -axes[:, 1] / np.linalg.norm(axes[:, 1])
        slice_to_world = np.eye(4)
        slice_to_world[:3, :3] = np.column_stack([right, up, np.cross(up, right)])
        logic.GetSliceNode().GetSliceToRAS().DeepCopy(to_matrix(slice_to_world))
        logic.GetSliceNode().UpdateMatrices()
        logic.FitSliceToBackground()
        logic.GetSliceNode().JumpSliceByOffsetting(*to_world(volume, (0, 0, len(voxels(volume)) // 2)))

    def reveal(self, region: Region) -> None:
        """Go to its slice of a stack, and pan to it if it lies outside the view."""
        logic = self._slice_logic()
        if logic is None or not region.voxel_count:
            return
        x, y, z = region.centroid
        jump_slice(logic.GetSliceNode(), to_world(self.view.volume, (x, y, round(z))))

    def remove(self, hide_outlines: bool = False) -> None:
        if hide_outlines:
            self.view.outlines.set_visible(False)
        remove_nodes(self.clicks, self.evidence)

    def _keep_zoom(self, before: Array, after: Array) -> None:
        """The same pixels stay on screen when the spacing changes, for the click that often follows at once."""
        node = self._slice_logic().GetSliceNode()
        width, height, depth = node.GetFieldOfView()
        columns, rows, _ = node.GetDimensions()
        middle = transformed(after @ np.linalg.inv(before) @ to_array(node.GetXYToRAS()), (columns / 2, rows / 2, 0))
        scale = np.linalg.norm(after[:3, 0]) / np.linalg.norm(before[:3, 0])
        self.fit()
        node.SetFieldOfView(scale * width, scale * height, depth)
        node.JumpSliceByCentering(*middle)

    def _slice_logic(self) -> Node:
        layout = slicer.app.layoutManager()
        return layout.sliceWidget(self._view_name).sliceLogic() if layout else None


class Panes:
    def __init__(self, on_click_moved: Callable[[], None]) -> None:
        self._on_click_moved = on_click_moved
        self.by_slot: dict[str, Pane] = {}

    @property
    def composites(self) -> list[Node]:
        return [pane.composite for pane in self.by_slot.values()]

    def hold(self, views: Mapping[str, Mammogram]) -> None:
        """Have one pane for each of these views."""
        for slot, pane in list(self.by_slot.items()):
            if pane.view is not views.get(slot) or not pane.is_in_scene:
                self.by_slot.pop(slot).remove(hide_outlines=True)
        for slot in views.keys() - self.by_slot.keys():
            self.by_slot[slot] = Pane(slot, views[slot], self._on_click_moved)

    def arrange(self) -> None:
        """Side by side, or one view alone."""
        layouts = slicer.vtkMRMLLayoutNode
        alone = {"CC": layouts.SlicerLayoutOneUpRedSliceView, "MLO": layouts.SlicerLayoutOneUpYellowSliceView}
        if not self.by_slot:
            return
        layout = layouts.SlicerLayoutSideBySideView if len(self.by_slot) > 1 else alone[next(iter(self.by_slot))]
        if slicer.app.layoutManager().layout != layout:
            slicer.app.layoutManager().setLayout(layout)
            # The views get their new size, which fitting depends on.
            slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents)
            for pane in self.by_slot.values():
                pane.fit()

    def release(self) -> None:
        for pane in self.by_slot.values():
            pane.remove()
        self.by_slot = {}
