"""How a classifier is to be trained. A model file keeps the recipe that made it."""

from dataclasses import dataclass
from typing import Literal

Selection = Literal["none", "t-test", "wilcoxon", "relieff", "forward"]
ClassifierName = Literal["logistic", "additive", "fisher", "svm", "perceptron"]
ThresholdRule = Literal["balanced", "clear-studies"]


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
    rising: tuple[str, ...] = ()
    falling: tuple[str, ...] = ()
    """Features with which a logistic or additive score may only rise, or only fall."""
    hidden_units: int = 10
    oversample: bool = False
    """Balance the classes by ADASYN."""
    per_view: bool = False
    """Fit CC and MLO apart, beside the classifier for both that an unknown view uses."""
    threshold_rule: ThresholdRule = "balanced"
    """`balanced` weighs sensitivity and specificity alike; `clear-studies` leaves 95% of normal studies unmarked."""
    seed: int = 0
