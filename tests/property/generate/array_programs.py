"""Random specs whose types hold arrays: the usual shapes of definition, and those that arrays add."""

from property.generate.random_arrays import ArrayWriter, KernelWriter
from property.generate.random_expressions import Scope, Signature
from property.generate.random_programs import Author
from property.generate.random_types import NUMBERS, applied, tupled
from rew.lang.flatten import named, reached
from rew.lang.types import BOOL, I64, Array, Product, holds_tree


class ArrayAuthor(Author):
    writer = ArrayWriter

    def key(self):
        """Something to sort by."""
        writer, element = self._writer(), self._array().element
        result = self.rng.choice([element, I64, Product((BOOL, writer.plain_type())), writer.plain_type()])
        signature = Signature(f"key{len(self.signatures)}", (element,), result)
        self._define(signature, writer.match(result, self._scope(signature), 1))

    def edits(self):
        """A row of edits, where earlier versions of an array may or may not be used again."""
        writer, array = self._writer(), self._array()
        result = self.rng.choice([array, array.vector, Product((array, array.vector)), Product((array, I64))])
        signature = self._signature("edits", [array, I64, *self._extras(writer)], result)
        scope, lines = self._scope(signature), []
        for _ in range(self.rng.randint(1, 4)):
            name = writer.fresh(self.rng.choice([array, array, array.vector, array.element]))
            lines.append(f"let {name.text} = {writer.expression(name.type, scope, 1, False)} in ")
            scope = scope.without_some(self.rng).plus([name])
        body = "".join(lines) + writer.expression(result, scope, 1)
        if self._keyword(array, result) == "rewrite" and self.rng.random() < 0.5:
            early = writer.clauses(
                array, 0, self._scope(signature), lambda s: writer.moved(result, s, 1), 1, 1
            )
            body = self._block("rewrite", [*early[:-1], f"| _ -> {body}"])
        self._define(signature, body)

    def looping(self):
        """A loop that carries numbers, arrays and trees."""
        writer, array = self._writer(), self._array()
        kinds = [array, array.vector, self._tree(), I64, writer.plain_type()]
        state = self.rng.choices(kinds, k=self.rng.choice([1, 1, 2, 3]))
        result = Product(tuple(state)) if state[1:] else state[0]
        signature = self._signature("looping", [self.rng.choice(kinds[:3]), array, I64], result)
        self._define(signature, writer.loop(result, self._scope(signature), self.rng.randint(2, 3)))

    def kernel(self):
        """Loops over arrays and matrices of numbers, whose indices may or may not stay inside them."""
        rng = self.rng
        writer = KernelWriter(rng, self.world, [], faults=rng.random() < 0.2, effects=rng.random() < 0.2)
        number = rng.choice([scalar for scalar in self.world.scalars if scalar.is_number])
        row, fixed = Array(number), Array(number, 3, fixed=True)
        arrays = [
            row,
            row,
            row,
            fixed,
            Array(number, 40),
            Array(row),
            Array(fixed),
            Array(fixed, 3, fixed=True),
        ]
        given = rng.choices(arrays, k=2)
        result = rng.choice([number, *given, row, Product((given[0], number)), Product(tuple(given))])
        signature = self._signature("kernel", [*given, I64], result)
        write = writer.expression if isinstance(result, Array) and rng.random() < 0.3 else writer.loop
        self._define(signature, write(result, self._scope(signature), rng.randint(2, 3)))

    def table(self):
        """A constant that is or holds an array."""
        writer = self.writer(self.rng, self.world, [], faults=False, effects=False)
        array = self.rng.choice([each for each in self.world.arrays if not holds_tree(each)] or [Array(I64)])
        signature = self._signature("table", [], self.rng.choice([array, array, Product((array, I64))]))
        self._define(signature, writer.expression(signature.result, Scope(), self.rng.randint(0, 1)))

    def children(self):
        """A rewrite of children that are chosen at run time."""
        writer, tree = self._writer(), self._tree()
        result = self.rng.choice([tree, tree, tree, Product((tree, I64)), Product((tree, tree))])
        signature = self._signature("children", [tree, I64], result)
        lines = []
        for constructor in tree.constructors:
            bound = [writer.fresh(field.type, 2) for field in constructor.fields]
            arrays = [name for name in bound if isinstance(name.type, Array) and name.type.element == tree]
            for array in self.rng.choices(arrays, k=2) if arrays else ():
                scope = self._scope(signature, [signature]).plus(bound)
                guard = f" when {writer.condition(scope)}" if self.rng.random() < 0.6 else ""
                body = self._with_child(writer, signature, scope, constructor, bound, array)
                lines.append(f"| {applied(constructor, [name.text for name in bound])}{guard} -> {body}")
        scope = self._scope(signature, [signature])
        lines += writer.clauses(tree, 1, scope, lambda s: writer.moved(result, s, 2), most=1)
        self._define(signature, self._block(self._keyword(tree, result), lines))

    def _with_child(self, writer, signature, scope, constructor, bound, array):
        kids, tree = array.text, array.type.element

        def node(new):
            return applied(constructor, [new if name is array else name.text for name in bound])

        child = f"{signature.name}({kids}[i], p1 / 2)"
        lets = f"let i = {writer.index(kids, scope)} in "
        if signature.result != tree:
            lets, child = f"{lets}let (child, more) = {child} in ", "child"
        forms = [node(f"set({kids}, i, {child})")] * 4 + [child, f"{kids}[i]"]
        forms += [node(f"set({kids}, {writer.index(kids, scope)}, {child})")]
        forms += [
            node(f"set({kids}, i, {writer.moved(tree, scope, 2)})"),
            node(writer.moved(array.type, scope, 1)),
        ]
        if not array.type.fixed:
            halves = [node(f"{kids}[0 .. i]"), node(f"{kids}[i .. len({kids})]")]
            forms += [node(f"remove_at({kids}, i)"), node(f"insert_at({kids}, i, {child})")]
            forms += [node(f"[{', '.join(halves[: array.type.capacity])}]")]
        body = self.rng.choice(forms)
        return f"({lets}{body if signature.result == tree else tupled([body, 'more'])})"

    def _array(self):
        return self.rng.choice(self.world.arrays)

    def _extras(self, writer):
        return super()._extras(writer) + self.rng.choices(self.world.arrays, k=self.rng.choice([0, 0, 1]))

    def _built(self, writer, type_, scope, typed, tree, called):
        if not (isinstance(type_, Array) and tree in reached(type_) and typed):
            return super()._built(writer, type_, scope, typed, tree, called)

        def element(scope):
            return self._built(writer, type_.element, scope, typed, tree, called)

        most, counter = type_.capacity or 3, writer.fresh(I64)
        length, inside = most if type_.fixed else self.rng.randint(1, most), scope.plus([counter])
        if self.rng.random() < 0.3:
            return f"[{', '.join(element(scope) for _ in range(length))}]"
        if type_.fixed or self.rng.random() < 0.4:
            return f"[{element(inside)} for {counter.text} in 0 .. {length}]"
        if self.rng.random() < 0.3:
            return f"[{element(inside)} for {counter.text} in 0 .. min(fuel, {length})]"
        return f"[{element(inside)} for {counter.text} in 0 .. {length} if {writer.condition(inside)}]"

    def _mapped(self, writer, name, scope, group, passed):
        if isinstance(name.type, Product) and holds_tree(name.type):
            items = [writer.fresh(item) for item in name.type.items]
            mapped = tupled(self._mapped(writer, item, scope, group, passed) for item in items)
            return f"(let {tupled(item.text for item in items)} = {name.text} in {mapped})"
        if not isinstance(name.type, Array) or self.rng.random() < 0.2:
            return super()._mapped(writer, name, scope, group, passed)
        element = writer.fresh(name.type.element)
        scope = scope if holds_tree(element.type) else scope.plus([element])
        new = self._mapped(writer, element, scope, group, passed)
        if self.rng.random() < 0.25:
            at = f"{element.text}i"
            step = f"let {element.text} = {name.text}[{at}] in set({name.text}, {at}, {new})"
            return f"(for {at} in 0 .. len({name.text}) with {name.text} = {name.text} {{ {step} }})"
        filtered = not name.type.fixed and self.rng.random() < 0.25
        condition = f" if {writer.condition(scope.plus([element]))}" if filtered else ""
        return f"[{new} for {element.text} in {name.text}{condition}]"

    def _combined(self, writer, scope, type_, form, parts):
        """Adds a loop over each array of numbers."""
        loops = []
        for name in scope.names:
            if isinstance(name.type, Array) and name.type.element in NUMBERS and type_ != BOOL:
                start, step = writer.expression(type_, scope, 0), form.format("acc", f"{type_}(e)")
                loops.append(f"(for e in {name.text} with acc = {start} {{ {step} }})")
        return super()._combined(writer, scope, type_, form, [*parts, *loops])

    def total(self):
        """A fold that loops over children."""
        writer = self._writer()
        form = self._operator(I64)
        group, passed = self._walkers("total", writer, lambda _: I64)

        def folded(name):
            if name.type in group:
                return f"{group[name.type].name}({name.text}{passed})"
            if isinstance(name.type, Array):
                element, acc = writer.fresh(name.type.element), writer.fresh(I64).text
                step = form.format(acc, folded(element))
                return f"(for {element.text} in {name.text} with {acc} = 1 {{ {step} }})"
            items = [writer.fresh(item) for item in name.type.items]
            return f"(let {tupled(item.text for item in items)} = {name.text} in {' + '.join(each(items))})"

        def each(names):
            return [folded(name) for name in names if group.keys() & named(name.type)]

        for variant, signature in group.items():
            cases = self._cases(writer, variant, signature)
            lines = [
                f"| {head} -> {self._combined(writer, scope, I64, form, each(bound))}"
                for _, head, bound, scope in cases
            ]
            self._define(signature, self._block("match", lines))
