"""What the parts of a panel are handed: the review, a way to act on it, and signals that say when to show it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic, Protocol

import slicer
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.pacer import Pacer
from breastcad_slicer.panels.scene_events import VIEWS_TAKEN_EVENT, SceneEvents
from breastcad_slicer.panels.signals import Signal
from breastcad_slicer.panels.task import BackgroundTask
from breastcad_slicer.panels.widgets import Action
from breastcad_slicer.scene import Node, jobs
from breastcad_slicer.scene.job import AnyJob
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.state import C
from breastcad_slicer.scene.volumes import add_study, has_spacing


class Views(Protocol):
    """What a module shows in Slicer's views. Each method answers one of the controller's signals."""

    def show(self) -> None: ...
    def arrange(self) -> None: ...
    def reveal(self) -> None: ...
    def release(self) -> None: ...


class Controller(Generic[C]):
    """Actions change the scene at once. Then `refresh` has each part show whatever the scene holds, step by step."""

    def __init__(self, review: Review[C]) -> None:
        self.review, self.state = review, review.state
        self.is_entered = False
        self.messages = Messages()
        self.pacer = Pacer(self._step)
        self.task, self.side_task = (
            BackgroundTask(self.messages, self.refresh, self._is_changing) for _task in range(2)
        )
        """The second makes what is only shown, which should not wait for an analysis."""
        self.updated = Signal()
        """Fill widgets and views from the review. It comes often, so cache what is slow."""
        self.arranged = Signal()
        """Set up the layout. It follows `updated` when the module is opened, or its images have changed."""
        self.revealed = Signal()
        """Bring the chosen finding into the views."""
        self.analysed = Signal()
        """A job that the user asked for has ended."""
        self.released = Signal()
        """Let go of every node, and remove what was only shown. It may come at any time; `updated` restores all."""
        self.closed = Signal()
        """The scene is about to close, or to have another loaded into it. `released` follows."""
        self.exited = Signal()
        """The user has left the module."""
        self.ended = Signal()
        """Slicer is quitting, or the module is being reloaded."""

        self._is_refused = self._is_stale = False
        self._events = SceneEvents(
            changed=self._scene_changed,
            node_removed=lambda: self.is_entered and self.refresh_soon(),
            closing=self._scene_closing,
            views_taken=self._release,
        )
        self.refresh_soon = self._events.note_change

    @property
    def busy(self) -> bool:
        """Whether what is shown may still change of its own accord."""
        return self.task.busy or self.side_task.busy or self._is_changing()

    @property
    def is_ready(self) -> bool:
        """Whether there is something to analyse."""
        return bool(self.review.images) and all(has_spacing(image.volume) for image in self.review.images)

    def drive(self, views: Views) -> None:
        self.updated.connect(views.show)
        self.arranged.connect(views.arrange)
        self.revealed.connect(views.reveal)
        self.released.connect(views.release)

    def action(self, change: Action) -> Callable[..., None]:
        """A slot for a user's action: it reports a refusal, and then refreshes."""
        guarded = self.messages.guarded(change)

        def slot(*_arguments: object) -> None:
            self.refresh()  # Already now, since it keeps the views from being drawn after each change.
            guarded()
            self.refresh()

        return slot

    def run(self, make: Callable[[], AnyJob], *then: Action) -> None:
        """One of the review's jobs, in the background. `then` follows if it succeeds."""

        def finish(job: AnyJob, outcome: object) -> None:
            self.refresh()
            job.done(outcome)
            self.analysed.emit()
            self.refresh(*then)

        self.task.enqueue(lambda: replace(job := make(), done=lambda outcome: finish(job, outcome)))

    def analyse(self) -> None:
        self.run(partial(jobs.analysing, self.review))

    def analyse_again(self) -> None:
        """After a setting has changed on which the automatic outlines depend."""
        if self.is_ready and not all(image.annotation.is_blank for image in self.review.images):
            self.run(lambda: jobs.analysing(self.review, search=False))

    def choose(self, key: str) -> None:
        self.review.select(key)
        self.refresh(*self.revealed.slots)

    def set_volumes(self, volumes: Sequence[Node]) -> None:
        if any(volume not in volumes for volume in self.state.volumes):
            self.task.cancel()
            self.released.emit()
        self.arrange()
        self.review.set_volumes(volumes)

    def show_studies(self, studies: Sequence[Study], name: str) -> None:
        """Add one case to the scene, in place of the one shown."""
        self.set_volumes([add_study(slicer.mrmlScene, each, f"{name} {each.view or ''}".strip()) for each in studies])

    def replace_study(self, volume: Node, study: Study, name: str) -> None:
        """By one on the same grid, which takes over the outlines. The volume may be the user's own, so it stays."""
        place, volumes = self.state.volumes.index(volume), self.state.volumes
        self.review.refresh()
        outlines = self.review.images[place].annotation.outlines
        volumes[place] = add_study(slicer.mrmlScene, study, name)
        self.set_volumes(volumes)
        self.review.edit(self.review.images[place], outlines)

    def show_sample(self, draw: Callable[[], Sequence[Study]], name: str) -> None:
        self.task.start(_("Drawing the phantom"), lambda _progress: draw(), partial(self.show_studies, name=name))

    def add_requests(self, requests: Sequence[Request]) -> None:
        """Each image's own clicks, outlines and breast. One with no click and no outline is searched."""
        self.run(lambda: jobs.adding(self.review, dict(zip(self.review.images, requests, strict=True))))

    def refresh(self, *then: Action) -> None:
        """Soon, and only once however often it is asked for. `then` are further steps."""
        if self.is_entered:
            self._is_stale = True
            self.pacer.add(*self.updated.slots, *then)

    def arrange(self) -> None:
        """Refresh, and then set up the views."""
        self._events.is_new_scene = False
        self.refresh(*(self.arranged.slots if slicer.app.layoutManager() else ()))

    def enter(self) -> None:
        slicer.mrmlScene.InvokeEvent(VIEWS_TAKEN_EVENT)
        self.is_entered = True
        self.arrange()

    def exit(self) -> None:
        self.is_entered = False
        self._events.timer.stop()
        self.pacer.clear()
        self.exited.emit()

    def cleanup(self) -> None:
        if self.is_entered:
            self.exit()
        self._scene_closing()
        self.ended.emit()
        self._events.stop()

    def _is_changing(self) -> bool:
        return self.pacer.busy or self._events.timer.active

    def _step(self, step: Action) -> None:
        """It finds the review in step with the scene. Its refusal does not stop the next."""
        if self._events.is_in_batch:
            self.refresh_soon()
            return
        if self._events.timer.active:
            self._scene_changed()
        if self._is_stale:
            self._catch_up()
        try:
            step()
        except InputError as error:
            self.messages.set_standing(str(error))
        # What a part has changed in the scene needs no further refresh.
        self._events.timer.stop()

    def _catch_up(self) -> None:
        self.messages.set_standing("")
        was_refused, self._is_refused, self._is_stale = self._is_refused, False, False
        try:
            self.review.refresh()
            if not self.task.busy and not self.review.is_measured:
                self.task.enqueue(partial(jobs.measuring, self.review))
        except InputError as error:
            self.messages.set_standing(str(error))
            self._is_refused = True
            if not was_refused:
                self.released.emit()
        self._events.watch(self.state.volumes, [image.segmentation.node for image in self.review.images])

    def _release(self) -> None:
        self._events.watch()
        self.released.emit()

    def _scene_closing(self) -> None:
        self.closed.emit()
        self.task.cancel()
        self.pacer.clear()
        self._release()
        self.review.release()
        self.messages.refuse("")

    def _scene_changed(self) -> None:
        if not self.is_entered:
            # What was shown stays for other modules to work with, but not once they have changed what it shows.
            self._release()
        elif self._events.is_new_scene:
            self.arrange()
        else:
            self.refresh()


AnyController = Controller[Any]
