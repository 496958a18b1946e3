"""Bringing an examination into the panel: from a folder, from files, or from what Slicer has loaded."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import slicer
from slicer.i18n import tr as _

from breastcad import mammo
from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.findings import Progress
from breastcad.image import Study
from breastcad.io import read_examination
from breastcad_slicer.panels.controller import Controller
from breastcad_slicer.panels.study_chooser import StudyChooser, ask_for_files, confirmed
from breastcad_slicer.panels.widgets import button, column, form
from breastcad_slicer.scene import Node, nodes_of_class
from breastcad_slicer.scene.loaded import study_volume_of
from breastcad_slicer.scene.outlines import OutlinesNode
from breastcad_slicer.scene.volumes import add_study, phase_volumes, read_header
from MammoCADLib.logic import MODULE_NAME, MammoChoices


class ExaminationChooser:
    """What is opened takes the place of the examination. What is picked from the scene, or added, joins it."""

    def __init__(self, controller: Controller[MammoChoices]) -> None:
        self._controller = controller
        self._chooser = StudyChooser(controller, self._add, self.open)
        self.selector, self.open_button = self._chooser.selector, self._chooser.open_button
        self.selector.noneDisplay = _("Add a loaded image")
        self.selector.connect("nodeAdded(vtkMRMLNode*)", controller.refresh_soon)
        add_files = self.open_button.menu().addAction(_("Add files..."))
        add_files.connect("triggered()", controller.messages.guarded(self._ask_for_more_files))
        tip = _("Read the views that the DICOM browser or Add Data loaded last as one examination.")
        self.loaded_button = button("", tip, controller.action(self._use_loaded))
        self.widget = column(form((_("Views:"), self._chooser.widget)), self.loaded_button)
        controller.updated.connect(self._show)

    def open(self, source: Source, adds: bool = False) -> None:
        def read(_progress: Progress) -> list[tuple[Study, str]]:
            return [confirmed(mammo.MODALITY, study) for study in read_examination(source)]

        def show(views: Sequence[tuple[Study, str]]) -> None:
            self.show_studies([study for study, _refusal in views], adds)
            self._controller.messages.refuse(next((refusal for _study, refusal in views if refusal), ""))

        self._controller.task.start(_("Reading the images"), read, show)

    def show_studies(self, studies: Sequence[Study], adds: bool = False) -> None:
        """They are added one at a time, and then shown."""
        volumes = self._controller.state.volumes if adds else []

        def add(study: Study) -> None:
            name = " ".join(filter(None, (study.side, study.view))) or next(iter(study.phase_names), "View")
            volumes.append(add_study(slicer.mrmlScene, study, name))
            OutlinesNode(volumes[-1], MODULE_NAME)
            # The editor would work it out in the middle of a correction.
            volumes[-1].GetImageData().GetScalarRange()

        for step in (*(partial(add, study) for study in studies), partial(self._set, volumes)):
            self._controller.task.enqueue(step)

    def _ask_for_more_files(self) -> None:
        if source := ask_for_files(self.widget):
            self.open(source, adds=True)

    def _show(self) -> None:
        count = len(loaded_views())
        self.loaded_button.visible = count > 1
        self.loaded_button.text = _("Read the {count} loaded views").format(count=count)

    def _use_loaded(self) -> None:
        self._set([])
        for volume in loaded_views():
            self._chooser.choose(volume)

    def _add(self, volume: Node) -> None:
        if volume is None or (count := len(phase_volumes(volume))) == 1:
            self._set([*self._controller.state.volumes, *filter(None, [volume])])
        elif len(files := tuple(chain(*read_header(volume).dicom_files))) == count:
            # Slicer has stacked the views of one series.
            self.open(Source(files), adds=True)
        else:
            raise InputError(f'"{volume.GetName()}" has {count} phases; choose a single mammogram.')

    def _set(self, volumes: Sequence[Node]) -> None:
        self._controller.state.update(enlarged="")
        self._controller.set_volumes(volumes)


def loaded_views() -> list[Node]:
    """The pictures that no panel has read yet, and that Slicer files under the same study as the last of them."""
    scene = slicer.mrmlScene
    volumes = [
        volume
        for volume in nodes_of_class(scene, "vtkMRMLVolumeNode")
        if not (volume.GetHideFromEditors() or volume.IsA("vtkMRMLLabelMapVolumeNode") or study_volume_of(volume))
        and volume.GetImageData()
        and volume.GetImageData().GetDimensions()[2] == 1
    ]
    tree = scene.GetSubjectHierarchyNode()
    studies = [tree.GetItemParent(item) if (item := tree.GetItemByDataNode(volume)) else 0 for volume in volumes]
    return [volume for volume, study in zip(volumes, studies, strict=True) if study == studies[-1]]
