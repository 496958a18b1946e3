"""Phantoms written out as a cohort, to learn the tools on and to train the CTLM models."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from breastcad.cases import SimulatedCase
from breastcad.cohort.files import files_in_table
from breastcad.io import Layout, atomic_folder, write_image, write_mask, write_table

CASES_FILE = "cases.csv"
COLUMNS = ("patient", "lesion", "side", "view", "image", "x", "y", "z", "label", "reference_mask", "simulated")
_LAYOUT = Layout([CASES_FILE], partial(files_in_table, columns=("image", "reference_mask")))


def write_simulated_cohort(cases: Iterable[SimulatedCase], out: Path | str, *, overwrite: bool = False) -> Path:
    """Returns the path of the cases table."""
    with atomic_folder(out, _LAYOUT, overwrite) as staging:
        write_table(staging / CASES_FILE, COLUMNS, (_write(case, row, staging) for row, case in enumerate(cases, 1)))
    return Path(out) / CASES_FILE


def _write(case: SimulatedCase, row: int, folder: Path) -> list[str | float | bool | None]:
    study, image, reference = case.study, f"images/{row:04}.nrrd", None
    write_image(folder / image, study)
    if case.reference:
        reference = f"images/{row:04}-reference.nrrd"
        write_mask(folder / reference, case.reference, study.image)
    click, label = case.click or (None, None, None), "malignant" if case.malignant else "benign"
    return [f"phantom-{case.patient:04}", "1", study.side, study.view, image, *click, label, reference, True]
