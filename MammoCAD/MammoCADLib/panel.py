"""MammoCAD's panel."""

from collections.abc import Sequence
from functools import partial

import slicer
from slicer.i18n import tr as _

from breastcad.mammo.phantom import PhantomView, demo_examination
from breastcad_slicer.panels.cohort import CohortSection
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.existing_segment import ExistingSegment
from breastcad_slicer.panels.export import Export
from breastcad_slicer.panels.findings_table import FindingsTable
from breastcad_slicer.panels.model_chooser import ModelChooser
from breastcad_slicer.panels.pointer import Pointer
from breastcad_slicer.panels.polarity import PolarityQuestion
from breastcad_slicer.panels.results import ResultsView
from breastcad_slicer.panels.review_controls import UNCHOSEN_OPACITY, Commands, FindingTools, colour_outlines
from breastcad_slicer.panels.widgets import column, folded_section
from MammoCADLib.listing import LesionTools, Summaries, columns
from MammoCADLib.logic import is_shown, mammo_review
from MammoCADLib.opening import ExaminationChooser
from MammoCADLib.panes import Panes
from MammoCADLib.reading import HangingRow, OverlayRow, Thresholds
from MammoCADLib.settings import SettingsRows
from MammoCADLib.view_rows import ViewRows


class MammoPanel:
    def __init__(self) -> None:
        self.review = review = mammo_review(slicer.mrmlScene)
        self.controller = controller = Controller(review)
        self.chooser = ExaminationChooser(controller)
        self.views = ViewRows(controller)
        self.panes = Panes(controller)
        self.hanging = HangingRow(controller)
        self.editor = OutlineEditor(controller, _("Correct the outline"))
        self.pointer = Pointer(controller, self.editor)
        self.commands = Commands(controller, self.pointer, self.show_sample, self._advice)
        self.polarity = PolarityQuestion(controller)
        self.summaries = Summaries(controller)
        self.table = FindingsTable(controller, columns(review), partial(is_shown, review))
        self.thresholds = Thresholds(controller)
        self.lesion_tools = LesionTools(controller)
        self.finding_tools = FindingTools(controller)
        self.overlays = OverlayRow(controller)
        self.results = ResultsView(controller, self.summaries.place)
        self.export = Export(controller)
        self.existing = ExistingSegment(controller)
        self.models = ModelChooser(controller, self.thresholds.reset)
        self.own_settings = SettingsRows(controller)
        self.cohort = CohortSection(controller, self.models, controller.add_requests)
        settings = (self.models.widget, self.thresholds.settings, self.own_settings.widget)
        self.settings = folded_section(_("Model and settings"), *settings)
        self.body = column(
            self.chooser.widget,
            self.views.widget,
            self.hanging.widget,
            self.commands.widget,
            self.polarity.widget,
            self.overlays.widget,
            self.summaries.breasts,
            self.table.widget,
            self.thresholds.widget,
            self.lesion_tools.widget,
            self.finding_tools.widget,
            self.results.widget,
            self.editor.widget,
            self.export.widget,
            self.existing.widget,
            self.settings,
            self.cohort.widget,
        )
        self.widget = self.cohort.around(self.body, viewing=self.hanging.widget)
        colour_outlines(controller, lambda finding: UNCHOSEN_OPACITY * is_shown(review, finding))

    def show_sample(self) -> None:
        def show(views: Sequence[PhantomView]) -> None:
            self.chooser.show_studies([view.study for view in views])

        self.controller.task.start(_("Drawing the phantom"), lambda _progress: demo_examination(), show)

    def _advice(self) -> str:
        images = self.review.images
        if len(images) > 1 and any(image.study.side is None for image in images):
            return _("Give each view its side above, so that its marks can be paired and located.")
        return ""
