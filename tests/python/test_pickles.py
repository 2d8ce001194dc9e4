"""Every kind of pickle loads in a new process and works, whether a release wrote it or this version did."""

import os
import pickle
import pickletools
import subprocess
import sys
import textwrap
from importlib import import_module
from pathlib import Path

import pytest

import rew
from rew.pickles import MOVED

HERE = Path(__file__).with_name("released")
RELEASE = HERE / "0.1"


def python(code, *arguments):
    command = [sys.executable, "-B", "-c", code, *map(os.fspath, arguments)]
    done = subprocess.run(command, cwd=HERE, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    pytest.importorskip("cloudpickle")
    folder = tmp_path_factory.mktemp("pickles")
    python('exec(compile(open("make.py").read(), "make.py", "exec"))', folder)
    return folder


@pytest.fixture(params=["released", "current"])
def loaded(request):
    """Gives the lines that some code prints of `it`, a pickle that is loaded before `rew` is imported."""
    folder = RELEASE if request.param == "released" else request.getfixturevalue("current")

    def run(name, code):
        if not (file := folder / f"{name}.pickle").exists():
            pytest.skip("cloudpickle loads only what the same version of Python wrote")
        start = "import pickle, sys\nit = pickle.load(open(sys.argv[1], 'rb'))\nimport rew\n"
        return python(start + textwrap.dedent(code), file).splitlines()

    return run


@pytest.mark.parametrize("name", ["spec", "spec_protocol_2"])
@pytest.mark.slow
def test_a_spec_with_its_functions_trees_and_values(loaded, name):
    code = """
        spec, tree = it["module"], it["tree"]
        print(it["function"](tree), spec.total(it["window"]), it["method"]([3, 4]).tolist())
        print(tree.limit, tree.step_limit, it["tree type"].from_arrays(it["table"]) == tree, it["unset"].type)
        print(rew.Tree(it["value"]), it["classes"] == (spec.Node, spec.suit), "insert" in dir(spec))
    """
    assert loaded(name, code) == [
        "-3 -1 [4, 3]",
        "1000 7 True <tree type hand, linked>",
        "Held((Heart(3), 0.5), Last(Spade)) True True",
    ]


def test_the_definitions_of_a_module(loaded):
    code = 'print(it["function"](it["tree"]), it["py_func"](it["value"]), it["tree type"].new(it["value"]))'
    assert loaded("imported", code) == ["1 1 Bead(2, Knot)"]


def test_a_function_of_a_script_comes_compiled(loaded):
    assert loaded("script", "print(it(3, b=4))") == ["25.0"]


def test_a_notebooks_definitions_come_by_value(loaded):
    pytest.importorskip("cloudpickle")
    code = """
        weigh, merge, tree, value = it["weigh"], it["merge"], it["tree"], it["value"]
        print(weigh(tree, [10], abs), weigh.py_func(value, [10], abs))
        merge(tree)
        print(tree, tree.value() == merge.py_func(value))
        print(it["job"](), all(named is getattr(rew, named.__name__) for named in it["names"]()))
    """
    assert loaded(f"by_value_{sys.implementation.cache_tag}", code) == [
        "165 165",
        "On(Red, 5, On(Blue, 4, Bottom)) True",
        "(2, 1, True) True",
    ]


def test_exceptions(loaded):
    code = """
        kinds = rew.SpecError, rew.DivideByZero, TypeError, OverflowError, KeyError, FileNotFoundError
        print(all(map(isinstance, it, (*kinds, rew.BuildError, rew.SpecWarning))))
        print(str(it[0]).splitlines()[0], it[1].index, it[5].filename, it[6].output, sep="; ")
    """
    said = "<text>:2:1: error: function `f` is defined twice; 1; absent.tree; its output"
    assert loaded("errors", code) == ["True", said]


def test_the_public_names(loaded):
    code = 'print("Tree" in it, [name for name in it if it[name] != getattr(rew, name)])'
    assert loaded("public", code) == ["True []"]


def modules_named(folder):
    words = (word for file in folder.iterdir() for _, word, _ in pickletools.genops(file.read_bytes()))
    return {word.split()[0] for word in words if isinstance(word, str) and word.startswith("rew.")}


def test_new_pickles_name_no_module_that_released_ones_do_not(current):
    assert "rew.python.tree" in modules_named(current) <= modules_named(RELEASE)


def test_each_first_name_is_the_module_that_moved():
    assert all(import_module(first) is import_module(now) for first, now in MOVED.items())


def test_a_value_comes_back_with_the_classes_of_its_own_build(monkeypatch):
    modules = []
    for flags in "-O0", "-O0 -DANOTHER":
        monkeypatch.setenv("CFLAGS", flags)
        modules.append(rew.compile("type twin = Twin(int) | Other"))
    assert [type(pickle.loads(pickle.dumps(m.Twin(1)))) for m in modules] == [m.Twin for m in modules]
