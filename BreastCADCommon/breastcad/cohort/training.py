"""Training a model on a cases table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.journal import Journal
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.metrics import card_figures
from breastcad.cohort.table import FindingTable
from breastcad.cohort.validation import DEFAULT_SCHEME, Scheme, cross_validate_method, require_labelled
from breastcad.cohort.workers import Workers
from breastcad.io import require_free_file
from breastcad.model import Card, Model
from breastcad.model.training import Terms, fit_model
from breastcad.model_file import save_model
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import Modality

OWN_CASES = "the user's own cases"


@dataclass(frozen=True)
class Training(Generic[S]):
    model: Model[S]
    problems: dict[int, str]
    """By row, why a case's lesion was not learned from."""


def train(
    modality: Modality[S],
    cases: Sequence[Case],
    out: Path | str,
    *,
    method: Method[S] | None = None,
    card: Card | None = None,
    scheme: Scheme | None = DEFAULT_SCHEME,
    workers: Workers | None = None,
    overwrite: bool = False,
) -> Training[S]:
    """Fit a model to all the cases and save it as `out`. Its card gets the figures of `scheme`, unless that is None."""
    out, method = Path(out), method or modality.method()
    card = card or Card(out.stem, OWN_CASES)
    if any(case.simulated for case in cases):
        card = replace(card, simulated=True, data="generated phantoms" if card.data == OWN_CASES else card.data)
    require_labelled(cases)
    require_free_file(out, overwrite)
    cohort = Cohort(modality, cases, Journal.beside(out), workers or Workers())

    if scheme:
        validation = cross_validate_method(cohort, method, scheme)
        card = replace(card, validation=validation.description, figures=card_figures(validation))
    (settings,) = cohort.fit_outliners(method, [np.ones(len(cases), dtype=bool)]) or [cohort.ready_settings(method)]
    (observations,) = cohort.measure([replace(method, settings=settings)])
    table, features = FindingTable.of(modality, cases, observations, cohort.patients), method.recipe.features
    table.require_usable(cases, features)
    usable = table.measured(features)
    terms: list[Terms] = [
        cases[table.case_of_row[row]].truth.descriptors if table.findings[row].marked else {}
        for row in np.flatnonzero(usable)
    ]
    method = replace(method, settings=settings)
    model = fit_model(modality, method, table.samples.take(usable), card, terms, cohort.workers.mapper("Training"))

    save_model(model, out, overwrite=overwrite)
    cohort.journal.discard()
    lost = [row for row in np.flatnonzero(~usable).tolist() if table.findings[row].marked]
    return Training(model, {cases[table.case_of_row[row]].row: table.problem(row, features) for row in lost})
