import os
from pathlib import Path

import pytest
from hypothesis import settings

from remembering import remembering

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def networks_run_once_on_each_input():
    from breastcad import networks

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(networks, "run", remembering(networks.run))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real images, which is not part of the project."""
    folder = os.environ.get("BREASTCAD_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real images: set BREASTCAD_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder that `breastcad demo` writes."""
    from breastcad.cli import main

    folder = tmp_path_factory.mktemp("demo") / "demo"
    assert main(["demo", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def commands_in_this_process(monkeypatch):
    """Commands start no worker, and a study is measured once by each method, however many of them ask."""
    from breastcad.cohort.workers import Workers
    from breastcad.pipeline.driver import measure_study

    monkeypatch.setattr("breastcad.cli.cohorts.Workers", lambda *options, **more: Workers())
    for module in ("scoring.result", "cohort.measuring", "cohort.evaluation_page"):
        monkeypatch.setattr(f"breastcad.{module}.measure_study", remembering(measure_study))
