"""The commands that work on a cases table."""

from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from breastcad.cases import Case, Source
from breastcad.cli.choices import changes_recipe, chosen_method, chosen_model
from breastcad.cohort.sharing import grouped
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
    with _running(options) as run:
        problems = run_batch(modality, cases, options.out, model, fusion=options.fusion, **run)
    print(f"Analysed {len(cases) - len(problems)} of {len(cases)} cases: {options.out / FINDINGS_FILE}")
    return _listed(problems)


def train_command(options: Namespace) -> list[str]:
    from breastcad.cohort.schemes import Scheme
    from breastcad.cohort.training import OWN_CASES, train

    modality, cases = modality_named(options.modality), _cases(options)
    card = Card(options.name or options.out.stem, options.data or OWN_CASES, options.terms, options.simulated)
    with _running(options) as run:
        training = train(
            modality,
            cases,
            options.out,
            method=chosen_method(modality, options),
            card=card,
            scheme=Scheme(folds=options.folds, seed=options.seed) if options.folds else None,
            **run,
        )
    card = training.model.card
    print(model_summary(modality, training.model))
    if card.figures:
        print(f"By {card.validation}: {figures_text(card.figures)}.")
    print(*training.notes, f"Model: {options.out}", sep="\n")
    return _failures(training.problems, training.failed_rows)


def evaluate_command(options: Namespace) -> list[str]:
    from breastcad.cohort.evaluation import REPORT_FILE, evaluate
    from breastcad.cohort.readings import read_readings
    from breastcad.cohort.schemes import Scheme

    modality, cases = modality_named(options.modality), _cases(options)
    tests_a_model = options.model or options.readings
    if tests_a_model and changes_recipe(options):
        raise InputError("A --model is tested as it is; to change the recipe, cross-validate a --method instead.")
    with _running(options) as run:
        summary = evaluate(
            modality,
            cases,
            options.out,
            chosen_model(modality, options) if tests_a_model else chosen_method(modality, options),
            scheme=Scheme(options.scheme, options.folds, options.repeats, options.site, options.seed),
            against=[
                modality.method(name) if name in modality.method_names else load_model(modality, name)
                for name in options.against
            ],
            paper_tables=options.paper_tables,
            subgroups=options.by,
            reader=options.reader,
            readings=[reading for file in options.readings for reading in read_readings(file)],
            prevalence=options.prevalence,
            fusion=options.fusion,
            **run,
        )
    print(*_headlines(summary), *summary.caveats, f"Report: {options.out / REPORT_FILE}", sep="\n")
    return _failures(summary.problems, summary.failed_rows)


def _cases(options: Namespace) -> list[Case]:
    # A cluster's workers run in folders of their own.
    cases = read_cases(options.cases.absolute() if options.scheduler else options.cases)
    return [replace(case, source=_completed(case.source, options)) for case in cases]


def _completed(source: Source, options: Namespace) -> Source:
    """The options serve for what a row leaves blank, in each of its visits."""
    return replace(
        source,
        spacing_mm=source.spacing_mm or options.spacing,
        times_s=source.times_s or options.times,
        phases=source.phases or options.phases,
        correct_motion=options.correct_motion,
        priors=tuple(_completed(prior, options) for prior in source.priors),
    )


@contextmanager
def _running(options: Namespace) -> Iterator[dict[str, Any]]:
    """The arguments that all three commands take. Of the inputs, a name that is no file does no harm."""
    given = vars(options)
    inputs = [Path(each) for each in (options.cases, given.get("model"), *given.get("against", ())) if each]
    with Workers(options.jobs, options.scheduler, show_progress=True) as workers:
        yield {"workers": workers, "overwrite": options.overwrite, "inputs": inputs}


def _headlines(summary: "Summary") -> Iterator[str]:
    area, figures = summary.roc.auc, summary.per_lesion
    yield (
        f"AUC {area.value:.3f} (95% interval {area.low:.3f} to {area.high:.3f}) on {figures.lesions} lesions,"
        f" {figures.unscored_malignant + figures.unscored_benign} of them missed or unscored, by {summary.validation}."
    )
    if study := summary.reader_study:
        gain = study.gain.difference
        yield (
            f"{len(study.aided.readers)} reader(s) of {study.cases} cases: AUC {study.unaided.auc.value:.3f} unaided"
            f" and {study.aided.auc.value:.3f} aided, a change of {gain.value:+.3f}"
            f" ({gain.low:+.3f} to {gain.high:+.3f})."
        )


def _failures(problems: Mapping[int, str], failed_rows: Collection[int]) -> list[str]:
    """A lesion that the method missed, or would not score, is a result. Its case has not failed."""
    for result, rows in grouped(sorted(problems.keys() - set(failed_rows)), problems.get).items():
        print(f"Row(s) {', '.join(map(str, rows))}: {result}")
    return _listed({row: problems[row] for row in failed_rows})


def _listed(problems: Mapping[int, str]) -> list[str]:
    return [f"Row {row}: {problem}" for row, problem in problems.items()]
