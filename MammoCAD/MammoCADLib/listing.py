"""The findings in words: the table's columns, each breast's line, and what a reader does with a lesion's views."""

from functools import partial

from slicer.i18n import tr as _

from breastcad.findings import Analysis, Finding
from breastcad.mammo.examination import described
from breastcad.report.wording import SIDES, capitalised, view_text
from breastcad.scoring import fuse
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.findings_table import Column, number_text, score_text
from breastcad_slicer.panels.widgets import button, combo_box, label, row, set_items
from breastcad_slicer.scene import jobs
from breastcad_slicer.scene.volumes import read_header
from MammoCADLib.logic import MammoChoices, MammoReview, views_of
from MammoCADLib.overlays import number_of


def columns(review: MammoReview) -> list[Column]:
    def fused(finding: Finding) -> str:
        scores = [each.score.value for each in views_of(review, finding) if each.score]
        return f"{fuse(scores, review.state.choices.fusion):.2f}" if len(scores) > 1 else ""

    def confidence(finding: Finding) -> str:
        return f"{finding.confidence:.2f}" if finding.origin == "search" else ""

    return [
        Column(_("Mark"), number_of, _("The marks of one lesion share their number.")),
        Column(_("View"), lambda finding: _view_of(review, finding.id)),
        Column(_("mm"), number_text("diameter_mm", "{:.0f}"), _("The longest diameter.")),
        Column(_("Confidence"), confidence, _("How sure the search is that this is a mass at all.")),
        Column(_("Score"), score_text),
        Column(_("Fused"), fused, _("The lesion's score, over its views.")),
    ]


class Summaries:
    """A line for each breast in `breasts`, and where the chosen lesion lies in `place`."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._review = controller.review
        self.breasts, self.place = label(), label()
        controller.updated.connect(self._show)

    def _show(self) -> None:
        review = self._review
        analyses = [] if review.unaided else described([it.analysis for it in review.images if it.is_searched])
        lines = sorted({_breast_text(analysis) for analysis in analyses}, reverse=True)
        self.breasts.text, self.breasts.visible = "\n".join(lines), bool(lines)
        self.place.text = _place_text(review.current) if review.current else ""
        self.place.visible = bool(self.place.text)


def _breast_text(analysis: Analysis) -> str:
    values, side = analysis.measurements, analysis.study.side
    parts = [_("highest score {0:.2f}").format(values["breast_score"]) if "breast_score" in values else _("no mark")]
    if "breast_density" in values:
        parts.append(_("density {0}").format(values["breast_density"]))
    breast = _("{side} breast").format(side=SIDES[side]) if side else view_text(analysis.study) or _("View")
    return f"{breast}: {', '.join(parts)}"


def _place_text(finding: Finding) -> str:
    """Such as "Left, upper outer, 2 o'clock, middle third, 54 mm from the nipple"."""
    forms = {
        "quadrant": "{0}",
        "clock": _("{0} o'clock"),
        "depth": _("{0} third"),
        "nipple_distance_mm": _("{0:.0f} mm from the nipple"),
    }
    values = finding.measurements
    parts = [
        SIDES.get(str(values.get("side"))),
        *(form.format(values[it]) for it, form in forms.items() if it in values),
    ]
    return capitalised(", ".join(filter(None, parts)))


class LesionTools:
    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller, self._review = controller, controller.review
        tip = _("Which finding in another view shows the same lesion. Their scores are fused.")
        self.partner = combo_box({}, tip, controller.action(self._pair))
        tip = _("Outline the mass again, dropping your corrections. This can be undone.")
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
        controller.run(partial(jobs.outlining, controller.review, key))


def _view_of(review: MammoReview, key: str) -> str:
    volume = review.image_of(key).volume
    return view_text(read_header(volume)) or volume.GetName()
