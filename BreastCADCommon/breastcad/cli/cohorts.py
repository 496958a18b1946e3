"""The commands that work on a cases table."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from breastcad.cases import Case
from breastcad.cli.choices import changes_recipe, chosen_method, chosen_model
from breastcad.cohort.workers import Workers
from breastcad.errors import InputError
from breastcad.io import read_cases
from breastcad.modalities import modality_named
from breastcad.model import Card
from breastcad.model_file import load_model
from breastcad.report.wording import figures_text
from breastcad.scoring import model_summary

if TYPE_CHECKING:
    from breastcad.cohort.summary import Summary


def batch_command(options: Namespace) -> list[str]:
    from breastcad.cohort.batch import FINDINGS_FILE, run_batch

    modality, cases = modality_named(options.modality), _cases(options)
    model = chosen_model(modality, options)
    with _workers(options) as workers:
        problems = run_batch(
            modality, cases, options.out, model, fusion=options.fusion, workers=workers, overwrite=options.overwrite
        )
    print(f"Analysed {len(cases) - len(problems)} of {len(cases)} cases: {options.out / FINDINGS_FILE}")
    return _listed(problems)


def train_command(options: Namespace) -> list[str]:
    from breastcad.cohort.training import OWN_CASES, train
    from breastcad.cohort.validation import Scheme

    modality, cases = modality_named(options.modality), _cases(options)
    card = Card(options.name or options.out.stem, options.data or OWN_CASES, options.terms, options.simulated)
    with _workers(options) as workers:
        training = train(
            modality,
            cases,
            options.out,
            method=chosen_method(modality, options),
            card=card,
            scheme=Scheme(folds=options.folds, seed=options.seed) if options.folds else None,
            workers=workers,
            overwrite=options.overwrite,
        )
    card = training.model.card
    print(model_summary(modality, training.model))
    if card.figures:
        print(f"By {card.validation}: {figures_text(card.figures)}.")
    print(f"Model: {options.out}")
    return _failures(training.problems)


def evaluate_command(options: Namespace) -> list[str]:
    from breastcad.cohort.evaluation import REPORT_FILE, evaluate
    from breastcad.cohort.validation import Scheme

    modality, cases = modality_named(options.modality), _cases(options)
    if options.model and changes_recipe(options):
        raise InputError("A --model is tested as it is; to change the recipe, cross-validate a --method instead.")
    with _workers(options) as workers:
        summary = evaluate(
            modality,
            cases,
            options.out,
            chosen_model(modality, options) if options.model else chosen_method(modality, options),
            scheme=Scheme(options.scheme, options.folds, options.repeats, options.site, options.seed),
            against=[
                modality.method(name) if name in modality.method_names else load_model(modality, name)
                for name in options.against
            ],
            paper_tables=options.paper_tables,
            subgroups=options.by,
            reader=options.reader,
            fusion=options.fusion,
            workers=workers,
            overwrite=options.overwrite,
        )
    print(_headline(summary))
    print(f"Report: {options.out / REPORT_FILE}")
    return _failures(summary.problems)


def _cases(options: Namespace) -> list[Case]:
    """The table's cases. The options serve for what a row leaves blank."""
    return [
        replace(
            case,
            source=replace(
                case.source,
                spacing_mm=case.source.spacing_mm or options.spacing,
                times_s=case.source.times_s or options.times,
                phases=case.source.phases or options.phases,
                correct_motion=options.correct_motion,
            ),
        )
        # A cluster's workers run in folders of their own.
        for case in read_cases(options.cases.absolute() if options.scheduler else options.cases)
    ]


def _workers(options: Namespace) -> Workers:
    return Workers(options.jobs, options.scheduler, show_progress=True)


def _headline(summary: "Summary") -> str:
    area, figures = summary.roc.auc, summary.per_lesion
    return (
        f"AUC {area.value:.3f} (95% interval {area.low:.3f} to {area.high:.3f}) on {figures.lesions} lesions,"
        f" {figures.unscored_malignant + figures.unscored_benign} of them missed or unscored, by {summary.validation}."
    )


def _failures(problems: Mapping[int, str]) -> list[str]:
    """A lesion that the method missed, or would not score, is a result. Its case has not failed."""
    from breastcad.cohort.observation import MISSED
    from breastcad.cohort.table import UNFAMILIAR

    results = (MISSED, UNFAMILIAR)
    for result in results:
        if rows := [str(row) for row, problem in problems.items() if problem == result]:
            print(f"Row(s) {', '.join(rows)}: {result}")
    return _listed({row: problem for row, problem in problems.items() if problem not in results})


def _listed(problems: Mapping[int, str]) -> list[str]:
    return [f"Row {row}: {problem}" for row, problem in problems.items()]
