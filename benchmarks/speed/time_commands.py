"""Whole commands, report included, beside a process that does the least that any program must."""

import sys
from collections.abc import Iterator
from pathlib import Path

import inputs
from stopwatch import BREASTCAD, Cost, Row, cost_of_process

COLUMNS = ("command", "time", "peak memory", "beside", "times as long", "times the memory")
READ_ONLY = "import sys, SimpleITK; images = [SimpleITK.ReadImage(path) for path in sys.argv[1:]]"


def rows(scratch: Path) -> Iterator[Row]:
    def run(*arguments: object) -> Cost:
        return cost_of_process(*BREASTCAD, *arguments, "--out", scratch / "out", "--overwrite")

    def beside_reading(name: str, cost: Cost, paths: list[Path]) -> Row:
        return _row(name, cost, "only reading it", cost_of_process(sys.executable, "-c", READ_ONLY, *paths))

    numpy = cost_of_process(sys.executable, "-c", "import numpy")
    yield _row("`--help`", cost_of_process(*BREASTCAD, "--help"), "importing numpy", numpy)
    mg1, spacing = inputs.mg1_path(), ("--spacing", inputs.MG1_SPACING_MM)
    click = "--at", "{},{}".format(*inputs.MG1_CLICK)
    yield beside_reading("`mammo`, a click on MG1", run("mammo", mg1, *click, *spacing), [mg1])
    views = inputs.four_views(scratch)
    yield beside_reading("`mammo`, a search of four views of MG1's size", run("mammo", *views, *spacing), views)
    for size in (inputs.SMALL_MRI, inputs.LARGE_MRI):
        phases = inputs.saved_phases(inputs.moved(inputs.mri_study(size)), scratch)
        one_visit = run("mri", *phases)
        yield beside_reading(f"`mri`, {inputs.size_text(size)}, three phases with motion", one_visit, phases)
    yield _row("`mri --prior`, the larger twice", run("mri", *phases, "--prior", *phases), "one visit", one_visit)
    for size in (inputs.CTLM, inputs.LARGE_CTLM):
        volume = inputs.saved_phases(inputs.ctlm_study(size), scratch)
        yield beside_reading(f"`ctlm`, {inputs.size_text(size)}", run("ctlm", *volume), volume)


def _row(name: str, cost: Cost, baseline_name: str, baseline: Cost) -> Row:
    ratios = cost.seconds / baseline.seconds, cost.peak_bytes / baseline.peak_bytes
    return name, *cost.cells, baseline_name, *(f"{ratio:.1f}" for ratio in ratios)
