"""The inputs of a panel that reviews one study at a time."""

from slicer.i18n import tr as _

from breastcad.image import UNKNOWN_SPACING
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.spacing import SpacingField
from breastcad_slicer.panels.study_chooser import StudyChooser
from breastcad_slicer.panels.widgets import column, form
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.volumes import has_spacing, read_grid


class SingleStudy:
    """The spacing stands in `widget` while it is the user's to give, and otherwise in `settings`."""

    def __init__(self, controller: AnyController) -> None:
        self._controller = controller
        self.chooser = StudyChooser(controller, self._chosen)
        self.spacing = SpacingField(controller)
        self.widget, self.settings = column(form((_("Study:"), self.chooser.widget))), column(self.spacing.widget)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        volume = next(iter(self._controller.state.volumes), None)
        self.chooser.show(volume)
        is_asked = volume is not None and read_grid(volume).spacing_source in (UNKNOWN_SPACING, "user")
        holder = self.widget if is_asked else self.settings
        if holder.layout().indexOf(self.spacing.widget) < 0:
            holder.layout().addWidget(self.spacing.widget)
        self.spacing.widget.visible = volume is not None
        if volume is not None:
            self.spacing.show(volume)

    def _chosen(self, volume: Node) -> None:
        self._controller.set_volumes([volume] if volume else [])
        if volume is not None and not has_spacing(volume):
            self.spacing.field.setFocus()
