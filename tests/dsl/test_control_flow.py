"""Random statements mean in translation what they mean to Python."""

import itertools
import random
import runpy

from rew.lang.errors import SpecError
from support.specs import evaluated

NAMES = ["a", "b", "c", "d"]


def value(rng):
    return f"({rng.choice(NAMES)} * {rng.randint(-3, 3)} + {rng.choice(NAMES)} + {rng.randrange(5)}) % 7"


def block(rng, depth):
    lines = []
    for _ in range(rng.randint(1, 3)):
        first, second = rng.sample(NAMES, 2)
        match rng.randrange(7 if depth else 4):
            case 0:
                lines.append(f"{first} = {value(rng)}")
            case 1:
                lines.append(f"{first}, {second} = {second}, {value(rng)}")
            case 2:
                lines.append(f"{first} ^= {value(rng)}")
            case 3:
                lines.append(f"return {value(rng)}" if depth < 2 and rng.random() < 0.4 else "pass")
            case 4 | 5:
                for head in [f"if {value(rng)} < 3:", *rng.choice([[], ["else:"], [f"elif {first} > 2:"]])]:
                    lines += [head, *indented(block(rng, depth - 1))]
            case 6:
                lines.append(f"match {value(rng)}, {value(rng)}:")
                heads = [f"0 | 1 | 2, {first}", f"fresh, _ if fresh > {second}", f"{first}, 3 if {first} > 1"]
                for head in [*rng.sample(heads, rng.randint(1, 2)), *rng.choice([[], ["_"]])]:
                    lines += indented([f"case {head}:", *indented(block(rng, depth - 1))])
    return lines


def indented(lines):
    return ["    " + line for line in lines]


def test_random_functions(tmp_path):
    rng, translated = random.Random(1), 0
    for number in range(120):
        body = [
            "c = d = 1",
            *block(rng, 2),
            *block(rng, 1),
            f"return {value(rng)} + 10 * {rng.choice(NAMES)}",
        ]
        path = tmp_path / f"f{number}.py"
        path.write_text(
            "\n".join(["import rew", "@rew.function", "def f(a: int, b: int) -> int:", *indented(body)])
        )
        f = runpy.run_path(str(path))["f"]
        try:
            program = f._translated().program
        except SpecError as error:
            assert all("overwritten" in diagnostic.message for diagnostic in error.diagnostics), error
            continue
        translated += 1
        for a, b in itertools.product(range(4), range(3)):
            assert evaluated(program, "f", str(a), str(b)) == str(f.py_func(a, b)), path.read_text()
    assert translated > 60
