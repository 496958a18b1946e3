"""The report's small graphics as a widget, so that the panel and the report draw a score alike."""

from collections.abc import Callable

import qt

from breastcad.report.palette import Colour
from breastcad_slicer.panels.widgets import Widget


class Gauge(qt.QWidget):
    def __init__(self, parent: Widget = None) -> None:
        super().__init__(parent)
        self._to_svg: Callable[[int, Colour], str] | None = None

    def draw(self, to_svg: Callable[[int, Colour], str]) -> None:
        """`to_svg` is given the width in pixels and the colour of text in the user's theme."""
        self._to_svg = to_svg
        self.update()

    def paintEvent(self, _event: object) -> None:
        if self._to_svg is None:
            return
        ink = self.palette.color(qt.QPalette.Text)
        svg = self._to_svg(self.width, (ink.red(), ink.green(), ink.blue()))
        reader_input = qt.QBuffer()
        reader_input.setData(qt.QByteArray(svg.encode()))
        reader = qt.QImageReader(reader_input)
        ratio = self.devicePixelRatioF()
        reader.setScaledSize(qt.QSize(round(self.width * ratio), round(self.height * ratio)))
        painter = qt.QPainter(self)
        painter.drawImage(self.rect, reader.read())
        painter.end()
