"""False alarms of the pixel checks on real images, and the time to read an archive's folder.

python benchmarks/input_checks.py alarms | gains | archive     with BREASTCAD_DATA set
"""

import gc
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom

from breastcad.__main__ import COLLECTOR_THRESHOLD
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.imaging.identity import inverted
from breastcad.io import read_cases, read_request, read_study
from breastcad.mammo.confirmation import confirm as confirm_mammogram
from breastcad.mri.confirmation import confirm as confirm_mri

DATA = Path(os.environ["BREASTCAD_DATA"])
MAMMOGRAMS = ("cbis/cases.csv", "cbis-films/cases.csv")
MRI = ("mri-series/cases.csv", "mri-lesions/cases.csv", "mri-studies/cases.csv", "mri-studies/more.csv")
PHASES, SLICES, FILES = 6, 160, 2800


def alarms() -> None:
    """Each image as it is, and spoiled: as a negative, or with its baseline last. A view would vouch for an image."""
    for table in MAMMOGRAMS + MRI:
        confirm = confirm_mammogram if table in MAMMOGRAMS else confirm_mri
        clean, spoiled = Counter[str](), Counter[str]()
        for case in read_cases(DATA / table):
            study = replace(read_study(case.source), view=None)
            request = read_request(case.source, study)
            clean[outcome(confirm, study, request)] += 1
            phases = (inverted(study.image),) if table in MAMMOGRAMS else (*study.phases[1:], study.image)
            if phases != study.phases:
                spoiled[outcome(confirm, replace(study, phases=phases), request)] += 1
        print(f"{table}: clean {dict(clean)}, spoiled {dict(spoiled)}", flush=True)


def gains() -> None:
    """Crops whose baseline is twice as bright as it should be."""
    outcomes = Counter[str]()
    for case in read_cases(DATA / MRI[0]):
        pre, *later = read_study(case.source).phases
        study, _ = confirm_mri(Study((pre.with_array(2.0 * pre.array), *later)), Request())
        outcomes["withheld" if study.grey_scale_problem else "misordered" if study.notes else "missed"] += 1
    print(dict(outcomes))


def outcome(confirm: Callable[[Study, Request], tuple[Study, Request]], study: Study, request: Request) -> str:
    try:
        return "accepted" if confirm(study, request)[0] is study else "mended"
    except InputError:
        return "stopped"


def archive() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_archive(folder)
        for caller, threshold in {"Python": gc.get_threshold()[0], "a command": COLLECTOR_THRESHOLD}.items():
            gc.set_threshold(threshold)
            times = [[cpu_s(read, folder) for read in (read_with_pydicom, read_study)] for _ in range(5)]
            theirs, ours = np.min(times, axis=0)
            print(f"As in {caller}: pydicom {theirs:.2f} s, BreastCAD {ours:.2f} s, ratio {ours / theirs:.2f}")


def write_archive(folder: Path) -> None:
    """Six phases of 352 x 352 x 160 and then their subtractions, under a real header."""
    dataset = pydicom.dcmread(next((DATA / "mri-studies" / "nact-06").glob("*.dcm")))
    dataset.set_pixel_data(np.random.default_rng(0).integers(0, 900, (352, 352), np.uint16), "MONOCHROME2", 16)
    for number in range(FILES):
        series, index = divmod(number, SLICES)
        dataset.SeriesNumber, dataset.SeriesInstanceUID = series, f"2.25.{series}"
        dataset.SeriesDescription = "dyn" if series < PHASES else "dyn_SUB"
        dataset.SOPInstanceUID, dataset.InstanceNumber = f"2.25.1{number}", index + 1
        dataset.ImagePositionPatient = [index, 0, 0]
        dataset.AcquisitionTime = dataset.ContentTime = f"10{series:02}00"
        dataset.save_as(folder / f"{number}.dcm")


def read_with_pydicom(folder: Path) -> list[object]:
    series: dict[int, list[tuple[int, Path]]] = {}
    for path in folder.iterdir():
        header = pydicom.dcmread(path, stop_before_pixels=True)
        series.setdefault(header.SeriesNumber, []).append((header.InstanceNumber, path))
    return [np.stack([pydicom.dcmread(path).pixel_array for _, path in sorted(series[n])]) for n in range(PHASES)]


def cpu_s(read: Callable[[Path], object], folder: Path) -> float:
    start = time.process_time()
    read(folder)
    return time.process_time() - start


if __name__ == "__main__":
    {"alarms": alarms, "gains": gains, "archive": archive}[sys.argv[1]]()
