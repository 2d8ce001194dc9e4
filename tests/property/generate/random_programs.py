"""Random specs: one set of types, and many definitions of the shapes that the compiler treats apart."""

from dataclasses import replace
from functools import partial
from itertools import product

from property.generate.random_expressions import LOGGED, MIXED, Name, Scope, Signature, Writer
from property.generate.random_types import NUMBERS, applied, branching, random_world, random_wrapper, tupled
from rew.lang.flatten import children, reached, trees
from rew.lang.types import BOOL, I64, Array, Product, Variant, holds_tree


def _room(type_, tree):
    """How many such subtrees a type holds, if it is one or an array of them."""
    return (type_.capacity or 2) * _room(type_.element, tree) if isinstance(type_, Array) else type_ == tree


class Author:
    """Each public method adds definitions of one shape. They call only earlier ones, or each other."""

    writer = Writer

    def __init__(self, rng, storage=None):
        self.rng = rng
        self.world = random_world(rng, storage)
        self.signatures = []
        self.definitions = []

    @property
    def forking(self):
        """The constructors that have several subtrees of their own type."""
        every = (constructor for tree in self.world.trees for constructor in tree.constructors)
        return [c for c in every if sum(_room(field.type, c.variant) for field in c.fields) > 1]

    def clause(self):
        """Moves, drops and duplicates under deep patterns, without calls."""
        writer, tree = self._writer(calls=False), self._tree()
        signature = self._signature("clause", [tree, *self._extras(writer)], tree)
        scope = self._scope(signature)
        lines = writer.clauses(tree, 1, scope, lambda s: writer.moved(tree, s, 3), depth=3)
        self._define(signature, self._block("rewrite", lines))

    def scalars(self):
        """Operators and casts on numbers of any types."""
        writer, types = self._writer(calls=False), self.rng.sample(NUMBERS, 2)
        results = Product(tuple(self.rng.choice([*types, *types, BOOL, *NUMBERS[::3]]) for _ in range(6)))
        signature = self._signature("scalars", types * 2, results)
        self._define(signature, writer.expression(results, self._scope(signature), 3))

    def helper(self):
        """A smart constructor, or any other function that does not recurse."""
        writer, tree = self._writer(), self._tree()
        constructor = max(tree.constructors, key=lambda c: len(children(c)))
        signature = self._signature("helper", [field.type for field in constructor.fields], tree)
        scope = self._scope(signature)
        self._define(signature, self.rng.choice([writer.moved, writer.match])(tree, scope, 2))

    def constant(self):
        writer = self.writer(self.rng, self.world, [], faults=False, effects=False)
        signature = self._signature("constant", [], self.rng.choice([I64, *self.world.plains]))
        self._define(signature, writer.expression(signature.result, Scope(), 0))

    def free(self):
        """Anything, recursing on subterms; sometimes two functions that call each other."""
        writer, tree = self._writer(), self._tree()
        inside = [variant for variant in self.world.trees if variant in reached(tree)]
        group = []
        for first in [tree, self.rng.choice(inside)][: self.rng.choice([1, 1, 2])]:
            parameters = [first, *self._extras(writer)]
            group.append(self._signature("free", parameters, self._result(writer, first), len(group)))
        for signature in group:
            scope, first, result = self._scope(signature, group), signature.parameters[0], signature.result
            lines = writer.clauses(first, 1, scope, lambda s, r=result: self._body(writer, r, s), most=2)
            self._define(signature, self._block(self._keyword(first, result), lines))

    def fueled(self):
        """Recursion on a counter: builders, accumulators, tail calls and calls on constructed arguments."""
        writer, tree = self._writer(), self._tree()
        parameters = [I64, *[tree] * self.rng.choice([0, 1, 1, 1]), *self._extras(writer)]
        signature = replace(self._signature("fueled", parameters, self._result(writer, tree)), fueled=True)
        scope, result = self._scope(signature, [signature]), signature.result
        last = writer.expression(result, self._scope(signature), 0)

        def body(scope):
            if self.rng.random() < 0.3:
                return writer.called(signature, ["fuel - 1"], scope, 1)
            return self._body(writer, result, scope)

        if parameters[1:2] != [tree]:
            self._define(signature, f"if fuel <= 0 then {last} else {body(scope)}")
        else:
            lines = [f"| _ when fuel <= 0 -> {last}", *writer.clauses(tree, 0, scope, body, most=2)]
            self._define(signature, self._block(self._keyword(tree, result), lines, "p1"))

    def builder(self):
        """Independent calls on a counter, with anything between them, and a node that holds their results."""
        writer, tree = self._writer(), (constructor := self.rng.choice(self.forking)).variant
        parameters = [I64, *self.rng.choice([[], [], [tree]]), *self._extras(writer)]
        signature = replace(self._signature("builder", parameters, tree), fueled=True)
        scope = self._scope(signature)
        last = writer.moved(tree, scope, 1)

        def made(field, scope, typed=True):
            return self._built(writer, field.type, scope, typed, tree, called)

        def called(scope):
            if self.rng.random() < 0.3:
                return writer.called(signature, ["fuel - 1"], scope, 1)
            return applied(signature, ["fuel - 1", *(name.text for name in scope.names[1 : len(parameters)])])

        node = self._assembled(writer, constructor, constructor.fields, scope, made)
        self._define(signature, f"if fuel <= 0 then {last} else {node}")

    def growth(self):
        """Rewrites every subtree, and puts anything in the place of a leaf."""
        writer = self._writer()
        group, passed = self._walkers(
            "growth", writer, lambda variant: variant, self.rng.choice(self.forking).variant
        )

        def made(name, scope, typed=True):
            if typed or name.type in group:
                return self._mapped(writer, name, scope, group, passed)
            return writer.expression(name.type, scope, self.rng.randint(0, 1), typed)

        for variant, signature in group.items():
            lines = []
            for constructor, pattern, bound, scope in self._cases(writer, variant, signature):
                if children(constructor) or self.rng.random() < 0.3:
                    lines.append(f"| {pattern} -> {self._assembled(writer, constructor, bound, scope, made)}")
                else:
                    lines.append(f"| {pattern} -> {writer.moved(variant, scope, 2)}")
            self._define(signature, self._block(self._keyword(variant, variant), lines))

    def tangle(self):
        """One deeply nested expression, too large to inline, and with many ways through it."""
        writer, tree = self._writer(), self._tree()
        result = self._result(writer, tree)
        signature = self._signature("tangle", [tree, *self._extras(writer)], result)
        writer.nesting = 0.55
        body = writer.expression(result, self._scope(signature, [signature]), self.rng.randint(3, 4))
        self._define(signature, self._block(self._keyword(tree, result), [f"| _ -> {body}"]))

    def chain(self):
        """A row of `let`s that pass trees from call to call, and then a result made of what is left."""
        writer, tree = self._writer(), self._tree()
        result = self._result(writer, tree)
        signature = self._signature("chain", [tree, *self._extras(writer)], result)

        def body(scope):
            lines = []
            for _ in range(self.rng.randint(1, 3)):
                line, scope = writer.passing(scope)
                lines.append(line)
            return f"({''.join(lines)}{writer.moved(result, scope, 2)})"

        lines = writer.clauses(tree, 1, self._scope(signature, [signature]), body, most=2)
        self._define(signature, self._block(self._keyword(tree, result), lines))

    def split(self):
        """A rewrite of one tree or of several that returns further ones, in any nesting of tuples."""
        writer, tree, other = self._writer(), self._tree(), self._tree()
        subject = self.rng.choice([tree] * 4 + [Product((tree, other)), Product((tree, I64, tree))])
        nested = Product((I64, Product((other, tree))))
        rest = self.rng.choice([[tree], [tree], [writer.plain_type(), other], [tree, tree], [nested]])
        result = Product((subject, *rest))
        signature = self._signature("split", [subject, *self._extras(writer)], result)

        def body(scope):
            if self.rng.random() < 0.3:
                return self._body(writer, result, scope)
            line, scope = writer.passing(scope) if self.rng.random() < 0.6 else ("", scope)
            return f"({line}{writer.moved(result, scope, 2)})"

        scope = self._scope(signature, [signature] * (subject == tree))
        self._define(signature, self._block("rewrite", writer.clauses(subject, 1, scope, body, most=2)))

    def merge(self):
        """Recursion on two trees at once, where either may shrink and they may change places."""
        writer, tree = self._writer(), self._tree()
        result = self._result(writer, tree)
        signature = self._signature("merge", [tree, tree], result)
        inner = [c for c in tree.constructors if any(field.type == tree for field in c.fields)]
        lines = []
        for _ in range(self.rng.randint(1, 3) if inner else 0):
            scope, sides = self._scope(signature), ([], [])
            patterns = [writer.taken_apart(self.rng.choice(inner), 1, side, 1) for side in sides]
            one, other = ([name for name in side if name.type == tree] for side in sides)
            scope = scope.plus([*sides[0], *sides[1]])
            guard = f" when {writer.condition(scope)}" if self.rng.random() < 0.6 else ""
            first, second = scope.names[:2]
            pairs = [*product(one, other), *product(one, [second]), *product([first], other)]
            calls = []
            for pair in self.rng.sample(pairs, min(len(pairs), self.rng.choice([1, 1, 2]))):
                pair[0].used = pair[1].used = True
                calls.append(f"{signature.name}({', '.join(name.text for name in self.rng.sample(pair, 2))})")
            bound = []
            lets = [f"let {writer.pattern(result, 0, bound, total=True)} = {call} in " for call in calls]
            body = writer.moved(result, scope.plus(bound), 1)
            lines.append(f"| {tupled(patterns)}{guard} -> ({''.join(lets)}{body})")
        lines.append(f"| _ -> {writer.moved(result, self._scope(signature), 0)}")
        self._define(signature, self._block("match", lines, "(p0, p1)"))

    def map(self):
        """Keeps the shape, with one function for each type that it reaches; now and then it nearly does."""
        writer = self._writer()
        group, passed = self._walkers("map", writer, lambda variant: variant)
        for variant, signature in group.items():
            lines = []
            for constructor, pattern, bound, scope in self._cases(writer, variant, signature):
                fields = [self._mapped(writer, name, scope, group, passed) for name in bound]
                alike = [i for i, name in enumerate(bound) if name.type == variant]
                if len(alike) > 1 and self.rng.random() < 0.25:
                    fields[alike[0]], fields[alike[-1]] = fields[alike[-1]], fields[alike[0]]
                lines.append(f"| {pattern} -> {applied(constructor, fields)}")
            self._define(signature, self._block(self._keyword(variant, variant), lines))

    def fold(self):
        """Combines all nodes with one operator for each result, which may or may not be associative."""
        writer = self._writer()
        kinds = [I64, I64, BOOL, *(scalar for scalar in self.world.scalars if scalar.is_number)]
        results = self.rng.choices(kinds, k=self.rng.choice([1, 1, 1, 2]))
        forms = list(map(self._operator, results))
        group, passed = self._walkers(
            "fold", writer, lambda _: Product(tuple(results)) if results[1:] else results[0]
        )
        for variant, signature in group.items():
            lines = []
            for _, pattern, bound, scope in self._cases(writer, variant, signature):
                visited = [name for name in bound if name.type in group and self.rng.random() < 0.95]
                calls = {name.text: f"{group[name.type].name}({name.text}{passed})" for name in visited}
                if results[1:]:
                    lets = "".join(f"let ({name}a, {name}b) = {call} in " for name, call in calls.items())
                    columns = [[f"{name}{letter}" for name in calls] for letter in "ab"]
                    items = map(partial(self._combined, writer, scope), results, forms, columns)
                    lines.append(f"| {pattern} -> ({lets}{tupled(items)})")
                else:
                    lines.append(
                        f"| {pattern} -> {self._combined(writer, scope, *results, *forms, calls.values())}"
                    )
            self._define(signature, self._block("match", lines))

    def descent(self):
        """Follows one path, to look something up or to rebuild the nodes along it."""
        writer, tree = self._writer(), self._tree()
        result = tree if self.rng.random() < 0.5 else writer.plain_type()
        signature = self._signature("descent", [tree, I64, *self._extras(writer)], result)
        makers = [s for s in self.signatures if s.name.startswith("helper") and s.result == tree]
        lines = []
        for constructor in tree.constructors:
            for index in (i for i, field in enumerate(constructor.fields[:5]) if field.type == tree):
                pattern, bound, scope = self._opened(writer, constructor, signature)
                fields = [name.text for name in bound]
                same = [name.text for name in self._scope(signature).names]
                body = writer.called(signature, [fields[index], *same[1 : self.rng.randint(1, 4)]], scope, 1)
                if result == tree and self.rng.random() < 0.85:
                    fields[index] = body
                    fitting = [s for s in makers if list(s.parameters) == [name.type for name in bound]]
                    body = applied(self.rng.choice([constructor, *fitting]), fields)
                lines.append(f"| {pattern} when {writer.condition(scope)} -> {body}")
        lines += writer.clauses(
            tree, 1, self._scope(signature), lambda s: writer.expression(result, s, 1), 1, 1
        )
        self._define(signature, self._block(self._keyword(tree, result), lines))

    def wrapper(self):
        """A recursion that returns its trees inside another type, and a caller that takes them out."""
        writer, tree = self._writer(), self._tree()
        wrapper, text = random_wrapper(self.rng, self.world, f"w{len(self.signatures)}", tree)
        self.definitions.append(text)
        inner = self._signature("wrapped", [tree, *self._extras(writer)], wrapper)

        def opened(result, scope, subject):
            if not subject:
                return writer.moved(result, scope, 2)
            call = writer.called(inner, [subject], scope, 0)
            lines = writer.clauses(wrapper, 0, scope, lambda s: writer.moved(result, s, 2))
            return f"(match {call} {{ {' '.join(lines)} }})"

        def step(scope):
            child = writer.variable(tree, scope, rank=2)
            tail = child and self.rng.random() < 0.2
            return writer.called(inner, [child], scope, 0) if tail else opened(wrapper, scope, child)

        self._define(inner, self._block("match", writer.clauses(tree, 1, self._scope(inner), step)))
        outer = self._signature("unwrap", inner.parameters, result := self._result(writer, tree))
        body = opened(result, self._scope(outer), "p0")
        self._define(outer, self._block(self._keyword(tree, result), [f"| _ -> {body}"]))

    def selector(self):
        """A loop that finds a subtree, and a rewrite that reads what it finds."""
        writer, tree = self._writer(), self._tree()
        finder = self._signature("find", [tree, *self._extras(writer)], tree)

        def step(scope):
            child = self.rng.random() < 0.7 and writer.variable(tree, scope, rank=2)
            return writer.called(finder, [child], scope, 0) if child else writer.variable(tree, scope)

        self._define(finder, self._block("match", writer.clauses(tree, 1, self._scope(finder), step)))
        reader = self._signature("read", finder.parameters, Product((tree, plain := writer.plain_type())))

        def body(scope):
            call = writer.called(finder, [writer.variable(tree, scope)], scope, 0)
            lines = writer.clauses(tree, 0, scope, lambda s: writer.expression(plain, s, 1))
            return (
                f"(let seen = match {call} {{ {' '.join(lines)} }} in ({writer.moved(tree, scope, 2)}, seen))"
            )

        self._define(reader, self._block("rewrite", writer.clauses(tree, 1, self._scope(reader), body)))

    def finder(self):
        """Any recursion whose results are parts of its arguments, or small constants."""
        writer, tree = self._writer(), self._tree()
        result = self.rng.choice([tree, tree, tree, Product((tree, I64, tree))])
        signature = self._signature("finder", [tree, *self.rng.choice([[], [], [I64], [tree]])], result)

        def part(scope):
            if self.rng.random() < 0.25:
                return writer.moved(tree, Scope(), self.rng.randint(0, 1))
            return writer.variable(tree, scope)

        def body(scope, calls=2):
            child = calls and self.rng.random() < 0.6 and writer.variable(tree, scope, rank=2)
            if not child:
                return part(scope) if result == tree else f"({part(scope)}, 1, {part(scope)})"
            others = [part(scope) if type_ == tree else "p1 + 1" for type_ in signature.parameters[1:]]
            call, bound = applied(signature, [child, *others]), []
            if self.rng.random() < 0.5:
                return call
            pattern, scope = writer.pattern(result, 0, bound, total=True), scope.plus(bound)
            ways = f"if {writer.condition(scope)} then {body(scope, calls - 1)} else {body(scope, 0)}"
            return f"(let {pattern} = {call} in {ways})"

        self._define(signature, self._block("match", writer.clauses(tree, 1, self._scope(signature), body)))

    def joins(self):
        """A row of `let`s that pick, move and pass on trees under conditions, and read what they have."""
        writer, tree = self._writer(), self._tree()
        result = self.rng.choice([tree, tree, Product((tree, I64)), I64])
        signature = self._signature("joins", [tree, I64, *self.rng.choice([[], [], [tree]])], result)

        def value(scope):
            roll = self.rng.random()
            if roll < 0.35:
                line, inner = writer.passing(scope)
                return f"({line}{writer.variable(tree, inner)})"
            return writer.variable(tree, scope) if roll < 0.7 else writer.moved(tree, scope, 2)

        def branch(scope):
            if self.rng.random() < 0.5:
                return f"if {writer.condition(scope)} then {value(scope)} else {value(scope)}"
            subject, lines = writer.variable(tree, scope), writer.clauses(tree, 0, scope, value, most=2)
            return f"match {subject} {{ {' '.join(lines)} }}"

        def body(scope):
            lines = []
            for _ in range(self.rng.randint(2, 5)):
                if (roll := self.rng.random()) < 0.2:
                    line, scope = writer.passing(scope)
                else:
                    name = writer.fresh(tree if roll < 0.85 else I64)
                    text = branch(scope) if name.type == tree else writer.match(I64, scope, 1)
                    line = f"let {name.text} = {text} in "
                    fewer = scope.without_some(self.rng)
                    scope = (fewer if name.type == tree else scope).plus([name])
                lines.append(line)
            last = writer.match(I64, scope, 1) if result == I64 else writer.moved(result, scope, 2)
            return f"({''.join(lines)}{last})"

        lines = writer.clauses(tree, 1, self._scope(signature, [signature]), body, most=1)
        self._define(signature, self._block(self._keyword(tree, result), lines))

    def rounds(self):
        """Functions that tail-call each other with trees that they have just made."""
        writer, result = self._writer(), self.rng.choice([I64, self._tree()])
        group = []
        for n in range(self.rng.randint(1, 3)):
            parameters = [I64, *(self._tree() for _ in range(self.rng.choice([1, 1, 2, 5])))]
            group.append(replace(self._signature("rounds", parameters, result, n), fueled=True))
        for signature in group:
            line, scope = writer.passing(self._scope(signature))
            callee = self.rng.choice(group)
            call = applied(callee, ["fuel - 1", *(writer.moved(t, scope, 1) for t in callee.parameters[1:])])
            last = writer.expression(result, self._scope(signature), 1)
            self._define(signature, f"if fuel <= 0 then {last} else {line}{call}")

    def again(self):
        """A call on one subtree, and only then a second match, which names the others."""
        writer, tree = self._writer(), self._tree()
        signature = self._signature("again", [tree, *self._extras(writer)], tree)

        def body(scope):
            if not (child := writer.variable(tree, scope, rank=2)):
                return writer.moved(tree, scope, 1)
            call, later = writer.called(signature, [child], scope, 0), self._scope(signature)
            later = later.plus([done := writer.fresh(tree)])
            lines = writer.clauses(tree, 1, later, lambda s: writer.moved(tree, s, 2))
            return f"(let {done.text} = {call} in match p0 {{ {' '.join(lines)} }})"

        lines = writer.clauses(tree, 1, self._scope(signature), body)
        self._define(signature, self._block(self._keyword(tree, tree), lines))

    def rules(self):
        """A rule set for `normalize`. Most rules shrink the term; some never end."""
        writer, tree = self._writer(), self._tree()
        signature = self._signature("rules", [tree, *self._extras(writer)], tree)
        lines = []
        for _ in range(self.rng.randint(1, 3)):
            bound = []
            constructor = self.rng.choice(branching(tree))
            pattern = writer.taken_apart(constructor, 3, bound, 1)
            scope = self._scope(signature).plus(bound)
            guard = f" when {writer.condition(scope)}" if self.rng.random() < 0.7 else ""
            write = writer.moved if self.rng.random() < 0.7 else writer.expression
            lines.append(f"| {pattern}{guard} -> {write(tree, scope, self.rng.choice([0, 1, 1, 2]))}")
        self._define(signature, self._block("normalize", lines))

    def _writer(self, calls=True):
        faults, effects = self.rng.random() < 0.3, self.rng.random() < 0.3
        return self.writer(self.rng, self.world, self.signatures[:] * calls, faults=faults, effects=effects)

    def _tree(self):
        return self.rng.choice(self.world.trees)

    def _extras(self, writer):
        number = self.rng.choice([scalar for scalar in self.world.scalars if scalar.is_number])
        kinds = [I64, I64, writer.plain_type(), writer.plain_type(), self._tree(), self._tree()]
        kinds += [self.rng.choice([MIXED, Product((self._tree(), I64))])]
        kinds += [Array(number)] * 3 * writer.faults + [LOGGED] * 2 * writer.effects
        return self.rng.sample(kinds, self.rng.choice([0, 0, 1, 1, 2]))

    def _result(self, writer, tree):
        plain, other = writer.plain_type(), self._tree()
        pairs = [(tree, plain), (tree, plain), (tree, tree), (plain, other, tree)]
        return self.rng.choice([tree] * 6 + [plain, plain, other, *map(Product, pairs)])

    def _keyword(self, tree, result):
        items = result.items if isinstance(result, Product) else (result,)
        return "rewrite" if items[0] == tree and self.rng.random() < 0.8 else "match"

    def _body(self, writer, result, scope):
        if self.rng.random() < 0.25:
            return writer.let(result, scope, 2)
        if isinstance(result, Variant) and result.is_tree and self.rng.random() < 0.4:
            inner = branching(result)
            return writer.built(self.rng.choice(inner), scope, self.rng.randint(0, 1))
        return writer.expression(result, scope, self.rng.randint(1, 2))

    def _built(self, writer, type_, scope, typed, tree, called):
        """A value in which each subtree of one type is `called` for."""
        return (
            called(scope) if type_ == tree else writer.expression(type_, scope, self.rng.randint(0, 2), typed)
        )

    def _assembled(self, writer, constructor, fields, scope, made):
        """A node of what is `made` for each field; or those values, named in any order and put anywhere."""
        if self.rng.random() < 0.5:
            return applied(constructor, [made(field, scope) for field in fields])
        names, lets = [writer.fresh(field.type) for field in fields], ""
        for name, field in self.rng.sample(list(zip(names, fields, strict=True)), len(names)):
            lets += f"let {name.text} = {made(field, scope, typed=False)} in "
            scope = scope.plus([name]) if self.rng.random() < 0.5 else scope
        if self.rng.random() < 0.5:
            return f"({lets}{writer.moved(constructor.variant, scope.plus(names), 2)})"
        return f"({lets}{applied(constructor, [name.text for name in names])})"

    def _walkers(self, stem, writer, result_of, tree=None):
        """A signature for each type that one tree reaches, and the arguments that they pass on."""
        inside, extras = reached(tree or self._tree()), self._extras(writer)
        variants = [variant for variant in self.world.trees if variant in inside]
        group = {v: self._signature(stem, [v, *extras], result_of(v), n) for n, v in enumerate(variants)}
        steps = [" + 1" if type_ == I64 and self.rng.random() < 0.2 else "" for type_ in extras]
        return group, "".join(f", p{n + 1}{step}" for n, step in enumerate(steps))

    def _opened(self, writer, constructor, signature):
        """A pattern that names each field, those names, and a scope that mostly leaves the subtrees out."""
        bound = [writer.fresh(field.type, 2) for field in constructor.fields]
        names = [*self._scope(signature).names, *bound]
        visible = [name for name in names if not trees(name.type) or self.rng.random() < 0.1]
        return applied(constructor, [name.text for name in bound]), bound, Scope(tuple(visible))

    def _cases(self, writer, variant, signature):
        """A clause's head for each constructor, some after a special case: a guard, or a look at a child."""
        for constructor in variant.constructors:
            if self.rng.random() < 0.25:
                pattern, bound, scope = self._opened(writer, constructor, signature)
                yield constructor, f"{pattern} when {writer.condition(scope)}", bound, scope
            _, bound, scope = self._opened(writer, constructor, signature)
            if (
                below := [name for name in bound if name.type in self.world.trees]
            ) and self.rng.random() < 0.2:
                child, seen = self.rng.choice(below), []
                inner = writer.taken_apart(self.rng.choice(child.type.constructors), 1, seen, 0, total=True)
                fields = [f"({inner} as {name.text})" if name is child else name.text for name in bound]
                yield constructor, applied(constructor, fields), bound, scope.plus(seen)
            yield constructor, *self._opened(writer, constructor, signature)

    def _operator(self, type_):
        if type_ == BOOL:
            return self.rng.choice(["({} && {})", "({} || {})", "({} != {})"])
        forms = ["({} + {})"] * 4 + ["({} * {})", "min({}, {})", "max({}, {})", "({} - {})"]
        return self.rng.choice(
            forms + ["bit_xor({}, {})", "bit_or({}, {})", "bit_and({}, {})"] * type_.is_integer
        )

    def _combined(self, writer, scope, type_, form, parts):
        parts = [
            *parts,
            *(
                writer.expression(type_, scope, self.rng.randint(0, 2))
                for _ in range(self.rng.choice([1, 1, 2]))
            ),
        ]
        if self.rng.random() < 0.6:
            self.rng.shuffle(parts)
        while len(parts) > 1:
            at = self.rng.randrange(len(parts) - 1)
            chosen = form if self.rng.random() < 0.95 else self._operator(type_)
            parts[at : at + 2] = [chosen.format(*parts[at : at + 2])]
        return parts[0]

    def _mapped(self, writer, name, scope, group, passed):
        if name.type in group and self.rng.random() < 0.95:
            return f"{group[name.type].name}({name.text}{passed})"
        if holds_tree(name.type) or self.rng.random() < 0.2:
            return name.text
        return writer.expression(name.type, scope, self.rng.randint(1, 2))

    def _signature(self, stem, parameters, result, ahead=0):
        return Signature(f"{stem}{len(self.signatures) + ahead}", tuple(parameters), result)

    def _scope(self, signature, group=()):
        names = [Name(f"p{index}", type_) for index, type_ in enumerate(signature.parameters)]
        if names:
            names[0] = Name("fuel", I64) if signature.fueled else replace(names[0], rank=1)
        if signature.name.startswith("helper"):
            names[0].rank = 0
        return Scope(tuple(names), tuple(group))

    def _block(self, keyword, lines, subject="p0"):
        return f"{keyword} {subject} {{\n" + "".join(f"  {line}\n" for line in lines) + "}"

    def _define(self, signature, body):
        parameters = ", ".join(f"{name.text} : {name.type}" for name in self._scope(signature).names)
        head = f"{signature.name} ({parameters})" if parameters else signature.name
        atomic = "@atomic " if body.startswith(("rewrite", "normalize")) and self.rng.random() < 0.15 else ""
        self.definitions.append(f"{atomic}{head} : {signature.result} = {body}")
        self.signatures.append(signature)
