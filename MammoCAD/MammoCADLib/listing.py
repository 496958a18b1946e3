"""The findings table's columns, and what a reader does with a finding's views."""

from functools import partial

from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad.report.wording import view_text
from breastcad.scoring import fuse
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.findings_table import Column, number_text, score_text
from breastcad_slicer.panels.widgets import button, combo_box, row, set_items
from breastcad_slicer.scene.review import Review
from MammoCADLib.logic import MammoChoices


def columns(review: Review[MammoChoices]) -> list[Column]:
    def fused(finding: Finding) -> str:
        scores = [it.score.value for it in review.findings.values() if it.lesion_id == finding.lesion_id and it.score]
        return f"{fuse(scores, review.state.choices.fusion):.2f}" if len(scores) > 1 else ""

    return [
        Column(_("Lesion"), lambda finding: finding.lesion),
        Column(_("View"), lambda finding: _view_of(review, finding.id)),
        Column(_("mm"), number_text("diameter_mm", "{:.0f}"), _("The longest diameter.")),
        Column(_("Score"), score_text),
        Column(_("Fused"), fused),
    ]


class LesionTools:
    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller, self._review = controller, controller.review
        tip = _("Which finding in another view shows the same lesion. Their scores are fused.")
        self.partner = combo_box({}, tip, controller.action(self._pair))
        tip = _("Outline the mass from its click again. This can be undone.")
        self.outline_button = button(_("Outline again"), tip, controller.action(partial(outline_again, controller)))
        self.widget = row(self.partner, self.outline_button, stretch=0)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        review, finding = self._review, self._review.current
        self.widget.visible = finding is not None
        if finding is not None:
            partners, text = [review.findings[key] for key in review.partners(finding.id)], _("Same as {0}, {1}")
            titles = {each.id: text.format(each.lesion, _view_of(review, each.id)) for each in partners}
            paired = next((each.id for each in partners if each.lesion_id == finding.lesion_id), "")
            set_items(self.partner, {"": _("In this view only"), **titles}, paired)
            self.partner.enabled = bool(partners)

    def _pair(self) -> None:
        if key := self._review.selected:
            self._review.pair(key, self.partner.currentData or None)


def outline_again(controller: Controller[MammoChoices]) -> None:
    if key := controller.review.selected:
        controller.run(partial(controller.review.outlining_job, key))


def _view_of(review: Review[MammoChoices], key: str) -> str:
    image = review.image_of(key)
    return view_text(image.study) or image.volume.GetName()
