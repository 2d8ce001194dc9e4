"""The checked program: what both front ends produce, and all that the later passes read.

Every name is resolved and every expression has its type. Nodes are compared by identity.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from rew.lang.flatten import cells
from rew.lang.source import Span
from rew.lang.types import BOOL, PTR, Arrow, Constructor, Product, Type, Variant
from rew.pickles import restore_fields

Number: TypeAlias = bool | int | float

# `floor_div` and `floor_mod` are Python's `//` and `%`. A `cast` converts to the type of its node,
# and `&&` and `||` are written with `If`. The operands of a comparison have one type, which need not be a
# scalar. `round` is C's, which takes a half away from zero, and `rint` takes it to even. A count
# of bits has the type of its operand.
#
# Those from `index` on take an array first, in any storage. Their indices have any integer types, and all
# else that they take has exactly the array's element type, or is an array of that. The type of the node has
# room for any result.
Operator: TypeAlias = Literal[
    "add", "sub", "mul", "div", "mod", "floor_div", "floor_mod", "neg", "not",
    "eq", "ne", "lt", "le", "gt", "ge",
    "min", "max", "abs", "sqrt", "exp", "log", "floor",
    "sin", "cos", "tan", "atan2", "tanh", "pow", "ceil", "round", "log2", "fma",
    "rint", "asin", "acos", "atan", "sinh", "cosh", "log10", "log1p", "expm1", "exp2", "cbrt", "erf",
    "hypot", "copysign",
    "bit_and", "bit_or", "bit_xor", "shift_left", "shift_right",
    "bit_not", "popcount", "leading_zeros", "trailing_zeros",
    "cast",
    "index", "len", "slice", "concat", "set", "push", "insert_at", "remove_at", "rank",
    "compare",  # Only the back end has it: -1, 0 or 1 for two arrays of bytes.
]  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Variable:
    """One binding. Both sides of an or-pattern bind the same `Variable`."""

    name: str
    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    type: Type
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Wildcard(Node):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Binding(Node):
    """`pattern as variable`. A bare variable binds a wildcard."""

    variable: Variable
    pattern: Pattern


@dataclass(frozen=True, slots=True, eq=False)
class LiteralPattern(Node):
    """Matches what is `==` to the value."""

    value: Number


@dataclass(frozen=True, slots=True, eq=False)
class ConstructorPattern(Node):
    constructor: Constructor
    fields: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True, eq=False)
class TuplePattern(Node):
    items: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True, eq=False)
class OrPattern(Node):
    """The first alternative that matches binds. If the guard then fails, so does the clause."""

    alternatives: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True, eq=False)
class ArrayPattern(Node):
    """Matches an array of just these `items`, or with a `rest` one that starts with them.

    A string is its bytes. A `rest` is a variable or a wildcard, and has the array's capacity but is not
    fixed. The array's type need not allow this length.
    """

    items: tuple[Pattern, ...]
    rest: Pattern | None


Pattern: TypeAlias = (
    Wildcard | Binding | LiteralPattern | ConstructorPattern | TuplePattern | OrPattern | ArrayPattern
)


@dataclass(frozen=True, slots=True, eq=False)
class Constant(Node):
    """A literal, already rounded to its type."""

    value: Number


@dataclass(frozen=True, slots=True, eq=False)
class Use(Node):
    variable: Variable


@dataclass(frozen=True, slots=True, eq=False)
class Construct(Node):
    constructor: Constructor
    fields: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Tuple(Node):
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Primitive(Node):
    operator: Operator
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Call(Node):
    """A call of one of the program's definitions. Naming a constant calls it without arguments."""

    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class OutsideCall(Node):
    """A call of an `extern`, or of a function parameter."""

    callee: Extern | Variable
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class ExternValue(Node):
    """An `extern` named as the argument for a function parameter."""

    extern: Extern


@dataclass(frozen=True, slots=True, eq=False)
class If(Node):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    pattern: Pattern
    guard: Expression | None
    body: Expression
    span: Span | None  # None if the compiler made it up


@dataclass(frozen=True, slots=True, eq=False)
class Match(Node):
    """Also stands for `let`, as a match with one clause, and for the body of a `rewrite`."""

    subject: Expression
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Normalize(Node):
    """The whole body of a `normalize`. In the clauses, `target` is the subterm being tried."""

    target: Variable
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, eq=False)
class Fail(Node):
    """It has no slots, so that one from a pickle without a message has the default."""

    message: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class ArrayOf(Node):
    """`[a, b]`, or a string as its bytes. Its type has room for the items."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Convert(Node):
    """The same value, in a type that differs only in the storage of arrays, at any depth of tuples and
    arrays. A length that does not fit is `out-of-bounds`. Nothing else ever changes the type of a value."""

    value: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Each:
    """`pattern in source`, or with a `stop`, `pattern in source .. stop`. Both are evaluated once, before the
    rest of what has them. An element that the pattern misses is `no-match`."""

    pattern: Pattern
    source: Expression
    stop: Expression | None


@dataclass(frozen=True, slots=True, eq=False)
class Comprehension(Node):
    """Its type has room for any result."""

    each: Each
    condition: Expression | None
    element: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Loop(Node):
    """`for each with pattern = start { next }`. `start`, `pattern` and `next` have the type of the node.

    Only Python has a `condition`, and loops without `each`. Before each round that is left, the loop ends
    unless the condition holds. That sees the names of `pattern`, but not those of `each`.
    """

    each: Each | None
    pattern: Pattern
    start: Expression
    condition: Expression | None
    next: Expression


@dataclass(frozen=True, slots=True, eq=False)
class SortBy(Node):
    """Has the type of the `array`. The `key` of each element is evaluated once, from the first to the last.
    Keys are ordered as by `<`, except that a NaN equals a NaN and follows every number."""

    array: Expression
    pattern: Pattern
    key: Expression


@dataclass(frozen=True, slots=True, eq=False)
class Unset(Node):
    """A value that is passed along but never looked at. Python's loops start some of their state so."""


@dataclass(frozen=True, slots=True, eq=False)
class Scheduled(Node):
    """A whole body, which makes each of its `calls` as often as its `scheduler` likes, and on any thread.

    Their arguments are parameters, and then `Unset`s for the values that the scheduler supplies. It also
    makes the result, which is one vector or several. The front end that gives it lets the evaluator run it,
    and `emit` write it.
    """

    scheduler: object
    calls: tuple[Call, ...]


Expression: TypeAlias = (
    Constant | Use | Construct | Tuple | Primitive | Call | OutsideCall | ExternValue
    | If | Match | Normalize | Fail | ArrayOf | Convert | Comprehension | Loop | SortBy | Unset | Scheduled
)  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Extern:
    name: str
    type: Arrow
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """A definition. `target` is the parameter that `rewrite` or `normalize` replaces, if it holds a tree.

    The trees of `target` are then the first trees of the result, in the same order.
    """

    name: str
    parameters: tuple[Variable, ...]
    result: Type
    body: Expression
    target: Variable | None
    inplace: bool
    atomic: bool
    doc: str
    span: Span


def ordinary(name: str, parameters: tuple[Variable, ...], body: Expression, span: Span) -> Function:
    """A function that the compiler makes, which rewrites nothing and has no attributes."""
    return Function(name, parameters, body.type, body, None, inplace=False, atomic=False, doc="", span=span)


@dataclass(frozen=True, eq=False)
class Machine:
    """A state that the caller keeps, and the two definitions that make a node of it.

    The state is some trees, perhaps none, and a plain value whose first item counts the ticks. `step` takes
    those and then the inputs, and gives them anew and then the outputs. `start` takes the plain value, and
    gives the first one and then the trees, or `true` if there are none. From outside, both rewrite the plain
    value where it lies.

    `names` has one for each item of the plain value, and `tree_names` one for each tree. The `box` is a tree
    type that the spec does not define. `origins` has the text that defines what goes by a name in `step`.
    """

    step: Function
    start: Function
    outputs: tuple[Variable, ...]
    names: tuple[str, ...]
    box: Variant | None
    tree_names: tuple[str, ...]
    origins: Mapping[str, Span]

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def inputs(self) -> tuple[Variable, ...]:
        return self.step.parameters[2 if self.step.target else 1 :]

    @property
    def record(self) -> Product:
        """What the caller keeps of the plain value: whether the state is partial, and then each cell."""
        return Product((BOOL, *cells(self.state(self.step).type)))

    @property
    def labels(self) -> dict[Variable, tuple[str, ...]]:
        """Those of the items of each parameter that holds some of the state."""
        trees = {self.step.target: self.tree_names} if self.step.target else {}
        return {self.state(self.step): self.names, **trees}

    @staticmethod
    def state(function: Function) -> Variable:
        """The parameter of either definition for the plain value, or from outside for its address."""
        return function.parameters[1 if function.target else 0]

    @cached_property
    def outward(self) -> Mapping[str, Function]:
        """Both definitions as their callers see them: with an address for the plain value, which is no
        result."""

        def seen(function: Function) -> Function:
            assert isinstance(function.result, Product)
            parameters, results = list(function.parameters), list(function.result.items)
            index = parameters.index(self.state(function))
            parameters[index], _ = Variable("state", PTR), results.pop(index)
            result = Product(tuple(results)) if results[1:] else results[0]
            return replace(function, parameters=tuple(parameters), result=result)

        return {function.name: seen(function) for function in (self.step, self.start)}

    def __str__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{v.name} : {v.type}" for v in own) for own in (self.inputs, self.outputs)
        )
        return f"node {self.name} ({inputs}) returns ({outputs})"


@dataclass(frozen=True, eq=False)
class Program:
    """All definitions, those of used modules included, in the order of the source.

    `helpers` are the functions that nothing outside can call: instances, lambdas, and those that a module
    keeps to itself. `generic` names the definitions that have only instances. What named modules share has
    the prefix of the first, and `synonyms` pairs each of its other names with that one.
    """

    variants: Mapping[str, Variant]
    aliases: Mapping[str, Type]
    functions: Mapping[str, Function]
    externs: Mapping[str, Extern]
    helpers: Mapping[str, Function] = field(default_factory=dict)
    generic: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, str], ...] = ()
    total: tuple[tuple[str, Span], ...] = ()  # The definitions that are marked `@total`, and where.
    machines: tuple[Machine, ...] = ()

    __setstate__ = restore_fields

    @property
    def definitions(self) -> Mapping[str, Function]:
        return {**self.functions, **self.helpers}

    @property
    def exported_machines(self) -> list[Machine]:
        return [machine for machine in self.machines if machine.name in self.functions]

    @property
    def exported(self) -> Mapping[str, Function]:
        """The `functions` as their callers see them."""
        return {
            **self.functions,
            **{n: f for machine in self.exported_machines for n, f in machine.outward.items()},
        }

    @property
    def callable(self) -> Mapping[str, Function]:
        """The `functions` that are no machine's."""
        own = {name for machine in self.machines for name in machine.outward}
        return {name: function for name, function in self.functions.items() if name not in own}


def subexpressions(expression: Expression) -> Iterator[Expression]:
    """The expression and all those inside it, in the order of the text."""
    pending = [expression]
    while pending:
        yield (node := pending.pop())
        inside: list[Expression] = []
        match node:
            case Call(arguments=parts) | OutsideCall(arguments=parts) | Primitive(operands=parts):
                inside += parts
            case Construct(fields=parts) | Tuple(items=parts) | ArrayOf(items=parts) | Scheduled(calls=parts):
                inside += parts
            case Convert():
                inside.append(node.value)
            case Comprehension(each=each):
                inside += filter(None, (node.element, each.source, each.stop, node.condition))
            case Loop(each=each):
                inside += filter(None, (each.source, each.stop) if each else ())
                inside += filter(None, (node.start, node.condition, node.next))
            case SortBy():
                inside += node.array, node.key
            case If():
                inside += node.condition, node.then, node.otherwise
            case Match() | Normalize():
                inside += [node.subject] if isinstance(node, Match) else []
                inside += (part for clause in node.clauses for part in (clause.guard, clause.body) if part)
        pending += reversed(inside)


def reached(function: Function, definitions: Mapping[str, Function]) -> list[Function]:
    """The function and those that it calls, however indirectly, the nearest first."""
    found, names = [function], {function.name}
    for caller in found:
        for node in subexpressions(caller.body):
            if isinstance(node, Call) and node.function not in names:
                names.add(node.function)
                found.append(definitions[node.function])
    return found
