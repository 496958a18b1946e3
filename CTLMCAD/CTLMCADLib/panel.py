"""CTLMCAD's panel."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import slicer
from slicer.i18n import tr as _

from breastcad import ctlm
from breastcad.ctlm.phantom import demo_studies
from breastcad.errors import InputError
from breastcad.findings import Finding
from breastcad.model import AnyModel
from breastcad.report import wording
from breastcad.scoring import Result
from breastcad_slicer.panels.search_panel import SearchPanel
from breastcad_slicer.panels.widgets import button, label, row, scroll_to
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.volumes import add_study, has_spacing
from CTLMCADLib.cases import CasesSection
from CTLMCADLib.controls import FacingRow, Slider, ViewControls
from CTLMCADLib.logic import MODULE_NAME, CtlmChoices, CtlmVolume, Facing
from CTLMCADLib.tools import ObjectTools
from CTLMCADLib.views import Views

MUTED_OPACITY = 0.3


class CtlmPanel(SearchPanel[CtlmChoices, CtlmVolume]):
    def __init__(self) -> None:
        super().__init__(MODULE_NAME, ctlm.MODALITY, CtlmChoices, CtlmVolume)
        self.views = Views(self.state)
        self.facing = FacingRow(self.action(self._answered), self.action(self._restate))
        self.view_controls = ViewControls(self.action, self.state.update, self._look_from)
        self.inputs.layout().insertRow(2, self.facing.asked)
        self.inputs.layout().addRow(self.view_controls.widget)
        self.table.set_columns([_("Finding"), _("Place"), _("cm\N{SUPERSCRIPT THREE}"), _("Mark")], [_("Shape score")])
        self.table.widget.connect("cellClicked(int,int)", self.messages.guarded(self._row_clicked))
        self.place = label()
        self.results.widget.layout().insertWidget(0, self.place)

        self.tools = ObjectTools(self)
        self.finding_tools.layout().insertRow(0, self.tools.reading)
        tip = _("Objects that score at least this are suspicious, and red.")
        self.threshold = Slider((0.01, 0.99), 0.01, tip, self.action(self._threshold_moved))
        self._threshold_row = row(label(_("Threshold:")), self.threshold.widget, stretch=1)
        self.finding_tools.layout().addRow(self._threshold_row)

        self.corrections.text = _("Correct, split or merge")
        self.corrections.layout().insertRow(1, self.tools.editing)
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
        self.settings.layout().insertRow(0, _("Dissociation:"), self.dissociation.widget)
        self.settings.layout().insertRow(1, self.reset_button)
        self.settings.layout().addRow(self.facing.known)

    @property
    def model(self) -> AnyModel:
        return self.state.choices.applied_to(super().model)

    @property
    def busy(self) -> bool:
        return super().busy or self.views.flight.busy

    def cells(self, key: str, finding: Finding) -> tuple[str, ...]:
        values, marks = finding.measurements, {"normal": _("normal"), "abnormal": _("abnormal"), "": ""}
        clock = _("{hour} o'clock").format(hour=values["clock"]) if "clock" in values else values.get("quadrant", "")
        volume = f"{float(values['volume_mm3']) / 1000:.1f}" if values else ""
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
        self.cases.show(None if self.cohort.review.active else view)
        if view is not None:
            self.views.show_study(view, choices)

    def show_findings(self, view: CtlmVolume, findings: Mapping[str, Finding], selected: str | None) -> None:
        isolated = self.state.choices.isolated
        solid = {
            key: self.colour(each) for key, each in findings.items() if key == selected or self._stands_out(key, each)
        }
        self.views.show_objects(view, solid, selected, isolated=isolated)
        self.tools.show(view, selected)
        self.place.text = _place_text(findings[selected]) if selected else ""
        self.hint.text = self._advice(view)

    def release_view(self) -> None:
        self.views.release()
        self.view_controls.show(None)

    def release(self) -> None:
        super().release()
        self.cases.forget()
        self.tools.merge.checked = False

    def put_away(self) -> None:
        if self.state.has_nodes:
            self.state.update(fitted_to=())
        super().put_away()

    def arrange_views(self) -> None:
        if view := self.view:
            self.views.arrange(view)

    def show_sample(self) -> None:
        ((study, _request),) = demo_studies()
        self.set_volume(add_study(slicer.mrmlScene, study, "CTLMPhantom"))

    def set_volume(self, volume: Node) -> None:
        self.state.update(isolated=False, fitted_to=())
        super().set_volume(volume)
        scroll_to(self.inputs)

    def show_analysed(self) -> None:
        """The whole breast stays in view, with the slices on the chosen object."""
        self.refresh()
        if view := self.view:
            self.views.fit(view)
        if key := self.selected:
            self.state.update(selected=key)
            (self.reveal if self.state.choices.isolated else self.jump_to)(key)

    def pickable(self, view: CtlmVolume) -> Sequence[Iterable[str]]:
        """A solid object shows through the vessels in front of it, so it comes first."""
        return () if self.state.choices.isolated else (self.views.surfaces.models, view.keys)

    def picked(self, key: str) -> None:
        if not self.tools.merged_with(key):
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
        self.tools.merge.checked = False

    def _stands_out(self, key: str, finding: Finding) -> bool:
        suspicious = not self.blind and finding.score is not None and finding.score.suspicious
        return suspicious or (self.view is not None and self.view.mark(key) == "abnormal")

    def _advice(self, view: CtlmVolume) -> str:
        if self.tools.merge.checked:
            return _("Click the other object, in any view or in the table.")
        if self.add_button.checked or not has_spacing(view.volume):
            return self.hint.text
        if view.facing is not None and not view.facing.is_known:
            return f"{self.hint.text} {_('For clock positions, answer the three questions above.')}".strip()
        return " ".join((self.hint.text, *(note for note in view.notes if note not in self.hint.text))).strip()

    def _row_selected(self, key: str) -> None:
        def chosen() -> None:
            if not self.tools.merged_with(key):
                self.select(key)

        self.action(chosen)()

    def _row_clicked(self) -> None:
        """The table says nothing of a click on the row that is chosen already."""
        if not self.views.flight.busy and (key := self.selected):
            self.reveal(key)

    def _fly_to(self, key: str) -> None:
        if (view := self.view) and (region := view.outlines.region(key)).mask.size:
            self.views.fly_to(view, region, isolated=self.state.choices.isolated)

    def _look_from(self, name: str) -> None:
        if view := self.view:
            self.state.update(isolated=False)
            self.views.look_from(view, name)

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

    def _threshold_moved(self) -> None:
        self.state.update(threshold=self.threshold.value)

    def _dissociation_moved(self) -> None:
        self.state.update(dissociation_mm=self.dissociation.value)
        self.analyse_again()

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
    """Such as "Left, upper outer, middle third, 12 mm from skin"."""
    values = finding.measurements
    parts = (
        {"L": _("left"), "R": _("right")}.get(str(values.get("side"))),
        values.get("quadrant"),
        _("{depth} third").format(depth=values["depth"]) if "depth" in values else "",
        _("{0:.0f} mm from skin").format(values["skin_distance_mm"]) if values else "",
    )
    return wording.capitalised(", ".join(str(part) for part in parts if part))
