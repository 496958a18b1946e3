"""What the user can say of a study: which phase is which, their times, and which way a picture faces."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.image import Study
from breastcad_slicer.panels.widgets import Action, Widget, button, form, label, row
from BreastMRICADLib.logic import DceVolume, Role

NO_PHASE = -1

Slot = Callable[[Action], Callable[..., None]]
"""Makes a slot of a user's action, as `Panel.action` does."""


class PhasesRow:
    def __init__(self, slot: Slot, on_phase: Callable[[Role, int | None], None], combine: Action) -> None:
        self._on_phase = on_phase
        titles: dict[Role, tuple[str, str]] = {
            "pre": (_("Pre"), _("The phase before contrast.")),
            "early": (_("Early"), _("The phase that is outlined and scored, best about 150 s after injection.")),
            "late": (_("Late"), _("The phase that tells washout from plateau, best about 450 s after injection.")),
        }
        self.combos = {role: qt.QComboBox() for role in titles}
        self._roles = row()
        for role, (title, tip) in titles.items():
            combo = self.combos[role]
            combo.toolTip = tip
            combo.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLength
            combo.minimumContentsLength = 2
            combo.connect("activated(int)", slot(partial(self._chosen, role)))
            self._roles.layout().addWidget(qt.QLabel(title))
            self._roles.layout().addWidget(combo, 1)
        tip = _("Make one study of several volumes of the scene, one for each phase.")
        self.combine_button = button(_("Add phases..."), tip, slot(combine))
        self._single = row(label(_("One phase, so no kinetics.")), self.combine_button, stretch=0)
        self.widget = row(self._roles, self._single)

    def show(self, view: DceVolume | None) -> None:
        self.widget.visible = view is not None
        if view is None:
            return
        study = view.study
        self._roles.visible = len(study.phases) > 1
        self._single.visible = len(study.phases) == 1
        titles = [_phase_title(study, index) for index in range(len(study.phases))]
        for role, combo in self.combos.items():
            items = dict(enumerate(titles)) | ({} if role == "early" else {NO_PHASE: _("none")})
            if [combo.itemText(n) for n in range(combo.count)] != list(items.values()):
                combo.clear()
                for index, title in items.items():
                    combo.addItem(title, index)
            index = getattr(view.phases, role)
            combo.currentIndex = combo.findData(NO_PHASE if index is None else index)
        self.combos["late"].enabled = view.phases.pre is not None and len(titles) > 2

    def _chosen(self, role: Role) -> None:
        index = self.combos[role].currentData
        self._on_phase(role, None if index == NO_PHASE else index)


class StudyFacts:
    """The command's --correct-motion, --times, --axes and --side."""

    def __init__(self, slot: Slot, on_motion: Callable[[bool], None], describe: Callable[..., None]) -> None:
        self._describe = describe
        self._shown: dict[Widget, str] = {}
        self.motion = qt.QCheckBox(_("Correct motion between the phases"))
        self.motion.toolTip = _("Warp the other phases onto the early one. The phases as scanned are kept.")
        self.motion.connect("clicked()", slot(lambda: on_motion(self.motion.checked)))
        self.times = self._field(slot, lambda text: {"times_s": _seconds(text)})
        self.times.placeholderText = _("such as -30 90 420")
        self.times.toolTip = _("Each phase's seconds since the injection, with spaces between them.")
        self.phased = form()
        self.phased.layout().addRow(self.motion)
        self.phased.layout().addRow(_("Seconds since injection:"), self.times)

        self.axes = self._field(slot, lambda text: {"axes": text})
        self.axes.placeholderText = _("such as PIL")
        self.axes.toolTip = _(
            "<p>The file does not say which way it faces, so there are no sides, clock positions or distances yet. "
            "Type where its columns, rows and slices run, as L or R, A or P, and S or I.</p>"
            "<p>LPS is axial, with the nipples at the top. PIL is sagittal, with the nipple on the left.</p>"
        )
        self.side = qt.QComboBox()
        for side, title in (("", _("Both breasts")), ("L", _("Left breast")), ("R", _("Right breast"))):
            self.side.addItem(title, side)
        self.side.connect("activated(int)", slot(lambda: describe(side=self.side.currentData or None)))
        self.facing = row(qt.QLabel(_("Axes:")), self.axes, self.side)

    def show(self, view: DceVolume | None) -> None:
        self.phased.visible = view is not None and len(view.study.phases) > 1
        self.facing.visible = view is not None and view.stated_axes is not None
        if view is None:
            return
        study = view.study
        self.motion.checked = view.corrected is not None
        times = " ".join(f"{time:g}" for time in study.times_s or ()) if study.timed_from_injection else ""
        for field, text in ((self.times, times), (self.axes, view.stated_axes or "")):
            if text != self._shown.get(field) or not field.hasFocus():
                field.text = self._shown[field] = text
        self.side.currentIndex = self.side.findData(study.side or "")

    def _field(self, slot: Slot, facts: Callable[[str], dict[str, Any]]) -> Widget:
        field = qt.QLineEdit()
        enter = slot(lambda: self._describe(**facts(field.text.strip())))
        # Losing the focus also finishes editing, and must not count as an action.
        field.connect("editingFinished()", lambda: field.text.strip() in ("", self._shown.get(field)) or enter())
        return field


def _phase_title(study: Study, index: int) -> str:
    """Counted from 0, as the command and the report do."""
    return _("{index}: {time:.0f} s").format(index=index, time=study.times_s[index]) if study.times_s else str(index)


def _seconds(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise InputError(_('"{text}" is not a list of seconds; put spaces between them.').format(text=text)) from None
