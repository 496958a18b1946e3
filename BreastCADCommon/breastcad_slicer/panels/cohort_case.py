"""One case of a cases table on screen, for a reader study or an edit of the truth."""

from collections.abc import Callable, Sequence
from functools import partial

from breastcad.findings import Request
from breastcad.image import Study
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.slices import jump_slices
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.points import add_point_list, write_points
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.surfaces import remove_nodes

CROSS_COLOUR = (1.0, 0.0, 1.0)
"""Magenta shows on a white lesion, and on CTLM's green."""

AddRequests = Callable[[Sequence[Request]], None]
"""`Controller.add_requests`, or a module's own that does more first."""


class ShownCase:
    def __init__(self, controller: AnyController, add_requests: AddRequests) -> None:
        self._controller, self._review, self._add_requests = controller, controller.review, add_requests
        self.images: list[ReviewedImage] = []
        self.crosses: list[Node] = []
        self._requests: Sequence[Request] = ()
        self._is_unpaired = False
        controller.analysed.connect(self._pair_views)

    @property
    def is_settled(self) -> bool:
        """Whether it is on screen, with all that has been asked for."""
        return bool(self.images) and self.images == self._review.images and not self._controller.task.busy

    def show(self, opened: Sequence[tuple[Study, Request]], name: str) -> None:
        """The images alone. `name` stands for those of their files, which often tell the label."""
        self._controller.show_studies([study for study, _request in opened], name)
        self.images, self._requests = list(self._review.images), [request for _study, request in opened]

    def point_out(self) -> None:
        """A cross where the table points, which says which lesion is meant and nothing about it."""
        for image, request in zip(self.images, self._requests, strict=True):
            if pixels := [*request.clicks, *(each.centroid for each in request.outlines if each.voxel_count)]:
                self.crosses.append(cross := add_point_list(image.volume, "Lesion to read"))
                write_points(cross, image.volume, {str(number): pixel for number, pixel in enumerate(pixels)})
                cross.SetLocked(True)
                cross.GetDisplayNode().SetSelectedColor(*CROSS_COLOUR)
                cross.GetDisplayNode().SetGlyphScale(3.0)
                self._controller.refresh(partial(self._place, cross, image))

    def _place(self, cross: Node, image: ReviewedImage) -> None:
        """Once the image has its views."""
        if cross in self.crosses:
            cross.GetDisplayNode().SetViewNodeIDs(image.segmentation.node.GetDisplayNode().GetViewNodeIDs())
            self._controller.refresh(partial(jump_slices, cross.GetNthControlPointPositionWorld(0)))

    def analyse(self) -> None:
        self._remove_crosses()
        self._is_unpaired = not any(request.searches for request in self._requests)
        self._add_requests(self._requests)

    def remove(self) -> None:
        images = self.images
        self.forget()
        if images:
            self._controller.set_volumes([])
            for image in images:
                image.remove()

    def forget(self) -> None:
        """Leave its images in the scene."""
        self._controller.task.cancel()
        self._remove_crosses()
        self.images, self._is_unpaired = [], False

    def _remove_crosses(self) -> None:
        remove_nodes(*self.crosses)
        self.crosses = []

    def _pair_views(self) -> None:
        """The table says that they show one lesion."""
        if self._is_unpaired and self.images == self._review.images:
            self._is_unpaired = False
            firsts = [key for image in self.images for key in [*image.annotation.findings][:1]]
            for key in firsts[1:]:
                self._review.pair(key, firsts[0])
