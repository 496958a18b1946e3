"""The ways from a click to a score: ours, the paper's, and the alternatives that the paper compares."""

from dataclasses import replace

from breastcad.learning.recipe import Recipe
from breastcad.mammo.detection import LEAST_SUSPICIOUS_CONFIDENCE
from breastcad.mammo.features import appearance, body, visual
from breastcad.mammo.inference import SHIPPED_NETWORKS
from breastcad.mammo.masses import CLASSIC_FEATURES
from breastcad.mammo.settings import MammoSettings
from breastcad.pipeline.method import Method

_WEIGHTS = appearance.TERM_LOG_ODDS | {body.DIAMETER.name: 0.02, appearance.REMAINDER.name: 1.0}
"""With these the score is the network's own log-odds, and a little more for size."""
_CLASSIC_NAMES = tuple(feature.name for feature in CLASSIC_FEATURES)
_BENIGN_SIGNS = ("margin_sharpness", "halo", "long_axis", "clear_surroundings", "parallel_lines")
"""These may only lower a score, and the others only raise it, so that no explanation runs against good sense."""

DEFAULT = Method(
    "default",
    "Networks find, outline and describe each mass. The score sums its BI-RADS terms, its size and one remainder.",
    MammoSettings(outliner="network"),
    Recipe(
        tuple(_WEIGHTS),
        penalty=30.0,
        rising=tuple(name for name, weight in _WEIGHTS.items() if weight > 0),
        falling=tuple(name for name, weight in _WEIGHTS.items() if weight < 0),
        prior=_WEIGHTS,
        least_confidence=LEAST_SUSPICIOUS_CONFIDENCE,
    ),
    networks=SHIPPED_NETWORKS,
)
CLASSIC = Method(
    "classic",
    "A learned polar outline, and a logistic score of spiculation, margin, shape, size, contrast and homogeneity.",
    MammoSettings(),
    Recipe(
        _CLASSIC_NAMES,
        penalty=10.0,
        rising=tuple(name for name in _CLASSIC_NAMES if name not in _BENIGN_SIGNS),
        falling=_BENIGN_SIGNS,
    ),
)
PAPER = Method(
    "paper",
    "Region growing, the best of fourteen features in each of five groups by t-test, and a logistic model per view.",
    MammoSettings(outliner="region-growing"),
    Recipe(tuple(feature.name for feature in visual.FEATURES), selection="t-test", per_view=True),
)
COMPARISONS = {
    "Feature selection": (
        Method("t-test", "One feature per group, by t-test.", PAPER.settings, PAPER.recipe),
        Method(
            "wilcoxon",
            "One feature per group, by Wilcoxon's rank-sum test.",
            PAPER.settings,
            replace(PAPER.recipe, selection="wilcoxon"),
        ),
        Method("all-fourteen", "All fourteen features.", PAPER.settings, replace(PAPER.recipe, selection="none")),
    )
}
