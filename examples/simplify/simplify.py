"""Simplify the arithmetic in the source of Python's standard library, or of the files named.

Whatever is not arithmetic (a name, a call, a subscript) becomes a variable, taken to be an integer.
"""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import rew

spec = rew.load(Path(__file__).with_name("simplify.rew"))
OPERATORS = {ast.Add: spec.Add, ast.Sub: spec.Sub, ast.Mult: spec.Mul}


def term(node: ast.expr, variables: dict[str, int]) -> Any:
    match node:
        case ast.Constant(int(number)) if abs(number) < 2**63:
            return spec.Num(number)
        case ast.UnaryOp(ast.USub(), operand):
            return spec.Neg(term(operand, variables))
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(exponent))) if exponent < 256:
            return spec.Pow(term(base, variables), exponent)
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            return OPERATORS[type(operator)](term(left, variables), term(right, variables))
        case _:
            return spec.Var(variables.setdefault(ast.dump(node), len(variables)))


def expressions(file: Path) -> Iterator[ast.BinOp]:
    """The outermost sums, differences and products of a file."""
    pending: list[ast.AST] = [ast.parse(file.read_bytes())]
    while pending:
        match node := pending.pop():
            case ast.BinOp(op=operator) if type(operator) in OPERATORS:
                yield node
            case _:
                pending += ast.iter_child_nodes(node)


def main(files: list[Path]) -> None:
    nodes = [node for file in files for node in expressions(file)]
    variables: dict[str, int] = {}
    before = [rew.Tree(term(node, variables)) for node in nodes]
    after = [tree.copy() for tree in before]
    spec.simplify.each(after)

    for values in np.random.default_rng(0).integers(-(2**63), 2**63, (5, len(variables))):
        np.testing.assert_array_equal(spec.evaluate.each(after, values), spec.evaluate.each(before, values))

    saved = [old.size - new.size for old, new in zip(before, after, strict=True)]
    print(f"{len(nodes)} expressions in {len(files)} files, {np.count_nonzero(saved)} made smaller")
    print(f"{sum(t.size for t in before)} nodes became {sum(t.size for t in after)}, with the same values")
    for index in np.argsort(saved, kind="stable")[::-1][:3]:
        print(f"  {ast.unparse(nodes[index])}  =>  {after[index]}")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))
