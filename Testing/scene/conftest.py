from importlib.util import find_spec
from pathlib import Path

import pytest

HAS_SLICER_CORE = find_spec("slicer_core") is not None


class NeedsSlicerCore(pytest.File):
    def collect(self):
        pytest.skip("needs the slicer-core wheel, which exists for x86_64 Linux only")


def pytest_pycollect_makemodule(module_path, parent):
    return None if HAS_SLICER_CORE else NeedsSlicerCore.from_parent(parent, path=Path(module_path))


@pytest.fixture
def scene():
    from scene_helpers import new_scene

    scene = new_scene()
    yield scene
    scene.Clear(True)
