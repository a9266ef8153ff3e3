import pytest

from gose.models.devices import one_core
from gose.ontology.readers import read_ontology
from support import FAMILY


@pytest.fixture(autouse=True)
def single_thread():
    with one_core():
        yield


@pytest.fixture(scope="session")
def family():
    return read_ontology(FAMILY)
