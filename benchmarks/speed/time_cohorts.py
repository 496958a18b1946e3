"""Cohort commands on the real training sets."""

from collections.abc import Iterator
from pathlib import Path

from breastcad.io import read_cases, write_table
from stopwatch import BREASTCAD, Cost, Row, cost_of_process, data

COLUMNS = ("command", "cases", "time", "peak memory of a process", "note")


def rows(scratch: Path) -> Iterator[Row]:
    def run(*arguments: object) -> Cost:
        return cost_of_process(*BREASTCAD, *arguments, "--out", scratch / "cohort", "--overwrite")

    cbis, lesions = data("cbis/cases.csv"), data("mri-lesions/cases.csv")
    cases = read_cases(cbis)
    tenth = [case.columns | {"image": case.source.images[0]} for case in cases[::10]]
    write_table(scratch / "tenth.csv", list(tenth[0]), [list(row.values()) for row in tenth])

    few = run("batch", "mammo", scratch / "tenth.csv", "--jobs", 1)
    yield "`batch mammo --jobs 1`", str(len(tenth)), *few.cells, ""
    one = run("batch", "mammo", cbis, "--jobs", 1)
    yield "`batch mammo --jobs 1`", str(len(cases)), *one.cells, f"{one.seconds / few.seconds:.1f} times the tenth"
    two = run("batch", "mammo", cbis, "--jobs", 2)
    yield (
        "`batch mammo --jobs 2`",
        str(len(cases)),
        *two.cells,
        f"{one.seconds / two.seconds:.2f} times as fast; target 1.7",
    )
    for modality, table, options, note in (
        ("mammo", cbis, ("--scheme", "leave-one-out"), "the outliner refitted too"),
        ("mri", lesions, ("--method", "paper"), "255 subsets in each of 5 folds"),
    ):
        cost = run("evaluate", modality, table, *options, "--jobs", 2)
        yield f"`evaluate {modality} {' '.join(options)} --jobs 2`", str(len(read_cases(table))), *cost.cells, note
