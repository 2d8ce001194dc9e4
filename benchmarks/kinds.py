"""Specs of any size, for each kind of program that the language has."""

from __future__ import annotations

from shapes import TREE, repeated


def tree_functions(n: int) -> str:
    insert = (
        "insert# (t : tree, k : int) : tree = rewrite t { | Tip -> Fork(Tip, k + #, Tip) "
        "| Fork(l, x, r) when k < x -> Fork(insert#(l, k), x, r) "
        "| Fork(l, x, r) -> Fork(l, x, insert#(r, k)) }"
    )
    return TREE + repeated(insert, n)


def array_functions(n: int) -> str:
    kept = "kept# (xs : [int]) : [int] = sort_by([x * # for x in xs if x > #], \\x -> -x)"
    return repeated(f"{kept} sum# (xs : [int]) : int = for x in kept#(xs) with s = 0 {{ s + x }}", n)


def array_literal(n: int) -> str:
    return f"table : [int] = [{repeated('#,', n)}] f (i : int) : int = table[i]"


def computed_array(n: int) -> str:
    return f"f (x : int) : [int] = [{repeated('x * #,', n)}]"


def array_updates(n: int) -> str:
    return f"f (xs : [int]) : [int] = {repeated('let xs = set(xs, #, xs[# - 1] + 1) in', n)} xs"


def string_clauses(n: int) -> str:
    clauses = repeated('| "word#" -> "other#"', n)
    return f"f (s : str) : str = match s {{ {clauses} | _ -> s }}"


def successive_loops(n: int) -> str:
    return (
        f"f (xs : [int], s : int) : int = {repeated('let s = for x in xs with s = s { s + x % # } in', n)} s"
    )


def nested_loops(n: int) -> str:
    loops = repeated("for i# in 0 .. len(xs) with xs = xs {", n)
    return f"f (xs : [int]) : [int] = {loops} set(xs, i2, 1) {'}' * n}"


def nested_comprehensions(n: int) -> str:
    return f"f (xs : [int]) : [int] = {'[x + 1 for x in ' * n} xs {']' * n}"


def generic_instances(n: int) -> str:
    use = "type t# = C#(int) f# (xs : list<t#>) : list<t#> = reverse(xs)"
    return "use list\n" + repeated(use, n)


def generic_calls(n: int) -> str:
    chain = "".join(f"g{i + 1}<a> (x : a, f : a -> a) : a = g{i}(f(x), f)\n" for i in range(n))
    return f"g0<a> (x : a, f : a -> a) : a = x\n{chain}f (x : int) : int = g{n}(x, \\y -> y * x + 1)"


def lambdas(n: int) -> str:
    use = "f# (xs : list<int>, k : int) : list<int> = map(xs, \\x -> x * k + #)"
    return "use list\n" + repeated(use, n)


def nested_lambdas(n: int) -> str:
    calls = repeated("apply(x + #, \\x ->", n)
    return f"apply<a> (x : a, f : a -> a) : a = f(x)\nf (x : int, k : int) : int = {calls} x * k {')' * n}"


def named_modules(n: int) -> str:
    return repeated("use ordered_map as map# with key = int, value = [u8; #]", n)


def node_equations(n: int) -> str:
    equations = "".join(f"s{i + 1} = s{i} + (0 fby s{i + 1});\n" for i in range(n))
    return f"node f (s0 : int) returns (s{n} : int) {{ {equations} }}"


def node_instances(n: int) -> str:
    equations = "".join(f"s{i + 1} = restart sum(s{i}) every s{i} > {i};\n" for i in range(n))
    total = "node sum (x : int) returns (s : int) { s = x + (0 fby s); }"
    return f"{total}\nnode f (s0 : int) returns (s{n} : int) {{ {equations} }}"


def many_nodes(n: int) -> str:
    equations = 'c = periodic("(01)"); s = merge c { true -> x when c | false -> (# fby s) when !c };'
    return repeated(f"node f# (x : int) returns (s : int) {{ {equations} }}", n)


def network_tasks(n: int) -> str:
    streams = "".join(f"stream s{i} : int;\n" for i in range(n))
    tasks = "".join(f"task s{i + 1} = take(s{i}) + {i};\n" for i in range(n))
    return (
        f"network f (n : int) returns (s{n} : int) {{ {streams} for i in 0 .. n {{ task s0 = i; {tasks} }} }}"
    )


def many_networks(n: int) -> str:
    loop = "for i in 0 .. n { task s = i; task out = take(s) + #; }"
    return repeated(f"network f# (n : int) returns (out : int) {{ stream s : int; {loop} }}", n)


# With the size that each usually has.
KINDS = {
    tree_functions: 20,
    array_functions: 10,
    array_literal: 1_000,
    computed_array: 100,
    array_updates: 30,
    string_clauses: 50,
    successive_loops: 20,
    nested_loops: 3,
    nested_comprehensions: 5,
    generic_instances: 20,
    generic_calls: 20,
    lambdas: 20,
    nested_lambdas: 10,
    named_modules: 2,
    node_equations: 40,
    node_instances: 20,
    many_nodes: 10,
    network_tasks: 30,
    many_networks: 10,
}
