"""What the user can say of a study: which phase is which, their times, and which way a picture faces."""

import html
from collections.abc import Callable
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.image import Study
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.study_chooser import StudyChooser
from breastcad_slicer.panels.widgets import Widget, button, check_box, combo_box, form, label, row, set_items
from BreastMRICADLib.combining import ask_for_phases
from BreastMRICADLib.logic import DceVolume, MriChoices, Role
from BreastMRICADLib.phase_changes import PhaseChanges

NO_PHASE = -1


class PhasesRow:
    def __init__(self, controller: Controller[MriChoices], changes: PhaseChanges, chooser: StudyChooser) -> None:
        self._changes, self._chooser = changes, chooser
        titles: dict[Role, tuple[str, str]] = {
            "pre": (_("Pre"), _("The phase before contrast.")),
            "early": (_("Early"), _("The phase that is outlined and scored, best about 150 s after injection.")),
            "late": (_("Late"), _("The phase that tells washout from plateau, best about 450 s after injection.")),
        }
        self.combos: dict[Role, Widget] = {}
        self._roles = row()
        for role, (title, tip) in titles.items():
            combo = self.combos[role] = combo_box({}, tip, controller.action(partial(self._chosen, role)))
            combo.minimumContentsLength = 2
            self._roles.layout().addWidget(qt.QLabel(title))
            self._roles.layout().addWidget(combo, 1)
        tip = _("Make one study of several volumes of the scene, one for each phase.")
        self.combine_button = button(_("Add phases..."), tip, controller.action(self._combine))
        self._single = row(label(_("One phase, so no kinetics.")), self.combine_button, stretch=0)
        self.widget = row(self._roles, self._single)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        view = self._changes.dce
        self.widget.visible = view is not None
        if view is None:
            return
        study, phases = view.study, view.phases
        self._roles.visible = len(study.phases) > 1
        self._single.visible = len(study.phases) == 1
        titles = [_phase_title(study, index) for index in range(len(study.phases))]
        for role, combo in self.combos.items():
            items = dict(enumerate(titles)) | ({} if role == "early" else {NO_PHASE: _("none")})
            index = getattr(phases, role)
            set_items(combo, items, NO_PHASE if index is None else index)
            for place, name in enumerate(study.phase_names):
                combo.setItemData(place, html.escape(name), qt.Qt.ToolTipRole)
        self.combos["late"].enabled = phases.pre is not None and len(titles) > 2

    def _chosen(self, role: Role) -> None:
        index = self.combos[role].currentData
        self._changes.change(lambda dce: dce.set_phase(role, None if index == NO_PHASE else index))

    def _combine(self) -> None:
        if (dce := self._changes.dce) and (volumes := ask_for_phases(self.widget, dce.volume)):
            self._chooser.choose(*volumes)


class ShowRow:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._state, act, update = controller.state, controller.action, controller.state.update
        titles = {"pre": _("Pre-contrast"), "early": _("Early"), "late": _("Late"), "subtraction": _("Subtraction")}
        tip = _("The image in the slice views. The subtraction is the early less the pre-contrast phase.")
        self.shown = combo_box(titles, tip, act(lambda: update(shown=self.shown.currentData)))
        tip = _("In 3D, the subtraction's maximum intensity projection in place of the see-through breast.")
        self.mip = check_box(_("MIP"), tip, act(lambda: update(mip=self.mip.checked)))
        self.widget = row(qt.QLabel(_("Show:")), self.shown, self.mip, stretch=1)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        self.widget.visible = bool(self._state.volumes)
        for dce in map(DceVolume, self._state.volumes[:1]):
            choices, phases = self._state.choices, dce.phases
            usable = {"pre": phases.pre, "early": phases.early, "late": phases.late, "subtraction": phases.pre}
            for name, index in usable.items():
                self.shown.model().item(self.shown.findData(name)).setEnabled(index is not None)
            self.shown.currentIndex = self.shown.findData("early" if usable[choices.shown] is None else choices.shown)
            self.shown.enabled = phases.pre is not None
            self.mip.enabled = min(dce.study.image.size) > 1
            self.mip.checked = choices.mip and self.mip.enabled


class StudyFacts:
    """The command's --correct-motion, --times, --axes and --side."""

    def __init__(self, controller: Controller[MriChoices], changes: PhaseChanges) -> None:
        self._changes, self._act = changes, controller.action
        self._shown: dict[Widget, str] = {}
        self.motion = check_box(
            _("Correct motion between the phases"),
            _("Warp a phase that has moved onto the early one. The phases in the scene stay as they were scanned."),
            self._act(lambda: changes.change(lambda dce: dce.set_motion_correction(self.motion.checked))),
        )
        self.times = self._field(lambda text: {"times_s": _seconds(text)})
        self.times.placeholderText = _("such as -30 90 420")
        self.times.toolTip = _("Each phase's seconds since the injection, with spaces between them.")
        self.phased = form(self.motion, (_("Seconds since injection:"), self.times))

        self.axes = self._field(lambda text: {"axes": text})
        self.axes.placeholderText = _("such as PIL")
        self.axes.toolTip = _(
            "<p>The file does not say which way it faces, so there are no sides, clock positions or distances yet. "
            "Type where its columns, rows and slices run, as L or R, A or P, and S or I.</p>"
            "<p>LPS is axial, with the nipples at the top. PIL is sagittal, with the nipple on the left.</p>"
        )
        sides = {"": _("Both breasts"), "L": _("Left breast"), "R": _("Right breast")}
        self.side = combo_box(sides, "", self._act(lambda: self._describe(side=self.side.currentData or None)))
        self.facing = row(qt.QLabel(_("Axes:")), self.axes, self.side)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        view = self._changes.dce
        self.phased.visible = view is not None and len(view.study.phases) > 1
        self.facing.visible = view is not None and view.stated_axes is not None
        if view is None:
            return
        study = view.study
        self.motion.checked = view.corrects_motion
        times = " ".join(f"{time:g}" for time in study.times_s or ()) if study.timed_from_injection else ""
        for field, text in ((self.times, times), (self.axes, view.stated_axes or "")):
            if text != self._shown.get(field) or not field.hasFocus():
                field.text = self._shown[field] = text
        self.side.currentIndex = self.side.findData(study.side or "")

    def _describe(self, **facts: Any) -> None:
        self._changes.change(lambda dce: dce.describe(**facts))

    def _field(self, facts: Callable[[str], dict[str, Any]]) -> Widget:
        field = qt.QLineEdit()
        enter = self._act(lambda: self._describe(**facts(field.text.strip())))
        # Losing the focus also finishes editing, and must not count as an action.
        field.connect("editingFinished()", lambda: field.text.strip() in ("", self._shown.get(field)) or enter())
        return field


def _phase_title(study: Study, index: int) -> str:
    """Counted from 0, as the command and the report do."""
    if study.times_s:
        return _("{index}: {time:.0f} s").format(index=index, time=study.times_s[index])
    return f"{index}: {study.phase_names[index]}" if study.phase_names else str(index)


def _seconds(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise InputError(_('"{text}" is not a list of seconds; put spaces between them.').format(text=text)) from None
