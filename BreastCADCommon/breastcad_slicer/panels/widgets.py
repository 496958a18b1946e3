"""Small pieces of Qt that keep the panels alike."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import ctk
import qt

T = TypeVar("T")
Widget = Any
Action = Callable[[], object]
FormRow = Widget | tuple[str, Widget]
"""A widget across the whole width, or one beside its title."""

LAYOUT_MS = 50


def label(text: str = "") -> Widget:
    """Wraps, and never reads a user's text as markup."""
    widget = qt.QLabel(text)
    widget.textFormat = qt.Qt.PlainText
    widget.wordWrap = True
    widget.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    return widget


def swatch(colour: tuple[int, int, int]) -> str:
    """A patch of colour for a legend, in rich text."""
    return f'<font color="{qt.QColor(*colour).name()}">&#9632;</font>'


def button(text: str, tip: str, action: Callable[..., object], *, checkable: bool = False) -> Widget:
    widget = qt.QPushButton(text)
    widget.toolTip, widget.checkable = tip, checkable
    widget.connect("clicked()", action)
    return widget


def check_box(text: str, tip: str, action: Callable[..., object]) -> Widget:
    widget = qt.QCheckBox(text)
    widget.toolTip = tip
    widget.connect("clicked()", action)
    return widget


def combo_box(items: Mapping[Any, str], tip: str, action: Callable[..., object]) -> Widget:
    """`items` are the titles by their data. A long one does not widen the panel."""
    widget = qt.QComboBox()
    widget.toolTip = tip
    let_shrink(widget)
    set_items(widget, items)
    widget.connect("activated(int)", action)
    return widget


def ask_which(parent: Widget, question: str, choices: Mapping[str, T]) -> T | None:
    """`choices` are by their titles. None if the user cancels. Nothing is asked if there is only one."""
    if len(choices) == 1:
        return next(iter(choices.values()))
    dialog = qt.QInputDialog(parent)
    dialog.windowTitle, dialog.labelText = "BreastCAD", question
    dialog.setComboBoxItems(list(choices))
    return choices[dialog.textValue()] if dialog.exec_() else None


def set_items(combo: Widget, items: Mapping[Any, str], current: object = None) -> None:
    """It is filled anew only if they differ, since its list may be open."""
    if [(combo.itemData(n), combo.itemText(n)) for n in range(combo.count)] != list(items.items()):
        combo.clear()
        for data, title in items.items():
            combo.addItem(title, data)
    combo.currentIndex = list(items).index(current) if current in items else 0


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


@contextmanager
def silenced(widget: Widget) -> Iterator[None]:
    was_blocked = widget.blockSignals(True)
    yield
    widget.blockSignals(was_blocked)


def shortcut(widget: Widget, keys: str, action: Action) -> None:
    """It works anywhere in the main window, for as long as `widget` is shown."""
    qt.QShortcut(qt.QKeySequence(keys), widget).connect("activated()", action)


def row(*widgets: Widget, stretch: int | None = None) -> Widget:
    """Widgets side by side. The one at `stretch` takes the spare width."""
    widget = qt.QWidget()
    layout = qt.QHBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for place, child in enumerate(widgets):
        layout.addWidget(child, int(place == stretch))
    return widget


def column(*widgets: Widget) -> Widget:
    widget = qt.QWidget()
    layout = qt.QVBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for child in widgets:
        layout.addWidget(child)
    return widget


def form(*rows: FormRow) -> Widget:
    widget = qt.QWidget()
    _add_rows(widget, rows).setContentsMargins(0, 0, 0, 0)
    return widget


def folded_section(title: str, *rows: FormRow) -> Widget:
    widget = ctk.ctkCollapsibleButton()
    widget.text = title
    widget.collapsedHeight = 0
    widget.collapsed = True
    _add_rows(widget, rows)
    widget.connect("contentsCollapsed(bool)", lambda folded: None if folded else scroll_to(widget))
    return widget


def _add_rows(widget: Widget, rows: tuple[FormRow, ...]) -> Widget:
    layout = qt.QFormLayout(widget)
    for each in rows:
        layout.addRow(*each) if isinstance(each, tuple) else layout.addRow(each)
    return layout


def scroll_to(widget: Widget) -> None:
    """Bring it into sight in Slicer's module panel, once the layout has made room for it."""
    area = widget.parent()
    while area is not None and not area.inherits("QScrollArea"):
        area = area.parent()
    if area is not None:
        qt.QTimer.singleShot(LAYOUT_MS, lambda: area.ensureWidgetVisible(widget, 0, 0))


def let_shrink(combo: Widget) -> None:
    """A long item must not widen the whole panel."""
    combo.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
    combo.minimumContentsLength = 8


class RoomForText(qt.QObject):
    """Keeps a widget as tall as its wrapped labels need. Slicer's scrolling panel would let them overlap."""

    def __init__(self, widget: Widget) -> None:
        super().__init__(widget)
        widget.installEventFilter(self)

    def eventFilter(self, widget: Widget, event: Any) -> bool:
        if event.type() in (qt.QEvent.LayoutRequest, qt.QEvent.Resize):
            widget.setMinimumHeight(max(widget.layout().totalHeightForWidth(widget.width), 0))
        return False
