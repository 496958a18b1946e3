"""Cohort commands on the real training sets."""

from collections.abc import Iterator
from pathlib import Path

from breastcad.io import read_cases, write_table
from stopwatch import BREASTCAD, Cost, Row, cost_of_process, data

COLUMNS = ("command", "cases", "time", "peak memory of a process", "note")


def rows(scratch: Path) -> Iterator[Row]:
    def run(*arguments: object) -> Cost:
        return cost_of_process(*BREASTCAD, *arguments, "--out", scratch / "cohort", "--overwrite")

    cbis, lesions = data("cbis/cases.csv"), data("mri-series/cases.csv")
    cases = [case.columns | {"image": case.source.images[0]} for case in read_cases(cbis)]
    for count in (50, 500):
        write_table(scratch / f"{count}.csv", list(cases[0]), [list(row.values()) for row in cases[:count]])

    few = run("batch", "mammo", scratch / "50.csv", "--jobs", 1)
    yield "`batch mammo --jobs 1`", "50", *few.cells, ""
    one, two = (run("batch", "mammo", scratch / "500.csv", "--jobs", jobs) for jobs in (1, 2))
    yield "`batch mammo --jobs 1`", "500", *one.cells, f"{one.seconds / few.seconds:.1f} times as long as 50"
    yield "`batch mammo --jobs 2`", "500", *two.cells, f"{one.seconds / two.seconds:.2f} times as fast; target 1.7"
    for modality, table, options, note in (
        ("mammo", cbis, ("--scheme", "leave-one-out"), "the outliner refitted too"),
        ("mri", lesions, ("--method", "paper"), "255 subsets in each of 5 folds"),
    ):
        cost = run("evaluate", modality, table, *options, "--jobs", 2)
        yield f"`evaluate {modality} {' '.join(options)} --jobs 2`", str(len(read_cases(table))), *cost.cells, note
