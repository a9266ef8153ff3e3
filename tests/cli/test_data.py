import gzip
import shutil

import pytest

from gose.formats.annotations import read_annotations
from gose.formats.fasta import FastaFile
from support import flat_entry, gaf_row, gose, mutated, random_protein


def sets(folder):
    found = {}
    for fasta in folder.glob("*.fasta.gz"):
        name = fasta.name.partition(".")[0]
        found[name] = read_annotations(folder / f"{name}.tsv.gz").terms
        with FastaFile(fasta) as records:
            assert {(r.id, r.description) for r in records} == {(name, "OX=9606") for name in found[name]}
    return found


@pytest.mark.usefixtures("diamond")
def test_remote_proteins_have_no_relative_in_another_set(tmp_path):
    proteins = {
        f"F{family:02}M{member}": mutated(random_protein(90, family), 5 + member)
        for family in range(40)
        for member in range(1 + family % 3)
    }
    proteins |= {f"S{twin:02}M{member}": random_protein(6, twin) for twin in range(15) for member in range(2)}
    text = "".join(flat_entry(name, sequence, {"GO:0005829": "IDA"}) for name, sequence in proteins.items())
    (flat := tmp_path / "sprot.gz").write_bytes(gzip.compress(text.encode()))
    gose("data", flat, "-o", tmp_path / "sets", "--share", 0.15)
    found = sets(tmp_path / "sets")
    assert len(found) == 5 and sorted(name for terms in found.values() for name in terms) == sorted(proteins)
    homes = {name[:3]: {s for s in found if any(n[:3] == name[:3] for n in found[s])} for name in proteins}
    for family, splits in homes.items():
        assert len(splits) == 1 or not (family[0] == "S" or any("remote" in split for split in splits))
    assert any({"train", "test_typical"} <= splits for splits in homes.values())
    assert "already there" in gose("data", flat, "-o", tmp_path / "sets", ok=False).stderr


def test_a_split_by_date_lets_no_later_annotation_into_training(tmp_path):
    years = {"A": 2000, "B": 2011, "C": 2021}
    entries = (
        flat_entry(n, random_protein(30, y), {"GO:0005829": "IDA"}, created=f"01-JAN-{y}")
        for n, y in years.items()
    )
    (flat := tmp_path / "sprot").write_text("".join(entries))
    command = [
        "data",
        flat,
        "-o",
        tmp_path / "sets",
        "--valid-from",
        "2010-01-01",
        "--test-from",
        "2020-01-01",
    ]
    gose(*command)
    assert {name: list(terms) for name, terms in sets(tmp_path / "sets").items()} == {
        "train": ["A"],
        "valid": ["B"],
        "test": ["C"],
    }
    shutil.rmtree(tmp_path / "sets")
    rows = [
        ("C", "GO:0016020", "20091231"),
        ("C", "GO:0005829", "20100101"),
        ("B", "GO:0016020", "20100101"),
        ("A", "GO:0016020", "20200101"),
    ]
    (gaf := tmp_path / "goa.gaf").write_text(
        "".join(gaf_row(name, term, date=day) for name, term, day in rows)
    )
    gose(*command, "--gaf", gaf)
    assert sets(tmp_path / "sets") == {
        s: {n: {"GO:0016020"}} for s, n in (("train", "C"), ("valid", "B"), ("test", "A"))
    }
