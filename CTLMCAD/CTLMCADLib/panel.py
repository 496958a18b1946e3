"""CTLMCAD's panel."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import slicer
from slicer.i18n import tr as _

from breastcad import ctlm
from breastcad.ctlm.phantom import demo_studies
from breastcad.errors import InputError
from breastcad.findings import Finding
from breastcad.image import Array
from breastcad.model import AnyModel
from breastcad.report import wording
from breastcad.scoring import Result
from breastcad_slicer.panels.ray_clicks import RayClicks
from breastcad_slicer.panels.search_panel import SearchPanel
from breastcad_slicer.panels.widgets import Action, Widget, button, label, row
from breastcad_slicer.scene.volumes import add_study, has_spacing
from CTLMCADLib.cases import CasesSection
from CTLMCADLib.controls import FacingRow, Slider, ViewControls
from CTLMCADLib.logic import MODULE_NAME, CtlmChoices, CtlmVolume, Facing, Mark
from CTLMCADLib.picking import first_hit
from CTLMCADLib.views import Views

MUTED_OPACITY = 0.3


class CtlmPanel(SearchPanel[CtlmChoices, CtlmVolume]):
    def __init__(self) -> None:
        super().__init__(MODULE_NAME, ctlm.MODALITY, CtlmChoices, CtlmVolume)
        self.views = Views()
        self.ray_clicks = RayClicks(self._ray_clicked)
        self.facing = FacingRow(self.action(self._answered))
        self.view_controls = ViewControls(self.action, self.state.update, self._look_from)
        self.inputs.layout().insertRow(2, self.facing.widget)
        self.inputs.layout().addRow(self.view_controls.widget)
        self.table.set_columns([_("Finding"), _("Place"), _("Volume"), _("Mark")], [_("Shape score")])
        self.place = label()
        self.results.widget.layout().insertWidget(0, self.place)

        self.mark_buttons: dict[Mark, Widget] = {
            "normal": self._toggle(_("Normal"), _("Your own reading, for training."), partial(self._mark, "normal")),
            "abnormal": self._toggle(
                _("Abnormal"), _("Your own reading, for training."), partial(self._mark, "abnormal")
            ),
        }
        self.isolate_button = self._toggle(_("Isolate"), _("Show the chosen object alone."), self._isolate)
        for place, widget in enumerate((self.isolate_button, *self.mark_buttons.values())):
            self.dismiss_button.parent().layout().insertWidget(place, widget)
        self.finding_tools.layout().addRow(self.restore_button)
        tip = _("Objects that score at least this are suspicious, and red.")
        self.threshold = Slider((0.01, 0.99), 0.01, tip, self.action(self._threshold_moved))
        self._threshold_row = row(label(_("Threshold:")), self.threshold.widget, stretch=1)
        self.finding_tools.layout().addRow(self._threshold_row)

        tip = _("Make an object of each separate piece. Cut through it with Scissors or Erase first.")
        self.split_button = button(_("Split into pieces"), tip, self.action(self._split))
        tip = _("Press this, and then click the object to be joined to the chosen one.")
        self.merge_button = self._toggle(_("Merge with..."), tip, self.editor.put_down)
        self.corrections.text = _("Correct, split or merge")
        self.corrections.layout().insertRow(1, row(self.split_button, self.merge_button))
        self.cases = CasesSection(self.action(self._add_to_cases))
        self.sections.layout().insertWidget(0, self.cases.widget)

        tip = _(
            "Pieces of neighbouring slices are one object if their centres are this close. "
            "Objects that you have corrected or marked stay as they are."
        )
        self.dissociation = Slider((2, 12), 0.5, tip, self.action(self._dissociation_moved))
        self.dissociation.widget.suffix, self.dissociation.widget.tracking = _(" mm"), False
        tip = _("Put the threshold and the dissociation distance back to the model's own.")
        self.reset_button = button(_("Reset sliders"), tip, self.action(self.model_changed))
        tip = _("If the file's own orientation is wrong, say which way its slices run.")
        self.restate_button = button(_("State the orientation"), tip, self.action(self._restate))
        self.settings.layout().insertRow(0, _("Dissociation:"), self.dissociation.widget)
        self.settings.layout().insertRow(1, row(self.reset_button, self.restate_button))

    @property
    def model(self) -> AnyModel:
        return self.state.choices.applied_to(super().model)

    @property
    def busy(self) -> bool:
        return super().busy or self.views.flight.busy

    def cells(self, key: str, finding: Finding) -> tuple[str, ...]:
        values, marks = finding.measurements, {"normal": _("normal"), "abnormal": _("abnormal"), "": ""}
        clock = _("{hour} o'clock").format(hour=values["clock"]) if "clock" in values else values.get("quadrant", "")
        volume = _("{0:.1f} cm\N{SUPERSCRIPT THREE}").format(float(values["volume_mm3"]) / 1000) if values else ""
        return str(clock), volume, marks[self.view.mark(key)] if self.view else ""

    def outline_opacity(self, key: str, finding: Finding, selected: str | None) -> float:
        if key == selected:
            return 1
        return 0 if self.state.choices.isolated else 0.8 if self._stands_out(key, finding) else MUTED_OPACITY

    def show_study(self, view: CtlmVolume | None) -> None:
        choices, model = self.state.choices, self.model
        self.facing.show(view)
        self.view_controls.show(view.volume if view else None, choices)
        self.threshold.show(model.threshold)
        self._threshold_row.visible = not self.blind
        self.dissociation.show(model.method.settings.dissociation_mm)
        self.reset_button.enabled = bool(choices.threshold or choices.dissociation_mm)
        self.restate_button.enabled = view is not None and view.facing is None
        self.cases.show(view)
        if view is not None:
            self.views.show_study(view, choices)

    def show_findings(self, view: CtlmVolume, findings: Mapping[str, Finding], selected: str | None) -> None:
        isolated = self.state.choices.isolated
        solid = {
            key: self.colour(each) for key, each in findings.items() if key == selected or self._stands_out(key, each)
        }
        self.views.show_objects(view, solid, selected, isolated=isolated)
        self.isolate_button.checked = isolated
        for mark, toggle in self.mark_buttons.items():
            toggle.checked = selected is not None and view.mark(selected) == mark
        self.split_button.enabled = selected is not None
        self.merge_button.enabled = len(findings) > 1
        self.merge_button.checked = self.merge_button.checked and len(findings) > 1 and not self.editor.effect_name
        self.place.text = _place_text(findings[selected]) if selected else ""
        self.hint.text = self._advice(view)

    def release_view(self) -> None:
        self.views.release()
        self.view_controls.show(None)
        self.cases.forget()
        self.merge_button.checked = False

    def arrange_views(self) -> None:
        if view := self.view:
            self.views.arrange(view)
        self.ray_clicks.listen()

    def show_sample(self) -> None:
        ((study, _request),) = demo_studies()
        self.set_volume(add_study(slicer.mrmlScene, study, "CTLMPhantom"))

    def set_volume(self, volume: object) -> None:
        self.state.update(isolated=False)
        super().set_volume(volume)

    def show_analysed(self) -> None:
        """The whole breast stays in view, with the slices on the chosen object."""
        self.refresh()
        if view := self.view:
            self.views.fit(view)
        if self.selected is not None:
            super().reveal(self.selected)

    def select(self, key: str) -> None:
        if not self._merged_with(key):
            super().select(key)

    def picked(self, key: str) -> None:
        if not self._merged_with(key):
            super().picked(key)
            if self.state.choices.isolated:
                self._fly_to(key)

    def reveal(self, key: str) -> None:
        super().reveal(key)
        self._fly_to(key)

    def model_changed(self) -> None:
        self.state.update(threshold=None, dissociation_mm=None)
        super().model_changed()

    def result(self) -> Result:
        result, own = super().result(), super().model.threshold
        if result.model.threshold == own:
            return result
        note = f"The user set the threshold to {result.model.threshold:.2f}; the model's own is {own:.2f}."
        return replace(result, analyses=tuple(replace(each, notes=(*each.notes, note)) for each in result.analyses))

    def exit(self) -> None:
        super().exit()
        self.ray_clicks.stop()
        self.merge_button.checked = False

    def _toggle(self, text: str, tip: str, change: Action) -> Widget:
        widget = button(text, tip, self.action(change))
        widget.checkable = True
        return widget

    def _stands_out(self, key: str, finding: Finding) -> bool:
        suspicious = not self.blind and finding.score is not None and finding.score.suspicious
        return suspicious or (self.view is not None and self.view.mark(key) == "abnormal")

    def _advice(self, view: CtlmVolume) -> str:
        if self.merge_button.checked:
            return _("Click the other object, in any view or in the table.")
        if self.add_button.checked or not has_spacing(view.volume):
            return self.hint.text
        if view.facing is not None and not view.facing.is_known:
            return f"{self.hint.text} {_('For clock positions, answer the three questions above.')}".strip()
        return " ".join((self.hint.text, *(note for note in view.notes if note not in self.hint.text))).strip()

    def _fly_to(self, key: str) -> None:
        if (view := self.view) and (region := view.outlines.region(key)).mask.size:
            self.views.fly_to(view, region, isolated=self.state.choices.isolated)

    def _look_from(self, name: str) -> None:
        if view := self.view:
            self.state.update(isolated=False)
            self.views.look_from(view, name)

    def _ray_clicked(self, start: Array, direction: Array) -> None:
        if self.view is not None and not (self.editor.effect_name or self.task.busy or self.state.choices.isolated):
            self.action(lambda: self._pick_along(start, direction))()

    def _pick_along(self, start: Array, direction: Array) -> None:
        """A solid object shows through the vessels in front of it, so it comes first."""
        if (view := self.view) is None:
            return
        for keys in (self.views.surfaces.models, view.keys):
            if key := first_hit(view.study.image, {key: view.outlines.region(key) for key in keys}, start, direction):
                self.picked(key)
                super().reveal(self.selected or key)
                return

    def _answered(self) -> None:
        if view := self.view:
            if view.facing is None:
                view.set_side(self.facing.facing.side)
            else:
                self._set_facing(view, self.facing.facing)

    def _restate(self) -> None:
        if view := self.view:
            self._set_facing(view, Facing(view.study.side))

    def _set_facing(self, view: CtlmVolume, facing: Facing) -> None:
        view.set_facing(facing)
        self.editor.forget_undo()
        self.arrange()
        self.show_analysed()

    def _mark(self, mark: Mark) -> None:
        if (view := self.view) and (key := self.selected):
            view.set_mark(key, "" if view.mark(key) == mark else mark)

    def _isolate(self) -> None:
        self.state.update(isolated=self.isolate_button.checked)
        if self.selected is not None:
            self.reveal(self.selected)

    def _threshold_moved(self) -> None:
        self.state.update(threshold=self.threshold.widget.value)

    def _dissociation_moved(self) -> None:
        self.state.update(dissociation_mm=self.dissociation.widget.value)
        self.analyse_again()

    def _split(self) -> None:
        if (view := self.view) and (key := self.selected):
            self.editor.put_down()
            view.split(key)
            self.state.update(selected=key)

    def _merged_with(self, other: str) -> bool:
        """Whether this choice of an object was the answer to "Merge with"."""
        view, key = self.view, self.selected
        if not self.merge_button.checked or view is None or key in (None, other):
            return False
        self.merge_button.checked = False
        view.merge(key, other)
        self.state.update(selected=key)
        return True

    def _add_to_cases(self) -> None:
        if (view := self.view) is None:
            return
        for key, finding in view.findings(self.model).items():
            if self._stands_out(key, finding) and not view.mark(key):
                self.select(key)
                raise InputError(
                    _("{name} is suspicious; mark it normal or abnormal first.").format(name=finding.lesion)
                )
        self.cases.add(view)


def _place_text(finding: Finding) -> str:
    """Such as "Left, upper outer, middle third, 12 mm below the skin"."""
    values = finding.measurements
    parts = (
        {"L": _("left"), "R": _("right")}.get(str(values.get("side"))),
        values.get("quadrant"),
        _("{depth} third").format(depth=values["depth"]) if "depth" in values else "",
        _("{0:.0f} mm below the skin").format(values["skin_distance_mm"]) if values else "",
    )
    return wording.capitalised(", ".join(str(part) for part in parts if part))
