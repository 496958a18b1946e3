"""Shows an image's spacing and where it came from, and asks for it when it is unknown."""

import qt
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Study
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.study_chooser import confirmed
from breastcad_slicer.panels.widgets import label, row
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.regrid import set_spacing
from breastcad_slicer.scene.volumes import read_grid, revision, study_from_volume


class SpacingField:
    def __init__(self, controller: AnyController, axes: int = 3) -> None:
        """`axes` is 2 where the distance between slices does not matter."""
        self._controller, self._axes = controller, axes
        self._volume_id = self._shown = ""
        self.field = qt.QLineEdit()
        enter = controller.action(self._entered)
        # Losing the focus also finishes editing, and must not count as an action.
        self.field.connect("editingFinished()", lambda: self.field.text.strip() in ("", self._shown) or enter())
        self.source = label()
        self.widget = row(qt.QLabel(_("Spacing:")), self.field, self.source, stretch=2)

    def show(self, volume: Node) -> None:
        grid, self._volume_id = read_grid(volume), volume.GetID()
        axes = self._axes if volume.GetImageData().GetDimensions()[2] > 1 else 2
        values = [f"{value:.5g}" for value in grid.spacing_mm[:axes]]
        if grid.spacing_source == UNKNOWN_SPACING:
            text, source = "", _("mm, not in the file")
        else:
            text = values[0] if axes == 2 and values[0] == values[1] else " ".join(values)
            source = _("mm, from {source}").format(source=grid.spacing_source)
        self.field.placeholderText = _("mm/pixel") if axes == 2 else _("x y z")
        self.source.text = source
        tip = _("Spacing in {source}.\nOutlines and clicks stay on their pixels when you change it.")
        self.field.toolTip = tip.format(source=source)
        if text != self._shown or not self.field.hasFocus():
            self.field.text = self._shown = text

    def _entered(self) -> None:
        volume = self._controller.state.scene.GetNodeByID(self._volume_id)
        set_spacing(volume, parse_spacing(self.field.text.strip()))
        self._controller.arrange()
        self._confirm(volume)

    def _confirm(self, volume: Node) -> None:
        """The pixels can be checked only now. They may be a negative's, or phases out of order."""
        controller, study, before = self._controller, study_from_volume(volume), revision(volume)
        study.image.require_spacing()

        def done(outcome: tuple[Study, str]) -> None:
            if volume not in controller.state.volumes:
                return
            if revision(volume) != before:
                self._confirm(volume)
                return
            if outcome[0].phases != study.phases:
                controller.replace_study(volume, outcome[0], volume.GetName())
            controller.messages.refuse(outcome[1])

        controller.task.start(
            _("Checking the images"), lambda _progress: confirmed(controller.review.modality, study), done
        )


def parse_spacing(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part.strip(",").replace(",", ".")) for part in text.removesuffix("mm").split())
    except ValueError:
        sentence = _('"{text}" is no spacing; type millimetres, with spaces between several numbers.')
        raise InputError(sentence.format(text=text)) from None
