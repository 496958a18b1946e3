"""The MRI search and breast on the whole studies, each by networks that never saw it, nor the lesions set into it.

    BREASTCAD_WEIGHTS=OUT PYTHONPATH=. python benchmarks/mri_search.py [search] [altered] [breast]

OUT holds the folds' networks, as training/mri_search writes them.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from unittest.mock import patch

import numpy as np
from scipy import ndimage
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from training.mri_search.folds import fold_of_patient, fold_of_study
from training.mri_search.labels import study_tissues
from training.mri_search.pack import DATA, UNPUBLISHED_MASSES_MM, whole_studies

import mri_alterations as alter
from breastcad import networks
from breastcad.cases import Case
from breastcad.findings import Finding
from breastcad.image import Array, Image, Point, Study, as_point
from breastcad.imaging.orientation import Reorientation
from breastcad.io import read_cases, read_study
from breastcad.model_file import load_model
from breastcad.mri import MODALITY, analyse, choose_phases, detection
from breastcad.mri.breast import breasts_by_chest_wall, breasts_by_network
from breastcad.mri.outline import outline_mass
from breastcad.mri.phases import Contrast
from breastcad.mri.sampling import isotropic
from breastcad.mri.search import listed_count

PASTED_PER_STUDY = 10
SEED = 1
"""The shipped calibration and the listing thresholds were set on seed 0."""
BRIGHTNESS = (2.0, 4.5)
"""Against the tissue around them; the axial studies' own lesions are 2 to 5 times as bright."""
ALTERATIONS = {
    "axes swapped, no orientation": alter.turned((2, 0, 1), (0, 2), oriented=False),
    "noise of 8%": alter.noisy(0.08),
    "darker fat": alter.darker_fat,
    "coil twice as bright to the left": alter.biased((1, 0, 0), 2),
    "voxels 1.5 times as large": alter.resampled((1.5, 1.5, 1.5)),
    "rolled by 12 degrees": alter.resampled(roll_degrees=12),
    "right breast alone, sagittal": alter.one_breast(0),
    "left breast alone, sagittal": alter.one_breast(1),
    "tight field of view": alter.tight_field,
    "early phase alone": alter.early_phase_alone,
    "no fat suppression": alter.bright_fat,
}


@dataclass(frozen=True)
class Trial:
    """The detections in a study with one more lesion set into it, apart from fragments of its own lesion."""

    fold: int
    evidence: Array
    true: Array
    pasted: Array
    diameter_mm: float

    @property
    def confidence(self) -> Array:
        return expit(self.evidence @ calibration(self.fold))

    @property
    def listed(self) -> Array:
        places = np.argsort(np.argsort(-self.confidence))
        return places < listed_count(sorted(self.confidence, reverse=True))


def row(*cells: object) -> None:
    print(f"| {' | '.join(f'{cell:.2f}' if isinstance(cell, float) else str(cell) for cell in cells)} |", flush=True)


def weights_without(case: Case) -> dict[str, str]:
    by_name = {path.stem: sha256 for sha256, (_, path) in networks.cards().items()}
    roles = {"breast": "breast", "detector": "lesions"}
    return {role: by_name[f"mri-{task}-fold-{fold_of_study(case.patient)}"] for role, task in roles.items()}


def own_lesion(case: Case, image: Image) -> Point | None:
    """The published lesion, or the model-labelled mass of a study that has none."""
    if case.patient not in UNPUBLISHED_MASSES_MM:
        return case.truth.position
    turned = Reorientation.to_patient(image).image(image)
    return as_point(
        image.to_index(turned.to_physical(np.divide(UNPUBLISHED_MASSES_MM[case.patient], turned.spacing_mm)))
    )


@cache
def trials() -> list[Trial]:
    crops, random = read_cases(DATA / "mri-series" / "cases.csv"), np.random.default_rng(SEED)
    return [trial for case in whole_studies() for trial in _trials(case, crops, random)]


def _trials(case: Case, crops: list[Case], random: np.random.Generator) -> Iterator[Trial]:
    study, weights, fold = read_study(case.source), weights_without(case), fold_of_study(case.patient)
    phases = choose_phases(study)
    image, at = phases.contrast(study).image, own_lesion(case, study.image)
    breasts = breasts_by_network(image, weights["breast"])
    own = at and outline_mass(phases.contrast(study), at, "chan-vese")
    coarse = isotropic(image.with_array(breasts.region.on_grid(image)), 3)
    deep = np.argwhere(ndimage.distance_transform_edt(np.pad(coarse.array > 0.5, 1), 3) > 12) - 1
    places = np.rint(image.to_index(coarse.to_physical(deep[:, ::-1]))).astype(int)
    margin = 25 / np.array(image.spacing_mm)
    places = places[((places > margin) & (places < image.size - margin)).all(axis=1)]
    if own:
        places = places[~own.on_grid(image)[tuple(places.T[::-1])]]
    unseen = [crop for number, crop in enumerate(crops) if fold_of_patient(number) == fold]
    for index in random.permutation(len(unseen))[:PASTED_PER_STUDY]:
        crop = read_study(unseen[index].source)
        region = outline_mass(
            Contrast(crop.phases[2], crop.phases[0]), as_point(unseen[index].source.click), "chan-vese"
        )
        changed, pasted = alter.with_lesion(
            study, crop, region, random.choice(places)[::-1], random.uniform(*BRIGHTNESS)
        )
        evidence, kinds = [], []
        for each in detection.detect(phases.contrast(changed), breasts, weights["detector"]):
            found = each.region(image)
            kinds.append("pasted" if found.overlap(pasted) else "own" if own and found.overlap(own) else "false")
            evidence.append(each.evidence)
        evidence, kinds = np.reshape(evidence, (-1, len(detection.CALIBRATION))), np.array(kinds)
        # Only the largest part of a lesion counts, since a search lists it once.
        largest = [np.argmax(np.where(kinds == kind, evidence[:, 1], -1)) for kind in set(kinds) - {"false"}]
        kept = (kinds == "false") | np.isin(range(len(kinds)), largest)
        diameter_mm = np.cbrt(6 / np.pi * pasted.voxel_count * image.voxel_volume_mm3)
        yield Trial(fold, evidence[kept], kinds[kept] != "false", kinds[kept] == "pasted", diameter_mm)


@cache
def calibration(left_out: int | None = None) -> Array:
    used = [trial for trial in trials() if trial.fold != left_out]
    evidence, true = np.vstack([trial.evidence for trial in used]), np.hstack([trial.true for trial in used])
    fit = LogisticRegression().fit(evidence[:, :-1], true)
    return np.append(fit.coef_, fit.intercept_)


def findings(case: Case, study: Study) -> tuple[Finding, ...]:
    """A whole analysis by the default model, with networks and a calibration from the other folds."""
    model = load_model(MODALITY)
    model = replace(model, method=replace(model.method, networks=weights_without(case)))
    with patch.object(detection, "CALIBRATION", calibration(fold_of_study(case.patient))):
        return analyse(study, model=model).findings


def rank(found: tuple[Finding, ...], point: Point | None) -> int | str:
    if point is None:
        return "no lesion"
    return next((place for place, finding in enumerate(found, 1) if finding.region.contains(point)), "missed")


def search() -> None:
    """The studies as scanned, and then with lesions set into them."""
    row("study", "rank of its lesion", "findings", "confidences")
    for case in whole_studies():
        study = read_study(case.source)
        found = findings(case, study)
        confidences = " ".join(f"{finding.confidence:.2f}" for finding in found)
        row(case.patient, rank(found, own_lesion(case, study.image)), len(found), confidences)
    confidence = np.hstack([trial.confidence for trial in trials()])
    true = np.hstack([trial.true for trial in trials()])
    print(f"\nFalse detections a study: {np.mean([(trial.listed & ~trial.true).sum() for trial in trials()]):.2f}\n")
    row("pasted lesions, by the diameter of an equal ball", "count", "listed")
    for low, high in ((0, 10), (10, 15), (15, 99)):
        found = [(trial.listed & trial.pasted).any() for trial in trials() if low <= trial.diameter_mm < high]
        row(f"{low} to {high} mm", len(found), sum(found))
    print()
    row("confidence", "detections", "mean confidence", "share that are lesions")
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)):
        within = (confidence > low) & (confidence <= high)
        row(f"{low} to {high}", within.sum(), confidence[within].mean(), true[within].mean())
    print("\nThe calibration from all folds:", calibration().round(2))


def altered() -> None:
    """The studies as other scanners might have given them."""
    row("alteration", "studies", "lesions", "ranked first", "other findings")
    studies = [(case, read_study(case.source)) for case in whole_studies()]
    for name, alteration in ALTERATIONS.items():
        ranks, counts = [], []
        for case, study in studies:
            changed, at = alteration(study), own_lesion(case, study.image)
            if changed is study:
                continue
            found = findings(case, changed)
            counts.append(len(found))
            at = at and as_point(changed.image.to_index(study.image.to_physical(at)))
            if at and all(0 <= index < length for index, length in zip(at, changed.image.size, strict=True)):
                ranks.append(rank(found, at))
        row(name, len(counts), len(ranks), ranks.count(1), sum(counts) - len(ranks) + ranks.count("missed"))


def breast() -> None:
    """Dice against the model-labelled breast: over all, and over the lowest and highest sixth of its slices."""
    row("study", "network", "network, ends", "surface", "surface, ends")
    for case in whole_studies():
        study = read_study(case.source)
        image = choose_phases(study).contrast(study).image
        image = Reorientation.to_patient(image).image(image)
        labelled = study_tissues(case.patient, image, isotropic(image, 1.5)).breast
        slices = np.flatnonzero(labelled.any(axis=(1, 2)))
        ends = np.abs(np.arange(len(labelled)) - slices.mean()) > len(slices) / 3
        cells = []
        for found in (
            breasts_by_network(image, weights_without(case)["breast"]),
            breasts_by_chest_wall(image, "surface"),
        ):
            mask = isotropic(image.with_array(found.region.on_grid(image)), 1.5).array > 0.5
            cells += [
                2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in ((mask, labelled), (mask[ends], labelled[ends]))
            ]
        row(case.patient, *cells)


SECTIONS = {section.__name__: section for section in (search, altered, breast)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or SECTIONS:
        print(f"\n## {chosen}\n\n{SECTIONS[chosen].__doc__}\n")
        SECTIONS[chosen]()
