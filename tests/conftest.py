import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import settings

import scripted
from benchmarks.stack import Postgres, Redis, postgres_programs
from gose.migrations import upgrade
from gose.ontology.obo import read_obo
from rig import Rig
from support import REAL_DATA, SMALL_ENCODER, SMALL_GO, require

# Tests run side by side, and threads that spin while they wait would take the others' cores.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def private_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GOSE_", "CELERY_"))]:
            patch.delenv(name)
        patch.setenv("GOSE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def small_go():
    return read_obo(SMALL_GO)


@pytest.fixture(scope="session")
def real_go():
    return read_obo(REAL_DATA / "go" / "go.obo.gz")


@pytest.fixture(scope="session")
def small_model():
    return scripted.small_model()


@pytest.fixture(scope="session")
def small_encoder():
    from gose.models.encoder.encoder import Encoder

    return Encoder(SMALL_ENCODER, device="cpu")


@pytest.fixture(scope="session")
def predictor():
    from gose import Predictor

    return Predictor(device="cpu")


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def postgres():
    require(postgres_programs(), "Postgres")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    require(shutil.which("redis-server"), "Redis")
    with Redis() as server:
        yield server


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/jobs.db"


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    """An empty database of each kind."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def new_rig(stack):
    def make(url, **settings):
        rig = Rig(url, **settings)
        stack.callback(rig.database.close)
        upgrade(rig.database)
        return rig

    return make


@pytest.fixture
def rig(new_rig, url):
    return new_rig(url)
