"""How well, and how fast, motion is corrected in the real studies of the folder that BREASTCAD_DATA names.

Each study's pre-contrast phase is moved by a known smooth field, and the correction should bring it back.
"""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from breastcad import mri
from breastcad.findings import Request
from breastcad.image import Array, Image
from breastcad.io import read_cases, read_study
from breastcad.mri.motion import correct_motion
from breastcad.pipeline.driver import prepare


def deformed(image: Image, seed: int) -> Image:
    """By a shift of 3 mm and a wave of 2 mm that is 200 mm long."""
    random, spacing = np.random.default_rng(seed), np.array(image.spacing_mm[::-1])
    places = np.indices(image.array.shape, dtype=np.float32)
    shift, wave, across = (each / np.linalg.norm(each) for each in random.normal(size=(3, 3)))
    swing = np.sin(np.tensordot(across * spacing, places, 1) * 2 * np.pi / 200, dtype=np.float32)
    for axis in range(3):
        places[axis] += (3 * shift[axis] + 2 * wave[axis] * swing) / spacing[axis]
    return image.with_array(ndimage.map_coordinates(image.array, places, order=1, mode="nearest"))


def mismatch(image: Image, other: Image, inside: Array) -> float:
    """Without the noise, which interpolation changes."""
    return float(np.abs(ndimage.uniform_filter(image.array.astype(np.float32) - other.array, 3))[inside].mean())


def main() -> None:
    folder = Path(os.environ["BREASTCAD_DATA"], "mri-studies")
    print("| study | its own motion | mismatch left | CPU time, s |\n| --- | --- | --- | --- |")
    for case in (*read_cases(folder / "cases.csv"), *read_cases(folder / "more.csv")):
        study = read_study(case.source)
        if len(study.phases) == 1:
            continue
        breast = (
            prepare(mri.MODALITY, study, Request(correct_motion=False), mri.MODALITY.method())
            .summarise((), False)
            .breast
        )
        still = correct_motion(study, 1, breast=breast)
        moved = replace(study, phases=(deformed(still.image, case.row), *study.phases[1:]))
        start = time.process_time()
        corrected = correct_motion(moved, 1, breast=breast)
        seconds, inside = time.process_time() - start, breast.on_grid(study.image)
        left = mismatch(corrected.image, still.image, inside) / mismatch(moved.image, still.image, inside)
        print(
            f"| {case.patient} | {' '.join(still.notes[len(study.notes) :]) or 'none'} | {left:.0%} | {seconds:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
