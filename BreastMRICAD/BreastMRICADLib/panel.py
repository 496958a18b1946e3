"""BreastMRICAD's panel."""

from collections.abc import Mapping
from functools import partial

import qt
import slicer
from slicer.i18n import tr as _

from breastcad import mri
from breastcad.findings import Finding, Request
from breastcad.image import Study
from breastcad.mri.phantom import demo_studies
from breastcad_slicer.panels.search_panel import SearchPanel
from breastcad_slicer.panels.widgets import Action, let_shrink, row
from breastcad_slicer.scene.volumes import add_study
from BreastMRICADLib.combining import ask_for_phases
from BreastMRICADLib.controls import PhasesRow, StudyFacts
from BreastMRICADLib.logic import MODULE_NAME, DceVolume, MriChoices, Role
from BreastMRICADLib.measurements import MeasurementsView, place_text
from BreastMRICADLib.views import Views

CURVE_COLUMN = 3


class MriPanel(SearchPanel[MriChoices, DceVolume]):
    def __init__(self) -> None:
        super().__init__(MODULE_NAME, mri.MODALITY, MriChoices, DceVolume)
        self.views = Views()
        self.phases = PhasesRow(self.action, self._set_phase, self._combine)
        self.facts = StudyFacts(self.action, self._motion_ticked, self._describe)
        self.inputs.layout().insertRow(1, self.phases.widget)
        self.inputs.layout().insertRow(2, self.facts.facing)
        self.settings.layout().insertRow(0, self.facts.phased)
        self.table.set_columns([_("Finding"), _("Place"), _("mm"), _("Curve")], [_("Score"), _("Conf.")])
        ranking = _(
            "<p>How confident the search is that this is a mass at all, and not a vessel or normal tissue. "
            "Findings are ranked by score times confidence. One that you add or correct counts as certain.</p>"
        )
        for column, tip in ((1, _("Side and clock position.")), (2, _("The longest diameter.")), (5, ranking)):
            self.table.widget.horizontalHeaderItem(column).setToolTip(tip)
        self.measurements = MeasurementsView()
        self.results.widget.layout().insertWidget(0, self.measurements.widget)

        self.shown = qt.QComboBox()
        self.shown.toolTip = _(
            "The image in the slice views. The subtraction is the early less the pre-contrast phase."
        )
        titles = {"pre": _("Pre-contrast"), "early": _("Early"), "late": _("Late"), "subtraction": _("Subtraction")}
        for name, title in titles.items():
            self.shown.addItem(title, name)
        let_shrink(self.shown)
        self.kinetics_map = qt.QCheckBox(_("Kinetics"))
        self.kinetics_map.toolTip = _("Colour each voxel of the findings by its type of curve.")
        self.mip = qt.QCheckBox(_("MIP"))
        self.mip.toolTip = _(
            "In 3D, the subtraction's maximum intensity projection in place of the see-through breast."
        )
        self.shown.connect("activated(int)", self.action(lambda: self.state.update(shown=self.shown.currentData)))
        self.kinetics_map.connect(
            "clicked()", self.action(lambda: self.state.update(kinetics_map=self.kinetics_map.checked))
        )
        self.mip.connect("clicked()", self.action(lambda: self.state.update(mip=self.mip.checked)))
        self._show_row = row(qt.QLabel(_("Show:")), self.shown, self.kinetics_map, self.mip, stretch=1)
        self.inputs.layout().addRow(self._show_row)

    def cells(self, key: str, finding: Finding) -> tuple[str, ...]:
        values = finding.measurements
        size = f"{values['diameter_mm']:.0f}" if "diameter_mm" in values else ""
        return place_text(values), size, str(values.get("predominant_curve", ""))

    def score_cells(self, finding: Finding) -> tuple[str, ...]:
        return *super().score_cells(finding), f"{finding.confidence:.0%}"

    def show_study(self, view: DceVolume | None) -> None:
        self.phases.show(view)
        self.facts.show(view)
        self._show_row.visible = view is not None
        if view is None:
            return
        choices, phases = self.state.choices, view.phases
        usable = {"pre": phases.pre, "early": phases.early, "late": phases.late, "subtraction": phases.pre}
        for name, index in usable.items():
            self.shown.model().item(self.shown.findData(name)).setEnabled(index is not None)
        self.shown.currentIndex = self.shown.findData("early" if usable[choices.shown] is None else choices.shown)
        self.shown.enabled = phases.pre is not None
        self.kinetics_map.enabled = phases.late is not None
        self.mip.enabled = min(view.study.image.size) > 1
        self.kinetics_map.checked = choices.kinetics_map and phases.late is not None
        self.mip.checked = choices.mip and min(view.study.image.size) > 1
        self.table.widget.setColumnHidden(CURVE_COLUMN, phases.late is None)
        self.views.show_study(view, choices)

    def show_findings(self, view: DceVolume, findings: Mapping[str, Finding], selected: str | None) -> None:
        self.measurements.show(findings[selected] if selected else None, self.model)
        colours = {key: self.colour(finding) for key, finding in findings.items()}
        self.views.show_findings(view, self.state.choices, findings, colours, selected)

    def release_view(self) -> None:
        self.views.release()

    def arrange_views(self) -> None:
        if (view := self.view) and self.views.arrange(view) and self.selected:
            self.reveal(self.selected)

    def show_sample(self) -> None:
        ((study, _request),) = demo_studies()
        self.set_volume(add_study(slicer.mrmlScene, study, "BreastMRIPhantom"))

    def add_request(self, request: Request) -> None:
        if (view := self.view) is None:
            return
        if request.phases is not None:
            view.set_phases(request.phases)
            self.arrange()
        add = partial(super().add_request, request)
        if request.correct_motion and len(view.study.phases) > 1:
            self._correct_motion(view, add)
        else:
            add()

    def _combine(self) -> None:
        if (view := self.view) and (volumes := ask_for_phases(self.widget, view.volume)):
            self.chooser.choose(*volumes)

    def _set_phase(self, role: Role, index: int | None) -> None:
        if view := self.view:
            was_corrected = view.corrected is not None
            view.set_phase(role, index)
            self._phases_changed(view, was_corrected)

    def _describe(self, **facts: object) -> None:
        if view := self.view:
            was_corrected = view.corrected is not None
            view.describe(**facts)
            if "axes" in facts:
                self.editor.forget_undo()
            self._phases_changed(view, was_corrected)

    def _phases_changed(self, view: DceVolume, was_corrected: bool) -> None:
        self.arrange()
        if was_corrected and view.corrected is None:
            self._correct_motion(view, self.analyse_again)
        else:
            self.analyse_again()

    def _motion_ticked(self, wanted: bool) -> None:
        if (view := self.view) and wanted:
            self._correct_motion(view, self.analyse_again)
        elif view:
            view.drop_corrected()
            self.analyse_again()

    def _correct_motion(self, view: DceVolume, then: Action) -> None:
        def done(study: Study) -> None:
            view.keep_corrected(study)
            self.refresh()
            then()

        self.task.start(_("Correcting motion"), view.motion_work(), done, inputs=view.fingerprints)
