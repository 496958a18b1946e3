"""Cohort commands on the real training sets."""

from collections.abc import Iterator
from pathlib import Path

from breastcad.io import read_cases, write_table
from stopwatch import BREASTCAD, Cost, Row, cost_of_process, data

COLUMNS = ("command", "cases", "time", "peak memory of a process")


def rows(scratch: Path) -> Iterator[Row]:
    def run(*arguments: object) -> Cost:
        return cost_of_process(*BREASTCAD, *arguments, "--out", scratch / "cohort", "--overwrite")

    cbis, lesions = data("cbis/cases.csv"), data("mri-series/cases.csv")
    cases = [case.columns | {"image": case.source.images[0]} for case in read_cases(cbis)]
    for count in (20, 200):
        write_table(scratch / f"{count}.csv", list(cases[0]), [list(row.values()) for row in cases[:count]])

    for count, jobs in ((20, 1), (200, 1), (200, 2)):
        cost = run("batch", "mammo", scratch / f"{count}.csv", "--jobs", jobs)
        yield f"`batch mammo --jobs {jobs}`", str(count), *cost.cells
    cost = run("evaluate", "mri", lesions, "--method", "paper", "--jobs", 2)
    yield "`evaluate mri --method paper --jobs 2`", str(len(read_cases(lesions))), *cost.cells
