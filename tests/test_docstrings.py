import doctest
import importlib

import pytest

from support import ROOT

MODULES = [
    ".".join(("gose", *file.relative_to(ROOT).with_suffix("").parts)).replace("gose.gose.", "gose.")
    for folder in ("gose", "models", "cli", "app", "worker")
    for file in sorted((ROOT / folder).rglob("*.py"))
    if ">>> " in file.read_text()
]


@pytest.mark.parametrize("name", MODULES)
def test_examples_in_docstrings(name):
    outcome = doctest.testmod(importlib.import_module(name))
    assert outcome.attempted and not outcome.failed
