"""What the extension installs into Slicer."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from breastcad_slicer import requirements


def test_slicer_installs_what_the_package_declares():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    assert sorted(requirements.REQUIREMENTS) == sorted(project["project"]["dependencies"])
    pinned = {Requirement(line).name for line in project["tool"]["uv"]["constraint-dependencies"]}
    assert pinned == requirements.BUNDLED_WITH_SLICER


def test_absent_and_outdated_packages_are_missing(monkeypatch):
    monkeypatch.setattr(requirements, "REQUIREMENTS", ("numpy>=1", "scipy>=999", "breastcad-absent"))
    assert [need.name for need in requirements.missing_requirements()] == ["scipy", "breastcad-absent"]


def test_pip_may_change_nothing_but_our_own_outdated_packages():
    installed = {"numpy": "2.4.6", "scikit-learn": "1.2", "vtk": "9.6", "scipy": "1.1"}
    wanted = [Requirement("scikit-learn>=1.8"), Requirement("msgspec"), Requirement("scipy>=1.17")]
    assert requirements.constraints(installed, wanted).split() == ["numpy==2.4.6", "scipy==1.1", "vtk==9.6"]


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (["WARNING: Retrying after 'NewConnectionError('...')'", "ERROR: No matching distribution"], "internet"),
        (
            ["SSLError(SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED]", "ERROR: No matching"],
            "certificate",
        ),
        (["Collecting a", "ERROR: Could not install packages due to an OSError: [Errno 28] No space left"], "No space"),
        (["ERROR: Cannot install a and numpy==2.4 because of conflicts", "ERROR: ResolutionImpossible"], "numpy==2.4"),
        (["python: No module named pip"], "No module named pip"),
    ],
)
def test_a_failed_installation_is_given_pips_own_cause(log, words):
    cause = requirements.failure_cause(log)
    assert words in cause
    assert ("internet" in cause) == (words == "internet")
