import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file

from benchmarks.peer import load_fair_esm
from gose.errors import InputError, ModelError
from gose.formats.fasta import FastaFile
from gose.models.encoder.cache import CacheInUse, FeatureCache
from gose.models.encoder.encoder import Encoder, residue_windows
from gose.models.encoder.store import read_features
from gose.settings import DEFAULT_ENCODER
from support import REAL_DATA, SMALL_ENCODER, needs_real_data, random_protein

SEQUENCES = [random_protein(150, 0), "M", "MKXBUZOT", random_protein(1100, 1)]
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")),
    pytest.param(
        "mps", marks=pytest.mark.skipif(not torch.backends.mps.is_available(), reason="no Apple GPU")
    ),
]


def embed(encoder, sequences, **options):
    return np.stack(list(encoder.embed(sequences, **options)))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", [SMALL_ENCODER, DEFAULT_ENCODER])
def test_features_agree_with_fair_esm(name, device):
    encoder = Encoder(name, device=device, precision="exact")
    model, layers = load_fair_esm(name), encoder.recipe.layers

    @torch.inference_mode()
    def residues(window):
        outputs = model(model.alphabet.get_batch_converter()([("", window)])[2], repr_layers=layers)
        return torch.cat([outputs["representations"][layer][0, 1:-1] for layer in layers], dim=1)

    windows = [[s] if len(s) <= 1022 else [s[:550], s[550:]] for s in SEQUENCES]
    expected = np.stack([torch.cat([residues(w) for w in parts]).mean(dim=0) for parts in windows])
    assert np.abs(embed(encoder, SEQUENCES) - expected).max() < 1e-3
    errors = np.linalg.norm(embed(Encoder(name, device=device), SEQUENCES) - expected, axis=1)
    assert (errors < 2e-3 * np.linalg.norm(expected, axis=1)).all()


@needs_real_data
def test_features_agree_with_those_the_bundle_was_trained_on(predictor):
    with FastaFile(REAL_DATA / "benchmark" / "valid_typical.fasta.gz") as records:
        chosen = [next(r for r in records if low < len(r.sequence) < 1.1 * low) for low in (100, 1022, 2044)]
    stored = read_features(REAL_DATA / "embeddings", {r.id for r in chosen})
    for record, vector in zip(chosen, predictor.encoder.embed(r.sequence for r in chosen), strict=True):
        # The stored ones were computed in 16 bits.
        assert np.linalg.norm(vector - stored[record.id]) < 0.01 * np.linalg.norm(vector)


@pytest.mark.parametrize("length", [1, 1022, 1023, 2045, 35_000])
def test_windows_cover_every_residue_once(length):
    windows = residue_windows(length)
    assert [i for start, end in windows for i in range(start, end)] == list(range(length))
    assert max(end - start for start, end in windows) <= 1022 < length / max(len(windows) - 1, 1e-9)


def test_neighbours_and_threads_change_no_bit(small_encoder):
    alone = embed(Encoder(SMALL_ENCODER, device="cpu", threads=1), SEQUENCES[:1])
    assert (embed(small_encoder, SEQUENCES[::-1])[-1] == alone[0]).all()


def test_the_callers_thread_count_is_left_alone(small_encoder):
    before = torch.get_num_threads()
    embed(small_encoder, ["MKT"])
    assert torch.get_num_threads() == before


def test_the_default_is_no_more_threads_than_the_process_may_use(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky takes it as it takes a cgroup's quota.
    assert Encoder(SMALL_ENCODER, device="cpu").threads == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_number_of_lengths():
    program = f"""
from gose.models.encoder.encoder import Encoder
encoder = Encoder({SMALL_ENCODER!r}, layers=[1], device="cpu", threads=1, precision="exact")
for lengths in ([500], range(100, 500)):
    list(encoder.embed("M" * length for length in lengths))
    print(open("/proc/self/status").read().partition("RssAnon:")[2].split()[0])
"""
    before, after = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert after - before < 50_000  # In kB. A cached kernel for each length adds several times this.


def test_identical_sequences_are_computed_once_however_far_apart(small_encoder):
    sequences = ["MKT", "MKT", *(random_protein(8, seed) for seed in range(80)), "MKT"]
    computed = []
    vectors = embed(small_encoder, sequences, on_progress=lambda _, fresh: computed.append(fresh))
    assert computed == [True, False, *[True] * 80, False]
    assert (vectors[0] == vectors[-1]).all()


def test_a_cache_never_answers_for_another_recipe(small_encoder, tmp_path):
    with FeatureCache(tmp_path / "cache") as cache:
        first = embed(small_encoder, ["MKT"], cache=cache)
        assert not np.allclose(embed(Encoder(SMALL_ENCODER, layers=(1, 2)), ["MKT"], cache=cache), first)
        exact = Encoder(SMALL_ENCODER, precision="exact")
        assert (embed(exact, ["MKT"], cache=cache) == embed(exact, ["MKT"])).all()
        with pytest.raises(CacheInUse):
            FeatureCache(tmp_path / "cache")


def test_a_cache_leaves_other_files_alone(tmp_path):
    (text := tmp_path / "notes").write_text("my notes " * 50)
    with sqlite3.connect(database := tmp_path / "db") as connection:
        connection.execute("CREATE TABLE mine (x)")
    connection.close()
    for path in (text, database):
        before = path.read_bytes()
        with pytest.raises(InputError, match="Move it away"):
            FeatureCache(path)
        assert path.read_bytes() == before


@pytest.fixture
def folder(tmp_path):
    shutil.copy(hf_hub_download(SMALL_ENCODER, "config.json"), tmp_path)
    return tmp_path


@pytest.fixture
def tensors():
    return load_file(hf_hub_download(SMALL_ENCODER, "model.safetensors"))


def test_a_folder_of_shards_as_the_3b_model_is_published(small_encoder, folder, tensors):
    shard_of = {name: f"pytorch_model-0000{i % 2 + 1}-of-00002.bin" for i, name in enumerate(tensors)}
    for shard in set(shard_of.values()):
        torch.save({name: t for name, t in tensors.items() if shard_of[name] == shard}, folder / shard)
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": shard_of}))
    local = Encoder.from_recipe(small_encoder.recipe, name=str(folder), device="cpu")
    assert (embed(local, ["MKT"]) == embed(small_encoder, ["MKT"])).all()


def test_other_weights_than_a_model_was_trained_on_are_refused(small_encoder, folder, tensors):
    tensors["esm.encoder.layer.3.output.dense.weight"] *= 1.01
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(ModelError, match="other weights"):
        Encoder.from_recipe(small_encoder.recipe, name=str(folder))


def test_a_pickle_never_runs_code(folder):
    class Touch:
        def __reduce__(self):
            return Path.touch, (folder / "ran",)

    torch.save({"weight": Touch()}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError, match="Cannot load"):
        Encoder(str(folder))
    assert not (folder / "ran").exists()


def test_mistakes_are_explained(folder):
    with pytest.raises(ModelError, match="no weights file"):
        Encoder(str(folder))
    with pytest.raises(ModelError, match="neither a folder"):
        Encoder(str(folder / "absent"))
    with pytest.raises(ModelError, match="layers 1 to 6"):
        Encoder(SMALL_ENCODER, layers=[7])
    with pytest.raises(InputError, match="Choose fast or exact"):
        Encoder(SMALL_ENCODER, precision="int8")
    with pytest.raises(InputError, match="no device cuda:99"):
        Encoder(SMALL_ENCODER, device="cuda:99")
