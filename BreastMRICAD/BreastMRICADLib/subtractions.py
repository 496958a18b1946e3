"""Each visit's subtraction, made in the background once it is to be shown."""

from functools import partial

from slicer.i18n import tr as _

from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.task import Derived
from BreastMRICADLib.logic import Analysed, DceVolume, MriChoices


class Subtractions:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._review = controller.review
        self._making = Derived(controller.side_task, _("Subtracting"))
        controller.updated.connect(self._update)
        controller.released.connect(self._making.forget)

    def _update(self) -> None:
        """One visit at a time, since a refresh follows each."""
        for image in self._review.images if self._review.state.choices.shown == "subtraction" else ():
            dce, analysed = DceVolume(image.volume), Analysed.of(image)
            if analysed.phases.pre is not None and not dce.has_subtraction_of(analysed):
                self._making.update(analysed.revision, analysed.subtracted, partial(dce.keep_subtraction, analysed))
                return
        self._making.forget()
