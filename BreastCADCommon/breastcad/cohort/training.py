"""Training a model on a cases table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic

import numpy as np

from breastcad.cases import Case
from breastcad.cohort.exclusion import why_untestable, without_flattering_cases
from breastcad.cohort.files import named_paths
from breastcad.cohort.journal import Journal
from breastcad.cohort.measuring import Cohort
from breastcad.cohort.metrics import card_figures
from breastcad.cohort.schemes import DEFAULT_SCHEME, Scheme, require_labelled
from breastcad.cohort.segmenters import fit_segmenters, with_shipped_segmenter
from breastcad.cohort.table import FindingTable
from breastcad.cohort.validation import cross_validate_method
from breastcad.cohort.workers import Workers
from breastcad.io import claim_file
from breastcad.learning.fitting import usable
from breastcad.model import Card, Model
from breastcad.model.training import fit_model
from breastcad.model_file import save_model
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import Modality

OWN_CASES = "the user's own cases"


@dataclass(frozen=True)
class Training(Generic[S]):
    model: Model[S]
    problems: dict[int, str]
    """By row, why a case's lesion was not learned from."""
    failed_rows: list[int]
    """Those of `problems` that are faults of a case, and not a miss."""
    notes: tuple[str, ...]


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
    inputs: Iterable[Path] = (),
) -> Training[S]:
    """Fit a model to all the cases and save it as `out`. Its card gets the figures of `scheme`, unless that is None.

    `inputs` are files beside the cases' own, such as their table, that must not be replaced.
    """
    out, method = Path(out), method or modality.method()
    card = card or Card(out.stem, OWN_CASES)
    if any(case.simulated for case in cases):
        card = replace(card, simulated=True, data="generated phantoms" if card.data == OWN_CASES else card.data)
    require_labelled(cases)
    with claim_file(out, overwrite, [*inputs, *named_paths(cases)]) as output:
        cohort = Cohort(modality, cases, Journal(output.workspace.progress), workers or Workers())
        card, notes = _validated(cohort, method, scheme, card) if scheme else (card, ())
        training = _fit(cohort, method, card, notes)
        with output.staging() as staging:
            save_model(training.model, staging / out.name)
    return training


def _validated(cohort: Cohort[S], method: Method[S], scheme: Scheme, card: Card) -> tuple[Card, tuple[str, ...]]:
    """The card with its figures, and what there is to say of the cases that are left out of them."""
    validation = without_flattering_cases(cohort.modality, cross_validate_method(cohort, method, scheme))
    if reason := why_untestable(validation):
        return card, (f"{reason} Its card has no figures.",)
    card = replace(card, validation=validation.description, figures=card_figures(validation))
    return card, tuple(validation.left_out.notes(method.name))


def _fit(cohort: Cohort[S], method: Method[S], card: Card, notes: tuple[str, ...]) -> Training[S]:
    modality, cases = cohort.modality, cohort.cases
    refitted = fit_segmenters(cohort, method, lambda: [np.ones(len(cases), dtype=bool)])
    method, shipped_images = (refitted[0], ()) if refitted else with_shipped_segmenter(modality, method)
    (observations,) = cohort.measure([method])
    table = FindingTable.of(modality, cases, observations, cohort.patients)
    table.require_usable(method.recipe)
    terms = [table.case_of(row).truth.descriptors if each.marked else {} for row, each in enumerate(table.findings)]
    images = [*shipped_images, *(digest for observation in observations for digest in observation.images)]
    model = fit_model(modality, method, table.samples, card, terms, cohort.workers.mapper("Training"), images)
    lost = [row for row in np.flatnonzero(~usable(method.recipe, table.samples)).tolist() if table.findings[row].marked]
    problems = {table.case_of(row).row: table.problem(row, method.recipe) for row in lost}
    failed = {table.case_of(row).row for row in lost if not table.findings[row].searched}
    return Training(model, problems, sorted(failed), notes)
