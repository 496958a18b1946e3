"""MammoCAD's own settings."""

from collections.abc import Callable

import ctk
import qt
from slicer.i18n import tr as _

from breastcad.mammo.settings import SIGMA_RANGE_MM, T_RANGE
from breastcad.report.palette import MARGIN_RAMP, SPICULE
from breastcad_slicer.panels.panel import Panel
from breastcad_slicer.panels.widgets import Widget, label, row, swatch
from MammoCADLib.logic import MammoChoices

FIRST_SIGMA_MM = 9.0
FIRST_T = 0.25


class MammoSettingsRows:
    def __init__(self, panel: Panel[MammoChoices], redo_outline: Callable[[], None]) -> None:
        self._state = panel.state
        self._redo_outline = redo_outline
        self.fusion = qt.QComboBox()
        for name, title in (("mean", _("Mean")), ("minimum", _("Minimum")), ("maximum", _("Maximum"))):
            self.fusion.addItem(title, name)
        self.fusion.toolTip = _("How the scores of a lesion's two views become one.")
        self.fusion.connect("activated(int)", panel.action(lambda: self._state.update(fusion=self.fusion.currentData)))
        self.by_hand = qt.QCheckBox(_("Outline by region growing, with:"))
        self.by_hand.toolTip = _("Redoes the chosen outline, and serves for the next clicks.")
        self.sigma = _slider(
            SIGMA_RANGE_MM, FIRST_SIGMA_MM, 0.5, _("The width of the Gaussian that dims the surroundings.")
        )
        self.sigma.suffix = _(" mm")
        self.t = _slider(
            T_RANGE, FIRST_T, 0.01, _("How much darker a pixel may be, as a share of the mass's contrast.")
        )
        self.by_hand.connect("clicked()", panel.action(self._outliner_changed))
        for slider in (self.sigma, self.t):
            slider.connect("valueChanged(double)", panel.action(self._outliner_changed))
        form = panel.settings.layout()
        form.addRow(_("Fuse views by:"), self.fusion)
        form.addRow(self.by_hand)
        form.addRow(_("Sigma:"), self.sigma)
        form.addRow(_("t:"), self.t)

        self.evidence = qt.QCheckBox(_("Show"))
        self.evidence.toolTip = _("Draw the chosen lesion's spicules and margin on the images.")
        self.evidence.connect(
            "clicked()", panel.action(lambda: self._state.update(show_evidence=self.evidence.checked))
        )
        text = _("{spicule} spicules, margin {blurred} blurred {sharp} sharp")
        key = label(text.format(spicule=swatch(SPICULE), blurred=swatch(MARGIN_RAMP[0]), sharp=swatch(MARGIN_RAMP[-1])))
        key.textFormat = qt.Qt.RichText
        panel.results.reasons.layout().insertWidget(2, row(self.evidence, key, stretch=1))

    def show(self, choices: MammoChoices) -> None:
        self.fusion.currentIndex = self.fusion.findData(choices.fusion)
        self.evidence.checked = choices.show_evidence
        self.by_hand.checked = choices.sigma_mm is not None
        for slider, value in ((self.sigma, choices.sigma_mm), (self.t, choices.t)):
            slider.enabled = value is not None
            if value is not None:
                was_blocked = slider.blockSignals(True)
                slider.value = value
                slider.blockSignals(was_blocked)

    def _outliner_changed(self) -> None:
        by_hand = self.by_hand.checked
        self._state.update(sigma_mm=self.sigma.value if by_hand else None, t=self.t.value if by_hand else None)
        self._redo_outline()


def _slider(limits: tuple[float, float], value: float, step: float, tip: str) -> Widget:
    slider = ctk.ctkSliderWidget()
    slider.decimals = 2 if step < 0.1 else 1
    slider.minimum, slider.maximum = limits
    slider.singleStep = step
    slider.value = value
    slider.tracking = False
    slider.toolTip = tip
    return slider
