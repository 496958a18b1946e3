"""What the parts of a panel are handed: the review, a way to act on it, and signals that say when to show it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Generic

import qt
import slicer
import vtk

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.task import BackgroundTask
from breastcad_slicer.panels.widgets import Action
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.job import AnyJob
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.state import C
from breastcad_slicer.scene.volumes import add_study, has_spacing

SETTLE_MS = 20
"""A stroke raises several events; one refresh follows the last of them."""
VIEWS_TAKEN_EVENT = vtk.vtkCommand.UserEvent + 7310
"""Raised on the scene when one of our modules is opened, so that the others clear the views."""
LAST = -100.0
"""Loading runs our timers while Slicer still answers the end of its batch. A new layout then would crash it."""

_VOLUME_EVENTS = (
    vtk.vtkCommand.ModifiedEvent,
    slicer.vtkMRMLVolumeNode.ImageDataModifiedEvent,
    slicer.vtkMRMLTransformableNode.TransformModifiedEvent,
)
_SEGMENTATION_EVENTS = tuple(
    getattr(slicer.vtkSegmentation, name)
    for name in ("SourceRepresentationModified", "SegmentAdded", "SegmentRemoved", "SegmentModified")
)


class Signal:
    """Its slots are called in the order in which they were connected. One's refusal does not stop the next."""

    def __init__(self, on_refusal: Callable[[str], None]) -> None:
        self._on_refusal = on_refusal
        self._slots: list[Callable[..., object]] = []

    def connect(self, *slots: Callable[..., object]) -> None:
        self._slots += slots

    def emit(self, *arguments: object) -> None:
        for slot in self._slots:
            try:
                slot(*arguments)
            except InputError as error:
                self._on_refusal(str(error))


class Controller(Generic[C]):
    """Actions change the scene, and then `refresh` has each part show whatever the scene now holds."""

    def __init__(self, review: Review[C]) -> None:
        self.review, self.state = review, review.state
        self.is_entered = False
        self.messages = Messages()
        self.task = BackgroundTask(self.messages, self.refresh)
        say = self.messages.set_standing
        self.updated = Signal(say)
        """Fill widgets and views from the review. It comes often, so cache what is slow."""
        self.arranged = Signal(say)
        """Set up the layout. It follows `updated` when the module is opened, or its images have changed."""
        self.revealed = Signal(say)
        """Bring the finding with this key into the views."""
        self.analysed = Signal(say)
        """A job that the user asked for has ended, and has been shown."""
        self.released = Signal(say)
        """Let go of every node, and remove what was only shown. It may come at any time; `updated` restores all."""
        self.closed = Signal(say)
        """The scene is about to close, or to have another loaded into it. `released` follows."""
        self.exited = Signal(say)
        """The user has left the module."""
        self.ended = Signal(say)
        """Slicer is quitting, or the module is being reloaded."""

        self._is_new_scene = self._is_in_batch = self._is_refused = False
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.interval = SETTLE_MS
        self._timer.connect("timeout()", self._settled)
        self._watched: dict[Node, list[int]] = {}
        scene = slicer.mrmlScene
        slots = {
            scene.StartCloseEvent: self._scene_closing,
            scene.StartImportEvent: self._scene_closing,
            scene.EndCloseEvent: self._scene_ready,
            scene.EndImportEvent: self._scene_ready,
            scene.StartBatchProcessEvent: lambda *_event: self._set_in_batch(True),
            scene.EndBatchProcessEvent: lambda *_event: self._set_in_batch(False),
            scene.NodeRemovedEvent: lambda *_event: self.refresh_soon() if self.is_entered else None,
            VIEWS_TAKEN_EVENT: lambda *_event: self._release(),
        }
        self._scene_observers = [
            scene.AddObserver(event, slot, LAST if event == scene.EndBatchProcessEvent else 0)
            for event, slot in slots.items()
        ]

    @property
    def busy(self) -> bool:
        """Whether what is shown may still change of its own accord."""
        return self.task.busy or self._timer.active

    @property
    def is_ready(self) -> bool:
        """Whether there is something to analyse."""
        return bool(self.review.images) and all(has_spacing(image.volume) for image in self.review.images)

    def action(self, change: Action) -> Callable[..., None]:
        """A slot for a user's action: it reports a refusal, and then refreshes."""
        guarded = self.messages.guarded(change)

        def slot(*_arguments: object) -> None:
            with slicer.util.RenderBlocker():
                guarded()
                self.refresh()

        return slot

    def run(self, make: Callable[[], AnyJob], then: Action = lambda: None) -> None:
        """One of the review's jobs, in the background. `then` follows if it succeeds."""

        def finish(job: AnyJob, outcome: object) -> None:
            with slicer.util.RenderBlocker():
                job.done(outcome)
                self.refresh()
                self.analysed.emit()
            then()

        self.task.enqueue(lambda: replace(job := make(), done=lambda outcome: finish(job, outcome)))

    def analyse(self) -> None:
        self.run(self.review.analysis_job)

    def analyse_again(self) -> None:
        """After a setting has changed on which the automatic outlines depend."""
        if self.is_ready and not all(image.annotation.is_blank for image in self.review.images):
            self.run(lambda: self.review.analysis_job(search=False))

    def choose(self, key: str) -> None:
        self.review.select(key)
        self.revealed.emit(key)

    def set_volumes(self, volumes: Sequence[Node]) -> None:
        if any(volume not in volumes for volume in self.state.volumes):
            self.task.cancel()
            self.released.emit()
        try:
            self.review.set_volumes(volumes)
        finally:
            self.arrange()

    def show_studies(self, studies: Sequence[Study], name: str) -> None:
        """Add one case to the scene, in place of the one shown."""
        self.set_volumes([add_study(slicer.mrmlScene, each, f"{name} {each.view or ''}".strip()) for each in studies])

    def add_requests(self, requests: Sequence[Request]) -> None:
        """Each image's own clicks, outlines and breast. One with no click and no outline is searched."""
        self.run(lambda: self.review.adding_job(dict(zip(self.review.images, requests, strict=True))))

    def refresh(self) -> None:
        if not self.is_entered or self._is_in_batch:
            return
        # Slicer would otherwise draw every view again after each segment that changes.
        with slicer.util.RenderBlocker():
            self.messages.set_standing("")
            was_refused, self._is_refused = self._is_refused, False
            try:
                self.review.refresh()
                if not self.task.busy and not self.review.is_measured:
                    self.task.enqueue(self.review.measuring_job)
            except InputError as error:
                self.messages.set_standing(str(error))
                self._is_refused = True
                if not was_refused:
                    self.released.emit()
            self._watch(self.state.volumes, [image.segmentation.node for image in self.review.images])
            self.updated.emit()
        # What the parts have changed in the scene needs no further refresh.
        self._timer.stop()

    def refresh_soon(self, *_event: object) -> None:
        self._timer.start()

    def arrange(self) -> None:
        """Refresh, and then set up the views."""
        self._is_new_scene = False
        self.refresh()
        if self.is_entered and slicer.app.layoutManager() is not None:
            self.arranged.emit()
            # The layout may have made new views.
            self.refresh_soon()

    def enter(self) -> None:
        slicer.mrmlScene.InvokeEvent(VIEWS_TAKEN_EVENT)
        self.is_entered = True
        self.arrange()

    def exit(self) -> None:
        self.is_entered = False
        self._timer.stop()
        self.exited.emit()

    def cleanup(self) -> None:
        if self.is_entered:
            self.exit()
        self._scene_closing()
        self.ended.emit()
        self._timer.stop()
        for observer in self._scene_observers:
            slicer.mrmlScene.RemoveObserver(observer)

    def _watch(self, volumes: Sequence[Node], segmentations: Sequence[Node]) -> None:
        events = dict.fromkeys(volumes, _VOLUME_EVENTS) | dict.fromkeys(segmentations, _SEGMENTATION_EVENTS)
        for node in self._watched.keys() - events.keys():
            for observer in self._watched.pop(node):
                node.RemoveObserver(observer)
        for node in events.keys() - self._watched.keys():
            self._watched[node] = [node.AddObserver(event, self.refresh_soon) for event in events[node]]

    def _release(self) -> None:
        self._watch((), ())
        self.released.emit()

    def _scene_closing(self, *_event: object) -> None:
        self.closed.emit()
        self.task.cancel()
        self._release()
        self.review.release()
        self.messages.refuse("")

    def _set_in_batch(self, is_in_batch: bool) -> None:
        self._is_in_batch = is_in_batch

    def _scene_ready(self, *_event: object) -> None:
        # Later, since the scene is still in batch processing and its views have yet to be restored.
        self._is_new_scene = True
        self.refresh_soon()

    def _settled(self) -> None:
        if self._is_in_batch:
            self.refresh_soon()
        elif not self.is_entered:
            # What was shown stays for other modules to work with, but not once they have changed what it shows.
            self._release()
        elif self._is_new_scene:
            self.arrange()
        else:
            self.refresh()


AnyController = Controller[Any]
