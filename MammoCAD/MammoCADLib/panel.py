"""MammoCAD's panel: choose the views, click a mass, read the score, correct the outline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import slicer
from slicer.i18n import tr as _

from breastcad import mammo
from breastcad.findings import Finding, Request
from breastcad.image import Point, Study
from breastcad.mammo.phantom import demo_studies
from breastcad.scoring import Result
from breastcad_slicer.panels.clicks import SliceClicks
from breastcad_slicer.panels.existing_segment import ExistingSegment
from breastcad_slicer.panels.panel import Panel
from breastcad_slicer.panels.spacing import SpacingField
from breastcad_slicer.panels.study_chooser import StudyChooser
from breastcad_slicer.panels.widgets import button, row
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import nearest_pixel
from breastcad_slicer.scene.regrid import follow_volume, set_spacing
from breastcad_slicer.scene.volumes import add_study, has_spacing
from MammoCADLib.controls import MammoSettingsRows
from MammoCADLib.editors import ViewEditors
from MammoCADLib.listing import Listing, hint
from MammoCADLib.logic import MODULE_NAME, SLOTS, Key, MammoChoices, MammoLogic
from MammoCADLib.pane import VIEW_NAMES, Panes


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
        self.listing = Listing(self, self.logic)
        self.corrections.layout().addRow(self.editors.widget)
        self.corrections.connect("contentsCollapsed(bool)", self._corrections_folded)
        self.own_settings = MammoSettingsRows(self, lambda: self.logic.redo_outline(self.model))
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
            self.panes.by_slot[slot].show_image()
        self.hint.text = hint(self.logic, self.mark_button.checked)
        findings: dict[Key, Finding] = {}
        try:
            findings = self.logic.findings(self.model)
        finally:
            # If scoring is refused, the evidence of the last scores must go too.
            self._single_out(findings)
        self.listing.show(findings)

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

    def _single_out(self, findings: Mapping[Key, Finding]) -> None:
        """In each view, the chosen lesion gets the editor and shows its evidence."""
        selected = self.logic.selected
        lesion = findings[selected].lesion if selected and findings else None
        with_evidence = self.state.choices.show_evidence and not self.blind
        for slot, view in self.logic.views.items():
            own = [key for key, finding in findings.items() if key[0] == slot and finding.lesion == lesion]
            self.editors.by_slot[slot].select(own[0][1] if own else next(iter(view.lesions), None))
            self.panes.by_slot[slot].show_evidence([findings[key] for key in own if with_evidence])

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
