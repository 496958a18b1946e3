"""What happens to the scene behind a panel's back."""

from collections.abc import Sequence

import qt
import slicer
import vtk

from breastcad_slicer.panels.signals import Watcher
from breastcad_slicer.panels.widgets import Action
from breastcad_slicer.scene import Node

SETTLE_MS = 20
"""A stroke raises several events; one call follows the last of them."""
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


class SceneEvents:
    def __init__(self, *, changed: Action, node_removed: Action, closing: Action, views_taken: Action) -> None:
        """`changed` comes once a watched node, or the whole scene, has changed and all is quiet again."""
        self.is_in_batch = False
        self.is_new_scene = False
        self.timer = qt.QTimer()
        self.timer.setSingleShot(True)
        self.timer.interval = SETTLE_MS
        self.timer.connect("timeout()", lambda: self.note_change() if self.is_in_batch else changed())
        self._volumes = Watcher(self.note_change, _VOLUME_EVENTS)
        self._segmentations = Watcher(self.note_change, _SEGMENTATION_EVENTS)
        scene = slicer.mrmlScene
        self._of_scene = [
            _watching(closing, scene.StartCloseEvent, scene.StartImportEvent),
            _watching(self._scene_ready, scene.EndCloseEvent, scene.EndImportEvent),
            _watching(lambda: self._set_in_batch(True), scene.StartBatchProcessEvent),
            _watching(lambda: self._set_in_batch(False), scene.EndBatchProcessEvent, priority=LAST),
            _watching(node_removed, scene.NodeRemovedEvent),
            _watching(views_taken, VIEWS_TAKEN_EVENT),
        ]

    def watch(self, volumes: Sequence[Node] = (), segmentations: Sequence[Node] = ()) -> None:
        self._volumes.watch(*volumes)
        self._segmentations.watch(*segmentations)

    def note_change(self, *_cause: object) -> None:
        self.timer.start()

    def stop(self) -> None:
        self.timer.stop()
        for watcher in self._of_scene:
            watcher.watch()

    def _set_in_batch(self, is_in_batch: bool) -> None:
        self.is_in_batch = is_in_batch

    def _scene_ready(self) -> None:
        # Later, since the scene is still in batch processing and its views have yet to be restored.
        self.is_new_scene = True
        self.note_change()


def _watching(slot: Action, *events: int, priority: float = 0.0) -> Watcher:
    watcher = Watcher(lambda _scene: slot(), events, priority)
    watcher.watch(slicer.mrmlScene)
    return watcher
