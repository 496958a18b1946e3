"""CTLMCAD's entry file. Slicer runs it at every start, so the panel is imported only when the module is opened."""

from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from breastcad_slicer.panels.module_widget import ModuleWidget


class CTLMCAD(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("CTLMCAD")
        parent.categories = [translate("qSlicerAbstractCoreModule", "BreastCAD")]
        parent.dependencies = ["BreastCADCommon", "Segmentations", "Tables", "VolumeRendering"]
        parent.contributors = ["BreastCAD contributors"]
        parent.helpText = _(
            "Press Analyse to cut a CT laser mammogram into blood-rich objects and score their shapes for "
            "angiogenesis, and then review them in 3D. To try it, load CTLMPhantom from Sample Data."
        )
        parent.acknowledgementText = _(
            "The shipped models were trained on simulated studies only. "
            "CTLM is a trademark of Imaging Diagnostic Systems, with which BreastCAD is not affiliated."
        )


class CTLMCADWidget(ModuleWidget):
    def create_panel(self) -> Any:
        from CTLMCADLib.panel import CtlmPanel

        return CtlmPanel()


class CTLMCADTest(ScriptedLoadableModuleTest):
    def test_phantom(self) -> None:
        from CTLMCADLib.self_test import check_phantom

        slicer.mrmlScene.Clear()
        check_phantom(slicer.mrmlScene)
