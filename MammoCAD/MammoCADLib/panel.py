"""MammoCAD's panel."""

import slicer
from slicer.i18n import tr as _

from breastcad.mammo.phantom import demo_studies
from breastcad_slicer.panels.cohort import CohortSection
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.existing_segment import ExistingSegment
from breastcad_slicer.panels.export import Export
from breastcad_slicer.panels.findings_table import FindingsTable
from breastcad_slicer.panels.model_chooser import ModelChooser
from breastcad_slicer.panels.pointer import Pointer
from breastcad_slicer.panels.results import ResultsView
from breastcad_slicer.panels.review_controls import Commands, FindingTools, colour_outlines
from breastcad_slicer.panels.widgets import column, folded_section
from MammoCADLib.controls import EvidenceRow, SettingsRows, ViewRows
from MammoCADLib.listing import LesionTools, columns
from MammoCADLib.logic import mammo_review
from MammoCADLib.pane import Panes


class MammoPanel:
    def __init__(self) -> None:
        self.review = mammo_review(slicer.mrmlScene)
        self.controller = controller = Controller(self.review)
        self.views = ViewRows(controller)
        self.panes = Panes(controller)
        self.editor = OutlineEditor(controller, _("Correct the outline"))
        self.pointer = Pointer(controller, self.editor)
        self.commands = Commands(controller, self.pointer, self.show_sample)
        self.table = FindingsTable(controller, columns(self.review))
        self.lesion_tools = LesionTools(controller)
        self.finding_tools = FindingTools(controller)
        self.results = ResultsView(controller)
        self.evidence = EvidenceRow(controller)
        self.export = Export(controller)
        self.existing = ExistingSegment(controller)
        self.models = ModelChooser(controller)
        self.own_settings = SettingsRows(controller)
        self.cohort = CohortSection(controller, self.models, controller.add_requests)
        self.settings = folded_section(_("Model and settings"), self.models.widget, self.own_settings.widget)
        self.body = column(
            self.views.widget,
            self.commands.widget,
            self.table.widget,
            self.lesion_tools.widget,
            self.finding_tools.widget,
            self.results.widget,
            self.evidence.widget,
            self.editor.widget,
            self.export.widget,
            self.existing.widget,
            self.settings,
            self.cohort.widget,
        )
        self.widget = self.cohort.around(self.body)
        colour_outlines(controller)

    def show_sample(self) -> None:
        self.controller.show_studies([study for study, _request in demo_studies()], "MammoPhantom")
