import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import settings

import scripted
from benchmarks.stack import Postgres, Redis, postgres_programs
from gose.migrations import upgrade
from gose.ontology.go_reader import read_go
from gose.taxa.data import TaxonData
from mirror import Mirror
from rig import Rig
from support import (
    RARE,
    REAL_DATA,
    SMALL_ENCODER,
    SMALL_GO,
    SMALL_TAXA,
    example,
    gaf_row,
    gose,
    mutated,
    require,
    write_fasta,
)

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
        patch.setenv("GOSE_TAXON_DATA", str(SMALL_TAXA))  # So that no test downloads it.
        yield


@pytest.fixture(scope="session")
def small_go():
    return read_go(SMALL_GO)


@pytest.fixture(scope="session")
def real_go():
    return read_go(REAL_DATA / "go" / "go.obo.gz")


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


@pytest.fixture(scope="session")
def taxa():
    return TaxonData(SMALL_TAXA)


@pytest.fixture(scope="session")
def diamond():
    require(shutil.which("diamond"), "DIAMOND")


@pytest.fixture(scope="session")
def pack(diamond, tmp_path_factory):
    """Two made-up relatives of myoglobin, with made-up annotations."""
    folder, myoglobin = tmp_path_factory.mktemp("pack"), example("myoglobin")
    fasta = write_fasta(folder / "p.fa", {"sp|near|X": mutated(myoglobin, 10), "far": mutated(myoglobin, 4)})
    rows = [("near", "GO:0019825"), ("far", "GO:0019825"), ("near", RARE), ("absent", RARE)]
    rows += [("near", "GO:0004364", "IEA"), ("far", "GO:0004364", "IDA", "NOT|enables")]
    (gaf := folder / "known.gaf").write_text("".join(gaf_row(*row) for row in rows))
    gose("reference", "build", "--fasta", fasta, "--annotations", gaf, "-o", folder / "pack")
    return folder / "pack"


@pytest.fixture
def mirror():
    with Mirror() as server:
        yield server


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
