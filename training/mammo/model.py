"""Makes the default model from the networks of all three rounds.

python -m training.mammo.model CASES.csv FOLDER MODEL.json

Networks are too sure of their own patients. So the first round's give the features from which the score is fitted, the
second round's give the card's figures, and the model is saved with the third round's.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from training.mammo.cards import DATA_TERMS, networks_in
from training.mammo.folds import CALIBRATION, HELD_OUT, fold_of

from breastcad import networks
from breastcad.cohort.journal import Journal
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.metrics import card_figures
from breastcad.cohort.training import train
from breastcad.cohort.validation import validate_model
from breastcad.cohort.workers import Workers
from breastcad.io import read_cases
from breastcad.mammo import MODALITY
from breastcad.model import Card
from breastcad.model_file import save_model

DATA = "masses on CBIS-DDSM's scanned film, on top of networks that learned from {} patients in all"
VALIDATION = "a test on {} other patients, before the networks learned from them too"
PENALTY = 300.0
"""One fold is too few patients to overrule the network's own weights."""


def main(table: Path, folder: Path, out: Path) -> None:
    cases = read_cases(table)
    calibration, held_out = (
        [case for case in cases if fold_of(case.patient) == fold] for fold in (CALIBRATION, HELD_OUT)
    )
    method = MODALITY.method()
    method = replace(method, recipe=replace(method.recipe, penalty=PENALTY), networks=networks_in(folder / "first"))
    card = Card("default", DATA.format(len({case.patient for case in cases})), DATA_TERMS)
    with tempfile.TemporaryDirectory() as scratch:
        model = train(MODALITY, calibration, Path(scratch, out.name), method=method, card=card, scheme=None).model
        measured = replace(model, method=replace(method, networks=networks_in(folder / "measured")))
        validation = validate_model(Cohort(MODALITY, held_out, Journal(Path(scratch)), Workers()), measured)
    shipped = networks_in(folder / "shipped")
    card = replace(
        model.card,
        validation=VALIDATION.format(len({case.patient for case in held_out})),
        figures=card_figures(validation),
        networks={role: networks.card(weights).summary for role, weights in shipped.items()},
    )
    save_model(replace(model, card=card, method=replace(method, networks=shipped)), out, overwrite=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
