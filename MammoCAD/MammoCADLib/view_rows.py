"""The side, view and pixel size of each image, which the user gives where its file does not."""

import qt
from slicer.i18n import tr as _

from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.spacing import SpacingField
from breastcad_slicer.panels.widgets import combo_box, folded_section, row, set_items
from breastcad_slicer.scene import Node, jobs
from breastcad_slicer.scene.volumes import has_spacing, read_header
from MammoCADLib.logic import MammoChoices, name_view, remove_view

VIEWS = ("CC", "MLO", "ML", "LM", "XCCL", "XCCM")


class ViewRow:
    def __init__(self, controller: Controller[MammoChoices], place: int) -> None:
        self._controller, self._place = controller, place
        self.name = qt.QLabel()
        self.name.textFormat = qt.Qt.PlainText
        self.name.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Preferred)
        self.side = combo_box({}, _("The breast. Only views of one side are paired."), controller.action(self._named))
        self.view = combo_box({}, _("The projection."), controller.action(self._named))
        self.side.minimumContentsLength = self.view.minimumContentsLength = 3
        self.spacing = SpacingField(controller, axes=2)
        self.spacing.field.setFixedWidth(qt.QFontMetrics(self.spacing.field.font).horizontalAdvance("0.0000 0.000000"))
        self.remove_button = qt.QToolButton()
        self.remove_button.text = "\N{MULTIPLICATION SIGN}"
        self.remove_button.toolTip = _("Take this view out of the examination. It stays in the scene.")
        self.remove_button.connect("clicked()", controller.action(self._remove))
        self.widget = row(self.name, self.side, self.view, self.spacing.field, self.remove_button, stretch=0)

    def show(self, volume: Node) -> None:
        header = read_header(volume)
        self.name.text = self.name.toolTip = volume.GetName()
        set_items(self.side, {"": _("Side"), "R": _("Right"), "L": _("Left")}, header.side)
        set_items(self.view, {"": _("View")} | {name: name for name in (*VIEWS, header.view) if name}, header.view)
        self.spacing.show(volume)

    @property
    def _volume(self) -> Node:
        return self._controller.state.volumes[self._place]

    def _named(self) -> None:
        controller = self._controller
        name_view(self._volume, self.side.currentData or None, self.view.currentData or None)
        controller.set_volumes(controller.state.volumes)
        controller.run(lambda: jobs.pairing(controller.review))

    def _remove(self) -> None:
        self._controller.set_volumes(remove_view(self._controller.review, self._volume))


class ViewRows:
    """The section opens by itself when an image lacks something."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller = controller
        self.rows: list[ViewRow] = []
        self._shown: list[str] = []
        self.widget = folded_section(_("Side, view and pixel size"))
        controller.updated.connect(self._show)

    def _show(self) -> None:
        volumes = self._controller.state.volumes
        for place in range(len(self.rows), len(volumes)):
            self.rows.append(ViewRow(self._controller, place))
            self.widget.layout().addRow(self.rows[-1].widget)
        for each in self.rows[len(volumes) :]:
            self.widget.layout().removeWidget(each.widget)
            each.widget.deleteLater()
        del self.rows[len(volumes) :]
        for each, volume in zip(self.rows, volumes, strict=True):
            each.show(volume)
        self.widget.visible = bool(volumes)
        if self._shown != (shown := [volume.GetID() for volume in volumes]):
            self._shown = shown
            self.widget.collapsed = all(
                has_spacing(it) and read_header(it).side and read_header(it).view for it in volumes
            )
