"""Runs inside Slicer, for `time_panels.py`."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import qt
import slicer

import inputs
from application import breastmricad_steps as search_steps
from application import mammocad_steps
from application.driving import beside, open_module, settle
from breastcad.image import Study
from breastcad_slicer.scene.volumes import add_study
from stopwatch import Row, duration

STROKES = 3


def run(results: str) -> None:
    slicer.util.mainWindow().setGeometry(0, 0, 1440, 860)
    rows = list(_mammocad())
    for size in (inputs.SMALL_MRI, inputs.LARGE_MRI):
        rows += _searched("BreastMRICAD", inputs.mri_study(size))
    for size in (inputs.CTLM, inputs.LARGE_CTLM):
        rows += _searched("CTLMCAD", inputs.ctlm_study(size))
    Path(results).write_text(json.dumps(rows))


def _mammocad() -> Iterator[Row]:
    for study, (x, y) in (inputs.mg1_crop(), (inputs.mg1(), inputs.MG1_CLICK)):
        panel, name, pixel = _fresh("MammoCAD"), f"MG1, {inputs.size_text(study.image.size[:2])}", (x, y, 0)
        panel.choosers["CC"].choose(add_study(slicer.mrmlScene, study, "study"))
        settle(panel)
        (slot,) = panel.logic.views
        yield "MammoCAD: click", name, *_timed(panel, [partial(mammocad_steps.mark, panel, slot, pixel)])
        mammocad_steps.use_editor(panel, "Paint")
        ends = [beside(pixel, right=200, down=100 * number) for number in range(STROKES)]
        yield (
            "MammoCAD: stroke",
            name,
            *_timed(panel, [partial(mammocad_steps.stroke, panel, slot, [pixel, end]) for end in ends]),
        )


def _searched(module: str, study: Study) -> Iterator[Row]:
    panel, name = _fresh(module), f"phantom, {inputs.size_text(study.image.size)}"
    panel.set_volume(add_study(slicer.mrmlScene, study, "study"))
    settle(panel)
    yield f"{module}: Analyse", name, *_timed(panel, [partial(search_steps.analyse, panel)])
    yield (
        f"{module}: choose a row",
        name,
        *_timed(panel, [partial(search_steps.choose_row, panel, row) for row in (1, 0)]),
    )
    search_steps.use_editor(panel, "Paint")
    middle, reach = search_steps.middle(search_steps.findings(panel)[0]), round(14 / study.image.spacing_mm[0])
    ends = [beside(middle, right=step * reach) for step in (1, -1, 1.3)]
    yield (
        f"{module}: stroke",
        name,
        *_timed(panel, [partial(search_steps.stroke, panel, "Red", [middle, end]) for end in ends]),
    )


def _fresh(module: str) -> Any:
    slicer.mrmlScene.Clear()
    return open_module(module)


def _timed(panel: Any, actions: list[Callable[[], object]]) -> Row:
    """The median over the actions of the whole time, the time in the panel's own update, and the longest freeze."""
    update, beats, updating = panel.update, [], []

    def timed_update() -> None:
        start = time.perf_counter()
        update()
        updating.append(time.perf_counter() - start)

    heart = qt.QTimer()
    heart.connect("timeout()", lambda: beats.append(time.perf_counter()))
    heart.start(5)
    panel.update, times = timed_update, []
    for action in actions:
        beats[:], updating[:] = [time.perf_counter()], []
        action()
        beats.append(time.perf_counter())
        times.append((beats[-1] - beats[0], sum(updating), np.diff(beats).max()))
    heart.stop()
    del panel.update
    return tuple(map(duration, np.median(times, axis=0)))
