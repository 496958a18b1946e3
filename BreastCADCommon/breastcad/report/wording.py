"""How scores and measurements are put into words, in reports and panels alike."""

from collections.abc import Mapping

from breastcad.findings import Analysis, Finding, Score
from breastcad.image import Study

SCORE_MEANING = (
    "A score runs from 0 to 1 and says how much a finding resembles the model's malignant training cases."
    " It is neither a patient's chance of cancer nor a BI-RADS category."
)
SHAPE_SCORE_MEANING = (
    "A shape score runs from 0 to 1 and says how much a finding resembles the simulated lesions that the model learned"
    " from. It has not been tested on patients, and says nothing of a patient's chance of cancer."
)
RANGE_MEANING = "Its range is how far it moves with another plausible outline and another training sample."
RATING_MEANING = (
    "A rating is the percentage of training cases to which a group of features contributes less towards malignant."
    " The bars show where the middle 50% and 90% of the benign (above) and malignant (below) training cases are rated."
    " A contribution is in log-odds, and is positive towards malignant."
)

SIDES = {"L": "Left", "R": "Right"}
_ORIGINS = {"click": "Outlined from a click", "outline": "Outline given by the user", "search": "Found by the search"}


def verdict(score: Score | None) -> str:
    if score is None:
        return "No score"
    return "Suspicious" if score.suspicious else "Not suspicious"


def score_text(score: Score) -> str:
    return f"{score.value:.2f} ({score.low:.2f} to {score.high:.2f})"


def contribution_text(log_odds: float) -> str:
    return f"{log_odds:+z.2f}"


def figures_text(figures: Mapping[str, float]) -> str:
    """A model card's figures on one line."""
    return "; ".join(f"{title} {text}" for title, text in figure_texts(figures).items())


def figure_texts(figures: Mapping[str, float]) -> dict[str, str]:
    """A model card's figures by title. `auc_low` and `auc_high` join `auc` as its interval."""
    texts = {}
    for name, value in figures.items():
        if not name.endswith(("_low", "_high")):
            low, high = figures.get(f"{name}_low"), figures.get(f"{name}_high")
            title = capitalised(name.replace("_", " ").replace("auc", "AUC").replace("iou", "IoU"))
            texts[title] = f"{value:.2f}" + ("" if low is None or high is None else f" ({low:.2f} to {high:.2f})")
    return texts


def origin_text(finding: Finding) -> str:
    return _ORIGINS[finding.origin]


def view_text(study: Study) -> str:
    """Such as "Left MLO"; empty if neither the side nor the view is known."""
    return f"{SIDES.get(study.side or '', '')} {study.view or ''}".strip()


def image_text(analysis: Analysis) -> str:
    return f"Visit {analysis.visit}" if analysis.visit else view_text(analysis.study)


def value_text(value: float | str, unit: str = "") -> str:
    """A measurement with its unit: three significant digits, but never fewer than its whole part has."""
    if not isinstance(value, str):
        value = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    unit = unit.replace("mm2", "mm²").replace("mm3", "mm³").replace("1/", "per ")
    return f"{value}{'' if unit == '%' else ' '}{unit}".strip()


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]
