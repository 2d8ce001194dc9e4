"""Random patterns and expressions of arrays, strings and loops.

Ranges are short, so loops end soon. Most indices are brought into range, so that few calls end early.
"""

from property.generate.random_expressions import Writer
from property.generate.random_types import NUMBERS, has_order, random_string, tupled
from rew.lang.types import BOOL, I64, U8, Array, Arrow, Product, Scalar, holds_tree

ON_FLOATS = ["sin({})", "cos({})", "tan({})", "tanh({})", "ceil({})", "round({})", "log2({})"]
ON_FLOATS += ["atan2({}, {})", "pow({}, {})", "fma({}, {}, {})"]
ON_INTEGERS = ["bit_not({})", "popcount({})", "leading_zeros({})", "trailing_zeros({})"]


class ArrayWriter(Writer):
    """An array is always written as something that fits its type, or that only may not."""

    def plain_type(self):
        return self.rng.choice(self.world.arrays) if self.chance(0.3) else super().plain_type()

    def pattern(self, type_, depth, bound, rank=0, total=False):
        if not isinstance(type_, Array) or total or not self.chance(0.6 if depth else 0.15):
            return super().pattern(type_, depth, bound, rank, total)
        if type_.text and self.chance(0.6):
            return random_string(self.rng)
        length, below = self._length(type_), 2 * bool(rank)
        has_rest = length and self.chance(0.4)
        count = self.rng.randint(1, length) if has_rest else length
        items = [self.pattern(type_.element, max(depth - 1, 0), bound, below) for _ in range(count)]
        if has_rest:
            bound.append(self.fresh(type_.vector, below))
            items.append(f".. {bound[-1].text}")
        return f"[{', '.join(items)}]"

    def expression(self, type_, scope, depth, typed=True):
        if isinstance(type_, Arrow):
            return super().expression(type_, scope, depth, typed)
        if depth > 0 and self.chance(0.12):
            return self.loop(type_, scope, depth, typed)
        if depth >= 0 and self.chance(0.25) and (text := self._element(type_, scope)):
            return text
        return super().expression(type_, scope, depth, typed)

    def moved(self, type_, scope, depth):
        if isinstance(type_, Array) and holds_tree(type_):
            return self._array(type_, scope, depth, True, lambda t, s, d, _: self.moved(t, s, d))
        return super().moved(type_, scope, depth)

    def variable(self, type_, scope, rank=0):
        """Or an element of one, which is as good a subterm to recurse on."""
        name = super().variable(type_, scope, rank) if self.chance(0.7) else None
        return name or self._element(type_, scope, rank) or super().variable(type_, scope, rank)

    def index(self, array, scope, end=False):
        """Mostly one that the `array` has, or with `end` its length too."""
        types = [name.type for name in scope.names if name.type in NUMBERS and name.type.is_integer]
        type_ = self.rng.choice(types or [I64])
        number = Writer.variable(self, type_, scope) or str(self.rng.randint(0, 3))
        if self.faults and self.chance(0.3):
            return number
        last = f"max(len({array}), 1)" if not end else f"(len({array}) + 1)"
        return self.rng.choice([*[f"int(u16({number})) % {last}"] * 4, "0", f"{last} - 1"])

    def each(self, scope, depth, element=None):
        """The head of a loop or a comprehension, and the scope inside it."""
        arrays = [name for name in self._arrays(scope) if element in (None, name.type.element)]
        bound = []
        if arrays and self.chance(0.55):
            array = self.rng.choice(arrays)
            source = (
                array.text if self.chance(0.8) else self._edited(array.text, array.type, scope, depth - 1)
            )
            total = not (self.faults and self.chance(0.1))
            pattern = self.pattern(
                array.type.element, 1, bound, 2 * bool(array.rank and source == array.text), total
            )
            array.used = True
            return f"{pattern} in {source}", scope.plus(bound)
        if arrays and self.chance(0.6):
            counter, start, stop = (
                self.fresh(I64),
                self.rng.choice("001"),
                f"len({self.rng.choice(arrays).text})",
            )
        else:
            counter = self.fresh(self.rng.choice([I64, *(s for s in self.world.scalars if s.is_integer)]))
            start = self.rng.choice(["0", "0", "1", "3" if counter.type.kind == "unsigned" else "-2"])
            stop = f"min({self.expression(counter.type, scope, 0, False)}, 5)"
        return f"{counter.text} in {start} .. {stop}", scope.plus([counter])

    def loop(self, type_, scope, depth, typed=True):
        head, inside = self.each(scope, depth)
        start, inside, bound = (
            self.expression(type_, scope, depth - 1, typed),
            inside.without_some(self.rng),
            [],
        )
        if isinstance(type_, Product) and self.chance(0.7):
            bound += map(self.fresh, type_.items)
            pattern = tupled(name.text for name in bound)
            step = tupled(self._step(name, inside.plus(bound), depth - 1, typed) for name in bound)
        else:
            pattern = (state := self.fresh(type_)).text
            step = self._step(state, inside.plus([state]), depth - 1, typed)
        if self.chance(0.2):
            step = f"if {self.condition(inside.plus(bound))} then {step} else {pattern}"
        return f"(for {head} with {pattern} = {start} {{ {step} }})"

    def _step(self, state, scope, depth, typed):
        """The next value of some of a loop's state, which mostly builds on the last."""
        type_ = state.type
        callees = [
            s for s in self.callable if s.result == type_ and s.parameters[:1] == (type_,) and not s.fueled
        ]
        if callees and self.chance(0.5):
            return self.called(self.rng.choice(callees), [state.text], scope, 0)
        if isinstance(type_, Array) and self.chance(0.75):
            return self._edited(state.text, type_, scope, depth - 1)
        if type_ in NUMBERS and self.chance(0.75):
            return f"({state.text} {self.rng.choice('++-*')} {self.expression(type_, scope, depth, typed)})"
        if holds_tree(type_) and typed and self.chance(0.6):
            return self.moved(type_, scope, 2)
        return self.expression(type_, scope, max(depth, 1), typed)

    def _arrays(self, scope):
        return [name for name in scope.names if isinstance(name.type, Array)]

    def _element(self, type_, scope, rank=0):
        """`xs[i]`, `xs[i][j]` and so on."""
        found = []
        for name in self._arrays(scope):
            inner, depth = name.type, 0
            while isinstance(inner, Array) and (name.rank or not rank):
                inner, depth = inner.element, depth + 1
                found += [(name.text, depth)] * (inner == type_)
        if not found:
            return None
        text, depth = self.rng.choice(found)
        for _ in range(depth):
            text = f"{text}[{self.index(text, scope)}]"
        return text

    def _length(self, type_, least=0):
        most = 3 if type_.capacity is None else type_.capacity
        return most if type_.fixed else self.rng.randint(least, min(most, 3))

    def _array(self, type_, scope, depth, typed, write=None):
        """`write` gives its elements."""
        write, rng = write or self.expression, self.rng
        alike = [name for name in self._arrays(scope) if name.type.element == type_.element]
        safe = [name for name in alike if type_.capacity is None or name.type == type_]
        named = rng.choice(alike if self.faults and alike else safe or [None])
        if named and self.chance(0.85):
            named.used = True
            if depth < 0 or self.chance(0.2):
                return named.text
            if depth == 0 or self.chance(0.7):
                return self._edited(named.text, type_, scope, depth - 1, write)
        if depth > 0 and self.chance(0.6):
            if type_.capacity is None or (self.faults and self.chance(0.3)):
                head, inside = self.each(scope, depth, type_.element if self.chance(0.5) else None)
            else:
                counter = self.fresh(I64)
                head, inside = f"{counter.text} in 0 .. {type_.capacity}", scope.plus([counter])
            condition = f" if {self.condition(inside)}" if not type_.fixed and self.chance(0.4) else ""
            return f"[{write(type_.element, inside, depth - 1, typed)} for {head}{condition}]"
        if type_.text and self.chance(0.8):
            return random_string(rng)
        length = self._length(type_, not typed) if depth >= 0 or type_.fixed or not typed else 0
        return f"[{', '.join(write(type_.element, scope, depth - 1, typed) for _ in range(length))}]"

    def _edited(self, array, type_, scope, depth, write=None):
        """An edit or two. Few lengthen an array that has a bound, and all keep the length of a fixed one."""
        write = write or self.expression

        def new():
            return write(type_.element, scope, depth, True)

        def at(end=False):
            return self.index(array, scope, end)

        def sort():
            element = self.fresh(type_.element)
            keys = [
                signature
                for signature in self.callable
                if signature.parameters == (element.type,) and has_order(signature.result)
            ]
            if keys and self.chance(0.5):
                return f"sort_by({array}, {self.rng.choice(keys).name})"
            bound = []
            pattern = self.pattern(element.type, 1, bound, total=True)
            kinds = [I64, self.plain_type(), *[name.type for name in bound] * 3]
            kind = self.rng.choice(list(filter(has_order, kinds)))
            key = self.expression(kind, scope.plus(bound), max(depth, 0), False)
            return f"sort_by({array}, \\{pattern} -> {key})"

        def swap():
            one, other = self.fresh(I64).text, self.fresh(I64).text
            swapped = f"set(set({array}, {one}, {array}[{other}]), {other}, {array}[{one}])"
            return f"(let ({one}, {other}) = ({at()}, {at()}) in {swapped})"

        def rotate():
            cut = self.fresh(I64).text
            return f"(let {cut} = {at(True)} in {array}[{cut} .. len({array})] ++ {array}[0 .. {cut}])"

        same = [
            *[lambda: f"set({array}, {at()}, {new()})"] * 3,
            lambda: f"insert_at(remove_at({array}, {at()}), {at()}, {new()})",
            lambda: f"remove_at(push({array}, {new()}), {at(True)})",
            *(sort, sort, swap, rotate),
        ]
        shorter = [
            lambda: f"remove_at({array}, {at()})",
            lambda: f"{array}[0 .. {at(True)}]",
            lambda: f"{array}[{at(True)} .. len({array})]",
            lambda: f"{array}[{at(True) if self.faults else f'len({array}) / 3'} .. len({array}) / 2]",
        ]
        longer = [
            *[lambda: f"push({array}, {new()})"] * 2,
            lambda: f"insert_at({array}, {at(True)}, {new()})",
            lambda: f"({array} ++ {self._array(type_.vector, scope, depth, True, write)})",
            lambda: f"({self._array(type_.vector, scope, depth, True, write)} ++ {array})",
        ]
        grows = type_.capacity is None or self.chance(0.5 if self.faults else 0.15)
        return self.rng.choice(same if type_.fixed else same + shorter + longer * 2 * grows)()

    def _operation(self, scalar, scope, depth, typed):
        arrays = self._arrays(scope)
        if scalar == BOOL and self.chance(0.25):
            compound = [name.type for name in scope.names if not isinstance(name.type, Arrow | Scalar)]
            compared = self.rng.choice(compound or [Product((I64, U8))])
            left, right = (self.expression(compared, scope, depth - 1, False) for _ in range(2))
            signs = ["==", "!=", *["<", "<=", ">", ">="] * has_order(compared)]
            return f"({left} {self.rng.choice(signs)} {right})"
        if scalar.is_number and arrays and self.chance(0.3):
            array = self.rng.choice(arrays)
            if array.type.element not in NUMBERS or array.type.element.kind == "float" or self.chance(0.5):
                return f"{scalar}(len({self._array(array.type, scope, depth - 1, False)}))"
            # A rank means something only in an array that ascends.
            key = self.expression(array.type.element, scope, depth - 1)
            return f"{scalar}(rank(sort_by({array.text}, \\x -> x), {key}))"
        if scalar.is_number and self.chance(0.15):
            form = self.rng.choice(ON_FLOATS if scalar.kind == "float" else ON_INTEGERS)
            return form.format(
                *(self.expression(scalar, scope, depth - 1, typed) for _ in range(form.count("{}")))
            )
        return super()._operation(scalar, scope, depth, typed)


class KernelWriter(ArrayWriter):
    """Indices follow the counters of their loops, so that their checks can be removed or made early."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.counters = []

    def index(self, array, scope, end=False):
        counters = [name for name in scope.names if name in self.counters]
        if not counters or self.chance(0.1):
            return super().index(array, scope, end)
        counter = self.rng.choice([*counters, counters[-1]])
        i, k = counter.text, Writer.variable(self, counter.type, scope)
        near = [f"{i} + 1", f"{i} - 1", f"{i} + {k}", f"{k} + {i}", f"{i} - {k}", k, f"{i} / 2", "0"]
        return self.rng.choice([*[i] * 16, *near, f"len({array}) - 1 - int({i})"])

    def each(self, scope, depth, element=None):
        arrays = self._arrays(scope)
        if not arrays or self.chance(0.15):
            return super().each(scope, depth, element)
        one, other = (f"len({self._row(self.rng.choice(arrays), scope)})" for _ in range(2))
        start = self.rng.choice(["0"] * 8 + ["1", "1", "-1", f"max({self.variable(I64, scope) or 2}, -2)"])
        stop = self.rng.choice([*[one] * 5, f"{one} - 1", f"{one} + 1", f"min({one}, {other})", "2", "3"])
        type_ = self.rng.choice([I64] * 6 + [scalar for scalar in self.world.scalars if scalar.is_integer])
        if type_ != I64:
            start, stop = (f"{type_}(max(min({each}, 99), {max(type_.least, -2)}))" for each in (start, stop))
        self.counters.append(counter := self.fresh(type_))
        return f"{counter.text} in {start} .. {stop}", scope.plus([counter])

    def expression(self, type_, scope, depth, typed=True):
        element = type_ in NUMBERS and depth >= 0 and self.chance(0.5) and self._element(type_, scope)
        return element or super().expression(type_, scope, depth, typed)

    def _row(self, array, scope):
        nested = isinstance(array.type.element, Array) and self.chance(0.4)
        return f"{array.text}[{self.index(array.text, scope)}]" if nested else array.text

    def _edited(self, array, type_, scope, depth, write=None):
        if self.chance(0.3):
            return super()._edited(array, type_, scope, depth, write)
        index = self.index(array, scope)
        return f"set({array}, {index}, {self.expression(type_.element, scope, max(depth, 1))})"
