"""Up to each limit a spec works, and past it comes a refusal that names the limit."""

import sys

import pytest

from rew.frontend import check_text
from rew.lang import limits
from rew.lang.errors import SpecError
from support.plans import both_agree
from support.specs import errors_of, result_of

LIST = "type l = N | C(l) "


def listed(template, count, separator=", "):
    return separator.join(template.format(i=i, next=i + 1) for i in range(count))


def node(name, equations):
    return f"node {name} (x : bool) returns (y : bool) {{ {equations} }}\n"


def network(statements):
    return f"network f () returns (y : int) {{ {statements} }}"


SHAPES = {
    "parentheses": (limits.NESTING, lambda n: f"f : int = {'(' * n}1{')' * n}"),
    "sum": (limits.NESTING, lambda n: f"f : int = 1{' + 1' * n}"),
    "lets": (limits.NESTING, lambda n: f"f : int = {'let x = 1 in ' * n}x"),
    "pattern": (
        limits.NESTING - 1,
        lambda n: f"{LIST} f (x : l) : int = match x {{ {'C(' * n}N{')' * n} -> 1 }}",
    ),
    "name": (limits.TOKEN_LENGTH, lambda n: f"{'x' * n} : int = 1"),
    "types": (limits.TYPES - 1, lambda n: f"{listed('type t{i} = t{next}', n, ' ')} type t{n} = int"),
    "constructors": (limits.CONSTRUCTORS, lambda n: f"type t = E(t) | {listed('C{i}', n - 1, '|')}"),
    "arity": (limits.ARITY, lambda n: f"type t = E | N({listed('t', n)})"),
    "scalars": (limits.SCALARS, lambda n: f"type t = E | N(t, {listed('int', n)})"),
    "doubled alias": (10, lambda n: f"{listed('type t{i} = (t{next}, t{next})', n, ' ')} type t{n} = int"),
    "doubled variant": (
        9,
        lambda n: f"{listed('type t{i} = C{i}(t{next}, t{next})', n, ' ')} type t{n} = int",
    ),
    "doubled tuple": (10, lambda n: f"f : int = let x = 1 in {'let x = (x, x) in ' * n} 0"),
    "array bytes": (limits.PLAIN_BYTES, lambda n: f"f (x : [u8; {n}]) : int = 0"),
    "bounded array": (1024, lambda n: f"type t = E | N([float; ..{n}], t)"),
    "constructor bytes": (limits.PLAIN_BYTES - 8000, lambda n: f"type t = N([[u8; 80]; 100], [u8; {n}])"),
    "array of trees": (limits.ARITY // 4, lambda n: f"type t = E | N([([t; 3], str); ..{n}])"),
    "arrays of trees": (limits.ARITY - 201, lambda n: f"type t = E | N([t; 200], str, [t; {n}])"),
    "nested array types": (limits.ARRAY_NESTING, lambda n: f"f (x : {'[' * n}int{']' * n}) : int = 0"),
    "nested arrays": (limits.ARRAY_NESTING, lambda n: f"f : int = let x = 1 in {'let x = [x] in ' * n} 0"),
    "string": (limits.CLAUSE_SIZE - 1, lambda n: f'f : str = "{"x" * n}"'),
    "parameters": (limits.PARAMETERS, lambda n: f"f ({listed('x{i} : int', n)}) : int = 0"),
    "nested loops": (
        limits.NESTING,
        lambda n: f"f (s : int) : int = {'for _ in 0 .. 9 with s = s {' * n}s{'}' * n}",
    ),
    "type arguments": (
        limits.TYPE_DEPTH,
        lambda n: f"type b<a> = B(a) f (x : {'b<' * n}int{'>' * n}) : int = 0",
    ),
    "equations": (limits.EQUATIONS, lambda n: node("f", listed("y{next} = x;", n - 1, " ") + "y = x;")),
    "instances of nodes": (
        limits.NODE_DEPTH,
        lambda n: node("f0", "y = x;") + "".join(node(f"f{i + 1}", f"y = f{i}(x);") for i in range(n)),
    ),
    "clocks": (
        limits.NODE_DEPTH,
        lambda n: node("f", "y = x; c0 = x;" + listed("c{next} = c{i} when c{i};", n, "")),
    ),
    "periodic": (limits.PERIODIC_BITS, lambda n: node("f", f'y = periodic("({"1" * n})");')),
    "streams": (limits.STREAMS, lambda n: network(f"stream {listed('s{i} : int', n - 1)};")),
    "tasks": (limits.TASKS, lambda n: network("task y = 1;" * n)),
    "reads": (limits.ACCESSES, lambda n: network(f"task y = len([{'peek(y),' * (n - 1)}]);")),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_limit(shape):
    most, spec = SHAPES[shape]
    check_text(spec(most))
    assert "limit" in errors_of(spec(most + 1))[0].message


def test_far_past_the_limits():
    assert "limit" in errors_of(f"f : int = {'-' * 70_000}x")[0].message
    assert "limit" in errors_of(SHAPES["doubled tuple"][1](200))[0].message
    assert (
        "limit"
        in errors_of(f"f : int = match 0 {{ {listed('{i}', limits.CLAUSE_SIZE, '|')} -> 1 }}")[0].message
    )


def test_nested_loops_of_one_round_are_written_out_once():
    spec = f"f (s : int) : int = {'for i in 2 .. 3 with s = s { i + ' * 40}s{'}' * 40}"
    both_agree(spec, "f", [["1"]], "bfs")


def test_the_deepest_pattern_is_evaluated_and_the_recursion_limit_is_put_back():
    most, spec = SHAPES["pattern"]
    before = sys.getrecursionlimit()
    assert result_of(spec(most), f"{'C(' * most}N{')' * most}") == "1"
    assert sys.getrecursionlimit() == before


def test_brackets_far_past_the_limit_are_refused_before_the_rest_is_parsed():
    with pytest.raises(SpecError, match="nesting is deeper"):
        check_text(f"f : int = {'(' * 3 * limits.NESTING} never closed")


CHAINS = {
    "calls": lambda n: f"{listed('f{i} (x : int) : int = f{next}(x) + 1', n, ' ')} f{n} (x : int) : int = x",
    "constants": lambda n: f"{listed('f{i} () : int = 1 + f{next}', n, ' ')} f{n} : int = 0",
}


@pytest.mark.parametrize(("chain", "call"), [("calls", "f0(0)"), ("constants", "f0")])
def test_a_chain_of_definitions_is_longer_than_the_stack(chain, call, monkeypatch):
    monkeypatch.setattr(limits, "_FRAMES", 0)
    length = 3 * sys.getrecursionlimit()
    assert result_of(f"{CHAINS[chain](length)} f : int = {call}") == str(length)


def test_the_deepest_tuple_is_taken_apart():
    n = limits.NESTING - 4
    assert (
        result_of(f"f : int = let x = {'(0, ' * n}7{')' * n} in let {'(_, ' * n}y{')' * n} = x in y") == "7"
    )


def test_aliases_that_stack_up_deep_types_are_refused():
    aliases = listed(f"type t{{i}} = {'[' * 100}t{{next}}{']' * 100}", 250, " ")
    assert any("limit" in error.message for error in errors_of(f"{aliases} type t250 = int"))
