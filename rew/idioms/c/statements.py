"""C statements to assignments, branches and `while` loops."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import count

from rew.idioms.c.expressions import Expressions, Name
from rew.idioms.c.nodes import Declaration, Kind, Node
from rew.idioms.c.text import Text
from rew.idioms.terms import (
    Assign,
    CType,
    Do,
    If,
    Integer,
    Load,
    Op,
    Refusal,
    Statement,
    Symbol,
    Term,
    While,
    parts,
    type_of,
)

RESULT = "rew_result"

_DEEPEST = 6  # Each level of loops doubles the work of symbolic execution.
_MOST_ASSIGNMENTS = 300  # That work grows with their square.
_REFUSED: dict[int, str] = {
    Kind.BREAK: "it may end early, with `break`",
    Kind.CONTINUE: "it may skip a part of a round, with `continue`",
    Kind.RETURN: "it may end early, with `return`",
    Kind.GOTO: "it has a `goto`",
    Kind.LABEL: "it has a label that may be jumped to",
    Kind.CASE: "it has a label",
    Kind.DEFAULT: "it has a label",
    Kind.SWITCH: "it has a `switch`",
    Kind.ASM: "it has assembly code",
}


class Statements:
    """Reads one run. If that ends in `return`, the value is assigned to `result`. A label that is not among
    the `targets` of jumps only names its statement."""

    def __init__(self, text: Text, expressions: Expressions, targets: Container[str] = ()) -> None:
        self.text, self.unit, self.expressions, self.targets = text, text.unit, expressions, targets
        self.declared: list[Declaration] = []
        self.assigned: dict[Symbol, None] = {}
        self.result: Symbol | None = None
        self._counters = count()
        self._assignments = 0

    def run(self, nodes: Sequence[Node]) -> tuple[Statement, ...]:
        if nodes[-1].kind != Kind.RETURN or not nodes[-1].children:
            return self._all(nodes, 0)
        body, (before, value, after) = self._all(nodes[:-1], 0), self._full(nodes[-1].children[0])
        if after or type_of(value) is CType.Pointer:
            raise Refusal("it returns a pointer, or changes a variable as it returns")
        if self.expressions.is_rule and isinstance(value, Symbol) and value in self.assigned:
            self.result = value
            return *body, *before
        self.result = self.expressions.symbol(Name(RESULT, type_of(value)))
        return *body, *before, Assign(self.result, value)

    def _all(self, nodes: Sequence[Node | None], depth: int) -> tuple[Statement, ...]:
        return tuple(statement for node in nodes if node for statement in self._one(node, depth))

    def _one(self, node: Node, depth: int) -> Sequence[Statement]:
        match node.kind, node.children:
            case Kind.BLOCK | Kind.DECLARATION | Kind.EMPTY | Kind.PARENTHESES, children:
                return self._all(children, depth)
            case Kind.ATTRIBUTED, [*_, inner]:
                return self._one(inner, depth)
            case Kind.LABEL, [inner] if self.unit.spelling(node) not in self.targets:
                return self._one(inner, depth)
            case Kind.VARIABLE, _:
                return self._variable(node)
            case Kind.FOR, [*_, body]:
                if not (header := self.text.header(node)):
                    raise Refusal("a macro hides which parts its `for` has")
                return *self._all(header[:1], depth), *self._loop(header[1], [body, header[2]], depth)
            case Kind.WHILE, [test, body]:
                return self._loop(test, [body], depth)
            case Kind.DO, [body, test] if test.kind == Kind.INTEGER and self.unit.constant(test) == 0:
                return self._one(body, depth)
            case Kind.DO, [body, test]:
                before, condition, after = self._test(test, depth)
                if after:
                    raise Refusal("its `do` loop counts after its test")
                return [Do(next(self._counters), condition, (*self._one(body, depth + 1), *before))]
            case Kind.IF, [test, yes, *no]:
                with self.expressions.without_effects():
                    condition = self.expressions.value(test)
                return [If(condition, self._all([yes], depth), self._all(no, depth))]
            case Kind.BINARY, both if self.unit.operator(node) == ",":
                return self._all(both, depth)
            case Kind.CAST, [*_, inner] if self.unit.type(node).spelling == "void":
                return self._one(inner, depth)
            case Kind.UNARY, _ if self.unit.operator(node) in ("_++", "_--"):
                return self._with_effects(self.expressions.increment(node))
            case kind, _ if Kind.UNEXPOSED_EXPRESSION <= kind < Kind.ATTRIBUTED:
                before, _, after = self._full(node)
                return *before, *after
        raise Refusal(_REFUSED.get(node.kind, "it has a statement that rules cannot speak of"))

    def _effects(self) -> tuple[list[Assign], list[Assign]]:
        before, after = self.expressions.before, self.expressions.after
        self.expressions.before, self.expressions.after = [], []
        self._assignments += len(before) + len(after)
        if self._assignments > _MOST_ASSIGNMENTS:
            raise Refusal(f"it has more than {_MOST_ASSIGNMENTS} assignments")
        self.assigned |= {step.place: None for step in (*before, *after) if isinstance(step.place, Symbol)}
        return before, after

    def _with_effects(self, step: Assign) -> Sequence[Statement]:
        self.expressions.before.append(step)
        before, after = self._effects()
        return *before, *after

    def _full(self, node: Node) -> tuple[list[Assign], Term, list[Assign]]:
        value = self.expressions.value(node)
        before, after = self._effects()
        return before, value, after

    def _variable(self, node: Node) -> Sequence[Statement]:
        declaration = self.unit.declaration(node)
        has_attribute = any(child.kind >= Kind.FIRST_ATTRIBUTE for child in node.children)
        if declaration.is_static or has_attribute or not declaration.type.scalar or declaration.type.has_rows:
            raise Refusal(f"it declares `{declaration.name}`, which is not a plain variable")
        self.declared.append(declaration)
        variable, initializer = self.expressions.variable(declaration), self.unit.initializer(node)
        return (
            self._with_effects(Assign(variable, self.expressions.value(initializer))) if initializer else ()
        )

    def _loop(self, test: Node | None, body: Sequence[Node | None], depth: int) -> Sequence[Statement]:
        """What the test changes is done at each place that the test is reached from, or leads to."""
        if not test:
            raise Refusal("it has no test")
        before, condition, after = self._test(test, depth)
        counter = next(self._counters)
        return *before, While(counter, condition, (*after, *self._all(body, depth + 1), *before)), *after

    def _test(self, test: Node, depth: int) -> tuple[list[Assign], Term, list[Assign]]:
        if depth == _DEEPEST:
            raise Refusal(f"its loops are more than {_DEEPEST} deep")
        before, condition, after = self._full(test)
        return before, _comparison(condition), after


def _comparison(test: Term) -> Term:
    """Of two bounds the lesser counts, if the second can be computed whatever the first says."""
    match test:
        case Op("<" | "<=" | "!="):
            return test
        case Op("&&", _, [Op("<" | "<=" as name, _, [i, a]), Op(other, _, [j, b])]) if (name, i) == (
            other,
            j,
        ):
            if not any(isinstance(p, Load) or (isinstance(p, Op) and p.name in "/%") for p in parts(b)):
                return Op(name, CType.Int, (i, Op("?:", type_of(a), (Op("<", CType.Int, (a, b)), a, b))))
    return Op("!=", CType.Int, (test, Integer(type_of(test), 0))) if type_of(test).is_integer else test
