"""The colour map over the slices: its choice, its key, and the work of making it."""

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.findings import LabelMap
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.slices import slice_logics
from breastcad_slicer.panels.widgets import check_box, column, combo_box, label, row, swatch
from breastcad_slicer.scene.job import AnyJob, Job
from BreastMRICADLib.kinetics_map import KineticsMap
from BreastMRICADLib.logic import MriChoices
from BreastMRICADLib.maps import MapSource, available_maps, map_source

OPACITY = 0.5


class Overlay:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self.map: KineticsMap | None = None
        self._made_from: object = None
        act, update = controller.action, controller.state.update
        tip = _("Colour the slices by their kinetics.")
        self.shown = check_box(_("Map:"), tip, act(lambda: update(kinetics_map=self.shown.checked)))
        titles = {
            "findings": _("Curve types of the findings"),
            "ftv": _("Functional tumour volume"),
            "curve": _("Curve types of the whole breast"),
            "pe": _("PE of the whole breast, %"),
            "ser": _("SER of the whole breast"),
        }
        tip = _("The maps of the whole breast colour what passes the PE threshold of the functional tumour volume.")
        self.kind = combo_box(titles, tip, act(lambda: update(mapped=self.kind.currentData, kinetics_map=True)))
        self.key = label()
        self.key.textFormat = qt.Qt.RichText
        self.widget = column(row(self.shown, self.kind, stretch=1), self.key)
        controller.updated.connect(self._show)
        controller.released.connect(self._release)

    def _show(self) -> None:
        choices, available = self._review.state.choices, available_maps(self._review)
        self.widget.visible = bool(available)
        for place in range(self.kind.count):
            self.kind.model().item(place).setEnabled(self.kind.itemData(place) in available)
        self.kind.currentIndex = self.kind.findData(choices.mapped)
        self.shown.checked = choices.kinetics_map and choices.mapped in available
        source = map_source(self._review)
        if source is None:
            self._release()
        elif source.made_from != self._made_from and not source.is_slow:
            self._draw(source, source.make())
        elif source.made_from != self._made_from and not self._controller.task.busy:
            self._controller.task.enqueue(self._job)
        for composite in (logic.GetSliceCompositeNode() for logic in slice_logics()):
            if self.map and composite.GetLabelVolumeID() != self.map.node.GetID():
                composite.SetLabelVolumeID(self.map.node.GetID())
                composite.SetLabelOpacity(OPACITY)

    def _job(self) -> AnyJob | None:
        if (source := map_source(self._review)) is None:
            return None
        return Job(
            _("Mapping"), lambda _progress: source.make(), lambda made: self._draw(source, made), cancellable=False
        )

    def _draw(self, source: MapSource, label_map: LabelMap) -> None:
        self.map = self.map or KineticsMap(slicer.mrmlScene)
        self.map.show(label_map, source.grid)
        self._made_from = source.made_from
        entries = (f"{swatch(colour)}&nbsp;{name.replace(' ', '&nbsp;')}" for name, colour in label_map.colours.items())
        self.key.text = " ".join(entries)
        # The findings' own key is the line of their shares.
        self.key.visible = self._review.state.choices.mapped != "findings"

    def _release(self) -> None:
        if self.map is not None:
            self.map.release()
        self.map = self._made_from = None
        self.key.hide()
