"""A random function of loops and lists is refused, or means in translation what it means to Python."""

import random
import re
import runpy

from rew.lang.errors import SpecError
from support.specs import evaluated

# In these, `n` stands for any variable with an integer, `v` for any with a list, `g` for any with lists,
# `u` for any with a NumPy vector and `m` for any with a matrix.
SIMPLE = """\
n = (n * 3 + n) % 7 - 2
n, n = len(v), sum(v) % 5
n = v[n % 2 - 1] + len(g[0])
v = [n, n]
v = list(v)
v = v[:2] + v[-1:]
v = v
v = v if n > 0 else v
v = same(v)
v = g[-1]
v = list(g[0])
v, v = v, v
v = v = [n]
v.append(n)
v += v[:1]
v[0] = n
v[-1] += n
v[0], v[-1] = n, n
g = [v, [n]]
g = [[n] for _ in range(2)]
g = [list(row) for row in g]
g = [v] * 2
g = g
g = g[::-1]
g.append(v)
g.append([n])
g[0] = v
g[0], g[-1] = g[-1], g[0]
g[0][0] = n
g[-1].append(n)
n = (n or n) + (n > n) + int(n * 0.5)
u = u
u = u[::-1]
u = u.copy()
u = m[-1]
u = np.array(v)
v = [int(x) for x in u]
u[0] += n
m, m = m, m
m = m[:1]
m = m.copy()
m[0, -1] = n
m[-1][0] -= n""".splitlines()
HEADS = ["if n > n:", "if n % 2 == 0:", "for n in range(n, 3):", "for n in v[:3]:", "for v in g[:2]:"]
HEADS += ["if n:", "for u in m:", "for n, n in enumerate(u):"]
NAMES = {
    "n": ["a", "b", "c"],
    "v": ["xs", "ys", "zs"],
    "g": ["gs", "hs"],
    "u": ["us", "ws"],
    "m": ["ms", "ns"],
}
START = ["c, fuel = 0, 6", "xs, ys, zs = [a], [b], [1, 2]", "gs, hs = [[3], [a]], [[b]]"]
START += [
    "us, ws = np.array([a, 5]), np.full(2, b)",
    "ms, ns = np.array([[a, b], [6, 7]]), np.ones((2, 2), int)",
]
RETURN = "return n, v, g, [int(x) for x in u], [[int(x) for x in row] for row in m]"
FILE = """\
import numpy as np, rew
@rew.function
def same(xs: list[int]) -> list[int]:
    return xs
@rew.function
def f(a: int, b: int) -> tuple[int, list[int], list[list[int]], list[int], list[list[int]]]:
"""


def named(rng, line):
    unused = {kind: rng.sample(names, len(names)) for kind, names in NAMES.items()}

    def name(word):
        unused[word[0]].append(chosen := unused[word[0]].pop(0))
        return chosen

    return re.sub(r"\b[nvgum]\b", name, line)


def block(rng, depth, jumps):
    lines = []
    for _ in range(rng.randint(1, 3)):
        if not depth or rng.random() < 0.5:
            lines.append(named(rng, rng.choice(SIMPLE)))
            continue
        head = named(rng, rng.choice([*HEADS, "while fuel > 0:"]))
        inside = block(rng, depth - 1, jumps if head.startswith("if") else ["break", "continue"])
        inside = ["fuel -= 1"] * head.startswith("while") + inside
        if head.startswith("if") and rng.random() < 0.6:
            inside.append(named(rng, rng.choice([*jumps * 2, RETURN])))
        lines += [head, *indented(inside)]
        if rng.random() < 0.3:
            lines += ["else:", *indented(block(rng, depth - 1, jumps))]
    return lines


def indented(lines):
    return ["    " + line for line in lines]


def plain(result):
    return re.sub(r"np\.int64\((.*?)\)", r"\1", str(result))


def test_random_functions(tmp_path):
    rng, translated, count = random.Random(1), 0, 100
    for number in range(count):
        body = [*START, *block(rng, 3, []), *block(rng, 1, []), named(rng, RETURN)]
        path = tmp_path / f"f{number}.py"
        path.write_text(FILE + "\n".join(indented(body)))
        f = runpy.run_path(str(path))["f"]
        try:
            program = f._translated().program
        except SpecError as error:
            assert all("cannot be changed here" in said.message for said in error.diagnostics), error
            continue
        translated += 1
        for a, b in (0, 1), (2, -1), (1, 4):
            assert evaluated(program, "f", str(a), str(b)) == plain(f.py_func(a, b)), path.read_text()
    assert count / 4 < translated < count
