"""What the rest of the package knows of libclang's tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Any

from rew.idioms.terms import CType


class Kind(IntEnum):
    """Those values of `CXCursorKind` that matter here. Declarations, expressions and statements follow each
    other in this order."""

    ENUM = 5
    ENUM_CONSTANT = 7
    FUNCTION = 8
    VARIABLE = 9
    PARAMETER = 10
    TYPE_NAME = 43
    LABEL_NAME = 48
    INVALID = 70
    UNEXPOSED_EXPRESSION = 100  # such as an implicit conversion
    NAME = 101
    MEMBER = 102
    CALL = 103
    INTEGER = 106
    REAL = 107
    CHARACTER = 110
    PARENTHESES = 111
    UNARY = 112
    SUBSCRIPT = 113
    BINARY = 114
    COMPOUND_ASSIGNMENT = 115
    CONDITIONAL = 116
    CAST = 117
    SIZEOF = 136
    ATTRIBUTED = 200
    LABEL = 201
    BLOCK = 202
    CASE = 203
    DEFAULT = 204
    IF = 205
    SWITCH = 206
    WHILE = 207
    DO = 208
    FOR = 209
    GOTO = 210
    INDIRECT_GOTO = 211
    CONTINUE = 212
    BREAK = 213
    RETURN = 214
    ASM = 215
    EMPTY = 230
    DECLARATION = 231
    FIRST_ATTRIBUTE = 400
    MACRO_DEFINITION = 501
    MACRO_EXPANSION = 502
    INCLUSION = 503


LOOPS = (Kind.FOR, Kind.WHILE, Kind.DO)

# In the order of `CXUnaryOperatorKind` and `CXBinaryOperatorKind`.
UNARY = ["?", "_++", "_--", "++", "--", "&", "*", "+", "-", "~", "!", "__real__", "__imag__", "__extension__"]
BINARY = [
    "?", ".*", "->*", "*", "/", "%", "+", "-", "<<", ">>", "<=>", "<", ">", "<=", ">=", "==", "!=", "&", "^",
    "|", "&&", "||", "=", "*=", "/=", "%=", "+=", "-=", "<<=", ">>=", "&=", "^=", "|=", ",",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Type:
    """Without its typedefs. libclang shows a parameter that is written as an array with that type."""

    spelling: str
    scalar: CType | None = None
    element: Type | None = None  # of a pointer or an array
    is_array: bool = False
    length: int | None = None
    is_const: bool = False
    is_volatile: bool = False

    def qualified(self, like: Type) -> Type:
        if self.is_array and self.element:
            return replace(self, element=self.element.qualified(like))
        return replace(
            self, is_const=self.is_const or like.is_const, is_volatile=self.is_volatile or like.is_volatile
        )

    @property
    def value(self) -> CType | None:
        """The type of its values, where an array stands for its address."""
        return CType.Pointer if self.is_array else self.scalar

    @property
    def leaf(self) -> Type:
        """What an array of any dimensions is made of."""
        return self.element.leaf if self.is_array and self.element else self

    @property
    def has_rows(self) -> bool:
        return bool(self.element and self.element.is_array)

    @property
    def bare(self) -> str:
        """Its spelling without qualifiers."""
        return " ".join(re.sub(r"\b(const|restrict)\b", "", self.spelling).split())


@dataclass(frozen=True, slots=True, eq=False)
class Declaration:
    name: str
    kind: int
    type: Type
    is_static: bool  # A variable outlives the call.
    has_address: bool
    is_system: bool


@dataclass(slots=True, eq=False)
class Node:
    """The last two fields are kept by the unit, once it has been asked."""

    kind: int
    cursor: Any
    parent: Node | None
    children: list[Node]
    position: int = 0  # among its parent's children
    operator: str = ""
    declaration: Declaration | None = None

    @property
    def is_loop(self) -> bool:
        """`do ... while (0)` is none."""
        return self.kind in LOOPS and (self.kind != Kind.DO or self.children[-1].kind != Kind.INTEGER)

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)

    def unwrapped(self) -> Node:
        """What stands inside any parentheses."""
        return self.children[0].unwrapped() if self.kind == Kind.PARENTHESES else self

    def earlier(self) -> list[Node]:
        return self.parent.children[: self.position] if self.parent else []

    def later(self) -> list[Node]:
        return self.parent.children[self.position + 1 :] if self.parent else []


@dataclass(frozen=True, slots=True)
class Macro:
    name: str
    is_system: bool
    has_parameters: bool
    offset: int  # in the main file, or -1


@dataclass(frozen=True, slots=True)
class Problem:
    """An error in the C. Without a file it is in the main one, and without an offset in the flags."""

    message: str
    file: Path | None
    offset: int | None
    function: str | None  # whose body it is in
