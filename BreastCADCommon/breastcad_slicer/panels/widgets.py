"""Small pieces of Qt that keep the panels alike."""

from collections.abc import Callable
from typing import Any

import ctk
import qt

Widget = Any
Action = Callable[[], object]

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


def button(text: str, tip: str, action: Callable[..., object]) -> Widget:
    widget = qt.QPushButton(text)
    widget.toolTip = tip
    widget.connect("clicked()", action)
    return widget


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


def form() -> Widget:
    """Add rows to its `layout()`."""
    widget = qt.QWidget()
    qt.QFormLayout(widget).setContentsMargins(0, 0, 0, 0)
    return widget


def folded_section(title: str) -> Widget:
    """A collapsed section. Add rows to its `layout()`, a form."""
    widget = ctk.ctkCollapsibleButton()
    widget.text = title
    widget.collapsedHeight = 0
    widget.collapsed = True
    qt.QFormLayout(widget)
    widget.connect("contentsCollapsed(bool)", lambda folded: None if folded else scroll_to(widget))
    return widget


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
