"""What a panel shows until its Python packages are installed."""

import importlib
import logging
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from breastcad_slicer.panels.widgets import Action, button, column, label
from breastcad_slicer.requirements import (
    BUNDLED_WITH_SLICER,
    constraints,
    failure_cause,
    installed_versions,
    missing_requirements,
)


class Installer:
    """Pressing its button is the user's consent: until then nothing is installed, and nothing pops up."""

    def __init__(self, on_installed: Action) -> None:
        self._on_installed = on_installed
        self._log: list[str] = []
        self.explanation = label()
        self.button = button(_("Install"), _("Download the packages into Slicer's Python."), self._install)
        self._busy = qt.QProgressBar()
        self._busy.setRange(0, 0)
        self._busy.hide()
        self.status = label()
        self.widget = column(self.explanation, self.button, self._busy, self.status)
        self.widget.layout().setContentsMargins(4, 0, 4, 0)
        self.widget.layout().addStretch()
        self._explain()

    def _explain(self) -> None:
        missing = missing_requirements()
        installed = installed_versions()
        outdated = [str(need) for need in missing if need.name in BUNDLED_WITH_SLICER and need.name in installed]
        self.button.visible = not outdated
        if outdated:
            text = _("BreastCAD needs {packages}, and never replaces Slicer's own. Use Slicer 5.12 or newer.")
            self.explanation.text = text.format(packages=", ".join(outdated))
        else:
            text = _(
                "BreastCAD needs these Python packages: {packages}.\n\n"
                "Press Install to download them, once. Slicer's own packages stay as they are."
            )
            self.explanation.text = text.format(packages=", ".join(need.name for need in missing))

    def _install(self) -> None:
        from slicer import packaging

        if packaging.isPipInstallInProgress():
            self.status.text = _("Another installation is under way. Press Install when it has finished.")
            return
        missing = missing_requirements()
        if not missing:
            self._on_installed()
            return
        pins = Path(slicer.app.temporaryPath) / "BreastCAD-constraints.txt"
        pins.write_text(constraints(installed_versions(), missing), encoding="utf-8")
        self._log.clear()
        self.button.enabled = False
        self._busy.show()
        packaging.pip_install(
            ["--only-binary=:all:", *map(str, missing)],
            constraints=pins,
            blocking=False,
            show_progress=False,
            logCallback=self._note,
            completedCallback=self._finish,
        )

    def _note(self, line: str) -> None:
        self._log.append(line)
        self.status.text = qt.QFontMetrics(self.status.font).elidedText(
            line.strip(), qt.Qt.ElideRight, self.status.width
        )

    def _finish(self, _exit_code: int) -> None:
        importlib.invalidate_caches()
        self.button.enabled = True
        self._busy.hide()
        if not missing_requirements():
            self._on_installed()
            return
        logging.warning("pip could not install BreastCAD's packages:\n%s", "\n".join(self._log))
        text = _("The packages could not be installed.\n{cause}\nThe details are under View, Error Log.")
        self.status.text = text.format(cause=failure_cause(self._log))
