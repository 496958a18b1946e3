"""The default mammography model on the held-out fifth of the CBIS-DDSM patients, before its networks learned from them.

python -m benchmarks.mammo_networks FOLDER/measured [--jobs N]

`training.mammo` writes FOLDER. BREASTCAD_DATA names the folder that holds cbis-films.
"""

import argparse
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks import mammo_alterations as alter
from sklearn.metrics import cohen_kappa_score
from training.mammo.cards import networks_in
from training.mammo.folds import HELD_OUT, fold_of

from breastcad.cases import Case
from breastcad.cohort.workers import Workers
from breastcad.findings import Finding, Request
from breastcad.image import Image, Point, Study, as_point
from breastcad.io import read_cases, read_mask, read_study
from breastcad.learning import statistics
from breastcad.mammo import MODALITY
from breastcad.mammo.density import density_category
from breastcad.mammo.stages import MammoContext, prepare
from breastcad.model import AnyModel
from breastcad.model_file import load_model
from breastcad.pipeline.driver import search
from breastcad.scoring import score_finding

RATES = (0.25, 0.5, 1.0)
LARGE_MM = 30
CLEARANCE_MM = 10
NORMAL_CLICKS = 2
ALTERATIONS = {"processed like digital": alter.processed, "a second click": alter.off_centre}
TERMS = {
    "spiculated_margin": ("margins", "SPICULATED"),
    "circumscribed_margin": ("margins", "CIRCUMSCRIBED"),
    "irregular_shape": ("shape", "IRREGULAR"),
}


@dataclass(frozen=True)
class Clicked:
    case: Case
    finding: Finding
    dice: float
    altered: dict[str, Finding]
    """By alteration."""


@dataclass(frozen=True)
class Film:
    cases: Sequence[Case]
    marks: Sequence[Finding]
    density: float
    masses: Sequence[Clicked] = ()
    normal_clicks: Sequence[Finding] = ()

    @property
    def false_marks(self) -> list[Finding]:
        return [mark for mark in self.marks if not any(is_on(mark, case) for case in self.cases)]


def is_on(mark: Finding, case: Case) -> bool:
    first, last = np.reshape(case.truth.box, (2, 2))
    return bool(np.all((first <= mark.region.centroid[:2]) & (mark.region.centroid[:2] <= last)))


def score_of(finding: Finding) -> float:
    return finding.score.value if finding.score else np.nan


def is_suspicious(finding: Finding) -> bool:
    return bool(finding.score and finding.score.suspicious)


def context_of(view: alter.View, case: Case, model: AnyModel) -> MammoContext:
    study = Study((Image.from_array(view.pixels, tuple(view.spacing_mm)),), view=case.source.view)
    return prepare(study, Request(), model.method)


def click(context: MammoContext, point: Point, model: AnyModel) -> Finding:
    finding = context.segment(as_point(point))
    return score_finding(finding if finding.problem else context.measure(finding, detail=False), model)


def view_of(case: Case) -> alter.View:
    image = read_study(case.source).image
    points = np.vstack([np.reshape(case.truth.box, (2, 2)), case.source.click[:2]])
    view = alter.View(image.array[0].astype(np.float32), np.array(image.spacing_mm[:2]), points)
    return alter.off_centre(view, np.random.default_rng(case.row))


def searched(context: MammoContext, cases: Sequence[Case], model: AnyModel) -> Film:
    marks = [score_finding(mark, model) for mark in search(context, [], detail=False)]
    return Film(cases, marks, context.scan.density)


def clicked(context: MammoContext, case: Case, model: AnyModel) -> Clicked:
    view, altered = view_of(case), {}
    finding = click(context, view.points[2], model)
    for name, alteration in ALTERATIONS.items():
        other = alteration(view, np.random.default_rng([1, case.row]))
        altered[name] = click(context_of(other, case, model), other.points[2], model)
    path, dice = case.truth.reference_mask, np.nan
    if path and finding.score:
        dice = statistics.overlap(finding.region, read_mask(path, context.study.image)).dice
    return Clicked(case, finding, dice, altered)


def normal_points(context: MammoContext, cases: Sequence[Case]) -> list[Point]:
    """Anywhere on the breast or its muscle, up to the skin, that is well clear of every mass."""
    image = context.study.image
    points = np.argwhere(context.anatomy.tissue_on(image) if context.anatomy else image.array[0] > 20)[:, ::-1]
    clearance = CLEARANCE_MM / np.array(image.spacing_mm[:2])
    for first, last in (np.reshape(case.truth.box, (2, 2)) for case in cases):
        points = points[((points < first - clearance) | (points > last + clearance)).any(axis=1)]
    return list(map(as_point, np.random.default_rng(cases[0].row).choice(points, NORMAL_CLICKS)))


def read_film(model: AnyModel, cases: Sequence[Case]) -> Film:
    context = context_of(view_of(cases[0]), cases[0], model)
    return replace(
        searched(context, cases, model),
        masses=[clicked(context, case, model) for case in cases],
        normal_clicks=[click(context, point, model) for point in normal_points(context, cases)],
    )


def search_as_digital(model: AnyModel, cases: Sequence[Case]) -> Film:
    view = alter.processed(view_of(cases[0]), np.random.default_rng([1, cases[0].row]))
    return searched(context_of(view, cases[0], model), cases, model)


def report(label: str, value: float | statistics.Estimate) -> None:
    shown = f"{value:.3f}" if isinstance(value, float) else f"{value.value:.3f} ({value.low:.3f} to {value.high:.3f})"
    print(f"  {label:<60}{shown}", flush=True)


def means_by(keys: Iterable[object], rows: Iterable[Sequence[float]]) -> np.ndarray:
    groups = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        groups[key].append(row)
    return np.array([np.mean(group, axis=0) for group in groups.values()])


def report_search(films: Sequence[Film]) -> None:
    patients = [film.cases[0].patient for film in films]
    false_marks = [(film.cases[0].patient, mark.confidence) for film in films for mark in film.false_marks]
    kinds: dict[str, Callable[[Case], object]] = {"masses": bool, "cancers": lambda case: case.truth.malignant}
    for kind, counts in kinds.items():
        hits = [
            (case.patient, [mark for mark in film.marks if is_on(mark, case)])
            for film in films
            for case in filter(counts, film.cases)
        ]
        best = [(patient, max((mark.confidence for mark in marks), default=np.nan)) for patient, marks in hits]
        for rate, found in zip(RATES, statistics.froc_intervals(best, false_marks, patients, RATES), strict=True):
            report(f"{kind} found at {rate} false marks an image, of {len(best)}", found)
        report(f"{kind} listed", np.mean([bool(marks) for _, marks in hits]))
        report(f"{kind} marked as suspicious", np.mean([any(map(is_suspicious, marks)) for _, marks in hits]))
    report("false marks listed, an image", len(false_marks) / len(films))
    report("images with no suspicious false mark", np.mean([not any(map(is_suspicious, f.false_marks)) for f in films]))
    marks = [(mark not in film.false_marks, mark.confidence) for film in films for mark in film.marks]
    report("calibration error of the confidence", statistics.calibration(*zip(*marks, strict=True)).expected_error)
    rows = [(float(film.cases[0].columns["density"]), film.density) for film in films]
    truth, estimates = means_by([(film.cases[0].patient, film.cases[0].source.side) for film in films], rows).T
    categories = ["abcd".index(density_category(estimate)) + 1 for estimate in estimates]
    report(f"density of {len(truth)} breasts: kappa", cohen_kappa_score(truth.round(), categories, weights="quadratic"))


def report_clicks(films: Sequence[Film]) -> None:
    masses = [mass for film in films for mass in film.masses]
    scored = [mass for mass in masses if mass.finding.score]
    report(f"masses scored, of {len(masses)}", len(scored) / len(masses))
    rows = np.array([(mass.case.truth.malignant, score_of(mass.finding)) for mass in scored])
    patients = [mass.case.patient for mass in scored]
    report("AUC per view", statistics.auc(rows[:, 0] > 0, rows[:, 1], patients))
    lesions = means_by([mass.case.lesion_key for mass in scored], rows)
    patients_of_lesions = [key[0] for key in dict.fromkeys(mass.case.lesion_key for mass in scored)]
    report("AUC per lesion", statistics.auc(lesions[:, 0] > 0, lesions[:, 1], patients_of_lesions))
    report("calibration error per view", statistics.calibration(rows[:, 0] > 0, rows[:, 1]).expected_error)
    for term, (column, word) in TERMS.items():
        said = [word in mass.case.columns[column] for mass in scored]
        report(f"AUC of {term}", statistics.auc(said, [mass.finding.features[term] for mass in scored], patients))
    for categories in ("5", "23"):
        flagged = [is_suspicious(mass.finding) for mass in masses if mass.case.columns["birads"] in categories]
        report(f"BI-RADS {' and '.join(categories)} that are suspicious", np.mean(flagged))
    report("Dice", np.nanmean([mass.dice for mass in scored]))
    sides_mm = [np.ptp(np.reshape(m.case.truth.box, (2, 2)), axis=0) * m.case.source.spacing_mm[:2] for m in scored]
    large = [mass.dice for mass, sides in zip(scored, sides_mm, strict=True) if sides.max() > LARGE_MM]
    report(f"Dice of the {len(large)} over {LARGE_MM} mm", np.nanmean(large))
    for name in scored[0].altered:
        moves = np.array([score_of(mass.altered[name]) - score_of(mass.finding) for mass in scored])
        report(f"{name}: score moves by under 0.05", np.mean(np.abs(moves) < 0.05))
        report(f"{name}: mean move", np.nanmean(moves))
    normal = [finding for film in films for finding in film.normal_clicks]
    report(f"clicks on normal tissue with no mass, of {len(normal)}", np.mean([not each.score for each in normal]))
    report("clicks on normal tissue that are not suspicious", np.mean([not is_suspicious(each) for each in normal]))


def films_of(fold: int) -> list[list[Case]]:
    films = defaultdict(list)
    for case in read_cases(Path(os.environ["BREASTCAD_DATA"]) / "cbis-films" / "cases.csv"):
        if fold_of(case.patient) == fold:
            films[case.source.images].append(case)
    return list(films.values())


def default_with(networks: Path) -> AnyModel:
    model = load_model(MODALITY)
    return replace(model, method=replace(model.method, networks=networks_in(networks)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", type=Path)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    model, cases = default_with(options.networks), films_of(HELD_OUT)
    with Workers(options.jobs, show_progress=True) as workers:
        films = list(workers.map(partial(read_film, model), cases, "Reading"))
        print(f"{len(films)} films of {len({film.cases[0].patient for film in films})} patients")
        report_clicks(films)
        report_search(films)
        print("The same films, processed like digital images")
        report_search(list(workers.map(partial(search_as_digital, model), cases, "Searching")))


if __name__ == "__main__":
    main()
