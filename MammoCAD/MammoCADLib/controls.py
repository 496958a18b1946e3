"""MammoCAD's own settings, and the row that scores a segment drawn elsewhere."""

from collections.abc import Callable
from typing import Any

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.mammo.settings import SIGMA_RANGE_MM, T_RANGE
from breastcad.report.palette import MARGIN_RAMP, SPICULE
from breastcad_slicer.panels.panel import Panel
from breastcad_slicer.panels.widgets import Widget, button, folded_section, label, row, swatch
from breastcad_slicer.scene import Node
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

        self.evidence = qt.QCheckBox(_("Evidence:"))
        self.evidence.toolTip = _("Draw the chosen lesion's spicules and margin on the images.")
        self.evidence.connect(
            "clicked()", panel.action(lambda: self._state.update(show_evidence=self.evidence.checked))
        )
        text = _("{spicule} spicules, {blurred} blurred to {sharp} sharp margin")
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


class ExistingSegment:
    def __init__(self, panel: Panel[Any], score: Callable[[Node, str], None]) -> None:
        self._score = score
        self.selector = slicer.qMRMLSegmentSelectorWidget()
        self.selector.noneEnabled = True
        self.selector.setMRMLScene(slicer.mrmlScene)
        tip = _("Add a copy of this segment as a finding. The segment itself is not changed.")
        self.button = button(_("Score this segment"), tip, panel.action(self._pressed))
        self.widget = folded_section(_("Score an existing segment"))
        self.widget.layout().addRow(self.selector)
        self.widget.layout().addRow(self.button)

    def _pressed(self) -> None:
        if self.selector.currentNode() is None or not self.selector.currentSegmentID():
            raise InputError(_("Choose a segmentation and one of its segments first."))
        self._score(self.selector.currentNode(), self.selector.currentSegmentID())


def _slider(limits: tuple[float, float], value: float, step: float, tip: str) -> Widget:
    slider = ctk.ctkSliderWidget()
    slider.decimals = 2 if step < 0.1 else 1
    slider.minimum, slider.maximum = limits
    slider.singleStep = step
    slider.value = value
    slider.tracking = False
    slider.toolTip = tip
    return slider
