"""Fits the weights in breastcad/mammo/polarity.py, and prints how they do on patients that they have not seen.

    python training/polarity.py DATA/cbis-films/cases.csv

Each film gives itself, a crop round its mass, and these as a digital detector or a narrow window shows them.
"""

import sys
from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from breastcad.cases import Case
from breastcad.image import Array, Image, as_point
from breastcad.imaging.voxels import box_around
from breastcad.io import read_cases, read_study
from breastcad.mammo.confirmation import CLEAR, LIKELY
from breastcad.mammo.polarity import grey_overview, polarity_cues


def examples(case: Case, random: np.random.Generator) -> Iterator[tuple[str, Image]]:
    film = read_study(case.source).image
    assert case.source.click is not None
    centre = as_point(case.source.click[:2] + random.uniform(-8, 8, 2) / film.spacing_mm[:2])
    crop = film.crop(box_around(film, centre, random.uniform(20, 55)))
    yield "crops", crop
    yield "altered crops", altered(crop, random)
    yield ("films", film) if random.random() < 0.5 else ("altered films", altered(digital(film, random), random))


def digital(film: Image, random: np.random.Generator) -> Image:
    """With black air, and the breast evened out to its skin, or lifted far above the air."""
    values = film.array[0].astype(np.float32)
    breast = ndimage.uniform_filter(values, 5) > np.percentile(values, 5) + 20
    around = ndimage.uniform_filter(values * breast, 81) / np.maximum(ndimage.uniform_filter(breast * 1.0, 81), 1e-3)
    levels = values - 0.7 * around + 60 if random.random() < 0.6 else values + random.uniform(50, 400)
    return film.with_array((breast * np.maximum(levels, 1))[np.newaxis])


def altered(image: Image, random: np.random.Generator) -> Image:
    """Sharpened, windowed and bent, and sometimes padded."""
    values = image.array[0].astype(np.float32)
    values -= random.uniform(0, 0.7) * ndimage.uniform_filter(values, 41) * (values > 0)
    low, high = np.percentile(values, (random.uniform(0, 15), 100 - random.uniform(0, 10)))
    values = np.clip((values - low) / (high - low + 1e-6), 0, 1) ** np.exp(random.uniform(-0.7, 0.7))
    return image.with_array(np.pad(values, random.integers(0, 40, (2, 2)) * (random.random() < 0.2))[np.newaxis])


def fit(cues: Array) -> Array:
    """A negative's cues are the opposite of its positive's, so each image teaches both."""
    scale = np.sqrt(np.mean(cues**2, axis=0))
    both, is_positive = np.vstack([cues, -cues]) / scale, np.repeat([True, False], len(cues))
    return LogisticRegression(fit_intercept=False, max_iter=1000).fit(both, is_positive).coef_[0] / scale


def main(table: str) -> None:
    random = np.random.default_rng(0)
    rows = [
        (kind, case.patient, polarity_cues(grey_overview(image)))
        for case in read_cases(table)
        for kind, image in examples(case, random)
    ]
    kinds, patients, cues = map(np.array, zip(*rows, strict=True))
    log_odds = np.zeros(len(rows))
    for taught, held_out in GroupKFold(5).split(cues, groups=patients):
        log_odds[held_out] = cues[held_out] @ fit(cues[taught])
    print("images | count | positives inverted | positives doubted | negatives inverted | negatives doubted")
    for kind in np.unique(kinds):
        own = log_odds[kinds == kind]
        counts = [np.sum(each) for odds in (own, -own) for each in (odds < -CLEAR, (odds < -LIKELY) & (odds >= -CLEAR))]
        print(kind, len(own), *counts, sep=" | ")
    print(", ".join(f"{weight:.4g}" for weight in fit(cues)))


if __name__ == "__main__":
    main(sys.argv[1])
