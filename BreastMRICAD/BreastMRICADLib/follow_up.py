"""The choice of earlier visits, and how the chosen lesion has changed since the first."""

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.findings import Analysis, Finding
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.study_chooser import StudyChooser
from breastcad_slicer.panels.widgets import column, combo_box, form, label, row, set_items
from breastcad_slicer.scene import Node
from BreastMRICADLib.layouts import TREND_VIEW
from BreastMRICADLib.logic import MriChoices
from BreastMRICADLib.plot import CurvePlot
from BreastMRICADLib.visits import MriReview

TRENDS = {"ftv": (30, 160, 60), "volume": (40, 110, 255), "diameter": (120, 120, 120)}
"""The changes that are plotted, with their colours."""


class EarlierVisits:
    """The chooser shows the oldest visit, and adds one before it."""

    def __init__(self, controller: Controller[MriChoices], review: MriReview) -> None:
        self._controller, self._review = controller, review
        self.chooser = StudyChooser(controller, self._chosen)
        self.chooser.selector.toolTip = _(
            "<p>An earlier visit to compare with. Each that you choose is added before the others, so go back in time. "
            "None takes the oldest away.</p>"
        )
        self.widget = form((_("Prior:"), self.chooser.widget))
        controller.updated.connect(self._show)

    def _show(self) -> None:
        volumes = self._review.state.volumes
        self.widget.visible = bool(volumes)
        self.chooser.show(volumes[-1] if len(volumes) > 1 else None)

    def _chosen(self, volume: Node) -> None:
        volumes = self._review.state.volumes
        if volume is None:
            self._controller.set_volumes(volumes[:-1] or volumes)
        elif volume not in volumes:
            self._review.add_earlier_visit(volume)
            self._controller.arrange()
            self._controller.analyse_again()


class Response:
    def __init__(self, controller: Controller[MriChoices], review: MriReview) -> None:
        self._review = review
        self.plot: CurvePlot | None = None
        self.overall, self.changes = label(), label()
        tip = _("The lesion of the other visits that the chosen finding shows.")
        self.match = combo_box({}, tip, controller.action(self._matched))
        self._matching = row(qt.QLabel(_("Same lesion as:")), self.match, stretch=1)
        self.widget = column(self.overall, self.changes, self._matching)
        self.widget.layout().setSpacing(2)
        controller.updated.connect(self._show)
        controller.released.connect(self._release)

    def _show(self) -> None:
        review, finding = self._review, self._review.current
        self.widget.visible = len(review.images) > 1 and not review.unaided
        if len(review.images) < 2 or review.unaided:
            self._release()
            return
        visits = review.compared()
        self.widget.enabled = bool(visits)
        self._matching.visible = finding is not None
        if finding:
            others = {review.outline(key).lesion_id: key for key in review.partners(finding.id)}
            items = {key: review.outline(key).name for key in others.values()} | {"": _("no other")}
            set_items(self.match, items, others.get(finding.lesion_id, ""))
        if not visits and self.plot and finding:
            return  # The last figures stay, greyed, while an outline is measured again.
        lesion_id = finding.lesion_id if finding else None
        history = {it.visit: each for it in visits for each in it.findings if each.lesion_id == lesion_id}
        self.overall.text = _overall(visits[-1]) if visits else ""
        self.changes.text = _changes(history[len(visits)]) if len(visits) in history else ""
        self._draw(finding.lesion if finding else "", history)

    def _draw(self, title: str, history: dict[int, Finding]) -> None:
        self.plot = self.plot or CurvePlot(
            slicer.mrmlScene, [_("FTV"), _("Volume"), _("Diameter")], _("Change, %"), key=True
        )
        percents: list[float] = []
        for line, (name, colour) in zip(self.plot.lines, TRENDS.items(), strict=True):
            known = {visit: each.measurements.get(f"{name}_change_percent") for visit, each in history.items()}
            points = {visit: float(value) for visit, value in known.items() if value is not None}
            points = {min(history): 0.0, **points} if points else {}
            line.show(list(points), list(points.values()), colour)
            percents += points.values()
        # The FTV and the volume often change alike, and the one would hide the other.
        self.plot.lines[1].series.SetLineStyle(slicer.vtkMRMLPlotSeriesNode.LineStyleDash)
        self.plot.frame(title, _("Visit"), [1, len(self._review.images)], [-100, 20, *percents])
        self.plot.place(TREND_VIEW)

    def _matched(self) -> None:
        if key := self._review.selected:
            self._review.pair(key, self.match.currentData or None)

    def _release(self) -> None:
        if self.plot is not None:
            self.plot.release()
        self.plot = None


def _overall(latest: Analysis) -> str:
    forms = {"recist": _("RECIST: {}."), "bpe_change_percent": _("Other breast's BPE {:+z.0f}%.")}
    return " ".join(
        form.format(latest.measurements[name]) for name, form in forms.items() if name in latest.measurements
    )


def _changes(latest: Finding) -> str:
    values = latest.measurements
    if "status" not in values:
        return _("{name} cannot be measured in the latest visit.").format(name=latest.lesion)
    titles = {
        "ftv": _("FTV"),
        "volume": _("volume"),
        "diameter": _("diameter"),
        "sphericity": _("sphericity"),
        "pe": _("PE"),
        "ser": _("SER"),
    }
    changes = {title: values.get(f"{name}_change_percent") for name, title in titles.items()}
    parts = [f"{title} {change:+z.0f}%" for title, change in changes.items() if change is not None]
    return f"{latest.lesion}, {values['status']}{': ' if parts else ''}{', '.join(parts)}."
