"""Where definitions may stand, and what is said about those that cannot be compiled."""

import itertools
import linecache
import pickle
import runpy
import sys
import textwrap

import pytest

import rew
from rew.dsl.frontend import check_python_file
from rew.lang import limits
from rew.lang.errors import SpecError
from rew.python.loading.programs import pickled
from support.specs import evaluated

PRELUDE = """\
import functools, math, rew
from collections.abc import Callable
class Shape(rew.Adt): ...
class Empty(Shape): ...
class Node(Shape):
    left: Shape
    key: int
    right: Shape
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="spec"):
        path = tmp_path / f"{name}.py"
        path.write_text(text, encoding="utf-8")
        return path

    return write


def function(body, head="def f(t: Shape, k: int) -> int:", decorator="function"):
    return f"{PRELUDE}@rew.{decorator}\n{head}\n{textwrap.indent(body, '    ')}\n"


@pytest.mark.parametrize(
    ("source", "at", "said"),
    [
        (function("é = 'é', 1j; return k"), "1j", "a `complex` cannot be a value"),
        (function("return t"), "t", "expected `int`, found `Shape`"),
        (function("return k * 0.5"), "k * 0.5", "expected `int`, found `float`"),
        (function("return kk"), "kk", "did you mean `k`"),
        (function("return t.kye"), "t.kye", "did you mean `key`"),
        (function("return hash(k)"), "hash", "compiled code calls"),
        (function("import os\nreturn k"), "import os", "this kind of statement"),
        (function("t.key = 1\nreturn k"), "t.key", "immutable"),
        (function("if k > 0:\n    return 1"), "f", "without returning"),
        (function("if k > 0:\n    n = 1\nreturn n"), "n", "may be unassigned"),
        (function("match t:\n case Node(_, k) if k > 0: return 1\nreturn k + 1"), "k", "overwritten"),
        (function("match t:\n case Node(kee=x): return x\nreturn 0"), "Node(kee=x)", "did you mean `key`"),
        (function("match t:\n case [x, *_]: return x\nreturn 0"), "[x, *_]", "pattern cannot be compiled"),
        (function("return f(t)"), "f(t)", "missing a required argument: 'k'"),
        (function("return f(Shape(), 1)"), "Shape", "is a type"),
        (function("return k", "def f(k: float) -> rew.f32:"), "k", "write `rew.f32(...)`"),
        (function("return 300", "def f() -> rew.u8:"), "300", "`rew.u8` holds 0 to 255"),
        (function("return p", "def f(p: tuple[rew.i8, Shape]) -> int:"), "p", "`tuple[rew.i8, Shape]`"),
        (function("return f(1)", "def f(xs: list[rew.u8]) -> int:"), "1", "expected `Sequence[rew.u8]`"),
        (
            function("return f(1)", "def f(g: rew.Pure[Callable[[int], rew.u8]]) -> int:"),
            "1",
            "`rew.Pure[Callable[[int], rew.u8]]`, found `int`",
        ),
        (function("a, a = k, k\nreturn a"), "a", "`if a == b`"),
        (function("return 1", "def f(k) -> int:"), "k", "needs a type annotation"),
        (function("return 1", "def f(k: dict) -> int:"), "k: dict", "not a type that REW can compile"),
        (function("return 1", "def f(k: 'Shap') -> int:"), "k: 'Shap'", "cannot evaluate"),
        (function("return 1", "def f(k: Shape | int) -> int:"), "k: Shape | int", "union"),
        (function("return 1", "def f(*k: int) -> int:"), "f", "`*args`"),
        (function("return 1", decorator="rewrite"), "int", "returns `Shape`"),
        (
            function("return 1", decorator="rewrite"),
            "int",
            "`tuple[Shape, int]`; to read `t`, use `@rew.function`",
        ),
        (function("f(t)\nreturn t", "def f(t: Shape) -> Shape:", "rewrite"), "f(t)", "is lost"),
        (
            function(
                "return Empty() if g(1) else t",
                "def f(t: Shape, g: Callable[[int], bool]) -> Shape:",
                "normalize",
            ),
            "f",
            "guard",
        ),
        (function("print('k', k)\nreturn k"), "print", "compiled code calls"),
        (function("_ = 1\nreturn _", "def f(_: int) -> int:"), "_", "cannot be read"),
        (function("match k:\n case float(): return 1\nreturn 0"), "float", "not a constructor"),
        (function("return g(k=k)") + "@rew.extern\ndef g(*, k: int) -> int: ...", "g", "by position"),
        (function("return 1", "def f(k: int) -> None:"), "None", "only in `X | None`"),
        (function("return g(t, k)") + "g = functools.wraps(f)(lambda t, k: 1)", "g", "has wrapped it"),
        (
            function("return g(k)") + "@functools.cache\n@rew.extern\ndef g(k: int) -> int: ...",
            "g",
            "has wrapped it",
        ),
        (
            function("return f(Checked(), k)") + "class Checked(Shape):\n    def __post_init__(self): ...",
            "Checked",
            "initializes itself",
        ),
        (PRELUDE + "class Named(Shape):\n    name: set[str]\n", "set[str]", "not a type"),
        (PRELUDE + "class odd(Shape): ...\n", "odd", "capital"),
        (PRELUDE + "x = 1 / 0\n", "x = 1 / 0", "ZeroDivisionError"),
        (PRELUDE + "def f(:\n", "def f(:", "SyntaxError"),
        ("import rew\n", "", "nothing to compile"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_refused(write, source, at, said):
    with pytest.raises(SpecError) as raised:
        check_python_file(write(source))
    (error,) = raised.value.diagnostics
    assert error.span.text == at
    assert said in error.render()


def test_a_missed_case_is_a_warning_on_its_line(write):
    f = runpy.run_path(str(write(function("match t:\n case Empty(): return 0"))))["f"]
    with pytest.warns(rew.SpecWarning, match=r"misses a case: `Node\(_, _, _\)`") as caught:
        f._translated()
    assert caught[0].lineno == 11


def test_a_missed_case_is_a_python_pattern(write):
    head = "def f(t: Shape, s: Suit, b: bool) -> int:"
    cases = "(Node(), _, _) | (_, Suit.SPADE, _) | (_, _, False)"
    source = function(f"match t, s, b:\n case {cases}: return 0", head)
    path = write("import enum\nSuit = enum.Enum('Suit', 'SPADE HEART')\n" + source)
    (warning,) = check_python_file(path).warnings
    assert warning.message == "this `match` misses a case: `(Empty(), Suit.HEART, True)`"


def test_many_ifs_in_a_row_do_not_multiply(write):
    body = "".join(f"if k % {n} == 0:\n    k += 1\n" for n in range(2, 60)) + "return k"
    assert evaluated(check_python_file(write(function(body))).program, "f", "Empty", "2") == "60"


def test_a_file_imports_its_neighbours_and_keeps_standard_output_clean(write, capsys):
    neighbour = write("STEP = 3\nprint('noise')\n", "neighbour_of_a_spec")
    main = "from neighbour_of_a_spec import STEP\n" + function("return k + STEP")
    checked = check_python_file(write(main + "if __name__ == '__main__': 1 / 0\n"), layout="linked")
    assert evaluated(checked.program, "f", "Empty", "1") == "4"
    assert checked.program.variants["Shape"].layout == "linked"
    assert neighbour in checked.sources
    assert capsys.readouterr().out == ""


def test_a_file_cannot_move_the_working_folder(write, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    check_python_file(write("import os\nos.chdir('elsewhere')\n" + function("return 1")))
    assert tmp_path.samefile(".")


def test_a_file_in_a_package_imports_from_it(write, tmp_path):
    (tmp_path / "a_package").mkdir()
    write("from .spec import f\n", "a_package/__init__")
    steps = write("STEP = 3\n", "a_package/steps")
    imports = "from . import steps\nfrom a_package.steps import STEP\n"
    checked = check_python_file(write(imports + function("return STEP * steps.STEP"), "a_package/spec"))
    assert evaluated(checked.program, "f", "Empty", "1") == "9"
    assert steps in checked.sources
    with pytest.raises(SpecError, match=r"broken.py:2:1: error: ZeroDivisionError"):
        check_python_file(write("from . import steps\n1 / 0\n", "a_package/broken"))


def test_isinstance_of_a_type_is_checked_like_any_pattern(write):
    program = check_python_file(write(function("return k if isinstance(t, Shape) else 0"))).program
    assert evaluated(program, "f", "Empty", "4") == "4"
    with pytest.raises(SpecError, match="Shape"):
        check_python_file(write(function("return k if isinstance(k, Shape) else 0")))


def test_local_definitions_with_string_annotations_outlive_their_function():
    def make(step):
        Key = rew.u8

        @rew.function
        def count(tree: "Rose") -> "Key":
            return tree.key + step + count_all(tree.children)

        class Rose(rew.Adt):
            key: "Key"
            children: "Forest"

        class Forest(rew.Adt): ...

        class End(Forest): ...

        class More(Forest):
            first: Rose
            rest: Forest

        @rew.function
        def count_all(forest: Forest) -> "Key":
            return count(forest.first) + count_all(forest.rest) if isinstance(forest, More) else 0

        return count

    term = "Rose(1, More(Rose(2, End), End))"
    assert [evaluated(count._translated().program, "count", term) for count in (make(10), make(130))] == [
        "23",
        "7",
    ]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_a_bare_annotation_may_name_a_later_definition(write):
    later = "class Pair(Shape):\n    both: tuple[int, Later]\nclass Later(rew.Adt):\n    shape: Shape\n"
    program = check_python_file(write(function("return 1", "def f(x: Later) -> int:") + later)).program
    assert evaluated(program, "f", "Later(Pair((1, Later(Empty))))") == "1"
    with pytest.raises(SpecError, match="cannot evaluate the annotation `Never`"):
        check_python_file(write(function("return 1", "def f(x: Never) -> int:")))


def test_functions_of_one_name_stay_apart():
    def adder(n):
        @rew.function
        def add(x: int) -> int:
            return x + n

        return add

    one, ten = adder(1), adder(10)

    @rew.function
    def add(x: int) -> int:
        return ten(one(x))

    assert evaluated(add._translated().program, "add", "100") == "111"


def test_the_source_is_the_one_that_was_run(write):
    path = write(function("return 1"))
    f = runpy.run_path(str(path))["f"]
    path.write_text(function("return 22"))
    linecache.checkcache()
    assert evaluated(f._translated().program, "f", "Empty", "0") == "1"


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell, and gives all the names so far."""
    namespace, numbers = {"__name__": "__main__"}, itertools.count()

    def run(cell):
        name = f"<cell {next(numbers)}>"
        monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(keepends=True), name))
        exec(compile(cell, name, "exec"), namespace)
        return namespace

    return run


def test_a_caller_follows_a_cell_that_is_edited(notebook):
    helper = "@rew.function\ndef g(k: int) -> int: return k * {}\n"
    notebook(function("return g(t.key)"))
    names = notebook(helper.format(1) + "t = rew.Tree(Node(Empty(), 5, Empty()))")
    assert names["f"](names["t"], 0) == 5
    notebook(helper.format(10))
    assert names["f"](names["t"], 0) == 50


def test_classes_that_were_defined_again_are_named_as_the_cause(notebook):
    names = notebook(function("return 1 if isinstance(t, Node) else 0") + "old = Empty()")
    notebook(PRELUDE)
    with pytest.raises(SpecError, match="`Shape` has been defined again"):
        names["f"](names["old"], 0)
    with pytest.raises(TypeError, match="another definition of `Shape`"):
        rew.tree_type(names["Shape"]).new(names["old"])


def test_without_source_types_and_py_func_work_and_the_rest_says_what_to_do():
    namespace = {}
    exec(function("return k"), namespace)
    f, empty = namespace["f"], namespace["Empty"]()
    assert [c.__name__ for c in rew.tree_type(type(empty)).constructors] == ["Empty", "Node"]
    assert f.py_func(empty, 1) == 1
    with pytest.raises(SpecError, match="define it in a file"):
        f(empty, 1)


def test_classes_that_come_back_from_a_worker_stay_whole():
    cloudpickle = pytest.importorskip("cloudpickle")

    class Chain(rew.Adt): ...

    class End(Chain): ...

    class Link(Chain):
        rest: "Chain"

    assert cloudpickle.loads(cloudpickle.dumps(Link(End()))) == Link(End())
    assert rew.tree_type(Chain).constructors == (End, Link)


def test_the_longest_function_is_translated_and_pickled(write):
    body = "\n".join(["k = k + 1"] * (limits.NESTING - 10) + ["return k"])
    program = pickle.loads(pickled(check_python_file(write(function(body))).program))
    assert evaluated(program, "f", "Empty", "10") == str(limits.NESTING)
