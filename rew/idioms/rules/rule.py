"""A rule, once it has been compiled."""

from __future__ import annotations

from dataclasses import dataclass

from rew.idioms.terms import CType, Pattern, Term


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    variable: Term
    type: CType


@dataclass(frozen=True, slots=True)
class Idiom:
    """The first side of a rule. `shape` is its pattern in the rule set, and `temporaries` are the addresses
    of its own variables. If it returns a value, `result` is where that goes, and `adds` says that it is a
    sum, which may be added to whatever is there."""

    shape: str
    pattern: Pattern
    statements: int
    temporaries: tuple[Term, ...]
    result: Term | None
    adds: bool
    shown: str


@dataclass(frozen=True, slots=True)
class Hole:
    """Where a parameter stands in a call, or with `is_element` what it points to."""

    parameter: int
    is_element: bool = False
    is_argument: bool = False  # It needs no parentheses.


@dataclass(frozen=True, slots=True)
class Headers:
    """What a replacement's includes bring in. They are `sensitive` to the names that they mention and do not
    test."""

    macros: frozenset[str]
    declared: frozenset[str]
    sensitive: frozenset[str]


@dataclass(frozen=True, slots=True)
class Replacement:
    """`call` is an expression, and `prelude` the pieces of text that must come before it at file scope. If
    `function` is not empty, it is one more, and the call is of that."""

    call: tuple[str | Hole, ...]
    prelude: tuple[str, ...]
    function: str
    needs: frozenset[str]  # the names in the call
    mentions: frozenset[str]  # those in all of its text
    headers: Headers


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    parameters: tuple[Parameter, ...]
    idiom: Idiom
    replacement: Replacement
