"""Every test verifies each pass, and builds into one cache inside the checkout, never into the user's own."""

import os
import signal
import sys
from pathlib import Path

os.environ["REW_CACHE_DIR"] = str(Path(__file__).parent.parent / ".test_cache")
os.environ["REW_VERIFY"] = "1"
os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Tests share the cores, so no thread may spin.
# Hundreds of tests start `rewc`, which without bytecode files spends most of its time compiling Python.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job would ignore Ctrl-C.


def pytest_addoption(parser):
    parser.addoption("--refresh-golden", action="store_true", help="rewrite the files in tests/golden")
