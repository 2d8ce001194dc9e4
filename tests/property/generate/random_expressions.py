"""Random well-typed patterns and expressions, as text.

Recursion ends by construction: a recursive call takes either a strict subterm of the caller's first
parameter, or the caller's `fuel` less one. Trees not yet used are preferred, since they make moves.
"""

from dataclasses import dataclass, replace
from itertools import count

from property.generate.random_types import NUMBERS, applied, branching, lowest, random_scalar, tupled
from rew.lang.flatten import children
from rew.lang.types import BOOL, I64, Array, Arrow, Product, Scalar, Variant, holds_tree

LOGGED = Arrow((I64,), I64, pure=False)
MIXED = Arrow((I64, I64), I64, pure=True)
EXTERNS = "extern note : int -> int\nextern pure mix : (int, int) -> int\nextern pure to_ptr : int -> ptr"


@dataclass(eq=False)
class Name:
    text: str
    type: object
    rank: int = 0  # 1 for the first parameter, 2 for a strict subterm of it
    used: bool = False


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple
    result: object
    fueled: bool = False  # its first parameter is `fuel`


@dataclass(frozen=True)
class Scope:
    names: tuple = ()
    group: tuple = ()  # the functions that may be called recursively here

    def plus(self, names):
        hidden = {name.text for name in names}
        return replace(self, names=(*(n for n in self.names if n.text not in hidden), *names))

    def without_some(self, rng):
        """Names that go out of use make last uses, and so moves."""
        return replace(self, names=tuple(n for n in self.names if not n.used or rng.random() < 0.4))

    def of(self, type_):
        return [name for name in self.names if name.type == type_]


class Writer:
    """Writes the parts of one definition. `faults` and `effects` say whether it may have any."""

    def __init__(self, rng, world, callable_, *, faults, effects):
        self.rng, self.world, self.callable = rng, world, callable_
        self.faults, self.effects = faults, effects
        self.nesting = 0.25  # The chance of an `if`, a `let` or a `match` where one may stand.
        self.numbers = count()

    def chance(self, probability):
        return self.rng.random() < probability

    def fresh(self, type_, rank=0):
        return Name(f"{'s' if holds_tree(type_) else 'x'}{next(self.numbers)}", type_, rank)

    def plain_type(self):
        if self.chance(0.1):
            return Product((self.plain_type(), self.plain_type()))
        return self.rng.choice([I64, I64, BOOL, *self.world.scalars, *self.world.plains])

    def pattern(self, type_, depth, bound, rank=0, total=False):
        """A pattern whose variables are appended to `bound`. A `total` one always matches."""
        if isinstance(type_, Product) and self.chance(0.85):
            text = tupled([self.pattern(item, depth, bound, 2 * (rank > 1), total) for item in type_.items])
        elif isinstance(type_, Variant) and depth > 0 and not total:
            inner = branching(type_)
            constructor = self.rng.choice(inner if inner and self.chance(0.85) else type_.constructors)
            start = len(bound)
            text = self.taken_apart(constructor, depth, bound, rank)
            if self.chance(0.08):
                text = self._either(text, type_, bound[start:])
        elif isinstance(type_, Scalar) and type_.kind != "ptr" and not total and self.chance(0.05):
            literals = [random_scalar(self.rng, type_, spread=3) for _ in range(self.rng.randint(1, 2))]
            text = f"({' | '.join(literals)})"
        elif self.chance(0.1):
            return "_"
        else:
            bound.append(self.fresh(type_, rank))
            return bound[-1].text
        if self.chance(0.1):
            bound.append(self.fresh(type_, rank))
            return f"({text} as {bound[-1].text})"
        return text

    def taken_apart(self, constructor, depth, bound, rank, total=False):
        deeper = min(0.6, 1.2 / max(len(children(constructor)), 1))
        depths = [depth - 1 if self.chance(deeper) else 0 for _ in constructor.fields]
        fields = zip(constructor.fields, depths, strict=True)
        return applied(
            constructor, [self.pattern(f.type, d, bound, 2 * bool(rank), total) for f, d in fields]
        )

    def _either(self, text, type_, names):
        """`text`, or another pattern that binds the same names in other places, if one is found."""

        def other(type_, depth, left):
            fitting = [name for name in left if name.type == type_]
            if fitting and depth < 3 and self.chance(0.7):
                left.remove(name := self.rng.choice(fitting))
                return name.text
            if isinstance(type_, Product):
                return tupled([other(item, depth, left) for item in type_.items])
            if isinstance(type_, Variant) and (depth == 3 or (depth > 0 and left)):
                constructor = self.rng.choice(type_.constructors)
                return applied(constructor, [other(f.type, depth - 1, left) for f in constructor.fields])
            return "_"

        for _ in range(8):
            left = list(names)
            alternative = other(type_, 3, left)
            if not left:
                return f"({' | '.join(self.rng.sample([text, alternative], 2))})"
        return text

    def clauses(self, subject, rank, scope, body, depth=2, most=3, complete=True):
        """Clauses on a value of type `subject`; `body` writes a right-hand side for a scope."""
        lines = []
        for _ in range(self.rng.randint(1, most)):
            bound = []
            pattern = self.pattern(subject, self.rng.randint(1, depth), bound, rank)
            inner = self._branch(scope).plus(bound)
            guard = f" when {self.condition(self._branch(inner))}" if self.chance(0.25) else ""
            lines.append(f"| {pattern}{guard} -> {body(inner)}")
        if complete and not (self.faults and self.chance(0.15)):
            lines.append(f"| _ -> {body(self._branch(scope))}")
        return lines

    @staticmethod
    def _branch(scope):
        return replace(scope, names=tuple(map(replace, scope.names)))

    def condition(self, scope):
        return self._operation(BOOL, scope, 1, True)

    def expression(self, type_, scope, depth, typed=True):
        """An expression of `type_`. Unless the context is `typed`, its literals say their own type."""
        rng = self.rng
        if isinstance(type_, Arrow) or (isinstance(type_, Array) and not self.world.arrays):
            return self._reference(type_, scope)
        if self.faults and typed and self.chance(0.02):
            return f'fail "{type_} at depth {depth}"' if depth % 2 else "fail"
        if depth >= 0 and type_ in NUMBERS and (self.effects or scope.of(LOGGED)) and self.chance(0.3):
            return f"{type_}({self._reference(LOGGED, scope)}({self.expression(I64, scope, depth - 1)}))"
        if depth >= 0 and self.chance(0.45) and (text := self._recursion(type_, scope, depth)):
            return text
        if depth > 0:
            if self.chance(0.22) and (text := self._call(type_, scope, depth)):
                return text
            if self.chance(self.nesting):
                return rng.choice([self._if, self.let, self.let, self.match])(type_, scope, depth, typed)
        if self.chance(0.35 if depth > 0 else 0.9) and (name := self.variable(type_, scope)):
            return name
        match type_:
            case Product(items):
                return tupled([self.expression(item, scope, depth - 1, typed) for item in items])
            case Array():
                return self._array(type_, scope, depth, typed)
            case Variant():
                constructor = rng.choice(type_.constructors if depth > 0 else lowest(type_))
                return self.built(constructor, scope, depth - 1)
        if depth > 0:
            return self._operation(type_, scope, depth, typed)
        return self._literal(type_, scope, typed)

    def built(self, constructor, scope, depth):
        return applied(constructor, [self.expression(f.type, scope, depth) for f in constructor.fields])

    def moved(self, type_, scope, depth):
        """A term of constructors and variables only, that tends to use each subtree once."""
        if not holds_tree(type_):
            return self.expression(type_, scope, self.rng.choice([0, 0, 0, 1]))
        if isinstance(type_, Product):
            return tupled([self.moved(item, scope, depth) for item in type_.items])
        unused = [name for name in scope.of(type_) if not name.used and name.rank != 1]
        inner = branching(type_)
        if depth > 0 and inner and self.chance(0.8 if len(unused) > 1 else 0.3):
            constructor = self.rng.choice(inner)
            depths = [self.rng.randint(0, depth - 1) for _ in constructor.fields]
            order = self.rng.sample(range(len(depths)), len(depths))
            fields = {i: self.moved(constructor.fields[i].type, scope, depths[i]) for i in order}
            return applied(constructor, [fields[i] for i in sorted(fields)])
        if (unused or self.chance(0.5)) and (name := self.variable(type_, scope)):
            return name
        return self.built(self.rng.choice(lowest(type_)), scope, -1)

    def variable(self, type_, scope, rank=0):
        names = [name for name in scope.of(type_) if name.rank >= rank]
        unused = [name for name in names if not name.used and name.rank != 1]
        if not names:
            return None
        name = self.rng.choice(unused if unused and self.chance(0.85) else names)
        name.used = True
        return name.text

    def _reference(self, type_, scope):
        externs = {LOGGED: ["note"], MIXED: ["mix"]}.get(type_, [])
        return self.rng.choice([name.text for name in scope.of(type_)] + externs)

    def _literal(self, scalar, scope, typed):
        if scalar.kind == "ptr":
            return self.variable(scalar, scope) or "to_ptr(1)"
        text = random_scalar(self.rng, scalar)
        if typed or scalar in (BOOL, I64):
            return text
        return f"{scalar}({text if scalar.kind == 'float' else min(int(text), I64.greatest)})"

    def _callable(self, signature, scope):
        arrays = [type_ for type_ in signature.parameters if isinstance(type_, Array)]
        return self.world.arrays or all(map(scope.of, arrays))

    def _call(self, type_, scope, depth):
        fitting = [s for s in self.callable if s.result == type_ and self._callable(s, scope)]
        if not fitting:
            return None
        callee = self.rng.choice(fitting)
        return self.called(callee, [str(self.rng.randint(0, 2))] * callee.fueled, scope, depth - 1)

    def _recursion(self, type_, scope, depth):
        fitting = [s for s in scope.group if s.result == type_ and self._callable(s, scope)]
        if not fitting:
            return None
        callee = self.rng.choice(fitting)
        first = "fuel - 1" if callee.fueled else self.variable(callee.parameters[0], scope, rank=2)
        return first and self.called(callee, [first], scope, depth - 1)

    def called(self, callee, given, scope, depth):
        rest = [self.expression(type_, scope, depth) for type_ in callee.parameters[len(given) :]]
        return f"{callee.name}{tupled(given + rest)}" if callee.parameters else callee.name

    def _if(self, type_, scope, depth, typed):
        condition = self.condition(scope)
        then, otherwise = (self.expression(type_, s, depth - 1, typed) for s in (self._branch(scope), scope))
        return f"(if {condition} then {then} else {otherwise})"

    def _subject(self, scope, depth):
        """Something to bind or take apart: its text, type and rank."""
        results = [s.result for s in (*scope.group, *scope.group, *self.callable)]
        if results and self.chance(0.6):
            type_ = self.rng.choice(results[: 2 * len(scope.group)] or results)
            if text := self._recursion(type_, scope, depth) or self._call(type_, scope, depth):
                return text, type_, 0
        held = [
            name
            for name in scope.names
            if isinstance(name.type, Variant | Product) or name.type in self.world.arrays
        ]
        if held and self.chance(0.55):
            one, other = self.rng.choice(held), self.rng.choice(held)
            if self.chance(0.25):
                return f"({one.text}, {other.text})", Product((one.type, other.type)), 0
            return one.text, one.type, one.rank
        type_ = self.rng.choice([*self.world.trees, self.plain_type()])
        return self.expression(type_, scope, depth - 1, typed=False), type_, 0

    def let(self, type_, scope, depth, typed=True):
        text, bound_type, rank = self._subject(scope, depth)
        bound = []
        pattern = self.pattern(bound_type, 1, bound, rank, total=not (self.faults and self.chance(0.1)))
        hidden = [name for name in scope.names if name.text != "fuel"]
        if hidden and self.chance(0.1):
            pattern = self.rng.choice(hidden).text
            bound = [Name(pattern, bound_type, rank)]
        return f"(let {pattern} = {text} in {self.expression(type_, scope.plus(bound), depth - 1, typed)})"

    def passing(self, scope):
        """A `let ... in ` that calls a function on variables and small terms, and the scope after it."""
        held = {name.type for name in scope.names if holds_tree(name.type)}
        known = [s for s in self.callable if held & {*s.parameters, s.result} and self._callable(s, scope)]
        if not (known or scope.group):
            return "", scope
        callee = self.rng.choice([*known[-6:], *scope.group, *scope.group])
        first = [self.variable(callee.parameters[0], scope, rank=2)] if callee in scope.group else []
        if None in first:
            return "", scope
        first += [str(self.rng.randint(0, 2))] * callee.fueled
        rest = [
            self.moved(type_, scope, self.rng.choice([0, 0, 1])) for type_ in callee.parameters[len(first) :]
        ]
        bound = []
        pattern = self.pattern(callee.result, 0, bound, total=True)
        return f"let {pattern} = {applied(callee, first + rest)} in ", scope.plus(bound)

    def match(self, type_, scope, depth, typed=True):
        text, subject, rank = self._subject(scope, depth)
        lines = self.clauses(
            subject, rank, scope, lambda s: self.expression(type_, s, depth - 1, typed), most=2
        )
        return f"(match {text} {{ {' '.join(lines)} }})"

    def _operation(self, scalar, scope, depth, typed):
        rng = self.rng

        def operand(type_=scalar, typed=typed):
            return self.expression(type_, scope, depth - 1, typed)

        def number():
            seen = [name.type for name in scope.names if name.type in NUMBERS]
            return rng.choice(seen if seen and self.chance(0.9) else NUMBERS)

        if scalar.kind == "ptr":
            return self._literal(scalar, scope, typed)
        if scalar == BOOL:
            if self.chance(0.2):
                return rng.choice(["({} && {})", "({} || {})", "(!{} && {})"]).format(operand(), operand())
            values = [name.type for name in scope.names if not isinstance(name.type, Array | Arrow)]
            compared = rng.choice(values) if values and self.chance(0.25) else number()
            signs = ["==", "!=", *["<", "<=", ">", ">="] * (compared in NUMBERS)]
            return f"({operand(compared, False)} {rng.choice(signs)} {operand(compared, False)})"
        if scalar == I64 and self.chance(0.5 if scope.of(MIXED) else 0.05):
            return f"{self._reference(MIXED, scope)}({operand(typed=True)}, {operand(typed=True)})"
        if (arrays := scope.of(Array(scalar))) and self.chance(0.5):
            index = rng.choice([type_ for type_ in (*self.world.scalars, I64) if type_.is_integer])
            array = rng.choice(arrays).text
            return f"{array}[{operand(index, False)}]" if self.chance(0.8) else f"{scalar}(len({array}))"
        if self.chance(0.2):
            return f"{scalar}({operand(BOOL if self.chance(0.2) else number(), False)})"
        forms = ["({} + {})", "({} - {})", "({} * {})"] * 2 + ["min({}, {})", "max({}, {})", "abs({})"]
        forms += ["(-({}))"] if scalar.kind != "unsigned" else []
        if scalar.kind == "float":
            forms += ["({} / {})", "({} % {})", "sqrt({})", "floor({})", "exp({})", "log({})"]
        else:
            forms += ["bit_and({}, {})", "bit_or({}, {})", "bit_xor({}, {})", "({} / 3)", "({} % 2)"]
            forms += ["({} / {})", "({} % {})"] * (3 if self.faults else 0)
            if self.chance(0.1):
                amount = operand(rng.choice([n for n in NUMBERS if n.is_integer]), False)
                return f"shift_{rng.choice(['left', 'right'])}({operand()}, {amount})"
        form = rng.choice(forms)
        return form.format(*(operand() for _ in range(form.count("{}"))))
