import pytest

from gose.errors import InputError
from gose.formats.genes import merge_isoforms, read_gene_map
from gose.formats.gff3 import Gff3
from support import prediction_of, stream


def gff(*features):
    return "##gff-version 3\n" + "".join(f"c1\tx\t{kind}\t1\t9\t.\t+\t0\t{tags}\n" for kind, tags in features)


BRAKER = gff(
    ("gene", "ID=g1;"),
    ("mRNA", "ID=g1.t1;Parent=g1;"),
    ("CDS", "ID=g1.t1.CDS1;Parent=g1.t1;"),
    ("mRNA", "ID=g1.t2;Parent=g1;Ontology_term=GO:0000009;Note=a%3Bb"),
)
NCBI = gff(
    ("gene", "ID=gene-a"),
    ("mRNA", "ID=rna-XM_1.1;Parent=gene-a"),
    ("CDS", "ID=cds-XP_1.1;Parent=rna-XM_1.1;protein_id=XP_1.1"),
    ("CDS", "ID=cds-XP_1.1;Parent=rna-XM_1.1;protein_id=XP_1.1"),
)
ENSEMBL = gff(
    ("gene", "ID=gene:ENSG01"),
    ("mRNA", "ID=transcript:ENST01;Parent=gene:ENSG01"),
    ("CDS", "ID=CDS:ENSP01;Parent=transcript:ENST01;protein_id=ENSP01"),
)


@pytest.mark.parametrize(
    ("text", "protein", "genes"),
    [
        (BRAKER, "g1.t2", ["g1"]),
        (NCBI, "XP_1.1", ["gene-a"]),
        (NCBI, "lcl|NC_1.1_prot_XP_1.1_7", ["gene-a"]),
        (ENSEMBL, "ENSP01.4", ["gene:ENSG01"]),
        (gff(("CDS", "ID=1_2;partial=00;")), "c1_2", ["c1_2"]),
        (gff(("mRNA", "ID=t1;Parent=my%20gene")), "t1", ["my_gene"]),
        (
            gff(("CDS", "ID=a;Parent=g1;protein_id=WP_1"), ("CDS", "ID=b;Parent=g2;protein_id=WP_1")),
            "WP_1",
            ["g1", "g2"],
        ),
        ("protein,gene\r\np1,g1\r\n", "p1", ["g1"]),
        ("g1\tp1\ng1\tp2\n", "p1", ["g1"]),
        ("TRINITY_g1\tTRINITY_g1_i1\n", "TRINITY_g1_i1.p1", ["TRINITY_g1"]),
    ],
)
def test_genes_are_found_in_each_tools_files(text, protein, genes):
    assert read_gene_map(stream(text), [protein, "absent"]) == {protein: genes}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x\ty\n", "names none of the proteins"),
        ("p1\tp2\n", "unclear which"),
        (gff(("CDS", 'gene_id "g1"; transcript_id "p1";')), "GTF"),
        (BRAKER + "c1\tx\tgene\n", "line 6"),
    ],
)
def test_a_map_that_cannot_be_used_says_why(text, message):
    with pytest.raises(InputError, match=message):
        read_gene_map(stream(text), ["p1", "p2"])


def test_terms_are_added_and_all_else_is_kept():
    original = BRAKER + "##FASTA\n>c1\nACGT\n"
    terms = {"g1.t1": ["GO:0000001", "GO:0000002"], "g1.t2": ["GO:0000009", "GO:0000003"], "g1": []}
    expected = (
        original.replace("version 3\n", "version 3\n#!by us\n")
        .replace("ID=g1.t1;Parent=g1;", "ID=g1.t1;Parent=g1;Ontology_term=GO:0000001,GO:0000002")
        .replace("GO:0000009", "GO:0000009,GO:0000003")
    )
    assert "".join(Gff3(stream(original)).with_terms(terms, "by us")) == expected


def test_every_line_of_a_split_cds_gets_the_terms():
    assert "".join(Gff3(stream(NCBI)).with_terms({"XP_1.1": ["GO:0000001"]}, "")).count("=GO:0000001") == 2


def test_a_gene_gets_the_best_score_of_its_isoforms(small_model):
    predictions = [
        prediction_of(small_model, "t1", {"GO:0016301": 0.9, "GO:0016020": 0.5}),
        prediction_of(small_model, "alone", {"GO:0005737": 0.8}),
        prediction_of(small_model, "t2", {"GO:0004396": 0.6, "GO:0016020": 0.7}),
    ]
    gene, alone = merge_isoforms(predictions, {"t1": ["g"], "t2": ["g"]}, None)
    assert (gene.id, gene.isoforms, alone.id) == ("g", ("t1", "t2"), "alone")
    assert [(term.go_id, term.score) for term in gene.terms()] == [("GO:0016020", 0.7), ("GO:0004396", 0.6)]
    assert gene.score("GO:0016301") == 0.9
