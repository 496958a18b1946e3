"""The tests in this folder run inside the real Slicer application.

Outside it, each test function stands for itself and is sent to one Slicer that the whole run shares. Inside, the same
file is an ordinary pytest module.
"""

import ast
import os
import shutil
import tempfile

import pytest

from application.session import Session, find_slicer

IN_SLICER = "BREASTCAD_IN_SLICER" in os.environ
SESSION = pytest.StashKey[Session]()
PASSED_ON = ("BREASTCAD_DATA", "BREASTCAD_SCREENSHOTS", "BREASTCAD_SLICER_SESSION")

if IN_SLICER:
    from application.fixtures import *  # noqa: F403


def pytest_pycollect_makemodule(module_path, parent):
    return None if IN_SLICER else FileForSlicer.from_parent(parent, path=module_path)


class FileForSlicer(pytest.File):
    def collect(self):
        if find_slicer() is None:
            pytest.skip("needs the Slicer application: put Slicer on the PATH, or name it in SLICER")
        for node in ast.parse(self.path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
                test = SentToSlicer.from_parent(self, name=node.name)
                # With `--dist loadgroup`, parallel runs still start one Slicer only.
                test.add_marker(pytest.mark.xdist_group("slicer"))
                yield test


class SentToSlicer(pytest.Item):
    def runtest(self):
        environment = {name: os.environ.get(name, "") for name in PASSED_ON}
        answer = _session(self.config).ask(test=f"{self.path}::{self.name}", environment=environment)
        if answer["failed"]:
            pytest.fail(answer["output"], pytrace=False)
        if not answer["passed"]:
            pytest.skip(answer["skipped"][0])

    def reportinfo(self):
        return self.path, 0, self.name


def _session(config):
    """After a crash the next test gets a new Slicer."""
    if SESSION not in config.stash or config.stash[SESSION].has_ended:
        if running := os.environ.get("BREASTCAD_SLICER_SESSION"):
            config.stash[SESSION] = Session(running)
        else:
            session = config.stash[SESSION] = Session(tempfile.mkdtemp(prefix="breastcad-slicer-")).start()
            config.add_cleanup(lambda: shutil.rmtree(session.folder, ignore_errors=True))
            config.add_cleanup(session.stop)
    return config.stash[SESSION]
