import numpy as np
import pytest
from hypothesis import settings

from gose.card import Card, FeatureRecipe, TrainingData
from gose.ontology.obo import read_obo
from gose.prediction import ModelInfo
from support import REAL_DATA, SMALL_ENCODER, SMALL_GO

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def private_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOSE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("GOSE_MODEL", raising=False)
        patch.delenv("GOSE_ENCODER", raising=False)
        yield


@pytest.fixture(scope="session")
def small_go():
    return read_obo(SMALL_GO)


@pytest.fixture(scope="session")
def real_go():
    return read_obo(REAL_DATA / "go" / "go.obo.gz")


@pytest.fixture(scope="session")
def small_model(small_go):
    card = Card(
        name="small",
        gose_version="0",
        go_release=small_go.release,
        features=FeatureRecipe(encoder="", revision=None, fingerprint="", layers=(1,), window=1, width=1),
        training_data=TrainingData(description="", files={}, proteins=0),
        settings={},
        roles=(),
        members=(),
        thresholds={"MF": 0.5, "BP": 0.3, "CC": 0.4},
        accuracy={},
        checksums={"weights.safetensors": "0123456789"},
    )
    return ModelInfo(card, small_go.subset(np.flatnonzero(~small_go.is_root)))


@pytest.fixture(scope="session")
def small_encoder():
    from gose.models.encoder.encoder import Encoder

    return Encoder(SMALL_ENCODER, device="cpu")


@pytest.fixture(scope="session")
def predictor():
    from gose import Predictor

    return Predictor(device="cpu")
