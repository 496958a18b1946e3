"""MammoCAD's panel: choose the views, click a mass, read the score, correct the outline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import qt
import slicer
from slicer.i18n import tr as _

from breastcad import mammo
from breastcad.findings import Finding, Request
from breastcad.image import Point, Study
from breastcad.mammo.phantom import demo_studies
from breastcad.report.palette import UNSCORED, segment_colour
from breastcad.report.wording import value_text, view_text
from breastcad.scoring import Result, fuse
from breastcad_slicer.panels.clicks import SliceClicks
from breastcad_slicer.panels.existing_segment import ExistingSegment
from breastcad_slicer.panels.findings_table import Row
from breastcad_slicer.panels.panel import Panel
from breastcad_slicer.panels.spacing import SpacingField
from breastcad_slicer.panels.study_chooser import StudyChooser
from breastcad_slicer.panels.widgets import button, let_shrink, row
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.geometry import nearest_pixel
from breastcad_slicer.scene.regrid import follow_volume, set_spacing
from breastcad_slicer.scene.volumes import add_study, has_spacing
from MammoCADLib.controls import MammoSettingsRows
from MammoCADLib.editors import ViewEditors
from MammoCADLib.logic import MODULE_NAME, SLOTS, MammoChoices, MammoLogic
from MammoCADLib.pane import VIEW_NAMES, Panes

Findings = Mapping[str, Mapping[str, Finding]]
"""By slot and segment ID."""


class MammoPanel(Panel[MammoChoices]):
    def __init__(self) -> None:
        super().__init__(MODULE_NAME, mammo.MODALITY, MammoChoices)
        self.logic = MammoLogic(slicer.mrmlScene)
        self.panes = Panes(self.action(self._clicks_moved))
        self.editors = ViewEditors(self._effect_changed)
        self._clicks = SliceClicks(self._clicked, self._pressed)
        self._effect_name = ""
        self.choosers = {
            slot: StudyChooser(self.messages, self.task, partial(self._set_image, slot), several_files=False)
            for slot in SLOTS
        }
        self.spacings = {slot: SpacingField(self.messages, partial(self._set_spacing, slot), axes=2) for slot in SLOTS}
        for slot in SLOTS:
            field = self.spacings[slot].field
            field.setFixedWidth(field.fontMetrics().horizontalAdvance("0.0000000"))
            self.inputs.layout().addRow(f"{slot}:", row(self.choosers[slot].widget, field, stretch=0))
        self.mark_button = button(
            _("Mark masses"), _("While this is down, a click outlines a mass."), self._mark_pressed
        )
        self.mark_button.checkable = self.mark_button.checked = True
        self.inputs.layout().addRow(self.mark_button)
        self.table.set_columns([_("Lesion"), _("View"), _("Size")], [_("Score"), _("Fused")])
        self.partner = qt.QComboBox()
        self.partner.toolTip = _("Which finding in the other view shows the same lesion. Their scores are fused.")
        let_shrink(self.partner)
        self.partner.connect("activated(int)", self.action(self._pair))
        tip = _("Outline the mass from its click again. This can be undone.")
        self.redo_button = button(_("Outline again"), tip, self.action(self._redo_outline))
        self.remove_button = button(_("Remove"), _("This can be undone."), self.action(self._remove))
        self.finding_tools.layout().addRow(row(self.partner, self.redo_button, self.remove_button, stretch=0))
        self.corrections.layout().addRow(self.editors.widget)
        self.corrections.connect("contentsCollapsed(bool)", self._corrections_folded)
        self.own_settings = MammoSettingsRows(self, self._redo_outline)
        self.existing = ExistingSegment(self, self.logic.score_segment)
        self.sections.layout().insertWidget(0, self.existing.widget)

    @property
    def current(self) -> tuple[Study, Finding] | None:
        if (selected := self.logic.selected) is None:
            return None
        view = self.logic.views[selected[0]]
        return view.study, view.findings(self.model)[selected[1]]

    def update(self) -> None:
        views = self.logic.views
        self.panes.hold(views)
        self.editors.edit(views)
        self.watch(
            *(node for view in views.values() for node in (view.volume, view.outlines.node)), *self.panes.composites
        )
        for slot in SLOTS:
            self.choosers[slot].show(views[slot].volume if slot in views else None)
            self.spacings[slot].field.visible = slot in views
        self.mark_button.enabled = self.corrections.enabled = bool(views)
        self._clicks.show_cross(bool(views) and self.mark_button.checked)
        self.own_settings.show(self.state.choices)
        for slot, view in views.items():
            self.spacings[slot].show(view.volume)
            if follow_volume(view.outlines.node, view.volume):
                self.editors.by_slot[slot].forget_undo()
        model = self.model
        findings = {slot: view.findings(model) for slot, view in views.items()}
        self._show_findings(findings)
        self.hint.text = self._hint()

    def release(self) -> None:
        self.editors.release()
        self.panes.release()
        self.logic.release()

    def select(self, key: str) -> None:
        slot, segment_id = key.split(" ", 1)
        self.state.update(selected=(slot, segment_id))
        self.editors.current = slot
        self.panes.by_slot[slot].reveal(self.logic.views[slot].outlines.region(segment_id))

    def result(self) -> Result:
        return self.logic.result(self.model)

    def show_studies(self, studies: Sequence[tuple[Study, Request]], name: str) -> None:
        for slot in SLOTS:
            self.logic.set_image(slot, None)
        for study, request in studies[: len(SLOTS)]:
            volume = add_study(slicer.mrmlScene, study, f"{name} {study.view or ''}".strip())
            slot = self.logic.set_image(next(slot for slot in SLOTS if slot not in self.logic.views), volume)
            self.logic.add_request(slot, request, self.model)
        self.arrange()

    def show_sample(self) -> None:
        self.show_studies([(study, replace(request, clicks=())) for study, request in demo_studies()], "MammoPhantom")

    def arrange_views(self) -> None:
        self.panes.arrange()
        self._clicks.listen(tuple(VIEW_NAMES[slot] for slot in self.logic.views))
        self._clicks.show_cross(bool(self.logic.views) and self.mark_button.checked)

    def put_away(self) -> None:
        self.logic.hide_outlines()

    def model_changed(self) -> None:
        self.logic.redo_automatic_outlines(self.model)

    def exit(self) -> None:
        super().exit()
        self._clicks.stop()
        self.editors.put_down()
        self.editors.give_shortcuts(None)
        self.panes.release()

    def _show_findings(self, findings: Findings) -> None:
        selected = self.logic.selected
        lesion = findings[selected[0]][selected[1]].lesion if selected else None
        with_evidence = self.state.choices.show_evidence and not self.blind
        for slot, view in self.logic.views.items():
            for key, finding in findings[slot].items():
                colour = UNSCORED if self.blind else segment_colour(finding)
                segments.set_colour(view.outlines.segment(key), colour)
            own = [key for key, finding in findings[slot].items() if finding.lesion == lesion]
            self.editors.by_slot[slot].select(next(iter(own or findings[slot]), None))
            self.panes.by_slot[slot].show([findings[slot][key] for key in own if with_evidence])
        rows = [self._row(slot, key, findings) for slot in findings for key in findings[slot]]
        rows.sort(key=lambda row: (len(row.cells[0]), row.cells[0]))
        self.table.show(rows, " ".join(selected) if selected else None)
        if selected is None:
            self.results.clear()
            return
        slot, key = selected
        self.results.show(findings[slot][key], self.model, f"{lesion}, {self.logic.views[slot].study.view}")
        self._show_partners(slot, findings[slot][key].lesion)

    def _row(self, slot: str, key: str, findings: Findings) -> Row:
        finding = findings[slot][key]
        diameter_mm = finding.measurements.get("diameter_mm")
        size = "" if diameter_mm is None else value_text(diameter_mm, "mm")
        paired = findings.values() if self.logic.shows_one_breast else [findings[slot]]
        scores = [
            each.score.value
            for view in paired
            for each in view.values()
            if each.lesion == finding.lesion and each.score
        ]
        score = f"{finding.score.value:.2f}" if finding.score else _("none")
        fused = f"{fuse(scores, self.state.choices.fusion):.2f}" if len(scores) > 1 else ""
        colour = UNSCORED if self.blind else segment_colour(finding)
        return Row(
            f"{slot} {key}", colour, (finding.lesion, view_text(self.logic.views[slot].study), size), (score, fused)
        )

    def _show_partners(self, slot: str, lesion: str) -> None:
        others = [other for other in self.logic.views if other != slot and self.logic.shows_one_breast]
        self.partner.clear()
        self.partner.addItem(_("In this view only"), "")
        for other in others:
            for name in dict.fromkeys(self.logic.views[other].lesions.values()):
                self.partner.addItem(_("Same as {lesion}, {view}").format(lesion=name, view=other), name)
        self.partner.currentIndex = max(self.partner.findData(lesion), 0)
        self.partner.enabled = self.partner.count > 1

    def _hint(self) -> str:
        views = self.logic.views
        if not views:
            return _("Choose or open a mammogram. To try MammoCAD, load MammoPhantom from Sample Data.")
        for slot, view in views.items():
            if not has_spacing(view.volume):
                return _("The {view} file gives no pixel size. Type it beside the image, in mm.").format(view=slot)
        if not self.logic.shows_one_breast:
            return _("These images show different breasts, so their scores are not fused.")
        if not self.mark_button.checked:
            return ""
        if self.logic.selected is None:
            return _("Click the middle of a mass.")
        for slot in views:
            if (lesion := self.logic.lesion_for(slot)) != self.logic.new_lesion():
                return _("Now click {lesion} in the {view} view, or another mass.").format(lesion=lesion, view=slot)
        return ""

    def _set_image(self, slot: str, volume: Node) -> None:
        slot = self.logic.set_image(slot, volume)
        self.arrange()
        if volume is not None and not has_spacing(volume):
            self.spacings[slot].field.setFocus()

    def _set_spacing(self, slot: str, spacing_mm: tuple[float, ...]) -> None:
        view = self.logic.views[slot]
        set_spacing(view.volume, spacing_mm)
        self.editors.by_slot[slot].forget_undo()
        view.outline_waiting_clicks(self.logic.outlining_model(self.model))
        self.refresh()

    def _pressed(self, view_name: str, world: Point) -> None:
        """A stroke corrects the outline that it starts nearest to."""
        slot = _slot_of(view_name)
        if self.editors.effect_name and slot in self.logic.views:
            view, editor = self.logic.views[slot], self.editors.by_slot[slot]
            if key := view.segment_near(nearest_pixel(view.volume, world), editor.node.GetSelectedSegmentID()):
                editor.select(key)
                self.editors.current = slot
                self.state.update(selected=(slot, key))

    def _clicked(self, view_name: str, world: Point) -> None:
        if not self.editors.effect_name and _slot_of(view_name) in self.logic.views:
            self.action(lambda: self._choose_or_mark(_slot_of(view_name), world))()

    def _choose_or_mark(self, slot: str, world: Point) -> None:
        view = self.logic.views[slot]
        pixel = nearest_pixel(view.volume, world)
        if key := view.outlines.smallest_at(pixel, view.lesions):
            self.select(f"{slot} {key}")
        elif self.mark_button.checked:
            self.logic.click(slot, pixel, self.model)

    def _clicks_moved(self) -> None:
        for slot, pane in self.panes.by_slot.items():
            for key, pixel in pane.moved_clicks().items():
                pane.view.redo_outline(key, self.logic.outlining_model(self.model), pixel)
                self.state.update(selected=(slot, key))

    def _redo_outline(self) -> None:
        if selected := self.logic.selected:
            self.logic.views[selected[0]].redo_outline(selected[1], self.logic.outlining_model(self.model))

    def _remove(self) -> None:
        if selected := self.logic.selected:
            self.logic.views[selected[0]].remove(selected[1])

    def _pair(self) -> None:
        if selected := self.logic.selected:
            self.logic.pair(*selected, self.partner.currentData or None)

    def _mark_pressed(self) -> None:
        if self.mark_button.checked:
            self.editors.put_down()
        self.refresh()

    def _corrections_folded(self, folded: bool) -> None:
        if folded:
            self.editors.put_down()

    def _effect_changed(self) -> None:
        if self.editors.effect_name != self._effect_name:
            self._effect_name = self.editors.effect_name
            self.mark_button.checked = not self._effect_name
            if self._effect_name:
                # It may have been chosen by its key.
                self.corrections.collapsed = False
            self.refresh_soon()


def _slot_of(view_name: str) -> str:
    return next(slot for slot, name in VIEW_NAMES.items() if name == view_name)
