"""The ways from a click to a score: ours, the paper's, and the alternatives that the paper compares."""

from dataclasses import replace

from breastcad.learning.recipe import Recipe
from breastcad.mammo.features import visual
from breastcad.mammo.masses import CLASSIC_FEATURES
from breastcad.mammo.settings import MammoSettings
from breastcad.pipeline.method import Method

_CLASSIC_NAMES = tuple(feature.name for feature in CLASSIC_FEATURES)
_BENIGN_SIGNS = ("margin_sharpness", "halo", "long_axis", "clear_surroundings", "parallel_lines")
"""These may only lower a score, and the others only raise it, so that no explanation runs against good sense."""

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
DEFAULT = replace(CLASSIC, name="default")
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
