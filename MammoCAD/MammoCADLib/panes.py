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
from breastcad_slicer.panels.task import Derived
from breastcad_slicer.scene import jobs
from breastcad_slicer.scene.volumes import read_header
from MammoCADLib.hanging import hanging_order
from MammoCADLib.logic import MammoChoices, is_enlarged, is_shown
from MammoCADLib.pane import Pane

VIEW_PREFIX = "Mammo"
VIEWS_IN_A_ROW = 4


class Panes:
    """One for each of the review's images, in their order."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller, self._review = controller, controller.review
        self.panes: list[Pane] = []
        self._anatomy = Derived(controller.side_task, _("Hanging the views"))
        self._watcher = Watcher(lambda _view: self._soon.start())
        self._laid_out: list[str] = []
        self._fitted_to: object = None
        self._soon = qt.QTimer()
        self._soon.setSingleShot(True)
        self._soon.connect("timeout()", self._catch_up)
        controller.drive(self)
        controller.exited.connect(self.release)

    @property
    def hung(self) -> list[Pane]:
        """From left to right."""
        headers, choices = [read_header(pane.image.volume) for pane in self.panes], self._review.state.choices
        order = hanging_order(headers)
        return [self.panes[place] for place in [it for it in order if is_enlarged(headers[it], choices)] or order]

    def show(self) -> None:
        review = self._review
        if [pane.image for pane in self.panes] != review.images:
            self.release()
            moved = self._controller.action(self._clicks_moved)
            self.panes = [
                Pane(f"{VIEW_PREFIX}{number}", image, moved) for number, image in enumerate(review.images, start=1)
            ]
        self._find_anatomy()
        self._soon.start()
        self._controller.pacer.insert(*(partial(self._show_pane, pane) for pane in self.panes), self._fit_if_resized)

    def _show_pane(self, pane: Pane) -> None:
        review, choices = self._review, self._review.state.choices
        if pane not in self.panes or pane.image not in review.images:
            return
        on_screen = self._on_screen()
        self._watcher.watch(*(each.logic.GetSliceNode() for each in on_screen))
        if pane in on_screen and pane.show_image():
            self._fitted_to = None
        own = [
            it for it in review.findings.values() if it.id in pane.image.annotation.outlines and is_shown(review, it)
        ]
        chosen = review.current.lesion_id if review.current else None
        pane.show_marks(own, next((each for each in own if each.lesion_id == chosen), None), choices)
        pane.show_anatomy(choices.show_anatomy and not review.unaided)

    def _find_anatomy(self) -> None:
        """In the background, for the views that are new or have changed."""
        stale = {pane: it for pane in self.panes if (it := pane.image.inputs).revision != pane.hung_from}

        def hang(found: Sequence[Anatomy | None]) -> None:
            for (pane, inputs), anatomy in zip(stale.items(), found, strict=True):
                pane.hang(inputs, anatomy)
            self._fitted_to = None

        if stale:
            source = [(pane, inputs.revision) for pane, inputs in stale.items()]
            self._anatomy.update(source, lambda: [_anatomy(inputs.study) for inputs in stale.values()], hang)

    def _on_screen(self) -> list[Pane]:
        """A view waits for its anatomy, so that it never shows the wrong way round first."""
        return [pane for pane in self.hung if pane.hung_from and pane.logic]

    def _catch_up(self) -> None:
        """With what has happened outside the panel: an image deleted, or a view resized."""
        if not self.panes or not all(pane.image.is_in_scene for pane in self.panes) or not slicer.app.layoutManager():
            return
        if self._laid_out != [pane.view_name for pane in self.hung]:
            self._controller.arrange()
        elif not self._controller.pacer.busy and self._sizes() != self._fitted_to:
            self._controller.refresh()

    def _sizes(self) -> dict[Pane, tuple[int, int]]:
        panes = [pane for pane in self._on_screen() if pane.image in self._review.images]
        return {
            it: it.pixels for it in [pane for pane in panes if pane.logic.GetSliceNode().IsMappedInLayout()] or panes
        }

    def _fit_if_resized(self) -> None:
        """Slicer would keep each view's centre, and so part the chest walls. The reader's own zoom lasts until then."""
        if (sizes := self._sizes()) == self._fitted_to:
            return
        self._fitted_to = sizes
        scales = {pane: pane.hanging.mm_per_pixel(pixels) for pane, pixels in sizes.items()}
        # Whole views share one scale, so that sizes can be compared. A crop fills its view.
        shared = max((scale for pane, scale in scales.items() if pane.anatomy), default=0.0)
        for pane, scale in scales.items():
            pane.fit(shared if pane.anatomy else scale)

    def arrange(self) -> None:
        self._laid_out = [pane.view_name for pane in self.hung]
        self._controller.pacer.insert(
            *(partial(layouts.add_slice_view, name) for name in self._laid_out), self._lay_out
        )

    def _lay_out(self) -> None:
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
        self._anatomy.forget()
        for pane in self.panes:
            pane.remove()
        self.panes, self._fitted_to = [], None


def _anatomy(study: Study) -> Anatomy | None:
    try:
        require_mammographic_pixels(study.image)
    except InputError:
        return None  # It hangs as it is stored, and Analyse says what is wrong.
    return anatomy_of(study)
