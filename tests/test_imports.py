"""`.ci/imports` accepts this checkout, and refuses each kind of import that runs the wrong way."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def checked(root):
    done = subprocess.run([sys.executable, ROOT / ".ci/imports", root], capture_output=True, text=True)
    return done.returncode, done.stderr


def test_this_checkout_has_no_cycle_and_its_stages_run_one_way():
    assert checked(ROOT) == (0, "")


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        (
            {"paths/a.py": "from rew.emit import b", "emit/b.py": ""},
            "a.py:1: rew.paths must not import rew.emit.b",
        ),
        (
            {"rew/python/a.py": "def f():\n  import rew.dsl.b", "rew/dsl/b.py": ""},
            "a.py:2: rew.python must not",
        ),
        ({"rew/python/a.py": "from rew import tree_type"}, "rew.python must not import rew\n"),
        (
            {"deps/a.py": "from .b import f", "deps/b.py": "if TYPE_CHECKING:\n  from rew.deps import a"},
            "import cycle: rew.deps.a -> rew.deps.b -> rew.deps.a",
        ),
        ({"rew/extra/a.py": ""}, "give extra a place"),
    ],
    ids=["a later stage", "in a function", "through the public names", "a cycle", "an unknown part"],
)
def test_a_wrong_import_is_refused(tmp_path, files, complaint):
    packages = {f"{folder}/__init__.py": "" for folder in ("rew", "paths", "deps", "schedule", "emit")}
    for name, text in (packages | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    status, said = checked(tmp_path)
    assert status == 1 and complaint in said
