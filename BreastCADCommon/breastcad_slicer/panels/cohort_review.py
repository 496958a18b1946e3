"""The bar at the top of a panel with which a reader steps through a table's cases, and labels them."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.cohort.annotations import LABELLED_BY, OUTLINED_BY, ReaderTable
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad_slicer.panels.widgets import button, label, let_shrink, row
from breastcad_slicer.scene import nodes_of_class
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.visits import Visit, plan_visits
from breastcad_slicer.scene.volumes import is_study_volume

if TYPE_CHECKING:
    from breastcad_slicer.panels.panel import Panel


class ReviewBar:
    """Whatever takes a case off the screen saves its changes first, and is refused if they cannot be saved."""

    def __init__(self, panel: "Panel[Any]", module_name: str, on_saved: Callable[[ReaderTable], None]) -> None:
        self._panel, self._module_name, self._on_saved = panel, module_name, on_saved
        self._table: ReaderTable | None = None
        self._visits: list[Visit] = []
        self._place = 0
        self._images: list[ReviewedImage] = []
        self.review: Review | None = None
        """None until the case has been read and outlined."""
        self._model = ""
        self._note = ""

        act = panel.action
        self.previous_button = button(_("Previous"), _("Save, and go back."), act(lambda: self.go_to(self._place - 1)))
        self.next_button = button(_("Next"), _("Save, and go on."), act(lambda: self.go_to(self._place + 1)))
        self.cases = qt.QComboBox()
        let_shrink(self.cases)
        self.cases.toolTip = _("Go to any case. Those that you have saved are ticked.")
        self.cases.connect("activated(int)", act(lambda: self.go_to(self.cases.currentIndex)))
        self.benign, self.malignant = qt.QRadioButton(_("Benign")), qt.QRadioButton(_("Malignant"))
        for choice in (self.benign, self.malignant):
            # Neither is ticked while there is no label.
            choice.autoExclusive, choice.toolTip = False, _("The label of the chosen finding, in all its views.")
            choice.connect("clicked()", act(partial(self._set_label, choice is self.malignant)))
        self.discard_button = button(_("Discard"), _("Show the case as it was last saved."), act(self._open))
        self.save_button = button(_("Save"), _("Save this case now. Stepping on saves it too."), act(self.save))
        self.finish_button = button(_("Finish"), _("Save, and end the review."), act(self.finish))
        self.status = label()
        self.widget = qt.QGroupBox()
        layout = qt.QVBoxLayout(self.widget)
        layout.addWidget(row(self.previous_button, self.cases, self.next_button, stretch=1))
        endings = (self.save_button, self.discard_button, self.finish_button)
        for ending in endings:
            ending.setMinimumWidth(ending.fontMetrics().horizontalAdvance(f" {ending.text}  "))
        layout.addWidget(row(self.benign, self.malignant, qt.QWidget(), *endings, stretch=2))
        layout.addWidget(self.status)
        self.widget.hide()

    @property
    def active(self) -> bool:
        return self._table is not None

    def start(self, table: ReaderTable, *, blind: bool) -> None:
        """At the case after the last one that this reader has saved."""
        self.finish()
        self._visits, self._table = plan_visits(self._panel.modality, table.cases), table
        saved = [place for place, visit in enumerate(self._visits) if self._is_saved(visit)]
        self._place = min(max(saved, default=-1) + 1, len(self._visits) - 1)
        title = _("Blind review by {reader}") if blind else _("Review by {reader}")
        self.widget.title = title.format(reader=table.reader.replace("&", "&&"))
        self.widget.show()
        self._panel.set_blind(blind)
        self._list_cases()
        self._open()
        self._panel.refresh()

    def go_to(self, place: int) -> None:
        self.save()
        self._place = place
        self._open()

    def save(self) -> None:
        if self._table is None or self.review is None or not self.review.save():
            return
        first_row = self._visits[self._place].cases[0].row
        self._visits = plan_visits(self._panel.modality, self._table.cases)
        self._place = min(self._place, len(self._visits) - 1)
        self._note = _("Saved row {row} to {table}.").format(row=first_row, table=self._table.path.name)
        self._list_cases()
        self._on_saved(self._table)

    def finish(self) -> None:
        if self.active:
            self.save()
            self._remove_case()
            self._end()

    def scene_closing(self) -> None:
        try:
            self.save()
        except InputError as error:
            logging.warning("The last case of the review was not saved. %s", error)
        if self.active:
            self._end()

    def refresh(self) -> None:
        if self._table is None:
            return
        if self._images and self.review is None and not self._panel.task.busy:
            self.review = Review(self._panel.modality, self._table, self._visits[self._place], self._images)
        if not self._panel.task.busy and self._model != self._panel.models.combo.currentData:
            self._model = self._panel.models.combo.currentData
            for image in self._images:
                image.follow_model()
        self.cases.currentIndex = self._place
        self.previous_button.enabled = self._place > 0
        self.next_button.enabled = self._place < len(self._visits) - 1
        self.save_button.enabled = self.review is not None
        lesion = self._lesion()
        malignant = None if lesion is None or not self.review else self.review.label(lesion, blind=self._panel.blind)
        self.benign.enabled = self.malignant.enabled = lesion is not None
        self.benign.checked, self.malignant.checked = malignant is False, malignant is True
        self.status.text = " ".join(filter(None, (self._describe(self._visits[self._place]), self._note)))

    def _open(self) -> None:
        assert self._table
        self._remove_case()
        visit, blind_reader = self._visits[self._place], self._table.reader if self._panel.blind else None
        self._panel.task.start(_("Reading the images"), lambda _progress: visit.read(blind_reader), self._show)

    def _show(self, studies: Sequence[tuple[Study, Request]]) -> None:
        visit, before = self._visits[self._place], nodes_of_class(slicer.mrmlScene, "vtkMRMLScalarVolumeNode")
        try:
            with slicer.util.RenderBlocker():
                # Named by its row, since the names of files often tell the label.
                self._panel.show_studies(studies, _("Row {row}").format(row=visit.cases[0].row))
        finally:
            volumes = nodes_of_class(slicer.mrmlScene, "vtkMRMLScalarVolumeNode")
            added = [volume for volume in volumes if volume not in before and is_study_volume(volume)]
            self._images = [
                ReviewedImage(volume, study, cases, self._module_name)
                for volume, (study, _request), cases in zip(added, studies, visit.cases_by_image, strict=False)
            ]
            self._panel.refresh()

    def _remove_case(self) -> None:
        images, review, self._images, self.review = self._images, self.review, [], None
        self._panel.task.cancel()
        if review is not None and review.has_corrected_breast:
            self._note = _("A table has no place for a corrected breast, so that study stays in the scene.")
        else:
            with slicer.util.RenderBlocker():
                for image in images:
                    image.remove()

    def _end(self) -> None:
        self._table, self._images, self.review, self._note = None, [], None, ""
        self.widget.hide()
        self._panel.set_blind(False)

    def _lesion(self) -> str | None:
        # Whatever keeps the finding from being scored has been said by the panel.
        with contextlib.suppress(InputError):
            if self.review is not None:
                current = self._panel.current
                return self.review.lesion_of(current[1] if current else None)
        return None

    def _set_label(self, malignant: bool) -> None:
        if self.review is not None and (lesion := self._lesion()) is not None:
            self.review.set_label(lesion, malignant)

    def _is_saved(self, visit: Visit) -> bool:
        assert self._table
        readers = (case.columns.get(name) for case in visit.cases for name in (LABELLED_BY, OUTLINED_BY))
        return self._table.reader in readers

    def _list_cases(self) -> None:
        self.cases.clear()
        for number, visit in enumerate(self._visits, start=1):
            text = _("{number} of {count}").format(number=number, count=len(self._visits))
            self.cases.addItem(f"{text} \N{CHECK MARK}" if self._is_saved(visit) else text)

    def _describe(self, visit: Visit) -> str:
        rows = ", ".join(str(case.row) for case in visit.cases)
        words = [(_("Rows {rows}") if len(visit.cases) > 1 else _("Row {rows}")).format(rows=rows)]
        if not self._panel.blind:
            labels = {case.truth.malignant for case in visit.cases}
            told = _("malignant") if True in labels else _("benign") if False in labels else _("no label")
            words += [visit.cases[0].patient, told]
        return f"{', '.join(filter(None, words))}."
