import io
from collections import Counter
from datetime import date

import pytest
from Bio import SwissProt

from gose.errors import InputError
from gose.formats.swissprot import read_entries
from support import flat_entry, random_protein, stream

TEXT = flat_entry(
    "P00001", random_protein(130, 0), {"GO:0005829": "IDA", "GO:0016020": "IEA", "GO:0004396": "TAS"}
) + flat_entry("P00002", "MIDID", {"GO:0005575": "ND"}, taxon=562, created="21-JUL-1986")


def read(text, **options):
    dropped = Counter()
    entries = read_entries(stream(text), dropped, **options)
    return [(e.accession, e.taxon, e.created, e.sequence, e.terms) for e in entries], dropped


def test_agrees_with_biopython():
    entries, _ = read(TEXT, all_evidence=True)
    for ours, theirs in zip(entries, SwissProt.parse(io.StringIO(TEXT)), strict=True):
        terms = {x[1] for x in theirs.cross_references if x[0] == "GO" and not x[3].startswith("ND")}
        stated = (theirs.accessions[0], f"OX={theirs.taxonomy_id[0]}", theirs.sequence, terms)
        assert (*ours[:2], *ours[3:]) == stated


def test_only_experimental_evidence_is_kept_and_the_rest_is_counted():
    entries, dropped = read(TEXT)
    assert [entry[4] for entry in entries] == [{"GO:0005829", "GO:0004396"}, set()]
    assert dropped == {"without experimental evidence": 1, "with no data (ND)": 1}
    assert entries[1][2] == date(1986, 7, 21)


def test_a_file_as_people_save_it_reads_the_same():
    for text in (TEXT.replace("\n", "\r\n\r\n"), f"\ufeffMy proteins\n{TEXT.rstrip()}", TEXT.lower()):
        assert read(text) == read(TEXT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[:-20], "cut off"),
        (TEXT.replace("//\n", "", 1), "does not end with //"),
        (TEXT.replace("MIDID", "MID"), "lacks its accession or some residues"),
        (TEXT.replace("GO:0005829", "GO:5829"), "not a valid DR line"),
        (">p\nMKT\n", "not a UniProt flat file"),
    ],
)
def test_a_damaged_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
