"""What the plot shows: the chosen finding's curve, and that of the tissue under the cursor."""

from collections.abc import Sequence

import numpy as np
import slicer
from slicer.i18n import tr as _

from breastcad.image import Point, Region, Study
from breastcad.imaging.regions import filling
from breastcad.imaging.voxels import box_around
from breastcad.mri.kinetics import enhancement_curve, kinetic_features
from breastcad.report.palette import UNSCORED, segment_colour
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import nearest_pixel
from BreastMRICADLib.layouts import PLOT_VIEW
from BreastMRICADLib.logic import Analysed, MriChoices
from BreastMRICADLib.plot import CurvePlot
from BreastMRICADLib.visit_views import logics_of

CURSOR_COLOUR = (70, 70, 70)
CURSOR_REACH_MM = 1.0
CURSOR_LIMITS_PERCENT = (-50, 400)
"""How far the cursor's curve may stretch the axis. In air, which has no signal to divide by, it goes further."""


class Curves:
    def __init__(self, controller: Controller[MriChoices]) -> None:
        self._review = controller.review
        self.plot: CurvePlot | None = None
        self._cursor = Watcher(self._follow, [slicer.vtkMRMLCrosshairNode.CursorPositionModifiedEvent])
        controller.updated.connect(self._show)
        controller.exited.connect(self._cursor.watch)
        controller.released.connect(self._release)

    def _show(self) -> None:
        image, finding = self._review.chosen_image, self._review.current
        if image is None or len(image.study.phases) == 1:
            self._release()
            return
        if self.plot is None:
            self.plot = CurvePlot(slicer.mrmlScene, [_("Mean enhancement"), _("Under the cursor")], _("Enhancement, %"))
            self.plot.lines[1].series.SetLineStyle(slicer.vtkMRMLPlotSeriesNode.LineStyleDash)
        curve, colour = (finding.curve, segment_colour(finding)) if finding else ((), UNSCORED)
        self.plot.lines[0].show(_times(image.study), curve, colour)
        crosshair = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")
        self._cursor.watch(crosshair)
        self._follow(crosshair)
        self.plot.place(PLOT_VIEW)

    def _follow(self, crosshair: Node) -> None:
        review, finding, world = self._review, self._review.current, [0.0] * 3
        if self.plot is None or (chosen := review.chosen_image) is None:
            return
        view = crosshair.GetCursorPositionXYZ([0.0] * 3)
        shown = (each for each in review.images if view in (it.GetSliceNode() for it in logics_of(review, each)))
        image = next(shown, chosen)
        analysed = Analysed.of(image)
        study, titles = analysed.study, [finding.lesion] if finding else []
        spot = crosshair.GetCursorPositionRAS(world) and _spot(study, nearest_pixel(image.volume, world))
        curve = enhancement_curve(study, analysed.phases, spot) if spot else ()
        if spot and curve:
            figures = kinetic_features(study, analysed.phases, spot)
            text = _("cursor (dashed): PE {pe_percent:.0f}%") + (_(", SER {ser:.2f}") if "ser" in figures else "")
            titles.append(text.format(**figures))
        self.plot.lines[1].show(_times(study), curve, CURSOR_COLOUR)
        # The axis spans every finding, so that one's curve can be compared with the next.
        percents = [value for each in self._review.findings.values() for value in each.curve]
        percents += [0, 100, *np.clip(curve, *CURSOR_LIMITS_PERCENT)]
        self.plot.frame("; ".join(titles), _time_title(study), [*_times(chosen.study), *_times(study)], percents)

    def _release(self) -> None:
        self._cursor.watch()
        if self.plot is not None:
            self.plot.release()
        self.plot = None


def _times(study: Study) -> Sequence[float]:
    return study.times_s or range(len(study.phases))


def _time_title(study: Study) -> str:
    if not study.times_s:
        return _("Phase")
    return _("Seconds since injection") if study.timed_from_injection else _("Seconds since the first phase")


def _spot(study: Study, pixel: Point) -> Region | None:
    """A few voxels, since one alone is mostly noise."""
    if not all(0 <= place < length for place, length in zip(pixel, study.image.size, strict=True)):
        return None
    return filling(box_around(study.image, pixel, CURSOR_REACH_MM))
