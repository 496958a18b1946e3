"""CTLMCAD's panel."""

import slicer
from slicer.i18n import tr as _

from breastcad.ctlm.phantom import demo_studies
from breastcad.findings import Finding
from breastcad.report import wording
from breastcad_slicer.panels.cohort import CohortSection
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.existing_segment import ExistingSegment
from breastcad_slicer.panels.export import Export
from breastcad_slicer.panels.findings_table import Column, FindingsTable, score_text
from breastcad_slicer.panels.model_chooser import ModelChooser
from breastcad_slicer.panels.pointer import Pointer
from breastcad_slicer.panels.results import ResultsView
from breastcad_slicer.panels.review_controls import Commands, FindingTools, colour_outlines
from breastcad_slicer.panels.single_study import SingleStudy
from breastcad_slicer.panels.widgets import column, folded_section, label
from CTLMCADLib.cases import CasesSection
from CTLMCADLib.controls import FacingRow, Sliders, ViewControls
from CTLMCADLib.logic import ctlm_review, facing_of, mark_of, stands_out
from CTLMCADLib.tools import ObjectTools
from CTLMCADLib.views import BloodViews

MUTED_OPACITY = 0.3


class CtlmPanel:
    def __init__(self) -> None:
        self.review = ctlm_review(slicer.mrmlScene)
        self.controller = controller = Controller(self.review)
        # First, since a merge changes what all the others show.
        self.tools = ObjectTools(controller)
        self.study = SingleStudy(controller)
        self.facing = FacingRow(controller)
        self.views = BloodViews(controller)
        self.view_controls = ViewControls(controller, self.views.look_from)
        self.editor = OutlineEditor(controller, _("Correct, split or merge"), self.tools.editing)
        # Vessels lie everywhere, so where a stroke starts says nothing of which object is meant.
        self.pointer = Pointer(controller, self.editor, strokes_choose=False, pickable=self.views.pickable)
        self.commands = Commands(controller, self.pointer, self.show_sample, self._advice)
        self.table = FindingsTable(controller, _columns(), self.tools.is_listed)
        self.finding_tools = FindingTools(controller)
        self.place = label()
        self.results = ResultsView(controller, self.place)
        self.export = Export(controller)
        self.existing = ExistingSegment(controller)
        self.sliders = Sliders(controller)
        self.models = ModelChooser(controller, self.sliders.reset)
        self.cohort = CohortSection(controller, self.models, controller.add_requests)
        self.cases = CasesSection(controller)
        settings = (self.sliders.settings, self.models.widget, self.study.settings, self.facing.known)
        self.settings = folded_section(_("Model and settings"), *settings)
        self.body = column(
            self.study.widget,
            self.facing.asked,
            self.commands.widget,
            self.view_controls.widget,
            self.table.widget,
            self.tools.reading,
            self.finding_tools.widget,
            self.sliders.widget,
            self.results.widget,
            self.editor.widget,
            self.export.widget,
            self.cases.widget,
            self.existing.widget,
            self.settings,
            self.cohort.widget,
        )
        self.widget = self.cohort.around(self.body, viewing=self.view_controls.widget)
        self.tools.merge.connect("clicked()", self.editor.put_down)
        self.tools.split.connect("clicked()", self.editor.put_down)
        colour_outlines(controller, self._opacity)
        controller.updated.connect(self._show)

    def show_sample(self) -> None:
        self.controller.show_sample(lambda: [study for study, _request in demo_studies()], "CTLMPhantom")

    def _show(self) -> None:
        self.place.text = _place_text(self.review.current) if self.review.current else ""
        # A cohort's review has its own label, which is the one that it saves.
        for widget in (*self.tools.marks.values(), self.cases.widget):
            widget.visible = not self.cohort.review.active

    def _opacity(self, finding: Finding) -> float:
        return 0 if self.review.state.choices.isolated else 0.8 if stands_out(finding) else MUTED_OPACITY

    def _advice(self) -> str:
        if self.tools.merge.checked:
            return _("Click the other object, in any view or in the table.")
        if not self.controller.is_ready:
            return ""
        (image,) = self.review.images
        if (facing := facing_of(image.volume)) and not facing.is_known:
            return _("For clock positions, answer the three questions above.")
        return " ".join(image.measured.analysis.notes) if image.measured else ""


def _columns() -> list[Column]:
    def place(finding: Finding) -> str:
        values = finding.measurements
        return (
            _("{hour} o'clock").format(hour=values["clock"]) if "clock" in values else str(values.get("quadrant", ""))
        )

    def volume(finding: Finding) -> str:
        return f"{float(finding.measurements['volume_mm3']) / 1000:.1f}" if finding.measurements else ""

    marks = {"normal": _("normal"), "abnormal": _("abnormal"), "": ""}
    return [
        Column(_("Finding"), lambda finding: finding.lesion),
        Column(_("Place"), place),
        Column(_("cm\N{SUPERSCRIPT THREE}"), volume),
        Column(_("Mark"), lambda finding: marks[mark_of(finding)]),
        Column(_("Shape score"), score_text),
    ]


def _place_text(finding: Finding) -> str:
    """Such as "Left, upper outer, middle third, 12 mm from skin"."""
    values = finding.measurements
    parts = (
        {"L": _("left"), "R": _("right")}.get(str(values.get("side"))),
        values.get("quadrant"),
        _("{depth} third").format(depth=values["depth"]) if "depth" in values else "",
        _("{0:.0f} mm from skin").format(values["skin_distance_mm"]) if values else "",
    )
    return wording.capitalised(", ".join(str(part) for part in parts if part))
