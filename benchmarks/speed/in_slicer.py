"""Runs inside Slicer, for `time_panels.py`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import slicer

import inputs
from application import steps
from application.driving import beside, choose, drag, open_module, render_three_d, settle
from breastcad.image import Study
from breastcad.mri.followup.phantom import demo_visits
from breastcad_slicer.panels import layouts
from freezes import Freezes
from stopwatch import Row

Actions = Iterator[tuple[str, Callable[[], object]]]
"""Each is timed before the next is made."""


def run(results: str) -> None:
    slicer.util.mainWindow().setGeometry(0, 0, 1440, 860)
    render_three_d(False)
    freezes, rows = Freezes(), list[Row]()
    for subject, actions in _sessions(Path(results).parent):
        slicer.mrmlScene.Clear()
        settle()
        rows += [(subject, name, *freezes.during(action)) for name, action in actions]
        Path(results).write_text(json.dumps(rows))


def _sessions(folder: Path) -> Iterator[tuple[str, Actions]]:
    views = [replace(inputs.mg1(), side=side, view=view) for side, view in product("LR", ("CC", "MLO"))]
    yield "MammoCAD, MG1 as four views", _mammocad(views, folder)
    yield "Slicer alone, MG1 as four views", _slicer_alone(views, _four_new_views())
    for study in map(inputs.mri_study, (inputs.SMALL_MRI, inputs.LARGE_MRI)):
        yield f"BreastMRICAD, {inputs.size_text(study.image.size)}", _breastmricad(study, folder)
    yield f"Slicer alone, {inputs.size_text(study.image.size)}", _slicer_alone([study], 3)
    yield "BreastMRICAD, two visits", _visits()
    for study in map(inputs.ctlm_study, (inputs.CTLM, inputs.LARGE_CTLM)):
        yield f"CTLMCAD, {inputs.size_text(study.image.size)}", _ctlmcad(study, folder)


def _mammocad(views: list[Study], folder: Path) -> Actions:
    yield "open the module", partial(open_module, "MammoCAD")
    panel = open_module("MammoCAD")
    yield "show", partial(panel.chooser.show_studies, views)
    view = steps.view_of(panel.review.images[0])
    yield "click", partial(steps.add_by_click, panel, view, (*inputs.MG1_CLICK, 0))
    yield from _review(panel, panel.thresholds.score)
    yield "enlarge", partial(steps.push, panel, panel.hanging.buttons["L"])
    yield "export", partial(panel.export.write, folder)


def _breastmricad(study: Study, folder: Path) -> Actions:
    yield "open the module", partial(open_module, "BreastMRICAD")
    panel = open_module("BreastMRICAD")
    yield "show", partial(steps.show, "BreastMRICAD", study)
    yield from _review(panel, panel.ftv.pe, "Red")
    yield "subtraction", partial(choose, panel.show_row.shown, panel.show_row.shown.findData("subtraction"))
    yield "MIP", partial(steps.tick, panel, panel.show_row.mip)
    yield "export", partial(panel.export.write, folder)


def _visits() -> Actions:
    panel, visits = open_module("BreastMRICAD"), demo_visits()
    yield "show", partial(steps.show, "BreastMRICAD", *visits[::-1])
    yield from _review(panel, panel.ftv.pe)


def _ctlmcad(study: Study, folder: Path) -> Actions:
    yield "open the module", partial(open_module, "CTLMCAD")
    panel = open_module("CTLMCAD")
    yield "show", partial(steps.show, "CTLMCAD", study)
    yield from _review(panel, panel.sliders.threshold, "Green")
    yield "export", partial(panel.export.write, folder)


def _review(panel: Any, threshold: Any, view: str = "") -> Actions:
    yield "Analyse", partial(steps.analyse, panel)
    yield "choose a row", partial(steps.choose_row, panel, 0)
    yield "threshold", partial(setattr, threshold.widget, "value", 0.8 * threshold.value)
    yield "take up Paint", partial(steps.use_effect, panel, "Paint")
    before, view = panel.review.current, view or steps.view_of(panel.review.chosen_image)
    start = steps.middle(before)
    yield "stroke", partial(steps.stroke, panel, view, [start, beside(start, 0.6 * before.region.mask.shape[2])])
    assert panel.review.current.region.voxel_count > before.region.voxel_count
    yield "undo", partial(steps.undo, panel)
    panel.editor.widget.collapsed = True


def _four_new_views() -> str:
    return layouts.split("horizontal", {layouts.slice_view(f"Bare{number}"): 1 for number in range(4)})


def _slicer_alone(studies: list[Study], layout: int | str) -> Actions:
    """The same display by Slicer's own functions, and the same stroke in its own Segment Editor."""

    def show() -> None:
        images = [phase for study in studies for phase in study.phases]
        volumes = [slicer.util.addVolumeFromArray(it.array, np.diag([*it.spacing_mm, 1])) for it in images]
        layouts.set_layout(layout)
        slicer.util.setSliceViewerLayers(volumes[0], fit=True)

    yield "open the module", partial(slicer.util.selectModule, "SegmentEditor")
    yield "show", show
    view = "Bare0" if isinstance(layout, str) else "Red"
    editor, volume = slicer.util.getModuleWidget("SegmentEditor").editor, steps.volume_in(view)

    def take_up_paint() -> None:
        editor.setSourceVolumeNode(volume)
        editor.setCurrentSegmentID(editor.segmentationNode().GetSegmentation().AddEmptySegment())
        editor.setActiveEffectByName("Paint")

    yield "take up Paint", take_up_paint
    start = tuple(length // 2 for length in studies[0].image.size)
    yield "stroke", partial(drag, view, volume, [start, beside(start, start[0] // 10)])
    editor.setActiveEffect(None)
