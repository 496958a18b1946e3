"""What the user can say of a study, and how it is shown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import ctk
import qt
from slicer.i18n import tr as _

from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.panels.widgets import Action, Slider, button, check_box, column, combo_box, form, row, silenced
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.regrid import update_study
from breastcad_slicer.scene.volumes import set_window
from CTLMCADLib.logic import CtlmChoices, Facing, facing_of, set_facing


class Question:
    """A combo box that shows its question until it is answered."""

    def __init__(self, question: str, tip: str, answers: Sequence[tuple[object, str]], on_answer: Action) -> None:
        self._values = [None, *(value for value, _title in answers)]
        self.combo = combo_box(dict(enumerate([question, *(title for _value, title in answers)])), tip, on_answer)

    @property
    def answer(self) -> Any:
        return self._values[self.combo.currentIndex]

    def show(self, answer: object) -> None:
        self.combo.currentIndex = self._values.index(answer)


class FacingRow:
    """The command's --side, --first-slice and --mirrored.

    It shows in `asked` while the file leaves anything to the user, and otherwise in `known`, among the settings.
    """

    def __init__(self, controller: Controller[CtlmChoices]) -> None:
        self._controller, on_answer = controller, controller.action(self._answered)
        self.side = Question(
            _("Side?"), _("Which breast."), (("L", _("Left breast")), ("R", _("Right breast"))), on_answer
        )
        self.first_slice = Question(
            _("First slice?"),
            _("Where the first picture lies. The breast is widest at the chest wall."),
            (("chest-wall", _("From chest wall")), ("nipple", _("From nipple"))),
            on_answer,
        )
        self.mirrored = Question(
            _("Mirrored?"),
            _("Not mirrored is as seen facing the patient: head at the top, and her left on the picture's right."),
            ((False, _("Not mirrored")), (True, _("Mirrored"))),
            on_answer,
        )
        tip = _("If the file's own orientation is wrong, say which way its slices run.")
        self.restate_button = button(_("State the orientation"), tip, controller.action(self._restate))
        self._row = row(self.side.combo, self.first_slice.combo, self.mirrored.combo)
        self.asked, self.known = column(self._row), row(self.restate_button)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        self.asked.visible = self.known.visible = bool(self._controller.review.images)
        for image in self._controller.review.images:
            stated, side = facing_of(image.volume), image.study.side
            is_asked = stated is not None or side is None
            holder = self.asked if is_asked else self.known
            if holder.layout().indexOf(self._row) < 0:
                holder.layout().insertWidget(0, self._row)
            self.asked.visible, self.known.visible = is_asked, stated is None
            facing = stated or Facing(side)
            self.side.show(facing.side)
            self.first_slice.show(facing.first_slice)
            self.mirrored.show(facing.mirrored)
            self.first_slice.combo.visible = self.mirrored.combo.visible = stated is not None

    def _answered(self) -> None:
        (image,) = self._controller.review.images
        facing = Facing(self.side.answer, self.first_slice.answer, self.mirrored.answer)
        if facing_of(image.volume):
            set_facing(image.volume, facing)
        else:
            update_study(image.volume, replace(image.study, side=facing.side))
        self._controller.arrange()

    def _restate(self) -> None:
        (image,) = self._controller.review.images
        set_facing(image.volume, Facing(image.study.side))
        self._controller.arrange()


class Sliders:
    """The threshold in `widget`, and the dissociation distance in `settings`."""

    def __init__(self, controller: Controller[CtlmChoices]) -> None:
        self._controller, update = controller, controller.state.update
        tip = _("Objects that score at least this are suspicious, and red.")
        self.threshold: Slider = Slider(
            (0.01, 0.99), 0.01, tip, controller.action(lambda: update(threshold=self.threshold.value))
        )
        tip = _(
            "Pieces of neighbouring slices are one object if their centres are this close. "
            "Objects that you have corrected or marked stay as they are."
        )
        self.dissociation = Slider((2, 12), 0.5, tip, controller.action(self._dissociate))
        self.dissociation.widget.suffix, self.dissociation.widget.tracking = _(" mm"), False
        tip = _("Put the threshold and the dissociation distance back to the model's own.")
        self.reset_button = button(_("Reset sliders"), tip, controller.action(self._reset_pressed))
        self.widget = form((_("Threshold:"), self.threshold.widget))
        self.settings = form((_("Dissociation:"), self.dissociation.widget), self.reset_button)
        controller.updated.connect(self._show)

    def reset(self) -> None:
        self._controller.state.update(threshold=None, dissociation_mm=None)

    def _show(self) -> None:
        review, choices = self._controller.review, self._controller.state.choices
        self.widget.visible = bool(review.findings)
        self.reset_button.enabled = bool(choices.threshold or choices.dissociation_mm)
        self.threshold.show(review.model.threshold)
        self.dissociation.show(review.model.method.settings.dissociation_mm)

    def _dissociate(self) -> None:
        self._controller.state.update(dissociation_mm=self.dissociation.value)
        self._controller.analyse_again()

    def _reset_pressed(self) -> None:
        self.reset()
        self._controller.analyse_again()


class ViewControls:
    def __init__(self, controller: Controller[CtlmChoices], look_from: Callable[[str], None]) -> None:
        self._controller, slot, update = controller, controller.action, controller.state.update
        self._watcher = Watcher(self._show_window)
        self.rendering = combo_box(
            {0: _("Maximum intensity"), 1: _("Front to back")},
            _("The brightest blood along each line of sight, or the nearest, which shows depth."),
            slot(lambda: update(front_to_back=self.rendering.currentIndex == 1)),
        )
        self.cameras = {}
        for name, title, tip in (
            ("front", _("Front"), _("The whole breast, facing the patient.")),
            ("side", _("Side"), _("The whole breast, from the patient's left.")),
            ("top", _("Top"), _("The whole breast, from the head.")),
        ):
            camera = self.cameras[name] = qt.QToolButton()
            camera.text, camera.toolTip = title, tip
            camera.connect("clicked()", slot(partial(look_from, name)))
        self.clock_face = check_box(_("Clock face"), "", slot(lambda: update(clock_face=self.clock_face.checked)))
        self.window = ctk.ctkDoubleRangeSlider()
        self.window.orientation = qt.Qt.Horizontal
        self.window.toolTip = _("The grey levels shown, in the slices and in 3D. It changes no outline or score.")
        self.window.connect("valuesChanged(double,double)", self._set_window)
        self.widget = form(
            (_("3D:"), row(self.rendering, *self.cameras.values(), stretch=0)),
            (_("Window:"), row(self.window, self.clock_face, stretch=0)),
        )
        controller.updated.connect(self._show)
        controller.released.connect(self._watcher.watch)

    def _show(self) -> None:
        volume, choices = next(iter(self._controller.state.volumes), None), self._controller.state.choices
        self.widget.visible = volume is not None
        if volume is None:
            return
        self._watcher.watch(volume.GetDisplayNode())
        self.rendering.currentIndex = int(choices.front_to_back)
        self.clock_face.checked = choices.clock_face
        darkest, brightest = volume.GetImageData().GetScalarRange()
        with silenced(self.window):
            self.window.minimum, self.window.maximum = darkest, brightest
            self.window.singleStep = (brightest - darkest) / 255 or 1
        self._show_window(volume.GetDisplayNode())

    def _show_window(self, display: Node) -> None:
        with silenced(self.window):
            self.window.setValues(display.GetWindowLevelMin(), display.GetWindowLevelMax())

    def _set_window(self, black: float, white: float) -> None:
        for volume in self._controller.state.volumes if black < white else ():
            set_window(volume, black, white)
