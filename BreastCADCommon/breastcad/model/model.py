"""A trained model: everything that turns a finding's features into an explained score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
from msgspec import Struct
from scipy.special import expit

from breastcad.errors import InputError
from breastcad.findings import Contribution, GroupRating, Score
from breastcad.image import Array
from breastcad.learning.classifier import Classifier, classifier_key
from breastcad.learning.recipe import ANY_VIEW, FALLBACK
from breastcad.model.card import Card
from breastcad.pipeline.method import Method, S

RANGE_DEVIATIONS = 1.645
"""A score's range covers 90% of a normal spread of its log-odds."""


class UnscorableError(InputError):
    """A finding for which any score would be made up."""


@dataclass(frozen=True)
class Spread:
    """The 5th, 25th, 50th, 75th and 95th percentiles of something among the training cases."""

    benign: tuple[float, ...]
    malignant: tuple[float, ...]


@dataclass(frozen=True)
class FeatureRecord:
    group: str
    values: Spread


class GroupScale(Struct, frozen=True, eq=False, rename={"percentiles": "pushes"}):
    percentiles: Array
    """Evenly spaced, from the 0th to the 100th, of the group's contribution among the training cases."""
    ratings: Spread


def rate(contribution: Array | float, percentiles: Array) -> Array:
    """The percentile rank of a contribution. Where many training cases tie, it is the middle of their ranks."""
    ranks = np.linspace(0, 100, len(percentiles))
    return (
        np.interp(contribution, percentiles, ranks)
        + np.interp(np.negative(contribution), -percentiles[::-1], ranks[::-1])
    ) / 2


class ViewModel(Struct, frozen=True, eq=False, rename={"replicates": "halves"}):
    classifier: Classifier
    groups: dict[str, GroupScale]
    replicates: tuple[Classifier, ...]
    """The same recipe, each on a random half of the patients. They vary as a model from a new full sample would."""


@dataclass(frozen=True, eq=False)
class Model(Generic[S]):
    modality: str
    card: Card
    threshold: float
    method: Method[S]
    features: dict[str, FeatureRecord]
    views: dict[str, ViewModel]
    descriptors: dict[str, dict[str, Classifier]]
    """By kind and term, such as "margin" and "spiculated": whether a reader would use that term."""
    training_images: tuple[str, ...] = ()
    """The `Image.digest` of each."""

    @property
    def classifiers(self) -> dict[str, Classifier]:
        return {key: fitted.classifier for key, fitted in self.views.items()}

    def score(
        self,
        features: Mapping[str, float],
        view: str | None = None,
        variants: Sequence[Mapping[str, float]] = (),
        confidence: float = 1.0,
    ) -> Score:
        """Score and explain one finding. `variants` are its features under other plausible outlines."""
        key = classifier_key(self.classifiers, view, features)
        fitted = self.views[key]
        classifier = fitted.classifier
        values = _table(classifier, [features])
        _require_familiar(classifier, values)
        log_odds, parts = float(classifier.log_odds(values)[0]), classifier.contributions(values)[0]
        contributions = list(map(Contribution, classifier.features, values[0].tolist(), parts.tolist()))
        margin = RANGE_DEVIATIONS * _deviation(fitted, features, variants)
        low, value, high = expit(log_odds + np.array([-margin, 0, margin])).tolist()
        return Score(
            value=value,
            low=low,
            high=high,
            suspicious=value >= self.threshold and confidence >= self.method.recipe.least_confidence,
            baseline=log_odds - float(parts.sum()),
            groups=tuple(self._rating(group, scale, contributions) for group, scale in fitted.groups.items()),
            descriptors=self._describe(features),
            note=self._fallback_note(features) if key == FALLBACK else "",
        )

    def _fallback_note(self, features: Mapping[str, float]) -> str:
        lacking = {self.features[name].group for name in self.classifiers[ANY_VIEW].features if name not in features}
        used = ", ".join(self.views[FALLBACK].groups)
        return f"With no {' or '.join(sorted(lacking))} to go by, the score falls back on morphology: {used}."

    def _rating(self, group: str, scale: GroupScale, contributions: list[Contribution]) -> GroupRating:
        own = [each for each in contributions if self.features[each.feature].group == group]
        own.sort(key=lambda each: -abs(each.push))
        total = sum(each.push for each in own)
        rating = float(rate(total, scale.percentiles))
        return GroupRating(group, total, rating, scale.ratings.benign, scale.ratings.malignant, tuple(own))

    def _describe(self, features: Mapping[str, float]) -> tuple[str, ...]:
        """Of each kind, the likeliest term, if a reader would more likely use it than not."""
        likeliest = {
            kind: max((_log_odds(classifier, features), term) for term, classifier in terms.items())
            for kind, terms in self.descriptors.items()
        }
        return tuple(f"{term} {kind}" for kind, (log_odds, term) in likeliest.items() if log_odds > 0)


AnyModel = Model[Any]


def _table(classifier: Classifier, findings: Sequence[Mapping[str, float]]) -> Array:
    return np.array(
        [[features.get(name, np.nan) for name in classifier.features] for features in findings], dtype=float
    )


def _log_odds(classifier: Classifier, features: Mapping[str, float]) -> float:
    return float(classifier.log_odds(_table(classifier, [features]))[0])


def _require_familiar(classifier: Classifier, values: Array) -> None:
    scaling = classifier.scaling
    for column in np.flatnonzero(np.isnan(values[0])):
        name = classifier.features[column]
        raise UnscorableError(f"The model needs {name}, which cannot be measured for this finding.")
    for column in np.flatnonzero(classifier.refuses(values)[0]):
        raise UnscorableError(
            f"This is unlike anything the model has seen: its {classifier.features[column]} is {values[0, column]:.3g},"
            f" against {scaling.lowest[column]:.3g} to {scaling.highest[column]:.3g} in training."
        )


def _deviation(fitted: ViewModel, features: Mapping[str, float], variants: Sequence[Mapping[str, float]]) -> float:
    """The standard deviation of the log-odds over training samples and outlines, taken as independent."""
    by_sample = [odds for each in fitted.replicates if np.isfinite(odds := _log_odds(each, features))]
    by_outline = fitted.classifier.log_odds(_table(fitted.classifier, [{**features, **v} for v in ({}, *variants)]))
    return float(np.sqrt(sum(np.var(values, ddof=1) for values in (by_sample, by_outline) if len(values) > 1)))
