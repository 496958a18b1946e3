"""Shows an image's spacing and where it came from, and asks for it when it is unknown."""

from collections.abc import Callable

import qt
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.widgets import label
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.volumes import read_header


class SpacingField:
    def __init__(self, messages: Messages, on_entered: Callable[[tuple[float, ...]], None], axes: int = 3) -> None:
        """`axes` is 2 where the distance between slices does not matter."""
        self._on_entered = on_entered
        self._axes = axes
        self._shown = ""
        self.field = qt.QLineEdit()
        self.field.connect("editingFinished()", messages.guarded(self._entered))
        self.source = label()
        """The unit and the source in words, to put beside `field` where there is room."""

    def show(self, volume: Node) -> None:
        header = read_header(volume)
        axes = self._axes if volume.GetImageData().GetDimensions()[2] > 1 else 2
        values = [f"{value:.5g}" for value in header.spacing_mm[:axes]]
        if header.spacing_source == UNKNOWN_SPACING:
            text, source = "", _("mm, not in the file")
        else:
            text = values[0] if axes == 2 and values[0] == values[1] else " ".join(values)
            source = _("mm, from {source}").format(source=header.spacing_source)
        self.field.placeholderText = _("mm/pixel") if axes == 2 else _("x y z")
        self.source.text = source
        tip = _("Spacing in {source}.\nOutlines and clicks stay on their pixels when you change it.")
        self.field.toolTip = tip.format(source=source)
        if text != self._shown or not self.field.hasFocus():
            self.field.text = self._shown = text

    def _entered(self) -> None:
        text = self.field.text.strip()
        if text and text != self._shown:
            self._on_entered(parse_spacing(text))


def parse_spacing(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part.strip(",").replace(",", ".")) for part in text.removesuffix("mm").split())
    except ValueError:
        sentence = _('"{text}" is no spacing; type millimetres, with spaces between several numbers.')
        raise InputError(sentence.format(text=text)) from None
