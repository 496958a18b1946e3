"""The widget that Slicer makes for each module. It imports nothing heavy until the user opens the module."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

if TYPE_CHECKING:
    from breastcad_slicer.panels.installer import Installer
    from breastcad_slicer.panels.panel import Panel


class ModuleWidget(ScriptedLoadableModuleWidget):
    """Shows the installer while packages are missing, and then the module's panel."""

    def __init__(self, parent: Any = None) -> None:
        self.panel: Panel[Any] | None = None
        self.installer: Installer | None = None
        self._waiting: Callable[[Panel[Any]], None] | None = None
        super().__init__(parent)

    def create_panel(self) -> "Panel[Any]":
        """Import the panel's module here, not at the top of the entry file."""
        raise NotImplementedError

    def when_ready(self, action: "Callable[[Panel[Any]], None]") -> None:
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
            self.panel.enter()
            waiting, self._waiting = self._waiting, None
            if waiting is not None:
                waiting(self.panel)

    def exit(self) -> None:
        if self.panel is not None:
            self.panel.exit()

    def cleanup(self) -> None:
        if self.panel is not None:
            self.panel.cleanup()

    def _is_installed(self) -> bool:
        from breastcad_slicer.requirements import missing_requirements

        return not missing_requirements()

    def _show_panel(self) -> None:
        if self.installer is not None:
            self.installer.widget.hide()
        self.panel = self.create_panel()
        self.layout.addWidget(self.panel.widget)
