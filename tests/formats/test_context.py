import pytest

from gose.errors import InputError
from gose.formats.context import ContextFiles, Contexts
from gose.formats.fasta import FastaFile
from support import stream

FASTA = ">sp|P1|A_YEAST GN=Abc1\nMKTW\n>YBL002W\nMKTW\n>NP_3.2 GN=dup\nMKTW\n>lone GN=dup\nMKTW\n"
BIOGRID = "\t".join(
    [
        "#BioGRID Interaction ID",
        *(
            f"{kind} Interactor {side}"
            for kind in ("Systematic Name", "Official Symbol", "REFSEQ Accessions")
            for side in "AB"
        ),
        "Experimental System Type",
    ]
)
SCAN = "\tmd5\t4\tPfam\tPF1\ta name\t1\t4\t1e-9\tT\t01-01-2026"


def read(**texts):
    notes, files = [], {k: stream(v) if isinstance(v, str) else v for k, v in texts.items()}
    with FastaFile.from_text(FASTA) as records:
        return [
            r.context for r in Contexts(records, ContextFiles(**files), notes.append).attach(records)
        ], " ".join(notes)


@pytest.mark.parametrize(
    "text",
    [
        "P1\tYBL002W\nNP_3.2\tYBL002W\nYBL002W\tP1\nP1\tP1\nP1\tdup\n",
        "My own network\r\n\r\nProtein A,Protein B\r\nabc1,ybl002w\r\nYBL002W,NP_3\r\nlone,dup",
        "protein1 protein2 combined_score\n4932.P1 4932.YBL002W 700\n4932.YBL002W 4932.NP_3 999\n"
        "4932.P1 4932.lone 699\n4932.P1 4932.dup 900\n",
        "Yeast network\nP1,YBL002W\nNP_3,YBL002W\nP1,P7\n",
        "4932.P1 4932.YBL002W 700\n4932.YBL002W 4932.NP_3 999\n4932.P1 4932.lone 699\n4932.P1 4932.dup 900\n",
        "#node1\tnode2\tfusion\tcombined_score\nABC1\tYBL002W\t0\t0.7\nNP_3\tYBL002W\t0\t0,9\nABC1\tlone\t1\t0.4\n"
        "P1\tx\t0\t1\n",
        f"{BIOGRID}\n1\t-\tYBL002W\tABC1\tHTB2\t-\t-\tphysical\n2\tx\tYBL002W\ty\tHTB2\tNP_9|NP_3\t-\tphysical\n"
        "3\tlone\tYBL002W\t-\t-\t-\t-\tgenetic\n4\tlone\tx\t-\t-\t-\t-\tphysical\n",
    ],
)
def test_each_kind_of_network_gives_the_same_partners(text):
    contexts, notes = read(interactions=text)
    assert [c.partners for c in contexts] == [("YBL002W",), ("NP_3.2", "sp|P1|A_YEAST"), ("YBL002W",), ()]
    assert "3 of 4 proteins have partners. Ids that match no protein: 1," in notes


@pytest.mark.parametrize(("scores", "cutoff"), [("400 399", 400), ("400 399", 0.4), ("0.4 0.39", 400)])
def test_a_cut_off_on_either_of_strings_scales(scores, cutoff):
    text = "protein1 protein2 combined_score\nP1 lone {}\nP1 NP_3 {}\n".format(*scores.split())
    contexts, notes = read(interactions=text, min_score=cutoff)
    assert contexts[0].partners == ("lone",) and "with a score under 400: 1" in notes


@pytest.mark.parametrize(
    "text",
    [
        f"sp|P1|A_YEAST{SCAN}\tIPR000001\tLike IPR999999\nP1{SCAN}\t-\t-\nP1{SCAN}\nP1{SCAN}\tIPR000002\tx\n",
        "ID   A_YEAST  Reviewed;  4 AA.\nAC   P1; P9;\n"
        "DR   InterPro; IPR000001; A.\nDR   InterPro; IPR000002; B.\n"
        "DR   Pfam; PF1; A; 1.\nSQ   SEQUENCE   4 AA;\n     MKTW\n//\n",
        "Entry\tInterPro\nP1\tipr000001;IPR000002;\n",
    ],
)
def test_each_kind_of_domain_file(text):
    assert [c.domains for c in read(domains=text)[0]] == [("IPR000001", "IPR000002"), (), (), ()]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"interactions": "a\tb\n"}, "none of the proteins any partners. Its ids look like a, b"),
        ({"interactions": "P1\tlone\n", "min_score": 3}, "line 1: a row needs two ids, and any score"),
        (
            {"interactions": "protein1 protein2 combined_score\nP1 lone 300\n"},
            "1 were dropped with a score under 700",
        ),
        ({"domains": f"P1{SCAN}\n"}, "has no domain"),
        ({"domains": "IPR000001\tP1\n"}, "the domain comes first"),
        ({"min_score": 3}, "cut-off for --interactions"),
    ],
)
def test_mistakes_are_explained(files, message):
    with pytest.raises(InputError, match=message):
        read(**files)
