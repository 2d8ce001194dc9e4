"""Loading a spec, and calling its functions one at a time."""

import ctypes
import ctypes.util
import inspect
import pickle
import pydoc
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import rew
from rew.python.extension.native import runtime

ROOT = Path(__file__).parents[3]
OUTSIDE = """
extern note : int -> int
extern pure cbrt : float -> float
both (a : int, b : int) : int = note(a) - note(b)
root (x : float) : float = cbrt(x)
twice (f : pure float -> float, x : float) : float = f(f(x))
ninth (x : float) : float = twice(cbrt, x)
"""


def test_a_rewrite_works_in_place_and_returns_its_plain_results(shapes, grown):
    t = grown(2, 1)
    assert shapes.insert(t, 3) is None
    assert shapes.total(t) == 6 and shapes.contains(t, 3) is True
    assert shapes.pop(t) == (2, True)
    assert str(t) == "Node(Empty, 3, Empty)"


def test_functions_have_signatures_and_documentation(shapes, grown):
    signature = inspect.signature(shapes.pop)
    assert signature.parameters["t"].annotation is rew.Tree
    assert signature.return_annotation == tuple[int, bool]
    assert shapes.insert.__doc__.startswith("Adds a key to a search tree.")
    assert "insert(t: " in pydoc.plain(pydoc.render_doc(shapes))
    assert shapes.contains(k=1, t=grown(1)) and not shapes.contains(grown(1), k=2)


def test_names_that_python_cannot_spell_get_an_underscore(shapes):
    items = shapes.list.new()
    shapes.push(items, lambda_=4)
    assert str(items) == "Cons(4, Nil)"
    assert shapes.weight_ is getattr(shapes, "weight'")
    assert shapes.raise_ is getattr(shapes, "raise")


def test_tuples_and_variants_go_in_and_come_out(shapes):
    assert shapes.raise_((shapes.Spade(), shapes.Number(7)), 2) == (shapes.Spade(), shapes.Number(9))
    assert shapes.raise_((shapes.Spade(), shapes.Ace()), 2) == (shapes.Heart(), shapes.Ace())
    assert isinstance(shapes.Ace(), shapes.rank)


def test_a_function_builds_a_tree(shapes):
    assert str(shapes.full(2)) == "Node(Node(Empty, 1, Empty), 2, Node(Empty, 1, Empty))"


@pytest.mark.parametrize(
    "row",
    [
        [0.5, 2],
        np.array([0.5, 2], "f4"),
        np.array([0.5, 2], "f8"),
        np.array([0.5, 2], ">f4"),
        np.array([0.5, 9, 2], "f4")[::2],
        np.frombuffer(b"\0" + np.array([0.5, 2], "f4").tobytes(), "f4", offset=1),
    ],
)
def test_an_array_comes_in_any_form(shapes, row):
    assert shapes.pick(row, np.int64(1)) == 2
    with pytest.raises(rew.OutOfBounds):
        shapes.pick(row, 2)


def test_a_tree_may_be_both_rewritten_and_read(shapes, grown):
    t = grown(1)
    shapes.graft(t, t)
    assert str(t) == "Node(Empty, 1, Node(Empty, 1, Empty))"
    shapes.graft(t["right"], t)
    assert shapes.total(t) == 4


def test_the_whole_range_of_a_type_passes(shapes):
    assert shapes.wide(2**64 - 1) == shapes.wide(np.uint64(2**64 - 1)) == 2**64 - 1


def test_wrong_arguments_are_explained_and_change_nothing(shapes, grown):
    t = grown(1)
    mistakes = [
        (lambda: shapes.insert(t, 1.5), TypeError, "`k` of insert must be an integer"),
        (lambda: shapes.insert(t, "2"), TypeError, "must be an integer"),
        (lambda: shapes.insert(t, 2**63), OverflowError, "does not fit in int"),
        (lambda: shapes.insert(t, 10**5000), OverflowError, "does not fit in int"),
        (lambda: shapes.wide(-1), OverflowError, "does not fit in u64"),
        (lambda: shapes.wide(2**64), OverflowError, "does not fit in u64"),
        (lambda: shapes.insert(t), TypeError, "missing a required argument: 'k'"),
        (lambda: shapes.insert(t, 1, 2), TypeError, "too many"),
        (lambda: shapes.insert(t, key=1), TypeError, r"insert\(t, k\)"),
        (lambda: shapes.insert(None, 1), TypeError, "must be a rew.Tree of type `tree`"),
        (lambda: shapes.insert(shapes.Empty(), 1), TypeError, r"rew.Tree\(value\)"),
        (lambda: shapes.insert(shapes.list.new(), 1), TypeError, "of type `tree`"),
        (lambda: shapes.pick([[1.0]], 0), ValueError, "1-D array"),
        (lambda: shapes.pick(["a"], 0), TypeError, "dtype"),
        (lambda: shapes.pick([1e300], 0), OverflowError, "does not fit in f32"),
        (lambda: shapes.raise_((shapes.Ace(), shapes.Ace()), 1), TypeError, "type `suit`"),
        (lambda: shapes.raise_((shapes.Heart(), shapes.Number(256)), 1), OverflowError, "u8"),
        (lambda: shapes.apply(t, 4096), TypeError, "must be a function"),
        (lambda: shapes.weight_(shapes.hand.new()), rew.BadInput, "unset"),
    ]
    for mistake, kind, message in mistakes:
        with pytest.raises(kind, match=message) as raised:
            mistake()
        assert isinstance(raised.value, rew.Error)
    assert t == grown(1)


def test_a_tree_of_the_other_layout_is_refused_until_converted(bfs, linked):
    t = bfs.full(3)
    with pytest.raises(TypeError, match="another layout"):
        linked.total(t)
    assert linked.total(linked.tree.new(t)) == bfs.total(t)


def test_faults_are_exceptions(shapes, grown):
    t = grown(1)
    with pytest.raises(rew.DivideByZero, match="divide-by-zero"):
        shapes.divide(t, 0)
    assert t == grown(1) and not t.partial
    t.step_limit = 100
    with pytest.raises(rew.StepLimit):
        shapes.spin(t)
    assert abs(t["key"]) == 1


def test_a_python_callable_runs_in_order(shapes, grown):
    t, seen = grown(2, 1, 3), []
    shapes.apply(t, lambda key: seen.append(key) or 10 * key)
    assert seen == [1, 2, 3] and shapes.total(t) == 60
    assert shapes.sum_by(shapes.full(15), lambda key: 1) == 2**15 - 1


def test_c_functions_are_called_directly_if_their_signature_fits(shapes, grown):
    labs = ctypes.CDLL(ctypes.util.find_library("c")).labs
    assert shapes.sum_by(grown(-1, -2), labs) == 3
    with pytest.raises(TypeError, match="declared signature"):
        shapes.sum_by(grown(1), ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(abs))
    with pytest.raises(ValueError, match="null"):
        shapes.sum_by(grown(1), ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)())


def test_cffi_functions_are_too(shapes, grown):
    ffi = pytest.importorskip("cffi").FFI()
    ffi.cdef("long labs(long); int abs(int);")
    libc = ffi.dlopen(None)
    assert shapes.sum_by(grown(-1, -2), libc.labs) == 3
    with pytest.raises(TypeError, match="declared signature"):
        shapes.sum_by(grown(1), libc.abs)


def test_each_load_has_its_own_externs():
    seen = []
    cbrt = ctypes.CDLL(ctypes.util.find_library("m")).cbrt
    first = rew.compile(OUTSIDE, externs={"note": lambda x: seen.append(x) or x, "cbrt": cbrt})
    second = rew.compile(OUTSIDE, externs={"note": abs, "cbrt": float})
    assert (first.both(-5, 3), second.both(-5, 3), seen) == (-8, 2, [-5, 3])
    assert (first.root(8), second.root(8), first.ninth(512)) == (2, 8, 2)
    assert pickle.loads(pickle.dumps(second.both))(-5, 3) == 2
    with pytest.raises(rew.Error, match="no code for the extern `cbrt"):
        rew.compile(OUTSIDE, externs={"note": abs})
    with pytest.raises(rew.Error, match="did you mean `note`"):
        rew.compile(OUTSIDE, externs={"notes": abs})


def test_a_faulty_spec_is_shown_with_its_position(tmp_path):
    with pytest.raises(rew.SpecError, match=r":1:19: error"):
        rew.compile("f (x : int) : int y")
    with pytest.raises(rew.SpecError, match="cannot read"):
        rew.load(tmp_path / "absent.rew")
    with pytest.raises(ValueError, match="import it"):
        rew.load(__file__)
    with pytest.raises(ValueError, match="'bfs', 'linked' or 'counted', not 'dfs'"):
        rew.compile("", layout="dfs")


def test_a_load_notices_an_edited_module_and_repeats_warnings(tmp_path):
    main, used = tmp_path / "main.rew", tmp_path / "used.rew"
    main.write_text("use used\nf (x : int) : int = match x { | 0 -> base }")
    for base in (1, 1, 2):
        used.write_text(f"base : int = {base}")
        with pytest.warns(rew.SpecWarning, match=r"main.rew:2:"):
            assert rew.load(main).f(0) == base


def test_a_warm_load_imports_no_compiler(script):
    loaded = script("import sys\nshapes.total(shapes.full(2))\nprint(*sys.modules)").split()
    compiler = {
        "lark",
        "islpy",
        "greenery",
        "cgen",
        "rew.lang.check.checker",
        "rew.paths.stores",
        "rew.compiler",
    }
    assert "rew.python.trees.tree" in loaded and not compiler & set(loaded)


def test_every_public_name_exists_and_none_is_imported_early():
    assert all(hasattr(rew, name) for name in rew.__all__)
    code = "import rew, sys; print([name for name in sys.modules if name.startswith(('rew.', 'numpy'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['rew.pickles']\n"


def test_the_extension_declares_the_abi_as_python_does():
    header = Path(sysconfig.get_path("include"), "Python.h")
    if not header.exists():
        pytest.skip("Python's headers are not installed")
    strict = ["cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-DPy_LIMITED_API=0x030b0000"]
    source = ["-iquote", runtime().folder, "-include", header, ROOT / "rew/python/extension/c/extension.c"]
    subprocess.run([*strict, *source], check=True)
