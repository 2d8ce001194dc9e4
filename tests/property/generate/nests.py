"""Random imperfect nests whose statements are near those of BLAS, and meet in arrays and variables. Which of
them may be split, reordered and raised is then a question of their dependences."""

from __future__ import annotations

import random

from property.generate.idioms import Function

_COUNTERS = "ijp"


class _Nest:
    def __init__(self, draw: random.Random) -> None:
        self.draw = draw
        self.sizes = draw.choice(["mnk", "mnk", "nnn"])

    def _element(self, arrays: str, outer: str) -> str:
        draw = self.draw
        array, used = (
            draw.choice(arrays),
            draw.sample(outer, min(len(outer), draw.choice([1, 1, 2, 2, 2, 0]))),
        )
        if outer[-1] not in used and draw.random() < 0.7:
            used = draw.sample([outer[-1], *used[:1]], 1 + len(used[:1]))
        terms = [f"{counter} * l{array}" for counter in used[1:]] + used[:1]
        return f"{array}[{' + '.join([*terms, draw.choice(['0'] * 8 + ['1', '-1', 'n'])])}]"

    def _value(self, outer: str) -> str:
        element = self._element("ab" * 6 + "c", outer)
        return self.draw.choice([element] * 16 + ["held", "sum", "alpha"])

    def _statement(self, outer: str, targets: list[str], is_innermost: bool) -> str:
        draw = self.draw
        target = draw.choice([*targets * 3, self._element("cccb", outer), "sum"])
        first, second = self._value(outer), self._value(outer)
        deep = [f"{target} += {first} * {second};"] * 6 + [f"{target} -= alpha * {first};"]
        mirror = target.translate(str.maketrans(outer[:2], outer[1::-1]))
        shallow = [
            f"{mirror} = {draw.choice([target, 'sum'])};",
            f"{target} = 0;",
            f"{target} *= beta;",
            f"{target} = {first};",
            f"{target} = beta * {target} + sum;",
            f"{target} = sum > 0 ? sum : {first};",
            f"if ({draw.choice(['beta', first, target])} > 0) {target} = {draw.choice(['sum', second])};",
            f"held = {draw.choice([first, target])};",
            "sum = 0;",
        ]
        return draw.choice(deep if draw.random() < (0.9 if is_innermost else 0.2) else shallow)

    def loop(self, outer: str, depth: int, targets: list[str]) -> str:
        draw = self.draw
        counter = draw.choice([c for c in _COUNTERS if c not in outer])
        size, inner = self.sizes[_COUNTERS.index(counter)], outer + counter
        ranges = [("0", size)] * 8 + [("1", size)]
        ranges += [bounds for c in outer for bounds in [("0", c), ("0", f"{c} + 1"), (c, size)]]
        low, high = draw.choice(ranges)
        up = f"for ({counter} = {low}; {counter} < {high}; {counter}++)"
        down = f"for ({counter} = {high} - 1; {counter} >= {low}; {counter}--)"
        if not targets or draw.random() < 0.4:
            targets = [*targets, self._element("c", inner)]
        body = [self.loop(inner, depth - 1, targets) for _ in range(draw.choice([1, 1, 1, 2]) * (depth > 1))]
        body += [
            self._statement(inner, targets, depth == 1)
            for _ in range(draw.choice([0, 0, 1, 1, 2]) or not body)
        ]
        draw.shuffle(body)
        return f"{draw.choice([up] * 5 + [down])} {{ {' '.join(body)} }}"


def nest(draw: random.Random, name: str) -> Function:
    live = draw.sample(["i", "10 * j", "100 * p", "sum", "held"], draw.randrange(3))
    text = f"""\
double {name}(int m, int n, int k, double alpha, double beta,
    double *a, int la, double *b, int lb, double *c, int lc) {{
  int i = 1, j = 2, p = 3;
  double sum = 1, held = 2;
  {_Nest(draw).loop("", draw.choice([1, 2, 2, 2, 3, 3]), [])}
  return {" + ".join(["0.0", *live])};
}}
"""
    return Function(name, "double", None, text)
