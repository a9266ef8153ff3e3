import ast
import subprocess
import sys

import pytest

from support import ROOT

FORBIDDEN = {"gose": ("gose.models", "gose.cli", "torch"), "models": ("gose.cli",)}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_layer_imports_nothing_above_it(folder):
    imported = set()
    # The package's own __init__ offers Predictor, lazily. The next test covers it.
    for file in set((ROOT / folder).rglob("*.py")) - {ROOT / "gose" / "__init__.py"}:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert imported
    assert not {name for name in imported if name.startswith(FORBIDDEN[folder])}


def test_the_package_and_its_help_load_without_torch():
    program = "import sys, gose, gose.cli.main, gose.formats.writers; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
