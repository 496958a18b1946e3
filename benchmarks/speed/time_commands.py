"""Whole commands, report included, beside a process that does the least that any program must."""

import sys
from collections.abc import Iterator
from pathlib import Path

import inputs
from stopwatch import BREASTCAD, Cost, Row, cost_of_process, data

COLUMNS = ("command", "time", "peak memory", "beside", "its time", "its memory", "ratios", "target")
READ_ONLY = "import sys, SimpleITK; images = [SimpleITK.ReadImage(path) for path in sys.argv[1:]]"


def rows(scratch: Path) -> Iterator[Row]:
    def run(*arguments: object) -> Cost:
        return cost_of_process(*BREASTCAD, *arguments, "--out", scratch / "out", "--overwrite")

    def beside_reading(name: str, modality: str, paths: list[Path], target: str, *options: object) -> Row:
        reading = cost_of_process(sys.executable, "-c", READ_ONLY, *paths)
        return _row(name, run(modality, *paths, *options), "reading it with SimpleITK", reading, target)

    numpy = cost_of_process(sys.executable, "-c", "import numpy")
    yield _row("`--help`", cost_of_process(*BREASTCAD, "--help"), "`import numpy`", numpy, "2")
    click = ("--at", "{},{}".format(*inputs.MG1_CLICK), "--spacing", inputs.MG1_SPACING_MM)
    yield beside_reading("`mammo`, MG1_J2KI.dcm", "mammo", [inputs.mg1_path()], "3", *click)
    crop = [data("cbis/images/P_00001_LEFT_CC_1.jpg")]
    yield beside_reading("`mammo`, a CBIS crop", "mammo", crop, "", "--at", "123,189", "--spacing", 0.189)
    for size, target in ((inputs.LARGE_MRI, "5, 3"), (inputs.SMALL_MRI, "")):
        phases = inputs.saved_phases(inputs.mri_study(size), scratch)
        yield beside_reading(f"`mri`, {inputs.size_text(size)}, three phases", "mri", phases, target)
    phases = [data(f"mri-studies/uta-dce/{name}.nrrd") for name in ("pre", "post2", "post5")]
    yield beside_reading("`mri`, uta-dce", "mri", phases, "")
    for size in (inputs.CTLM, inputs.LARGE_CTLM):
        volume = inputs.saved_phases(inputs.ctlm_study(size), scratch)
        yield beside_reading(f"`ctlm`, {inputs.size_text(size)}", "ctlm", volume, "")
    yield "`mri`, nact-06, with DICOM results", *run("mri", data("mri-studies/nact-06")).cells, *[""] * 5
    yield "`demo`", *run("demo").cells, *[""] * 5


def _row(name: str, cost: Cost, baseline_name: str, baseline: Cost, target: str) -> Row:
    ratios = f"{cost.seconds / baseline.seconds:.1f}, {cost.peak_bytes / baseline.peak_bytes:.1f}"
    return name, *cost.cells, baseline_name, *baseline.cells, ratios, target
