"""Small and large inputs. The phantoms' seeds were used for no training or tuning."""

from dataclasses import replace
from functools import cache
from pathlib import Path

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


def mg1_crop(half: int = 600) -> tuple[Study, tuple[int, int]]:
    x, y = MG1_CLICK
    image = mg1().image.crop((slice(0, 1), slice(y - half, y + half), slice(x - half, x + half)))
    return replace(mg1(), phases=(image,)), (half, half)


@cache
def mri_study(size: tuple[int, int, int]) -> Study:
    x, y, z = field_mm = (340.0, 340.0, 160.0)
    return make_phantom(spacing_mm=(x / size[0], y / size[1], z / size[2]), field_mm=field_mm, seed=SEED).study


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
