"""Adding the study, with the reader's marks, to a cases table: that is how a site gets a model of its own."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from breastcad.cohort.annotations import ReaderTable
from breastcad.errors import InputError
from breastcad.image import Region
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.export import READER_SETTING
from breastcad_slicer.panels.widgets import button, folded_section, label, row
from breastcad_slicer.scene import jobs
from CTLMCADLib.logic import CtlmChoices, mark_of, stands_out

TABLE_SETTING = "BreastCAD/CtlmCases"


class CasesSection:
    def __init__(self, controller: Controller[CtlmChoices]) -> None:
        self._controller, self._review = controller, controller.review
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
        self.add_button = button("", tip, controller.action(self._add))
        self.status = label()
        self.widget = folded_section(
            _("Add to a cases table"),
            (_("Table:"), row(self.table, self.choose_button, stretch=0)),
            (_("Reader:"), self.reader),
            (_("Patient:"), self.patient),
            self.add_button,
            self.status,
        )
        self._images: object = None
        self._added: object = None
        controller.updated.connect(self._show)

    @property
    def _abnormal(self) -> list[Region]:
        return [each.region for each in self._review.findings.values() if mark_of(each) == "abnormal"]

    def _show(self) -> None:
        if self._images != self._review.images:
            # The next study must not be filed under this one's patient.
            self._images, self._added, self.patient.text = list(self._review.images), None, ""
        self.widget.enabled = any(image.is_searched for image in self._review.images)
        abnormal = _("Add with {count} abnormal, the rest normal").format(count=len(self._abnormal))
        self.add_button.text = abnormal if self._abnormal else _("Add as a normal study")
        self.status.visible = self._added == self._abnormal

    def _add(self) -> None:
        (analysis,) = jobs.result(self._review).analyses
        for finding in analysis.findings:
            if stands_out(finding) and not mark_of(finding):
                self._controller.choose(finding.id)
                sentence = _("{name} is suspicious; mark it normal or abnormal first.")
                raise InputError(sentence.format(name=finding.lesion))
        if not self.table.text.strip():
            raise InputError(_("Choose the cases table first; it may be a new file."))
        path = Path(self.table.text.strip()).expanduser()
        if not path.is_absolute():
            raise InputError(_('"{path}" names no folder; give the whole path, or press Choose.').format(path=path))
        table = ReaderTable.at(path, self.reader.text)
        table.add_study(self._review.images[0].study, self.patient.text, self._abnormal)
        qt.QSettings().setValue(READER_SETTING, self.reader.text)
        qt.QSettings().setValue(TABLE_SETTING, str(path))
        patients = {case.patient for case in table.cases}
        text = _("Saved in {name}. Patients in it: {count}.")
        self.status.text = text.format(name=table.path.name, count=len(patients))
        self.status.toolTip = str(table.path)
        self._added = self._abnormal

    def _choose(self) -> None:
        title, kinds = _("Choose or name a cases table"), _("Cases tables (*.csv *.xlsx)")
        dialog = qt.QFileDialog(self.widget, title, self.table.text, kinds)
        dialog.acceptMode, dialog.defaultSuffix = qt.QFileDialog.AcceptSave, "csv"
        dialog.setOption(qt.QFileDialog.DontConfirmOverwrite)
        dialog.setLabelText(qt.QFileDialog.Accept, _("Choose"))
        if dialog.exec_():
            self.table.text = dialog.selectedFiles()[0]
        dialog.deleteLater()
