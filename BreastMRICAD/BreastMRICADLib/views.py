"""What the slice views, the 3D view and the plot show of a study."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import qt
import slicer

from breastcad import mri
from breastcad.findings import Finding
from breastcad.image import Box, Image
from breastcad.imaging.voxels import slice_axis
from breastcad.mri.kinetics import curve_map
from breastcad.report.palette import BREAST, UNSCORED, Colour
from breastcad_slicer.panels import three_d
from breastcad_slicer.panels.slices import fit_slices, show_in_slices, slice_logics, zoom_slices
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.surfaces import Surface, Surfaces
from breastcad_slicer.scene.volumes import voxels
from BreastMRICADLib import layouts
from BreastMRICADLib.curve_plot import CurvePlot
from BreastMRICADLib.kinetics_map import KineticsMap
from BreastMRICADLib.logic import DceVolume, MriChoices

BREAST_OPACITY = 0.35
MAP_OPACITY = 0.5
CAMERAS = {"Red": ((0, 0, -1), (0, 1, 0)), "Green": ((0, 1, 0), (0, 0, 1)), "Yellow": ((-1, 0, 0), (0, 0, 1))}
"""Towards the camera and upwards, in RAS, for the 3D view to match each slice view."""


class Views:
    def __init__(self) -> None:
        self.surfaces = Surfaces()
        self.projection = three_d.Projection()
        self.plot: CurvePlot | None = None
        self.map: KineticsMap | None = None
        self._background: Node = None
        self._mapped: object = None
        self._projected: object = None
        self._fitted_to: object = None
        self._framed_searched = False

    def show_study(self, view: DceVolume, choices: MriChoices) -> None:
        """The image is put into the views only when it changes, so that the user may put another there."""
        background = view.shown_node(choices.shown)
        if background is not self._background:
            _share_window(view.shown_node("early"), view.phase_nodes())
            show_in_slices(background)
            self._background = background

    def show_findings(
        self,
        view: DceVolume,
        choices: MriChoices,
        findings: Mapping[str, Finding],
        colours: Mapping[str, Colour],
        selected: str | None,
    ) -> None:
        mip = choices.mip and min(view.study.image.size) > 1
        surfaces = {key: Surface(view.outlines.region(key), colours[key]) for key in findings}
        if view.breast_key and not mip:
            surfaces[view.breast_key] = Surface(view.outlines.region(view.breast_key), BREAST, BREAST_OPACITY)
        self.surfaces.show(view.volume, surfaces)
        self._show_projection(view, mip)
        if view.is_searched and not self._framed_searched:
            self._frame(view)
        self._show_map(view, [key for key in findings if choices.kinetics_map])
        if len(view.study.phases) > 1:
            self.plot = self.plot or CurvePlot(slicer.mrmlScene)
            finding, colour = (findings[selected], colours[selected]) if selected else (None, UNSCORED)
            self.plot.show(view.study, finding, colour, list(findings.values()))
            self._place_plot()

    def arrange(self, view: DceVolume) -> bool:
        """The plane that was scanned is shown large. There is a plot if there is a curve, and 3D if there is depth.

        Returns whether the views were fitted afresh, as they are for a new study or grid.
        """
        image = view.study.image
        layout = _layout_for(image, with_curve=view.phases.pre is not None)
        layouts.register_layouts()
        if slicer.app.layoutManager().layout != layout:
            slicer.app.layoutManager().setLayout(layout)
            # The views get their new size, which fitting depends on.
            slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents)
        self._place_plot()
        if self._background is not None:
            show_in_slices(self._background, self.map.node if self.map else None)
        if self._fitted_to == (layout, image.affine.tobytes()):
            return False
        self._fitted_to = (layout, image.affine.tobytes())
        fit_slices(view.volume)
        three_d.darken_view()
        self._frame(view)
        return True

    def release(self) -> None:
        for part in (self.surfaces, self.projection, self.plot, self.map):
            if part is not None:
                part.release()
        self.plot = self.map = self._background = self._mapped = self._projected = self._fitted_to = None

    def _frame(self, view: DceVolume) -> None:
        """Once it has been searched, the breast fills the views. In 3D it is seen as in the large slice view."""
        image = view.study.image
        corners = three_d.corners_in_world(image, _breast_box(view))
        three_d.frame(corners, *CAMERAS[_main_view(image)])
        self._framed_searched = view.is_searched
        if view.is_searched:
            zoom_slices(corners)

    def _show_projection(self, view: DceVolume, wanted: bool) -> None:
        projected = (view.revision, view.breast) if wanted else None
        if projected == self._projected:
            return
        self._projected = projected
        if not wanted:
            self.projection.release()
            return
        study, box = view.study, _breast_box(view)
        image = mri.subtraction(
            replace(study, phases=tuple(each.crop(box) for each in study.phases)), view.request.phases
        )
        if view.breast is not None and view.breast.mask.size:
            # The heart would outshine everything else.
            image = image.with_array(image.array * view.breast.mask)
        white = max(float(np.percentile(image.array[::2, ::2, ::2], 99.99)), 1e-6)
        self.projection.show(image, 0.1 * white, white)

    def _show_map(self, view: DceVolume, keys: list[str]) -> None:
        regions = [region for region in map(view.outlines.region, keys) if region.mask.size]
        if not regions or view.phases.late is None:
            if self.map is not None:
                self.map.release()
            self.map = self._mapped = None
            return
        self.map = self.map or KineticsMap(slicer.mrmlScene)
        if self._mapped != (mapped := (view.revision, set(regions))):
            self.map.show(curve_map(view.study, view.phases, regions), view.study.image)
            self._mapped = mapped
        for logic in slice_logics():
            composite = logic.GetSliceCompositeNode()
            if composite.GetLabelVolumeID() != self.map.node.GetID():
                composite.SetLabelVolumeID(self.map.node.GetID())
                composite.SetLabelOpacity(MAP_OPACITY)

    def _place_plot(self) -> None:
        plot_view = slicer.mrmlScene.GetSingletonNode(layouts.PLOT_VIEW, "vtkMRMLPlotViewNode")
        if plot_view is not None and self.plot is not None:
            plot_view.SetPlotChartNodeID(self.plot.chart.GetID())


def _breast_box(view: DceVolume) -> Box:
    """The whole image while there is no breast."""
    if view.breast is not None and view.breast.mask.size:
        return view.breast.box
    return tuple(slice(0, length) for length in view.study.image.array.shape)


def _main_view(image: Image) -> str:
    across_slices = np.abs(image.directions[:, 2 - slice_axis(image)])
    return ("Yellow", "Green", "Red")[int(across_slices.argmax())]


def _layout_for(image: Image, with_curve: bool) -> int:
    main = _main_view(image)
    if min(image.size) > 1:
        return layouts.VOLUME_LAYOUTS[main] if with_curve else slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
    alone = getattr(slicer.vtkMRMLLayoutNode, f"SlicerLayoutOneUp{main}SliceView")
    return layouts.SLICE_LAYOUTS[main] if with_curve else alone


def _share_window(early: Node, phases: list[Node]) -> None:
    """Each phase would otherwise be stretched to white, which hides the enhancement. A window set by hand stays."""
    automatic = [node.GetDisplayNode() for node in phases if node.GetDisplayNode().GetAutoWindowLevel()]
    if automatic and len(phases) > 1:
        darkest, brightest = np.percentile(voxels(early)[::2, ::3, ::3], (0.1, 99.95))
        for display in automatic:
            display.SetAutoWindowLevel(False)
            display.SetWindowLevelMinMax(darkest, brightest)
