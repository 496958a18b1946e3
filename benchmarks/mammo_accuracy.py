"""Cross-validates the mammography methods that have no deep network, on the CBIS-DDSM crops under BREASTCAD_DATA.

python benchmarks/mammo_accuracy.py [classic] [paper] [--jobs N] [--cache DIR]
"""

import argparse
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import mammo_alterations as alter
from breastcad.cases import Case
from breastcad.cohort.journal import Journal
from breastcad.cohort.lesions import ScoredLesion, as_arrays, lesions_of, views_of
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.metrics import agreement, performance
from breastcad.cohort.table import FindingTable
from breastcad.cohort.validation import Scheme, Validation, cross_validate_method
from breastcad.cohort.workers import Workers
from breastcad.findings import Finding, Request
from breastcad.image import Image, Study, as_point
from breastcad.io import read_cases, read_study
from breastcad.learning import statistics
from breastcad.learning.fitting import usable
from breastcad.learning.recipe import Recipe
from breastcad.mammo import MODALITY, MammoSettings
from breastcad.model import Card, Model
from breastcad.model.training import fit_model
from breastcad.pipeline.method import Method
from breastcad.scoring import analyse

LARGE_MM = 30
SAMPLED_EVERY = 4
ALTERATIONS = {
    "a second click": alter.off_centre,
    "mirrored": alter.mirrored,
    "grey levels rescaled": alter.rescaled,
    "other, unequal pixels": alter.resampled,
    "processed like digital": alter.processed,
}


@dataclass(frozen=True)
class Trial:
    """One altered mass, scored by the model that did not train on it."""

    score: float
    box_iou: float
    dice: float
    """With the unaltered outline; NaN unless only the click moved."""


def report(label: str, value: object) -> None:
    print(f"  {label:<44}{value:.3f}" if isinstance(value, float) else f"  {label:<44}{value}", flush=True)


def report_auc(label: str, lesions: Sequence[ScoredLesion]) -> None:
    auc = performance(label, lesions).auc
    report(label, f"{auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f})" if auc else "one class only")


def view_of(case: Case) -> alter.View:
    image = read_study(case.source).image
    points = np.vstack([np.reshape(case.truth.box, (2, 2)), case.source.click[:2]])
    return alter.View(image.array[0].astype(np.float32), np.array(image.spacing_mm[:2]), points)


def clicked_off_centre(case: Case) -> Case:
    click = alter.off_centre(view_of(case), np.random.default_rng(case.row)).points[2]
    return replace(case, source=replace(case.source, click=tuple(click.tolist())))


def is_large(case: Case) -> bool:
    return np.diff(np.reshape(case.truth.box, (2, 2)), axis=0).max() * case.source.spacing_mm[0] > LARGE_MM


def report_validation(validation: Validation) -> None:
    predictions = validation.predictions
    views, lesions = views_of(predictions), lesions_of(predictions)
    report("views scored", f"{sum(not np.isnan(view.score) for view in views)} of {len(views)}")
    report("box IoU", agreement(predictions).box_iou)
    large = [prediction for prediction in predictions if is_large(prediction.case)]
    report(f"box IoU of the {len(large)} over {LARGE_MM} mm", agreement(large).box_iou)
    report_auc("AUC per view", views)
    for name in ("CC", "MLO"):
        report_auc(f"AUC of {name} views", [view for view in views if view.first.view == name])
    report_auc("AUC per lesion", lesions)
    for name, items in (("view", views), ("lesion", lesions)):
        report(f"calibration error per {name}", statistics.calibration(*as_arrays(items)).expected_error)


def fold_models(cohort: Cohort[MammoSettings], validation: Validation) -> Iterator[tuple[Model, list[Case]]]:
    """Each fold's model, with the cases that it did not train on."""
    for fold in Scheme().split(cohort):
        tested = [cohort.cases[index] for index in np.flatnonzero(fold.test)]
        method = validation.methods[tested[0].row]
        table = FindingTable.of(MODALITY, cohort.cases, cohort.measure([method])[0], cohort.patients)
        samples = table.samples.take(fold.train[table.case_of_row] & usable(method.recipe, table.samples))
        yield fit_model(MODALITY, method, samples, Card("fold", "a training fold")), tested


def find(view: alter.View, case: Case, model: Model) -> Finding:
    study = Study((Image.from_array(view.pixels, tuple(view.spacing_mm)),), view=case.source.view)
    return analyse(MODALITY, study, Request(clicks=(as_point(view.points[2]),), detail=False), model).findings[0]


def try_altered(alteration: alter.Alteration, model: Model, case: Case) -> Trial:
    view = view_of(case)
    altered = alteration(view, np.random.default_rng([1, case.row]))
    found = find(altered, case, model)
    if not found.score:
        return Trial(np.nan, 0, np.nan)
    dice = np.nan
    if alteration is alter.off_centre:
        dice = statistics.overlap(found.region, find(view, case, model).region).dice
    box = tuple(altered.points[:2].ravel())
    return Trial(found.score.value, statistics.box_iou(statistics.region_box(found.region), box), dice)


def report_alterations(cohort: Cohort[MammoSettings], validation: Validation) -> None:
    folds = list(fold_models(cohort, validation))
    for name, alteration, every in [
        ("re-cropped and padded", alter.recropped, 1),
        *((name, alteration, SAMPLED_EVERY) for name, alteration in ALTERATIONS.items()),
    ]:
        trials: dict[int, Trial] = {}
        for model, tested in folds:
            cases = [case for case in tested if case.row % every == 0]
            results = cohort.workers.mapper(name)(partial(try_altered, alteration, model), cases)
            trials.update(zip((case.row for case in cases), results, strict=True))
        before = [prediction for prediction in validation.predictions if prediction.case.row in trials]
        after = [replace(prediction, score=trials[prediction.case.row].score) for prediction in before]
        moves = np.array([new.score - old.score for old, new in zip(before, after, strict=True)])
        aucs = [performance("", views_of(predictions)).auc.value for predictions in (before, after)]
        print(f" {name}, {len(trials)} views")
        report("score moves by 0.05 at most", float(np.mean(np.abs(moves) <= 0.05)))
        report("median size of the move; mean move", f"{np.nanmedian(np.abs(moves)):.3f}; {np.nanmean(moves):+.3f}")
        report("AUC per view, before and after", f"{aucs[0]:.3f}, {aucs[1]:.3f}")
        if alteration is alter.off_centre:
            report("median Dice", float(np.nanmedian([trial.dice for trial in trials.values()])))
        if alteration is alter.recropped:
            report_auc("AUC per lesion", lesions_of(after))
            report("box IoU", float(np.mean([trial.box_iou for trial in trials.values()])))


def report_method(cohort: Cohort[MammoSettings], method: Method[MammoSettings]) -> None:
    validation = cross_validate_method(cohort, method, Scheme())
    print(f"{method.name}: {validation.description}; clicks up to a quarter radius off centre")
    report_validation(validation)
    size_only = cross_validate_method(cohort, replace(method, recipe=Recipe(("diameter_mm",))), Scheme()).predictions
    report_auc("diameter alone: AUC per view", views_of(size_only))
    report_auc("diameter alone: AUC per lesion", lesions_of(size_only))
    report_alterations(cohort, validation)
    predictions = cross_validate_method(cohort, method, Scheme("leave-site-out", site="scanner")).predictions
    print(" leaving one scanner out")
    report_auc("AUC per view", views_of(predictions))
    report_auc("AUC per lesion", lesions_of(predictions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["classic", "paper"])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="keep the measurements in this folder, and reuse them")
    options = parser.parse_args()
    cases = read_cases(Path(os.environ["BREASTCAD_DATA"]) / "cbis" / "cases.csv")
    with tempfile.TemporaryDirectory() as scratch, Workers(options.jobs) as workers:
        journal = Journal(options.cache or Path(scratch))
        cohort = Cohort(MODALITY, list(map(clicked_off_centre, cases)), journal, workers)
        for name in options.methods:
            report_method(cohort, MODALITY.method(name))


if __name__ == "__main__":
    main()
