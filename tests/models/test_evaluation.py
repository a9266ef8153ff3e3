import csv
import io

import numpy as np
import pytest
from cafaeval.evaluation import cafa_eval
from scipy import sparse
from sklearn.metrics import roc_auc_score

from gose.formats.annotations import read_annotations
from gose.models.evaluation import GroundTruth, label_matrix
from gose.models.metrics import Tally, curve, mean_auc, placements
from support import REAL_DATA, SMALL_GO, gose, needs_real_data


def evaluate(*arguments):
    rows = csv.DictReader(io.StringIO(gose("evaluate", *arguments).stdout), delimiter="\t")
    return {row.pop("aspect"): {name: float(value) for name, value in row.items()} for row in rows}


def write_rows(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def test_the_figures_that_deepgo2_gives(tmp_path):
    root, (a, b, c, d) = "GO:0003674", (f"GO:000000{i}" for i in range(1, 5))
    parents = {root: [], a: [root], b: [root], c: [a], d: [a, b]}
    terms = (f"[Term]\nid: {i}\n" + "".join(f"is_a: {p}\n" for p in above) for i, above in parents.items())
    (obo := tmp_path / "go.obo").write_text("default-namespace: molecular_function\n" + "".join(terms))
    scores = [(0.905, 0.305, 0.605, 0.105), (0.705, 0.405, 0.505, 0.205), (0.755, 0.805, 0.055, 0.255)]
    rows = [(f"p{n}", i, s) for n, row in enumerate(scores) for i, s in zip((a, b, c, d), row, strict=True)]
    result = evaluate(
        write_rows(tmp_path / "scores", rows),
        *("--annotations", write_rows(tmp_path / "truth", [("p0", c), ("p1", d), ("p2", b)])),
        *("--background", write_rows(tmp_path / "train", [("t0", a), ("t1", b), ("t2", c), ("t3", c)])),
        *("--ontology", obo),
    )["MF"]
    expected = {"fmax": 0.804598, "threshold": 0.51, "smin": 0.667196, "auc": 0.75}
    expected |= {"weighted_fmax": 0.821794, "aupr": 0.783951}
    assert {name: result[name] for name in expected} == pytest.approx(expected, abs=6e-5)  # Four decimals.


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_cafaeval(small_go, tmp_path, seed):
    random = np.random.default_rng(seed)
    ids = [c.id for c in small_go.classes] + ["GO:9000001", "GO:9999999"]
    truth = [(f"p{n}", i) for n in range(40) for i in random.choice(ids, 3)]
    # Two decimals, so that scores fall on thresholds. Some proteins have none, and some are strangers.
    scores = [
        (f"p{n}", i, random.integers(1, 101) / 100) for n in range(5, 45) for i in random.choice(ids, 7)
    ]
    # A root has no information. cafaeval would count one that had, even with no_orphans.
    weights = [(c.id, round(random.random() * 3, 3) * bool(c.is_a)) for c in small_go.classes]
    (folder := tmp_path / "predictions").mkdir()
    files = (
        write_rows(folder / "p.tsv", scores),
        write_rows(tmp_path / "t", truth),
        write_rows(tmp_path / "ia", weights),
    )

    ours = evaluate(files[0], "--annotations", files[1], "--ia", files[2], "--ontology", SMALL_GO)
    table, _ = cafa_eval(SMALL_GO, folder, files[1], ia=files[2], no_orphans=True, n_cpu=1)
    for aspect, namespace in {
        "MF": "molecular_function",
        "BP": "biological_process",
        "CC": "cellular_component",
    }.items():
        theirs = table.xs(namespace, level="ns")
        assert [ours[aspect][name] for name in ("fmax", "weighted_fmax", "smin")] == pytest.approx(
            [theirs["f"].max(), theirs["f_w"].max(), theirs["s_w"].min()], abs=6e-5
        )


def test_class_auc_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, scores = random.random((50, 6)) < 0.3, random.integers(0, 4, (50, 6)) / 4
    placed, counts = placements(sparse.csr_array(truth), sparse.csr_array(scores)), random.integers(1, 4, 50)
    assert mean_auc(placed) == pytest.approx(roc_auc_score(truth, scores))
    drawn = [
        roc_auc_score(t, s, sample_weight=np.where(t, counts, 1))
        for t, s in zip(truth.T, scores.T, strict=True)
    ]
    assert mean_auc(placed, counts) == pytest.approx(np.mean(drawn))


def test_a_bootstrap_sample_is_measured_as_those_proteins_would_be():
    random = np.random.default_rng(0)
    truth, scores = (sparse.csr_array(a) for a in (random.random((30, 6)) < 0.4, random.random((30, 6)) ** 4))
    rows = random.integers(30, size=30)
    found, expected = (
        Tally(truth, scores).curve(np.bincount(rows, minlength=30)),
        curve(truth[rows], scores[rows]),
    )
    assert (found.f.max(), found.smin, found.aupr) == pytest.approx(
        (expected.f.max(), expected.smin, expected.aupr)
    )


def test_ids_that_match_nothing_are_an_error_not_a_zero(tmp_path):
    scores, truth = (
        write_rows(tmp_path / "s", [("x", "GO:0005737", 1)]),
        write_rows(tmp_path / "t", [("p", "GO:0005737")]),
    )
    assert (
        "look like 'p'"
        in gose("evaluate", scores, "--annotations", truth, "--ontology", SMALL_GO, ok=False).stderr
    )


@needs_real_data
def test_the_naive_baseline_has_its_known_fmax(real_go):
    def labels(split):
        terms = read_annotations(REAL_DATA / "benchmark" / f"{split}.tsv.gz").terms
        return label_matrix(list(terms), terms, real_go)

    counts = labels("train").sum(axis=0)
    frequencies = (
        counts / np.array([counts[real_go.aspects == code].max() for code in range(3)])[real_go.aspects]
    )
    row = sparse.csr_array(np.where(frequencies >= 0.01, frequencies, 0)[None])
    for split, expected in {
        "test_remote": [0.259, 0.263, 0.566],
        "test_typical": [0.260, 0.276, 0.559],
    }.items():
        truth = labels(split)
        curves = GroundTruth(truth, real_go).curves(row[np.zeros(truth.shape[0], dtype=int)])
        assert [curve.f.max() for curve in curves.values()] == pytest.approx(expected, abs=0.001)
