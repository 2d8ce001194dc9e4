"""Which recursions become flat loops, jumps and tasks. Each is also run, against the evaluator."""

import os
import random
import subprocess

import pytest

import rew
from rew.frontend import check_text
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.command import REWC
from support.plans import plan_of
from support.specs import TREE, evaluated


def over(result, empty, node, more="", kind="match"):
    return f"(t : tree{more}) : {result} = {kind} t {{ | Empty -> {empty} | Node(l, x, r) -> {node} }}"


def mapping(node, more=""):
    return over("tree", "Empty", node, more, "rewrite")


MAP, VECTOR, FOLD, TASKS, LOOP, PROBE = "map", "vector", "fold", "tasks", "branchless loop", "probe"
BACK, STOPS, BATCH, K = "loop back", "stops early", "batch", ", k : int"
ANY, ALL, MAX, MIN = (f"{FOLD} {operator}" for operator in ("bit_or", "bit_and", "max", "min"))


def forms(spec, function="f"):
    """What the function's plan has in it."""
    done, procedure = plan_of(spec, function)
    found = {BATCH} if function in done.batches else set()
    for item in traverse.items(procedure.body):
        match item:
            case plan.Sweep(_, cases, reductions):
                found |= (
                    {FOLD, f"{FOLD} {', '.join(r.operator for r in reductions)}"} if reductions else {MAP}
                )
                found |= {VECTOR} if all(case.dense for case in cases) else set()
            case plan.LinearRecursion(settled=settled):
                found |= {BACK} if settled == plan.FALSE else {BACK, STOPS}
            case plan.TailCall(call) if any(isinstance(argument, plan.Child) for argument in call.arguments):
                found.add(LOOP)
            case plan.Fork():
                found.add(TASKS)
            case plan.Probe():
                found.add(PROBE)
    return found


def leaf(empty, alone, node, result="int", more=""):
    return over(result, f"{empty} | Node(Empty, x, Empty) -> {alone}", node, more)


LEAST, BOTH = "-99", "let (a, b) = (f(l), f(r)) in"

# A definition, which calls itself by the name f, and what it must and must not become.
RECURSIONS = [
    (mapping("Node(f(l), x + 1, f(r))"), [MAP, VECTOR], []),
    (mapping("let b = f(r) in let a = f(l) in node(a, 2 * x, b)"), [MAP, VECTOR], []),
    (mapping("if x > k then Node(f(l, k), k, f(r, k)) else Node(f(l, k), x, f(r, k))", K), [MAP, VECTOR], []),
    (mapping("if l == Empty then Node(f(l), 0, f(r)) else Node(f(l), x, f(r))"), [MAP], []),
    (mapping("match l { Empty -> Node(Empty, -x, f(r)) | _ -> Node(f(l), x, f(r)) }"), [MAP], []),
    (mapping("Node(f(l), 840 / x, f(r))"), [MAP], [VECTOR]),
    (mapping("Node(f(l), if x < -5 then fail else 840 / x, f(r))"), [], [MAP]),
    (mapping("Node(f(l), x + 1, r)"), [], [MAP]),
    (mapping("Node(f(f(l)), x + 1, f(r))"), [], [MAP]),
    (mapping("Node(f(l), x + key(r), f(r))"), [TASKS], [MAP]),
    (mapping("Node(f(l, k + 1), x + k, f(r, k + 1))", K), [TASKS], [MAP]),
    (mapping("Node(f(r), x, f(l))"), [TASKS], [MAP]),
    (over("tree", "Node(Empty, 0, Empty)", "Node(f(l), x, f(r))", "", "rewrite"), [TASKS], [MAP]),
    (over("int", "0", "f(l) + x + f(r)"), [f"{FOLD} add", VECTOR], []),
    (over("int", "0", "let s = f(r) in plus(x * x, plus(s, f(l))) - 1"), [f"{FOLD} add"], []),
    (over("int", "1", "f(l) + f(r)"), [f"{FOLD} add"], []),
    (over("int", "k", "min(x, min(f(l, k), f(r, k)))", K), [f"{FOLD} min"], []),
    (over("i8", "1", "f(l) * i8(2 * x + 1) * f(r)"), [f"{FOLD} mul"], []),
    (over("int", "-1", "bit_and(bit_and(f(l), f(r)), bit_or(x, 6))"), [f"{FOLD} bit_and"], []),
    (over("int", "0", "if x > k then 1 + f(l, k) + f(r, k) else f(l, k) + f(r, k)", K), [FOLD], []),
    (over("int", "k", "f(r, f(l, k + x))", K), [f"{FOLD} add"], []),
    (over("int", "max(k, 2)", "f(r, max(x, f(l, k)))", K), [f"{FOLD} max"], []),
    (over("int", "k", "f(r, 2 * f(l, k) + x)", K), [], [FOLD, TASKS]),
    (over("int", "k", "f(l, k + x) + f(r, k)", K), [TASKS], [FOLD]),
    (over("(int, int)", "(0, 0)", "let ((a, b), (c, d)) = (f(l), f(r)) in (a + c + 1, max(max(b, d), x))"),
     [f"{FOLD} add, max"], []),
    (over("(int, int)", "(0, 1)", "let ((a, b), (c, d)) = (f(l), f(r)) in (b + c + x, a + d)"), [], [FOLD]),
    (over("int", "0", "1 + max(f(l), f(r))"), [TASKS], [FOLD]),
    (over("int", "0", "f(l) + x - f(r)"), [TASKS], [FOLD]),
    (over("int", "0", "let s = f(l) in s + s + x + f(r)"), [], [FOLD]),
    (over("float", "0.1", "f(l) + float(x) + f(r)"), [TASKS], [FOLD]),
    (over("float", "inf", "min(f(l), min(1 / float(x), f(r)))"), [f"{FOLD} min"], [VECTOR]),
    (over("f32", "nan", "max(f(l), max(f(r), if x < 20 then 0 * f32(x) else nan))"), [f"{FOLD} max"], []),
    (over("float", "k", "f(r, min(sqrt(float(x)), f(l, k)))", ", k : float"), [f"{FOLD} min"], []),
    (over("bool", "false", "x == k || f(l, k) || f(r, k)", K), [ANY, VECTOR], []),
    (over("bool", "true", "f(l) && x > -7 && f(r)"), [ALL, VECTOR], []),
    (over("bool", "k < 0", "if f(r, k) then true else if !f(l, k) then x == 7 else true", K), [ANY], []),
    (over("bool", "true", "match (f(l), x < 55 && f(r)) { (true, true) -> true | _ -> false }"), [ALL], []),
    (over("bool", "true", "(l == Empty || (key(l) < x + 45 && f(l))) && f(r)"), [ALL], []),
    (over("bool", "false", "x > 50 || (x > 0 && f(l)) || f(r)"), [], [FOLD]),
    (over("bool", "false", "(x > 30 || f(l)) && (x > 9 || f(r))"), [], [FOLD]),
    (over("bool", "false", "x > 50 || f(l) != f(r)"), [], [FOLD]),
    (over("bool", "false", "x > 50 || !f(l) || f(r)"), [], [FOLD]),
    (over("bool", "false", "x > 30 || f(l) || 60 / x > 9 || f(r)"), [], [FOLD]),
    (over("bool", "true", "x > k && f(l, x - 40) && f(r, k)", K), [], [FOLD]),
    (over("bool", "false", "x == k || (if k < x then f(l, k) else f(r, k))", K), [LOOP, BATCH], []),
    (over("int", "k", "if x < 0 then f(l, k + 1) else if x > 0 then f(r, k - x) else k", K), [LOOP], []),
    (over("int", "1", "if x < k then 2 * f(l, k + x) + k else x - f(r, k)", K), [BACK, LOOP], []),
    (over("int", "0", "if x < 9 then f(l, k) else if x < 30 then x + 2 * f(r, k) else k / f(l, 1)", K),
     [BACK], []),
    (over("(tree, bool)", "(Node(Empty, k, Empty), true)",
          "if x % 2 == 0 then let (a, c) = f(l, k) in "
          "if c then (Node(r, x, a), x > 9) else (Node(a, x, r), false) else let (b, c) = f(r, k) in "
          "if !c then (Node(l, x, b), c) else (Node(l, -x, b), x < 40)", K, "rewrite"),
     [BACK, STOPS], []),
    (over("(int, int)", "(1, 2)", "let (a, b) = f(l) in (b + x, a)"), [BACK], [STOPS]),
    (over("int", "0", "let d = if k < x then f(l, k) else f(r, k) in 3 * d + x", K), [BACK, LOOP], []),
    (over("int", "0", "x - (if k < x then 2 * f(l, k) else if x > 40 then x * f(r, k) else 7)", K),
     [BACK], []),
    (over("(int, bool)", "(k, k > 0)",
          "let (n, c) = if k < x then f(l, k) else f(r, k) in if c then (n + x, n < 30) else (n, false)", K),
     [BACK, LOOP, STOPS], []),
    (leaf("0", "x", "f(l) + x + f(r)"), [f"{FOLD} add", VECTOR], [PROBE]),
    (leaf("5", "2 * x", "f(l) + f(r)"), [f"{FOLD} add", VECTOR], []),
    (leaf("k", "k + x", "f(r, f(l, k + x))", more=K), [f"{FOLD} add"], []),
    (leaf("k", "x", "f(r, f(l, k + x))", more=K), [], [FOLD]),
    (leaf("false", "x == k", "f(l, k) || f(r, k)", "bool", K), [ANY, PROBE], []),
    (over("int", "0 | Node(Empty, x, r) -> x + f(r) | Node(l, x, Empty) -> f(l) - x", "f(l) + f(r)"),
     [FOLD], []),
    (over("int", "0 | Node(Empty, x, r) -> x", "f(l) + x + f(r)"), [], [FOLD]),
    (over("int", "0 | Node(Node(_, _, _) as l, x, r) -> f(l) + x + f(r)", "f(r) + 1"), [FOLD], []),
    (over("int", "0", "if l == Empty && r == Empty then x else f(l) + f(r)"), [FOLD, VECTOR], []),
    (over("int", "0", "if l == Empty || r == Empty then x else f(l) + f(r)"), [], [FOLD]),
    (over("int", "0", "x + (if l != Empty then f(l) else 3) + (match r { Empty -> 1 | _ -> f(r) })"),
     [FOLD], []),
    (over("tree", "Empty | Node(Empty, x, Empty) -> Node(Empty, 0, Empty)",
          "Node(f(l), x + 1, f(r))", "", "rewrite"),
     [MAP, VECTOR], []),
    (mapping("let a = if l == Empty then l else f(l) in Node(a, x + 1, f(r))"), [MAP], []),
    (over("int", LEAST, "larger(larger(f(l), x), f(r))"), [MAX, VECTOR], []),
    (over("int", LEAST, f"{BOTH} let m = if a < b then b else a in if x >= m then x else m"),
     [MAX, VECTOR], []),
    (over("int", "99", f"{BOTH} if a < b then (if a < x then a else x) else if b < x then b else x"),
     [MIN], []),
    (over("int", LEAST, f"{BOTH} if a >= b && a >= x then a else if b > x then b else x"), [MAX], []),
    (over("int", LEAST, f"{BOTH} if a > b && a > x then a else if b > a && b > x then b else x"), [], [FOLD]),
    (over("int", LEAST, f"{BOTH} if a > b then a else if b > x then b else x"), [], [FOLD]),
    (over("int", LEAST, f"{BOTH} if a > b then a + 1 else b + 1"), [], [FOLD]),
    (over("int", LEAST, f"{BOTH} if a > b then min(a, x) else min(b, x)"), [], [FOLD]),
    (over("int", f"{LEAST} | Node(l, x, r) when f(l) >= x && f(l) >= f(r) -> f(l) "
          "| Node(_, x, r) when f(r) > x -> f(r)",
          "x"), [MAX], []),
    (leaf(LEAST, "x", "if f(l) > f(r) then larger(f(l), 2 * x) else larger(f(r), 2 * x)"), [MAX], []),
    (over("int", "k", "f(r, f(l, if x > k then x else k))", K), [MAX, VECTOR], []),
    (over("int", "k", "if x < k then f(r, f(l, x)) else f(l, f(r, k))", K), [MIN], []),
    (over("(int, int)", "(0, 0)", "let ((a, b), (c, d)) = (f(l), f(r)) in "
          "if b > d then (a + c + 1, larger(b, x)) else (a + c + 1, larger(x, d))"),
     [f"{FOLD} add, max"], []),
    (over("float", "nan", "let (a, b) = (f(l), f(r)) in if a > b then a else min(b, float(x))"), [], [FOLD]),
    (over("int", "0", "let m = if f(l) > f(r) then f(l) else f(r) in if m > x then m else x"), [MAX], []),
    (leaf("fail", "x | Node(Empty, x, r) -> larger(x, f(r)) | Node(l, x, Empty) -> larger(f(l), x)",
          "larger(larger(f(l), x), f(r))"), [MAX], []),
    (leaf("fail", "x", "f(l) + f(r)"), [FOLD], []),
    (over("tree", "fail | Node(Empty, x, _) -> t", "Node(f(l), x + 1, f(r))", "", "rewrite"), [], [MAP]),
    ("(t : tree) : int = if t == Empty then 2 else match t { Node(l, x, r) -> f(l) + x + f(r) | _ -> 0 }",
     [FOLD, VECTOR], []),
    (over("int", "0", "f(l) + 840 / x + f(r)"), [FOLD, PROBE], []),
    (mapping("Node(f(l), x + seed, f(r))"), [MAP, VECTOR], []),
    (mapping("Node(f(l), x + counted, f(r))"), [MAP, VECTOR], []),
    (mapping("Node(f(l), x + broken, f(r))"), [MAP, VECTOR], []),
    (mapping("Node(f(l), if x > 55 then seed else x, f(r))"), [MAP], [VECTOR]),
    (mapping("Node(f(l), if x > 55 then broken else x, f(r))"), [], [VECTOR]),
    (over("int", "seed", "min(f(l), min(x, f(r)))"), [MIN, VECTOR], []),
    (over("bool", "false", "x == seed || f(l) || f(r)"), [ANY, VECTOR], []),
]  # fmt: skip

HELPERS = """
node (l : tree, x : int, r : tree) : tree = Node(l, x, r)
larger (a : int, b : int) : int = if a > b then a else b
churn (n : int, a : int) : int = if n == 0 then a else churn(n - 1, (a * 31 + n) % 53)
spine (n : int) : tree = if n == 0 then Empty else Node(Empty, n, spine(n - 1))
length (t : tree) : int = match t { | Empty -> 0 | Node(_, _, r) -> 1 + length(r) }
seed : int = churn(20, 1)
counted : int = length(spine(3))
broken : int = 1 / (seed - churn(20, 1))
plus (a : int, b : int) : int = a + b
key (t : tree) : int = match t { | Empty -> 0 | Node(_, x, _) -> x }
"""
SPEC = (
    TREE
    + HELPERS
    + "\n".join(f"f_{n} {text.replace('f(', f'f_{n}(')}" for n, (text, _, _) in enumerate(RECURSIONS))
)


@pytest.mark.parametrize(("text", "becomes", "does_not"), RECURSIONS, ids=range(len(RECURSIONS)))
def test_what_a_recursion_becomes(text, becomes, does_not):
    found = forms(f"{TREE}{HELPERS}f {text}")
    assert found.issuperset(becomes) and found.isdisjoint(does_not), found


def random_tree(generator, depth):
    if depth == 0 or generator.random() < 0.15:
        return "Empty"
    left, right = (random_tree(generator, depth - 1) for _ in range(2))
    return f"Node({left}, {generator.randint(-9, 60)}, {right})"


@pytest.mark.parametrize("layout", ["bfs", "linked"])
@pytest.mark.slow
def test_they_all_agree_with_the_evaluator(layout, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O1 -DREW_TINY")
    module, program, generator = rew.compile(SPEC, layout=layout), check_text(SPEC).program, random.Random(3)
    for text in ["Empty", *(random_tree(generator, 5) for _ in range(12))]:
        for name in (f"f_{n}" for n in range(len(RECURSIONS))):
            function, tree = program.functions[name], module.tree.parse(text)
            more = [3] * (len(function.parameters) - 1)
            try:
                result = getattr(module, name)(tree, *more)
                printed = str(result).lower()
                if function.target:
                    printed = str(tree) if result is None else f"({tree}, {printed})"
            except rew.Error as fault:
                printed = f"fails {fault.name}"
            assert printed == evaluated(program, name, text, *more), (name, text)


@pytest.mark.parametrize("layout", ["bfs", "linked"])
def test_a_batch_interleaves_a_search_whose_result_is_then_looked_at(layout):
    spec = f"""{TREE}{HELPERS}
    find (t : tree, k : int) : tree = match t {{
      | Empty -> t
      | Node(l, x, r) -> if k < x then find(l, k) else if k > x then find(r, k) else t
    }}
    f (t : tree, k : int) : int = let half = k / 2 in key(find(t, half)) + 100 / half
    """
    assert BATCH in forms(spec)
    module = rew.compile(spec, layout=layout)
    tree = module.tree.parse("Node(Node(Empty, 2, Empty), 5, Node(Empty, 8, Empty))")
    halves = [k // 2 for k in range(2, 400)]
    assert list(module.f.many(tree, range(2, 400))) == [h * (h in (2, 5, 8)) + 100 // h for h in halves]


def test_mutually_recursive_types_are_swept_together():
    spec = """
    type rose = Rose(int, forest)
    type forest = None | More(rose, forest)
    f (r : rose) : int = match r { Rose(x, kids) -> x + g(kids) }
    g (s : forest) : int = match s { | None -> 0 | More(r, rest) -> f(r) + g(rest) }
    """
    assert FOLD in forms(spec) and FOLD in forms(spec, "g")


@pytest.mark.parametrize("purity", ["pure", ""])
def test_only_a_pure_extern_runs_in_parallel(purity):
    spec = f"{TREE}extern {purity} g : int -> int\nf {mapping('Node(f(l), g(x), f(r))')}\n"
    spec += f"h {mapping('Node(h(r), g(x), h(l))')}"
    assert (MAP in forms(spec), TASKS in forms(spec, "h")) == (bool(purity), bool(purity))
    assert VECTOR not in forms(spec)
    done, procedure = plan_of(spec)
    assert done.effects.summaries[procedure.version].external == (not purity)


def test_a_task_that_never_ends_is_abandoned_once_an_earlier_one_has_failed(tmp_path):
    spec = f"{TREE}spin (n : int) : int = if n == 1 then 0 else spin(n - 2)\n"
    spec += f"f {over('int', '0', '2 * f(l) + f(r) + spin(20000001 / x)')}"
    assert TASKS in forms(spec)
    (tmp_path / "spin.rew").write_text(spec)
    fails_late, never_ends = "Node(Node(Empty, 1, Empty), 0, Empty)", "Node(Empty, 2, Empty)"
    command = [*REWC, "run", tmp_path / "spin.rew", "f", f"Node({fails_late}, 1, {never_ends})"]
    variables = os.environ | {"CFLAGS": "-O0 -DREW_TINY", "OMP_NUM_THREADS": "2"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert "divide-by-zero" in done.stderr
