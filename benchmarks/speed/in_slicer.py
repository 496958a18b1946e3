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
from breastcad.image import Point, Study
from breastcad_slicer.scene.volumes import add_study
from stopwatch import Row, duration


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
        yield "MammoCAD: stroke", name, *_timed_strokes(panel, partial(mammocad_steps.stroke, panel, slot))


def _searched(module: str, study: Study) -> Iterator[Row]:
    panel, name = _fresh(module), f"phantom, {inputs.size_text(study.image.size)}"
    panel.set_volume(add_study(slicer.mrmlScene, study, "study"))
    settle(panel)
    yield f"{module}: Analyse", name, *_timed(panel, [partial(search_steps.analyse, panel)])
    choices = [partial(search_steps.choose_row, panel, row) for row in (1, 0)]
    yield f"{module}: choose a row", name, *_timed(panel, choices)
    search_steps.use_editor(panel, "Paint")
    view = "Green" if module == "CTLMCAD" else "Red"
    yield f"{module}: stroke", name, *_timed_strokes(panel, partial(search_steps.stroke, panel, view))


def _timed_strokes(panel: Any, stroke: Callable[[list[Point]], None]) -> Row:
    """Three strokes, from the middle of the chosen finding to just past its edge."""
    finding = panel.current[1]
    middle, (_, rows, columns) = search_steps.middle(finding), 0.6 * np.array(finding.region.mask.shape)

    def paint(right: float, down: float) -> None:
        before = panel.current[1].region.voxel_count
        stroke([middle, beside(middle, right, down)])
        assert panel.current[1].region.voxel_count > before

    return _timed(panel, [partial(paint, columns, 0), partial(paint, -columns, 0), partial(paint, 0, rows)])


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
