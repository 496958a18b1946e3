"""Everything that an evaluation reports. This is the content of metrics.json."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan

from breastcad import __version__
from breastcad.cohort.annotations import was_relabelled
from breastcad.cohort.comparison import Comparison
from breastcad.cohort.detection import Detection, detection
from breastcad.cohort.feature_tables import FeatureTables, feature_tables
from breastcad.cohort.lesions import ScoredLesion, as_arrays, lesions_of, views_of
from breastcad.cohort.metrics import Agreement, Performance, agreement, performance
from breastcad.cohort.predictions import LeftOut, Prediction, Validation
from breastcad.cohort.reader_study import ReadCase, ReaderStudy, reader_study
from breastcad.cohort.sharing import grouped
from breastcad.learning import statistics
from breastcad.learning.recipe import THRESHOLD_RULES, Recipe
from breastcad.learning.statistics import BinormalRoc, Calibration, PredictiveValues, Roc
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
    """Those that are set, without what a segmenter has learned."""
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
    failed_rows: list[int]
    """Those of `problems` that are faults of a case, and not a miss or an unfamiliar finding."""
    retrained: bool
    """Whether models were fitted to these cases in folds. If not, one model was tested as it is."""
    left_out: LeftOut
    labelled_by_readers: int
    """How many case(s) have a label that a reader set."""
    predictive_values: PredictiveValues
    reader_study: ReaderStudy | None

    @property
    def caveats(self) -> Iterator[str]:
        """What must be said beside the figures."""
        if self.retrained:
            yield "New models were trained on these cases, fold by fold; this is no test of a shipped or saved model."
        yield from self.left_out.notes(self.method)
        for rival in (each for rows in self.comparisons.values() for each in rows):
            yield from replace(rival.left_out, copies=[]).notes(rival.performance.name)
        if self.labelled_by_readers:
            yield f"{self.labelled_by_readers} case(s) have a label that a reader set, and may not be pathology."
        if self.reader_study and (others := [name for name in self.reader_study.aided_by if name != self.method]):
            yield f'Readers were aided by "{others[0]}", which is not the model that is tested here.'


def summarise(
    modality: AnyModality,
    validation: Validation,
    fusion: Fusion,
    subgroups: Sequence[str],
    comparisons: Mapping[str, list[Comparison]],
    prevalence: float | None,
    read: Sequence[ReadCase],
) -> Summary:
    predictions, recipe, settings = validation.predictions, validation.method.recipe, vars(validation.method.settings)
    lesions = lesions_of(predictions, fusion)
    malignant, scores, patients = as_arrays(lesions)
    lost = sorted((view.first for view in views_of(predictions) if _is_lost(view)), key=lambda each: each.case.row)
    overall = performance("per lesion", lesions)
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
        patients=len({validation.people[case.row] for case in validation.cases}),
        auc=roc.auc.value,
        per_lesion=overall,
        roc=roc,
        binormal_roc=statistics.binormal_roc(malignant, scores),
        calibration=statistics.calibration(malignant, scores, patients),
        breakdowns=_breakdowns(predictions, lesions, fusion, subgroups),
        detection=detection(validation),
        agreement=agreement(predictions),
        comparisons=comparisons,
        feature_tables=feature_tables(modality, validation),
        problems={each.case.row: each.problem for each in lost},
        failed_rows=sorted({each.case.row for each in lost if each.failed}),
        retrained=validation.retrained,
        left_out=validation.left_out,
        labelled_by_readers=sum(map(was_relabelled, validation.cases)),
        predictive_values=statistics.predictive_values(overall.confusion, prevalence or float(malignant.mean())),
        reader_study=reader_study(read, validation, lesions) if read else None,
    )


def _is_lost(view: ScoredLesion) -> bool:
    return view.first.finding.marked and isnan(view.score)


def _breakdowns(
    predictions: Sequence[Prediction], lesions: Sequence[ScoredLesion], fusion: Fusion, subgroups: Sequence[str]
) -> dict[str, list[Performance]]:
    views, tables = views_of(predictions), {}
    if len(views) > len(lesions):
        tables["view"] = [performance("every view", views), *_split(views, lambda prediction: prediction.view)]
        tables["fusion rule"] = [performance(rule, lesions_of(predictions, rule)) for rule in FUSIONS]
    if any(prediction.repeat for prediction in predictions):
        tables["repeat"] = _split(lesions, lambda prediction: f"{prediction.repeat + 1:02}")
    return tables | {name: _by_column(predictions, name, fusion) for name in subgroups}


def _by_column(predictions: Sequence[Prediction], name: str, fusion: Fusion) -> list[Performance]:
    """A column such as the scanner may differ between a lesion's views; each value then gets its own views."""
    parts = grouped(predictions, lambda each: each.case.columns[name])
    return [performance(value or "(blank)", lesions_of(parts[value], fusion)) for value in sorted(parts)]


def _split(lesions: Sequence[ScoredLesion], name_of: Callable[[Prediction], str]) -> list[Performance]:
    parts = grouped(lesions, lambda lesion: name_of(lesion.first) or "(unknown)")
    return [performance(name, parts[name]) for name in sorted(parts)]
