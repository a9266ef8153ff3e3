"""Every method, on three made-up families with their own sequences, domains, functions and partners."""

import io
from functools import cache

import numpy as np
import pytest
import torch
from scipy.special import softmax

from gose import Predictor
from gose.errors import InputError
from gose.formats.context import ContextFiles
from gose.formats.fasta import Context, FastaFile, Record
from gose.jobs import tables
from gose.jobs.packing import pack
from gose.jobs.schemas import JobOptions
from gose.models.encoder.store import write_features
from gose.models.evaluation import GroundTruth, label_matrix
from gose.models.function.method import Shape, find_method
from gose.models.function.methods import METHODS
from gose.models.function.methods.deepgocnn import Motifs
from gose.models.function.networks import Attention, Block
from gose.models.function.proteins import Proteins
from gose.models.function.readers import Inputs
from gose.models.function.settings import Settings
from gose.models.function.tuning import score_matrix_of
from gose.worker.model import ModelScorer
from gose.worker.scoring import Task
from rig import ANN
from support import SMALL_ENCODER, SMALL_GO, in_process, random_protein, stream, write_fasta

TERMS = [
    ["GO:0004396", "GO:0016310", "GO:0005829"],
    ["GO:0048027", "GO:0065007", "GO:0016020"],
    ["GO:0016740", "GO:0042325", "GO:1902911"],
]
ANCESTORS = [random_protein(60, seed) for seed in range(3)]
SEQUENCES = {
    f"f{f}_{i}": s[: 2 * i] + "K" + s[2 * i + 1 :] for f, s in enumerate(ANCESTORS) for i in range(18)
}
KNOWN = {name: TERMS[int(name[1])] for name in SEQUENCES}
NEW = [name for name in SEQUENCES if int(name[3:]) >= 15]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_encoder):
    folder = tmp_path_factory.mktemp("methods")
    write_fasta(folder / "all.fa", SEQUENCES)
    write_features(
        folder, small_encoder.recipe, zip(SEQUENCES, small_encoder.embed(SEQUENCES.values()), strict=True)
    )
    files = {
        "known": [(name, go_id) for name in SEQUENCES if name not in NEW for go_id in KNOWN[name]],
        "functions": [(name, KNOWN[name][0]) for name in SEQUENCES],
        "domains": [(name, f"IPR00000{name[1]}") for name in SEQUENCES],
        "interactions": [
            (name, f"{name[:3]}{(int(name[3:]) + step) % 18}") for name in SEQUENCES for step in (1, 5)
        ],
    }
    for name, rows in files.items():
        (folder / name).write_text("".join(f"{a}\t{b}\n" for a, b in rows))
    return folder


def train(folder, name, output, *more):
    method = find_method(name)
    small = {
        "width": 24,
        "dimension": 16,
        "epochs": 12,
        "patience": 12,
        "learning_rate": 0.02,
        "members": 1,
        "filters": 8,
    }
    options = [f"--{key.replace('_', '-')}={value}" for key, value in small.items() if key in method.defaults]
    sources = {
        "features": ("--features", folder),
        "sequence": ("--fasta", folder / "all.fa"),
        "domains": ("--domains", folder / "domains"),
    }
    options += [part for kind in method.reader.reads for part in sources.get(kind, ())]
    options += ["--interactions", folder / "interactions"] * bool(method.hops)
    options += [
        "--annotations",
        folder / "known",
        "--ontology",
        SMALL_GO,
        "--min-proteins",
        3,
        "--device",
        "cpu",
    ]
    in_process("train", "--method", name, "-o", output, "--encoder", SMALL_ENCODER, *options, *more)
    return output


@cache
def trained(folder, name):
    return train(folder, name, folder / f"bundle-{name}")


def files_for(folder, model):
    return {kind: folder / kind for kind in ("interactions", *model.card.reads) if (folder / kind).exists()}


def fmax(predictions):
    ontology = predictions[0].model.ontology
    truth = GroundTruth(label_matrix([p.id for p in predictions], KNOWN, ontology), ontology)
    return {a: c.f.max() for a, c in truth.curves(score_matrix_of(predictions, len(ontology))).items()}


@pytest.mark.parametrize("name", [name for name in METHODS if name != "naive"])
def test_each_method_learns_the_families_and_beats_naive(name, folder, diamond, tmp_path):
    new, predictor = {name: SEQUENCES[name] for name in NEW}, Predictor(trained(folder, name), device="cpu")
    predictions, naive = (
        predictor.predict(new, **files_for(folder, predictor.model)),
        Predictor(trained(folder, "naive")),
    )
    for aspect in find_method(name).aspects:
        assert fmax(predictions)[aspect] > 0.95 > 0.8 > fmax(naive.predict(new))[aspect]
    assert predictor.check() < 1e-4


@pytest.mark.parametrize("name", ["naive", "diamond-score", "mlp", "deepgogatmf-se"])
def test_a_bundle_moves_to_a_release_that_lacks_one_of_its_classes(name, folder, diamond, tmp_path):
    text = SMALL_GO.read_text().replace("id: GO:0016020\n", "id: GO:0016020\nis_obsolete: true\n")
    (tmp_path / "go.obo").write_text(text)
    in_process(
        "model", "update", "--model", trained(folder, name), "--ontology", tmp_path / "go.obo", "-o", tmp_path
    )
    old, new = (Predictor(bundle) for bundle in (trained(folder, name), tmp_path))
    before, after = (
        p.predict(SEQUENCES, **files_for(folder, p.model))[-1].terms(0.01, ancestors=True) for p in (old, new)
    )
    assert after and after == [term for term in before if term.go_id != "GO:0016020"]


def test_naive_and_diamond_score_are_their_formulas(folder, diamond, tmp_path):
    (valid := tmp_path / "valid").write_text("".join(f"f0_{i}\t{TERMS[0][0]}\n" for i in range(9)))
    (naive,) = Predictor(train(folder, "naive", tmp_path, "--validation", valid)).predict(["MKTAYIAKQR" * 3])
    assert [naive.score(i) for i in ("GO:0003824", "GO:0004396", "GO:0048027")] == [
        1,
        round(6 / 21, 3),
        round(15 / 21, 3),
    ]
    fused, alone = Predictor(trained(folder, "diamond-score")).predict(
        [ANCESTORS[0] + ANCESTORS[2], "MKTAYIAKQR" * 3]
    )
    assert 0.1 < fused.score("GO:0005829") == pytest.approx(1 - fused.score("GO:1902911"), abs=0.002)
    assert fused.score("GO:0016740") == 1 and not alone.terms(0.001)


@pytest.mark.parametrize("name", ["deepgraphgo", "mlp"])
def test_partners_speak_for_a_protein_of_which_nothing_is_known(name, folder):
    predictor = Predictor(trained(folder, name))
    edges = "".join(f"{guest}\tf{f}_{i}\n" for f, guest in enumerate("xy") for i in range(6))
    files = files_for(folder, predictor.model) | {"interactions": stream(edges)}
    x, y, alone, *_ = predictor.predict(dict.fromkeys("xyz", "MKTAYIAKQR" * 3) | SEQUENCES, **files)
    assert (
        x.score(TERMS[0][1]) > y.score(TERMS[0][1]) + 0.2
        and y.score(TERMS[1][1]) > x.score(TERMS[1][1]) + 0.2
    )
    assert alone.terms(0.01)


def test_nothing_of_a_held_out_protein_reaches_training(folder, tmp_path):
    weights = set()
    for number, terms in enumerate(TERMS[:2]):
        (valid := tmp_path / "valid").write_text("".join(f"{name}\t{i}\n" for name in NEW for i in terms))
        bundle = train(folder, "deepgogatmf-se", tmp_path / str(number), "--validation", valid, "--epochs=1")
        weights.add((bundle / "weights.safetensors").read_bytes())
    assert len(weights) == 1


def test_known_bp_and_cc_annotations_change_no_score(folder):
    predictor, every = (
        Predictor(trained(folder, "deepgogatmf-se")),
        "".join(f"{p}\t{','.join(KNOWN[p])}\n" for p in KNOWN),
    )
    plain, told = (
        [*map(pack, predictor.predict(SEQUENCES, interactions=folder / "interactions", functions=known))]
        for known in (folder / "functions", stream(every))
    )
    assert plain == told


def test_attention_is_the_published_formula_over_all_neighbours():
    torch.manual_seed(0)
    layer = Attention(Block(3, 4), Shape(3, np.zeros(1), Settings(width=4))).double()
    for weights in layer.requires_grad_(False).parameters():
        weights.normal_()
    features = np.random.default_rng(0).normal(size=(5, 3))
    records = [
        Record(n, context=Context(tuple(p))) for n, p in zip("abcde", ["bc", "a", "ad", "c", ""], strict=True)
    ]
    batch = Proteins(records, features).around(np.array([2, 4, 1]), 1)
    z = (layer.block(Inputs(torch.from_numpy(features), batch)) @ layer.mix.weight).numpy()
    strengths = np.add.outer(*(z @ layer.attend.weight.numpy()).T[::-1])
    linked = np.array([[other.id in (r.id, *r.context.partners) for other in records] for r in records])
    shares = softmax(np.where(linked, np.maximum(strengths, 0.2 * strengths), -np.inf), axis=1)
    found = layer(Inputs(torch.from_numpy(batch.features), batch))
    np.testing.assert_allclose(found, (shares @ z + layer.mix.bias.numpy())[[2, 4, 1]])


def test_motifs_are_a_convolution_and_its_maximum():
    torch.manual_seed(0)
    motifs, channels = Motifs(8, 5), torch.randint(1, 22, (3, 40), dtype=torch.int32)
    motifs.weight.data.normal_(), motifs.bias.data.normal_()
    channels[0, 3:], channels[1, 20:] = 0, 0
    one_hot = torch.nn.functional.one_hot(channels.long(), 22).float().mT
    expected = torch.conv1d(one_hot, motifs.weight.view(8, 22, 5).permute(2, 1, 0), motifs.bias).amax(dim=2)
    torch.testing.assert_close(found := motifs.best(channels), expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(x.square().sum(), motifs.weight) for x in (found, expected))
    )


def test_the_command_takes_the_files_and_reports_what_did_not_match(folder, tmp_path):
    (edges := tmp_path / "edges").write_text((folder / "interactions").read_text() + "f0_1\tnobody\n")
    command = (
        "predict",
        folder / "all.fa",
        "--model",
        trained(folder, "deepgraphgo"),
        "--interactions",
        edges,
    )
    done = in_process(*command, "--domains", folder / "domains")
    assert "f2_17\tGO:1902911" in done.stdout and "match no protein: 1, such as nobody" in done.stderr
    with pytest.raises(InputError, match="predicts from domains"):
        in_process(*command)
    with pytest.raises(InputError, match="does not learn from --interactions"):
        train(folder, "mlp", tmp_path, "--interactions", edges)
    with pytest.raises(InputError, match="no setting --epochs"):
        train(folder, "naive", tmp_path, "--epochs=3")


@pytest.mark.parametrize(
    ("name", "url"),
    [("deepgraphgo", "postgres"), ("deepgogat-se", "sqlite"), ("mlp", "sqlite")],
    indirect=["url"],
)
def test_a_job_in_small_chunks_gets_the_scores_of_one_run(name, folder, rig, stack):
    stack.callback(torch.set_num_threads, torch.get_num_threads())
    scorer, predictor = (
        ModelScorer(trained(folder, name), None, None, "cpu", 1),
        Predictor(trained(folder, name), device="cpu"),
    )
    text, files = ">bad\n?\n" + (folder / "all.fa").read_text(), files_for(folder, predictor.model)
    with FastaFile(io.BytesIO(text.encode())) as records:
        job = rig.intake.submit(records, JobOptions(), ANN, files=ContextFiles(**files))
    rig.fleet.add_model(scorer.loaded.model)
    while lease := rig.queue.claim("w", scorer.loaded.model.key, 500):
        network = None if lease.first_pass else rig.queue.network(lease, max(predictor.model.card.hops, 1))
        rig.queue.finish(
            lease, scorer.run(Task(lease.unknown, lease.choices, 500, None, lease.first_pass, network)).scores
        )
    found = rig.results.predictions(rig.store.find(job))
    assert [*map(pack, found)] == [*map(pack, predictor.predict(text, **files))]
    assert rig.store.status(job).status == "done" and rig.count(tables.features) == 0
