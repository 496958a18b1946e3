"""The panel of a module that searches a volume: analyse, choose a finding, add, dismiss and correct."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.findings import Finding, Request
from breastcad.image import EMPTY_REGION, Array, Point, Study, as_point
from breastcad.pipeline.modality import AnyModality
from breastcad.report.palette import UNSCORED, Colour, segment_colour
from breastcad.scoring import Result
from breastcad_slicer.panels.clicks import SliceClicks
from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.existing_segment import ExistingSegment
from breastcad_slicer.panels.findings_table import Row
from breastcad_slicer.panels.panel import Panel
from breastcad_slicer.panels.ray_clicks import RayClicks
from breastcad_slicer.panels.search_controls import (
    UNCHOSEN_OPACITY,
    EditedOutline,
    SpacingRow,
    next_step,
    without_ranks,
)
from breastcad_slicer.panels.slices import jump_slices
from breastcad_slicer.panels.study_chooser import StudyChooser
from breastcad_slicer.panels.widgets import Action, button, row
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import nearest_pixel, to_world
from breastcad_slicer.scene.picking import first_hit
from breastcad_slicer.scene.regrid import follow_volume, set_spacing
from breastcad_slicer.scene.searched import SearchChoices, SearchedVolume
from breastcad_slicer.scene.searching import Job, Outcome
from breastcad_slicer.scene.volumes import add_study, has_spacing, study_from_volume

STUDY_ROLE = "Study"

C = TypeVar("C", bound=SearchChoices)
V = TypeVar("V", bound=SearchedVolume)


class SearchPanel(Panel[C], Generic[C, V]):
    def __init__(
        self, module_name: str, modality: AnyModality, choices_type: type[C], view_of: Callable[[Node], V]
    ) -> None:
        super().__init__(module_name, modality, choices_type)
        self._view_of = view_of
        self._view: V | None = None
        self.clicks = SliceClicks(self._clicked, self._pressed)
        self.ray_clicks = RayClicks(self._ray_clicked)
        self.editor = OutlineEditor(self._effect_changed)
        self.chooser = StudyChooser(self.messages, self.task, self.set_volume)
        self.spacing = SpacingRow(self.messages, self._set_spacing)
        tip = _("Find, outline and score. What you have corrected, added or dismissed stays as it is.")
        self.analyse_button = button(_("Analyse"), tip, self.action(self.analyse))
        tip = _("Press this, and then click a lesion that was missed.")
        self.add_button = button(_("Add by click"), tip, self.action(self._add_pressed))
        self.add_button.checkable = True
        self.inputs.layout().addRow(_("Study:"), self.chooser.widget)
        self.inputs.layout().addRow(self.spacing.asked)
        self.settings.layout().addRow(self.spacing.known)
        self.inputs.layout().addRow(row(self.analyse_button, self.add_button, stretch=0))

        tip = _("Take the chosen finding out of the result. This can be undone.")
        self.dismiss_button = button(_("Dismiss"), tip, self.action(self._dismiss))
        self.restore_button = button("", _("Bring back every dismissed finding."), self.action(self._restore))
        self.finding_tools.layout().addRow(row(self.dismiss_button, self.restore_button))

        self.edited = EditedOutline(self.editor, self.refresh_soon, self.action(self._draw))
        self.corrections.layout().addRow(self.edited.widget)
        self.corrections.layout().addRow(self.editor.widget)
        self.corrections.connect("contentsCollapsed(bool)", lambda _collapsed: self.editor.put_down())
        self.existing = ExistingSegment(self, self._score_segment)
        self.sections.layout().insertWidget(0, self.existing.widget)
        self.task.cancel_button.connect("clicked()", self.refresh_soon)
        self.task.blocks += [self.finding_tools, self.settings, self.existing.widget]

    # What each panel supplies, beside `show_sample`, `arrange_views` and the table's columns.

    def cells(self, key: str, finding: Finding) -> tuple[str, ...]:
        """Those of its row that lie between its name and its score."""
        raise NotImplementedError

    def score_cells(self, finding: Finding) -> tuple[str, ...]:
        return (f"{finding.score.value:.2f}" if finding.score else _("none"),)

    def show_study(self, view: V | None) -> None:
        """Show the images and the study's own controls. It comes before scoring, which may be refused."""

    def show_findings(self, view: V, findings: Mapping[str, Finding], selected: str | None) -> None:
        """Show more of them than the table, the score and the outlines do."""

    def outline_opacity(self, key: str, finding: Finding, selected: str | None) -> float:
        return 1.0 if key == selected else UNCHOSEN_OPACITY

    def picked(self, key: str) -> None:
        """The user has clicked on a finding in a view, so the views stay where they are."""
        self.add_button.checked = False
        self.state.update(selected=key)
        self.edited.finding.checked = True

    def pickable(self, view: V) -> Sequence[Iterable[str]]:
        """The findings that a click in the 3D view may choose, in groups that are tried in turn."""
        return (view.keys,)

    def show_analysed(self) -> None:
        """An analysis has ended, or a finding has been added."""
        if self.selected is not None:
            self.select(self.selected)

    def release_view(self) -> None:
        """Remove what was shown of a study. It may be called at any time, and the next update shows it afresh."""

    # What each panel may call.

    @property
    def view(self) -> V | None:
        volume = self.state.node(STUDY_ROLE)
        if self._view is not None and (self._view.volume is not volume or not self._view.outlines.is_in_scene):
            self._view.outlines.set_visible(False)
            self.release()
        if self._view is None and volume is not None:
            self._view = self._view_of(volume)
            self._view.before_change = self.editor.save_for_undo
            self._view.outlines.set_visible(True)
        return self._view

    @property
    def selected(self) -> str | None:
        """The chosen finding, or else the table's first."""
        keys = list(self._listed(self.view)) if self.view else []
        return self.state.choices.selected if self.state.choices.selected in keys else next(iter(keys), None)

    def colour(self, finding: Finding) -> Colour:
        return UNSCORED if self.blind else segment_colour(finding)

    def set_volume(self, volume: Node) -> None:
        self.task.cancel()
        self.state.set_node(STUDY_ROLE, volume)
        self.state.update(selected="")
        self.arrange()
        if volume is not None and not has_spacing(volume):
            self.spacing.field.setFocus()

    def analyse(self) -> None:
        if view := self.view:
            self._run(view, view.analysis_job(self.model))

    def analyse_again(self) -> None:
        """After a setting has changed on which the automatic outlines depend."""
        if (view := self.view) and (view.is_searched or view.keys):
            self._run(view, view.analysis_job(self.model, search=view.is_searched))

    def reveal(self, key: str) -> None:
        """Bring a finding into the views."""
        self.jump_to(key)

    def jump_to(self, key: str) -> None:
        """The slice views only."""
        if (view := self.view) and (region := view.outlines.region(key)).voxel_count:
            jump_slices(to_world(view.volume, as_point([round(value) for value in region.centroid])))

    # What `Panel` asks for.

    @property
    def current(self) -> tuple[Study, Finding] | None:
        view, selected = self.view, self.selected
        return (view.study, view.findings(self.model)[selected]) if view and selected else None

    def update(self) -> None:
        try:
            self._update(self.view)
        except InputError:
            self.release_view()
            raise

    def _update(self, view: V | None) -> None:
        self._show_controls(view)
        self.show_study(view)
        findings, selected = self._listed(view) if view else {}, self.selected
        rows = [
            Row(key, self.colour(each), (each.lesion, *self.cells(key, each)), self.score_cells(each))
            for key, each in findings.items()
        ]
        self.table.show(rows, selected)
        if selected is None:
            self.results.clear()
        else:
            self.results.show(findings[selected], self.model, findings[selected].lesion)
        if view is not None:
            looks = {
                key: (self.colour(each), self.outline_opacity(key, each, selected)) for key, each in findings.items()
            }
            self.edited.show(view, looks, selected)
            self.show_findings(view, findings, selected)

    def refresh(self) -> None:
        # Slicer would otherwise draw every view again after each segment that changes.
        with slicer.util.RenderBlocker():
            super().refresh()
        if self.entered and self._view is not None:
            # With every finding dismissed, they can still be restored, and "nothing found" is a result to export.
            self.finding_tools.visible = bool(self.table.rows or self._view.dismissed)
            self.export.widget.visible = bool(self.table.rows or self._view.is_searched) and not self.blind

    def arrange(self) -> None:
        super().arrange()
        if self.entered:
            # Only now, since a layout makes its 3D view when it is first shown.
            self.ray_clicks.listen()

    def refresh_soon(self, *event: object) -> None:
        super().refresh_soon()
        # What was shown stays for other modules to work with, but not once they have changed the outlines.
        if not self.entered and self._view is not None and self._view.outlines.node in event:
            qt.QTimer.singleShot(0, lambda: None if self.entered else self.release_view())

    def put_away(self) -> None:
        if self._view is not None:
            self._view.outlines.set_visible(False)
        self.watch()
        self.release()

    def release(self) -> None:
        self.editor.release()
        self.release_view()
        self._view = None

    def select(self, key: str) -> None:
        self.state.update(selected=key)
        self.edited.finding.checked = True
        self.reveal(key)

    def result(self) -> Result:
        if self.view is None:
            raise InputError(_("Choose a study first."))
        return self.view.result(self.model)

    def show_studies(self, studies: Sequence[tuple[Study, Request]], name: str) -> None:
        study, request = studies[0]
        self.set_volume(add_study(slicer.mrmlScene, study, name))
        self.add_request(request)

    def add_request(self, request: Request) -> None:
        """A case's own clicks, outlines and breast. With no click and no outline, the study is searched."""
        if (view := self.view) and has_spacing(view.volume):
            self._run(view, view.adding_job(self.model, replace(request, search=request.searches)))

    def model_changed(self) -> None:
        self.analyse_again()

    def enter(self) -> None:
        super().enter()
        self.clicks.listen()

    def exit(self) -> None:
        super().exit()
        self.add_button.checked = False
        self.clicks.stop()
        self.ray_clicks.stop()
        self.editor.put_down()
        self.editor.set_shortcuts(False)

    def _listed(self, view: V) -> dict[str, Finding]:
        findings = view.findings(self.model)
        return without_ranks(findings) if self.blind else findings

    def _show_controls(self, view: V | None) -> None:
        volume, outlines = (view.volume, view.outlines.node) if view else (None, None)
        self.watch(volume, outlines)
        self.chooser.show(volume)
        self.editor.edit(outlines, volume)
        self.editor.set_shortcuts(view is not None)
        ready = view is not None and has_spacing(volume)
        self.analyse_button.enabled = self.add_button.enabled = self.corrections.enabled = ready
        self.add_button.checked = ready and self.add_button.checked
        self.clicks.show_cross(self.add_button.checked)
        self.hint.text = "" if self.task.busy else next_step(view, self.add_button.checked)
        self.spacing.show(volume)
        if view is None:
            return
        if follow_volume(outlines, volume):
            self.editor.forget_undo()
        self.dismiss_button.enabled = bool(view.keys)
        self.restore_button.visible = bool(view.dismissed)
        self.restore_button.text = _("Restore {count} dismissed").format(count=len(view.dismissed))

    def _run(self, view: V, job: Job, then: Action = lambda: None) -> None:
        def done(outcome: Outcome) -> None:
            with slicer.util.RenderBlocker():
                added = view.keep(outcome)
                self.add_button.checked = False
                if added:
                    self.state.update(selected=added[0])
                self.show_analysed()
                self.refresh()
            then()

        self.editor.put_down()
        self.task.start(_("Analysing"), job.run, done, inputs=view.fingerprints)

    def _pressed(self, _view_name: str, world: Point) -> None:
        """A stroke that starts at another finding is meant for that one."""
        if self.editor.effect_name and self.edited.finding.checked and (view := self.view) and self.selected:
            key = view.key_for_stroke(nearest_pixel(view.volume, world), self.selected)
            self.editor.select(key)
            self.state.update(selected=key)
            self.refresh_soon()

    def _clicked(self, _view_name: str, world: Point) -> None:
        if self.view is not None and not self.editor.effect_name and not self.task.busy:
            self.action(lambda: self._choose_or_add(world))()

    def _ray_clicked(self, start: Array, direction: Array) -> None:
        if (view := self.view) is None or self.editor.effect_name or self.task.busy:
            return
        for keys in self.pickable(view):
            if key := first_hit(view.study.image, {key: view.outlines.region(key) for key in keys}, start, direction):
                self.jump_to(key)
                self.action(partial(self.picked, key))()
                return

    def _choose_or_add(self, world: Point) -> None:
        if (view := self.view) is None:
            return
        pixel, adding = nearest_pixel(view.volume, world), self.add_button.checked
        if adding and not view.key_at(pixel) and (dismissed := view.outlines.smallest_at(pixel, view.dismissed)):
            view.restore(dismissed)
        if key := view.key_at(pixel):
            self.picked(key)
        elif adding:
            self._run(view, view.adding_job(self.model, Request(clicks=(pixel,))))

    def _add_pressed(self) -> None:
        if self.add_button.checked:
            self.editor.put_down()

    def _effect_changed(self) -> None:
        if self.editor.effect_name and self.add_button.checked:
            self.add_button.checked = False
            self.refresh_soon()

    def _dismiss(self) -> None:
        """The next row is chosen, so that a reader can work down the list."""
        if (view := self.view) and (key := self.selected):
            keys = list(self._listed(view))
            place = keys.index(key)
            view.dismiss(keys.pop(place))
            if keys:
                self.select(keys[min(place, len(keys) - 1)])

    def _restore(self) -> None:
        if view := self.view:
            view.restore(*view.dismissed)

    def _draw(self) -> None:
        """Through a job, which finds the breast if nothing has yet, so that no stroke has to."""
        if view := self.view:
            job = view.adding_job(self.model, Request(outlines=(EMPTY_REGION,)))
            self._run(view, job, lambda: self.editor.widget.setActiveEffectByName("Paint"))

    def _score_segment(self, segmentation: Node, segment_id: str) -> None:
        if (view := self.view) is None:
            raise InputError(_("Choose the study first, and then its segment."))
        outline = view.outlines.read_other(segmentation, segment_id)
        self._run(view, view.adding_job(self.model, Request(outlines=(outline,))))

    def _set_spacing(self, spacing_mm: tuple[float, ...]) -> None:
        if view := self.view:
            set_spacing(view.volume, spacing_mm)
            self.editor.forget_undo()
            self.arrange()
            study_from_volume(view.volume).image.require_spacing()
