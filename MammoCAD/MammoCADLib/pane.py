"""One mammogram in its slice view. All views lie at the same place in the scene, so each is confined to its own."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import slicer
import vtk

from breastcad.findings import Finding
from breastcad.image import Array, Point, Region
from breastcad.mammo.anatomy import Anatomy
from breastcad_slicer.panels.slices import jump_slice
from breastcad_slicer.scene import Node, points
from breastcad_slicer.scene.geometry import to_matrix, to_world
from breastcad_slicer.scene.measurer import Inputs
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.surfaces import remove_nodes
from MammoCADLib.hanging import Hanging
from MammoCADLib.lines import add_lines, anatomy_lines, evidence_lines, fill_lines
from MammoCADLib.logic import MammoChoices
from MammoCADLib.overlays import (
    ATTENTION_OPACITY,
    Marks,
    Number,
    add_attention,
    add_numbers,
    fill_attention,
    fill_numbers,
    number_of,
)

ORIENTATION = "Mammogram"


class Pane:
    def __init__(self, view_name: str, image: ReviewedImage, on_click_moved: Callable[[], None]) -> None:
        self.view_name, self.image = view_name, image
        self._view_id = f"vtkMRMLSliceNode{view_name}"
        self.numbers = Marks(partial(add_numbers, image.volume, self._view_id))
        self.evidence = Marks(partial(add_lines, image.volume, self._view_id, width_pixels=2))
        self.attention = Marks(partial(add_attention, image.volume))
        self.landmarks = Marks(partial(add_lines, image.volume, self._view_id, width_pixels=1))
        self.clicks: Node = None
        self._on_click_moved = on_click_moved
        self.anatomy: Anatomy | None = None
        self.hanging = Hanging.of(image.study, None)
        self.hung_from: object = None
        """The revision of the image that the last two were worked out from."""
        display = image.segmentation.node.GetDisplayNode()
        with slicer.util.NodeModify(display):
            display.SetViewNodeIDs([self._view_id])
            display.SetSliceIntersectionThickness(1)

    @property
    def logic(self) -> Node:
        """None until the layout has made the view, and when Slicer runs with no main window."""
        layout = slicer.app.layoutManager()
        widget = layout.sliceWidget(self.view_name) if layout else None
        return widget.sliceLogic() if widget else None

    @property
    def pixels(self) -> tuple[int, int]:
        return self.logic.GetSliceNode().GetDimensions()[:2]

    def hang(self, inputs: Inputs, anatomy: Anatomy | None) -> None:
        self.anatomy, self.hanging, self.hung_from = anatomy, Hanging.of(inputs.study, anatomy), inputs.revision
        self._remove_overlays()

    def show_image(self) -> bool:
        """Returns whether it was not there: loading any volume puts that one into every view."""
        composite, volume_id = self.logic.GetSliceCompositeNode(), self.image.volume.GetID()
        if composite.GetBackgroundVolumeID() == volume_id:
            return False
        with slicer.util.NodeModify(composite):
            composite.SetLinkedControl(False)
            composite.SetBackgroundVolumeID(volume_id)
            composite.SetLabelVolumeID(None)
        return True

    def fit(self, mm_per_pixel: float) -> None:
        node, study = self.logic.GetSliceNode(), self.image.study
        slicer.app.layoutManager().sliceWidget(self.view_name).sliceController().sliceOffsetSlider().setVisible(
            study.image.size[2] > 1
        )
        width_mm, height_mm = np.multiply(self.pixels, mm_per_pixel)
        plane = np.eye(4)
        plane[:3] = np.column_stack([self.hanging.axes, self.hanging.centre(width_mm)])
        with slicer.util.NodeModify(node):
            node.SetLayoutLabel(study.side or "?")
            node.GetSliceToRAS().DeepCopy(to_matrix(plane))
            _name_orientation(node, self.hanging.axes)
            node.SetXYZOrigin(0, 0, 0)
            node.SetFieldOfView(width_mm, height_mm, node.GetFieldOfView()[2])
            node.UpdateMatrices()
            node.JumpSliceByOffsetting(*to_world(self.image.volume, (0, 0, study.image.size[2] // 2)))

    def show_marks(self, findings: Sequence[Finding], chosen: Finding | None, choices: MammoChoices) -> None:
        """`chosen` is this view's finding of the chosen lesion."""
        volume = self.image.volume
        outlined = (each for each in findings if each.region.mask.size)
        numbers = [Number(number_of(it), it.region, bool(it.score and it.score.suspicious)) for it in outlined]
        self.numbers.show(numbers, partial(fill_numbers, volume, self.hanging.axes[:, 1]))
        strokes = chosen.evidence if chosen and choices.show_evidence else ()
        self.evidence.show(strokes, lambda node, strokes: fill_lines(volume, node, evidence_lines(strokes)))
        self.attention.show(chosen.attention if chosen and choices.show_attention else None, fill_attention)
        if self.logic:
            composite, heat = self.logic.GetSliceCompositeNode(), self.attention.shown
            composite.SetForegroundVolumeID(heat.GetID() if heat else None)
            composite.SetForegroundOpacity(ATTENTION_OPACITY)
        self._show_clicks({each.id for each in findings})

    def show_anatomy(self, shown: bool) -> None:
        def fill(node: Node, anatomy: Anatomy) -> None:
            fill_lines(self.image.volume, node, anatomy_lines(anatomy, self.image.study.image))

        self.landmarks.show(self.anatomy if shown else None, fill)

    def moved_clicks(self) -> dict[str, Point]:
        """Those that the user has dragged to another pixel, by key."""
        were, now = self._marked_clicks, points.read_points(self.clicks, self.image.volume) if self.clicks else {}
        return {key: pixel for key, pixel in now.items() if key in were and pixel != were[key]}

    def reveal(self, region: Region) -> None:
        """Go to its slice of a stack, and pan to it if it lies outside the view."""
        if self.logic and region.mask.size:
            x, y, z = region.centroid
            node, world = self.logic.GetSliceNode(), to_world(self.image.volume, (x, y, round(z)))
            jump_slice(node, world, margin=0)

    def remove(self) -> None:
        self._remove_overlays()
        remove_nodes(self.clicks)

    @property
    def _marked_clicks(self) -> dict[str, Point]:
        return {key: each.click for key, each in self.image.annotation.findings.items() if each.click}

    def _remove_overlays(self) -> None:
        for overlay in (self.numbers, self.evidence, self.attention, self.landmarks):
            overlay.remove()

    def _show_clicks(self, keys: set[str]) -> None:
        volume, clicks = self.image.volume, {key: it for key, it in self._marked_clicks.items() if key in keys}
        if clicks and self.clicks is None:
            self.clicks = points.add_point_list(volume, f"{volume.GetName()} clicks")
            self.clicks.GetDisplayNode().SetViewNodeIDs([self._view_id])
            self.clicks.AddObserver(self.clicks.PointEndInteractionEvent, lambda *_event: self._on_click_moved())
        if self.clicks is not None:
            points.write_points(self.clicks, volume, clicks)


def _name_orientation(slice_node: Node, axes: Array) -> None:
    """Slicer logs an error when it opens a scene with a view whose orientation has no name."""
    matrix = vtk.vtkMatrix3x3()
    matrix.DeepCopy(axes.ravel().tolist())
    if slice_node.HasSliceOrientationPreset(ORIENTATION):
        slice_node.RemoveSliceOrientationPreset(ORIENTATION)
    slice_node.AddSliceOrientationPreset(ORIENTATION, matrix)
