"""How a classifier is to be trained. A model file keeps the recipe that made it."""

from dataclasses import dataclass, field
from typing import Literal

from breastcad.errors import InputError

Selection = Literal["none", "t-test", "wilcoxon", "relieff", "forward"]
ClassifierName = Literal["logistic", "additive", "fisher", "svm", "perceptron"]
ThresholdRule = Literal["balanced", "clear-studies"]

ANY_VIEW = ""
"""The key of the classifier that is fitted on all views, and scores a view that has none of its own."""

FALLBACK = "fallback"
"""The key of the classifier for a finding that lacks one of the recipe's features."""

THRESHOLD_RULES = {
    "balanced": "the share of malignant findings in training, at which sensitivity and specificity weigh alike",
    "clear-studies": "the score that leaves 95% of normal training studies unmarked, by inner cross-validation",
}


@dataclass(frozen=True)
class Recipe:
    features: tuple[str, ...]
    """The candidates, by name."""
    selection: Selection = "none"
    """`t-test` and `wilcoxon` keep one feature per group; `relieff` keeps eight and tries all their subsets."""
    classifier: ClassifierName = "logistic"
    """`additive` is logistic regression with a bent line, not a straight one, for each feature."""
    penalty: float = 1.0
    """The L2 penalty on the weights of the standardised features; an SVM tunes its own."""
    stiffness: float = 20.0
    """The L2 penalty on each bend of an additive model's lines."""
    rising: tuple[str, ...] = ()
    falling: tuple[str, ...] = ()
    """Features with which a logistic or additive score may only rise, or only fall."""
    hidden_units: int = 10
    oversample: bool = False
    """Balance the classes by ADASYN."""
    per_view: bool = False
    """Fit CC and MLO apart, beside the classifier for both that an unknown view uses."""
    threshold_rule: ThresholdRule = "balanced"
    seed: int = 0
    fallback: tuple[str, ...] = ()
    """The features that score a finding which lacks one of `features`, as for want of a late phase."""
    prior: dict[str, float] = field(default_factory=dict)
    """By feature, the weight that a logistic penalty shrinks towards, in place of 0: 1 for a network's log-odds."""
    least_confidence: float = 0.0
    """What a search finds with less confidence is never suspicious."""

    def __post_init__(self) -> None:
        if not self.features or self.hidden_units < 1:
            raise InputError("A recipe needs at least one feature, and a perceptron at least one hidden unit.")
        if self.oversample and self.classifier == "svm":
            raise InputError("An SVM weighs the classes equally by itself; train it without oversampling.")

    @property
    def columns(self) -> tuple[str, ...]:
        """Every feature that it may use."""
        return tuple(dict.fromkeys((*self.features, *self.fallback)))
