import pytest

from breastcad.mri import analyse
from breastcad.mri.phantom import labelled_cases, make_phantom


@pytest.fixture(scope="session")
def phantom():
    return make_phantom(spacing_mm=(1.6, 1.6, 2.5))


@pytest.fixture(scope="session")
def searched(phantom):
    return analyse(phantom.study)


@pytest.fixture(scope="session")
def small():
    """A rim-enhancing mass alone in fat, in three phases."""
    return list(labelled_cases(2, seed=3))[1]
