"""Each feature from Python, on images that are already in memory."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import inputs
from breastcad import ctlm, mammo, mri
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.io import read_study
from breastcad.model_file import load_model
from breastcad.pipeline.modality import AnyModality
from breastcad.report.writing import write_result
from breastcad.scoring import Result, analyse
from stopwatch import Row, cost_of, data

COLUMNS = ("Python call", "input", "time", "peak memory")


def rows(scratch: Path) -> Iterator[Row]:
    for name, study, click in (("MG1, whole", inputs.mg1(), inputs.MG1_CLICK), ("MG1, a crop", *inputs.mg1_crop())):
        name = f"{name}, {inputs.size_text(study.image.size[:2])}"
        yield _row("mammo: click to score", name, partial(mammo.analyse, study, click))
        yield _row("mammo: the paper's method", name, partial(mammo.analyse, study, click, model="paper"))
        outline = mammo.analyse(study, click).findings[0].region
        yield _row("mammo: rescore an outline", name, partial(mammo.analyse, study, mask=outline))
    for size in (inputs.SMALL_MRI, inputs.LARGE_MRI):
        yield from _searched(mri.MODALITY, "phantom", inputs.mri_study(size), scratch)
    yield from _searched(mri.MODALITY, "nact-06", read_study(data("mri-studies/nact-06")), scratch)
    small = inputs.mri_study(inputs.SMALL_MRI)
    yield _row(
        "mri: search, with motion correction",
        _named("phantom", small),
        partial(mri.analyse, small, correct_motion=True),
    )
    for size in (inputs.CTLM, inputs.LARGE_CTLM):
        yield from _searched(ctlm.MODALITY, "phantom", inputs.ctlm_study(size), scratch)

    study = inputs.ctlm_study(inputs.CTLM)
    for method in ("shape", "paper"):
        yield _row(
            f"ctlm: the method {method}",
            _named("phantom", study),
            lambda method=method: ctlm.analyse(_unseen(study), model=method),
        )
    regions = [finding.region for finding in ctlm.analyse(study).findings]
    for count in (20, 200):
        request = Request(outlines=tuple(regions[index] for index in np.arange(count) % len(regions)))
        work = partial(analyse, ctlm.MODALITY, study, request, load_model(ctlm.MODALITY))
        yield _row(f"ctlm: score {count} objects", _named("phantom", study), work)


def _searched(modality: AnyModality, name: str, study: Study, scratch: Path) -> Iterator[Row]:
    model, name = load_model(modality), _named(name, study)
    yield _row(f"{modality.name}: search and score", name, lambda: analyse(modality, _unseen(study), Request(), model))
    analysis = analyse(modality, study, Request(), model)
    corrected = Request(outlines=(analysis.findings[0].region,), breast=analysis.breast)
    yield _row(f"{modality.name}: rescore an outline", name, partial(analyse, modality, study, corrected, model))
    result = Result(modality, model, (replace(analysis, study=replace(study, dicom_files=())),))
    yield _row(
        f"{modality.name}: write the result", name, partial(write_result, scratch / "result", result, overwrite=True)
    )


def _unseen(study: Study) -> Study:
    """The study with one voxel of its air changed, so that nothing kept from the last run can serve."""
    air = study.image.array[0, 0]
    air[0] = not air[0]
    return study


def _named(name: str, study: Study) -> str:
    return f"{name}, {inputs.size_text(study.image.size)}"


def _row(feature: str, name: str, work: Callable[[], object]) -> Row:
    return feature, name, *cost_of(work).cells
