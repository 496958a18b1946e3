"""Small and large inputs. The phantoms' seeds were used for no training or tuning."""

from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pydicom
from pydicom.uid import generate_uid

from breastcad.cases import Source
from breastcad.ctlm.phantom import DEMO, simulate
from breastcad.image import Study
from breastcad.io import read_study, write_image
from breastcad.mri.phantom import make_phantom
from stopwatch import data

SEED = 9001
MG1_CLICK, MG1_SPACING_MM = (990, 1780), 0.05
LARGE_MRI, SMALL_MRI = (448, 448, 160), (208, 208, 74)
CTLM, LARGE_CTLM = (200, 200, 40), (430, 430, 86)


def size_text(size: tuple[int, ...]) -> str:
    return " x ".join(map(str, size))


def mg1_path() -> Path:
    return data("mammo-dicom/MG1_J2KI.dcm")


@cache
def mg1() -> Study:
    return read_study(Source((mg1_path(),), (MG1_SPACING_MM,)))


def four_views(folder: Path) -> list[Path]:
    """MG1 as each view of an examination."""
    paths = []
    for side, view in product("LR", ("CC", "MLO")):
        dataset = pydicom.dcmread(mg1_path())
        dataset.SOPInstanceUID, dataset.SeriesInstanceUID = generate_uid(), generate_uid()
        dataset.ImageLaterality, dataset.Laterality, dataset.ViewPosition = side, side, view
        dataset.pop("ViewCodeSequence", None)
        paths.append(folder / f"{side} {view}.dcm")
        dataset.save_as(paths[-1])
    return paths


def mg1_crop(half: int = 600) -> tuple[Study, tuple[int, int]]:
    x, y = MG1_CLICK
    image = mg1().image.crop((slice(0, 1), slice(y - half, y + half), slice(x - half, x + half)))
    return replace(mg1(), phases=(image,)), (half, half)


@cache
def mri_study(size: tuple[int, int, int]) -> Study:
    x, y, z = field_mm = (340.0, 340.0, 160.0)
    return make_phantom(spacing_mm=(x / size[0], y / size[1], z / size[2]), field_mm=field_mm, seed=SEED).study


def moved(study: Study) -> Study:
    """With every phase but the second a few voxels out of place."""
    phases = (each.with_array(np.roll(each.array, 3 * (n - 1), axis=1)) for n, each in enumerate(study.phases))
    return replace(study, phases=tuple(phases))


@cache
def ctlm_study(size: tuple[int, int, int]) -> Study:
    """The same breast at any size, cut to exactly that many voxels."""
    pixel_mm, slice_mm = 130 / size[0], 88 / size[2]
    variation = replace(DEMO, pixel_mm=(pixel_mm, pixel_mm), slice_mm=(slice_mm, slice_mm))
    study = simulate(SEED, ["dumbbell"], variation).study
    first = (study.image.size[0] - size[0]) // 2
    across = slice(first, first + size[0])
    return replace(study, phases=(study.image.crop((slice(0, size[2]), across, across)),))


def saved_phases(study: Study, folder: Path) -> list[Path]:
    """Each phase as a compressed NRRD file."""
    paths = [folder / f"{size_text(study.image.size)} phase {number}.nrrd" for number in range(len(study.phases))]
    for path, phase in zip(paths, study.phases, strict=True):
        write_image(path, phase)
    return paths
