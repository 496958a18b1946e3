"""The fixtures of tests that run inside Slicer."""

import os
import sys
import traceback
from pathlib import Path

import pytest
import qt
import slicer

from application.driving import grab, paint_window, render_three_d, save_screenshot, settle

LAPTOP_WINDOW = (1440, 860)
LEVEL_COLUMN = 2
GRAVE_LEVELS = ("Error", "Critical", "Fatal")
SLICERS_OWN_ERRORS = ("Unable to find subject hierarchy item", "ResolveUnresolvedItems", "ResolveSubjectHierarchy")
"""Logged on closing any scene that holds two segmentations, and on opening one that slicer-core saved."""


@pytest.fixture(autouse=True)
def clean_application(monkeypatch):
    """An empty scene for each test. Then the window is painted, and nothing may have raised or logged an error."""
    slicer.util.selectModule("Data")
    render_three_d(False)
    paint_window(False)
    slicer.mrmlScene.Clear()
    slicer.util.mainWindow().setGeometry(0, 0, *LAPTOP_WINDOW)
    settle()
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: raised.append("".join(traceback.format_exception(*error))))
    log = slicer.app.errorLogModel()
    log.clear()
    yield
    grab(slicer.util.mainWindow(), three_d=False)
    window = slicer.util.mainWindow()
    assert window.findChild(qt.QDockWidget, "PanelDockWidget").geometry.right() < window.centralWidget().x
    assert not raised, raised[0]
    levels = [log.data(log.index(row, LEVEL_COLUMN)) for row in range(log.rowCount())]
    errors = [log.logEntryDescription(row) for row, level in enumerate(levels) if level in GRAVE_LEVELS]
    ours = [error for error in errors if not any(words in error for words in SLICERS_OWN_ERRORS)]
    assert not ours, ours[0]


@pytest.fixture
def screenshot():
    """`screenshot(name)` saves the main window for the manual, under `retake_screenshots.py` only."""
    folder = os.environ.get("BREASTCAD_SCREENSHOTS")
    return lambda name, widget=None: folder and save_screenshot(Path(folder, name), widget)


@pytest.fixture
def dicom_database(tmp_path):
    from DICOMLib import DICOMUtils

    with DICOMUtils.TemporaryDICOMDatabase(str(tmp_path / "database")) as database:
        yield database
