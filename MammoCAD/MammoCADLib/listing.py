"""The findings as the reader sees them: in the table, in the results, and on the images."""

from collections.abc import Mapping

import qt
from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad.report.palette import UNSCORED, segment_colour
from breastcad.report.wording import value_text, view_text
from breastcad.scoring import Result
from breastcad_slicer.panels.findings_table import Row
from breastcad_slicer.panels.panel import Panel
from breastcad_slicer.panels.widgets import button, let_shrink, row
from breastcad_slicer.scene import segments
from breastcad_slicer.scene.volumes import has_spacing
from MammoCADLib.logic import Key, MammoChoices, MammoLogic


class Listing:
    def __init__(self, panel: Panel[MammoChoices], logic: MammoLogic) -> None:
        self._panel = panel
        self._logic = logic
        panel.table.set_columns([_("Lesion"), _("View"), _("Size")], [_("Score"), _("Fused")])
        self.partner = qt.QComboBox()
        self.partner.toolTip = _("Which finding in the other view shows the same lesion. Their scores are fused.")
        let_shrink(self.partner)
        self.partner.connect("activated(int)", panel.action(lambda: logic.pair(self.partner.currentData or None)))
        tip = _("Outline the mass from its click again. This can be undone.")
        self.redo_button = button(_("Outline again"), tip, panel.action(lambda: logic.redo_outline(panel.model)))
        self.remove_button = button(_("Remove"), _("This can be undone."), panel.action(logic.remove))
        panel.finding_tools.layout().addRow(row(self.partner, self.redo_button, self.remove_button, stretch=0))

    def show(self, findings: Mapping[Key, Finding]) -> None:
        panel, selected = self._panel, self._logic.selected
        result = self._logic.result_of(findings, panel.model)
        # By length first, so that Lesion 10 follows Lesion 9.
        keys = sorted(findings, key=lambda key: (len(findings[key].lesion), findings[key].lesion))
        rows = [self._row(key, findings[key], result) for key in keys]
        for (slot, segment_id), listed in zip(keys, rows, strict=True):
            segments.set_colour(self._logic.views[slot].outlines.segment(segment_id), listed.colour)
        panel.table.show(rows, " ".join(selected) if selected else None)
        if selected is None:
            panel.results.clear()
        else:
            panel.results.show(findings[selected], panel.model, self._title(selected[0], findings[selected]))
            self._show_partners(selected[0], findings[selected].lesion)

    def _row(self, key: Key, finding: Finding, result: Result) -> Row:
        diameter_mm = finding.measurements.get("diameter_mm")
        size = "" if diameter_mm is None else value_text(diameter_mm, "mm")
        score = f"{finding.score.value:.2f}" if finding.score else _("none")
        scored_views = sum(each.score is not None for each in result.views_of(finding))
        fused = f"{result.fused_score(finding):.2f}" if scored_views > 1 else ""
        colour = UNSCORED if self._panel.blind else segment_colour(finding)
        view = view_text(self._logic.views[key[0]].study)
        return Row(" ".join(key), colour, (finding.lesion, view, size), (score, fused))

    def _title(self, slot: str, finding: Finding) -> str:
        study = self._logic.views[slot].study
        title = f"{finding.lesion}, {study.view}"
        if study.image.size[2] == 1 or not finding.evidence:
            return title
        return _("{title}, slice {index:.0f}").format(title=title, index=finding.evidence[0].points[0, 2])

    def _show_partners(self, slot: str, lesion: str) -> None:
        self.partner.clear()
        self.partner.addItem(_("In this view only"), "")
        for other, view in self._logic.views.items():
            if other != slot and self._logic.shows_one_breast:
                for name in dict.fromkeys(view.lesions.values()):
                    self.partner.addItem(_("Same as {lesion}, {view}").format(lesion=name, view=other), name)
        self.partner.currentIndex = max(self.partner.findData(lesion), 0)
        self.partner.enabled = self.partner.count > 1


def hint(logic: MammoLogic, marking: bool) -> str:
    """What to do next."""
    if not logic.views:
        return _("Choose or open a mammogram.")
    for slot, view in logic.views.items():
        if not has_spacing(view.volume):
            return _("The {view} file gives no pixel size. Type it beside the image, in mm.").format(view=slot)
    if not logic.shows_one_breast:
        return _("These images show different breasts, so their scores are not fused.")
    if logic.selected is None:
        notes = dict.fromkeys(note for view in logic.views.values() for note in view.study.notes)
        return " ".join((_("Click the middle of a mass."), *notes)) if marking else ""
    for slot in logic.views:
        if marking and (lesion := logic.lesion_for(slot)) != logic.new_lesion():
            return _("Now click {lesion} in the {view} view, or another mass.").format(lesion=lesion, view=slot)
    return ""
