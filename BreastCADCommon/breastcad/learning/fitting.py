"""Following a recipe: scale, select, oversample, fit, and set the threshold, all from the given samples alone."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from breastcad.errors import InputError
from breastcad.image import Array, Mask
from breastcad.learning.classifier import Classifier, Scaling, classifier_key
from breastcad.learning.decisions import Decision
from breastcad.learning.folds import Fold, cross_validate, k_fold
from breastcad.learning.inner import Fitter, inner_folds
from breastcad.learning.linear import fit_additive, fit_fisher, fit_logistic
from breastcad.learning.oversampling import adasyn
from breastcad.learning.perceptron import fit_perceptron
from breastcad.learning.recipe import ANY_VIEW, FALLBACK, Recipe
from breastcad.learning.samples import Samples
from breastcad.learning.selection import best_per_group, best_relieff_subset, forward_selection
from breastcad.learning.svm import fit_plain_svm, fit_svm

FEWEST_PATIENTS_PER_CLASS = 2
FEWEST_PER_CLASS_FOR_A_VIEW = 10
VALIDATION_PARTS = 6
"""A perceptron stops early on one part in six: the paper's 15 cases to 70."""
CLEAR_STUDIES = 0.95


def fit_classifier(recipe: Recipe, samples: Samples) -> Classifier:
    if samples.rarer_class_patients < FEWEST_PATIENTS_PER_CLASS:
        raise InputError("A training fold has fewer than two benign or two malignant patients; add cases of both.")
    samples = samples.select(recipe.features)
    standard = replace(samples, values=Scaling.of(samples.values)(samples.values))
    chosen = _select(recipe, standard)
    scaling = Scaling.of(samples.select(chosen).values)
    prior = np.array([recipe.prior.get(name, 0) for name in chosen]) * scaling.deviation
    unguarded = tuple(name for name in chosen if name in samples.unguarded)
    return Classifier(chosen, scaling, _fit(recipe, standard.select(chosen), prior), unguarded)


def usable(recipe: Recipe, samples: Samples) -> Mask:
    """The rows that have all of the recipe's features, or all of its fallback's."""
    complete = samples.select(recipe.features).complete
    return complete | samples.select(recipe.fallback).complete if recipe.fallback else complete


def training_sets(recipe: Recipe, samples: Samples) -> dict[str, tuple[Recipe, Samples]]:
    """The recipe and the rows behind each classifier. A view with few cases has none of its own."""
    complete = samples.take(samples.select(recipe.features).complete)
    views = sorted(set(complete.views.tolist()) - {ANY_VIEW}) if recipe.per_view else []
    apart = {view: complete.take(complete.views == view) for view in views}
    sets = {ANY_VIEW: (recipe, complete)} | {
        view: (recipe, part) for view, part in apart.items() if part.rarer_class_patients >= FEWEST_PER_CLASS_FOR_A_VIEW
    }
    if not recipe.fallback:
        return sets
    fallback = replace(recipe, features=recipe.fallback), samples.take(samples.select(recipe.fallback).complete)
    # A site whose studies mostly lack the other features learns from the fallback's alone.
    if complete.rarer_class_patients < max(fallback[1].rarer_class_patients / 2, FEWEST_PATIENTS_PER_CLASS):
        return {ANY_VIEW: fallback}
    return sets | {FALLBACK: fallback}


def fit_views(recipe: Recipe, samples: Samples) -> dict[str, Classifier]:
    return {key: fit_classifier(*training) for key, training in training_sets(recipe, samples).items()}


def predict(classifiers: dict[str, Classifier], samples: Samples) -> Array:
    """Each sample's score; NaN for one that a saved model would refuse to score."""
    scores = np.full(len(samples.values), np.nan)
    names = np.array(samples.names)
    measured = (set(names[np.isfinite(row)].tolist()) for row in samples.values)
    keys = np.array([classifier_key(classifiers, *row) for row in zip(samples.views.tolist(), measured, strict=True)])
    for key, classifier in classifiers.items():
        if (rows := keys == key).any():
            values = samples.select(classifier.features).values[rows]
            scores[rows] = np.where(classifier.refuses(values).any(axis=1), np.nan, expit(classifier.log_odds(values)))
    return scores


def fit_threshold(recipe: Recipe, samples: Samples, classifiers: dict[str, Classifier]) -> float:
    """The score from which a finding counts as suspicious."""
    samples = samples.take(usable(recipe, samples))
    # A calibrated score gives the highest sum of sensitivity and specificity at the prevalence that it was trained on.
    balanced = 0.5 if recipe.oversample else float(samples.malignant.mean())
    if recipe.threshold_rule == "balanced" or samples.rarer_class_patients <= FEWEST_PATIENTS_PER_CLASS:
        return balanced
    chosen = replace(recipe, features=classifiers[ANY_VIEW].features, selection="none")

    def held_out(fold: Fold) -> Array:
        return predict(fit_views(chosen, samples.take(fold.train)), samples.take(fold.test))

    scores = np.nan_to_num(cross_validate(held_out, inner_folds(samples, recipe.seed))[0])
    in_normal_study = ~np.isin(samples.studies, samples.studies[samples.malignant])
    normal = in_normal_study if in_normal_study.any() else ~samples.malignant
    worst = [scores[normal & (samples.studies == study)].max() for study in np.unique(samples.studies[normal])]
    return max(balanced, float(np.quantile(worst, CLEAR_STUDIES)))


def _select(recipe: Recipe, samples: Samples) -> tuple[str, ...]:
    # Searches try hundreds of subsets, so a quick relative of the final classifier judges them.
    judge: Fitter = fit_plain_svm if recipe.classifier == "svm" else fit_fisher
    match recipe.selection:
        case "none":
            return samples.names
        case "t-test" | "wilcoxon":
            return best_per_group(samples, recipe.selection)
        case "relieff":
            return best_relieff_subset(samples, judge, recipe.seed)
        case "forward":
            return forward_selection(samples, judge, recipe.seed)


def _fit(recipe: Recipe, samples: Samples, prior: Array) -> Decision:
    signs = np.array([(name in recipe.rising) - (name in recipe.falling) for name in samples.names])
    balanced = partial(_balanced, recipe)
    match recipe.classifier:
        case "logistic":
            return fit_logistic(*balanced(samples), recipe.penalty, signs, prior)
        case "additive":
            return fit_additive(*balanced(samples), recipe.penalty, recipe.stiffness, signs)
        case "fisher":
            return fit_fisher(*balanced(samples))
        case "svm":
            return fit_svm(samples, recipe.seed)
        case "perceptron":
            split = k_fold(samples.patients, samples.malignant, VALIDATION_PARTS, recipe.seed)[0]
            training, validation = samples.take(split.train), samples.take(split.test)
            return fit_perceptron(balanced(training), balanced(validation), recipe.hidden_units, recipe.seed)


def _balanced(recipe: Recipe, samples: Samples) -> tuple[Array, Mask]:
    if recipe.oversample:
        return adasyn(samples.values, samples.malignant, recipe.seed)
    return samples.values, samples.malignant
