import pytest
from fastapi.testclient import TestClient

from gose.app.main import create_app


@pytest.fixture
def new_api(new_rig, sqlite_url, stack):
    """A client of the application, with its rig. The test does the workers' part."""

    def make(**settings):
        rig = new_rig(sqlite_url, **settings)
        http = stack.enter_context(TestClient(create_app(rig), "http://localhost", client=("127.0.0.1", 1)))
        return http, rig

    return make


@pytest.fixture
def api(new_api):
    return new_api()
