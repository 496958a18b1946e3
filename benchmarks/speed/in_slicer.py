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
from application import steps
from application.driving import beside, open_module, render_three_d, settle
from breastcad.image import Study
from stopwatch import Row, duration


def run(results: str) -> None:
    slicer.util.mainWindow().setGeometry(0, 0, 1440, 860)
    render_three_d(False)
    rows = list(_mammocad())
    for size in (inputs.SMALL_MRI, inputs.LARGE_MRI):
        rows += _searched("BreastMRICAD", inputs.mri_study(size))
    for size in (inputs.CTLM, inputs.LARGE_CTLM):
        rows += _searched("CTLMCAD", inputs.ctlm_study(size))
    Path(results).write_text(json.dumps(rows))


def _mammocad() -> Iterator[Row]:
    for study, (x, y) in (inputs.mg1_crop(), (inputs.mg1(), inputs.MG1_CLICK)):
        panel, name = _fresh("MammoCAD"), f"MG1, {inputs.size_text(study.image.size[:2])}"
        yield "MammoCAD: show", name, *_timed([partial(steps.show, "MammoCAD", study)])
        view = steps.view_of(panel.review.images[0])
        yield "MammoCAD: click", name, *_timed([partial(steps.add_by_click, panel, view, (x, y, 0))])
        yield "MammoCAD: stroke", name, *_timed_strokes(panel, view)


def _searched(module: str, study: Study) -> Iterator[Row]:
    panel, name = _fresh(module), f"phantom, {inputs.size_text(study.image.size)}"
    yield f"{module}: show", name, *_timed([partial(steps.show, module, study)])
    yield f"{module}: Analyse", name, *_timed([partial(steps.analyse, panel)])
    yield f"{module}: choose a row", name, *_timed([partial(steps.choose_row, panel, 0)])
    yield f"{module}: stroke", name, *_timed_strokes(panel, "Green" if module == "CTLMCAD" else "Red")
    yield f"{module}: undo", name, *_timed([partial(steps.undo, panel)] * 3)


def _timed_strokes(panel: Any, view: str) -> Row:
    """Three strokes, from the middle of the chosen finding to just past its edge."""
    finding = panel.review.current
    middle, (_, rows, columns) = steps.middle(finding), 0.6 * np.array(finding.region.mask.shape)

    def paint(right: float, down: float) -> None:
        before = panel.review.current.region.voxel_count
        steps.stroke(panel, view, [middle, beside(middle, right, down)])
        assert panel.review.current.region.voxel_count > before

    steps.use_effect(panel, "Paint")
    return _timed([partial(paint, columns, 0), partial(paint, -columns, 0), partial(paint, 0, rows)])


def _fresh(module: str) -> Any:
    slicer.mrmlScene.Clear()
    return open_module(module)


def _timed(actions: list[Callable[[], object]]) -> Row:
    """The median over the actions. A freeze is the main thread's CPU time between two turns of the event loop.

    The 3D view is not drawn, since without a graphics card that would hide all else.
    """
    beats: list[float] = []
    heart, times = qt.QTimer(), []
    heart.connect("timeout()", lambda: beats.append(time.thread_time()))
    heart.start(1)
    for action in actions:
        started, beats[:] = time.perf_counter(), [time.thread_time()]
        action()
        settle()
        times.append((time.perf_counter() - started, np.diff(beats).max()))
    heart.stop()
    return tuple(map(duration, np.median(times, axis=0)))
