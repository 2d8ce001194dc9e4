"""Looks for an input that loops, among small ones that are made of the definition's own patterns and
numbers."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from random import Random

from rew.lang import program as ir
from rew.lang.flatten import contained
from rew.lang.interpret.arithmetic import narrowed
from rew.lang.interpret.values import Term, Value
from rew.lang.types import Array, Arrow, Constructor, Product, Scalar, Type, Variant
from rew.networks.network import network_of
from rew.proofs.check import witnesses
from rew.proofs.networks.witnesses import candidates
from rew.proofs.symbolic.contracts import CallGraph

_TRIES = 1_500
_FIRST_WORK, _ALL_WORK = 2_500, 150_000
_MOST_PARTS = 2_000


def find(graph: CallGraph, name: str) -> list[str] | None:
    """The arguments, as text. Of those that are still running, the smallest is given all the work there
    is."""
    function = graph.functions[name]
    inputs = Inputs(ir.reached(function, graph.functions))
    if (stuck := _deadlocking(graph, function)) is not None:
        return stuck
    tries = {}
    for i in range(_TRIES):
        if (arguments := inputs.arguments(function, depth=5 * i // _TRIES)) is not None:
            tries[tuple(witnesses.written(function, arguments))] = arguments
    left, running = _ALL_WORK, []
    for texts in sorted(tries, key=lambda texts: (len("".join(texts)), texts)):
        found = witnesses.run(
            graph.program, name, tries[texts], _FIRST_WORK if left > 0 else _FIRST_WORK // 25
        )
        if found.loops:
            return list(texts)
        running += [texts] * (found.work == _FIRST_WORK)
        left -= found.work
    if running and witnesses.run(graph.program, name, tries[running[0]], witnesses.MAX_WORK).loops:
        return list(running[0])
    return None


def _deadlocking(graph: CallGraph, function: ir.Function) -> list[str] | None:
    network, left = network_of(function), witnesses.MAX_WORK
    for arguments in candidates(function, network) if network else ():
        if (found := witnesses.run(graph.program, function.name, arguments, left)).loops:
            return witnesses.written(function, arguments)
        left -= found.work
    return None


class _NoValue(Exception):
    """The type has no value, or only very large ones."""


class Inputs:
    """Random values, which are the same on every run."""

    def __init__(self, functions: Iterable[ir.Function], seed: int = 0) -> None:
        self._random = Random(seed)
        self._patterns: dict[Type, list[ir.Pattern]] = defaultdict(list)
        self._numbers: list[ir.Number] = [0, 0, 1, 1, 2, 3, -1]
        self._heights: dict[Variant, float] = {}
        self._parts = 0
        for node in (node for function in functions for node in ir.subexpressions(function.body)):
            if isinstance(node, ir.Match | ir.Normalize):
                for clause in node.clauses:
                    self._patterns[clause.pattern.type].append(clause.pattern)
            elif isinstance(node, ir.Constant) and node.value not in self._numbers:
                self._numbers += node.value, node.value - 1, node.value + 1

    def arguments(self, function: ir.Function, depth: int) -> list[Value] | None:
        self._parts = 0
        try:
            return [self._value(parameter.type, depth) for parameter in function.parameters]
        except _NoValue:
            return None

    def _value(self, type_: Type, depth: int) -> Value:
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise _NoValue
        if depth > 0 and self._patterns[type_] and self._random.random() < 0.5:
            return self._instance(self._random.choice(self._patterns[type_]), type_, depth - 1)
        return self._any(type_, depth)

    def _any(self, type_: Type, depth: int) -> Value:
        random = self._random
        match type_:
            case Arrow():
                return witnesses.refuse
            case Scalar():
                return self._number(type_)
            case Product(items):
                return tuple([self._value(item, depth) for item in items])
            case Array(element, capacity, fixed):
                length = random.randint(0, max(depth, 0))
                length = length if capacity is None else capacity if fixed else min(length, capacity)
                return [self._value(element, depth - 1) for _ in range(length)]
        choices = [
            c for c in type_.constructors if self._height(c) <= max(depth + 1, self._least_height(type_))
        ]
        if self._least_height(type_) == math.inf:
            raise _NoValue
        chosen = random.choice(choices)
        return Term(chosen, tuple([self._value(field.type, depth - 1) for field in chosen.fields]))

    def _instance(self, pattern: ir.Pattern, type_: Type, depth: int) -> Value:
        match pattern, type_:
            case ir.Binding(), _:
                return self._instance(pattern.pattern, type_, depth)
            case ir.OrPattern(), _:
                return self._instance(self._random.choice(pattern.alternatives), type_, depth)
            case ir.LiteralPattern(), _:
                return pattern.value
            case ir.TuplePattern(), Product(items):
                return tuple(
                    [self._instance(*pair, depth) for pair in zip(pattern.items, items, strict=True)]
                )
            case ir.ConstructorPattern(constructor=constructor), _:
                pairs = zip(pattern.fields, constructor.fields, strict=True)
                return Term(constructor, tuple([self._instance(inner, f.type, depth) for inner, f in pairs]))
            case ir.ArrayPattern(), Array(element) as array if array.fits(len(pattern.items)):
                return [self._instance(item, element, depth) for item in pattern.items]
        return self._value(type_, depth) if depth else self._any(type_, depth)

    def _number(self, type_: Scalar) -> ir.Number:
        is_float = type_.kind == "float"
        ends = (
            (math.nan, math.inf, -math.inf, 1e30)
            if is_float
            else (type_.least, type_.greatest, type_.greatest - 1)
        )
        number = self._random.choice(ends if self._random.random() < 0.2 else self._numbers)
        return narrowed(number if is_float or math.isfinite(number) else 0, type_)

    def _height(self, constructor: Constructor) -> float:
        def least(type_: Type) -> float:
            match type_:
                case Variant():
                    return self._least_height(type_)
                case Product(items):
                    return max(map(least, items))
                case Array(element, fixed=True):
                    return least(element)
            return 0

        return 1 + max((least(field.type) for field in constructor.fields), default=0)

    def _least_height(self, variant: Variant) -> float:
        if variant not in self._heights:
            new = [
                v
                for v in dict.fromkeys(contained(variant))
                if isinstance(v, Variant) and v not in self._heights
            ]
            self._heights |= dict.fromkeys(new, math.inf)
            while lower := {
                v: h for v in new if (h := min(map(self._height, v.constructors))) < self._heights[v]
            }:
                self._heights |= lower
        return self._heights[variant]
