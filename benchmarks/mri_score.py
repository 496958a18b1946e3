"""How well the MRI scores tell benign from malignant lesions, on the data in the folder that BREASTCAD_DATA names.

python benchmarks/mri_score.py [default] [fixed] [clipping] [shapes] [kaiser] [paper]
"""

import csv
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
import mri_choice
from breastcad.cases import Case, Source
from breastcad.cohort.journal import Journal
from breastcad.cohort.lesions import lesions_of
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.metrics import performance
from breastcad.cohort.validation import Scheme, cross_validate_method
from breastcad.cohort.workers import Workers
from breastcad.findings import Finding, Request
from breastcad.image import Array, Mask, Region, Study, as_point
from breastcad.imaging.morphology import large_parts
from breastcad.io import read_cases, read_study
from breastcad.learning import statistics
from breastcad.learning.folds import Fold, cross_validate, k_fold
from breastcad.learning.recipe import Recipe
from breastcad.learning.samples import Samples
from breastcad.model_file import load_model
from breastcad.mri import MODALITY, analyse, choose_phases
from breastcad.mri.kaiser import kaiser_score
from breastcad.mri.phantom import Mass, make_phantom
from breastcad.mri.standard_curves import standard_features
from breastcad.mri.terms import HETEROGENEOUS, IRREGULAR_MARGIN_MM
from breastcad.pipeline.driver import measure_study
from breastcad.scoring import score_finding
from mri_choice import held_out_scores

DATA = Path(os.environ["BREASTCAD_DATA"])
CASES = read_cases(DATA / "mri-series" / "cases.csv")
MALIGNANT = np.array([case.truth.malignant for case in CASES])
PATIENTS = np.array([case.patient for case in CASES])
DEFAULT = MODALITY.method()
FOLDS = [fold for repeat in range(5) for fold in k_fold(PATIENTS, MALIGNANT, 5, repeat=repeat)]


def keeping(*indices: int) -> alter.Alteration:
    def keep(study: Study) -> Study:
        phases, times_s = ([each[index] for index in indices] for each in (study.phases, study.times_s))
        return replace(study, phases=tuple(phases), times_s=tuple(times_s), phase_names=())

    return keep


NINE, THREE, NO_LATE = "nine phases", "0, 120 and 420 s", "no late phase"
UNCLIPPED = "kinetics of unclipped voxels only"
PROTOCOLS: dict[str, alter.Alteration] = {
    NINE: keeping(*range(9)),
    THREE: keeping(0, 2, 7),
    "0, 60 and 480 s": keeping(0, 1, 8),
    "0, 180 and 480 s": keeping(0, 3, 8),
    "five phases, 120 s apart": keeping(0, 2, 4, 6, 8),
    "voxels of 0.64 x 0.76 x 1.5 mm": alter.resampled((0.67, 0.8, 1)),
    "voxels of 1.24 x 1.24 x 2 mm": alter.resampled((1.3, 1.3, 1.33)),
    UNCLIPPED: keeping(*range(9)),
    NO_LATE: keeping(0, 2),
}
RESCANS = [name for name in PROTOCOLS if name not in (NINE, NO_LATE)]
NAMES = (*(feature.name for feature in MODALITY.features), *mri_choice.KINETICS[1:], "log_diameter")


def unclipped(case: Case) -> Mask:
    return sitk.GetArrayFromImage(sitk.ReadImage(case.source.images[0].with_name("clipped.nrrd"))) == 0


def measured(study: Study, request: Request, used: Mask | None = None) -> Finding:
    """With the features of the other candidates. If twenty of its voxels are `used`, they alone give the kinetics."""
    finding = measure_study(MODALITY, study, replace(request, detail=False), DEFAULT).findings[0]
    if finding.problem:
        return finding
    features, region = (
        {**finding.features, "log_diameter": np.log(finding.features["equivalent_diameter_mm"])},
        finding.region,
    )
    if used is not None and (part := Region.from_mask(region.on_grid(study.image) & used)).voxel_count >= 20:
        region = part
    if "ser" in features:
        features |= standard_features(study, choose_phases(study), region) | mri_choice.other_kinetics(study, region)
    return replace(finding, features=features)


@cache
def findings(protocol: str) -> list[Finding]:
    """From a click at each crop's centre."""
    found = []
    for case in CASES:
        study = read_study(case.source)
        changed = PROTOCOLS[protocol](study)
        click = changed.image.to_index(study.image.to_physical(case.source.click))
        request = Request(clicks=(as_point(np.clip(click, 0, np.subtract(changed.image.size, 1))),))
        found.append(measured(changed, request, unclipped(case) if protocol == UNCLIPPED else None))
    return found


def table_of(found: Sequence[Finding], malignant: Mask, patients: Array) -> Samples:
    values = np.array(
        [[np.nan if each.problem else each.features.get(name, np.nan) for name in NAMES] for each in found]
    )
    unguarded = frozenset(feature.name for feature in MODALITY.features if not feature.guarded)
    return Samples(NAMES, NAMES, values, malignant, patients, patients, np.full(len(found), ""), unguarded)


@cache
def samples(protocol: str) -> Samples:
    return table_of(findings(protocol), MALIGNANT, PATIENTS)


@cache
def smooth_persistent() -> Samples:
    """Balls of 6 to 64 mm whose signal rises by 15% after the early phase."""
    found = []
    for radius_mm in (3, 7.5, 15, 32):
        phantom = make_phantom([Mass((0.0, -10.0, 0.0), radius_mm, 140, 175)], field_mm=(2 * radius_mm + 14,) * 3)
        found.append(measured(phantom.study, Request(outlines=(phantom.lesions[0],))))
    return table_of(found, np.zeros(len(found), dtype=bool), np.arange(len(found)))


def chosen_on(rows: Mask) -> Recipe:
    """With the default's fallback, which is no part of the choice."""
    rescanned = [samples(protocol).take(rows) for protocol in RESCANS]
    recipe = mri_choice.choose(samples(NINE).take(rows), rescanned, smooth_persistent())
    return replace(recipe, rising=DEFAULT.recipe.rising, fallback=DEFAULT.recipe.fallback)


def scores_by(recipe_for: Callable[[Mask], Recipe]) -> dict[str, Array]:
    """By protocol, `[repeat, lesion]`, from the recipe for each fold's training patients, fitted on nine phases."""
    tested = [samples(protocol) for protocol in PROTOCOLS]
    scores = cross_validate(lambda fold: held_out_scores(recipe_for(fold.train), samples(NINE), tested, fold), FOLDS)
    return dict(zip(PROTOCOLS, np.moveaxis(scores, -1, 0), strict=True))


def mean_auc(scores: Array) -> float:
    return float(np.mean([roc_auc_score(MALIGNANT, repeat) for repeat in scores]))


def default() -> None:
    """The recipe is chosen and fitted inside each fold of five 5-fold cross-validations."""
    scores, apart = scores_by(chosen_on), ~mri_choice.is_development(len(CASES))
    header("protocol", "AUC", "scores within 0.05", "the same, outside the development patients")
    for name, own in scores.items():
        steady = np.abs(own - scores[NINE]) <= mri_choice.TOLERANCE
        row(name, mean_auc(own), f"{steady.mean():.0%}", f"{steady[:, apart].mean():.0%}")
    print("\nThe first repeat:", statistics.auc(MALIGNANT, scores[NINE][0], PATIENTS))
    final = replace(chosen_on(np.ones(len(CASES), dtype=bool)), least_confidence=DEFAULT.recipe.least_confidence)
    assert final == DEFAULT.recipe, f"The default is not the procedure's choice on all patients, {final}."


def fixed() -> None:
    """Recipes that involve no choice here."""
    recipes = {
        "log diameter and persistent share": Recipe(("log_diameter", "persistent_share")),
        "classic": MODALITY.method("classic").recipe,
        "diameter alone": Recipe(("equivalent_diameter_mm",)),
    }
    header("recipe", "AUC", "least share within 0.05")
    for name, recipe in recipes.items():
        scores = scores_by(lambda _, recipe=recipe: recipe)
        steady = min(np.mean(np.abs(scores[each] - scores[NINE]) <= mri_choice.TOLERANCE) for each in RESCANS)
        row(name, mean_auc(scores[NINE]), f"{steady:.0%}")


def clipping() -> None:
    """The shipped default on the lesions that were hardly clipped, and again with 40% of each made white."""
    moves = []
    for case, finding in zip(CASES, findings(NINE), strict=True):
        study = read_study(case.source)
        lesion = finding.region.on_grid(study.image)
        if finding.problem or unclipped(case)[lesion].mean() < 0.8:
            continue
        white = (
            each.with_array(np.minimum(each.array, np.percentile(each.array[lesion], 60))) for each in study.phases[1:]
        )
        one, other = (
            analyse(each, case.source.click).findings[0].score
            for each in (study, replace(study, phases=(study.image, *white)))
        )
        moves.append(abs(one.value - other.value) if other else 1)
    print(f"{np.count_nonzero(np.array(moves) <= mri_choice.TOLERANCE)} of {len(moves)} scores stay within 0.05.")


def shapes() -> None:
    """The shipped fallback on a second hospital's outlines, each filled evenly, so that only size and margin tell."""
    with (DATA / "mri-shapes" / "lesions.csv").open(encoding="utf-8") as file:
        tumours = list(csv.DictReader(file))
    model, scores, sizes = load_model(MODALITY), [], []
    for tumour in tumours:
        labels = read_study(Source((DATA / "mri-shapes" / tumour["mask"],))).image
        labels = labels.crop(tuple(slice(*map(int, part.split(":"))) for part in reversed(tumour["box_ijk"].split())))
        mask = np.pad(large_parts(labels.array == int(tumour["mask_value"]), 1), 5)
        study = Study((labels.with_array(100 + 200 * mask.astype(np.float32)),))
        score = score_finding(measured(study, Request(outlines=(Region.from_mask(mask),))), model).score
        scores.append(score.value if score else 0)
        sizes.append(mask.sum() * labels.voxel_volume_mm3)
    malignant = np.array([each["label"] == "malignant" for each in tumours])
    for name, values in {"fallback": scores, "volume alone": sizes}.items():
        print(name, statistics.auc(malignant, np.array(values), np.array([each["mask"] for each in tumours])))


def kaiser() -> None:
    """The Kaiser score from the rules' terms; a lesion that has none counts as 1."""
    header("protocol", "AUC, limits as shipped", "AUC, limits chosen inside the folds")
    for protocol in (NINE, THREE):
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


SECTIONS: dict[str, Callable[[], None]] = {
    each.__name__: each for each in (default, fixed, clipping, shapes, kaiser, paper)
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or SECTIONS:
        print(f"\n## {chosen}\n\n{SECTIONS[chosen].__doc__}")
        SECTIONS[chosen]()
