"""The mammograms in the slice views. CC and MLO lie at the same place in the scene, so each is confined to one."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import slicer

from breastcad.findings import Finding, Stroke
from breastcad.image import Array, Point, Region
from breastcad_slicer.panels import layouts
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.slices import jump_slice
from breastcad_slicer.scene import Node, points
from breastcad_slicer.scene.geometry import index_to_world, to_array, to_matrix, to_world, transformed
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.surfaces import remove_nodes
from breastcad_slicer.scene.volumes import voxels
from MammoCADLib.evidence import add_evidence
from MammoCADLib.logic import MammoChoices

VIEWS_IN_A_ROW = 4


class Pane:
    """Owns the nodes that only show things: the draggable clicks and the evidence."""

    def __init__(self, view_name: str, view: ReviewedImage, on_click_moved: Callable[[], None]) -> None:
        self.view_name, self.view = view_name, view
        self._view_id = f"vtkMRMLSliceNode{view_name}"
        self._grid: Array | None = None
        self.clicks = points.add_point_list(view.volume, f"{view.volume.GetName()} clicks")
        self.evidence: Node = None
        self._strokes: list[Stroke] = []
        self.clicks.AddObserver(self.clicks.PointEndInteractionEvent, lambda *_event: on_click_moved())
        for node in (view.segmentation.node, self.clicks):
            node.GetDisplayNode().SetViewNodeIDs([self._view_id])
        view.segmentation.node.GetDisplayNode().SetSliceIntersectionThickness(1)

    def moved_clicks(self) -> dict[str, Point]:
        """Those that the user has dragged to another pixel, by key."""
        were, now = self._marked_clicks, points.read_points(self.clicks, self.view.volume)
        return {key: pixel for key, pixel in now.items() if key in were and pixel != were[key]}

    @property
    def _marked_clicks(self) -> dict[str, Point]:
        return {key: each.click for key, each in self.view.annotation.findings.items() if each.click}

    def show_evidence(self, findings: Sequence[Finding]) -> None:
        strokes = [stroke for finding in findings for stroke in finding.evidence]
        if strokes != self._strokes:
            # A new node each time, since a slice view draws what was added last on top of the plain outline.
            remove_nodes(self.evidence)
            self.evidence = add_evidence(self.view.volume, strokes, self._view_id) if strokes else None
            self._strokes = strokes

    def show_image(self) -> None:
        points.write_points(self.clicks, self.view.volume, self._marked_clicks)
        before, self._grid = self._grid, index_to_world(self.view.volume)
        if (logic := self._slice_logic()) is None:
            return
        # Loading any volume puts it into every view, where it would lie under our outlines.
        if before is None or logic.GetSliceCompositeNode().GetBackgroundVolumeID() != self.view.volume.GetID():
            self.fit()
        elif not np.array_equal(before, self._grid):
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

    def remove(self) -> None:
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
        """None until the layout has made the view, and when Slicer runs with no main window."""
        layout = slicer.app.layoutManager()
        widget = layout.sliceWidget(self.view_name) if layout else None
        return widget.sliceLogic() if widget else None


class Panes:
    """One for each of the review's images, in their order."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self.panes: list[Pane] = []
        controller.updated.connect(self._show)
        controller.arranged.connect(self._arrange)
        controller.revealed.connect(self._reveal)
        controller.released.connect(self._release)
        controller.exited.connect(self._release)

    def _show(self) -> None:
        review, chosen = self._review, self._review.current
        if [pane.view for pane in self.panes] != review.images:
            self._release()
            moved = self._controller.action(self._clicks_moved)
            self.panes = [Pane(f"Mammo{number}", image, moved) for number, image in enumerate(review.images, start=1)]
        lesion_id = chosen.lesion_id if chosen and review.state.choices.show_evidence else None
        for pane in self.panes:
            pane.show_image()
            pane.clicks.SetDisplayVisibility(not review.unaided)
            pane.show_evidence([each for each in pane.view.findings.values() if each.lesion_id == lesion_id])

    def _arrange(self) -> None:
        views = [layouts.slice_view(pane.view_name) for pane in self.panes]
        rows = (views[start : start + VIEWS_IN_A_ROW] for start in range(0, len(views), VIEWS_IN_A_ROW))
        sizes = {layouts.split("horizontal", dict.fromkeys(row, 500)): 500 for row in rows}
        if sizes and layouts.set_layout(layouts.split("vertical", sizes)):
            for pane in self.panes:
                pane.fit()

    def _reveal(self, key: str) -> None:
        for pane in self.panes:
            if outline := pane.view.annotation.outlines.get(key):
                pane.reveal(outline.region)

    def _clicks_moved(self) -> None:
        for pane in self.panes:
            for key, pixel in pane.moved_clicks().items():
                self._controller.run(partial(self._review.outlining_job, key, pixel))

    def _release(self) -> None:
        for pane in self.panes:
            pane.remove()
        self.panes = []
