import sys

import pytest

from benchmarks.stack import Process
from support import ROOT


@pytest.fixture
def new_worker(stack, tmp_path):
    """A worker process with the scripted scorer, which looks for its files in `tmp_path`."""

    def start(**settings):
        script = ROOT / "tests" / "scripted.py"
        return stack.enter_context(Process(sys.executable, script, settings={"home": tmp_path, **settings}))

    return start
