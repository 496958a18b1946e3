"""What the user can say of a study, and how it is shown."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import ctk
import qt
from slicer.i18n import tr as _

from breastcad_slicer.panels.widgets import Action, Widget, button, column, form, let_shrink, row
from breastcad_slicer.scene import Node
from CTLMCADLib.logic import CtlmChoices, CtlmVolume, Facing

Slot = Callable[[Action], Callable[..., None]]
"""Makes a slot of a user's action, as `Panel.action` does."""


@contextmanager
def silenced(widget: Widget) -> Iterator[None]:
    was_blocked = widget.blockSignals(True)
    yield
    widget.blockSignals(was_blocked)


class Question:
    """A combo box that shows its question until it is answered."""

    def __init__(self, question: str, tip: str, answers: Sequence[tuple[object, str]], on_answer: Action) -> None:
        self._values = [None, *(value for value, _title in answers)]
        self.combo = qt.QComboBox()
        self.combo.addItems([question, *(title for _value, title in answers)])
        self.combo.toolTip = tip
        self.combo.connect("activated(int)", on_answer)
        let_shrink(self.combo)

    @property
    def answer(self) -> object:
        return self._values[self.combo.currentIndex]

    def show(self, answer: object) -> None:
        self.combo.currentIndex = self._values.index(answer)


class FacingRow:
    """The command's --side, --first-slice and --mirrored.

    It shows in `asked` while the file leaves anything to the user, and otherwise in `known`, among the settings.
    """

    def __init__(self, on_answer: Action, on_restate: Action) -> None:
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
        self.restate_button = button(_("State the orientation"), tip, on_restate)
        self._row = row(self.side.combo, self.first_slice.combo, self.mirrored.combo)
        self.asked, self.known = column(self._row), row(self.restate_button)

    @property
    def facing(self) -> Facing:
        return Facing(self.side.answer, self.first_slice.answer, self.mirrored.answer)  # type: ignore[arg-type]

    def show(self, view: CtlmVolume | None) -> None:
        asked = view is not None and (view.facing is not None or view.study.side is None)
        holder = self.asked if asked else self.known
        if holder.layout().indexOf(self._row) < 0:
            holder.layout().insertWidget(0, self._row)
        self.asked.visible, self.known.visible = asked, view is not None and view.facing is None
        if view is None:
            return
        facing = view.facing or Facing(view.study.side)
        self.side.show(facing.side)
        self.first_slice.show(facing.first_slice)
        self.mirrored.show(facing.mirrored)
        self.first_slice.combo.visible = self.mirrored.combo.visible = view.facing is not None


class Slider:
    def __init__(self, limits: tuple[float, float], step: float, tip: str, on_move: Callable[..., None]) -> None:
        self._limits = limits
        self.widget = ctk.ctkSliderWidget()
        self.widget.decimals = 2 if step < 0.1 else 1
        self.widget.singleStep, self.widget.pageStep = step, 5 * step
        self.widget.toolTip = f"<p>{tip}</p>"
        self.widget.minimum, self.widget.maximum = limits
        self.widget.connect("valueChanged(double)", on_move)

    @property
    def value(self) -> float:
        return round(self.widget.value, self.widget.decimals)

    def show(self, value: float) -> None:
        # Setting the same value again would rewrite a number that is still being typed.
        if value != self.value and not self.widget.findChild(qt.QSlider).isSliderDown():
            with silenced(self.widget):
                self.widget.minimum, self.widget.maximum = min(self._limits[0], value), max(self._limits[1], value)
                self.widget.value = value


class ViewControls:
    def __init__(self, slot: Slot, update: Callable[..., None], look_from: Callable[[str], None]) -> None:
        """`update` takes fields of `CtlmChoices`."""
        self._display: Node = None
        self._observer = 0
        self.rendering = qt.QComboBox()
        self.rendering.addItems([_("Maximum intensity"), _("Front to back")])
        self.rendering.toolTip = _("The brightest blood along each line of sight, or the nearest, which shows depth.")
        self.rendering.connect("activated(int)", slot(lambda: update(front_to_back=self.rendering.currentIndex == 1)))
        let_shrink(self.rendering)
        self.cameras = {}
        for name, title, tip in (
            ("front", _("Front"), _("The whole breast, facing the patient.")),
            ("side", _("Side"), _("The whole breast, from the patient's left.")),
            ("top", _("Top"), _("The whole breast, from the head.")),
        ):
            camera = self.cameras[name] = qt.QToolButton()
            camera.text, camera.toolTip = title, tip
            camera.connect("clicked()", slot(partial(look_from, name)))
        self.clock_face = qt.QCheckBox(_("Clock face"))
        self.clock_face.connect("clicked()", slot(lambda: update(clock_face=self.clock_face.checked)))
        self.window = ctk.ctkDoubleRangeSlider()
        self.window.orientation = qt.Qt.Horizontal
        self.window.toolTip = _("The grey levels shown, in the slices and in 3D. It changes no outline or score.")
        self.window.connect("valuesChanged(double,double)", self._set_window)
        self.widget = form()
        self.widget.layout().addRow(_("3D:"), row(self.rendering, *self.cameras.values(), stretch=0))
        self.widget.layout().addRow(_("Window:"), row(self.window, self.clock_face, stretch=0))

    def show(self, volume: Node, choices: CtlmChoices | None = None) -> None:
        self.widget.visible = volume is not None
        if self._display is not None:
            self._display.RemoveObserver(self._observer)
        self._display = volume.GetDisplayNode() if volume else None
        if self._display is None or choices is None:
            return
        self._observer = self._display.AddObserver("ModifiedEvent", self._show_window)
        self.rendering.currentIndex = int(choices.front_to_back)
        self.clock_face.checked = choices.clock_face
        darkest, brightest = volume.GetImageData().GetScalarRange()
        with silenced(self.window):
            self.window.minimum, self.window.maximum = darkest, brightest
            self.window.singleStep = (brightest - darkest) / 255 or 1
        self._show_window()

    def _show_window(self, *_event: object) -> None:
        with silenced(self.window):
            self.window.setValues(self._display.GetWindowLevelMin(), self._display.GetWindowLevelMax())

    def _set_window(self, black: float, white: float) -> None:
        if self._display is not None and black < white:
            was_modifying = self._display.StartModify()
            self._display.SetAutoWindowLevel(False)
            self._display.SetWindowLevelMinMax(black, white)
            self._display.EndModify(was_modifying)
