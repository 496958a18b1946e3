"""A trained model: everything that turns a finding's features into an explained score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np

from breastcad.errors import InputError
from breastcad.findings import Contribution, GroupRating, Score
from breastcad.image import Array
from breastcad.learning.classifier import Classifier, probability
from breastcad.learning.recipe import ANY_VIEW
from breastcad.method import Method, S

RANGE_DEVIATIONS = 1.645
"""A score's range covers 90% of a normal spread of its log-odds."""


class UnscorableError(InputError):
    """A finding for which any score would be made up."""


@dataclass(frozen=True)
class Card:
    """What a reader should know before trusting a model."""

    name: str
    data: str
    """What it was trained on, as a phrase: "scanned film from CBIS-DDSM"."""
    terms: str = ""
    simulated: bool = False
    patients: int = 0
    findings: int = 0
    malignant: int = 0
    validation: str = ""
    """How `figures` were measured."""
    figures: dict[str, float] = field(default_factory=dict)
    breastcad_version: str = ""

    @property
    def score_name(self) -> str:
        return "shape score (simulated training)" if self.simulated else "score"


@dataclass(frozen=True)
class Spread:
    """The 5th, 25th, 50th, 75th and 95th percentiles of something among the training cases."""

    benign: tuple[float, ...]
    malignant: tuple[float, ...]


@dataclass(frozen=True)
class FeatureRecord:
    version: int
    group: str
    values: Spread


@dataclass(frozen=True, eq=False)
class GroupScale:
    pushes: Array
    """Evenly spaced percentiles, from the 0th to the 100th, of the group's push among the training cases."""
    ratings: Spread


def rate(push: Array | float, percentiles: Array) -> Array:
    """The percentile rank of a push. Where many training cases tie, it is the middle of their ranks."""
    ranks = np.linspace(0, 100, len(percentiles))
    return (np.interp(push, percentiles, ranks) + np.interp(np.negative(push), -percentiles[::-1], ranks[::-1])) / 2


@dataclass(frozen=True, eq=False)
class ViewModel:
    classifier: Classifier
    groups: dict[str, GroupScale]
    halves: tuple[Classifier, ...]
    """The same recipe on random halves of the patients. They vary as a model from a new full sample would."""


@dataclass(frozen=True, eq=False)
class Model(Generic[S]):
    modality: str
    card: Card
    threshold: float
    method: Method[S]
    outliner_version: int
    features: dict[str, FeatureRecord]
    views: dict[str, ViewModel]
    descriptors: dict[str, dict[str, Classifier]]
    """By kind and term, such as "margin" and "spiculated": whether a reader would use that term."""

    def score(
        self, features: Mapping[str, float], view: str | None = None, variants: Sequence[Mapping[str, float]] = ()
    ) -> Score:
        """Score and explain one finding. `variants` are its features under other plausible outlines."""
        if missing := [name for name in self.features if name not in features]:
            raise UnscorableError(f"The model needs {missing[0]}, which cannot be measured for this finding.")
        fitted = self.views.get(view or ANY_VIEW, self.views[ANY_VIEW])
        classifier = fitted.classifier
        values = _table(classifier, [features])
        _require_familiar(classifier, values, [self.features[name].group for name in classifier.features])
        log_odds, pushes = float(classifier.log_odds(values)[0]), classifier.pushes(values)[0]
        contributions = list(map(Contribution, classifier.features, values[0].tolist(), pushes.tolist()))
        margin = RANGE_DEVIATIONS * _deviation(fitted, features, variants)
        low, value, high = probability(log_odds + np.array([-margin, 0, margin])).tolist()
        return Score(
            value=value,
            low=low,
            high=high,
            suspicious=value >= self.threshold,
            baseline=log_odds - float(pushes.sum()),
            groups=tuple(self._rating(group, scale, contributions) for group, scale in fitted.groups.items()),
            descriptors=self._describe(features),
        )

    def _rating(self, group: str, scale: GroupScale, contributions: list[Contribution]) -> GroupRating:
        own = [each for each in contributions if self.features[each.feature].group == group]
        own.sort(key=lambda each: -abs(each.push))
        push = sum(each.push for each in own)
        rating = float(rate(push, scale.pushes))
        return GroupRating(group, push, rating, scale.ratings.benign, scale.ratings.malignant, tuple(own))

    def _describe(self, features: Mapping[str, float]) -> tuple[str, ...]:
        """Of each kind, the likeliest term, if a reader would more likely use it than not."""
        likeliest = {
            kind: max((_log_odds(classifier, features), term) for term, classifier in terms.items())
            for kind, terms in self.descriptors.items()
        }
        return tuple(f"{term} {kind}" for kind, (log_odds, term) in likeliest.items() if log_odds > 0)


AnyModel = Model[Any]


def _table(classifier: Classifier, findings: Sequence[Mapping[str, float]]) -> Array:
    return np.array([[features[name] for name in classifier.features] for features in findings], dtype=float)


def _log_odds(classifier: Classifier, features: Mapping[str, float]) -> float:
    return float(classifier.log_odds(_table(classifier, [features]))[0])


def _require_familiar(classifier: Classifier, values: Array, groups: Sequence[str]) -> None:
    scaling = classifier.scaling
    for column in np.flatnonzero(scaling.is_far_outside(values, groups)[0] | ~np.isfinite(values[0])):
        raise UnscorableError(
            f"This is unlike anything the model has seen: its {classifier.features[column]} is {values[0, column]:.3g},"
            f" against {scaling.lowest[column]:.3g} to {scaling.highest[column]:.3g} in training."
        )


def _deviation(fitted: ViewModel, features: Mapping[str, float], variants: Sequence[Mapping[str, float]]) -> float:
    """The standard deviation of the log-odds over training samples and outlines, taken as independent."""
    by_sample = [_log_odds(half, features) for half in fitted.halves]
    by_outline = fitted.classifier.log_odds(_table(fitted.classifier, [{**features, **v} for v in ({}, *variants)]))
    return float(np.sqrt(sum(np.var(values, ddof=1) for values in (by_sample, by_outline) if len(values) > 1)))
