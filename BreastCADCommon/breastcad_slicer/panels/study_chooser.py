"""Choosing a study: a volume that is in the scene, or files opened through our own reader."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.io import SeriesChoiceError, read_study
from breastcad.pipeline.modality import AnyModality
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import Widget, ask_which, let_shrink, row, silenced
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.geometry import local_to_world
from breastcad_slicer.scene.loaded import adopt_as, loaded_study, source_files, study_volume_of
from breastcad_slicer.scene.volumes import add_study, revision

VOLUME_CLASSES = ("vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode", "vtkMRMLMultiVolumeNode")
FOLDER_SETTING = "BreastCAD/ImageFolder"

# Slicer keeps debugging messages in its log file, and Pillow's quote a TIFF's tags, which may name the patient.
logging.getLogger("PIL").setLevel(logging.INFO)


class StudyChooser:
    """Either way, `on_chosen` gets a volume that `study_from_volume` can read, or None. Files are read on the task."""

    def __init__(
        self,
        controller: AnyController,
        on_chosen: Callable[[Node], None],
        on_files: Callable[[Source], None] | None = None,
    ) -> None:
        """With `on_files`, the module reads what is opened itself."""
        self._on_files = on_files or self.open
        self._task, self._messages, self._modality = controller.task, controller.messages, controller.review.modality
        messages = controller.messages
        self._on_chosen = on_chosen
        self._shown_id = ""
        self.selector = slicer.qMRMLNodeComboBox()
        self.selector.nodeTypes = VOLUME_CLASSES
        self.selector.showChildNodeTypes = False
        self.selector.noneEnabled = True
        self.selector.addEnabled = self.selector.removeEnabled = False
        self.selector.setMRMLScene(slicer.mrmlScene)
        self.selector.setCurrentNode(None)
        let_shrink(self.selector.findChild(qt.QComboBox))
        # Not currentNodeChanged, which also fires when the selector replaces a deleted node by its neighbour.
        self.selector.connect("nodeActivated(vtkMRMLNode*)", messages.guarded(self._activated))
        self.open_button = qt.QPushButton(_("Open"))
        self.open_button.toolTip = _("Read DICOM, NRRD, NIfTI or pictures as the breastcad command does.")
        menu = qt.QMenu(self.open_button)
        menu.addAction(_("Folder...")).connect("triggered()", messages.guarded(self._ask_for_folder))
        menu.addAction(_("Files...")).connect("triggered()", messages.guarded(self._ask_for_files))
        self.open_button.setMenu(menu)
        self.widget = row(self.selector, self.open_button, stretch=0)

    def show(self, volume: Node) -> None:
        self._shown_id = volume.GetID() if volume else ""
        self._reset_selector()

    def open(self, source: Source) -> None:
        self._task.start(
            _("Reading the images"), lambda _progress: _read_or_offer(source), lambda read: self._opened(source, read)
        )

    def choose(self, *volumes: Node) -> None:
        """One volume, sequence or MultiVolume of the scene, or several volumes as phases in time order."""
        for volume in volumes:
            local_to_world(volume)  # Refuses a non-linear transform before any file is read.
        if len(volumes) == 1 and (adopted := study_volume_of(volumes[0])):
            self._on_chosen(adopted)
            return
        database = slicer.dicomDatabase
        find = database.fileForInstance if database and database.isOpen else lambda _uid: ""
        each = [source_files(volume, find) for volume in volumes]
        files = [file for own in each for file in own] if all(each) else []

        def adopt(study: Study) -> Node:
            if not all(map(revision, volumes)):
                raise InputError(_("The image was deleted meanwhile."))
            return adopt_as(volumes, study)

        self._task.start(
            _("Reading the header"),
            lambda _progress: read_study(files) if files else None,
            lambda read: self._confirm(loaded_study(volumes, files, read), adopt),
        )

    def _confirm(self, study: Study, add: Callable[[Study], Node]) -> None:
        def done(outcome: tuple[Study, str]) -> None:
            self._on_chosen(add(outcome[0]))
            self._messages.refuse(outcome[1])

        self._task.start(_("Checking the images"), lambda _progress: confirmed(self._modality, study), done)

    def _opened(self, source: Source, read: Study | SeriesChoiceError) -> None:
        if isinstance(read, Study):
            name = holder_of(source).name.split(".")[0] or holder_of(source).name
            self._confirm(read, lambda study: add_study(slicer.mrmlScene, study, name))
            return
        choices = {f"{choice.summary} {choice.description}".strip(): choice for choice in read.choices}
        if choice := ask_which(self.widget, _("The folder holds several studies. Which is meant?"), choices):
            self.open(replace(source, series=choice.series))

    def _reset_selector(self) -> None:
        with silenced(self.selector):
            self.selector.setCurrentNodeID(self._shown_id)

    def _activated(self) -> None:
        volume = self.selector.currentNode()
        # It changes once the volume has been read and accepted.
        self._reset_selector()
        if volume is None:
            self._on_chosen(None)
        else:
            self.choose(volume)

    def _ask_for_files(self) -> None:
        if source := ask_for_files(self.widget):
            self._on_files(source)

    def _ask_for_folder(self) -> None:
        if source := _source_of([qt.QFileDialog.getExistingDirectory(self.widget, _("Open a study"), _last_folder())]):
            self._on_files(source)


def confirmed(modality: AnyModality, study: Study) -> tuple[Study, str]:
    """The study as its pixels have it, such as with its phases in order; or as it is, and why it will be refused."""
    try:
        return modality.confirm(study, Request())[0], ""
    except InputError as error:
        return study, str(error)


def ask_for_files(parent: Widget) -> Source | None:
    return _source_of(qt.QFileDialog.getOpenFileNames(parent, _("Open a study"), _last_folder()))


def holder_of(source: Source) -> Path:
    """Its one file or folder, or else the folder of its files."""
    return source.images[0].parent if source.images[1:] else source.images[0]


def _source_of(names: Sequence[str]) -> Source | None:
    if not (paths := tuple(Path(name) for name in names if name)):
        return None
    qt.QSettings().setValue(FOLDER_SETTING, str(paths[0].parent))
    return Source(paths)


def _read_or_offer(source: Source) -> Study | SeriesChoiceError:
    try:
        return read_study(source)
    except SeriesChoiceError as error:
        return error


def _last_folder() -> str:
    return qt.QSettings().value(FOLDER_SETTING, "")
