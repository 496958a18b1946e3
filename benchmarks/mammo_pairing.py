"""Pairing across CC and MLO, among all that the search marks on CBIS-DDSM patients whom the networks have not seen.

python -m benchmarks.mammo_pairing FOLDER/measured
python -m benchmarks.mammo_pairing FOLDER/first --fit

The folders are as for `mammo_networks`. With --fit it prints the weights for `examination/pairing.py` instead.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from benchmarks.mammo_networks import default_with, films_of, is_on, report
from sklearn.linear_model import LogisticRegression
from training.mammo.folds import CALIBRATION, HELD_OUT

from breastcad.cases import Case
from breastcad.findings import Analysis, Finding, Request
from breastcad.io import read_study
from breastcad.learning.statistics.estimate import proportion
from breastcad.mammo import MODALITY
from breastcad.mammo.examination import link, sightings_of
from breastcad.mammo.examination.pairing import comparison
from breastcad.model import AnyModel
from breastcad.scoring import analyse


@dataclass(frozen=True)
class Breast:
    views: Sequence[Analysis]
    masses: Sequence[Sequence[Case]]
    """Those of each view."""

    def mass_under(self, view: int, mark: Finding) -> str | None:
        return next((case.lesion for case in self.masses[view] if is_on(mark, case)), None)


def searched_breasts(fold: int, model: AnyModel) -> list[Breast]:
    """Those with a mass that shows in two views."""
    films = defaultdict(list)
    for cases in films_of(fold):
        films[cases[0].patient, cases[0].source.side].append(cases)
    return [
        Breast([analyse(MODALITY, read_study(cases[0].source), Request(detail=False), model) for cases in both], both)
        for both in films.values()
        if len(both) == 2 and {case.lesion for case in both[0]} & {case.lesion for case in both[1]}
    ]


def fit(breasts: Sequence[Breast]) -> None:
    """On the pairs that hold a true mass, since two false marks may well show one thing that nobody has labelled."""
    rows, same = [], []
    for breast in breasts:
        for one, other in product(*map(sightings_of, breast.views)):
            masses = breast.mass_under(0, one.finding), breast.mass_under(1, other.finding)
            if any(masses) and (differences := comparison(one, other)):
                rows.append(differences)
                same.append(masses[0] == masses[1])
    fitted = LogisticRegression(C=3).fit([list(row.values()) for row in rows], same)
    print("WEIGHTS =", dict(zip(rows[0], fitted.coef_[0].round(2).tolist(), strict=True)))
    print("INTERCEPT =", fitted.intercept_[0].round(2))


def evaluate(breasts: Sequence[Breast]) -> None:
    right, contested, lone_paired, gaps_mm = [], [], [], []
    for breast in breasts:
        views = link(breast.views)
        for mass in {case.lesion for cases in breast.masses for case in cases}:
            marks = [
                [each for each in sightings_of(view) if breast.mass_under(place, each.finding) == mass]
                for place, view in enumerate(views)
            ]
            first, second = ({each.finding.lesion_id for each in view} for view in marks)
            if first and second:
                right.append(bool(first & second))
                contested.append(sum(len(view.findings) for view in views) > 2)
                if marks[0][0].position and marks[1][0].position:
                    gaps_mm.append(abs(marks[0][0].position.depth_mm - marks[1][0].position.depth_mm))
            elif first or second:
                lone_paired.append(any(each.lesion_id in first | second for each in views[bool(first)].findings))
    print(f"{len(breasts)} breasts; {len(right)} masses marked in both views, {sum(contested)} beside other marks")
    report("paired rightly", proportion(np.array(right), np.arange(len(right))))
    report("paired rightly beside other marks", float(np.mean(right, where=contested)))
    report(f"marked in one view, of {len(lone_paired)}, and wrongly paired", float(np.mean(lone_paired)))
    report("median difference in depth, mm", float(np.median(gaps_mm)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", type=Path)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    model = default_with(options.networks)
    if options.fit:
        fit(searched_breasts(CALIBRATION, model))
    else:
        evaluate(searched_breasts(HELD_OUT, model))


if __name__ == "__main__":
    main()
