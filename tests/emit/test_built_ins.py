"""The functions of floats and of bits agree with the evaluator, even on operands that the compiler knows."""

import math
import random

import pytest

from rew.emit.c.amalgamation import public_header, runtime_for
from rew.lang.interpret.arithmetic import compute, narrowed
from rew.lang.types import F32, F64, SCALARS
from support.programs import STRICT, build, output_of, require

UNARY = "sin cos tan asin acos atan sinh cosh tanh log2 log10 log1p exp2 expm1 cbrt erf ceil round rint"
ARITIES = dict.fromkeys(UNARY.split(), 1) | {"atan2": 2, "pow": 2, "hypot": 2, "copysign": 2, "fma": 3}


def calls():
    """Each as C, and its result as Python's `hex` or `str` would print it."""
    rng = random.Random(0)
    for type_ in (F32, F64):
        for name, arity in ARITIES.items():
            for first in (-2.5, 0.5, -0.0, *(rng.uniform(0, 2) for _ in range(8))):
                operands = [narrowed(x, type_) for x in (first, rng.uniform(-3, 3), rng.random())[:arity]]
                call = f"rew_{name}_{type_.name}({', '.join(x.hex() for x in operands)})"
                yield f'printf("%a\\n", {call});', compute(name, type_, *operands)
    for type_ in (scalar for scalar in SCALARS.values() if scalar.is_integer):
        for name in ("bit_not", "popcount", "leading_zeros", "trailing_zeros"):
            for bits in (0, 1, 40, 1 << type_.bits - 1, (1 << type_.bits) - 1):
                call = f"rew_{name}_{type_.name}(({'u' * (not type_.least)}int{type_.bits}_t){bits}u)"
                result = compute(name, type_, narrowed(bits, type_))
                yield f'printf("%llx\\n", (unsigned long long){call});', result % 2**64


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_constant_operands(compiler):
    require((), compiler)
    statements, results = zip(*calls(), strict=True)
    main = "\n".join(["#include <stdio.h>", "int main(void) {", *statements, "}\n"])
    program = build({"main.c": public_header() + runtime_for(main) + main}, None, (*STRICT, "-O2"), compiler)
    for statement, wanted, line in zip(statements, results, output_of(program).split(), strict=True):
        found = float.fromhex(line) if isinstance(wanted, float) else int(line, 16)
        assert repr(found) == repr(wanted), statement


@pytest.mark.parametrize(
    ("name", "type_", "operands", "result"),
    [
        ("round", "f64", [-2.5], -3),
        ("rint", "f32", [2.5], 2),
        ("fma", "f64", [0.1, 10.0, -1.0], 2**-54),
        ("atan2", "f64", [0.0, -1.0], math.pi),
        ("bit_not", "u8", [1], 254),
        ("popcount", "i16", [-1], 16),
        ("leading_zeros", "i8", [-1], 0),
        ("leading_zeros", "u32", [0], 32),
        ("trailing_zeros", "i8", [0], 8),
        ("trailing_zeros", "i64", [40], 3),
    ],
)
def test_meaning(name, type_, operands, result):
    assert compute(name, SCALARS[type_], *operands) == result
