import ast
import subprocess
import sys

import pytest

from support import ROOT

LAYERS = {"gose.app", "gose.cli", "gose.migrations", "gose.models", "gose.worker", "torch"}
FORBIDDEN = {
    "gose": LAYERS,
    "models": LAYERS - {"gose.models", "torch"},
    "worker": LAYERS - {"gose.worker", "gose.models", "torch"},
    "app": LAYERS - {"gose.app"},
    "migrations": LAYERS - {"gose.migrations"},
}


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
    assert not {name for name in imported if name.startswith(tuple(FORBIDDEN[folder]))}


def test_all_but_the_model_loads_without_torch():
    modules = "gose.cli.main, gose.formats.writers, gose.client, gose.app.server, gose.worker.main"
    program = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
