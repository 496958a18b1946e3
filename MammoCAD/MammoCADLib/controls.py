"""MammoCAD's own controls: the examination's views, the evidence, and the settings."""

from functools import partial

import qt
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.mammo.settings import SIGMA_RANGE_MM, T_RANGE
from breastcad.report.palette import MARGIN_RAMP, SPICULE
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.spacing import SpacingField
from breastcad_slicer.panels.study_chooser import StudyChooser
from breastcad_slicer.panels.widgets import Slider, button, check_box, column, combo_box, form, label, row, swatch
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.volumes import phase_volumes
from MammoCADLib.listing import outline_again
from MammoCADLib.logic import MammoChoices

FIRST_SIGMA_MM = 9.0
FIRST_T = 0.25


class ViewRow:
    def __init__(self, controller: Controller[MammoChoices], place: int) -> None:
        def remove() -> None:
            controller.set_volumes([each for other, each in enumerate(controller.state.volumes) if other != place])

        self.name, self.spacing = label(), SpacingField(controller, axes=2)
        self.spacing.field.setFixedWidth(self.spacing.field.fontMetrics().horizontalAdvance("0.0000000"))
        tip = _("Take this view out of the examination. It stays in the scene.")
        self.remove_button = button(_("Remove"), tip, controller.action(remove))
        self.widget = row(self.name, self.spacing.field, self.remove_button, stretch=0)


class ViewRows:
    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller = controller
        self.chooser = StudyChooser(controller, self._add)
        self.rows: list[ViewRow] = []
        self.widget = column(form((_("Add a view:"), self.chooser.widget)))
        controller.updated.connect(self._show)

    def _show(self) -> None:
        volumes = self._controller.state.volumes
        for place in range(len(self.rows), len(volumes)):
            self.rows.append(ViewRow(self._controller, place))
            self.widget.layout().addWidget(self.rows[-1].widget)
        for place, each in enumerate(self.rows):
            each.widget.visible = place < len(volumes)
        for each, volume in zip(self.rows, volumes, strict=False):
            each.name.text = volume.GetName()
            each.spacing.show(volume)

    def _add(self, volume: Node) -> None:
        if volume is not None and (count := len(phase_volumes(volume))) > 1:
            raise InputError(f'"{volume.GetName()}" has {count} phases; choose a single mammogram.')
        self._controller.set_volumes([*self._controller.state.volumes, *filter(None, [volume])])


class EvidenceRow:
    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._review, tip = controller.review, _("Draw the chosen lesion's spicules and margin on the images.")
        self.box = check_box(
            _("Show"), tip, controller.action(lambda: controller.state.update(show_evidence=self.box.checked))
        )
        text = _("{spicule} spicules, margin {blurred} blurred {sharp} sharp")
        key = label(text.format(spicule=swatch(SPICULE), blurred=swatch(MARGIN_RAMP[0]), sharp=swatch(MARGIN_RAMP[-1])))
        key.textFormat = qt.Qt.RichText
        self.widget = row(self.box, key, stretch=1)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        self.widget.visible = bool(self._review.current and self._review.current.evidence)
        self.box.checked = self._review.state.choices.show_evidence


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
