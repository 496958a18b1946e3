"""What a reader does with the chosen object: isolate, mark, split and merge."""

from functools import partial

from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.widgets import button, check_box, row
from CTLMCADLib.logic import CtlmChoices, mark_of, merge, split, stands_out


class ObjectTools:
    def __init__(self, controller: Controller[CtlmChoices]) -> None:
        self._controller, self._review, act = controller, controller.review, controller.action
        self._merging: str | None = None
        self.list_all = check_box(
            "", _("List the vessels too, and not only what is suspicious or marked."), controller.refresh_soon
        )
        self.isolate = button(_("Isolate"), _("Show the chosen object alone."), act(self._isolate), checkable=True)
        tip = _("Your own reading, for the cases table. Press it again to take it off.")
        self.marks = {
            mark: button(title, tip, act(partial(self._mark, mark)), checkable=True)
            for mark, title in (("normal", _("Normal")), ("abnormal", _("Abnormal")))
        }
        tip = _("Make an object of each separate piece. Cut through it with Scissors or Erase first.")
        self.split = button(_("Split into pieces"), tip, act(lambda: split(self._review, self._review.selected or "")))
        tip = _("Press this, and then click the object to be joined to the chosen one.")
        self.merge = button(_("Merge with..."), tip, act(self._start_merging), checkable=True)
        self.reading = row(self.list_all, self.isolate, *self.marks.values())
        self.editing = row(self.split, self.merge)
        controller.updated.connect(self._show)

    def is_listed(self, finding: Finding) -> bool:
        return self.list_all.checked or stands_out(finding) or bool(mark_of(finding)) or finding.origin != "search"

    def _show(self) -> None:
        review = self._review
        if self._merging is not None and review.selected != self._merging:
            key, self._merging = self._merging, None
            if key in review.findings and review.selected:
                merge(review, key, review.selected)
                self._controller.refresh()
        finding = review.current
        self.reading.visible = bool(review.findings)
        self.list_all.text = _("List all {count}").format(count=len(review.findings))
        self.isolate.checked = review.state.choices.isolated
        for mark, toggle in self.marks.items():
            toggle.checked = finding is not None and mark_of(finding) == mark
        for widget in (self.isolate, self.split, self.merge, *self.marks.values()):
            widget.enabled = finding is not None
        self.merge.checked = self._merging is not None

    def _isolate(self) -> None:
        self._review.state.update(isolated=self.isolate.checked)
        self._controller.choose(self._review.selected or "")

    def _mark(self, mark: str) -> None:
        if finding := self._review.current:
            self._review.remark(finding.id, mark="" if mark_of(finding) == mark else mark)

    def _start_merging(self) -> None:
        self._merging = self._review.selected if self.merge.checked else None
        self._review.state.update(isolated=False)
