"""Gather the whole studies, the anatomies and the lesions into one small file, which PyTorch alone can train on."""

import csv
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.transform import resize
from training.mri_search import layout
from training.mri_search.folds import fold_of_patient, fold_of_study
from training.mri_search.labels import Tissues, anatomy_tissues, study_tissues

from breastcad.cases import Case, Source
from breastcad.image import Array, Image, Mask, Region, as_point
from breastcad.imaging.orientation import Reorientation
from breastcad.io import read_cases, read_study
from breastcad.mri.outline import outline_mass
from breastcad.mri.phases import Contrast
from breastcad.mri.sampling import isotropic

DATA = Path(os.environ["BREASTCAD_DATA"])
UNPUBLISHED_MASSES_MM = {"uta4-p2": (229.0, 115.0, 139.0)}
"""Model-labelled, and placed like the chest walls. Training ignores them."""
SATELLITE_MM = 40.0
"""Bright tissue this near a known lesion may be more of it, and is ignored too."""
_MARGINS_MM = (25.0, 160.0)
"""How much of a study is kept in front of the breast and behind it."""

Arrays = Iterator[tuple[str, Array]]


def whole_studies() -> list[Case]:
    return [case for table in ("cases.csv", "more.csv") for case in read_cases(DATA / "mri-studies" / table)]


def studies() -> Arrays:
    for case in whole_studies():
        study = read_study(case.source)
        turn = Reorientation.to_patient(study.image)
        pre, post = (None, study.image) if len(study.phases) == 1 else study.phases[:2]
        contrast = Contrast(turn.image(post), pre and turn.image(pre))
        image = isotropic(contrast.image, layout.STUDY_MM)
        labels = _labels(study_tissues(case.patient, contrast.image, image))
        published = case.truth.position and contrast.image.to_index(post.to_physical(case.truth.position))
        if published is not None:
            _mark_lesion(labels, image, contrast, published, layout.LESION)
        if place_mm := UNPUBLISHED_MASSES_MM.get(case.patient):
            _mark_lesion(labels, image, contrast, np.divide(place_mm, contrast.image.spacing_mm), layout.DOUBTFUL)
        rows = np.flatnonzero((labels >= layout.BREAST).any(axis=(0, 2)))
        front, back = (round(margin / layout.STUDY_MM) for margin in _MARGINS_MM)
        kept, key = (
            slice(max(rows[0] - front, 0), rows[-1] + back),
            f"study/{fold_of_study(case.patient)}/{case.patient}",
        )
        yield f"{key}/labels", labels[:, kept]
        for name, phase in {"post": image, "pre": contrast.pre and isotropic(contrast.pre, layout.STUDY_MM)}.items():
            if phase:
                yield f"{key}/{name}", _bytes(np.sqrt(np.maximum(phase.array[:, kept], 0) / image.array.max()))


def anatomies() -> Arrays:
    with (DATA / "mri-shapes" / "lesions.csv").open(encoding="utf-8") as file:
        tumours = list(csv.DictReader(file))
    for number, path in enumerate(sorted((DATA / "mri-shapes").glob("*.nrrd"))):
        image, fold = read_study(Source((path,))).image, fold_of_patient(number)
        # The maps have voxels of 1 mm.
        labels = Reorientation.to_patient(image).array(image.array)[::2, ::2, ::2]
        yield f"anatomy/{fold}/{path.stem}/labels", _labels(anatomy_tissues(labels, layout.ANATOMY_MM))
        for index, tumour in enumerate(each for each in tumours if each["mask"] == path.name):
            box = tuple(slice(*map(int, part.split(":"))) for part in reversed(tumour["box_ijk"].split()))
            mask = Region.from_mask(image.array[box] == int(tumour["mask_value"])).mask
            yield f"stamp/{fold}/{path.stem}-{index}/layers", _stamp(mask, np.ones(mask.shape))


def lesions() -> Arrays:
    for number, case in enumerate(read_cases(DATA / "mri-series" / "cases.csv")):
        phases = read_study(case.source).phases
        contrast = Contrast(phases[2], phases[0])
        assert case.source.click is not None
        region = outline_mass(contrast, as_point(case.source.click), "chan-vese")
        if region.voxel_count > 50:
            uptake = contrast.window(region.box).array
            uptake /= np.percentile(uptake[region.mask], 80)
            yield f"stamp/{fold_of_patient(number)}/{case.patient}/layers", _stamp(region.mask, uptake)


def _labels(tissues: Tissues) -> Array:
    masks = [tissues.breast, tissues.chest, tissues.body]
    return np.select(masks, [layout.BREAST, layout.CHEST, layout.FLANK], layout.AIR).astype(np.uint8)


def _mark_lesion(labels: Array, image: Image, contrast: Contrast, point: Array, label: int) -> None:
    scanned = contrast.image
    outlined = outline_mass(contrast, as_point(point), "chan-vese").on_grid(scanned)
    lesion = isotropic(scanned.with_array(outlined.astype(np.float32)), layout.STUDY_MM).array > 0.5
    near = ndimage.distance_transform_edt(~lesion, layout.STUDY_MM) < SATELLITE_MM
    bright = ndimage.binary_dilation(image.array > 0.55 * np.median(image.array[lesion]))
    labels[near & bright & (labels == layout.BREAST)] = layout.DOUBTFUL
    labels[lesion] = label


def _stamp(mask: Mask, uptake: Array) -> Array:
    """A lesion's shape, and its uptake from 0 to 1.5 times the typical."""
    shape = (layout.STAMP_VOXELS,) * 3
    layers = np.pad(mask * 1.0, 1), np.pad(uptake / 1.5, 1, mode="edge")
    return _bytes(np.stack([resize(layer, shape, order=1, mode="edge") for layer in layers]))


def _bytes(shares: Array) -> Array:
    return np.rint(255 * np.clip(shares, 0, 1)).astype(np.uint8)


if __name__ == "__main__":
    np.savez_compressed(sys.argv[1], allow_pickle=False, **dict([*lesions(), *studies(), *anatomies()]))
