"""MammoCAD's own settings: how views are fused, and the paper's region growing."""

from functools import partial

from slicer.i18n import tr as _

from breastcad.mammo.settings import SIGMA_RANGE_MM, T_RANGE
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.widgets import Slider, check_box, combo_box, form
from MammoCADLib.listing import outline_again
from MammoCADLib.logic import MammoChoices

FIRST_SIGMA_MM = 9.0
FIRST_T = 0.25


class SettingsRows:
    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._state, changed = controller.state, controller.action(partial(self._segmenter_changed, controller))
        self.fusion = combo_box(
            {"mean": _("Mean"), "minimum": _("Minimum"), "maximum": _("Maximum")},
            _("How the scores of a lesion's views become one."),
            controller.action(lambda: self._state.update(fusion=self.fusion.currentData)),
        )
        tip = _("Redoes the chosen outline, and serves for the next clicks.")
        self.by_hand = check_box(_("Outline by region growing, with:"), tip, changed)
        self.sigma = Slider(SIGMA_RANGE_MM, 0.5, _("The width of the Gaussian that dims the surroundings."), changed)
        self.t = Slider(T_RANGE, 0.01, _("How much darker a pixel may be, as a share of the mass's contrast."), changed)
        self.sigma.widget.suffix = _(" mm")
        self.sigma.widget.tracking = self.t.widget.tracking = False
        sliders = ((_("Sigma:"), self.sigma.widget), (_("t:"), self.t.widget))
        self.widget = form((_("Fuse views by:"), self.fusion), self.by_hand, *sliders)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        choices = self._state.choices
        self.fusion.currentIndex = self.fusion.findData(choices.fusion)
        self.by_hand.checked = self.sigma.widget.enabled = self.t.widget.enabled = choices.sigma_mm is not None
        self.sigma.show(choices.sigma_mm or FIRST_SIGMA_MM)
        self.t.show(choices.t or FIRST_T)

    def _segmenter_changed(self, controller: Controller[MammoChoices]) -> None:
        by_hand = self.by_hand.checked
        self._state.update(sigma_mm=self.sigma.value if by_hand else None, t=self.t.value if by_hand else None)
        outline_again(controller)
