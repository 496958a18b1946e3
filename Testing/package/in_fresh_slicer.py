"""What `fresh_slicer.py` has a Slicer do."""

import json
import os
import sys
import time
import traceback
import unittest
from pathlib import Path

import qt
import slicer

TOLD = json.loads(os.environ["BREASTCAD_TOLD"])
MODULES = ("BreastMRICAD", "CTLMCAD", "MammoCAD")


def examine():
    """Open each module and run its self-test."""
    from SampleData import SampleDataLogic

    sys.path += TOLD["packages"]
    passed = {}
    for name in MODULES:
        slicer.util.selectModule(name)
        assert slicer.util.getModuleWidget(name).panel is not None, name
        assert not slicer.util.getModule(name).icon.isNull(), name
        slicer.util.selectModule("Data")
        outcome = unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromName(f"{name}.{name}Test"))
        passed[name] = outcome.wasSuccessful() and outcome.testsRun > 0
    samples = SampleDataLogic.sampleDataSourcesByCategory("BreastCAD")
    return {"passed": passed, "samples": len(samples), "core": sys.modules["breastcad"].__file__}


def examine_with_demo():
    """The command runs as the cohort section runs it, and needs every model and template."""
    from_modules = examine()

    from breastcad_slicer.command import Command

    demo = Command(["demo", "--out", "demo"])
    while demo.running:
        time.sleep(0.1)
    assert demo.ending(), demo.log
    demo.close()
    return from_modules


def drop(folder):
    """Drop a folder on the main window, and agree to load its modules for this run only."""

    def agree():
        if dialog := qt.QApplication.activeModalWidget():
            for box in dialog.findChildren(qt.QCheckBox):
                box.checked = False
            for combo in dialog.findChildren(qt.QComboBox):
                combo.currentIndex = combo.findText("Python scripted modules", qt.Qt.MatchContains)
            dialog.accept()

    timer = qt.QTimer()
    timer.connect("timeout()", agree)
    timer.start(100)
    data = qt.QMimeData()
    data.setUrls([qt.QUrl.fromLocalFile(folder)])
    event = (qt.QPoint(300, 300), qt.Qt.CopyAction, data, qt.Qt.LeftButton, qt.Qt.NoModifier)
    qt.QApplication.sendEvent(slicer.util.mainWindow(), qt.QDragEnterEvent(*event))
    qt.QApplication.sendEvent(slicer.util.mainWindow(), qt.QDropEvent(qt.QPointF(event[0]), *event[1:]))
    timer.stop()
    slicer.app.processEvents()
    return examine()


def time_loading(folder):
    """Seconds of CPU for what Slicer does with the modules at its start, and for its whole start without them."""
    factory, start = slicer.app.moduleManager().factoryManager(), time.process_time()
    names = ("BreastCADCommon", *MODULES)
    for name in names:
        factory.registerModule(qt.QFileInfo(str(Path(folder, name, f"{name}.py"))))
    assert factory.loadModules(names)
    slicer.app.processEvents()
    return {"extension": time.process_time() - start, "slicer": start}


def main():
    try:
        answer = FUNCTIONS[TOLD["function"]](*TOLD["arguments"])
        Path(TOLD["answer"]).write_text(json.dumps(answer), encoding="utf-8")
    except Exception:
        traceback.print_exc()
    slicer.mrmlScene.Clear()
    slicer.util.exit()


FUNCTIONS = {function.__name__: function for function in (examine_with_demo, drop, time_loading)}
qt.QTimer.singleShot(0, main)
