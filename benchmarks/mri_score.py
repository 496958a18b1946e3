"""How well the MRI scores tell benign from malignant lesions, on the data in the folder that BREASTCAD_DATA names.

python benchmarks/mri_score.py [recipes] [protocols] [kaiser] [paper]
"""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from sklearn.metrics import roc_auc_score

import mri_alterations as alter
from breastcad.cohort.journal import Journal
from breastcad.cohort.lesions import lesions_of
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.metrics import performance
from breastcad.cohort.validation import Scheme, cross_validate_method
from breastcad.cohort.workers import Workers
from breastcad.findings import Finding, Request
from breastcad.image import Array, Region, Study, as_point
from breastcad.io import read_cases, read_study
from breastcad.learning import statistics
from breastcad.learning.fitting import fit_views, predict, usable
from breastcad.learning.folds import Fold, cross_validate, k_fold
from breastcad.learning.recipe import Recipe
from breastcad.learning.samples import Samples
from breastcad.mri import MODALITY, choose_phases
from breastcad.mri.interior import Interior
from breastcad.mri.kaiser import kaiser_score
from breastcad.mri.standard_curves import standard_features
from breastcad.mri.terms import HETEROGENEOUS, IRREGULAR_MARGIN_MM
from breastcad.pipeline.driver import measure_study

CASES = read_cases(Path(os.environ["BREASTCAD_DATA"]) / "mri-series" / "cases.csv")
MALIGNANT = np.array([case.truth.malignant for case in CASES])
PATIENTS = np.array([case.patient for case in CASES])
DEFAULT = MODALITY.method()
FOLDS = [fold for repeat in range(5) for fold in k_fold(PATIENTS, MALIGNANT, 5, repeat=repeat)]


def keeping(*indices: int) -> alter.Alteration:
    def keep(study: Study) -> Study:
        phases, times_s = ([each[index] for index in indices] for each in (study.phases, study.times_s))
        return replace(study, phases=tuple(phases), times_s=tuple(times_s), phase_names=())

    return keep


PROTOCOLS: dict[str, alter.Alteration] = {
    "nine phases": lambda study: study,
    "0, 120 and 420 s": keeping(0, 2, 7),
    "0, 60 and 480 s": keeping(0, 1, 8),
    "0, 180 and 480 s": keeping(0, 3, 8),
    "no late phase": keeping(0, 2),
    "voxels of 0.64 x 0.76 x 1.5 mm": alter.resampled((0.67, 0.8, 1)),
    "voxels of 1.24 x 1.24 x 2 mm": alter.resampled((1.3, 1.3, 1.33)),
}


@cache
def findings(protocol: str = "nine phases") -> list[Finding]:
    """From a click at each crop's centre."""
    found = []
    for case in CASES:
        study = read_study(case.source)
        changed = PROTOCOLS[protocol](study)
        click = changed.image.to_index(study.image.to_physical(case.source.click))
        request = Request(clicks=(as_point(np.clip(click, 0, np.subtract(changed.image.size, 1))),), detail=False)
        found += measure_study(MODALITY, changed, request, DEFAULT).findings
    return found


def samples(protocol: str = "nine phases") -> Samples:
    names, groups = zip(*((feature.name, feature.group) for feature in MODALITY.features), strict=True)
    values = [[np.nan if each.problem else each.features.get(n, np.nan) for n in names] for each in findings(protocol)]
    unguarded = frozenset(feature.name for feature in MODALITY.features if not feature.guarded)
    return Samples(names, groups, np.array(values), MALIGNANT, PATIENTS, PATIENTS, np.full(len(CASES), ""), unguarded)


def unclipped_samples() -> Samples:
    """With the delayed phase taken from the voxels that were never white, in the lesions that have twenty."""
    table, name = samples(), "standard_persistent_share"
    for values, case, finding in zip(table.values, CASES, findings(), strict=True):
        study = read_study(case.source)
        clipped = sitk.GetArrayFromImage(sitk.ReadImage(case.source.images[0].with_name("clipped.nrrd")))
        region = Region.from_mask(finding.region.on_grid(study.image) & (clipped == 0))
        if region.voxel_count >= 20:
            features = standard_features(study, choose_phases(study), Interior(region, study.image))
            values[table.names.index(name)] = features[name]
    return table


def scores_of(recipe: Recipe, training: Samples, tested: Samples, fold: Fold) -> Array:
    """A lesion with no score counts as 0, so that none is left out."""
    fitted = fit_views(recipe, training.take(fold.train & usable(recipe, training)))
    return np.nan_to_num(predict(fitted, tested.take(fold.test)))


def mean_auc(scores: Array) -> float:
    return float(np.mean([roc_auc_score(MALIGNANT, repeat) for repeat in scores]))


def candidates() -> list[Recipe]:
    """Each kind of choice that lies behind the default: of size, kinetics, further signs and the classifier's form."""
    signs = ((), ("margin_roughness_mm",), DEFAULT.recipe.fallback[1:], ("mean_solidity",), ("surroundings_ratio",))
    falling = ("standard_persistent_share", "delayed_change_percent", "persistent_share")
    return [
        replace(
            DEFAULT.recipe,
            features=(size, kinetics, *others),
            classifier=classifier,
            rising=(size, "washout_share", *DEFAULT.recipe.fallback),
            falling=(*falling, "mean_solidity", "surroundings_ratio"),
            fallback=(),
        )
        for size, kinetics, others, classifier in product(
            ("equivalent_diameter_mm", "capped_diameter_mm"),
            (*falling, "washout_share"),
            signs,
            ("logistic", "additive"),
        )
    ]


def chosen_within(table: Samples, fold: Fold) -> Array:
    inner = table.take(fold.train)
    folds = k_fold(inner.patients, inner.malignant, 5)

    def merit(recipe: Recipe) -> float:
        return roc_auc_score(inner.malignant, cross_validate(partial(scores_of, recipe, inner, inner), folds)[0])

    return scores_of(max(candidates(), key=merit), table, table, fold)


def recipes() -> None:
    """The mean AUC of five 5-fold cross-validations."""
    table = samples()
    named = {
        "default": DEFAULT.recipe,
        "classic": MODALITY.method("classic").recipe,
        "diameter alone": Recipe(("equivalent_diameter_mm",)),
    }
    header("recipe", "AUC", "standard error")
    scorers = {name: partial(scores_of, recipe, table, table) for name, recipe in named.items()}
    scorers[f"the best of {len(candidates())}, chosen inside each fold"] = partial(chosen_within, table)
    for name, scorer in scorers.items():
        scores = cross_validate(scorer, FOLDS)
        row(name, mean_auc(scores), statistics.auc(MALIGNANT, scores[0], PATIENTS).standard_error)


def protocols() -> None:
    """The default, trained on nine phases, on held-out lesions as other protocols would show them."""
    header("protocol", "AUC", "scores within 0.05")
    trained = partial(scores_of, DEFAULT.recipe, samples())
    scores = {name: cross_validate(partial(trained, samples(name)), FOLDS) for name in PROTOCOLS}
    scores["kinetics of unclipped voxels only"] = cross_validate(partial(trained, unclipped_samples()), FOLDS)
    for name, own in scores.items():
        row(name, mean_auc(own), f"{np.mean(np.abs(own - scores['nine phases']) <= 0.05):.0%}")


def kaiser() -> None:
    """The Kaiser score from the rules' terms; a lesion that has none counts as 1."""
    header("protocol", "AUC, limits as shipped", "AUC, limits chosen inside the folds")
    for protocol in list(PROTOCOLS)[:2]:
        shipped = kaiser_scores(findings(protocol), IRREGULAR_MARGIN_MM, HETEROGENEOUS)
        tried = [kaiser_scores(findings(protocol), *each) for each in product((0.25, 0.35, 0.45), (0.06, 0.08, 0.1))]
        row(protocol, mean_auc(shipped[None]), mean_auc(cross_validate(partial(best_in_training, tried), FOLDS)))


def kaiser_scores(found: Sequence[Finding], roughness_mm: float, heterogeneity: float) -> Array:
    scores = []
    for finding in found:
        terms, features = dict(finding.measurements), finding.features
        if terms.get("mass_margin") in ("circumscribed", "irregular"):
            terms["mass_margin"] = "irregular" if features["margin_roughness_mm"] >= roughness_mm else "circumscribed"
        if terms.get("internal_enhancement") in ("homogeneous", "heterogeneous"):
            is_uneven = features["heterogeneity"] >= heterogeneity
            terms["internal_enhancement"] = "heterogeneous" if is_uneven else "homogeneous"
        scores.append((kaiser_score(terms) or (1,))[0])
    return np.array(scores)


def best_in_training(tried: Sequence[Array], fold: Fold) -> Array:
    return max(tried, key=lambda scores: roc_auc_score(MALIGNANT[fold.train], scores[fold.train]))[fold.test]


def paper() -> None:
    """The paper's comparison by 5-fold cross-validation, with all selection and tuning inside the folds."""
    header("method", "AUC", "accuracy", "sensitivity", "specificity")
    with tempfile.TemporaryDirectory() as folder:
        cohort = Cohort(MODALITY, CASES, Journal(Path(folder)), Workers())
        for method in (method for group in MODALITY.comparisons.values() for method in group):
            result = performance("", lesions_of(cross_validate_method(cohort, method, Scheme()).predictions))
            rates = result.auc, result.confusion.accuracy, result.confusion.sensitivity, result.confusion.specificity
            row(method.name, *(rate.value for rate in rates))


def header(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|{' --- |' * len(titles)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in cells)} |", flush=True)


SECTIONS: dict[str, Callable[[], None]] = {each.__name__: each for each in (recipes, protocols, kaiser, paper)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or SECTIONS:
        print(f"\n## {chosen}\n\n{SECTIONS[chosen].__doc__}")
        SECTIONS[chosen]()
