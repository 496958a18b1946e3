"""The cohort section's folded options, as the command's arguments."""

import shlex
from collections.abc import Iterable
from pathlib import Path

import ctk
import qt
from slicer.i18n import tr as _

from breastcad.cli.cohort_options import DEFAULT_JOBS
from breastcad.errors import InputError
from breastcad.pipeline.modality import AnyModality
from breastcad_slicer.panels.widgets import Widget, button, let_shrink, row


class CohortOptions:
    def __init__(self, modality: AnyModality) -> None:
        self.method = _combo(_("What Train and Cross-validate fit."), ())
        for place, method in enumerate(modality.methods):
            self.method.addItem(method.name, method.name)
            self.method.setItemData(place, method.summary, qt.Qt.ToolTipRole)
        schemes = (
            (_("5 folds"), "k-fold"),
            (_("Leave one patient out"), "leave-one-out"),
            (_("Leave half out, 10 times"), "leave-half-out"),
            (_("Leave one site out"), "leave-site-out"),
        )
        self.scheme = _combo(_("How Cross-validate keeps the tested patients apart from those it trains on."), schemes)
        self.by = _combo(_("A report also gives its figures for each value of this column."), ())
        self.paper_tables = qt.QCheckBox(_("Add the paper's comparisons"))
        self.paper_tables.toolTip = _("A report also has every variant that the paper compares, which takes longer.")
        self.prevalence = qt.QDoubleSpinBox()
        self.prevalence.decimals, self.prevalence.maximum, self.prevalence.suffix = 1, 99.9, " %"
        self.prevalence.specialValueText = _("As in the table")
        self.prevalence.toolTip = _("The share of malignant lesions for which a report gives predictive values.")
        self.seed = qt.QSpinBox()
        self.seed.maximum = 2**31 - 1
        self.seed.toolTip = _("It sets the folds, and the order of the cases in a reader study.")
        self.jobs = qt.QSpinBox()
        self.jobs.minimum, self.jobs.value = 1, DEFAULT_JOBS
        self.jobs.toolTip = _("The results are the same for any number.")
        self.folder = qt.QLineEdit()
        self.folder.placeholderText = _("Beside the table")
        browse = button(_("Choose..."), _("Choose the folder for results and models."), self._ask_for_folder)
        self.more = qt.QLineEdit()
        self.more.placeholderText = "--fusion maximum"
        self.more.toolTip = _("Any other options of the breastcad command, as typed in a shell.")

        self.widget = ctk.ctkCollapsibleGroupBox()
        self.widget.title = _("Options")
        layout = qt.QFormLayout(self.widget)
        layout.addRow(_("Method:"), self.method)
        layout.addRow(_("Validation:"), self.scheme)
        layout.addRow(_("Subgroups:"), self.by)
        layout.addRow("", self.paper_tables)
        layout.addRow(_("Prevalence:"), self.prevalence)
        layout.addRow(_("Seed:"), self.seed)
        layout.addRow(_("Processes:"), self.jobs)
        layout.addRow(_("Write to:"), row(self.folder, browse, stretch=0))
        layout.addRow(_("More:"), self.more)
        self.widget.collapsed = True
        self.show_columns(())

    def show_columns(self, columns: Iterable[str]) -> None:
        self.by.clear()
        for text, name in ((_("None"), ""), *((name, name) for name in columns)):
            self.by.addItem(text, name)

    def output_folder(self, table: Path) -> Path:
        return table.parent / Path(self.folder.text.strip()).expanduser()

    def scoring(self, model: str | None) -> list[str]:
        """Without a `model`, the method is trained."""
        return [f"--model={model}"] if model else [f"--method={self.method.currentData}", f"--seed={self.seed.value}"]

    def evaluating(self, model: str | None) -> list[str]:
        arguments = self.scoring(model) + ([] if model else [f"--scheme={self.scheme.currentData}"])
        arguments += [f"--prevalence={self.prevalence.value / 100:g}"] if self.prevalence.value else []
        arguments += [f"--by={self.by.currentData}"] if self.by.currentData else []
        return arguments + ["--paper-tables"] * self.paper_tables.checked

    def running(self) -> list[str]:
        try:
            # Backslashes part folders on Windows, and escape nothing.
            more = shlex.split(self.more.text.replace("\\", "\\\\"))
        except ValueError:
            raise InputError(_("A quote under Options, More is never closed; close or remove it.")) from None
        return [f"--jobs={self.jobs.value}", *more]

    def _ask_for_folder(self) -> None:
        if name := qt.QFileDialog.getExistingDirectory(self.widget, _("Write results to"), self.folder.text):
            self.folder.text = name


def _combo(tip: str, items: Iterable[tuple[str, str]]) -> Widget:
    combo = qt.QComboBox()
    combo.toolTip = tip
    let_shrink(combo)
    for text, value in items:
        combo.addItem(text, value)
    return combo
