"""The section that runs the commands on a cases table, and starts a reader study or an edit of its truth."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

import qt
from slicer.i18n import tr as _

from breastcad.cohort.annotations import ReaderTable
from breastcad.cohort.reading_session import readings_beside
from breastcad.errors import InputError
from breastcad.io import read_cases
from breastcad_slicer.panels.cohort_case import AddRequests
from breastcad_slicer.panels.cohort_options import CohortOptions
from breastcad_slicer.panels.cohort_reading import ReadingBar
from breastcad_slicer.panels.cohort_review import ReviewBar
from breastcad_slicer.panels.cohort_run import CohortRun
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.export import READER_SETTING
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.model_chooser import ModelChooser
from breastcad_slicer.panels.widgets import Action, Widget, button, column, folded_section, form, label, row, scroll_to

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
        self.reading = ReadingBar(controller, add_requests, self._reading_ended)

        self.name = qt.QLineEdit()
        self.name.readOnly, self.name.placeholderText = True, _("No cases table")
        self.open_button = self._button(_("Open..."), _("Choose a CSV or xlsx table of cases."), self._ask_for_table)
        tip = _("Write a small cohort of labelled phantoms to try this section on.")
        self.simulate_button = self._button(_("Simulate..."), tip, self._simulate)
        self.counts = label()
        self.batch_button = self._button(_("Batch"), _("Score every case with the panel's model."), self._batch)
        tip = _("Measure the panel's model, as it is, on the labelled cases. Nothing is trained.")
        self.test_button = self._button(_("Test"), tip, self._test)
        self.train_button = self._button(_("Train"), _("Fit a new model to the labelled cases."), self._train)
        tip = _("Measure what training on these cases would give, by training new models on parts of them.")
        self.cross_validate_button = self._button(_("Cross-validate"), tip, self._cross_validate)
        self.reader = qt.QLineEdit(qt.QSettings().value(READER_SETTING, ""))
        self.reader.placeholderText = _("your name or initials")
        tip = _("Rate each case unaided, and then with the panel's model. No label is shown or changed.")
        self.read_button = self._button(_("Read"), tip, self._read)
        tip = _("Compare all who have read this table, unaided and aided, with the panel's model alone.")
        self.compare_button = self._button(_("Compare readers"), tip, self._compare_readers)
        tip = _("Change the labels and outlines that training and testing take as true, in a copy of the table.")
        self.edit_button = self._button(_("Edit labels and outlines"), tip, self._edit_truth)

        choosing = row(self.name, self.open_button, self.simulate_button, stretch=0)
        commands = form(
            (_("This model:"), row(self.batch_button, self.test_button)),
            (_("New model:"), row(self.train_button, self.cross_validate_button)),
            (_("Reader:"), self.reader),
            (_("Reader study:"), row(self.read_button, self.compare_button)),
            (_("Truth:"), self.edit_button),
        )
        self._need_a_table = (self.counts, commands, self.options.widget)
        self.run.blocks += [choosing, commands, self.options.widget]
        parts = (choosing, self.counts, commands, self.messages.widget, self.run.widget, self.options.widget)
        self.widget = folded_section(_("Cohort"), column(*parts))
        controller.ended.connect(self.run.clear)
        for widget in self._need_a_table:
            widget.hide()

    def around(self, body: Widget, viewing: Widget = None) -> Widget:
        """The whole panel: the bars, and under them `body`, of which an unaided reader sees only `viewing`."""
        borrowed = column()
        home = viewing.parent().layout() if viewing else None
        place = home.indexOf(viewing) if home else 0

        def show() -> None:
            unaided = self.reading.is_unaided
            if home and unaided != body.isHidden():
                (borrowed.layout() if unaided else home).insertWidget(0 if unaided else place, viewing)
            body.visible, borrowed.visible = not unaided, unaided
            self.widget.visible = self.reading.session is None

        self._controller.updated.connect(show)
        return column(self.review.widget, self.reading.widget, borrowed, body)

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

    def _read(self) -> None:
        assert self._chosen
        self.review.finish()
        session = self.reading.start(self._chosen, self.reader.text, self.options.seed.value)
        qt.QSettings().setValue(READER_SETTING, session.reader)

    def _reading_ended(self, progress: str) -> None:
        self.run.say(progress)
        scroll_to(self.widget)

    def _edit_truth(self) -> None:
        assert self._chosen
        table = ReaderTable.at(self._chosen, self.reader.text, shared=False)
        qt.QSettings().setValue(READER_SETTING, table.reader)
        self.review.start(table)
        self._show_table(table.path if table.path.exists() else self._chosen)
        if table.path.exists() and table.path.stat().st_mtime < self._chosen.stat().st_mtime:
            text = _("{table} is newer than your copy {copy}, which does not follow it; rename the copy to start anew.")
            self._controller.messages.refuse(text.format(table=self._chosen.name, copy=table.path.name))
        scroll_to(self.review.widget)

    def _simulate(self) -> None:
        folder = qt.QSettings().value(FOLDER_SETTING, "")
        if name := qt.QFileDialog.getExistingDirectory(self.widget, _("Write phantoms to a new folder inside"), folder):
            modality = self._modality.name
            table = _first_free(lambda number: Path(name) / f"{modality}-phantoms-{number}" / "cases.csv")
            arguments = ["simulate", modality, f"--count={SIMULATED_PATIENTS}", f"--out={table.parent}"]
            self.run.start(arguments, Path(name), partial(self.choose_table, table))

    def _batch(self) -> None:
        self._start("batch", "batch-{}/findings.csv", _("Open the findings"), _open, self.options.scoring(self._model))

    def _train(self) -> None:
        self._start("train", "model-{}.json", _("Score with this model"), self._use_model, self.options.scoring(None))

    def _use_model(self, model: Path) -> None:
        self._models.choose(model)
        self.run.say(_("The panel now scores with {model}.").format(model=model.name))

    def _test(self) -> None:
        self._evaluate("test", self._model)

    def _cross_validate(self) -> None:
        self._evaluate("cross-validation", None)

    def _compare_readers(self) -> None:
        assert self._chosen
        if not (readings := [f"--readings={file}" for file in readings_beside(self._chosen)]):
            raise InputError(_("Nobody has read this table yet; press Read first."))
        self._evaluate("reader-study", self._model, *readings)

    def _evaluate(self, name: str, model: str | None, *more: str) -> None:
        options = [*self.options.evaluating(model), *more]
        self._start("evaluate", name + "-{}/report.html", _("Open the report"), _open, options)

    @property
    def _model(self) -> str:
        return self._controller.state.choices.model or self._modality.methods[0].name

    def _start(self, command: str, pattern: str, offer: str, use: Callable[[Path], None], options: list[str]) -> None:
        """Nothing is replaced. A cancelled run leaves its name free, so the next one takes it and resumes there."""
        self.review.save()
        table = self.table
        assert table
        folder = self.options.output_folder(table)
        result = _first_free(lambda number: folder / f"{table.stem}-{pattern.format(number)}")
        out = folder / result.relative_to(folder).parts[0]

        def done() -> None:
            self.output = result
            self.run.offer(offer, str(result), partial(use, result))

        arguments = [command, self._modality.name, str(table), *options, *self.options.running(), f"--out={out}"]
        self.run.start(arguments, folder, done)


def _first_free(path: Callable[[int], Path]) -> Path:
    return next(path(number) for number in itertools.count(1) if not path(number).exists())


def _open(path: Path) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
