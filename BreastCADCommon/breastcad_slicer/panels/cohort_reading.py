"""The bar with which a reader rates each case of a table, first unaided and then aided."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import qt
from slicer.i18n import tr as _

from breastcad.cohort.files import path_remover
from breastcad.cohort.reading_session import ReadingSession
from breastcad.cohort.readings import Opinion
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad_slicer.panels.cohort_case import AddRequests, ShownCase
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.widgets import Action, button, column, combo_box, form, label, row
from breastcad_slicer.scene.cohort_groups import CaseGroup

UNRATED = -1


class ReadingBar:
    def __init__(self, controller: AnyController, add_requests: AddRequests, on_ended: Callable[[str], None]) -> None:
        """`on_ended` is told how far the reader has come."""
        self._controller, self._review, self._on_ended = controller, controller.review, on_ended
        self.case = ShownCase(controller, add_requests)
        self.session: ReadingSession | None = None
        self._is_unreadable = False
        self._seconds = 0.0
        self._looking_since: float | None = None

        self.messages = Messages()
        self.prompt = label()
        self.birads = combo_box(_categories(), _("Your assessment."), lambda *_index: self._show())
        self.rating, self._slider = qt.QSpinBox(), qt.QSlider(qt.Qt.Horizontal)
        self.rating.specialValueText = "\N{EN DASH}"
        for own, other in ((self.rating, self._slider), (self._slider, self.rating)):
            own.setRange(UNRATED, 100)
            own.toolTip = _("0 is surely benign, and 100 surely malignant.")
            own.connect("valueChanged(int)", other, "setValue(int)")
        self.rating.connect("valueChanged(int)", lambda _value: self._show())
        self.next_button = button("", _("The answer is saved, and cannot be changed."), self._action(self._go_on))
        tip = _("End this session. The next one goes on from here.")
        self.stop_button = button(_("Stop"), tip, self._action(self.stop))
        answers = form((_("BI-RADS:"), self.birads), (_("Rating:"), row(self._slider, self.rating, stretch=0)))
        self.widget = qt.QGroupBox()
        buttons = row(self.next_button, self.stop_button, stretch=0)
        qt.QVBoxLayout(self.widget).addWidget(column(self.prompt, answers, buttons, self.messages.widget))
        self.widget.hide()
        controller.updated.connect(self._show)
        controller.exited.connect(self._stop_clock)
        controller.closed.connect(self._end)

    @property
    def is_unaided(self) -> bool:
        """Whether a study is under way, and its reader may not see the result."""
        return self.session is not None and (
            self.session.is_finished or not self.session.unaided or not self.case.images
        )

    def start(self, table: Path, reader: str, seed: int) -> ReadingSession:
        model, has_views = self._review.model.card.name, self._review.modality.link is not None
        session = ReadingSession(table, reader, model, has_views=has_views, seed=seed)
        if session.is_finished:
            raise InputError(_("{reader} has read every case of this table.").format(reader=session.reader))
        self.session = session
        self.widget.show()
        self._controller.set_volumes([])
        self._open()
        return session

    def stop(self) -> None:
        if self.session:
            self.case.remove()
            self._end()

    def _action(self, change: Action) -> Callable[..., None]:
        def act() -> None:
            self.messages.guarded(change)()
            # At once, or a double click would answer the next question too.
            self._show()

        return self._controller.action(act)

    def _open(self) -> None:
        assert self.session
        self.case.remove()
        self._review.unaided, self._is_unreadable = True, False
        self._ask(self.session.unaided)
        group = CaseGroup(self._review.modality, self.session.cases)
        self._controller.task.start(_("Reading the images"), lambda _progress: _read(group), self._show_case)
        self._controller.refresh()

    def _show_case(self, opened: Sequence[tuple[Study, Request]] | str) -> None:
        assert self.session
        if isinstance(opened, str):
            self._is_unreadable = True
            self.messages.refuse(opened)
            return
        self.case.show(opened, _("Case {number}").format(number=self.session.place))
        if self.session.unaided:
            self._give_aid()
        else:
            self.case.point_out()

    def _give_aid(self) -> None:
        self._review.unaided = False
        self.case.analyse()

    def _ask(self, earlier: Opinion | None) -> None:
        """The aided answer starts from the unaided one, and that from nothing."""
        self._seconds, self._looking_since = 0.0, None
        self.birads.currentIndex = max(self.birads.findData(earlier.birads), 0) if earlier else 0
        self.rating.value = round(earlier.rating) if earlier else UNRATED

    def _go_on(self) -> None:
        session = self.session
        assert session
        if self._is_unreadable:
            session.skip()
        elif self._review.model.card.name != session.model:
            raise InputError(
                _('This study is read with the model "{name}"; choose it again.').format(name=session.model)
            )
        else:
            self._stop_clock()
            was_aided = session.unaided is not None
            session.answer(Opinion(self.birads.currentData, self.rating.value, round(self._seconds, 1)))
            if not was_aided:
                self._give_aid()
                self._ask(session.unaided)
                return
        if session.is_finished:
            self.stop()
        else:
            self._open()

    def _show(self) -> None:
        if (session := self.session) is None or session.is_finished:
            return
        is_shown, is_aided = self.case.is_settled, session.unaided is not None
        if is_shown and self._looking_since is None and self._controller.is_entered:
            self._looking_since = time.monotonic()
        title = _("Case {place} of {total}: aided") if is_aided else _("Case {place} of {total}: unaided")
        self.widget.title = title.format(place=session.place, total=session.total)
        self.prompt.text = self._prompt(is_aided) if is_shown else "" if self._is_unreadable else _("Please wait.")
        is_answered = bool(self.birads.currentData) and self.rating.value != UNRATED
        self.next_button.enabled = self._is_unreadable or (is_shown and is_answered)
        self.next_button.text = (
            _("Skip") if self._is_unreadable else _("Save and go on") if is_aided else _("Save and show the aid")
        )

    def _prompt(self, is_aided: bool) -> str:
        if is_aided:
            return _("Look at the result below. Keep or change your answer.")
        return _("Rate the lesion under the cross.") if self.case.crosses else _("Rate the whole examination.")

    def _stop_clock(self) -> None:
        if self._looking_since is not None:
            self._seconds += time.monotonic() - self._looking_since
        self._looking_since = None

    def _end(self) -> None:
        if (session := self.session) is None:
            return
        self.case.forget()
        self.session, self._review.unaided = None, False
        self.widget.hide()
        self.messages.refuse("")
        text = _("{reader} has read {done} of {total} cases: {file}")
        self._on_ended(
            text.format(reader=session.reader, done=session.done, total=session.total, file=session.path.name)
        )


def _read(group: CaseGroup) -> Sequence[tuple[Study, Request]] | str:
    """The images, or why they cannot be read, without the names of files that may tell the label."""
    try:
        return group.read()
    except InputError as error:
        without_paths, message = path_remover(group.cases), str(error)
        for case in group.cases:
            message = without_paths(case, message)
        return message


def _categories() -> dict[str, str]:
    return {
        "": "",
        "1": _("1: negative"),
        "2": _("2: benign"),
        "3": _("3: probably benign"),
        "4a": _("4a: low suspicion"),
        "4b": _("4b: moderate suspicion"),
        "4c": _("4c: high suspicion"),
        "5": _("5: highly suggestive of malignancy"),
    }
