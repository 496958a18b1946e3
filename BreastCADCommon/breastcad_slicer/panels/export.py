"""Results out of Slicer, as the command writes them, and into it, as a table."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.findings import Progress
from breastcad.report.rows import result_table
from breastcad.scoring import Reading, Result
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import Widget, button, column, folded_section, label, row
from breastcad_slicer.scene import Node, jobs
from breastcad_slicer.scene.job import AnyJob, Job
from breastcad_slicer.scene.tables import add_table

FOLDER_SETTING = "BreastCAD/ExportFolder"
READER_SETTING = "BreastCAD/Reader"
_SAID = ("case", "reader", "assessment", "comment")
TABLE_WINDOW_PIXELS = (900, 260)


class Export:
    def __init__(self, controller: AnyController) -> None:
        self._controller, self._module_name = controller, controller.state.module_name
        self.folder: Path | None = None
        """Where the last export went."""
        self.files_button = button(
            _("Export..."),
            _("Write the report, the findings and the outlines into a new folder."),
            controller.action(self._ask_for_folder),
        )
        self.table_button = button(
            _("Show as table"), _("Add the findings and their features as a table."), controller.action(self.show_table)
        )
        self._table_view: Widget = None
        self._written = label()
        self._done = row(self._written, button(_("Open report"), _("Open it in the browser."), self._open), stretch=0)
        self.case, self.reader, self.assessment, self.comment = self._fields = [qt.QLineEdit() for _name in _SAID]
        self.case.placeholderText, self.assessment.placeholderText = (
            _("your own code, not a name"),
            _("such as BI-RADS 4"),
        )
        self.reader.text = qt.QSettings().value(READER_SETTING, "")
        for field in self._fields:
            field.connect("textEdited(QString)", self._keep_reading)
        titles = (_("Case:"), _("Reader:"), _("Assessment:"), _("Comment:"))
        self.reading = folded_section(_("Your reading, for the report"), *zip(titles, self._fields, strict=True))
        self.widget = column(self.reading, row(self.files_button, self.table_button), self._done)
        controller.updated.connect(self._show)
        controller.closed.connect(self._forget)
        self._forget()

    def _show(self) -> None:
        review = self._controller.review
        # That nothing was found is a result too.
        self.widget.visible = not review.unaided and bool(
            review.findings or any(it.is_searched for it in review.images)
        )
        reading = review.reading
        for name, field in zip(_SAID, self._fields, strict=True):
            # The reader stays the same from case to case.
            text = getattr(reading, name) or (field.text if field is self.reader else "")
            if field.text.strip() != text.strip():
                field.text = text

    def _keep_reading(self, *_text: str) -> None:
        self._controller.review.reading = Reading(
            *(field.text.strip() for field in (self.case, self.reader, self.comment, self.assessment))
        )
        qt.QSettings().setValue(READER_SETTING, self.reader.text)

    def _forget(self) -> None:
        self.folder = None
        self._done.hide()
        if self._table_view is not None:
            self._table_view.setMRMLTableNode(None)
            self._table_view.hide()

    def write(self, parent: Path) -> None:
        """Into a new folder inside `parent`, so that nothing is ever replaced."""

        def work(folder: Path, result: Result, _progress: Progress) -> Sequence[str]:
            from breastcad.report.writing import write_result  # It loads the plots, which are slow to import.

            return write_result(folder, result)

        def job() -> AnyJob:
            self._keep_reading()
            result = jobs.result(self._controller.review)
            folders = (parent / f"{self._module_name}-{number}" for number in itertools.count(1))
            folder = next(folder for folder in folders if not folder.exists())
            return Job(_("Exporting"), partial(work, folder, result), partial(self._say, folder))

        self._controller.task.enqueue(partial(jobs.measuring, self._controller.review))
        self._controller.task.enqueue(job)

    def show_table(self) -> Node:
        name = _("{module} findings").format(module=self._module_name)
        table = add_table(slicer.mrmlScene, name, result_table(jobs.result(self._controller.review))[1])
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

    def _say(self, folder: Path, notes: Sequence[str]) -> None:
        self.folder = folder
        self._written.text = " ".join((_("Written to {folder}.").format(folder=folder.name), *notes))
        self._written.toolTip = str(folder)
        self._done.show()

    def _open(self) -> None:
        if self.folder is not None:
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self.folder / "report.html")))
