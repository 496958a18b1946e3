"""The examination in Slicer's views: which are hung, at what scale, and what is drawn on each."""

from collections.abc import Sequence
from functools import partial

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.image import Study
from breastcad.mammo.anatomy import Anatomy, anatomy_of
from breastcad.mammo.refusals import require_mammographic_pixels
from breastcad_slicer.panels import layouts
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.panels.widgets import Widget
from breastcad_slicer.scene import jobs
from MammoCADLib.hanging import hanging_order
from MammoCADLib.logic import MammoChoices, is_enlarged, is_shown
from MammoCADLib.pane import Pane

VIEW_PREFIX = "Mammo"
VIEWS_IN_A_ROW = 4
NARROWEST_VIEW_PIXELS = 120


class Panes:
    """One for each of the review's images, in their order."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self.panes: list[Pane] = []
        self._is_finding_anatomy = False
        self._watcher = Watcher(lambda _view: self._soon.start())
        self._laid_out: list[str] = []
        self._fitted_to: object = None
        self._soon = qt.QTimer()
        self._soon.setSingleShot(True)
        self._soon.connect("timeout()", self._catch_up)
        if layout := slicer.app.layoutManager():
            layout.mrmlViewFactory("vtkMRMLSliceNode").connect("viewCreated(QWidget*)", _let_narrow)
        controller.drive(self)
        controller.exited.connect(self.release)

    @property
    def hung(self) -> list[Pane]:
        """From left to right."""
        ordered = [self.panes[place] for place in hanging_order([pane.image.study for pane in self.panes])]
        return [pane for pane in ordered if is_enlarged(pane.image.study, self._review.state.choices)] or ordered

    def show(self) -> None:
        review, choices = self._review, self._review.state.choices
        if [pane.image for pane in self.panes] != review.images:
            self.release()
            moved = self._controller.action(self._clicks_moved)
            self.panes = [
                Pane(f"{VIEW_PREFIX}{number}", image, moved) for number, image in enumerate(review.images, start=1)
            ]
        self._find_anatomy()
        self._show_images()
        self._soon.start()
        shown = [each for each in review.findings.values() if is_shown(review, each)]
        chosen = review.current.lesion_id if review.current else None
        for pane in self.panes:
            own = [each for each in shown if each.id in pane.image.annotation.outlines]
            pane.show_marks(own, next((each for each in own if each.lesion_id == chosen), None), choices)
            pane.show_anatomy(choices.show_anatomy and not review.unaided)

    def _find_anatomy(self) -> None:
        """In the background, for the views that are new or have changed."""
        task = self._controller.task
        stale = [pane for pane in self.panes if pane.hung_from != pane.image.inputs.revision]
        if not stale or (self._is_finding_anatomy and task.busy):
            return
        inputs = [pane.image.inputs for pane in stale]

        def hang(found: Sequence[Anatomy | None]) -> None:
            self._is_finding_anatomy = False
            for pane, each, anatomy in zip(stale, inputs, found, strict=True):
                if pane in self.panes and pane.image.is_in_scene and pane.image.inputs.revision == each.revision:
                    pane.hang(anatomy, each.revision)
            self._fitted_to = None

        self._is_finding_anatomy = True
        task.start(_("Hanging the views"), lambda _progress: [_anatomy(each.study) for each in inputs], hang)

    def _show_images(self) -> None:
        for pane in self._on_screen():
            if pane.show_image():
                self._fitted_to = None
        self._watcher.watch(*(pane.logic.GetSliceNode() for pane in self._on_screen()))
        self._fit_if_resized()

    def _on_screen(self) -> list[Pane]:
        """A view waits for its anatomy, so that it never shows the wrong way round first."""
        return [pane for pane in self.hung if pane.hung_from and pane.logic]

    def _catch_up(self) -> None:
        """With what has happened outside the panel: an image deleted, or a view resized."""
        if not self.panes or not all(pane.image.is_in_scene for pane in self.panes) or not slicer.app.layoutManager():
            return
        if self._laid_out != [pane.view_name for pane in self.hung]:
            self.arrange()
        self._fit_if_resized()

    def _fit_if_resized(self) -> None:
        """Slicer would keep each view's centre, and so part the chest walls. The reader's own zoom lasts until then."""
        panes = self._on_screen()
        panes = [pane for pane in panes if pane.logic.GetSliceNode().IsMappedInLayout()] or panes
        sizes = [(pane, pane.pixels) for pane in panes]
        if sizes == self._fitted_to:
            return
        self._fitted_to = sizes
        scales = {pane: pane.hanging.mm_per_pixel(pane.pixels) for pane in panes}
        # Whole views share one scale, so that sizes can be compared. A crop fills its view.
        shared = max((scale for pane, scale in scales.items() if pane.anatomy), default=0.0)
        for pane, scale in scales.items():
            pane.fit(shared if pane.anatomy else scale)

    def arrange(self) -> None:
        self._laid_out = [pane.view_name for pane in self.hung]
        views = [layouts.slice_view(name) for name in self._laid_out]
        rows = (views[start : start + VIEWS_IN_A_ROW] for start in range(0, len(views), VIEWS_IN_A_ROW))
        if sizes := {layouts.split("horizontal", dict.fromkeys(row, 500)): 500 for row in rows}:
            layouts.set_layout(layouts.split("vertical", sizes))
            self._controller.refresh()

    def reveal(self) -> None:
        review, image = self._review, self._review.chosen_image
        if image is None or (finding := review.current) is None:
            return
        if image not in [pane.image for pane in self.hung]:
            review.state.update(enlarged=image.study.side or "")
            self._controller.arrange()
        for pane in self.hung:
            for each in review.findings.values():
                if each.lesion_id == finding.lesion_id and each.id in pane.image.annotation.outlines:
                    pane.reveal(each.region)

    def _clicks_moved(self) -> None:
        for pane in self.panes:
            for key, pixel in pane.moved_clicks().items():
                self._controller.run(partial(jobs.outlining, self._review, key, pixel))

    def release(self) -> None:
        self._soon.stop()
        self._watcher.watch()
        for pane in self.panes:
            pane.remove()
        self.panes, self._fitted_to = [], None


def _let_narrow(view: Widget) -> None:
    """Four of Slicer's bars of controls in a row would widen its window beyond a laptop's screen."""
    if view.objectName.startswith(f"qMRMLSliceWidget{VIEW_PREFIX}"):
        view.setMinimumWidth(NARROWEST_VIEW_PIXELS)


def _anatomy(study: Study) -> Anatomy | None:
    try:
        require_mammographic_pixels(study.image)
    except InputError:
        return None  # It hangs as it is stored, and Analyse says what is wrong.
    return anatomy_of(study)
