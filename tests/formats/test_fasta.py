import bz2
import gzip
import io
import tarfile
import zipfile

import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

from gose.errors import InputError
from gose.formats.fasta import FastaFile
from gose.settings import MAX_RESIDUES
from support import REAL_DATA, needs_real_data, stream

A, B = "MKTAYIAKQRQISFVKSHFSRQLEE", "MSDNELWQHPLRTVYDEKFGHIKLMN"
CLEAN = f">a first\n{A}\n>b\n{B}\n"
GENE = "ATGAAAACCGCTTATATTGCGAAACAGCGTCAGATTAGCTTTGTGAAAAGCCATTTTAGCCGTCAGCTGGAAGAATAA"  # Codes for A.


def read(content, **options):
    with FastaFile(stream(content), **options) as records:
        return list(records)


def archive(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as file:
            file.writestr("a.fa", CLEAN)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as file:
            file.addfile(tarfile.TarInfo("a.fa"))
    return buffer.getvalue()


SAME_AS_CLEAN = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "joined files with boms": f"\ufeff>a first\n{A}\n\ufeff>b\n{B}",
    "joined without a newline": f">a first\n{A}>b\n{B}",
    "gzip members": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "lower case": f">a first\n{A.lower()}\n>b\n{B[:9].lower()}{B[9:]}\n",
    "stops": f">a first\n{A}*\n>b\n{B}.\n",
    "blank and indented": "\n\n" + CLEAN.replace("\n", " \n\n  "),
    "title": "My proteins, 3 May\nKINASES\n=======\n" + CLEAN,
    "comments": f";old style\n>a first\n# note\n{A}\n>b\n{B}\n",
    "genbank": f">a first\nORIGIN\n  1 {A[:10].lower()} {A[10:20]}\n 21 {A[20:]}\n//\n>b\n{B} 26\n",
    "no-break spaces": f"> a\xa0first\n{A[:10]}\xa0{A[10:]}\n>b\n{B}\u200b\n",
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    assert [(r.id, r.description, r.sequence, r.warnings) for r in read(content)] == [
        ("a", "first", A, ()),
        ("b", "", B, ()),
    ]


@pytest.mark.parametrize(
    "content",
    [
        A,
        f"{A[:10]}\n{A[10:20]}\n{A[20:]}\n",
        f"My kinase\n\n{A}\n",
        f"INSULIN\n{A.lower()}",
        f"ORIGIN\n 1 {A[:10]} {A[10:20]}\n21 {A[20:]}\n//\n",
    ],
)
def test_a_bare_sequence_gets_a_name(content):
    assert [(r.id, r.sequence) for r in read(content)] == [("sequence_1", A)]


def test_a_sequence_above_the_first_header_is_not_taken_for_a_title():
    assert [r.sequence for r in read(f"{A}\n>b\n{B}\n")] == [A, B]


@pytest.mark.parametrize(
    ("written", "read_as", "warning"),
    [
        (f"{A}*{B}", f"{A}X{B}", "stop codon"),
        (f"{A}.{B}.", f"{A}X{B}", "stop codon"),
        (f"{A}J", f"{A}X", "J read as X"),
        (f"--{A}.-{B}", A + B, "gaps removed"),
        (f"{A}...{B}", A + B, "gaps removed"),
        (A + "X" * 30, A + "X" * 30, "mostly X"),
        ("MKTUOBZ", "MKTUOBZ", "under 20"),
        ("GA" * 20, "GA" * 20, "nucleotide letters"),
    ],
)
def test_what_was_assumed_is_a_warning(written, read_as, warning):
    (record,) = read(f">p\n{written}\n")
    assert record.sequence == read_as
    assert warning in " ".join(record.warnings)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("", "no sequence"),
        ("*", "no sequence"),
        ("XXXX", "only X"),
        ("MKT?AY", "'?' on line 4"),
        ("MK3TAY", "'3' on line 4"),
        ("MKTßAY", "'ß' on line 4"),
        ("Sequence unavailable", "is text"),
        (f"{A}\nEND OF FILE", "line 5 is text"),
        ("MetLysThrAla", "three-letter"),
        ("MET LYS THR ALA", "three-letter"),
        (GENE, "DNA"),
        pytest.param("M" * (MAX_RESIDUES + 1), "limit", id="long"),
        pytest.param("MK" * 10 * MAX_RESIDUES, "limit", id="endless line"),
    ],
)
def test_a_bad_record_is_named_and_spares_the_rest(body, reason):
    first, bad, last = read(f">a\n{A}\n>bad\n{body}\n>b\n{B}\n")
    assert (first.sequence, bad.id, bad.sequence, last.sequence) == (A, "bad", "", B)
    assert reason in bad.skipped


def test_repeated_ids_are_all_kept_and_never_take_anothers_name():
    records = read("".join(f">{name}\n{A}\n" for name in ("a", "a", "a_2", "a")))
    assert [(r.id, r.original_id) for r in records] == [
        ("a", None),
        ("a_3", "a"),
        ("a_2", None),
        ("a_4", "a"),
    ]


def test_headers_come_out_as_printable_text():
    (record,) = read(b">a\x01b\x1b[0m caf\xe9\x07\n" + A.encode())
    assert (record.id, record.description) == ("a_b", "caf\ufffd ")


REFUSED = {
    "empty": ("", "is empty"),
    "blank": ("\n \n", "is empty"),
    "dna": (f">g\n{GENE}\n>primer\nACGTTGCA\n", "DNA or RNA.*--translate"),
    "rna": (GENE.replace("T", "U").lower(), "DNA or RNA"),
    "fastq": ("@read1\nACGT\n+\nIIII\n", "FASTQ"),
    "genbank": ("LOCUS       DEMO   25 aa\n", "GenBank"),
    "html": ("<!DOCTYPE html>\n<p>404</p>", "web page"),
    "zip": (archive("zip"), "zip archive"),
    "tar": (archive("tar"), "tar archive"),
    "bzip2": (bz2.compress(CLEAN.encode()), "bzip2"),
    "utf-16": (CLEAN.encode("utf-16"), "UTF-16"),
    "cut-off gzip": (gzip.compress(CLEAN.encode())[:-12], "cut-off gzip"),
    "prose": ("Dear all, here are the proteins.\n", "not FASTA"),
    "table": (f"id\tsequence\np1\t{A}\n", "not FASTA"),
    "one per line": (f"{A}\n{B}\n", "one protein or several"),
    "headers only": (">a\n>b\n", "no usable protein. a: it has no sequence"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_wrong_file_is_told_what_it_is(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_genome_is_refused_before_its_end():
    genome = stream((">contig\n" + (GENE + "\n") * 10_000) * 40)
    with pytest.raises(InputError, match="DNA"):
        FastaFile(genome)
    assert genome.tell() < len(genome.getvalue()) / 2


def test_translation():
    text = (
        f">atg\n{GENE}\n>gtg\nGUG{GENE[3:].lower()}\n>cut\n{GENE[:-4]}\n>frame\n{GENE}{GENE}{GENE}\n>p\n{B}\n"
    )
    atg, gtg, cut, frame, protein = read(text, genetic_code=1)
    assert (atg.sequence, gtg.sequence, cut.sequence, protein.sequence) == (A, A, A[:-1], B)
    assert "multiple of three" in cut.warnings[0]
    assert "2 stop codons" in frame.skipped
    assert read(f">mycoplasma\n{GENE[:-3]}TGATAA", genetic_code=4)[0].sequence == A + "W"


@given(st.text(alphabet=">MKTacgt*.-1 \t\n\r;#é\x00\ufeff", max_size=60))
def test_any_text_gives_clean_records_or_an_input_error(text):
    try:
        records = read(text)
    except InputError:
        return
    assert len({r.id for r in records}) == len(records)
    for record in records:
        assert record.id.split() == [record.id]
        assert bool(record.sequence) != bool(record.skipped)
        assert set(record.sequence) <= set("MKTACGX")


@needs_real_data
@pytest.mark.parametrize("name", ["ecoli.fasta.gz", "prodigal.faa", "refseq_protein.faa", "transdecoder.pep"])
def test_real_files_read_as_biopython_reads_them(name):
    path = REAL_DATA / "fasta" / name
    with (gzip.open if name.endswith(".gz") else open)(path, "rt") as text:
        expected = [(r.id, str(r.seq).rstrip("*")) for r in SeqIO.parse(text, "fasta")]
    assert [(r.original_id or r.id, r.sequence) for r in read(path.read_bytes())] == expected
