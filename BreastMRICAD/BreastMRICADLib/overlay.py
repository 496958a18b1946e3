"""The colour map over the slices: its choice, its key, and the work of making it."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.findings import LabelMap
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.task import Derived
from breastcad_slicer.panels.widgets import check_box, column, combo_box, label, row, swatch
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from BreastMRICADLib.kinetics_map import KineticsMap
from BreastMRICADLib.logic import MriChoices
from BreastMRICADLib.maps import MapSource, available_maps, map_source
from BreastMRICADLib.visit_views import logics_of

OPACITY = 0.5


class KineticsOverlay:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._review = controller.review
        self.maps: dict[ReviewedImage, KineticsMap] = {}
        self._derived = defaultdict[ReviewedImage, Derived](lambda: Derived(controller.side_task, _("Mapping")))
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
        controller.released.connect(partial(self._keep_only, ()))

    def _show(self) -> None:
        review, choices = self._review, self._review.state.choices
        available = {kind for image in review.images for kind in available_maps(review, image)}
        self.widget.visible = bool(available)
        for place in range(self.kind.count):
            self.kind.model().item(place).setEnabled(self.kind.itemData(place) in available)
        self.kind.currentIndex = self.kind.findData(choices.mapped)
        self.shown.checked = choices.kinetics_map and choices.mapped in available
        sources = {image: source for image in review.images if (source := map_source(review, image))}
        self._keep_only(sources)
        for image, source in sources.items():
            self._derived[image].update(source.made_from, source.make, partial(self._draw, image, source))
        # The findings' own key is the line of their shares.
        self.key.visible = bool(self.maps) and choices.mapped != "findings"
        for image, drawn in self.maps.items():
            for composite in (logic.GetSliceCompositeNode() for logic in logics_of(review, image)):
                if composite.GetLabelVolumeID() != drawn.node.GetID():
                    composite.SetLabelVolumeID(drawn.node.GetID())
                    composite.SetLabelOpacity(OPACITY)

    def _draw(self, image: ReviewedImage, source: MapSource, label_map: LabelMap) -> None:
        self.maps[image] = self.maps.get(image) or KineticsMap(slicer.mrmlScene)
        self.maps[image].show(label_map, source.grid)
        entries = (f"{swatch(colour)}&nbsp;{name.replace(' ', '&nbsp;')}" for name, colour in label_map.colours.items())
        self.key.text = " ".join(entries)

    def _keep_only(self, images: Collection[ReviewedImage]) -> None:
        for image in self._derived.keys() - images:
            self._derived.pop(image).forget()
        for image in self.maps.keys() - images:
            self.maps.pop(image).release()
