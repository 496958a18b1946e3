"""Each feature from Python, on images that are already in memory."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import inputs
from breastcad import ctlm, mammo, mri
from breastcad.findings import Finding, Request
from breastcad.image import Study
from breastcad.model_file import load_model
from breastcad.pipeline.driver import prepare
from breastcad.pipeline.modality import AnyModality
from breastcad.scoring import analyse, score_finding
from stopwatch import Row, cost_of

COLUMNS = ("Python call", "input", "time", "peak memory")


def rows(scratch: Path) -> Iterator[Row]:
    yield _row("mammo: a click", _named("MG1", inputs.mg1()), partial(mammo.analyse, inputs.mg1(), inputs.MG1_CLICK))
    yield from _searched(mammo.MODALITY, "MG1", inputs.mg1())
    for size in (inputs.SMALL_MRI, inputs.LARGE_MRI):
        yield from _searched(mri.MODALITY, "phantom", inputs.mri_study(size))
    for size in (inputs.CTLM, inputs.LARGE_CTLM):
        yield from _searched(ctlm.MODALITY, "phantom", inputs.ctlm_study(size))


def _searched(modality: AnyModality, name: str, study: Study) -> Iterator[Row]:
    model, name = load_model(modality), _named(name, study)
    yield _row(f"{modality.name}: a search", name, partial(analyse, modality, study, Request(), model))
    analysis, context = analyse(modality, study, Request(), model), prepare(modality, study, Request(), model.method)
    corrected = Finding(analysis.findings[0].region, "outline")
    yield _row(
        f"{modality.name}: a corrected outline", name, lambda: score_finding(context.measure(corrected, True), model)
    )


def _named(name: str, study: Study) -> str:
    return f"{name}, {inputs.size_text(study.image.size)}"


def _row(feature: str, name: str, work: Callable[[], object]) -> Row:
    return feature, name, *cost_of(work).cells
