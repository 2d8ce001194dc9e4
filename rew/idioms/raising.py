"""A C file to the same file with calls. Text is only ever inserted: each loop stays, behind an `else`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from rew.idioms.c.flags import for_reading
from rew.idioms.c.flow import Flow
from rew.idioms.c.nodes import Kind, Node
from rew.idioms.c.text import Placement, Text, blanked, span_in
from rew.idioms.c.tree import Unit, integer_limits
from rew.idioms.prelude import prelude, prelude_offset
from rew.idioms.rules.library import Library
from rew.idioms.rules.sides import diagnosed
from rew.idioms.sites import Context, Raised, raised
from rew.idioms.terms import Refusal
from rew.lang.errors import Error
from rew.native.toolchain import find_toolchain

_MARK = "if ( /* raised */"
_WIDTH = 100
_MORE_STATEMENTS = 2  # than its rule has, which a run may have for its declarations and temporaries


@dataclass(frozen=True, slots=True)
class Remark:
    """What became of a loop: the names of the rules that replaced it, or why it stays."""

    line: int
    column: int
    function: str
    rules: tuple[str, ...] = ()
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Outcome:
    text: bytes
    remarks: Sequence[Remark]


@dataclass(frozen=True, slots=True)
class _Site:
    placement: Placement
    raised: Raised


def parsed(name: str, text: bytes, flags: tuple[str, ...]) -> Unit:
    """Raises an `Error` if the C does not compile. Within a function, the user's compiler has the last word,
    since libclang knows neither GCC's `stdatomic.h` nor all of its extensions."""
    unit = Unit(name, text, flags)
    if problems := unit.problems:
        are_local = all(problem.function for problem in problems)
        if not (are_local and find_toolchain().accepts(Path(name), list(for_reading(flags)))):
            raise diagnosed(problems, lambda offset: span_in(name, text, offset))
    return unit


def raise_loops(library: Library, unit: Unit, flags: tuple[str, ...], *, explains: bool) -> Outcome:
    search = _Search(library, Text(unit), flags, explains)
    for function in search.functions:
        search.function(function)
    if not search.sites:
        return Outcome(unit.text, search.remarks)
    text = _spliced(search.text, sorted(_insertions(search.text, search.sites), key=lambda each: each[0]))
    unread = {problem.function for problem in unit.problems}
    if problems := [p for p in Unit(unit.name, text, flags).problems if p.function not in unread]:
        at = span_in(
            str(problems[0].file or unit.name),
            problems[0].file.read_bytes() if problems[0].file else text,
            problems[0].offset or 0,
        )
        line = at.source.text.splitlines()[at.line - 1].strip()
        raise Error(
            f"{unit.name} would not compile with the rules' text in it: {problems[0].message}, in `{line}`"
        )
    return Outcome(text, search.remarks)


class _Search:
    """Outer loops are tried before inner ones, and long runs before short ones."""

    def __init__(self, library: Library, text: Text, flags: tuple[str, ...], explains: bool) -> None:
        self.library, self.text, self.unit, self.explains = library, text, text.unit, explains
        self.limits = integer_limits(flags)
        self.functions = list(self.unit.functions())
        longest = max(rule.idiom.statements for rule in library.rules)
        several = any(
            rule.idiom.statements > 1 or len(rule.idiom.pattern.steps) > 1 for rule in library.rules
        )
        self.longest = longest + _MORE_STATEMENTS if several else 1
        self.sites: list[_Site] = []
        self.remarks: list[Remark] = []

    def function(self, function: Node) -> None:
        flow = Flow(self.text, function)
        if not (loops := [node for node in flow.nodes if node.is_loop]):
            return
        context = Context(self.library, self.limits, flow, self._barred(flow), self.explains)
        if not (problem := self.unit.problem_in(self.unit.spelling(function))):
            return self._inside(context, function.children[-1])
        for loop in loops:
            self._remark(context, loop, reason=f"libclang cannot read its function: {problem.message}")

    @cached_property
    def _users(self) -> Mapping[str, list[int]]:
        """For each name that a call needs, the rules that need it."""
        users: dict[str, list[int]] = {}
        for number, rule in enumerate(self.library.rules):
            for name in rule.replacement.needs:
                users.setdefault(name, []).append(number)
        return users

    @cached_property
    def _taken(self) -> set[str]:
        """The program's macros that would change a call."""
        own = {macro.name for macro in self.unit.macros if not macro.is_system} & self._users.keys()
        rules = self.library.rules
        return {
            name
            for name in own
            if any(name not in rules[n].replacement.headers.macros for n in self._users[name])
        }

    @cached_property
    def _macros(self) -> Mapping[str, int]:
        """Where each one without parameters is first defined."""
        return {macro.name: macro.offset for macro in reversed(self.unit.macros) if not macro.has_parameters}

    @cached_property
    def _implementations(self) -> Mapping[str, list[int]]:
        """For each function of this file, the rules whose replacements may lead to it."""
        defined, found = {self.unit.spelling(f): f for f in self.functions}, dict[str, list[int]]()
        for number, rule in enumerate(self.library.rules):
            pending = list(rule.replacement.mentions & defined.keys())
            while pending:
                if number not in found.setdefault(name := pending.pop(), []):
                    found[name].append(number)
                    named = (self.unit.declaration(n) for n in defined[name].walk() if n.kind == Kind.NAME)
                    pending += {d.name for d in named if d.kind == Kind.FUNCTION} & defined.keys()
        return found

    def _barred(self, flow: Flow) -> dict[int, str]:
        own = self._implementations.get(self.unit.spelling(flow.function), ())
        barred = dict.fromkeys(own, "its replacement calls this very function")
        for name in sorted((flow.names | self._taken) & self._users.keys()):
            barred |= dict.fromkeys(self._users[name], f"`{name}` means something else here")
        return barred

    def _inside(self, context: Context, above: Node) -> None:
        """Search the statements that are the children of this one."""
        at = 0
        while at < len(above.children):
            at += self._run(context, above, at) or self._statement(context, above, at)

    def _run(self, context: Context, above: Node, at: int) -> int:
        """The length of the longest run of several statements that starts here and is raised, or 0."""
        for count in (
            range(min(self.longest, len(above.children) - at), 1, -1) if above.kind == Kind.BLOCK else ()
        ):
            if any(_loop(node) for node in above.children[at : at + count]):
                with suppress(Refusal):
                    self._raise(context, above, at, count)
                    return count
        return 0

    def _statement(self, context: Context, above: Node, at: int) -> int:
        node = above.children[at]
        loop = _loop(node)
        if loop:
            try:
                self._raise(context, above, at, 1)
                return 1
            except Refusal as refusal:
                self._remark(context, loop, reason=str(refusal))
        if node.kind >= Kind.ATTRIBUTED and node.kind != Kind.DECLARATION and not self._is_raised(node):
            if not (barrier := self.text.barrier(node)):
                self._inside(context, self._innermost(context, node, loop) if loop else node)
            else:
                for inner in (part for part in node.walk() if part.is_loop and part is not loop):
                    self._remark(context, inner, reason=f"it stands under `{barrier}`")
        return 1

    def _innermost(self, context: Context, node: Node, loop: Node) -> Node:
        """The last of the loops that OpenMP makes one with this one. Nothing may come between them."""
        for _ in range(1, count := self.text.collapsed(node)):
            if not (inner := next((part for part in loop.children[-1].walk() if part.is_loop), None)):
                break
            self._remark(context, loop := inner, reason=f"it stands under `collapse({count})`")
        return loop

    def _is_raised(self, node: Node) -> bool:
        return node.kind == Kind.IF and self.unit.text.startswith(_MARK.encode(), self.text.start(node) or 0)

    def _raise(self, context: Context, above: Node, at: int, count: int) -> None:
        nodes = above.children[at : at + count]
        kept = list(takewhile(lambda node: node.kind == Kind.DECLARATION, nodes))
        run = nodes[len(kept) :]
        if kept and self.text.between(self.text.start(kept[0]) or 0, self.text.start(run[0]) or 0):
            raise Refusal("a directive stands among its statements")
        placement = self.text.placement(run)
        try:
            found = raised(context, kept, run, placement.sharing)
        except RecursionError:
            raise Refusal("it is too large") from None
        self._require_no_macro(nodes, placement.start)
        self.sites.append(_Site(placement, found))
        self._remark(context, run[0], rules=tuple(rule.name for rule in found.rules))

    def _require_no_macro(self, run: Sequence[Node], start: int) -> None:
        """After `#define w (w + 1)`, no text can name the variable `w`."""
        for node in (part for top in run for part in top.walk() if part.kind in (Kind.NAME, Kind.MEMBER)):
            if self._macros.get(name := self.unit.declaration(node).name, start) < start:
                raise Refusal(f"`{name}` is also a macro")

    def _remark(self, context: Context, node: Node, rules: tuple[str, ...] = (), reason: str = "") -> None:
        if (start := self.text.start(node)) is not None:
            column = len(self.text.before(start).decode("utf-8-sig", "replace")) + 1
            name = self.unit.spelling(context.flow.function)
            self.remarks.append(Remark(self.text.line(start), column, name, rules, reason))


def _loop(node: Node) -> Node | None:
    node = node.children[-1] if node.kind == Kind.ATTRIBUTED and node.children else node
    return node if node.is_loop else None


def _insertions(text: Text, sites: Sequence[_Site]) -> Iterator[tuple[int, str]]:
    """A program that mentions `__LINE__` keeps its numbering."""
    unit = text.unit
    files = [unit.text, *(header.read_bytes() for header in unit.own_headers())]
    is_numbered = any(b"__LINE__" in blanked(file) for file in files if b"__LINE__" in file)

    def resumed(offset: int) -> str:
        return f"#line {unit.presumed_line(offset)}\n" if is_numbered else ""

    offset = prelude_offset(text, [site.placement.start for site in sites])
    rules = list({id(rule): rule for site in sites for rule in site.raised.rules}.values())
    inserted = " ".join(text for site in sites for text in (*site.raised.tests, *site.raised.lines))
    if lines := list(prelude(text, offset, rules, inserted)):
        yield offset, "".join(f"{line}\n" for line in lines) + resumed(offset)
    for site in sites:
        start, end, braces = site.placement.start, site.placement.end, site.placement.stands_alone
        line = text.before(start)
        indent = line[: len(line) - len(line.lstrip(b" \t"))].decode()
        head = [*_test(site.raised.tests, _WIDTH - len(indent)), *(f"  {line}" for line in site.raised.lines)]
        yield start, "{ " * braces + f"\n{indent}".join([*head, "} else {\n"]) + resumed(start) + indent
        yield end, " }" * (1 + braces)


def _test(tests: Sequence[str], width: int) -> list[str]:
    lines = [_MARK]
    for index, test in enumerate(tests or ["1"]):
        piece = test + (" &&" if index + 1 < len(tests) else ") {")
        if len(lines[-1]) + len(piece) < width:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"    {piece}")
    return lines


def _spliced(text: Text, insertions: Sequence[tuple[int, str]]) -> bytes:
    pieces, done = [], 0
    for offset, inserted in insertions:
        pieces += [text.unit.text[done:offset], inserted.replace("\n", text.newline).encode()]
        done = offset
    return b"".join([*pieces, text.unit.text[done:]])
