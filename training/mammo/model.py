"""Fits the default model on patients whom the networks have not seen, since they are too sure of their own.

python -m training.mammo.model CASES.csv MODEL.json
"""

import sys
from dataclasses import replace

from training.mammo.cards import DATA_TERMS
from training.mammo.folds import CALIBRATION, fold_of

from breastcad.cohort.training import train
from breastcad.io import read_cases
from breastcad.mammo import MODALITY
from breastcad.model import Card

DATA = "masses on CBIS-DDSM's scanned film, on top of networks that learned from 451 other patients"
PENALTY = 300.0
"""One fold is too few patients to overrule the network's own weights."""


def main(table: str, out: str) -> None:
    cases = [case for case in read_cases(table) if fold_of(case.patient) == CALIBRATION]
    method = MODALITY.method()
    method = replace(method, recipe=replace(method.recipe, penalty=PENALTY))
    # The networks' recipe was chosen on this fold, so figures from it would flatter the card.
    train(MODALITY, cases, out, method=method, card=Card("default", DATA, DATA_TERMS), scheme=None, overwrite=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
