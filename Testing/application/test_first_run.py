"""Slicer's start, and a first run without our Python packages. Nothing here reaches a network or Slicer's folders."""

import sys
import zipfile

import pytest
import slicer

from application.driving import press, wait_until
from breastcad_slicer import requirements

ABSENT = "breastcad_test_package"


@pytest.fixture
def widget(monkeypatch, tmp_path):
    """MammoCAD's widget, in a Slicer that lacks one package, and whose pip sees only one folder."""
    monkeypatch.setattr(requirements, "REQUIREMENTS", ("numpy>=2", ABSENT))
    for name, value in (("NO_INDEX", "1"), ("FIND_LINKS", tmp_path), ("TARGET", tmp_path / "installed")):
        monkeypatch.setenv(f"PIP_{name}", str(value))
    monkeypatch.syspath_prepend(tmp_path / "installed")
    module_widget = slicer.modules.mammocad.createNewWidgetRepresentation()
    module_widget.enter()
    yield module_widget.self()
    module_widget.exit()
    module_widget.self().cleanup()
    module_widget.deleteLater()


def install(widget):
    press(widget.installer.button)
    wait_until(lambda: widget.installer.button.enabled)


def test_slicers_start_imports_none_of_the_core():
    loaded = sys.modules["__main__"].LOADED_AT_START
    assert "breastcad_slicer.panels.module_widget" in loaded
    assert [name for name in loaded if name.split(".")[0] in ("breastcad", "MammoCADLib", "msgspec", "skimage")] == []


def test_the_panel_names_pips_cause_and_opens_once_the_package_is_there(widget, tmp_path):
    opened = []
    widget.when_ready(opened.append)
    assert ABSENT in widget.installer.explanation.text
    assert not (tmp_path / "installed").exists(), "nothing is installed unasked"
    install(widget)
    assert (widget.panel, f"requirement {ABSENT}" in widget.installer.status.text) == (None, True)

    with zipfile.ZipFile(tmp_path / f"{ABSENT}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{ABSENT}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {ABSENT}\nVersion: 1.0\n")
        wheel.writestr(
            f"{ABSENT}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{ABSENT}-1.0.dist-info/RECORD", "")
    install(widget)
    assert opened == [widget.panel] != [None]


def test_slicers_own_packages_are_never_replaced(monkeypatch):
    from breastcad_slicer.panels.installer import Installer

    monkeypatch.setattr(requirements, "REQUIREMENTS", ("numpy>=99",))
    installer = Installer(lambda: None)
    assert ("numpy>=99" in installer.explanation.text, installer.button.isHidden()) == (True, True)
