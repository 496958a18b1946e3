"""The mouse in the views: a click chooses or adds a finding, and a stroke goes to the finding that it starts at."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import qt
import slicer
import vtk
from slicer.i18n import tr as _

from breastcad.findings import Request
from breastcad.image import Array, Point
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.panels.three_d import view_widget
from breastcad_slicer.panels.widgets import Widget, button
from breastcad_slicer.scene import Node, jobs
from breastcad_slicer.scene.geometry import nearest_pixel
from breastcad_slicer.scene.picking import first_hit
from breastcad_slicer.scene.reviewed_image import ReviewedImage

DRAG_PIXELS = 4
AHEAD_OF_THE_EDITOR = 2.0
"""It and the markups keep the events that they handle to themselves."""


class Pointer:
    """A slice view stands for the image whose outlines may be shown in it. Drags and markups are left to Slicer."""

    def __init__(
        self,
        controller: AnyController,
        editor: OutlineEditor,
        *,
        strokes_choose: bool = True,
        pickable: Callable[[], Sequence[Iterable[str]]] | None = None,
    ) -> None:
        """`pickable` gives the findings that a click in the 3D view may choose, in groups that are tried in turn."""
        self._controller, self._review, self._editor = controller, controller.review, editor
        self._strokes_choose = strokes_choose
        self._pickable = pickable or (lambda: [self._review.findings])
        self._watchers = [
            Watcher(slot, [event], AHEAD_OF_THE_EDITOR)
            for event, slot in (
                (vtk.vtkCommand.EnterEvent, self._entered),
                (vtk.vtkCommand.LeftButtonPressEvent, self._pressed),
                (vtk.vtkCommand.LeftButtonReleaseEvent, self._released),
            )
        ]
        self._slice_widgets: dict[Node, Widget] = {}
        """By their interactors."""
        self._pressed_at: tuple[int, int] | None = None
        self._shows_cross = False
        tip = _("Press this, and then click a lesion that was missed.")
        self.add_button = button(_("Add by click"), tip, controller.action(editor.put_down), checkable=True)
        controller.updated.connect(self._show)
        controller.exited.connect(self._stop)

    def _show(self) -> None:
        self.add_button.enabled = self._controller.is_ready and not self._review.unaided
        self.add_button.checked &= self.add_button.enabled and not self._editor.effect_name
        layout = slicer.app.layoutManager()
        # A layout makes its views when it is first shown.
        widgets = [layout.sliceWidget(name) for name in layout.sliceViewNames()] if layout else []
        self._slice_widgets = {widget.sliceView().interactor(): widget for widget in widgets}
        three_d = [widget.threeDView().interactor()] if (widget := view_widget()) is not None else []
        for watcher in self._watchers:
            watcher.watch(*self._slice_widgets, *three_d)
        self._show_cross(self.add_button.checked)

    def _stop(self) -> None:
        self.add_button.checked = False
        self._show_cross(False)
        for watcher in self._watchers:
            watcher.watch()

    def _show_cross(self, shown: bool) -> None:
        if shown != self._shows_cross:
            self._shows_cross, cursor = shown, qt.QCursor(qt.Qt.CrossCursor) if shown else qt.QCursor()
            for view in (widget.sliceView() for widget in self._slice_widgets.values()):
                view.setDefaultViewCursor(cursor)
                if not self._editor.effect_name:
                    view.setViewCursor(cursor)

    def _image_in(self, interactor: Node) -> ReviewedImage | None:
        """None for the 3D view."""
        if interactor not in self._slice_widgets:
            return None
        view_id = self._slice_widgets[interactor].mrmlSliceNode().GetID()
        images = (image for image in self._review.images if image.is_in_scene)
        return next((it for it in images if it.segmentation.node.GetDisplayNode().IsDisplayableInView(view_id)), None)

    def _entered(self, interactor: Node) -> None:
        if image := self._image_in(interactor):
            self._editor.follow(image)

    def _pressed(self, interactor: Node) -> None:
        interaction = slicer.app.applicationLogic().GetInteractionNode()
        on_markup = any(it.HasActiveComponent() for it in slicer.util.getNodesByClass("vtkMRMLMarkupsDisplayNode"))
        is_viewing = interaction.GetCurrentInteractionMode() == interaction.ViewTransform
        is_ours = is_viewing and not on_markup and not self._editor.effect_name
        self._pressed_at = interactor.GetEventPosition() if is_ours else None
        if self._strokes_choose and self._editor.is_on_findings and (image := self._image_in(interactor)):
            if key := image.key_for_stroke(self._pixel(interactor, image), self._review.selected):
                self._review.select(key)
                self._editor.follow(image)
            self._controller.refresh_soon()

    def _released(self, interactor: Node) -> None:
        start, self._pressed_at = self._pressed_at, None
        if start is None or np.abs(np.subtract(interactor.GetEventPosition(), start)).max() > DRAG_PIXELS:
            return
        if interactor not in self._slice_widgets:
            self._choose_in_three_d(interactor)
        elif not self._review.unaided and (image := self._image_in(interactor)):
            self._controller.action(lambda: self._choose_or_add(image, self._pixel(interactor, image)))()

    def _pixel(self, interactor: Node, image: ReviewedImage) -> Point:
        to_world = self._slice_widgets[interactor].mrmlSliceNode().GetXYToRAS()
        return nearest_pixel(image.volume, to_world.MultiplyPoint((*interactor.GetEventPosition(), 0.0, 1.0))[:3])

    def _choose_or_add(self, image: ReviewedImage, pixel: Point) -> None:
        if key := image.key_at(pixel):
            self._review.select(key)
        elif self.add_button.checked and (key := image.key_at(pixel, image.annotation.dismissed)):
            self._review.restore(key)
            self._review.select(key)
        elif self.add_button.checked:
            self._controller.run(partial(jobs.adding, self._review, {image: Request(clicks=(pixel,))}))

    def _choose_in_three_d(self, interactor: Node) -> None:
        near, far = (_world(interactor, depth) for depth in (0, 1))
        for keys in map(set, self._pickable()):
            for image in self._review.images:
                regions = {key: each.region for key, each in image.annotation.findings.items() if key in keys}
                if key := first_hit(image.study.image, regions, near, (far - near) / np.linalg.norm(far - near)):
                    self._controller.action(partial(self._controller.choose, key))()
                    return


def _world(interactor: Node, depth: float) -> Array:
    renderer = interactor.GetRenderWindow().GetRenderers().GetFirstRenderer()
    renderer.SetDisplayPoint(*interactor.GetEventPosition(), depth)
    renderer.DisplayToWorld()
    return np.array(renderer.GetWorldPoint()[:3])
