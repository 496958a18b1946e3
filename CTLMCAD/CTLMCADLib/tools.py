"""What a reader does with the chosen object: isolate, mark, split and merge."""

from functools import partial

from slicer.i18n import tr as _

from breastcad_slicer.panels.search_panel import SearchPanel
from breastcad_slicer.panels.widgets import Action, Widget, button, row
from CTLMCADLib.logic import CtlmChoices, CtlmVolume, Mark


class ObjectTools:
    def __init__(self, panel: SearchPanel[CtlmChoices, CtlmVolume]) -> None:
        self._panel = panel
        self.isolate = self._toggle(_("Isolate"), _("Show the chosen object alone."), self._isolate)
        tip = _("Your own reading, for the cases table. Press it again to take it off.")
        self.marks: dict[Mark, Widget] = {
            "normal": self._toggle(_("Normal"), tip, partial(self._mark, "normal")),
            "abnormal": self._toggle(_("Abnormal"), tip, partial(self._mark, "abnormal")),
        }
        tip = _("Make an object of each separate piece. Cut through it with Scissors or Erase first.")
        self.split = button(_("Split into pieces"), tip, panel.action(self._split))
        tip = _("Press this, and then click the object to be joined to the chosen one.")
        self.merge = self._toggle(_("Merge with..."), tip, self._start_merging)
        self.reading = row(self.isolate, *self.marks.values(), panel.dismiss_button)
        self.editing = row(self.split, self.merge)

    def show(self, view: CtlmVolume, selected: str | None) -> None:
        panel = self._panel
        self.isolate.checked = panel.state.choices.isolated
        for mark, toggle in self.marks.items():
            # A cohort's review has its own label, which is the one that it saves.
            toggle.visible = not panel.cohort.review.active
            toggle.checked = selected is not None and view.mark(selected) == mark
        self.split.enabled = selected is not None
        self.merge.enabled = len(view.keys) > 1
        if not self.merge.enabled or panel.editor.effect_name or panel.add_button.checked:
            self.merge.checked = False

    def merged_with(self, other: str) -> bool:
        """Whether this choice of an object was the answer to "Merge with"."""
        view, key = self._panel.view, self._panel.selected
        if not self.merge.checked or view is None or key is None or key == other:
            return False
        self.merge.checked = False
        view.merge(key, other)
        self._panel.state.update(selected=key)
        return True

    def _toggle(self, text: str, tip: str, change: Action) -> Widget:
        widget = button(text, tip, self._panel.action(change))
        widget.checkable = True
        return widget

    def _isolate(self) -> None:
        self._panel.state.update(isolated=self.isolate.checked)
        if key := self._panel.selected:
            self._panel.reveal(key)

    def _mark(self, mark: Mark) -> None:
        if (view := self._panel.view) and (key := self._panel.selected):
            view.set_mark(key, "" if view.mark(key) == mark else mark)

    def _split(self) -> None:
        if (view := self._panel.view) and (key := self._panel.selected):
            view.split(key)
            self._panel.editor.put_down()
            self._panel.state.update(selected=key)

    def _start_merging(self) -> None:
        if self.merge.checked:
            self._panel.editor.put_down()
            self._panel.add_button.checked = False
            self._panel.state.update(isolated=False)
