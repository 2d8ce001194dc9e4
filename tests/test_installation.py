"""A wheel, installed away from the checkout, runs the main job."""

import os
import shutil
import site
import subprocess
import sys
import zipfile

import pytest

from support.command import ROOT

FOLDERS = ["rew", "paths", "deps", "schedule", "emit"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    script = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
    return next(folder.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_and_only_the_package_rew(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    files = [file.relative_to(ROOT) for name in FOLDERS for file in (ROOT / name).rglob("[!.]*.*")]
    assert packed == {
        f"rew/{str(file).removeprefix('rew/')}" for file in files if "__pycache__" not in file.parts
    }


def test_the_installed_command_runs_the_main_job(wheel, tmp_path):
    """The new environment sees our libraries as plain folders, and so not the checkout's editable install."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    install = ["pip", "--python", python, "install", "-q", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    shutil.copy(ROOT / "examples/pull_up.rew", tmp_path)
    for decoy in FOLDERS[1:]:
        (tmp_path / f"{decoy}.py").write_text("raise SystemExit('a file of the user was imported')")
    call = [
        tmp_path / "env/bin/rewc",
        "run",
        "pull_up.rew",
        "pull_up",
        "Node(Empty, 1, Node(Empty, 2, Empty))",
    ]
    variables = os.environ | {"REW_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(call, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "Node(Empty, 2, Empty)\n"), done.stderr
