"""Changes to a study's phases, after which it is analysed again."""

from collections.abc import Callable, Sequence

from breastcad.findings import Request
from breastcad_slicer.panels.controller import Controller
from BreastMRICADLib.logic import DceVolume, MriChoices


class PhaseChanges:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller = controller

    @property
    def dce(self) -> DceVolume | None:
        """That of the chosen finding's visit."""
        image = self._controller.review.chosen_image
        return DceVolume(image.volume) if image else None

    def change(self, change: Callable[[DceVolume], None]) -> None:
        if dce := self.dce:
            change(dce)
            self._controller.analyse_again()
            self._controller.arrange()

    def add_requests(self, requests: Sequence[Request]) -> None:
        """As the controller's, with the phases and the motion correction that the case asks for."""
        for image, request in zip(self._controller.review.images, requests, strict=True):
            dce = DceVolume(image.volume)
            dce.set_motion_correction(request.correct_motion)
            if request.phases is not None:
                dce.set_phases(request.phases)
        self._controller.arrange()
        self._controller.add_requests(requests)
