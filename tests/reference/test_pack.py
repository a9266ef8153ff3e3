"""Packs, with the real DIAMOND and the bundle that ships."""

import gzip
import json
import random
import shutil

import numpy as np
import pytest

from gose import Predictor
from gose.errors import PackError
from gose.reference import diamond
from gose.reference.pack import Pack, best_hits, pack_folder
from support import RARE, ROOT, example, flat_entry, gose, mutated, random_protein

OXYGEN, GST = "GO:0019825", "GO:0004364"


@pytest.fixture(scope="module")
def blended(pack):
    return Predictor(reference=pack, device="cpu")


def test_building_says_what_was_dropped(pack):
    card = json.loads((pack / "pack.json").read_text())
    assert card["dropped"] == {
        "with NOT": 1,
        "without experimental evidence": 1,
        "for proteins with no sequence": 1,
    }
    assert (card["proteins"], card["annotations"]) == (2, 3)


def test_homologs_raise_their_terms_and_bring_untrained_ones(blended, predictor):
    (alone,), (both,) = (p.predict([example("myoglobin")]) for p in (predictor, blended))
    near, far = both.evidence(OXYGEN).homologs
    assert (near.id, far.id) == ("near", "far")
    assert near.identity == pytest.approx(0.9, abs=0.02) and near.coverage > 0.95
    weight = blended.model.card.blend["MF"][-1]
    assert both.score(OXYGEN) == pytest.approx((1 - weight) * alone.score(OXYGEN) + weight, abs=0.001)
    votes = [h.bits**2 / len(both.model.ontology.hierarchy.closure(h.classes)) ** 0.5 for h in (near, far)]
    share = votes[0] / sum(votes)
    assert both.score(RARE) == pytest.approx(weight * share, abs=0.001)
    sources = {term.go_id: term.source for term in both.terms()}
    assert (sources[OXYGEN], sources[RARE]) == ("model+homology", "homology")
    assert both.evidence(RARE).mean is None and both.evidence(OXYGEN).mean == alone.score(OXYGEN)
    assert not both.evidence(GST).homologs
    # No homolog was studied in the other aspects.
    assert [t for t in both.terms() if t.aspect != "MF"] == [t for t in alone.terms() if t.aspect != "MF"]
    scores, hierarchy = np.zeros(len(both.model.ontology)), both.model.ontology.hierarchy
    scores[both.scores.classes] = both.scores.points[:, 0]
    assert (scores[hierarchy.children] <= scores[hierarchy.parents]).all()


def test_a_protein_with_no_hit_keeps_its_scores(blended, predictor):
    proteins = [example("GST26"), "GATC"]
    for alone, both in zip(predictor.predict(proteins), blended.predict(proteins), strict=True):
        assert both.terms(0, ancestors=True) == alone.terms(0, ancestors=True)


def test_hits_do_not_depend_on_the_other_queries(blended):
    queries = [mutated(example("myoglobin"), every) for every in (2, 3, 5)] + [random_protein(99, 0)]
    assert blended.pack.search(queries) == [blended.pack.search([query])[0] for query in queries]


def test_a_seed_at_the_end_of_a_query_gets_no_help_from_the_next(tmp_path):
    target = "".join(random.Random(0).choices("IVKREDFYST", k=300))
    # Similar residues make seeds, but with none identical DIAMOND drops them.
    similar = target[60:180].translate(str.maketrans("IVKREDFYST", "VIRKDEYFTS"))
    diamond.make_database([target], database := tmp_path / "one.dmnd")
    queries = [similar, target[181:]]
    together = best_hits(queries, database, 1)
    assert together[1] and together == [best_hits([query], database, 1)[0] for query in queries]


def test_a_download_installs_a_pack_that_is_then_used_and_named(mirror, monkeypatch, tmp_path):
    monkeypatch.setenv("GOSE_HOME", str(tmp_path / "home"))
    entry = flat_entry("P00001", example("myoglobin"), {RARE: "IDA", GST: "IEA", "GO:0999999": "IMP"})
    mirror.files["sprot.gz"], mirror.cuts = gzip.compress(entry.encode()), [100, 1, 1, 1, 1]
    command = ["reference", "download", "--url", f"{mirror.url}/sprot.gz"]
    assert "Cannot download" in gose(*command, ok=False).stderr and pack_folder() is None
    assert "Dropped 1 row without experimental evidence" in gose(*command).stderr
    assert mirror.sent == len(mirror.files["sprot.gz"]) + 5
    assert "already holds a pack" in gose(*command, ok=False).stderr
    done = gose("predict", "-", input=example("myoglobin"))
    assert "P00001 (100% identity, 100% coverage)" in done.stdout and GST not in done.stdout
    assert done.stdout.split()[-1].startswith("swiss-prot-")
    assert "homologs for 1 protein" in done.stderr and "such as GO:0999999" in done.stderr
    assert pack_folder(False) is None


def test_a_pack_that_cannot_be_used_is_an_error(pack, predictor, tmp_path, monkeypatch):
    shutil.copytree(pack, copy := tmp_path / "copy")
    next(copy.glob("*.dmnd")).write_bytes(b"cut")
    for folder, message in ((tmp_path, "not a reference pack"), (copy, "does not match")):
        with pytest.raises(PackError, match=message):
            Pack(folder, predictor.model.ontology)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(PackError, match="DIAMOND is not on the PATH"):
        Pack(pack, predictor.model.ontology)


@pytest.mark.usefixtures("diamond")
def test_a_pack_of_format_1_opens(predictor):
    """The folder is what that format stored. It must never be made again."""
    stored = Pack(ROOT / "tests" / "data" / "pack-1", predictor.model.ontology)
    assert [homolog.id for homolog in stored.search([example("myoglobin")])[0]] == ["near", "far"]
