"""The widget that Slicer makes for each module. It imports nothing heavy until the user opens the module."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import qt
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from breastcad_slicer.panels.widgets import RoomForText, Widget, column, label

if TYPE_CHECKING:
    from breastcad_slicer.panels.controller import AnyController
    from breastcad_slicer.panels.installer import Installer


PANEL_LETTERS = 50


class Panel(Protocol):
    """Each module composes its own of the shared parts and of its own."""

    controller: "AnyController"
    widget: Widget

    def show_sample(self) -> None: ...


class ModuleWidget(ScriptedLoadableModuleWidget):
    """Shows the installer while packages are missing, and then the module's panel."""

    def __init__(self, parent: Any = None) -> None:
        self.panel: Panel | None = None
        self.installer: Installer | None = None
        self._waiting: Callable[[Panel], None] | None = None
        self._probe_was_folded = False
        super().__init__(parent)

    def create_panel(self) -> Panel:
        """Import the panel's module here, not at the top of the entry file."""
        raise NotImplementedError

    def when_ready(self, action: Callable[[Panel], None]) -> None:
        """Act on the panel now, or once the packages have been installed."""
        if self.panel is None:
            self._waiting = action
        else:
            action(self.panel)

    def setup(self) -> None:
        from breastcad_slicer.panels.installer import Installer

        super().setup()
        if self._is_installed():
            self._show_panel()
        else:
            self.installer = Installer(self.enter)
            self.layout.addWidget(self.installer.widget)

    def enter(self) -> None:
        # Another of the three modules may have installed them meanwhile.
        if self.panel is None and self._is_installed():
            self._show_panel()
        if self.panel is not None and self.parent.isEntered:
            # Folded while the module is open, which on a laptop is what lets the score and its reasons fit.
            self._probe_was_folded = _fold_data_probe(True)
            self.panel.controller.enter()
            waiting, self._waiting = self._waiting, None
            if waiting is not None:
                waiting(self.panel)

    def exit(self) -> None:
        if self.panel is not None:
            self.panel.controller.exit()
            _fold_data_probe(self._probe_was_folded)

    def cleanup(self) -> None:
        if self.panel is not None:
            self.panel.controller.cleanup()

    def _is_installed(self) -> bool:
        from breastcad_slicer.requirements import missing_requirements

        return not missing_requirements()

    def _show_panel(self) -> None:
        if self.installer is not None:
            self.installer.widget.hide()
        self.panel = self.create_panel()
        page = column(self.panel.widget)
        page.layout().setContentsMargins(4, 0, 4, 0)
        page.layout().addStretch()
        page.layout().addWidget(label(_("For research only. BreastCAD is not a medical device.")))
        # From the start, or the first result would widen the panel over the views.
        page.setMinimumWidth(PANEL_LETTERS * qt.QFontMetrics(page.font).horizontalAdvance("x"))
        self._room = RoomForText(page)
        self.layout.addWidget(page)


def _fold_data_probe(folded: bool) -> bool:
    """Returns whether it was."""
    window = slicer.util.mainWindow()
    probe = window.findChild(qt.QWidget, "DataProbeCollapsibleWidget") if window else None
    if probe is None:
        return folded
    was_folded, probe.collapsed = probe.collapsed, folded
    return was_folded
