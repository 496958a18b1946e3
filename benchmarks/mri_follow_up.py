"""Follow-ups with known answers, made from the real studies in the folder that BREASTCAD_DATA names.

No real pair of visits is at hand. Each study with a known lesion is its own prior: the tumour is changed, and the study
is then moved, smoothly deformed, rescaled and resampled.

    python benchmarks/mri_follow_up.py [SEED]
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from breastcad import mri
from breastcad.findings import Request
from breastcad.image import Array, Image, Region, Study
from breastcad.io import read_cases, read_study
from breastcad.model_file import load_model
from breastcad.scoring import analyse_visits

CHANGES = ("unchanged", "shrunk", "broken up", "gone")


def treated(study: Study, tumour: Region, change: str) -> tuple[Study, float]:
    """The study with normal tissue in place of part of the tumour, and the change of its volume in percent."""
    if change == "unchanged":
        return study, 0.0
    box, spacing = tumour.padded_box(study.image, 12), study.image.spacing_mm[::-1]
    mask = tumour.within(box)
    places_mm = (np.moveaxis(np.indices(mask.shape), 0, -1) - np.argwhere(mask).mean(axis=0)) * spacing
    longest = np.linalg.eigh(np.cov(places_mm[mask].T))[1][:, -1]
    distance = np.linalg.norm(places_mm, axis=-1) if change == "shrunk" else -np.abs(places_mm @ longest)
    kept = (distance < np.median(distance[mask])) & (change != "gone")
    outside_mm = ndimage.distance_transform_edt(~mask, spacing)
    around, removed = (outside_mm > 4) & (outside_mm < 10), (outside_mm < 4) & ~kept
    share = ndimage.gaussian_filter(removed.astype(np.float32), 0.4 / np.array(spacing))
    donors = np.flatnonzero(around & (study.phases[-1].array[box] <= np.median(study.phases[-1].array[box][around])))
    chosen = np.random.default_rng(0).choice(donors, mask.shape)
    phases = []
    for phase in study.phases:
        array = phase.array.astype(np.float32)
        array[box] += share * (array[box].ravel()[chosen] - array[box])
        phases.append(phase.with_array(array))
    return replace(study, phases=tuple(phases)), 100 * (np.count_nonzero(mask & kept) / tumour.voxel_count - 1)


def rescanned(study: Study, random: np.random.Generator) -> Study:
    """Turned by 6 degrees, bent by 4 mm with no change of volume, and on other voxels, origin and gain."""
    image = study.image
    spacing = np.array(image.spacing_mm) * random.uniform(0.95, 1.25, 3)
    size = np.round(np.multiply(image.size, image.spacing_mm) / spacing).astype(int)
    affine = image.affine.copy()
    affine[:3, :3], affine[:3, 3] = image.directions * spacing, affine[:3, 3] + random.normal(0, 40, 3)
    axis, wave = (each / np.linalg.norm(each) for each in random.normal(size=(2, 3)))
    across = np.cross(axis, wave) / np.linalg.norm(np.cross(axis, wave))
    places_mm: Array = ((np.indices(size, dtype=np.float32).T - (size - 1) / 2) * spacing).astype(np.float32)
    places_mm += 4 * np.sin(places_mm @ across * 2 * np.pi / 160)[..., None] * wave
    places_mm = places_mm @ Rotation.from_rotvec(6 * axis, degrees=True).as_matrix() + random.normal(0, 3, 3)
    places = np.moveaxis(places_mm / image.spacing_mm + (np.array(image.size) - 1) / 2, -1, 0)[::-1]
    gain = random.uniform(0.5, 2)
    arrays = (gain * ndimage.map_coordinates(each.array, places, np.float32, order=1) for each in study.phases)
    return replace(
        study, phases=tuple(Image(each, affine, "simulated", image.oriented) for each in arrays), dicom_files=()
    )


def trials(seed: int) -> Iterator[list[str]]:
    folder, model = Path(os.environ["BREASTCAD_DATA"], "mri-studies"), load_model(mri.MODALITY)
    for case in (*read_cases(folder / "cases.csv"), *read_cases(folder / "more.csv")):
        if case.truth.position is None:
            continue
        prior = read_study(case.source)
        tumours = [each for each in mri.analyse(prior).findings if each.region.contains(case.truth.position)]
        for number, change in enumerate(CHANGES if tumours else ()):
            later, expected = treated(prior, tumours[0].region, change)
            later = rescanned(later, np.random.default_rng([seed, case.row, number]))
            latest, first = analyse_visits(mri.MODALITY, [(prior, Request()), (later, Request())], model).analyses
            key = next(each.lesion_id for each in first.findings if each.region.contains(case.truth.position))
            found = next(each.measurements for each in latest.findings if each.lesion_id == key)
            changes = (found.get(f"{name}_change_percent") for name in ("volume", "ftv"))
            new = sum(each.measurements.get("status") == "new" for each in latest.findings)
            figures = ("" if each is None else f"{each:.0f}" for each in (expected, *changes))
            yield [
                case.patient,
                change,
                *figures,
                str(found.get("status")),
                str(new),
                str(latest.measurements.get("recist")),
            ]


if __name__ == "__main__":
    header = ["study", "tumour", "true change, %", "volume, %", "FTV, %", "status", "new lesions", "RECIST"]
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in trials(int(sys.argv[1]) if sys.argv[1:] else 1):
        print(f"| {' | '.join(row)} |", flush=True)
