"""The small parts that every panel has: Analyse, the hint, the tools for findings, and the outlines' colours."""

from collections.abc import Callable

import slicer
from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad.report.palette import segment_colour
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.pointer import Pointer
from breastcad_slicer.panels.widgets import Action, button, column, label, row, shortcut
from breastcad_slicer.scene import segments
from breastcad_slicer.scene.outlines import show_only

UNCHOSEN_OPACITY = 0.55


class Commands:
    """Analyse and Add by click, and under them the progress, what went wrong, and what to do next."""

    def __init__(
        self, controller: AnyController, pointer: Pointer, show_sample: Action, advice: Callable[[], str] = lambda: ""
    ) -> None:
        """`advice` is the module's own, and follows the hint."""
        self._controller, self._add_button, self._advice = controller, pointer.add_button, advice
        tip = _("Find, outline and score. What you have corrected, added or dismissed stays as it is.")
        self.analyse_button = button(_("Analyse"), tip, controller.action(controller.analyse))
        tip = _("Load this module's sample data. It is generated here, not downloaded.")
        self.sample_button = button(_("Try it on a phantom"), tip, controller.action(show_sample))
        self.hint = label()
        buttons = row(self.analyse_button, pointer.add_button, stretch=0)
        progress = (controller.task.widget, controller.side_task.widget)
        self.widget = column(buttons, *progress, controller.messages.widget, self.hint, self.sample_button)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        self.analyse_button.enabled = self._controller.is_ready
        self.sample_button.visible = not self._controller.state.volumes
        self.hint.text = " ".join(filter(None, (self._next_step(), self._advice())))
        self.hint.visible = bool(self.hint.text)

    def _next_step(self) -> str:
        images = self._controller.review.images
        if not images:
            return _("Choose or open a study.")
        if not self._controller.is_ready:
            return _("The file gives no spacing. Type it above, in mm.")
        step, is_marked = "", any(it.annotation.findings or it.annotation.dismissed for it in images)
        if self._add_button.checked:
            step = _("Click inside the lesion in a slice view.")
        elif not self._controller.task.busy and not is_marked:
            searched = all(image.is_searched for image in images)
            step = _("Nothing was found. A lesion can still be added by click.") if searched else _("Press Analyse.")
        analyses = (image.analysis for image in images)
        notes = (note for each in analyses for note in (*each.study.notes, *each.search_notes))
        return " ".join(filter(None, dict.fromkeys((step, *notes))))


class FindingTools:
    """Dismiss, Restore, Undo and Redo."""

    def __init__(self, controller: AnyController) -> None:
        review = self._review = controller.review
        tip = _("Take the chosen finding out of the result. This can be undone.")
        self.dismiss_button = button(_("Dismiss"), tip, controller.action(self._dismiss))
        restore = controller.action(lambda: review.restore(*self._dismissed))
        self.restore_button = button("", _("Bring back every dismissed finding."), restore)
        self.undo_button = button(
            _("Undo"), _("Take back your last change, in any image."), controller.action(review.undo)
        )
        self.redo_button = button(_("Redo"), _("Make it again."), controller.action(review.redo))
        self.widget = row(self.dismiss_button, self.restore_button, self.undo_button, self.redo_button)
        shortcut(self.widget, "Ctrl+Z", self.undo_button.click)
        for keys in ("Ctrl+Y", "Ctrl+Shift+Z"):
            shortcut(self.widget, keys, self.redo_button.click)
        controller.updated.connect(self._show)

    @property
    def _dismissed(self) -> list[str]:
        return [key for image in self._review.images for key in image.annotation.dismissed]

    def _show(self) -> None:
        review, history = self._review, self._review.history
        self.dismiss_button.enabled = review.selected is not None
        self.restore_button.visible = bool(self._dismissed)
        self.restore_button.text = _("Restore {count}").format(count=len(self._dismissed))
        self.undo_button.enabled, self.redo_button.enabled = bool(history.past), bool(history.future)
        self.widget.visible = not review.unaided and any(
            (review.findings, self._dismissed, history.past, history.future)
        )

    def _dismiss(self) -> None:
        if key := self._review.selected:
            self._review.dismiss(key)


def colour_outlines(
    controller: AnyController, opacity: Callable[[Finding], float] = lambda _finding: UNCHOSEN_OPACITY
) -> None:
    """From now on, show the findings' outlines in their colours. `opacity` is for all but the chosen lesion."""
    review = controller.review

    def show() -> None:
        show_only(slicer.mrmlScene, [image.segmentation.node for image in review.images if not review.unaided])
        chosen = review.findings[review.selected].lesion_id if review.selected else None
        for image in review.images:
            node, display = image.segmentation.node, image.segmentation.node.GetDisplayNode()
            with slicer.util.NodeModify(node), slicer.util.NodeModify(display):
                for key, outline in image.annotation.outlines.items():
                    display.SetSegmentVisibility(key, not outline.dismissed)
                    if outline.is_breast:
                        display.SetSegmentOpacity2DOutline(key, UNCHOSEN_OPACITY)
                    elif finding := review.findings.get(key):
                        display.SetSegmentOpacity2DOutline(key, 1 if finding.lesion_id == chosen else opacity(finding))
                        segments.get_segment(node, key).SetColor([value / 255 for value in segment_colour(finding)])

    controller.updated.connect(show)
