"""What the reader looks at: which views are hung, which marks are shown, and what is drawn on the chosen lesion."""

from functools import partial

import qt
from slicer.i18n import tr as _

from breastcad.report.palette import MARGIN_RAMP, NOT_SUSPICIOUS, SPICULE, SUSPICIOUS
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.widgets import Slider, Widget, check_box, form, row, shortcut, swatch
from MammoCADLib.logic import MammoChoices, set_least_confidence


class HangingRow:
    """One click enlarges a pair of views."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller, self._review = controller, controller.review
        titles = {"": _("All"), "CC": _("CC"), "MLO": _("MLO"), "R": _("Right"), "L": _("Left")}
        self.buttons = {name: self._button(name, title) for name, title in titles.items()}
        self.widget = row(*self.buttons.values())
        controller.updated.connect(self._show)

    def _button(self, name: str, title: str) -> Widget:
        button = qt.QToolButton()
        button.text, button.checkable = title, True
        button.setSizePolicy(qt.QSizePolicy.Expanding, qt.QSizePolicy.Fixed)
        button.toolTip = _("Hang only these views. Double-click one view to enlarge it alone.")
        button.connect("clicked()", self._controller.action(partial(self._enlarge, name)))
        return button

    def _enlarge(self, name: str) -> None:
        self._controller.state.update(enlarged=name)
        self._controller.arrange()

    def _show(self) -> None:
        studies = [image.study for image in self._review.images]
        counts = {name: sum(name in (each.side, each.view) for each in studies) for name in self.buttons}
        useful = {name for name, count in counts.items() if 0 < count < len(studies)}
        for name, button in self.buttons.items():
            button.visible = name in useful or not name
            button.checked = name == self._controller.state.choices.enlarged
        self.widget.visible = bool(useful)


class Thresholds:
    """The confidence in `widget`, and the score's threshold in `settings`."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._review = review = controller.review
        tip = _("Show only the marks that the search is at least this sure of. Exports hold them all.")
        self.confidence: Slider = Slider(
            (0, 0.99), 0.01, tip, controller.action(lambda: set_least_confidence(review, self.confidence.value))
        )
        tip = _("A confident finding that scores at least this is suspicious, and red.")
        self.score: Slider = Slider(
            (0.01, 0.99), 0.01, tip, controller.action(lambda: review.state.update(threshold=self.score.value))
        )
        self.widget = form((_("Least confidence:"), self.confidence.widget))
        self.settings = form((_("Suspicious from:"), self.score.widget))
        controller.updated.connect(self._show)

    def reset(self) -> None:
        self._review.state.update(threshold=None)

    def _show(self) -> None:
        self.widget.visible = any(each.origin == "search" for each in self._review.findings.values())
        self.confidence.show(self._review.state.choices.least_confidence)
        self.score.show(self._review.model.threshold)


class OverlayRow:
    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._review, changed = controller.review, controller.action(self._changed)
        tip = _("<p>{0} Spicules, and the margin from {1} blurred to {2} sharp.</p>")
        self.evidence = check_box(_("Evidence"), tip.format(*map(swatch, (SPICULE, *MARGIN_RAMP[::2]))), changed)
        tip = _("<p>Where the network looked: {0} towards malignant, {1} towards benign.</p>")
        self.attention = check_box(_("Attention"), tip.format(swatch(SUSPICIOUS), swatch(NOT_SUSPICIOUS)), changed)
        self.anatomy = check_box(_("Anatomy"), _("The breast without its muscle, and the nipple."), changed)
        tip = _("Read without any of MammoCAD's marks or scores. The key is H.")
        self.hide_marks = check_box(_("Hide marks"), tip, controller.action(self._hide_marks))
        self.widget = row(self.hide_marks, self.evidence, self.attention, self.anatomy)
        shortcut(self.widget, "H", self.hide_marks.click)
        controller.updated.connect(self._show)

    def _hide_marks(self) -> None:
        self._review.unaided = self.hide_marks.checked

    def _changed(self) -> None:
        self._review.state.update(
            show_evidence=self.evidence.checked,
            show_attention=self.attention.checked,
            show_anatomy=self.anatomy.checked,
        )

    def _show(self) -> None:
        choices, finding = self._review.state.choices, self._review.current
        self.widget.visible = bool(self._review.images)
        self.hide_marks.checked = self._review.unaided
        self.evidence.checked, self.evidence.enabled = choices.show_evidence, bool(finding and finding.evidence)
        self.attention.checked, self.attention.enabled = choices.show_attention, bool(finding and finding.attention)
        self.anatomy.checked, self.anatomy.enabled = choices.show_anatomy, not self._review.unaided
