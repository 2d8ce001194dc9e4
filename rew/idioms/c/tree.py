"""A translation unit, as libclang parses it. This is the one module that calls that library.

The bindings spend tens of microseconds on each property of a cursor, so the walk calls the C functions
itself.
"""

from __future__ import annotations

import ctypes
import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from clang import cindex

from rew.idioms.c.flags import for_libclang
from rew.idioms.c.nodes import BINARY, UNARY, Declaration, Kind, Macro, Node, Problem, Type
from rew.idioms.terms import CType
from rew.lang.errors import Error

_K = cindex.TypeKind
_SCALARS = {
    _K.BOOL: CType.Boolean, _K.CHAR_S: CType.Char, _K.CHAR_U: CType.Char, _K.SCHAR: CType.SignedChar,
    _K.UCHAR: CType.UnsignedChar, _K.SHORT: CType.Short, _K.USHORT: CType.UnsignedShort, _K.INT: CType.Int,
    _K.UINT: CType.Unsigned, _K.LONG: CType.Long, _K.ULONG: CType.UnsignedLong, _K.LONGLONG: CType.LongLong,
    _K.ULONGLONG: CType.UnsignedLongLong, _K.FLOAT: CType.Float, _K.DOUBLE: CType.Double,
    _K.LONGDOUBLE: CType.LongDouble,
}  # fmt: skip
_ARRAYS = (_K.CONSTANTARRAY, _K.VARIABLEARRAY, _K.INCOMPLETEARRAY)
_CONTINUE, _RECURSE = 1, 2

_Cursor, _Location, _Range = cindex.Cursor, cindex.SourceLocation, cindex.SourceRange
_Visitor = ctypes.CFUNCTYPE(ctypes.c_int, _Cursor, _Cursor, ctypes.c_void_p)


def _function(name: str, result: Any, *parameters: Any) -> Any:
    function = cindex.conf.lib[f"clang_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


_visit = _function("visitChildren", ctypes.c_uint, _Cursor, _Visitor, ctypes.c_void_p)
_type = _function("getCursorType", cindex.Type, _Cursor)
_referenced = _function("getCursorReferenced", _Cursor, _Cursor)
_location = _function("getCursorLocation", _Location, _Cursor)
_extent = _function("getCursorExtent", _Range, _Cursor)
_start = _function("getRangeStart", _Location, _Range)
_end = _function("getRangeEnd", _Location, _Range)
_expansion = _function("getExpansionLocation", None, _Location, *[ctypes.c_void_p] * 4)
_presumed = _function("getPresumedLocation", None, _Location, *[ctypes.c_void_p] * 3)
_in_system_header = _function("Location_isInSystemHeader", ctypes.c_int, _Location)
_binary = _function("getCursorBinaryOperatorKind", ctypes.c_int, _Cursor)
_unary = _function("getCursorUnaryOperatorKind", ctypes.c_int, _Cursor)
_initializer = _function("Cursor_getVarDeclInitializer", _Cursor, _Cursor)
_has_global_storage = _function("Cursor_hasVarDeclGlobalStorage", ctypes.c_int, _Cursor)
_has_parameters = _function("Cursor_isMacroFunctionLike", ctypes.c_uint, _Cursor)
_evaluate = _function("Cursor_Evaluate", ctypes.c_void_p, _Cursor)
_evaluated_kind = _function("EvalResult_getKind", ctypes.c_int, ctypes.c_void_p)
_EVALUATED = {
    1: _function("EvalResult_getAsLongLong", ctypes.c_longlong, ctypes.c_void_p),
    2: _function("EvalResult_getAsDouble", ctypes.c_double, ctypes.c_void_p),
}
_dispose = _function("EvalResult_dispose", None, ctypes.c_void_p)


def _place(location: Any) -> tuple[int, int]:
    """The file, or 0, and the offset where a location stands, or the macro that it came from."""
    file, offset = ctypes.c_void_p(), ctypes.c_uint()
    _expansion(location, ctypes.byref(file), None, None, ctypes.byref(offset))
    return file.value or 0, offset.value


def _is_in_macro(location: Any) -> bool:
    return bool(location.int_data >> 31)


@dataclass(frozen=True, slots=True)
class _FileScope:
    macros: list[Macro]
    definitions: list[tuple[tuple[int, int], Any]]  # of the user's macros, by place
    expansions: dict[int, int]  # in the main file, from start to end
    declarations: list[Any]  # outside system headers
    system: list[Any]


class Unit:
    """`text` stands for the file `name`, which need not exist."""

    def __init__(self, name: str, text: bytes, flags: Sequence[str]) -> None:
        self.name, self.text = name, text
        self._types: dict[int, Type] = {}
        self._declarations: dict[int, Declaration] = {}
        self._static_functions: dict[Declaration, Node | None] = {}
        self._macro_names: dict[tuple[int, int], str | None] = {}
        # The bindings take only UTF-8, and a name that begins with `-` would be a flag.
        self._path = os.fsencode(os.path.abspath(name)).decode(errors="replace")
        arguments = for_libclang(["-iquote", os.path.dirname(os.path.abspath(name)), *flags])
        detailed = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
        try:
            self._unit = cindex.Index.create().parse(self._path, arguments, [(self._path, text)], detailed)
        except cindex.TranslationUnitLoadError:
            raise Error(f"cannot parse {name} with the flags `{' '.join(flags)}`") from None
        self._file = _place(self._unit.get_location(self._path, 0))[0]

    @cached_property
    def problems(self) -> list[Problem]:
        """The errors, but not those of system headers, which may be written for another compiler,
        nor those of that compiler's own `-f` flags."""
        found = []
        for each in self._unit.diagnostics:
            if re.match("unknown argument:? '-f", each.spelling):
                continue
            if each.severity >= (each.Fatal if _in_system_header(each.location) else each.Error):
                file, offset = _place(each.location)
                elsewhere = Path(each.location.file.name) if file and file != self._file else None
                inside = (name for name, start, end in self._bodies if start < (file, offset) < end)
                found.append(Problem(each.spelling, elsewhere, offset if file else None, next(inside, None)))
        return found

    @cached_property
    def _bodies(self) -> list[tuple[str, tuple[int, int], tuple[int, int]]]:
        functions = (c for c in self._top.declarations if c._kind_id == Kind.FUNCTION)
        blocks = ((f, _extent(c)) for f in functions for c in f.get_children() if c._kind_id == Kind.BLOCK)
        return [(f.spelling, _place(_start(block)), _place(_end(block))) for f, block in blocks]

    def problem_in(self, function: str) -> Problem | None:
        """If it has one, parts of its tree may be missing."""
        return next((problem for problem in self.problems if problem.function == function), None)

    def included(self) -> list[Path]:
        return list(dict.fromkeys(Path(each.include.name) for each in self._unit.get_includes()))

    def own_headers(self) -> list[Path]:
        """Those of the included files that are not system headers."""
        starts = ((path, self._unit.get_location(str(path), 0)) for path in self.included())
        return [path for path, start in starts if not _in_system_header(start)]

    @cached_property
    def _top(self) -> _FileScope:
        top, cursors = _FileScope([], [], {}, [], []), list[Any]()

        def visit(cursor: Any, *_: object) -> int:
            cursors.append(cursor)
            return _CONTINUE

        _visit(self._unit.cursor, _Visitor(visit), None)
        for cursor in cursors:
            cursor._tu = self._unit
            file, offset = _place(location := _location(cursor))
            is_system = bool(file and _in_system_header(location))
            if cursor._kind_id == Kind.MACRO_DEFINITION:
                at = offset if file == self._file else -1
                top.macros.append(Macro(cursor.spelling, is_system, bool(_has_parameters(cursor)), at))
                top.definitions.extend([((file, offset), cursor)] * (not is_system))
            elif cursor._kind_id == Kind.MACRO_EXPANSION:
                if file == self._file:
                    top.expansions[offset] = _place(_end(_extent(cursor)))[1]
            elif cursor._kind_id != Kind.INCLUSION:
                (top.system if is_system else top.declarations).append(cursor)
        top.definitions.sort(key=lambda each: each[0])
        return top

    @property
    def macros(self) -> list[Macro]:
        return self._top.macros

    def system_names(self) -> set[str]:
        """Those that system headers declare."""
        return {cursor.spelling for cursor in self._top.system}

    def own_names(self) -> set[str]:
        """Those that the user's own files declare at file scope, with the constants of their enums."""
        own = list(self._top.declarations)
        own += [constant for c in own if c._kind_id == Kind.ENUM for constant in c.get_children()]
        return {cursor.spelling for cursor in own}

    def top_level(self) -> Iterator[Node]:
        """The declarations in the main file, without their children."""
        for cursor in self._top.declarations:
            if _place(_location(cursor))[0] == self._file:
                yield Node(cursor._kind_id, cursor, None, [])

    def functions(self) -> Iterator[Node]:
        """Those that the main file defines. The last child of each is its body."""
        for node in self.top_level():
            if node.kind == Kind.FUNCTION and node.cursor.is_definition():
                yield _grown(node)

    def static_function(self, name: Node) -> Node | None:
        """Its definition, in any file. The linker might replace one that is not static."""
        if (declaration := self.declaration(name)) not in self._static_functions:
            cursor = self._cursor(name).referenced.get_definition()
            is_static = cursor is not None and cursor.linkage == cindex.LinkageKind.INTERNAL
            is_wanted = (
                is_static and declaration.kind == Kind.FUNCTION and not self.problem_in(declaration.name)
            )
            self._static_functions[declaration] = (
                _grown(Node(Kind.FUNCTION, cursor, None, [])) if is_wanted else None
            )
        return self._static_functions[declaration]

    def _cursor(self, node: Node) -> Any:
        node.cursor._tu = self._unit
        return node.cursor

    def spelling(self, node: Node) -> str:
        return str(self._cursor(node).spelling)

    def position(self, node: Node) -> int:
        """The offset of a declaration's name."""
        return _place(_location(node.cursor))[1]

    def extent(self, node: Node) -> tuple[int, int] | None:
        """Its offsets in the main file, with the whole of any macro that it begins or ends in."""
        extent = _extent(node.cursor)
        (file, start), (last_file, end) = _place(_start(extent)), _place(last := _end(extent))
        if not file == last_file == self._file:
            return None
        return start, self._top.expansions.get(end, end) if _is_in_macro(last) else end

    def presumed_line(self, offset: int) -> int:
        """What `__LINE__` is there."""
        line = ctypes.c_uint()
        _presumed(self._unit.get_location(self._path, offset), None, ctypes.byref(line), None)
        return line.value

    def is_in_macro(self, node: Node) -> bool:
        return _is_in_macro(_location(node.cursor))

    def operator(self, node: Node) -> str:
        if not node.operator:
            is_unary = node.kind == Kind.UNARY
            node.operator = UNARY[_unary(node.cursor)] if is_unary else BINARY[_binary(node.cursor)]
        return node.operator

    def initializer(self, variable: Node) -> Node | None:
        has_one = _initializer(variable.cursor)._kind_id != Kind.INVALID
        return variable.children[-1] if has_one else None

    def constant(self, node: Node) -> int | float | None:
        if not (result := _evaluate(node.cursor)):
            return None
        read = _EVALUATED.get(_evaluated_kind(result))
        value: int | float | None = read(result) if read else None
        _dispose(result)
        return value

    def macro_of(self, node: Node) -> str | None:
        """The user's macro whose whole body is this literal, or these parentheses."""
        location = _location(node.cursor)
        first = next(self._unit.get_tokens(extent=_Range.from_locations(location, location)), None)
        if first is None:
            return None
        if (spelled := _place(first.location)) not in self._macro_names:
            self._macro_names[spelled] = self._macro_at(spelled)
        return self._macro_names[spelled]

    def _macro_at(self, spelled: tuple[int, int]) -> str | None:
        definitions = self._top.definitions
        if not (after := bisect_right(definitions, spelled, key=lambda each: each[0])):
            return None
        name, *body = definitions[after - 1][1].get_tokens()
        if not body or _place(body[0].location) != spelled:
            return None
        depth = 0
        for token in body[:-1]:
            if not (depth := depth + (token.spelling == "(") - (token.spelling == ")")):
                return None
        return str(name.spelling)

    def type(self, node: Node) -> Type:
        found = _type(node.cursor)
        if (known := self._types.get(key := found.data[0])) is None:
            found._tu = self._unit
            known = self._types[key] = _described(found)
        return known

    def result_type(self, function: Node) -> Type:
        return _described(self._cursor(function).result_type)

    def declaration(self, node: Node) -> Declaration:
        """What a name or a member refers to, or what a declaration declares."""
        if node.declaration is None:
            cursor = _referenced(node.cursor)
            if (key := cursor.data[0]) not in self._declarations:
                cursor._tu = self._unit
                own = self._declared(cursor)
                first = cursor.canonical.data[0] if own.is_static else key
                self._declarations[key] = self._declarations.setdefault(first, own)
            node.declaration = self._declarations[key]
        return node.declaration

    def _declared(self, cursor: Any) -> Declaration:
        kind = cursor._kind_id
        return Declaration(
            cursor.spelling,
            kind,
            self.type(Node(kind, cursor, None, [])),
            is_static=kind == Kind.VARIABLE and _has_global_storage(cursor) == 1,
            has_address=not cursor.is_bitfield() and cursor.storage_class != cindex.StorageClass.REGISTER,
            is_system=bool(_in_system_header(_location(cursor))),
        )


def _grown(root: Node) -> Node:
    by_identity: dict[tuple[int, int], Node] = {}

    def identity(cursor: Any) -> tuple[int, int]:
        return cursor._kind_id, cursor.data[cursor._kind_id >= Kind.UNEXPOSED_EXPRESSION]

    def visit(cursor: Any, parent: Any, _: object) -> int:
        above = by_identity.get(identity(parent), root)
        above.children.append(node := Node(cursor._kind_id, cursor, above, [], len(above.children)))
        by_identity[identity(cursor)] = node
        return _RECURSE

    _visit(root.cursor, _Visitor(visit), None)
    return root


def _described(written: Any) -> Type:
    found = written.get_canonical()
    try:
        kind = found.kind
    except ValueError:  # The bindings lack some.
        kind = None
    own = Type(found.spelling, is_const=found.is_const_qualified(), is_volatile=found.is_volatile_qualified())
    if kind == _K.ENUM:
        return replace(own, scalar=_described(found.get_declaration().enum_type).scalar)
    if kind == _K.POINTER:
        return replace(own, scalar=CType.Pointer, element=_described(found.get_pointee()))
    if kind in _ARRAYS:
        element = _described(found.element_type).qualified(own)
        length = found.element_count if kind == _K.CONSTANTARRAY else None
        return Type(own.spelling, element=element, is_array=True, length=length)
    return replace(own, scalar=_SCALARS.get(kind))


@cache
def integer_limits(flags: tuple[str, ...]) -> Mapping[CType, tuple[int, int]]:
    """The least and the greatest value of each integer type, on the target that the flags choose."""
    types = [c for c in CType if c.is_integer]
    bits_of = "int rew_{0.name}(void) {{ return (int)sizeof({0.value}) * (({0.value})-1 < 0 ? -8 : 8); }}"
    unit, limits = Unit("limits.c", "".join(map(bits_of.format, types)).encode(), flags), {}
    for c, function in zip(types, unit.functions(), strict=True):
        bits = int(unit.constant(function.children[-1].children[0].children[0]) or 0)
        limits[c] = (0, (1 << bits) - 1) if bits > 0 else (-1 << (-bits - 1), (1 << (-bits - 1)) - 1)
    return limits | {CType.Boolean: (0, 1)}
