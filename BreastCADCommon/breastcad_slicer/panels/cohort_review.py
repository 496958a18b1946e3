"""The bar at the top of a panel with which a user steps through a table's cases, and edits their truth."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import qt
from slicer.i18n import tr as _

from breastcad.cohort.annotations import LABELLED_BY, OUTLINED_BY, ReaderTable
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad_slicer.panels.cohort_case import AddRequests, ShownCase
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import button, label, let_shrink, row
from breastcad_slicer.scene.cohort_groups import CaseGroup, group_cases
from breastcad_slicer.scene.cohort_labels import CaseLabels


class ReviewBar:
    """Whatever takes a case off the screen saves its changes first, and is refused if they cannot be saved."""

    def __init__(
        self, controller: AnyController, add_requests: AddRequests, on_saved: Callable[[ReaderTable], None]
    ) -> None:
        self._controller, self._review = controller, controller.review
        self._case, self._on_saved = ShownCase(controller, add_requests), on_saved
        self._table: ReaderTable | None = None
        self._groups: list[CaseGroup] = []
        self._place = 0
        self.labels: CaseLabels | None = None
        """None until the case has been read and outlined."""
        self._note = ""
        self._is_new = False

        act = controller.action
        self.previous_button = button(_("Previous"), _("Save, and go back."), act(lambda: self.go_to(self._place - 1)))
        self.next_button = button(_("Next"), _("Save, and go on."), act(lambda: self.go_to(self._place + 1)))
        self.cases = qt.QComboBox()
        let_shrink(self.cases)
        self.cases.toolTip = _("Go to any case. Those that you have saved are ticked.")
        self.cases.connect("activated(int)", act(lambda: self.go_to(self.cases.currentIndex)))
        self.benign, self.malignant = qt.QRadioButton(_("Benign")), qt.QRadioButton(_("Malignant"))
        for choice in (self.benign, self.malignant):
            # Neither is ticked while there is no label.
            choice.autoExclusive, choice.toolTip = False, _("The true label of the chosen finding, in all its views.")
            choice.connect("clicked()", act(partial(self._set_label, choice is self.malignant)))
        self.discard_button = button(_("Discard"), _("Show the case as it was last saved."), act(self._open))
        self.save_button = button(_("Save"), _("Save this case now. Stepping on saves it too."), act(self.save))
        self.finish_button = button(_("Finish"), _("Save, and stop editing."), act(self.finish))
        self.status = label()
        self.widget = qt.QGroupBox()
        layout = qt.QVBoxLayout(self.widget)
        layout.addWidget(row(self.previous_button, self.cases, self.next_button, stretch=1))
        endings = (self.save_button, self.discard_button, self.finish_button)
        for ending in endings:
            ending.setMinimumWidth(qt.QFontMetrics(ending.font).horizontalAdvance(f" {ending.text}  "))
        layout.addWidget(row(self.benign, self.malignant, qt.QWidget(), *endings, stretch=2))
        layout.addWidget(self.status)
        self.widget.hide()
        controller.updated.connect(self._show)
        controller.closed.connect(self._scene_closing)

    @property
    def active(self) -> bool:
        return self._table is not None

    def start(self, table: ReaderTable) -> None:
        """At the case after the last one that this reader has saved."""
        self.finish()
        self._groups, self._table = group_cases(self._review.modality, table.cases), table
        saved = [place for place, group in enumerate(self._groups) if self._is_saved(group)]
        self._place = min(max(saved, default=-1) + 1, len(self._groups) - 1)
        self.widget.title = _("Editing the truth, as {reader}").format(reader=table.reader.replace("&", "&&"))
        self.widget.show()
        self._list_cases()
        self._open()
        self._controller.refresh()

    def go_to(self, place: int) -> None:
        self.save()
        self._place = min(max(place, 0), len(self._groups) - 1)
        self._open()

    def save(self) -> None:
        if self._table is None or self.labels is None:
            return
        self._review.refresh()
        if not self.labels.save():
            return
        first_row = self._groups[self._place].cases[0].row
        self._groups = group_cases(self._review.modality, self._table.cases)
        self._place = min(self._place, len(self._groups) - 1)
        self._note = _("Saved row {row} to {table}.").format(row=first_row, table=self._table.path.name)
        self._list_cases()
        self._on_saved(self._table)

    def finish(self) -> None:
        if self.active:
            self.save()
            self._remove_case()
            self._end()

    def _scene_closing(self) -> None:
        try:
            self.save()
        except InputError as error:
            logging.warning("The last case that was edited was not saved. %s", error)
        if self.active:
            self._end()

    def _show(self) -> None:
        if self._table is None:
            return
        if self.labels is None and self._case.is_settled:
            self.labels = CaseLabels(self._review.modality, self._table, self._groups[self._place], self._case.images)
        self.cases.currentIndex = self._place
        self.previous_button.enabled = self._place > 0
        self.next_button.enabled = self._place < len(self._groups) - 1
        self.save_button.enabled = self.labels is not None
        lesion = self._lesion()
        malignant = None if lesion is None or not self.labels else self.labels.label(lesion)
        self.benign.enabled = self.malignant.enabled = lesion is not None
        self.benign.checked, self.malignant.checked = malignant is False, malignant is True
        self.status.text = " ".join(filter(None, (self._describe(self._groups[self._place]), self._note)))

    def _open(self) -> None:
        self._remove_case()
        group = self._groups[self._place]
        self._controller.task.start(_("Reading the images"), lambda _progress: group.read_with_truth(), self._show_case)

    def _show_case(self, studies: Sequence[tuple[Study, Request]]) -> None:
        self._case.show(studies, _("Row {row}").format(row=self._groups[self._place].cases[0].row))
        self._case.analyse()

    def _remove_case(self) -> None:
        labels, self.labels = self.labels, None
        if labels is not None and labels.has_corrected_breast:
            self._note = _("A table has no place for a corrected breast, so that study stays in the scene.")
            self._case.forget()
        else:
            self._case.remove()

    def _end(self) -> None:
        self._case.forget()
        self._table, self.labels, self._note = None, None, ""
        self.widget.hide()

    def _lesion(self) -> str | None:
        return self.labels.lesion_of(self._review.current) if self.labels else None

    def _set_label(self, malignant: bool) -> None:
        if self.labels is not None and (lesion := self._lesion()) is not None:
            self.labels.set_label(lesion, malignant)

    def _is_saved(self, group: CaseGroup) -> bool:
        assert self._table
        readers = (case.columns.get(name) for case in group.cases for name in (LABELLED_BY, OUTLINED_BY))
        return self._table.reader in readers

    def _list_cases(self) -> None:
        self.cases.clear()
        for number, group in enumerate(self._groups, start=1):
            text = _("{number} of {count}").format(number=number, count=len(self._groups))
            self.cases.addItem(f"{text} \N{CHECK MARK}" if self._is_saved(group) else text)

    def _describe(self, group: CaseGroup) -> str:
        rows = ", ".join(str(case.row) for case in group.cases)
        words = [(_("Rows {rows}") if len(group.cases) > 1 else _("Row {rows}")).format(rows=rows)]
        labels = {case.truth.malignant for case in group.cases}
        told = _("malignant") if True in labels else _("benign") if False in labels else _("no label")
        words += [group.cases[0].patient, told]
        return f"{', '.join(filter(None, words))}."
