"""An evaluation's plots, as vector drawings one column of a journal wide."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from breastcad.cohort.detection import OperatingPoint
from breastcad.cohort.feature_tables import FeatureTables
from breastcad.cohort.lesions import ScoredLesion, as_arrays
from breastcad.cohort.metrics import outlined
from breastcad.cohort.predictions import Validation
from breastcad.cohort.reader_study import ReaderStudy
from breastcad.cohort.summary import Summary
from breastcad.learning.statistics import Froc
from breastcad.report import drawing, palette

INK, FAINT = "#1c2530", "#a9b2bd"
MALIGNANT, BENIGN = palette.to_hex(palette.SUSPICIOUS), palette.to_hex(palette.NOT_SUSPICIOUS)
CAPTIONS = {
    "roc": "ROC curve",
    "calibration": "Calibration",
    "scores": "Scores",
    "froc": "Cancers found against false marks",
    "search": "Lesions found against false marks",
    "sizes": "Outline size against the reference",
    "readers": "Readers unaided and aided, and the model alone",
    "spearman": "The Spearman correlation of each pair of features",
}
_FILE = "plots/{}.svg"
PLOT_FILES = [_FILE.format(name) for name in CAPTIONS]


@dataclass(frozen=True)
class Plot:
    name: str
    svg: bytes

    @property
    def caption(self) -> str:
        return CAPTIONS[self.name]

    @property
    def file(self) -> str:
        return _FILE.format(self.name)

    @property
    def data_uri(self) -> str:
        return drawing.data_uri(self.svg, "image/svg+xml")


def plots(summary: Summary, lesions: Sequence[ScoredLesion], validation: Validation) -> list[Plot]:
    return [Plot(name, _svg(axes, CAPTIONS[name])) for name, axes in _all_axes(summary, lesions, validation)]


def _all_axes(summary: Summary, lesions: Sequence[ScoredLesion], validation: Validation) -> Iterator[tuple[str, Axes]]:
    yield "roc", _roc(summary)
    yield "calibration", _calibration(summary)
    yield "scores", _scores(lesions)
    if found := summary.detection:
        yield "froc", _froc(found.froc, found.operating_points, "Cancers found")
        if found.search:
            yield "search", _froc(found.search.froc, found.search.operating_points, "Lesions found")
    if sizes := [each.finding.sizes for each in outlined(validation.predictions) if each.finding.sizes]:
        yield "sizes", _sizes(sizes)
    if summary.reader_study:
        yield "readers", _readers(summary.reader_study)
    if summary.feature_tables:
        yield "spearman", _spearman(summary.feature_tables)


def _spearman(tables: FeatureTables) -> Axes:
    names = [feature.name for feature in tables.features]
    side = 4 + 0.12 * len(names)
    axes = Figure((side + 1, side), layout="constrained").subplots()
    picture = axes.imshow(tables.spearman, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.set_yticks(range(len(names)), names, fontsize=7)
    axes.figure.colorbar(picture, shrink=0.6)
    return axes


def _roc(summary: Summary) -> Axes:
    axes = _axes("1 - specificity", "Sensitivity", diagonal=(0, 1))
    label = f"AUC {summary.auc:.2f} ({summary.roc.auc.low:.2f} to {summary.roc.auc.high:.2f})"
    axes.plot(summary.roc.false_positive_rate, summary.roc.sensitivity, color=INK, label=label)
    if fit := summary.binormal_roc:
        rates = np.linspace(0, 1, 201) ** 2
        axes.plot(rates, fit.sensitivity_at(rates), color=MALIGNANT, linewidth=1, label=f"Binormal, {fit.auc:.2f}")
    calls = summary.per_lesion.confusion
    if calls.sensitivity and calls.specificity:
        axes.plot(1 - calls.specificity.value, calls.sensitivity.value, "o", color=INK, label="At the threshold")
    axes.legend(loc="lower right", frameon=False)
    return axes


def _calibration(summary: Summary) -> Axes:
    axes = _axes("Mean score", "Share malignant", diagonal=(0, 1))
    counts, scores, shares = np.array([(b.count, b.mean_score, b.malignant_share) for b in summary.calibration.bins]).T
    axes.plot(scores, shares, color=INK, linewidth=1)
    axes.scatter(scores, shares, 10 + 90 * counts / counts.max(), color=INK)
    return axes


def _scores(lesions: Sequence[ScoredLesion]) -> Axes:
    axes = _axes("Score", "Share of the class")
    malignant, scores, _ = as_arrays(lesions)
    for rows, colour, label in ((~malignant, BENIGN, "Benign"), (malignant, MALIGNANT, "Malignant")):
        counts, edges = np.histogram(scores[rows & ~np.isnan(scores)], 20, (0, 1))
        axes.stairs(counts / rows.sum(), edges, fill=True, alpha=0.55, color=colour, label=label)
    axes.legend(frameon=False)
    return axes


def _froc(curve: Froc, points: Sequence[OperatingPoint], y_label: str) -> Axes:
    axes = _axes("False marks per study", y_label)
    rates = [point.false_marks_per_study for point in points]
    marks, found = curve.false_marks_per_study, curve.sensitivity
    axes.step([*marks, max(marks[-1], rates[-1])], [*found, found[-1]], where="post", color=INK)
    limits = np.transpose([(point.sensitivity.low, point.sensitivity.high) for point in points])
    axes.vlines(rates, *limits, color=FAINT, label="95% interval")
    axes.set(xlim=(-0.05, rates[-1] + 0.05), ylim=(0, 1.02))
    axes.legend(loc="lower right", frameon=False)
    return axes


def _readers(study: ReaderStudy) -> Axes:
    """The readers' curves are averaged at each specificity, so the area under the mean is their mean AUC."""
    axes, rates = _axes("1 - specificity", "Sensitivity", diagonal=(0, 1)), np.linspace(0, 1, 501)
    for name, condition, colour, dashes in (
        ("Unaided", study.unaided, BENIGN, "--"),
        ("Aided", study.aided, MALIGNANT, "-"),
    ):
        curves = [each.roc for each in condition.readers.values()]
        mean = np.mean([np.interp(rates, roc.false_positive_rate, roc.sensitivity) for roc in curves], axis=0)
        axes.plot([0, *rates], [0, *mean], dashes, color=colour, label=f"{name}, {condition.auc.value:.2f}")
    if roc := study.model:
        axes.plot(roc.false_positive_rate, roc.sensitivity, color=INK, linewidth=1, label=f"Model, {roc.auc.value:.2f}")
    axes.legend(loc="lower right", frameon=False)
    return axes


def _sizes(sizes: Sequence[tuple[float, float]]) -> Axes:
    outlines, references = np.array(sizes).T
    axes = _axes("Reference (mm² or mm³)", "Outline", diagonal=(references.min(), references.max()))
    axes.loglog(references, outlines, ".", color=INK, alpha=0.6)
    axes.tick_params(which="minor", labelbottom=False, labelleft=False)
    return axes


def _axes(x_label: str, y_label: str, diagonal: tuple[float, float] | None = None) -> Axes:
    axes = Figure((3.6, 3.4), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    if diagonal:
        axes.plot(diagonal, diagonal, color=FAINT, linewidth=1, linestyle=":")
    return axes


def _svg(axes: Axes, caption: str) -> bytes:
    content, metadata = io.BytesIO(), {"Title": f"BreastCAD: {caption}", "Date": None}
    # Without a fixed salt and with a date, two runs would give different pages.
    with rc_context({"svg.hashsalt": "breastcad"}):
        axes.get_figure(root=True).savefig(content, format="svg", metadata=metadata)  # type: ignore[union-attr]
    return content.getvalue()
