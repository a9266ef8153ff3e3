"""Helpers that several test files use."""

import io
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.cheap import made_up
from gose.cli.main import app
from gose.formats.fasta import FastaFile, Record
from gose.ontology.readers import ontology_from_text
from gose.taxa.taxon import bare_taxon, stated_taxon

ROOT = Path(__file__).parents[1]
SMALL_GO = ROOT / "tests" / "data" / "go.obo"
SMALL_TAXA = ROOT / "tests" / "data" / "taxa"
RARE = "GO:0008941"  # Nitric oxide dioxygenase activity, which the shipped model was not trained on.
EXAMPLES = ROOT / "examples" / "proteins.fasta"
FAMILY = ROOT / "examples" / "family.ofn"
SMALL_ENCODER = "facebook/esm2_t6_8M_UR50D"
GOSE = Path(sys.executable).with_name("gose")

REAL_DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(
    not REAL_DATA.is_dir(), reason="the benchmark data is not in ../shared/data"
)


def require(found, program):
    """A missing program skips the test on a laptop, and fails it in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def gose(*arguments, ok=True, **options):
    """Run the installed command."""
    done = subprocess.run([GOSE, *map(str, arguments)], capture_output=True, text=True, **options)
    assert (done.returncode == 0) == ok, done.stderr
    assert "Traceback" not in done.stderr
    return done


def in_process(*arguments, **options):
    """Run a command without paying to start Python and torch. Its errors are raised."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def kill_when(condition, *arguments):
    """Start the command, and kill it outright as soon as the condition holds."""
    with subprocess.Popen([GOSE, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while not condition():
            assert process.poll() is None, "The run ended before it could be killed."
            time.sleep(0.02)
        process.kill()


def has_cached_features(cache):
    log = cache.with_name(f"{cache.name}-wal")
    return log.exists() and log.stat().st_size > 100_000


def stream(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def random_protein(length, seed, letters="ACDEFGHIKLMNPQRSTVWY"):
    return "M" + "".join(np.random.default_rng(seed).choice(list(letters), length - 1))


def write_fasta(path, sequences):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items()))
    return path


def example(name):
    with FastaFile(EXAMPLES) as records:
        return next(record.sequence for record in records if record.id == name)


def mutated(sequence, every):
    return "".join(
        "SA"[letter == "S"] if i % every == every - 1 else letter for i, letter in enumerate(sequence)
    )


def gaf_row(protein, go_id, evidence="IDA", qualifier="enables", date="20000101"):
    cells = ["DB", protein, protein, qualifier, go_id, "PMID:1", evidence, "", "F", "", "", "protein"]
    return "\t".join([*cells, "taxon:1", date, "DB", "", ""]) + "\n"


def flat_entry(accession, sequence, evidence_of, taxon=9606, created="01-JAN-2000"):
    """A made-up entry in the layout of Swiss-Prot."""
    blocks = textwrap.wrap(sequence, 10)
    lines = [
        f"ID   {accession}_TEST              Reviewed;          {len(sequence)} AA.",
        f"AC   {accession}; Q99999;",
        "AC   Q99998;",
        f"DT   {created}, integrated into UniProtKB/Swiss-Prot.",
        "DT   01-JAN-2024, sequence version 2.",
        f"OX   NCBI_TaxID={taxon} {{ECO:0000312}};",
        "OH   NCBI_TaxID=10090; Mus musculus (Mouse).",
        "DR   Pfam; PF00000; Test; 1.",
        *(f"DR   GO; {term}; F:a name; {code}:UniProtKB." for term, code in evidence_of.items()),
        f"SQ   SEQUENCE   {len(sequence)} AA;  1 MW;  0123456789ABCDEF CRC64;",
        *("     " + " ".join(blocks[start : start + 6]) for start in range(0, len(blocks), 6)),
    ]
    return "\n".join([*lines, "//\n"])


def prediction_of(model, header, scores):
    """A prediction with these scores, raised to their ancestors."""
    dense = np.zeros(len(model.ontology))
    dense[[model.ontology.index[go_id] for go_id in scores]] = list(scores.values())
    name, _, description = header.partition(" ")
    return made_up(
        Record(name, description, "MKT", taxon=bare_taxon(stated_taxon(description))), model, dense
    )


def owl(axioms):
    """An ontology from bare axioms in functional syntax, with `:` for http://e/."""
    return ontology_from_text(f"Prefix(:=<http://e/>) Ontology({axioms})")
