"""An evaluation's plots."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from breastcad.cohort.feature_tables import FeatureTables
from breastcad.cohort.lesions import Lesion, as_arrays
from breastcad.cohort.metrics import Detection
from breastcad.cohort.summary import Summary
from breastcad.report import drawing, palette

INK, FAINT = "#1c2530", "#a9b2bd"
MALIGNANT, BENIGN = palette.to_hex(palette.SUSPICIOUS), palette.to_hex(palette.NOT_SUSPICIOUS)
MOST_FALSE_MARKS = 4


def main_plots(summary: Summary, lesions: Sequence[Lesion], sizes: Sequence[tuple[float, float]]) -> dict[str, str]:
    """Data URIs by caption. `sizes` pairs each outline's size with its reference's."""
    return {caption: _data_uri(axes) for caption, axes in _main_axes(summary, lesions, sizes)}


def spearman_plot(tables: FeatureTables) -> str:
    names = [feature.name for feature in tables.features]
    side = 4 + 0.12 * len(names)
    axes = Figure((side + 1, side), layout="constrained").subplots()
    picture = axes.imshow(tables.spearman, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.set_yticks(range(len(names)), names, fontsize=7)
    axes.figure.colorbar(picture, shrink=0.6)
    return _data_uri(axes)


def _main_axes(
    summary: Summary, lesions: Sequence[Lesion], sizes: Sequence[tuple[float, float]]
) -> Iterator[tuple[str, Axes]]:
    yield "ROC curve", _roc(summary)
    yield "Calibration", _calibration(summary)
    yield "Scores", _scores(lesions)
    if summary.detection:
        yield "Sensitivity against false marks", _froc(summary.detection)
    if sizes:
        yield "Outline size against the reference", _sizes(sizes)


def _roc(summary: Summary) -> Axes:
    axes = _axes("1 - specificity", "Sensitivity", diagonal=(0, 1))
    axes.plot(summary.roc.false_positive_rate, summary.roc.sensitivity, color=INK, label=f"AUC {summary.auc:.3f}")
    if fit := summary.binormal_roc:
        rates = np.linspace(0, 1, 201) ** 2
        axes.plot(rates, fit.sensitivity_at(rates), color=MALIGNANT, linewidth=1, label=f"Binormal, {fit.auc:.3f}")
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


def _scores(lesions: Sequence[Lesion]) -> Axes:
    axes = _axes("Score", "Share of the class")
    malignant, scores, _ = as_arrays(lesions)
    for rows, colour, label in ((~malignant, BENIGN, "Benign"), (malignant, MALIGNANT, "Malignant")):
        counts, edges = np.histogram(scores[rows & ~np.isnan(scores)], 20, (0, 1))
        axes.stairs(counts / rows.sum(), edges, fill=True, alpha=0.55, color=colour, label=label)
    axes.legend(frameon=False)
    return axes


def _froc(detection: Detection) -> Axes:
    axes = _axes("False marks per study", "Sensitivity")
    marks, found = detection.froc.false_marks_per_study, detection.froc.sensitivity
    axes.step([*marks, max(marks[-1], MOST_FALSE_MARKS)], [*found, found[-1]], where="post", color=INK)
    axes.set(xlim=(-0.05, MOST_FALSE_MARKS), ylim=(0, 1.02))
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


def _data_uri(axes: Axes) -> str:
    content = io.BytesIO()
    # Without a fixed salt and with a date, two runs would give different pages.
    with rc_context({"svg.hashsalt": "breastcad"}):
        axes.get_figure(root=True).savefig(content, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return drawing.data_uri(content.getvalue(), "image/svg+xml")
