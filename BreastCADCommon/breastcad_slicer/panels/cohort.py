"""The section that runs batch, train and evaluate on a cases table, and starts a review of its cases."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.cohort.annotations import ReaderTable
from breastcad.io import read_cases
from breastcad_slicer.panels.cohort_options import CohortOptions
from breastcad_slicer.panels.cohort_review import AddRequests, ReviewBar
from breastcad_slicer.panels.cohort_run import CohortRun
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.export import READER_SETTING
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.model_chooser import ModelChooser
from breastcad_slicer.panels.widgets import Action, Widget, button, column, folded_section, label, row

FOLDER_SETTING = "BreastCAD/TableFolder"
SIMULATED_PATIENTS = 20


class CohortSection:
    def __init__(self, controller: AnyController, models: ModelChooser, add_requests: AddRequests) -> None:
        self._controller, self._models, self._modality = controller, models, controller.review.modality
        self._chosen: Path | None = None
        self.table: Path | None = None
        """What the commands run on: the chosen table, or the copy that holds a reader's changes."""
        self.output: Path | None = None
        """The table, model or report that the last finished run wrote."""
        self.messages = Messages()
        self.options = CohortOptions(self._modality)
        self.run = CohortRun(self.messages)
        self.review = ReviewBar(controller, add_requests, lambda table: self._show_table(table.path))

        self.name = qt.QLineEdit()
        self.name.readOnly, self.name.placeholderText = True, _("No cases table")
        self.open_button = self._button(_("Open..."), _("Choose a CSV or xlsx table of cases."), self._ask_for_table)
        tip = _("Write a small cohort of labelled phantoms to try this section on.")
        self.simulate_button = self._button(_("Simulate..."), tip, self._simulate)
        self.counts = label()
        self.batch_button = self._button(_("Batch"), _("Score every case with the panel's model."), self._batch)
        self.train_button = self._button(_("Train"), _("Fit a new model to the labelled cases."), self._train)
        tip = _("Cross-validate a method on the labelled cases, and write a report.")
        self.evaluate_button = self._button(_("Evaluate"), tip, self._evaluate)
        self.reader = qt.QLineEdit(qt.QSettings().value(READER_SETTING, ""))
        self.reader.placeholderText = _("your name or initials")
        tip = _("Step through the cases to correct and label them. Your table is never changed.")
        self.review_button = self._button(_("Review"), tip, self._review)

        choosing = row(self.name, self.open_button, self.simulate_button, stretch=0)
        commands = row(self.batch_button, self.train_button, self.evaluate_button)
        reviewing = row(qt.QLabel(_("Reader:")), self.reader, self.review_button, stretch=1)
        self._need_a_table = (self.counts, commands, self.options.widget, reviewing)
        self.run.blocks += [choosing, commands, self.options.widget]
        parts = (choosing, self.counts, commands, self.messages.widget, self.run.widget, self.options.widget, reviewing)
        self.widget = folded_section(_("Cohort"), column(*parts))
        controller.ended.connect(self.run.clear)
        for widget in self._need_a_table:
            widget.hide()

    def choose_table(self, table: Path) -> None:
        """A refused table changes nothing."""
        cases = read_cases(table)
        self.review.finish()
        self._chosen = table.absolute()
        self._show_table(self._chosen)
        self.options.show_columns(cases[0].columns)

    def _button(self, text: str, tip: str, action: Action) -> Widget:
        return button(text, tip, self.messages.guarded(action))

    def _show_table(self, table: Path) -> None:
        cases = read_cases(table)
        self.table, self.name.text, self.name.toolTip = table, table.name, str(table)
        self.counts.text = _("{rows:,} rows, {patients:,} patients; {labelled:,} rows have a label.").format(
            rows=len(cases),
            patients=len({case.patient for case in cases} - {""}),
            labelled=sum(case.truth.malignant is not None for case in cases),
        )
        for widget in self._need_a_table:
            widget.show()

    def _ask_for_table(self) -> None:
        kinds = _("Cases tables (*.csv *.tsv *.txt *.xlsx *.xlsm)")
        folder = qt.QSettings().value(FOLDER_SETTING, "")
        if name := qt.QFileDialog.getOpenFileName(self.widget, _("Open a cases table"), folder, kinds):
            qt.QSettings().setValue(FOLDER_SETTING, str(Path(name).parent))
            self.choose_table(Path(name))
            self.run.clear()

    def _review(self) -> None:
        assert self._chosen
        table = ReaderTable.at(self._chosen, self.reader.text, shared=False)
        qt.QSettings().setValue(READER_SETTING, table.reader)
        self.review.start(table)
        self._show_table(table.path if table.path.exists() else self._chosen)
        if table.path.exists() and table.path.stat().st_mtime < self._chosen.stat().st_mtime:
            text = _("{table} is newer than your copy {copy}, which does not follow it; rename the copy to start anew.")
            self._controller.messages.refuse(text.format(table=self._chosen.name, copy=table.path.name))
        slicer.util.findChild(slicer.util.mainWindow(), "ModulePanel").findChild(qt.QScrollArea).ensureVisible(0, 0)

    def _simulate(self) -> None:
        folder = qt.QSettings().value(FOLDER_SETTING, "")
        if name := qt.QFileDialog.getExistingDirectory(self.widget, _("Write phantoms to a new folder inside"), folder):
            modality = self._modality.name
            table = _first_free(lambda number: Path(name) / f"{modality}-phantoms-{number}" / "cases.csv")
            arguments = ["simulate", modality, f"--count={SIMULATED_PATIENTS}", f"--out={table.parent}"]
            self.run.start(arguments, Path(name), partial(self.choose_table, table))

    def _batch(self) -> None:
        self._start("batch", "batch-{}/findings.csv", _("Open the findings"), _open)

    def _train(self) -> None:
        self._start("train", "model-{}.json", _("Score with this model"), self._use_model)

    def _use_model(self, model: Path) -> None:
        self._models.choose(model)
        self.run.next_button.hide()
        self.run.summary.text = _("The panel now scores with {model}.").format(model=model.name)

    def _evaluate(self) -> None:
        self._start("evaluate", "evaluation-{}/report.html", _("Open the report"), _open)

    def _start(self, command: str, pattern: str, offer: str, use: Callable[[Path], None]) -> None:
        """Nothing is replaced. A cancelled run leaves its name free, so the next one takes it and resumes there."""
        self.review.save()
        table = self.table
        assert table
        folder = self.options.output_folder(table)
        result = _first_free(lambda number: folder / f"{table.stem}-{pattern.format(number)}")
        out = result if command == "train" else result.parent
        model = self._controller.state.choices.model or self._modality.methods[0].name

        def done() -> None:
            self.output = result
            self.run.offer(offer, str(result), partial(use, result))

        options = self.options.arguments(command, model)
        self.run.start([command, self._modality.name, str(table), *options, f"--out={out}"], folder, done)


def _first_free(path: Callable[[int], Path]) -> Path:
    return next(path(number) for number in itertools.count(1) if not path(number).exists())


def _open(path: Path) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
