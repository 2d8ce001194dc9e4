"""`rewc prove`, and what works without its solvers. The page on proofs has more commands that are run."""

import json

import pytest

from rew.cli import main
from support.command import rewc

SPEC = """use list
count (n : u8) : int = if n == 0 then 0 else 1 + count(n - 1)
spin (n : int) : int = spin(n)
node sums (x : u8) returns (y : int) { y = count(x) + (0 fby y); }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With `bare` on its path, Python finds no solvers."""
    folder = tmp_path_factory.mktemp("proofs")
    (folder / "bare").mkdir()
    (folder / "bare/sitecustomize.py").write_text("import sys\nsys.modules.update(highspy=None, z3=None)\n")
    (folder / "spec.rew").write_text(SPEC)
    done = rewc("prove", "spec.rew", "--format", "json", cwd=folder, PYTHONHASHSEED=1)
    assert done.returncode == 1
    (folder / "proof.json").write_text(done.stdout)
    return folder


def without_solvers(folder, *words):
    return rewc(*words, cwd=folder, PYTHONPATH=folder / "bare")


def test_json_has_each_definition_of_the_spec_once(folder):
    listed = json.loads((folder / "proof.json").read_text())
    assert {tuple(record) for record in listed} == {("name", "verdict", "bound", "certificate")}
    assert [(r["name"], r["verdict"]) for r in listed] == [
        ("count", "ends"),
        ("spin", "loops"),
        ("sums", "ends"),
    ]
    assert [record["bound"] for record in listed[:2]] == ["n + 1", None]


def test_every_run_says_the_same(folder):
    again = rewc("prove", "spec.rew", "--format", "json", cwd=folder, PYTHONHASHSEED=2)
    assert again.stdout == (folder / "proof.json").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_verifying_needs_no_solver(folder, encoding):
    """The file is as PowerShell saves it."""
    (folder / "saved.json").write_text((folder / "proof.json").read_text(), encoding, newline="\r\n")
    done = without_solvers(folder, "prove", "spec.rew", "--verify", "saved.json")
    assert done.returncode == 0 and "count: ends, in at most n + 1 steps" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"n + 1"', '"n"', "`count` in wrong.json is rejected"),
        ("[", "", "is not what"),
        ('"name"', '"x"', "a name"),
    ],
)
def test_a_wrong_file_is_refused(folder, old, new, words, monkeypatch, capfd):
    (folder / "wrong.json").write_text((folder / "proof.json").read_text().replace(old, new, 1))
    monkeypatch.chdir(folder)
    assert main(["prove", "spec.rew", "--verify", "wrong.json"]) == 1
    assert words in capfd.readouterr().err


def test_it_says_so_if_there_is_nothing_to_prove(tmp_path, capfd):
    (spec := tmp_path / "spec.rew").write_text("use option\n")
    assert main(["prove", str(spec)]) == 0
    assert "no definitions of its own" in capfd.readouterr().err


def test_only_a_search_needs_the_solvers(folder):
    assert without_solvers(folder, "build", "spec.rew").returncode == 0
    (folder / "total.rew").write_text("@total\none : int = 1\n")
    for words in ("prove", "spec.rew"), ("check", "total.rew"):
        done = without_solvers(folder, *words)
        assert done.returncode == 1 and "pip install -e '.[prove]'" in done.stderr
