"""BreastMRICAD's entry file. Slicer runs it at every start, so the panel is imported only when it is opened."""

from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from breastcad_slicer.panels.module_widget import ModuleWidget
from BreastMRICADLib.layouts import register_layouts


class BreastMRICAD(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("BreastMRICAD")
        parent.categories = [translate("qSlicerAbstractCoreModule", "BreastCAD")]
        parent.dependencies = ["BreastCADCommon", "Plots", "Segmentations", "Tables", "VolumeRendering"]
        parent.contributors = ["BreastCAD contributors"]
        parent.helpText = _(
            "Press Analyse to find, outline and score the enhancing masses of a breast MRI, with their kinetics. "
            "Correct an outline and the numbers follow. To try it, load BreastMRIPhantom from Sample Data."
        )
        parent.acknowledgementText = _("The shipped models were trained on BreastDM (Zhao et al., 2023).")
        # A saved scene names its layout, and may be opened before this module is.
        slicer.app.connect("startupCompleted()", register_layouts)


class BreastMRICADWidget(ModuleWidget):
    def create_panel(self) -> Any:
        from BreastMRICADLib.panel import MriPanel

        return MriPanel()


class BreastMRICADTest(ScriptedLoadableModuleTest):
    def test_phantom(self) -> None:
        from BreastMRICADLib.self_test import check_phantom

        slicer.mrmlScene.Clear()
        check_phantom(slicer.mrmlScene)
