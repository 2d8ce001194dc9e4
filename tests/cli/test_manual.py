"""The README, the tutorial and the pages about the command and its features do what they show.

A block after "Save this as `NAME`" or "Add these to `NAME`" goes into that file. In a console block each
`$` line is run by the shell and must print the lines below it, where `...` stands for any text.
"""

import os
import re
import shlex
import subprocess
import sys

import pytest

from support.command import ROOT, environment, rewc
from support.raising import needs_blas
from support.targets import required

BLOCK = re.compile(r"(?:(?:Save this as|Add these to)\s`([^`]+)`:\n\n)?```(\w*)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "tutorial.md",
        "command.md",
        "building.md",
        pytest.param("deploying.md", marks=pytest.mark.slow),
        pytest.param("nodes.md", marks=pytest.mark.slow),
        pytest.param("proofs.md", marks=pytest.mark.slow),
        pytest.param("raising.md", marks=[needs_blas, pytest.mark.slow]),
        "targets.md",
    ],
)
def test_page(page, tmp_path):
    for name in ("wasm", "windows-openmp", "cortex-m4") if page == "targets.md" else ():
        required(name, to_run=False)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    commands = 0
    for name, language, text in BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8")):
        if name:
            with (tmp_path / name).open("a", encoding="utf-8") as file:
                file.write(text)
            continue
        if page in ("building.md", "deploying.md") and language != "console":  # These have their own tests.
            continue
        assert language == "console", text
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            done = subprocess.run(
                f"({command}) 2>&1",
                shell=True,
                cwd=tmp_path,
                env=environment(PATH=path),
                capture_output=True,
                text=True,
            )
            pattern = ".*".join(map(re.escape, shown.split("...")))
            assert re.fullmatch(pattern, done.stdout, re.DOTALL), f"$ {command}\n{done.stdout}"
            assert done.returncode == ("error:" in shown), command
            commands += 1
    assert commands


def test_the_readme_shows_its_example_and_what_it_prints():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert BLOCK.search(readme)[3] in (ROOT / "examples/pull_up.rew").read_text()
    printed = rewc(*shlex.split(re.search(r"bin/rewc (run .*)", readme)[1]), cwd=ROOT).stdout
    assert f"printing `{printed.strip()}`" in readme


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    assert [
        link for link in re.findall(r"\]\((?!http)([^)#]+)", prose) if not (page.parent / link).exists()
    ] == []
