"""The hidden module that the three others depend on. It carries the shared packages and offers the sample data."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

SAMPLES = (
    ("MammoPhantom", "MammoCAD", methodcaller("show_sample")),
    ("BreastMRIPhantom", "BreastMRICAD", methodcaller("show_sample")),
    ("BreastMRIVisits", "BreastMRICAD", methodcaller("show_visits_sample")),
    ("CTLMPhantom", "CTLMCAD", methodcaller("show_sample")),
)
"""Each one's name, its module, and how that module's panel shows it."""


class BreastCADCommon(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("BreastCAD Common")
        parent.categories = [translate("qSlicerAbstractCoreModule", "BreastCAD")]
        parent.contributors = ["BreastCAD contributors"]
        parent.helpText = _("What MammoCAD, BreastMRICAD and CTLMCAD share.")
        parent.acknowledgementText = ""
        parent.hidden = True
        slicer.selfTests.pop(self.moduleName)
        window = slicer.util.mainWindow()
        if window is not None and window.visible:
            # The folder was dropped on a running Slicer, and the other three modules are about to be loaded.
            qt.QTimer.singleShot(0, _started)
        else:
            slicer.app.connect("startupCompleted()", _started)


def _started() -> None:
    from breastcad_slicer.panels import layouts

    layouts.register()
    if not hasattr(slicer.modules, "sampledata"):
        return
    from SampleData import SampleDataLogic

    for sample_name, module_name, show in SAMPLES:
        module = getattr(slicer.modules, module_name.lower(), None)
        if module is not None:
            SampleDataLogic.registerCustomSampleDataSource(
                category="BreastCAD",
                sampleName=sample_name,
                # Nothing is downloaded: the phantom is generated here, so this is only a name.
                uris=f"breastcad:{sample_name}",
                nodeNames=sample_name,
                thumbnailFileName=str(Path(module.path).parent / "Resources" / "Icons" / f"{module_name}.png"),
                customDownloader=partial(_open_sample, module_name, show),
            )


def _open_sample(module_name: str, show: Callable[[Any], None], _source: Any) -> None:
    """In its module, which first asks to install the packages that generate it if they are missing."""
    slicer.util.selectModule(module_name)
    slicer.util.getModuleWidget(module_name).when_ready(lambda panel: panel.controller.action(partial(show, panel))())
