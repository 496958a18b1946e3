"""BreastMRICAD's panel."""

from collections.abc import Sequence

import slicer
from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad.image import Study
from breastcad.mri.followup.phantom import demo_visits
from breastcad.mri.phantom import demo_studies
from breastcad.mri.terms import NON_MASS
from breastcad_slicer.panels.cohort import CohortSection
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.existing_segment import ExistingSegment
from breastcad_slicer.panels.export import Export
from breastcad_slicer.panels.findings_table import Column, FindingsTable, number_text, score_text
from breastcad_slicer.panels.model_chooser import ModelChooser
from breastcad_slicer.panels.pointer import Pointer
from breastcad_slicer.panels.results import ResultsView
from breastcad_slicer.panels.review_controls import Commands, FindingTools, colour_outlines
from breastcad_slicer.panels.single_study import SingleStudy
from breastcad_slicer.panels.widgets import column, folded_section
from breastcad_slicer.scene.volumes import add_study
from BreastMRICADLib.breasts import BreastsView
from BreastMRICADLib.controls import PhasesRow, ShowRow, StudyFacts
from BreastMRICADLib.curves import Curves
from BreastMRICADLib.follow_up import EarlierVisits, Response
from BreastMRICADLib.ftv_controls import FtvControls
from BreastMRICADLib.measurements import MeasurementsView, place_text
from BreastMRICADLib.overlay import KineticsOverlay
from BreastMRICADLib.phase_changes import PhaseChanges
from BreastMRICADLib.subtractions import Subtractions
from BreastMRICADLib.terms import TermsView
from BreastMRICADLib.views import StudyViews
from BreastMRICADLib.visit_views import VisitViews
from BreastMRICADLib.visits import MriReview, visit_number


class MriPanel:
    def __init__(self) -> None:
        self.review = MriReview(slicer.mrmlScene)
        self.controller = controller = Controller(self.review)
        changes = PhaseChanges(controller)
        self.study = SingleStudy(controller)
        self.earlier = EarlierVisits(controller, self.review)
        self.phases = PhasesRow(controller, changes, self.study.chooser)
        self.facts = StudyFacts(controller, changes)
        self.show_row = ShowRow(controller)
        self.editor = OutlineEditor(controller, _("Correct the outline"))
        self.subtractions = Subtractions(controller)
        self.views = StudyViews(controller)
        self.visit_views = VisitViews(controller)
        self.overlay = KineticsOverlay(controller)
        self.curves = Curves(controller)
        self.pointer = Pointer(controller, self.editor)
        self.commands = Commands(controller, self.pointer, self.show_sample)
        self.table = FindingsTable(controller, _columns(self.review))
        self.finding_tools = FindingTools(controller)
        self.response = Response(controller, self.review)
        self.measurements = MeasurementsView(controller)
        self.terms = TermsView(controller)
        self.results = ResultsView(controller, self.measurements.widget, self.terms.widget)
        self.breasts = BreastsView(controller)
        self.ftv = FtvControls(controller)
        self.export = Export(controller)
        self.existing = ExistingSegment(controller)
        self.models = ModelChooser(controller)
        self.cohort = CohortSection(controller, self.models, changes.add_requests)
        self.settings = folded_section(
            _("Model and settings"), self.facts.phased, self.models.widget, self.study.settings
        )
        self.body = column(
            self.study.widget,
            self.earlier.widget,
            self.phases.widget,
            self.facts.facing,
            self.commands.widget,
            self.show_row.widget,
            self.overlay.widget,
            self.breasts.widget,
            self.table.widget,
            self.finding_tools.widget,
            self.response.widget,
            self.results.widget,
            self.editor.widget,
            self.ftv.widget,
            self.export.widget,
            self.existing.widget,
            self.settings,
            self.cohort.widget,
        )
        self.widget = self.cohort.around(self.body, viewing=self.show_row.widget)
        colour_outlines(controller)

    def show_sample(self) -> None:
        self.controller.show_sample(lambda: [study for study, _request in demo_studies()], "BreastMRIPhantom")

    def show_visits_sample(self) -> None:
        def show(studies: Sequence[Study]) -> None:
            visits = [add_study(slicer.mrmlScene, study, f"Visit {n}") for n, study in enumerate(studies, start=1)]
            self.controller.set_volumes(visits[::-1])

        self.controller.task.start(_("Drawing the phantom"), lambda _progress: demo_visits(), show)


def _score_text(finding: Finding) -> str:
    is_non_mass = finding.score is None and finding.measurements.get("lesion_type") == NON_MASS
    return _("non-mass") if is_non_mass else score_text(finding)


def _columns(review: MriReview) -> list[Column]:
    def visit(finding: Finding) -> str:
        return str(visit_number(review, review.image_of(finding.id))) if len(review.images) > 1 else ""

    ranking = _(
        "How confident the search is that this is a mass at all, and not a vessel or normal tissue. "
        "Findings are ranked by score times confidence. One that you add or correct counts as certain."
    )
    return [
        Column(_("Finding"), lambda finding: finding.lesion),
        Column(_("Visit"), visit, _("From 1, the oldest.")),
        Column(_("Place"), lambda finding: place_text(finding.measurements), _("Side and clock position.")),
        Column(_("mm"), number_text("diameter_mm", "{:.0f}"), _("The longest diameter.")),
        Column(_("Curve"), number_text("predominant_curve", "{}"), _("The type of most of its voxels.")),
        Column(_("Score"), _score_text),
        Column(_("Conf."), lambda finding: f"{finding.confidence:.0%}", ranking),
    ]
