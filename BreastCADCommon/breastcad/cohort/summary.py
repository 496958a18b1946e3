"""Everything that an evaluation reports. This is the content of metrics.json."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan

from breastcad import __version__
from breastcad.cohort.comparison import Comparison
from breastcad.cohort.feature_tables import FeatureTables, feature_tables
from breastcad.cohort.lesions import Lesion, as_arrays, lesions_of, views_of
from breastcad.cohort.metrics import Agreement, Detection, Performance, agreement, detection, performance
from breastcad.cohort.validation import Outcome, Validation
from breastcad.errors import InputError
from breastcad.learning import statistics
from breastcad.learning.recipe import THRESHOLD_RULES, Recipe
from breastcad.learning.statistics import BinormalRoc, Calibration, Roc
from breastcad.pipeline.modality import AnyModality
from breastcad.scoring import FUSIONS, Fusion

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Summary:
    format_version: int
    breastcad_version: str
    modality: str
    method: str
    settings: dict[str, str | float]
    """Those that are set, without what an outliner has learned."""
    recipe: Recipe
    validation: str
    threshold_rule: str
    fusion: Fusion
    cases: int
    patients: int
    auc: float
    """Out of sample, per lesion."""
    per_lesion: Performance
    roc: Roc
    binormal_roc: BinormalRoc | None
    calibration: Calibration
    breakdowns: dict[str, list[Performance]]
    """By view, by fusion rule, by repeat and by the table's own columns."""
    detection: Detection | None
    agreement: Agreement | None
    comparisons: Mapping[str, list[Comparison]]
    feature_tables: FeatureTables | None
    problems: dict[int, str]
    """By row, why a case's lesion has no score."""


def summarise(
    modality: AnyModality,
    validation: Validation,
    fusion: Fusion,
    subgroups: Sequence[str],
    comparisons: Mapping[str, list[Comparison]],
) -> Summary:
    outcomes, recipe, settings = validation.outcomes, validation.method.recipe, vars(validation.method.settings)
    lesions = lesions_of(outcomes, fusion)
    malignant, scores, patients = as_arrays(lesions)
    problems = {view.first.case.row: view.first.problem for view in views_of(outcomes) if _is_lost(view)}
    if malignant.all() or not malignant.any():
        raise InputError("No benign finding was scored, so there is nothing to tell the malignant ones from.")
    roc = statistics.roc(malignant, scores, patients)
    return Summary(
        format_version=FORMAT_VERSION,
        breastcad_version=__version__,
        modality=modality.name,
        method=validation.method.name,
        settings={name: value for name, value in settings.items() if isinstance(value, str | int | float)},
        recipe=recipe,
        validation=validation.description,
        threshold_rule="0.5, since oversampling balances the classes"
        if recipe.oversample and recipe.threshold_rule == "balanced"
        else THRESHOLD_RULES[recipe.threshold_rule],
        fusion=fusion,
        cases=len(validation.cases),
        patients=len({case.patient for case in validation.cases}),
        auc=roc.auc.value,
        per_lesion=performance("per lesion", lesions),
        roc=roc,
        binormal_roc=statistics.binormal_roc(malignant, scores),
        calibration=statistics.calibration(malignant, scores, patients),
        breakdowns=_breakdowns(outcomes, lesions, fusion, subgroups),
        detection=detection(validation),
        agreement=agreement(outcomes),
        comparisons=comparisons,
        feature_tables=feature_tables(modality, validation),
        problems=dict(sorted(problems.items())),
    )


def _is_lost(view: Lesion) -> bool:
    return view.first.finding.marked and isnan(view.score)


def _breakdowns(
    outcomes: Sequence[Outcome], lesions: Sequence[Lesion], fusion: Fusion, subgroups: Sequence[str]
) -> dict[str, list[Performance]]:
    views, tables = views_of(outcomes), {}
    if len(views) > len(lesions):
        tables["view"] = [performance("every view", views), *_split(views, lambda outcome: outcome.view)]
        tables["fusion rule"] = [performance(rule, lesions_of(outcomes, rule)) for rule in FUSIONS]
    if any(outcome.repeat for outcome in outcomes):
        tables["repeat"] = _split(lesions, lambda outcome: f"{outcome.repeat + 1:02}")
    for name in subgroups:
        # A column such as the scanner may differ between a lesion's views; each value then gets its own views.
        values = sorted({outcome.case.columns[name] for outcome in outcomes})
        parts = {value: [each for each in outcomes if each.case.columns[name] == value] for value in values}
        tables[name] = [performance(value or "(blank)", lesions_of(part, fusion)) for value, part in parts.items()]
    return tables


def _split(lesions: Sequence[Lesion], name_of: Callable[[Outcome], str]) -> list[Performance]:
    parts = defaultdict(list)
    for lesion in lesions:
        parts[name_of(lesion.first) or "(unknown)"].append(lesion)
    return [performance(name, parts[name]) for name in sorted(parts)]
