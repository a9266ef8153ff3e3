"""Helpers that several test files use."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from gose.formats.fasta import Record
from gose.prediction import Prediction

ROOT = Path(__file__).parents[1]
SMALL_GO = ROOT / "tests" / "data" / "go.obo"
EXAMPLES = ROOT / "examples" / "proteins.fasta"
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


def prediction_of(model, header, scores):
    """A prediction with these scores, raised to their ancestors."""
    dense = np.zeros(len(model.ontology))
    dense[[model.ontology.index[go_id] for go_id in scores]] = list(scores.values())
    name, _, description = header.partition(" ")
    return Prediction.from_scores(
        Record(name, description, "MKT"), model, model.ontology.hierarchy.propagate(dense)
    )
