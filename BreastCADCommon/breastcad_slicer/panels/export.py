"""Results out of Slicer, as the command writes them, and into it, as a table."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.report.rows import result_table
from breastcad.scoring import Result
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.task import BackgroundTask
from breastcad_slicer.panels.widgets import Widget, button, column, label, row
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.tables import add_table

FOLDER_SETTING = "BreastCAD/ExportFolder"
TABLE_WINDOW_PIXELS = (900, 260)


class Export:
    def __init__(
        self, module_name: str, messages: Messages, task: BackgroundTask, result: Callable[[], Result]
    ) -> None:
        self._module_name = module_name
        self._task = task
        self._result = result
        self.folder: Path | None = None
        """Where the last export went."""
        self.files_button = button(
            _("Export..."),
            _("Write the report, the findings and the outlines into a new folder."),
            messages.guarded(self._ask_for_folder),
        )
        self.table_button = button(
            _("Show as table"), _("Add the findings and their features as a table."), messages.guarded(self.show_table)
        )
        self._table_view: Widget = None
        self._written = label()
        self._done = row(self._written, button(_("Open report"), _("Open it in the browser."), self._open), stretch=0)
        self.widget = column(row(self.files_button, self.table_button), self._done)
        self.forget()

    def forget(self) -> None:
        self.folder = None
        self._done.hide()
        if self._table_view is not None:
            self._table_view.setMRMLTableNode(None)
            self._table_view.hide()

    def write(self, parent: Path) -> None:
        """Into a new folder inside `parent`, so that nothing is ever replaced."""
        from breastcad.report.writing import write_result

        result = self._result()
        folders = (parent / f"{self._module_name}-{number}" for number in itertools.count(1))
        folder = next(folder for folder in folders if not folder.exists())
        self._task.start(_("Exporting"), lambda _progress: write_result(folder, result), partial(self._show, folder))

    def show_table(self) -> Node:
        name = _("{module} findings").format(module=self._module_name)
        table = add_table(slicer.mrmlScene, name, result_table(self._result())[1])
        # A window of its own, since each layout with a table would take the module's views away.
        if self._table_view is None:
            self._table_view = slicer.qMRMLTableView(self.widget)
            self._table_view.setWindowFlags(qt.Qt.Window)
            self._table_view.resize(*TABLE_WINDOW_PIXELS)
        self._table_view.windowTitle = table.GetName()
        self._table_view.setMRMLTableNode(table)
        self._table_view.show()
        return table

    def _ask_for_folder(self) -> None:
        settings = qt.QSettings()
        title = _("Export into a new folder inside")
        if name := qt.QFileDialog.getExistingDirectory(self.widget, title, settings.value(FOLDER_SETTING, "")):
            settings.setValue(FOLDER_SETTING, name)
            self.write(Path(name))

    def _show(self, folder: Path, notes: Sequence[str]) -> None:
        self.folder = folder
        self._written.text = " ".join((_("Written to {folder}.").format(folder=folder.name), *notes))
        self._written.toolTip = str(folder)
        self._done.show()

    def _open(self) -> None:
        if self.folder is not None:
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self.folder / "report.html")))
