import pytest

from gose.errors import InputError
from gose.formats.annotations import read_annotations
from support import stream


def gaf_row(protein, relation, go_id, evidence):
    cells = ["DB", protein, "sym", relation, go_id, "REF:1", evidence, "GO:0000009", "F", 'a 5" name']
    return "\t".join([*cells, "", "protein", "taxon:1", "20000101", "DB", "", ""]) + "\n"


GAF = "!gaf-version: 2.2\n" + "".join(
    gaf_row(*row)
    for row in [
        ("p1", "enables", "GO:0000001", "IDA"),
        ("p1", "NOT|enables", "GO:0000002", "IDA"),
        ("p2", "enables", "GO:0000003", "IEA"),
        ("p3", "enables", "GO:0003674", "ND"),
    ]
)


@pytest.mark.parametrize(
    "text",
    [
        "p1\tGO:0000001\np1\tGO:0000002\np2\tGO:0000003\n",
        "My labels\r\nid\tGO_term\r\n\r\np1\tgo:0000001\tF\r\np1\tGO_0000002\tP\r\np2\tGO:0000003\tC",
        'protein,terms\n"p1","GO:0000001, GO:0000002"\n,\np2,GO:0000003\n',
        "\tterm\tprotein\twith\n\tGO:0000001 GO:0000002\tp1\tGO:0000009\n\tGO:0000003\tp2\n",
        "p1;GO:0000001;GO:0000002\np2 ; GO:0000003\n",
        "p1  GO:0000001,GO:0000002\n p2 GO:0000003\n",
        "Entry\tGene Ontology\np1\tone [GO:0000001]; two [GO:0000002]\np2\tthree [GO:0000003]\np3\t\n",
    ],
)
def test_tables_as_people_have_them(text):
    assert read_annotations(stream(text)).terms == {"p1": {"GO:0000001", "GO:0000002"}, "p2": {"GO:0000003"}}


def test_gaf_keeps_positive_experimental_rows_and_counts_the_rest():
    annotations = read_annotations(stream(GAF))
    assert annotations.terms == {"p1": {"GO:0000001"}}
    assert annotations.dropped == {"with NOT": 1, "without experimental evidence": 1, "with no data (ND)": 1}
    assert read_annotations(stream(GAF), all_evidence=True).terms == {
        "p1": {"GO:0000001"},
        "p2": {"GO:0000003"},
    }


def test_a_negation_in_a_table_is_not_read_as_an_annotation():
    annotations = read_annotations(stream("p1\tenables\tGO:0000001\np1\tNOT|enables\tGO:0000002\n"))
    assert annotations.terms == {"p1": {"GO:0000001"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">p1\nMKT\n", "no annotations"),
        ("p1\tGO:123\n", "line 1: 'GO:123' is not a GO id"),
        ("GO:0000001\tp1\n", "protein first"),
        ("p1\tGO:0000001\n\tGO:0000002\n", "line 2"),
        (gaf_row("p", "enables", "GO:0000001", "IEA"), "--all-evidence"),
    ],
)
def test_bad_input_names_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_annotations(stream(text))
