"""The accuracy figures of docs/reference/mri.md, on the real data in the folder that BREASTCAD_DATA names.

python benchmarks/mri_accuracy.py [methods] [default] [shapes] [detection] [inserted] [crops] [breast]
"""

import csv
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from scipy import ndimage

import mri_alterations as alter
from breastcad.cases import Source
from breastcad.cohort.journal import Journal
from breastcad.cohort.lesions import as_arrays, lesions_of
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.metrics import performance
from breastcad.cohort.validation import Scheme, cross_validate_method
from breastcad.cohort.workers import Workers
from breastcad.findings import Analysis, Request
from breastcad.image import Array, Image, Point, Region, Study, as_point
from breastcad.imaging.orientation import Reorientation
from breastcad.io import read_cases, read_study
from breastcad.learning import statistics
from breastcad.learning.recipe import Recipe
from breastcad.mri import MODALITY, MriSettings, analyse
from breastcad.mri.body import find_body
from breastcad.mri.breast import find_breast
from breastcad.mri.declarations import MASS_FEATURES, PAPER_FEATURES
from breastcad.pipeline.driver import measure_study
from breastcad.pipeline.method import Method

DATA = Path(os.environ["BREASTCAD_DATA"])
DEFAULT = MODALITY.method()
SEEDS = range(5)
SCRATCH = tempfile.TemporaryDirectory()

CROP_ALTERATIONS = {
    "axes swapped and flipped": alter.turned((2, 0, 1), (0, 2)),
    "grey levels x 13.7": alter.scaled(13.7),
    "a pixel trimmed off each side": alter.trimmed,
    "padded to one size": alter.padded,
    "pixels of 0.63 x 0.76 mm": alter.resampled((0.67, 0.8, 1)),
}
STUDY_ALTERATIONS = {
    "as scanned": lambda study: study,
    "axes swapped and flipped": alter.turned((2, 0, 1), (0, 2)),
    "the same, with no orientation": alter.turned((2, 0, 1), (0, 2), oriented=False),
    "noise of 4%": alter.noisy(0.04),
    "noise of 8%": alter.noisy(0.08),
    "darker fat": alter.darker_fat,
    "coil 2x brighter to the left": alter.biased((1, 0, 0), 2),
    "coil 2x brighter to the right": alter.biased((-1, 0, 0), 2),
    "coil 3x dimmer to the back": alter.biased((0, -1, 0), 3),
    "voxels 1.5x as large": alter.resampled((1.5, 1.5, 1.5)),
    "voxels 0.8 x 0.8 x 0.6 as large": alter.resampled((0.8, 0.8, 0.6)),
    "grid rolled by 12 degrees": alter.resampled(roll_degrees=12),
}


def table(*header: str) -> None:
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in cells)} |", flush=True)


def interval(estimate: statistics.Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.2f} to {estimate.high:.2f})"


def moved(point: Point, old: Image, new: Image) -> Point:
    return as_point(np.clip(new.to_index(old.to_physical(point)), 0, np.subtract(new.size, 1)))


def measure_altered(name: str, study: Study, request: Request, settings: MriSettings) -> Analysis:
    changed = CROP_ALTERATIONS[name](study)
    clicks = tuple(moved(click, study.image, changed.image) for click in request.clicks)
    return measure_study(MODALITY, changed, replace(request, clicks=clicks), replace(DEFAULT, settings=settings))


@cache
def lesion_cohort(alteration: str = "") -> Cohort[MriSettings]:
    modality = replace(MODALITY, measure=partial(measure_altered, alteration)) if alteration else MODALITY
    journal = Journal(Path(tempfile.mkdtemp(dir=SCRATCH.name)))
    return Cohort(modality, read_cases(DATA / "mri-lesions" / "cases.csv"), journal, Workers())


def out_of_fold(method: Method[MriSettings], seed: int = 0, alteration: str = "") -> tuple[Array, Array, Array]:
    return as_arrays(lesions_of(cross_validate_method(lesion_cohort(alteration), method, Scheme(seed=seed)).outcomes))


def mean_auc(method: Method[MriSettings], alteration: str = "") -> float:
    return float(np.mean([statistics.auc(*out_of_fold(method, seed, alteration)).value for seed in SEEDS]))


def methods() -> None:
    """Every method and the paper's comparison, with all selection and tuning inside the folds."""
    table("method", "AUC (95% interval)", "accuracy", "sensitivity", "specificity")
    for method in (DEFAULT, *(method for group in MODALITY.comparisons.values() for method in group)):
        result = performance("", lesions_of(cross_validate_method(lesion_cohort(), method, Scheme()).outcomes))
        rates = (result.confusion.accuracy, result.confusion.sensitivity, result.confusion.specificity)
        row(method.name, interval(result.auc), *(rate.value for rate in rates))


def default() -> None:
    """The default against simpler and richer recipes, its calibration, and its scores for altered crops."""
    every = tuple(feature.name for feature in (*MASS_FEATURES, *PAPER_FEATURES))
    recipes = {
        "default": DEFAULT.recipe,
        "equivalent diameter alone": Recipe(("equivalent_diameter_mm",)),
        "area alone": Recipe(("area_mm2",)),
        "all 27 features, logistic": Recipe(every, penalty=20),
        "all 27, forward selection": Recipe(every, selection="forward"),
        "the default's four, additive": replace(DEFAULT.recipe, classifier="additive"),
    }
    table("recipe", f"mean AUC of {len(SEEDS)} splits")
    for name, recipe in recipes.items():
        row(name, mean_auc(replace(DEFAULT, recipe=recipe)))
    cohort = lesion_cohort()
    studies = [read_study(case.source) for case in cohort.cases]
    row("the crop's own volume", statistics.auc(cohort.malignant, [study.image.array.size for study in studies]).value)

    malignant, scores, patients = out_of_fold(DEFAULT)
    size = replace(DEFAULT, recipe=recipes["equivalent diameter alone"])
    gain = statistics.compare_aucs(malignant, scores, out_of_fold(size)[1], patients)
    print(f"\nGain over size: {interval(gain.difference)}, p = {gain.p_value:.2f}")
    print("Calibration slope:", interval(statistics.calibration(malignant, scores, patients).slope))

    table("crops", "AUC", "size alone", "shipped score moves by 0.05 or less", "median move")
    plain = [
        analyse(study, case.source.click).findings[0].score for study, case in zip(studies, cohort.cases, strict=True)
    ]
    for name, alteration in CROP_ALTERATIONS.items():
        moves = []
        for study, case, before in zip(studies, cohort.cases, plain, strict=True):
            changed = alteration(study)
            after = analyse(changed, moved(as_point(case.source.click), study.image, changed.image)).findings[0].score
            moves.append(abs(after.value - before.value) if before and after else 1.0)
        steady = f"{np.mean(np.array(moves) <= 0.05):.0%}"
        row(name, mean_auc(DEFAULT, name), mean_auc(size, name), steady, float(np.median(moves)))


def shapes() -> None:
    """Whether the shape features tell tumours apart at a second hospital, from its masks alone."""
    malignant, features = [], []
    with (DATA / "mri-shapes" / "lesions.csv").open(encoding="utf-8") as file:
        for lesion in csv.DictReader(file):
            box = tuple(slice(*map(int, part.split(":"))) for part in reversed(lesion["box_ijk"].split()))
            labels = label_map(lesion["mask"])
            parts = ndimage.label(labels.array[box] == int(lesion["mask_value"]), np.ones((3, 3, 3)))[0]
            mask = np.pad(parts == np.bincount(parts[parts > 0]).argmax(), 5)
            request = Request(outlines=(Region.from_mask(mask),), breast=Region.from_mask(mask & False), detail=False)
            finding = measure_study(MODALITY, Study((labels.with_array(mask * 100),)), request, DEFAULT).findings[0]
            if finding.features:
                malignant.append(lesion["label"] == "malignant")
                features.append(finding.features)
    table(f"feature, on {len(features)} masks", "AUC")
    for name, sign in (
        ("equivalent_diameter_mm", 1),
        ("mean_solidity", -1),
        ("fractal_dimension", 1),
        ("spiculation", 1),
    ):
        row(name, statistics.auc(malignant, [sign * each[name] for each in features]).value)


@lru_cache(1)
def label_map(name: str) -> Image:
    return read_study(Source((DATA / "mri-shapes" / name,))).image


def whole_studies() -> Iterator[tuple[str, Study, Point | None]]:
    for case in read_cases(DATA / "mri-studies" / "cases.csv"):
        yield case.patient, read_study(case.source), case.truth.position


def dice(one: Array, other: Array) -> float:
    return statistics.overlap(Region.from_mask(one), Region.from_mask(other)).dice


def detection() -> None:
    """For each study: the known lesion's rank, of how many findings, and the breast's Dice with the unaltered one."""
    cells: dict[str, list[str]] = {name: [] for name in STUDY_ALTERATIONS}
    names = []
    for patient, study, position in whole_studies():
        names.append(patient)
        probes = np.random.default_rng(0).random((100_000, 3)) * np.subtract(study.image.size, 1)
        reference = None
        for name, alteration in STUDY_ALTERATIONS.items():
            changed = alteration(study)
            analysis = analyse(changed)
            breast = analysis.breast.on_grid(changed.image) if analysis.breast else np.zeros((1, 1, 1), bool)
            places = changed.image.to_index(study.image.to_physical(probes))[:, ::-1].T
            sampled = ndimage.map_coordinates(breast, places, order=0)[None, None]
            reference = sampled if reference is None else reference
            at = position and moved(position, study.image, changed.image)
            ranks = [rank for rank, finding in enumerate(analysis.findings, 1) if at and finding.region.contains(at)]
            rank = f"{ranks[0] if ranks else 'missed'} of " if at else ""
            cells[name].append(f"{rank}{len(analysis.findings)}; {dice(sampled, reference):.2f}")
    table("alteration", *names)
    for name, line in cells.items():
        row(name, *line)


def inserted() -> None:
    """Malignant training lesions, set one at a time at random places in the breasts of the study with no finding."""
    study = next(study for _, study, position in whole_studies() if position is None)
    depth_mm = ndimage.distance_transform_edt(analyse(study).breast.on_grid(study.image), study.image.spacing_mm[::-1])
    random, places = np.random.default_rng(0), np.argwhere(depth_mm[15:-15] > 12) + np.array([15, 0, 0])
    ranks: dict[str, list[float]] = {"three phases": [], "one phase": []}
    for case in [case for case in lesion_cohort().cases if case.truth.malignant][::4]:
        crop = read_study(case.source)
        region = analyse(crop, case.source.click).findings[0].region
        changed, lesion = alter.with_lesion(study, crop.image, region, random.choice(places))
        for found, phases in zip(ranks.values(), (None, (1,)), strict=True):
            hits = [
                2 * each.region.overlap(lesion) > each.region.voxel_count
                for each in analyse(changed, phases=phases).findings
            ]
            found.append(hits.index(True) + 1 if any(hits) else np.inf)
    table("input", "lesions", "ranked first", "in the top three")
    for name, found in ranks.items():
        row(name, len(found), found.count(1), sum(rank <= 3 for rank in found))


def crops() -> None:
    """Each finding of the whole studies, against a click in a crop like those that the models were trained on."""
    table("study", "rank", "diameter, mm", "whole", "crop")
    for patient, study, _ in whole_studies():
        analysis = analyse(study)
        for rank, finding in enumerate(analysis.findings, 1):
            crop = alter.like_training_crop(analysis.shown, finding.region)
            depth = ndimage.distance_transform_edt(np.pad(finding.region.mask, 1))
            deepest = np.add(np.unravel_index(depth.argmax(), depth.shape), finding.region.corner) - 1
            score = analyse(crop, moved(as_point(deepest[::-1]), study.image, crop.image)).findings[0].score
            row(patient, rank, round(finding.measurements["diameter_mm"]), finding.score.value, score and score.value)


def breast() -> None:
    """Images painted from real anatomy. Its labels run on over the trunk, so Dice is taken in the found columns."""
    table("fat", "chest wall", "median Dice", "lowest Dice", "median share of labelled fat found")
    results: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for path in sorted((DATA / "mri-shapes").glob("*.nrrd")):
        labels = label_map(path.name)
        labels = replace(labels, array=labels.array[::2, ::2, ::2], affine=labels.affine @ np.diag([2, 2, 2, 1]))
        turn = Reorientation.to_patient(labels)
        known = turn.array(labels.array)
        truth = (known != 0) & ~np.maximum.accumulate(known == -1, axis=1)
        for fat in ("suppressed", "bright"):
            image = alter.painted(labels, fat == "suppressed").image
            body = find_body(image)
            for wall in ("surface", "gvf-snake"):
                found = turn.array(find_breast(body, image, wall).on_grid(image))
                figures = dice(found, truth & found.any(axis=1, keepdims=True)), (found & truth).sum() / truth.sum()
                results.setdefault((fat, wall), []).append(figures)
    for key, figures in results.items():
        dices, shares = np.transpose(figures)
        row(*key, float(np.median(dices)), float(dices.min()), float(np.median(shares)))


SECTIONS = {section.__name__: section for section in (methods, default, shapes, detection, inserted, crops, breast)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or SECTIONS:
        print(f"\n## {chosen}\n\n{SECTIONS[chosen].__doc__}")
        SECTIONS[chosen]()
