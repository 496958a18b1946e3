"""A patient's visits side by side, oldest on the left. Scrolling, panning or zooming one takes the others along."""

from functools import partial

import numpy as np
import slicer

from breastcad.image import Array, as_point
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.layouts import add_slice_view, set_layout
from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.panels.slices import slice_logics
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import to_array, to_world, transformed
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from BreastMRICADLib import layouts
from BreastMRICADLib.ftv_boxes import COUNTED, OMITTED, boxes_of
from BreastMRICADLib.logic import DceVolume, MriChoices
from BreastMRICADLib.views import main_view
from BreastMRICADLib.visit_links import VisitLinks
from BreastMRICADLib.visits import visit_number

ORIENTATIONS = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}
LESION_FIELD_MM = 170.0


def logics_of(review: Review[MriChoices], image: ReviewedImage) -> list[Node]:
    """Of the slice views that show it. A visit has none until the layout has made its view."""
    if len(review.images) == 1:
        return slice_logics()
    layout = slicer.app.layoutManager()
    widget = layout and layout.sliceWidget(layouts.visit_view(visit_number(review, image)))
    return [widget.sliceLogic()] if widget else []


class VisitViews:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self.links = VisitLinks(controller)
        self._logics: list[Node] = []
        """In the order of the review's images."""
        self._watcher = Watcher(self._moved)
        self._backgrounds: dict[int, Node] = {}
        self._frames: list[Array] = []
        """Each view's as last seen, which tells a move from any other change. Empty while we move them."""
        self._fitted_to: object = None
        self._was_linked = False
        controller.drive(self)
        controller.analysed.connect(partial(controller.refresh, self.reveal))

    def show(self) -> None:
        """The visits may lie at one place in the scene, so what is drawn on each is confined to its view."""
        images = self._review.images
        if len(images) != len(self._logics):
            self.release()
        for image in images:
            view_ids = [f"vtkMRMLSliceNode{layouts.visit_view(visit_number(self._review, image))}"] * (len(images) > 1)
            for node in (image.segmentation.node, *boxes_of(image.volume, COUNTED, OMITTED)):
                if list(node.GetDisplayNode().GetViewNodeIDs()) != view_ids:
                    node.GetDisplayNode().SetViewNodeIDs(view_ids)
        for place, logic in enumerate(self._logics):
            background = DceVolume(images[place].volume).shown_node(self._review.state.choices.shown)
            if background is not self._backgrounds.get(place):
                logic.GetSliceCompositeNode().SetBackgroundVolumeID(background.GetID())
                self._backgrounds[place] = background
        was_linked, self._was_linked = self._was_linked, self.links.is_ready
        if self._was_linked and not was_linked:
            self.reveal()

    def arrange(self) -> None:
        if (count := len(self._review.images)) > 1:
            views = (partial(add_slice_view, layouts.visit_view(number)) for number in range(1, count + 1))
            self._controller.pacer.insert(*views, partial(set_layout, layouts.visits_layout(count)))
            self._controller.refresh(self._fill)

    def _fill(self) -> None:
        images = self._review.images
        if len(images) < 2 or not all(logics_of(self._review, image) for image in images):
            return
        fitted_to = self._fitted_to
        self.release()
        self._logics = [logic for image in images for logic in logics_of(self._review, image)]
        self.show()
        self._fitted_to = [image.study.image.affine.tobytes() for image in images]
        for image, logic in zip(images, self._logics, strict=True):
            node = logic.GetSliceNode()
            logic.GetSliceCompositeNode().SetLinkedControl(False)
            if self._fitted_to != fitted_to:
                node.SetOrientation(ORIENTATIONS[main_view(images[0].study.image)])
                node.RotateToVolumePlane(image.volume, False)
                logic.FitSliceToBackground()
                logic.SnapSliceOffsetToIJK()
        self._watcher.watch(*(logic.GetSliceNode() for logic in self._logics))
        self._note_frames()
        self._controller.refresh(self.reveal)

    def reveal(self) -> None:
        """Each view goes to its own outline of the lesion, or else to where the lesion would be."""
        review, finding = self._review, self._review.current
        if not self._logics or finding is None or not finding.region.mask.size:
            return
        self._frames = []
        leader = review.images.index(review.image_of(finding.id))
        for place, image in enumerate(review.images):
            regions = (
                each.region for each in image.annotation.findings.values() if each.lesion_id == finding.lesion_id
            )
            if region := next((each for each in regions if each.mask.size), None):
                self._centre(place, np.array(to_world(image.volume, region.centroid)), LESION_FIELD_MM)
            elif self.links.is_ready:
                world = np.array(to_world(review.images[leader].volume, finding.region.centroid))
                self._centre(place, self.links.carried(leader, place, world), LESION_FIELD_MM)
        self._note_frames()

    def _moved(self, node: Node) -> None:
        leader = [logic.GetSliceNode() for logic in self._logics].index(node)
        if not self._frames or not self.links.is_ready or np.allclose(frame := _frame(node), self._frames[leader]):
            return
        self._frames = []
        for place, logic in enumerate(self._logics):
            if place != leader:
                if node.GetOrientation() in ORIENTATIONS.values():
                    logic.GetSliceNode().SetOrientation(node.GetOrientation())
                self._centre(place, self.links.carried(leader, place, frame[:3]), frame[3])
        self._note_frames()

    def _centre(self, place: int, world: Array, width_mm: float) -> None:
        node = self._logics[place].GetSliceNode()
        width, height, depth = node.GetFieldOfView()
        node.SetFieldOfView(width_mm, height * width_mm / width, depth)
        node.SetXYZOrigin(0, 0, 0)
        node.JumpSliceByCentering(*as_point(world))
        self._logics[place].SnapSliceOffsetToIJK()

    def _note_frames(self) -> None:
        self._frames = [_frame(logic.GetSliceNode()) for logic in self._logics]

    def release(self) -> None:
        self._watcher.watch()
        self._logics, self._frames, self._backgrounds, self._fitted_to = [], [], {}, None


def _frame(node: Node) -> Array:
    """A slice view's centre, its width and its normal."""
    plane = to_array(node.GetSliceToRAS())
    return np.array([*transformed(plane, node.GetXYZOrigin()), node.GetFieldOfView()[0], *plane[:3, 2]])
