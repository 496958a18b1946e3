"""Adding the study, with the reader's marks, to a cases table: that is how a site gets a model of its own."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from breastcad.cohort.annotations import ReaderTable
from breastcad.errors import InputError
from breastcad_slicer.panels.cohort import READER_SETTING
from breastcad_slicer.panels.widgets import Action, button, folded_section, label, row
from CTLMCADLib.logic import CtlmVolume

TABLE_SETTING = "BreastCAD/CtlmCases"


class CasesSection:
    def __init__(self, on_add: Action) -> None:
        settings = qt.QSettings()
        self.patient, self.reader = qt.QLineEdit(), qt.QLineEdit(settings.value(READER_SETTING, ""))
        self.patient.placeholderText = _("a code, the same for both breasts")
        self.reader.placeholderText = _("your name or initials")
        self.table = qt.QLineEdit(settings.value(TABLE_SETTING, ""))
        self.table.placeholderText = _("a new or existing CSV file")
        self.choose_button = button(_("Choose..."), _("A table of your own is copied, never changed."), self._choose)
        tip = _(
            "Save a copy of the image and the abnormal outlines beside the table. Adding it again replaces its rows."
        )
        self.add_button = button("", tip, on_add)
        self.status = label()
        self.widget = folded_section(_("Add to a cases table"))
        self.widget.layout().addRow(_("Table:"), row(self.table, self.choose_button, stretch=0))
        self.widget.layout().addRow(_("Reader:"), self.reader)
        self.widget.layout().addRow(_("Patient:"), self.patient)
        self.widget.layout().addRow(self.add_button)
        self.widget.layout().addRow(self.status)
        self._added: object = None

    def show(self, view: CtlmVolume | None) -> None:
        self.widget.enabled = view is not None and view.is_searched
        count = len(view.abnormal) if view else 0
        abnormal = _("Add with {count} abnormal, the rest normal").format(count=count)
        self.add_button.text = abnormal if count else _("Add as a normal study")
        self.status.visible = view is not None and self._added == (view.revision, view.abnormal)

    def add(self, view: CtlmVolume) -> None:
        if not self.table.text.strip():
            raise InputError(_("Choose the cases table first; it may be a new file."))
        path = Path(self.table.text.strip()).expanduser()
        if not path.is_absolute():
            raise InputError(_('"{path}" names no folder; give the whole path, or press Choose.').format(path=path))
        table = ReaderTable.at(path, self.reader.text)
        table.add_study(view.study, self.patient.text, view.abnormal)
        qt.QSettings().setValue(READER_SETTING, self.reader.text)
        qt.QSettings().setValue(TABLE_SETTING, str(path))
        patients = {case.patient for case in table.cases}
        text = _("Saved in {name}. Patients in it: {count}.")
        self.status.text = text.format(name=table.path.name, count=len(patients))
        self.status.toolTip = str(table.path)
        self._added = (view.revision, view.abnormal)

    def forget(self) -> None:
        """The next study must not be filed under this one's patient."""
        self.patient.text = ""
        self._added = None

    def _choose(self) -> None:
        title, kinds = _("Choose or name a cases table"), _("Cases tables (*.csv *.xlsx)")
        dialog = qt.QFileDialog(self.widget, title, self.table.text, kinds)
        dialog.acceptMode, dialog.defaultSuffix = qt.QFileDialog.AcceptSave, "csv"
        dialog.setOption(qt.QFileDialog.DontConfirmOverwrite)
        dialog.setLabelText(qt.QFileDialog.Accept, _("Choose"))
        if dialog.exec_():
            self.table.text = dialog.selectedFiles()[0]
        dialog.deleteLater()
