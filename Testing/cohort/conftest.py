import pytest

from breastcad.cohort.training import train
from toy_modality import TOY, as_cases, toy_rows


@pytest.fixture
def rows(tmp_path):
    return toy_rows(tmp_path)


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    return train(TOY, as_cases(folder, toy_rows(folder)), folder / "toy.json").model
