import pytest

from breastcad.cohort import plots
from breastcad.cohort.training import train
from toy_modality import TOY, as_cases, toy_rows


@pytest.fixture
def drawn_plots():
    """Asked for by the tests that look at an evaluation's plots."""


@pytest.fixture(autouse=True)
def blank_plots_unless_asked(request, monkeypatch):
    """Drawing them takes several times as long as evaluating the toy."""
    if "drawn_plots" not in request.fixturenames:
        monkeypatch.setattr(plots, "_svg", lambda axes, caption: b"")


@pytest.fixture
def rows(tmp_path):
    return toy_rows(tmp_path)


@pytest.fixture(scope="session")
def training_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("toy")


@pytest.fixture(scope="session")
def model(training_folder):
    """Trained on other images than those of `rows`."""
    cases = as_cases(training_folder, toy_rows(training_folder, level=100.5))
    return train(TOY, cases, training_folder / "toy.json", scheme=None).model
