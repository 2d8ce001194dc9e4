"""What `explain` and `check` show is in the user's own files and names."""

import json
import re

import pytest

from rew.cli import main
from rew.compiler import check_costs
from rew.explain import explain
from rew.frontend import check_text
from rew.lang.errors import SpecError
from support.specs import TREE

# The caller only takes the result of `both` apart, so it calls a worker.
WRAPPED = f"""{TREE}
type split = Split(tree, int, tree) | Nothing

cut (t : tree, k : int) : split = match t {{
  | Empty -> Nothing
  | Node(l, x, r) when k < x -> cut(l, k)
  | Node(l, x, r) -> Split(l, x, r)
}}

swap (t : tree, k : int) : tree = rewrite t {{
  | _ -> match cut(t, k) {{ | Nothing -> Empty | Split(a, y, b) -> Node(b, y, a) }}
}}
"""


def test_a_line_of_a_used_module_comes_with_its_file(tmp_path, capsys):
    (tmp_path / "shapes.rew").write_text(
        f"{TREE.strip()}\n\nleft (t : tree) : tree = match t {{ Node(l, _, _) -> l }}"
    )
    (tmp_path / "top.rew").write_text("use shapes\nf (t : tree) : tree = rewrite t { | _ -> left(t) }\n")
    assert main(["explain", str(tmp_path / "top.rew"), "f"]) == 0
    assert re.findall(r"line \d.*?:", capsys.readouterr().out) == ["line 2:", "line 3 of shapes.rew:"]


def test_a_generic_function_is_explained_through_its_caller(tmp_path, capsys):
    (spec := tmp_path / "top.rew").write_text("use list f (xs : list<int>) : int = length(xs)")
    assert main(["explain", str(spec), "length<int>"]) == 2
    assert "explain a definition that calls it" in capsys.readouterr().err


def test_a_line_of_a_python_spec_needs_no_file(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "match x:\n        case 0:\n            return 1\n        case _:\n            return x"
    (tmp_path / "sums.py").write_text(f"import rew\n@rew.function\ndef f(x: int) -> int:\n    {body}\n")
    assert main(["explain", "./sums.py"]) == 0
    assert re.findall(r"line \d.*?:", capsys.readouterr().out) == ["line 5:", "line 7:"]


def test_a_worker_has_the_name_of_its_definition():
    swap, cut = json.loads(explain(check_text(WRAPPED).program, "swap", "json"))["functions"]
    assert (cut["name"], cut["version"].partition(":")[0], cut["public"]) == ("cut", "cut", False)
    assert "as its fields" in cut["compiled"][-1]
    assert re.fullmatch(r"cut [a-z]+ .*", swap["clauses"][0]["calls"][0])


def test_nothing_that_is_shown_names_a_worker():
    program = check_text(WRAPPED).program
    assert "worker" not in explain(program, None, "text") + explain(program, None, "svg")
    spec = f"""{WRAPPED}
    size (t : tree) : int = match t {{ | Empty -> 0 | Node(l, _, r) -> size(l) + 1 + size(r) }}
    both (t : tree, k : int) : split = if k == 0 then Split(Node(t, 0, t), 0, t) else both(t, k - 1)
    @inplace
    below (t : tree, k : int) : int = match both(t, k) {{ | Nothing -> 0 | Split(a, _, _) -> size(a) }}
    """
    with pytest.raises(SpecError, match="scratch for the result of `both`:"):
        check_costs(check_text(spec).program)
