"""Changes to a study's phases, after which motion is corrected again if it was, and the study is analysed again."""

from collections.abc import Callable, Sequence
from functools import partial

from slicer.i18n import tr as _

from breastcad.findings import Request
from breastcad.image import Study
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.widgets import Action
from BreastMRICADLib.logic import DceVolume, MriChoices


class PhaseChanges:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller = controller

    @property
    def dce(self) -> DceVolume | None:
        return next(map(DceVolume, self._controller.state.volumes), None)

    def change(self, change: Callable[[DceVolume], None]) -> None:
        if dce := self.dce:
            was_corrected = dce.corrected is not None
            change(dce)
            if was_corrected and dce.corrected is None:
                self._correct_motion(dce, self._controller.analyse_again)
            else:
                self._controller.analyse_again()
            self._controller.arrange()

    def set_motion_correction(self, wanted: bool) -> None:
        if (dce := self.dce) and wanted:
            self._correct_motion(dce, self._controller.analyse_again)
        elif dce:
            dce.drop_corrected()
            self._controller.analyse_again()

    def add_requests(self, requests: Sequence[Request]) -> None:
        """As the controller's, with the phases and the motion correction that the case asks for."""
        (request,), dce, add = requests, self.dce, partial(self._controller.add_requests, requests)
        if dce and request.phases is not None:
            dce.set_phases(request.phases)
            self._controller.arrange()
        if dce and request.correct_motion and len(dce.study.phases) > 1:
            self._correct_motion(dce, add)
        else:
            add()

    def _correct_motion(self, dce: DceVolume, then: Action) -> None:
        def done(study: Study) -> None:
            if dce.volume in self._controller.state.volumes and dce.revision == revision:
                dce.keep_corrected(study)
                then()

        revision = dce.revision
        self._controller.task.start(_("Correcting motion"), dce.motion_work(), done)
