"""Specs of any size, in shapes that could make a compiler's time or output grow faster than the text."""

from __future__ import annotations

TREE = """type tree = Tip | Fork(tree, int, tree)
key (t : tree) : int = match t { | Tip -> 0 | Fork(_, x, _) -> x }
left (t : tree) : tree = match t { | Tip -> Tip | Fork(l, _, _) -> l }
right (t : tree) : tree = match t { | Tip -> Tip | Fork(_, _, r) -> r }
"""


def repeated(line: str, n: int) -> str:
    return "".join(line.replace("#", str(i + 2)) + "\n" for i in range(n))


def conditional_sums(n: int) -> str:
    lets = repeated("let a = if x % # == 0 then a + 1 else a in", n)
    clauses = f"| Tip -> a | Fork(l, x, r) ->\n{lets}f(r, f(l, a))"
    return f"{TREE}f (t : tree, a : int) : int = match t {{ {clauses} }}"


def conditional_rotations(n: int) -> str:
    turn = "match t { | Fork(Fork(a, x, b), y, c) when x % # == 0 -> Fork(a, x, Fork(b, y, c)) | _ -> t }"
    return f"{TREE}f (t : tree) : tree = rewrite t {{ _ ->\n{repeated(f'let t = {turn} in', n)}t }}"


def conditional_descents(n: int) -> str:
    lets = repeated("let t = if key(t) < # then left(t) else right(t) in", n)
    return f"{TREE}f (t : tree) : int =\n{lets}key(t)"


def or_patterns(n: int) -> str:
    pattern, total = ", ".join(f"A(x{i}) | B(x{i})" for i in range(n)), "+".join(f"x{i}" for i in range(n))
    row = f"type cell = A(int) | B(int) | C\ntype row = Row({'cell, ' * n})\n"
    return f"{row}f (r : row) : int = match r {{ | Row({pattern}) -> {total} | _ -> 0 }}"


def or_patterns_of_trees(n: int) -> str:
    pattern = ", ".join(f"Fork(a{i}, _, Tip) | Fork(Tip, _, a{i})" for i in range(n))
    clauses = f"| Row({pattern}) -> Row({', '.join(f'a{i}' for i in range(n))}) | _ -> r"
    return (
        f"{TREE}@layout(linked) type row = Row({'tree, ' * n})\nf (r : row) : row = rewrite r {{ {clauses} }}"
    )


def state_machine(n: int) -> str:
    return TREE + "".join(
        f"s{i} (t : tree, seen : tree) : tree = match t {{ | Tip -> seen | Fork(l, x, r) -> if x > {i} "
        f"then s{(i + 1) % n}(l, Fork(seen, x, r)) else s{(5 * i + 2) % n}(r, seen) }}\n"
        for i in range(n)
    )


def accessors(n: int) -> str:
    parts = "left(left(t))", "right(left(t))", "left(right(t))", "right(right(t))"
    spine = "".join(f"Fork({parts[i % 4]}, key(right(left(t))), " for i in range(n))
    return f"{TREE}f (t : tree) : tree = rewrite t {{ _ -> {spine}Tip{')' * n} }}"


def many_trees(n: int) -> str:
    names = [f"t{i}" for i in range(n)]
    steps = (", ".join([*names[:i], f"Fork(Tip, k, {names[i]})", *names[i + 1 :]]) for i in range(n))
    clauses = "".join(f"| _ when k % {n + i} == 0 -> f(k - 1, {step})\n" for i, step in enumerate(steps))
    result = "".join(f"Fork({name}, 0, " for name in names) + "Tip" + ")" * n
    parameters = ", ".join(f"{name} : tree" for name in names)
    return f"{TREE}f (k : int, {parameters}) : tree = match k {{\n{clauses}| _ -> {result} }}"


def chained_helper(n: int) -> str:
    step = "step (x : int) : int = " + "let x = 5 * x + 3 in " * 12 + "x\n"
    return f"{step}f (x : int) : int =\n{repeated('let x = step(x) in', n)}x"


# With a size at which each is timed.
SHAPES = {
    conditional_sums: 80,
    conditional_rotations: 80,
    conditional_descents: 80,
    or_patterns: 40,
    or_patterns_of_trees: 20,
    state_machine: 120,
    accessors: 160,
    many_trees: 8,
    chained_helper: 900,
}
