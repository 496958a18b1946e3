"""One finding's score and the reasons for it."""

import html
from functools import partial

import qt
from slicer.i18n import tr as _

from breastcad.findings import GroupRating, Score
from breastcad.model import AnyModel
from breastcad.report import wording
from breastcad.report.gauges import rating_svg, score_svg
from breastcad.report.palette import NOT_SUSPICIOUS, SUSPICIOUS
from breastcad.scoring import model_summary
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.gauge import Gauge
from breastcad_slicer.panels.widgets import Widget, column, label, swatch


class ResultsView:
    """Those of the chosen finding. They are greyed while its outline is being measured again."""

    def __init__(self, controller: AnyController, *measurements: Widget) -> None:
        """`measurements` are the module's own, and stand above the score."""
        self._review = controller.review
        self._features = {feature.name: feature for feature in self._review.modality.features}
        self._bars: list[Gauge] = []
        self._grouped: Score | None = None
        self.headline = label()
        font = self.headline.font
        font.setBold(True)
        self.headline.font = font
        self.gauge = Gauge()
        self.gauge.setFixedHeight(qt.QFontMetrics(self.headline.font).height() + 4)
        self.details = label()
        self.groups = _group_tree()
        self._row_size = qt.QSize(0, qt.QFontMetrics(self.groups.font).height() + 4)
        for signal in ("itemExpanded(QTreeWidgetItem*)", "itemCollapsed(QTreeWidgetItem*)"):
            self.groups.connect(signal, self._fit_height)
        self.trained_on = label()
        self.reasons = column(self.groups, _legend(), self.trained_on)
        self.widget = column(*measurements, self.headline, self.gauge, self.details, self.reasons)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        finding = self._review.current
        self.widget.visible = finding is not None
        if finding is None:
            self.headline.text = self.details.text = ""
            return
        model, score = self._review.model, finding.score
        self.widget.enabled = self._review.image_of(finding.id).is_measured(model)
        self.reasons.visible = self.gauge.visible = score is not None
        if score is None:
            self.headline.text, self.details.text = _("{title}: no score").format(title=finding.lesion), finding.problem
            return
        self.headline.text = _("{title}: {name} {value:.2f} (range {low:.2f} to {high:.2f})").format(
            title=finding.lesion, name=model.card.score_name, value=score.value, low=score.low, high=score.high
        )
        meaning = wording.SHAPE_SCORE_MEANING if model.card.simulated else wording.SCORE_MEANING
        self.headline.toolTip = self.gauge.toolTip = f"<p>{meaning} {wording.RANGE_MEANING}</p>"
        self.gauge.draw(partial(score_svg, score, model.threshold))
        self.details.text = _verdict(score, model)
        self.trained_on.text = model_summary(self._review.modality, model)
        if score != self._grouped:
            self._show_groups(score)

    def _show_groups(self, score: Score) -> None:
        items = map(self.groups.topLevelItem, range(self.groups.topLevelItemCount))
        expanded = {item.text(0) for item in items if item.isExpanded()}
        self.groups.clear()
        self._bars, self._grouped = [], score
        for rating in score.groups:
            item = self._add_group(rating)
            item.setExpanded(item.text(0) in expanded)
        self._fit_height()

    def _add_group(self, rating: GroupRating) -> Widget:
        item = qt.QTreeWidgetItem([rating.group.capitalize(), "", f"{rating.push:+z.2f}"])
        item.setSizeHint(0, self._row_size)
        self.groups.addTopLevelItem(item)
        bar = Gauge()
        bar.draw(partial(rating_svg, rating))
        bar.toolTip = _("Contributes more than in {rating:.0f}% of the training cases.").format(rating=rating.rating)
        self._bars.append(bar)
        self.groups.setItemWidget(item, 1, bar)
        for contribution in rating.contributions:
            feature = self._features[contribution.feature]
            value = wording.value_text(contribution.value, feature.unit)
            child = qt.QTreeWidgetItem([feature.title, value, f"{contribution.push:+z.2f}"])
            child.setToolTip(0, f"<b>{html.escape(feature.title)}</b><br>{html.escape(feature.meaning)}")
            item.addChild(child)
        return item

    def _fit_height(self) -> None:
        """The panel scrolls as a whole, so the tree never does."""
        items = [self.groups.topLevelItem(n) for n in range(self.groups.topLevelItemCount)]
        rows = sum(1 + item.childCount() * item.isExpanded() for item in items)
        frame = self.groups.header().sizeHint.height() + 2 * self.groups.frameWidth
        self.groups.setFixedHeight(frame + rows * self._row_size.height())


def _verdict(score: Score, model: AnyModel) -> str:
    if score.suspicious:
        verdict = _("Suspicious at the threshold of {threshold:.2f}.")
    else:
        verdict = _("Not suspicious at the threshold of {threshold:.2f}.")
    words = f" {', '.join(score.descriptors).capitalize()}." if score.descriptors else ""
    return f"{verdict.format(threshold=model.threshold)}{words} {score.note}".strip()


def _group_tree() -> Widget:
    tree = qt.QTreeWidget()
    tree.setHeaderLabels([_("Why"), _("Rating"), _("Contribution")])
    tree.headerItem().setToolTip(0, _("Expand a group to see its features."))
    tree.headerItem().setToolTip(1, f"<p>{wording.RATING_MEANING}</p>")
    tree.headerItem().setToolTip(2, _("What it adds to the score, in log-odds. Positive is towards malignant."))
    tree.uniformRowHeights = True
    tree.indentation = 14
    tree.selectionMode = qt.QAbstractItemView.NoSelection
    tree.setVerticalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
    tree.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
    tree.header().stretchLastSection = False
    for place, mode in enumerate((qt.QHeaderView.Stretch, qt.QHeaderView.Stretch, qt.QHeaderView.ResizeToContents)):
        tree.header().setSectionResizeMode(place, mode)
    return tree


def _legend() -> Widget:
    text = _("Training cases: {benign} benign, {malignant} malignant")
    legend = label(text.format(benign=swatch(NOT_SUSPICIOUS), malignant=swatch(SUSPICIOUS)))
    legend.textFormat = qt.Qt.RichText
    return legend
