"""Defaults and limits, and the environment variables that change them."""

import os
from pathlib import Path

from gose.errors import InputError

DEFAULT_ENCODER = "facebook/esm2_t12_35M_UR50D"
DEFAULT_ENCODER_REVISION = "6fbf070e65b0b7291e7bbcd451118c216cff79d8"
DEFAULT_SLIM = "goslim_generic"
SWISS_PROT_URL = "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/complete/uniprot_sprot.dat.gz"

WINDOW = 1022  # ESM2 was trained on 1,024 tokens, start and end included.
# More than twice the longest protein known, PKZILLA-1, which has 45,212.
MAX_RESIDUES = 100_000

PRECISIONS = ("fast", "exact")


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise InputError(f"{precision!r} is not a precision. Choose {' or '.join(PRECISIONS)}.")


def home() -> Path:
    """Where gose keeps its own files."""
    return Path(os.environ.get("GOSE_HOME") or Path.home() / ".gose")
