"""A Segment Editor for each view, shown as one.

An editor forgets its undo history when it is given another segmentation, and listens only to the views that show its
own. So each view keeps an editor, all hold the same effect, and a stroke can only ever reach the view that it is in.
"""

from collections.abc import Mapping
from functools import partial

from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.widgets import Action, column
from MammoCADLib.mammogram import Mammogram


class ViewEditors:
    def __init__(self, on_effect: Action) -> None:
        self.widget = column()
        self.by_slot: dict[str, OutlineEditor] = {}
        self.current = ""
        """The slot that was last worked on, to which undo applies."""
        self._on_effect = on_effect
        self._views: Mapping[str, Mammogram] = {}
        self._with_shortcuts: OutlineEditor | None = None
        self._sharing = False

    @property
    def effect_name(self) -> str:
        return self.by_slot[self.current].effect_name if self.current in self.by_slot else ""

    def edit(self, views: Mapping[str, Mammogram]) -> None:
        self._views = views
        for slot in self.by_slot.keys() - views.keys():
            self.by_slot[slot].release()
        for slot, view in views.items():
            if slot not in self.by_slot:
                self.by_slot[slot] = OutlineEditor(partial(self._share_effect, slot))
                self.widget.layout().addWidget(self.by_slot[slot].widget)
            self.by_slot[slot].edit(view.outlines.node, view.volume)
            view.before_change = partial(self._save_for_undo, slot)
        if self.current not in views:
            self.current = next(iter(views), "")
        for slot, editor in self.by_slot.items():
            editor.widget.visible = slot == self.current
        self.give_shortcuts(self.by_slot.get(self.current))

    def put_down(self) -> None:
        for editor in self.by_slot.values():
            editor.put_down()

    def give_shortcuts(self, editor: OutlineEditor | None) -> None:
        if editor is not self._with_shortcuts:
            for other in self.by_slot.values():
                other.set_shortcuts(other is editor)
            self._with_shortcuts = editor

    def release(self) -> None:
        self.edit({})

    def _save_for_undo(self, slot: str) -> None:
        self.current = slot
        self.by_slot[slot].save_for_undo()

    def _share_effect(self, source: str) -> None:
        if self._sharing:
            return
        self._sharing = True
        try:
            for slot, view in self._views.items():
                if slot != source and slot in self.by_slot and view.lesions:
                    self.by_slot[slot].copy_effect(self.by_slot[source])
        finally:
            self._sharing = False
        self._on_effect()
