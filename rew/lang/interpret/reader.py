"""Reads a term of any type. The grammar is at the top of emit/runtime/text/reader.h, the C reader.

The rules call each other through `yield`, so that a deep term needs no deep stack. A rule is given the
parentheses that are open before its term, and gives back those that it has not used.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence

from rew.lang.diagnostics import alternatives
from rew.lang.flatten import is_matrix
from rew.lang.interpret.arrays import Read, Rule, read_array
from rew.lang.interpret.numerals import open_angle, read_scalar, skip_python
from rew.lang.interpret.scanner import NAME, Scanner
from rew.lang.interpret.strings import OPENING
from rew.lang.interpret.values import Term, Value
from rew.lang.types import Array, Arrow, Constructor, Product, Scalar, Type, Variant

_QUALIFIERS = re.compile(rf"(?:{NAME.pattern}(?:\.<locals>)?\.(?=[A-Za-z_]))*", re.ASCII)


def read_term(scanner: Scanner, type_: Type, *, ragged: bool = False) -> Value:
    """What is read is an argument, so a matrix must be rectangular, unless it may be `ragged`."""
    rules = [_term(scanner, type_, 0, not ragged and is_matrix(type_))]
    read: Read | None = None
    while rules:
        try:
            wanted = rules[-1].send(read) if read else next(rules[-1])
        except StopIteration as done:
            rules.pop()
            read = done.value
        else:
            rules.append(_term(scanner, *wanted))
            read = None
    assert read
    value, spare = read
    scanner.closes(spare)
    return value


def _term(scanner: Scanner, type_: Type, spare: int, rectangular: bool = False) -> Rule:
    spare += scanner.opens()
    match type_:
        case Scalar():
            return read_scalar(scanner, type_), spare
        case Array():
            return (yield from read_array(scanner, type_, spare, rectangular))
        case Product(items):
            if not spare:
                raise scanner.expected("`(`")
            values, spare = yield from _items(scanner, items, spare - 1)
            scanner.closes(1)
            return values, spare
        case Variant() if scanner.sees("<rew.Tree "):
            open_angle(scanner)
            value, around = yield type_, 0
            scanner.closes(around)
            scanner.expect(">")
            return value, spare
        case Variant():
            constructor = _constructor(scanner, type_)
            return Term(constructor, (yield from _fields(scanner, constructor))), spare
        case Arrow():
            raise scanner.refusal(f"a function, `{type_}`, cannot be written as a term")


def _constructor(scanner: Scanner, variant: Variant) -> Constructor:
    """Its name after any qualifiers, an enum's `<Suit.HEART: 1>`, or nothing before a record."""
    constructors = variant.constructors
    if scanner.peek() == "{" and len(constructors) == 1 and constructors[0].fields:
        return constructors[0]
    member = scanner.take("<")
    scanner.match(_QUALIFIERS)
    name = scanner.token()
    found = next((c for c in constructors if c.name == name), None)
    if found is None:
        listed = f" ({alternatives(c.name[:24] for c in constructors)})" if len(constructors) <= 4 else ""
        raise scanner.expected(f"a constructor of `{variant.name[:60]}`{listed}")
    scanner.at += len(name)
    if member:
        scanner.expect(":")
        skip_python(scanner, ">")
    return found


def _fields(scanner: Scanner, owner: Constructor) -> Generator[tuple[Type, int], Read, tuple[Value, ...]]:
    """One field needs no bracket, and if it is a tuple may share its own."""
    types = [field.type for field in owner.fields]
    if not types:
        _no_fields(scanner, owner)
        return ()
    if (len(types) > 1 or owner.fields[0].name) and scanner.take("{"):
        values, _ = yield from _items(scanner, types, 0, owner, braces=True)
        if not scanner.take(";"):
            scanner.take(",")
        scanner.expect("}")
        return values
    bracketed = scanner.take("(")
    if len(types) == 1 and not (bracketed and _named(scanner, owner) is not None):
        value, spare = yield types[0], bracketed
        scanner.closes(spare)
        return (value,)
    if not bracketed:
        raise scanner.expected("`(`")
    values, spare = yield from _items(scanner, types, 0, owner)
    scanner.closes(1 + spare)
    return values


def _no_fields(scanner: Scanner, owner: Constructor) -> None:
    """The `()` that may follow. Other parentheses may start a stream's next term."""
    end = scanner.at
    if not scanner.take("(") or (scanner.at > end + 1 and scanner.peek() not in ("", ")")):
        scanner.at = end
    elif not scanner.take(")"):
        raise scanner.expected("`)`, as there are no fields in", owner.name)


def _items(
    scanner: Scanner,
    types: Sequence[Type],
    spare: int,
    owner: Constructor | None = None,
    braces: bool = False,
) -> Generator[tuple[Type, int], Read, tuple[tuple[Value, ...], int]]:
    """The items, and the parentheses before the first that turned out to enclose them all."""
    values: dict[int, Value] = {}
    missing, by_name, enclosing = 0, False, 0
    while missing < len(types):
        if values and not (scanner.take(",") or (braces and scanner.take(";"))):
            if owner and by_name:
                raise scanner.expected(f"`{';' if braces else ','}` and the field", _names(owner)[missing])
            if isinstance(types[missing], Product):
                raise scanner.expected("`,` and a tuple")
            raise scanner.expected("`,` and a term of type", str(types[missing]))
        if braces and scanner.peek():
            scanner.match(_QUALIFIERS)  # OCaml names the module of a record's first field.
        index = _named(scanner, owner) if owner else None
        if index in values:
            raise scanner.expected("a field that is not given yet")
        if index is not None:
            scanner.match(NAME)
            scanner.expect("=")
            by_name = True
        elif owner and by_name:
            raise scanner.expected("the field", _names(owner)[missing])
        index = missing if index is None else index
        values[index], spare = yield types[index], spare
        if len(values) == 1 and not by_name and not braces:
            enclosing = _close_some(scanner, spare)
        else:
            scanner.closes(spare)
        spare = 0
        while missing in values:
            missing += 1
    return tuple([values[index] for index in range(len(types))]), enclosing


def _close_some(scanner: Scanner, spare: int) -> int:
    """In `((1), 2)` and `((1, 2))`, only after the first item is it seen whose the parentheses are."""
    while spare:
        end = scanner.at
        scanner.take(",")
        if not scanner.take(")"):
            scanner.at = end
            break
        spare -= 1
    return spare


def _named(scanner: Scanner, owner: Constructor) -> int | None:
    """The field that is named next. Python puts an underscore after a name such as `from`."""
    scanner.peek()
    start = scanner.at
    name = scanner.match(NAME)
    following = scanner.peek()
    scanner.at = start
    if not name or following not in ("=", ""):  # In a stream, the `=` may be on a line that is yet to come.
        return None
    names = _names(owner)
    for spelling in (name, name.removesuffix("_")):
        if spelling in names:
            return names.index(spelling)
    if following and not name[0].isupper() and not OPENING.match(scanner.text, start):
        raise scanner.expected("a field of", owner.name)
    return None


def _names(owner: Constructor) -> list[str]:
    return [field.name or f"_{index}" for index, field in enumerate(owner.fields)]
