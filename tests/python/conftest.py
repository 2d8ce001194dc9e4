import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import rew

SPEC = Path(__file__).with_name("shapes.rew")


@pytest.fixture(scope="session")
def bfs():
    return rew.load(SPEC)


@pytest.fixture(scope="session")
def linked():
    return rew.load(SPEC, layout="linked")


@pytest.fixture(scope="session")
def counted():
    return rew.load(SPEC, layout="counted")


@pytest.fixture(scope="session")
def arrays():
    return rew.load(SPEC.with_name("arrays.rew"))


@pytest.fixture(scope="session", params=["bfs", "linked", "counted"])
def shapes(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def grown(shapes):
    """Makes a search tree of some keys."""

    def grow(*keys):
        tree = shapes.tree.new()
        for key in keys:
            shapes.insert(tree, key)
        return tree

    return grow


@pytest.fixture
def script(tmp_path, bfs):
    """Runs a script in which `shapes` is loaded, and gives what it prints."""

    def run(text, layout="bfs", **options):
        file = tmp_path / "script.py"
        file.write_text(
            f"import rew\nshapes = rew.load({str(SPEC)!r}, layout={layout!r})\n{textwrap.dedent(text)}"
        )
        done = subprocess.run([sys.executable, file], capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
