"""MammoCAD's entry file. Slicer runs it at every start, so the panel is imported only when the module is opened."""

from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from breastcad_slicer.panels.module_widget import ModuleWidget


class MammoCAD(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("MammoCAD")
        parent.categories = [translate("qSlicerAbstractCoreModule", "BreastCAD")]
        parent.dependencies = ["BreastCADCommon", "Markups", "Segmentations", "Tables"]
        parent.contributors = ["BreastCAD contributors"]
        parent.helpText = _(
            "Open a mammographic examination and press Analyse to have its masses marked, paired and scored. "
            "Calcifications are not searched for. MammoPhantom in Sample Data is an example."
        )
        parent.acknowledgementText = _("The shipped models were trained on CBIS-DDSM (Lee et al., 2017; CC BY 3.0).")


class MammoCADWidget(ModuleWidget):
    def create_panel(self) -> Any:
        from MammoCADLib.panel import MammoPanel

        return MammoPanel()


class MammoCADTest(ScriptedLoadableModuleTest):
    def test_phantom(self) -> None:
        import slicer

        from MammoCADLib.self_test import check_phantom

        slicer.mrmlScene.Clear()
        check_phantom(slicer.mrmlScene)
