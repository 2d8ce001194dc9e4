"""Random rule sets of any size, like a peephole optimiser's, as specs that terms_timing.c can time.

Every pattern has three constructors, so the rules overlap but none hides another. Every result has fewer and
uses no variable twice, so the rules end.
"""

from __future__ import annotations

import random

OPERATORS = [f"Op{number}" for number in range(16)]
LITERALS = 8


def _pattern(draw: random.Random, constructors: int, variables: list[str]) -> str:
    if not constructors:
        variables.append(f"x{len(variables)}")
        return variables[-1]
    if constructors == 1 and draw.random() < 0.25:
        return f"Num({draw.randrange(LITERALS)})"
    left = draw.randrange(constructors)
    first, second = (_pattern(draw, count, variables) for count in (left, constructors - 1 - left))
    return f"{draw.choice(OPERATORS)}({first}, {second})"


def _result(draw: random.Random, variables: list[str]) -> str:
    terms = draw.sample(variables, min(3, len(variables))) or [f"Num({draw.randrange(LITERALS)})"]
    while len(terms) > 1:
        at = draw.randrange(len(terms) - 1)
        terms[at : at + 2] = [f"{draw.choice(OPERATORS)}({terms[at]}, {terms[at + 1]})"]
    return terms[0]


def rule_set(count: int) -> str:
    draw = random.Random(1)
    rules: dict[str, str] = {}
    while len(rules) < count:
        variables: list[str] = []
        rules.setdefault(_pattern(draw, 3, variables), _result(draw, variables))
    numbered = list(enumerate(OPERATORS))
    lines = [
        "use scramble",
        "@layout(linked)",
        f"type expr = Num of int | Var of int | {' | '.join(f'{name}(expr, expr)' for name in OPERATORS)}",
        "simplify (e : expr) : expr = normalize e {",
        *(f"  | {pattern} -> {result}" for pattern, result in rules.items()),
        "}",
        "random_term (at : int, size : int) : expr =",
        "  let h = scramble(at) in",
        f"  if size < 3 then (if h % 2 == 0 then Num(h / 2 % {LITERALS}) else Var(h / 2)) else",
        f"  let left = 1 + 2 * (h / {len(OPERATORS)} % ((size - 1) / 2)) in",
        "  let a = random_term(at + 1, left) in",
        "  let b = random_term(at + 1 + left, size - 1 - left) in",
        f"  match h % {len(OPERATORS)} {{",
        *(f"    | {number} -> {name}(a, b)" for number, name in numbered),
        "    | _ -> fail",
        "  }",
        "digest (e : expr) : int = scramble(match e {",
        "  | Num(n) -> 64 * n + 62",
        "  | Var(x) -> 64 * x + 63",
        *(f"  | {name}(a, b) -> 64 * digest(a) + 192 * digest(b) + {number}" for number, name in numbered),
        "})",
        "answer (size : int) : int = digest(simplify(random_term(0, size))) % 999999937",
    ]
    return "\n".join(lines) + "\n"
