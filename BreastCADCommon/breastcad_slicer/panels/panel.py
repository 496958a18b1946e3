"""What every panel is made of, in one order, and how it keeps in step with the scene."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, Generic

import qt
import slicer
import vtk
from slicer.i18n import tr as _

from breastcad.errors import InputError
from breastcad.findings import Finding, Request
from breastcad.image import Study
from breastcad.model import AnyModel
from breastcad.pipeline.modality import AnyModality
from breastcad.scoring import Result
from breastcad_slicer.panels.cohort import CohortSection
from breastcad_slicer.panels.export import Export
from breastcad_slicer.panels.findings_table import FindingsTable
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.model_chooser import ModelChooser
from breastcad_slicer.panels.results import ResultsView
from breastcad_slicer.panels.task import BackgroundTask
from breastcad_slicer.panels.widgets import Action, RoomForText, button, column, folded_section, form, label
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.state import C, SavedState

SETTLE_MS = 20
"""A stroke raises several events; one refresh follows the last of them."""

_SEGMENTATION = slicer.vtkSegmentation
_WATCHED_EVENTS = {
    "vtkMRMLTransformableNode": (slicer.vtkMRMLTransformableNode.TransformModifiedEvent,),
    "vtkMRMLVolumeNode": (vtk.vtkCommand.ModifiedEvent, slicer.vtkMRMLVolumeNode.ImageDataModifiedEvent),
    "vtkMRMLSliceCompositeNode": (vtk.vtkCommand.ModifiedEvent,),
    "vtkMRMLSegmentationNode": (
        _SEGMENTATION.SourceRepresentationModified,
        _SEGMENTATION.SegmentAdded,
        _SEGMENTATION.SegmentRemoved,
        _SEGMENTATION.SegmentModified,
    ),
}

_PANELS: set["Panel[Any]"] = set()


class Panel(Generic[C]):
    """The scene is the truth. Actions change the scene and call `refresh`, which shows whatever the scene now holds."""

    def __init__(self, module_name: str, modality: AnyModality, choices_type: type[C]) -> None:
        _PANELS.add(self)
        self.modality = modality
        self.state = SavedState(slicer.mrmlScene, module_name, choices_type)
        self.blind = False
        self.entered = False
        self._new_scene = self._probe_was_folded = False
        self.messages = Messages()
        self.task = BackgroundTask(self.messages)
        self.hint = label()
        tip = _("Load this module's sample data. It is generated here, not downloaded.")
        self.sample_button = button(_("Try it on a phantom"), tip, self.action(self.show_sample))
        self.table = FindingsTable(self._row_selected)
        self.results = ResultsView(modality)
        self.export = Export(module_name, self.messages, self.task, self._settled_result)
        self.models = ModelChooser(modality, self.messages, self._model_chosen)
        self.inputs = form()
        self.finding_tools = form()
        self.corrections = folded_section(_("Correct the outline"))
        self.settings = folded_section(_("Model and settings"))
        self.settings.layout().addRow(_("Model:"), self.models.widget)
        self.settings.layout().addRow(self.models.card)
        self.cohort = CohortSection(self, module_name)
        self.sections = column(self.settings, self.cohort.widget)
        self.task.blocks += [self.inputs, self.export.files_button]
        self.widget = column(self.inputs, self.task.widget, self.messages.widget, self.hint, self.sample_button)
        self.widget.layout().addWidget(self.table.widget)
        for widget in (self.finding_tools, self.results.widget, self.corrections, self.export.widget, self.sections):
            self.widget.layout().addWidget(widget)
        self.widget.layout().insertWidget(0, self.cohort.review.widget)
        self.widget.layout().setContentsMargins(4, 0, 4, 0)
        self.widget.layout().addStretch()
        self.widget.layout().addWidget(label(_("For research only. BreastCAD is not a medical device.")))
        self._room = RoomForText(self.widget)

        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.interval = SETTLE_MS
        self._timer.connect("timeout()", self._settled)
        self._watched: list[tuple[Node, int]] = []
        scene = slicer.mrmlScene
        self._scene_observers = [
            scene.AddObserver(scene.StartCloseEvent, self._scene_closing),
            scene.AddObserver(scene.StartImportEvent, self._scene_closing),
            *(scene.AddObserver(event, self._scene_ready) for event in (scene.EndCloseEvent, scene.EndImportEvent)),
            scene.AddObserver(scene.NodeRemovedEvent, self.refresh_soon),
        ]

    # What each panel supplies.

    def update(self) -> None:
        """Rescore what has changed in the scene, and fill every widget from it. Called often: cache what is slow."""
        raise NotImplementedError

    def release(self) -> None:
        """Let go of every node and every cached result. The scene is closing, or another is being loaded."""
        raise NotImplementedError

    def select(self, key: str) -> None:
        """The user has chosen this row of the findings table."""
        raise NotImplementedError

    def result(self) -> Result:
        """The findings on screen. Raise `InputError` if there are none."""
        raise NotImplementedError

    @property
    def current(self) -> tuple[Study, Finding] | None:
        """The chosen finding, with its outline as it is now."""
        raise NotImplementedError

    def show_studies(self, studies: Sequence[tuple[Study, Request]], name: str) -> None:
        """Add one case to the scene, in place of the one shown, with whatever clicks and outlines it comes with."""
        raise NotImplementedError

    def show_sample(self) -> None:
        """Add the modality's phantom, ready for the main action."""
        raise NotImplementedError

    def arrange_views(self) -> None:
        """Set up the layout. Called by `arrange`, which runs on entering the module and after a scene is loaded."""

    def put_away(self) -> None:
        """Hide what was left in the views on exit. Another of our modules has been opened."""

    def model_changed(self) -> None:
        """The user has chosen another model. `update` follows."""

    # What each panel may call.

    @property
    def model(self) -> AnyModel:
        return self.models.show(self.state.choices.model)

    @property
    def busy(self) -> bool:
        """Whether what is shown may still change of its own accord."""
        return self.task.busy or self._timer.active

    def action(self, change: Action) -> Callable[..., None]:
        """A slot for a user's action: it reports a refusal, and then refreshes."""
        guarded = self.messages.guarded(change)

        def slot(*_arguments: object) -> None:
            guarded()
            self.refresh()

        return slot

    def refresh(self) -> None:
        if not self.entered or slicer.mrmlScene.IsBatchProcessing():
            return
        try:
            self.update()
            self.messages.set_standing("")
        except InputError as error:
            self.table.show(())
            self.results.clear()
            self.messages.set_standing(str(error))
        self.cohort.review.refresh()
        # Whatever `update` changed in the scene needs no further refresh.
        self._timer.stop()
        self.sample_button.visible = not self.state.has_nodes
        self.hint.visible = bool(self.hint.text)
        self.finding_tools.visible = bool(self.table.rows)
        self.export.widget.visible = bool(self.table.rows) and not self.blind

    def arrange(self) -> None:
        """Refresh, and then set up the views."""
        self._new_scene = False
        self.refresh()
        if self.entered and slicer.app.layoutManager() is not None:
            # What keeps the scene from being shown has been said by `refresh`.
            with contextlib.suppress(InputError):
                self.arrange_views()

    def refresh_soon(self, *_event: object) -> None:
        if self.entered:
            self._timer.start()

    def watch(self, *nodes: Node) -> None:
        """Refresh soon after any of these volumes, segmentations or slice composite nodes changes, and no others."""
        for node, observer in self._watched:
            node.RemoveObserver(observer)
        self._watched = [
            (node, node.AddObserver(event, self.refresh_soon))
            for node in filter(None, nodes)
            for class_name, events in _WATCHED_EVENTS.items()
            if node.IsA(class_name)
            for event in events
        ]

    def set_blind(self, blind: bool) -> None:
        """Hide scores and reasons. `update` must also keep them out of the rows' order and the colours."""
        self.blind = blind
        self.table.set_blind(blind)
        self.results.set_blind(blind)
        self.refresh()

    # What the module's widget calls.

    def enter(self) -> None:
        for other in _PANELS - {self}:
            other.put_away()
        self.entered = True
        # Folded while the module is open, which on a laptop is what lets the score and its reasons fit.
        self._probe_was_folded = _fold_data_probe(True)
        self.arrange()

    def exit(self) -> None:
        self.entered = False
        self._timer.stop()
        _fold_data_probe(self._probe_was_folded)

    def cleanup(self) -> None:
        _PANELS.discard(self)
        if self.entered:
            self.exit()
        self._scene_closing()
        self.cohort.run.clear()
        for observer in self._scene_observers:
            slicer.mrmlScene.RemoveObserver(observer)

    def _scene_closing(self, *_event: object) -> None:
        self.cohort.review.scene_closing()
        self.task.cancel()
        self.watch()
        self.release()
        self.export.forget()
        self.messages.refuse("")

    def _scene_ready(self, *_event: object) -> None:
        # Later, since the scene is still in batch processing and its views have yet to be restored.
        self._new_scene = True
        self.refresh_soon()

    def _settled(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            self.refresh_soon()
        elif self._new_scene:
            self.arrange()
        else:
            self.refresh()

    def _row_selected(self, key: str) -> None:
        self.action(lambda: self.select(key))()

    def _model_chosen(self, name: str) -> None:
        self.state.update(model=name)
        self.action(self.model_changed)()

    def _settled_result(self) -> Result:
        self.refresh()
        return self.result()


def _fold_data_probe(folded: bool) -> bool:
    """Returns whether it was."""
    window = slicer.util.mainWindow()
    probe = window.findChild(qt.QWidget, "DataProbeCollapsibleWidget") if window else None
    if probe is None:
        return folded
    was_folded, probe.collapsed = probe.collapsed, folded
    return was_folded
