"""Small random recursions and rule sets, of which about half end. The others miss it narrowly."""

import random

TYPES = """\
type list = Nil | Cons(n, list)
type tree = Leaf | Node(tree, n, tree) | Many([tree])
type box = Box(x: n, rest: list)
type option = No | Yes(x: n)
"""
_PATTERNS = {
    "list": [["Nil"], ["Cons({n}, {list})", "Cons(0, {list})", "Cons({n}, Cons({n}, {list}))"]],
    "tree": [
        ["Leaf"],
        ["Node({tree}, {n}, {tree})", "Node(Node({tree}, _, _), _, {tree})"],
        ["Many({trees})"],
    ],
    "box": [["Box({n}, {list})"]],
    "option": [["No"], ["Yes({n})"]],
    "array": [["[]", "[{n}]"], ["[{n}, .. {array}]", "[{n}, {n}, .. {array}]"]],
    "trees": [["[]"], ["[{tree}, .. {trees}]"]],
}
_FORMS = {
    "n": [
        *["{n} - 1", "{n} + 1", "{n} / 2", "{n} - 2", "{n} - {n}", "{n} + {n}"] * 3,
        *["{n} * 2", "{n} * {n}", "{n} % 3", "{n} % {n}", "{n} / {n}", "0 - {n}", "abs({n})", "bit_not({n})"],
        *["min({n}, {n})", "max({n}, {n})", "shift_right({n}, 1)", "shift_left({n}, 1)", "popcount({n})"],
        *["bit_and({n}, {n})", "n(u8({n}))", "n(i8({n}))", "n({test})", "if {test} then {n} else {n}"],
        *["n(len({array}))", "{array}[{n}]", "{box}.x", "n(rank({array}, {n}))"],
    ],
    "list": ["Cons({n}, {list})", "{box}.rest", "if {test} then {list} else {list}"],
    "tree": ["Node({tree}, {n}, {tree})", "Many({trees})", "{trees}[{n}]"],
    "box": ["Box({n}, {list})", "{{ {box} with x = {n} }}"],
    "option": ["Yes({n})"],
    "array": [
        *["push({array}, {n})", "remove_at({array}, 0)", "set({array}, {n}, {n})", "{array} ++ {array}"],
        *["{array}[0 .. {n}]", "[e for e in {array} if e < {n}]", "sort_by({array}, \\e -> e)"],
    ],
    "trees": ["[{tree}]", "remove_at({trees}, 0)", "set({trees}, 0, {tree})", "push({trees}, {tree})"],
    "test": [
        *["{n} < {n}", "{n} <= {n}", "{n} == {n}", "{n} != {n}", "{n} > 0", "{n} >= 0", "{n} == 0"] * 2,
        *["{test} && {test}", "{test} || {test}", "int({n}) < len({array})", "{list} == {list}"],
    ],
}
_CONSTANTS = {
    "n": ["0", "1", "2", "5", "127"],
    "list": ["Nil"],
    "tree": ["Leaf"],
    "box": ["Box(1, Nil)"],
    "option": ["No"],
    "array": ["[n(1), 2]"],
    "trees": ["[Leaf]"],
    "test": ["true"],
}
_SPELLED = {"array": "[n]", "trees": "[tree]"}


class _Holes:
    def __init__(self, fill):
        self._fill = fill

    def __getitem__(self, kind):
        return self._fill(kind)


class _Author:
    """A scope lists each variable with its type. Functions and variables draw on the same few names."""

    def __init__(self, rng):
        self.rng, self.count = rng, 0
        kinds = rng.choice(
            [["n"], ["n"], ["n", "list"], ["n", "tree", "trees"], ["n", "array"], [*_PATTERNS, "n"]]
        )
        self.signatures = {
            name: ([rng.choice(kinds) for _ in range(rng.choice([1, 2, 2, 3]))], rng.choice(kinds))
            for name in "pq"[: rng.choice([1, 1, 2])]
        }

    def definition(self, name):
        kinds, result = self.signatures[name]
        scope = list(zip("pqr", kinds, strict=False))
        parameters = ", ".join(f"{each} : {_SPELLED.get(kind, kind)}" for each, kind in scope)
        return (
            f"{name} ({parameters}) : {_SPELLED.get(result, result)} =\n  {self.choice(result, scope, 2)}\n"
        )

    def value(self, kind, scope, depth):
        rng, known = self.rng, [name for name, own in scope if own == kind]
        if depth > 0 and (kind == "test" or rng.random() < (0.6 if kind == "n" else 0.3)):
            return (
                f"({rng.choice(_FORMS[kind]).format_map(_Holes(lambda k: self.value(k, scope, depth - 1)))})"
            )
        if known and rng.random() < 0.9:
            return rng.choice(known + known[-2:] * 2)
        return rng.choice(_CONSTANTS[kind])

    def choice(self, kind, scope, depth):
        """One of its branches does not recur."""
        subject, own = self.rng.choice(scope)
        if own == "n":
            other = self.value("n", [each for each in scope if each[0] != subject], 1)
            test = f"{subject} {self.rng.choice(['<=', '<=', '<', '>=', '>', '=='])} {other}"
            test = test if self.rng.random() < 0.7 else self.value("test", scope, 2)
            return f"(if {test} then {self.value(kind, scope, 1)} else {self.body(kind, scope, depth - 1)})"
        clauses = []
        for patterns in _PATTERNS[own]:
            inner = list(scope)
            pattern = self.rng.choice(patterns).format_map(
                _Holes(lambda k, inner=inner: self.bound(k, inner))
            )
            guard = f" when {self.value('test', inner, 1)}" * (self.rng.random() < 0.2)
            body = self.value(kind, inner, 1) if inner == scope else self.body(kind, inner, depth - 1)
            clauses.append(f"| {pattern}{guard} -> {body}")
        last = self.body(kind, scope, 0) if self.rng.random() < 0.15 else self.value(kind, scope, 0)
        return f"(match {subject} {{ {' '.join(clauses)} | _ -> {last} }})"

    def bound(self, kind, scope):
        self.count += 1
        scope.append((f"v{self.count}", kind))
        return scope[-1][0]

    def body(self, kind, scope, depth):
        rng, inner = self.rng, list(scope)
        match rng.choice(["choice", "choice", "let", "for", "call", "call"]) if depth > 0 else "call":
            case "choice":
                return self.choice(kind, scope, depth)
            case "let":
                call, result = self.call(scope)
                return f"(let {self.bound(result, inner)} = {call} in {self.body(kind, inner, depth - 1)})"
            case "for":
                through = [("n", f"n({self.value('n', scope, 1)}) .. {self.value('n', scope, 1)}")]
                through += [({"array": "n", "trees": "tree"}[k], name) for name, k in scope if k in _SPELLED]
                element, source = rng.choice(through)
                state, start = self.bound(kind, inner), self.value(kind, scope, 1)
                each = self.bound(element, inner)
                step = self.body(kind, inner, depth - 1) if rng.random() < 0.5 else self.value(kind, inner, 2)
                after = self.body(kind, [*scope, (state, kind)], 0)
                return (
                    f"(let {state} = for {each} in {source} with {state} = {start} {{ {step} }} in {after})"
                )
        call, result = self.call(scope)
        return f"(let {self.bound(result, inner)} = {call} in {self.value(kind, inner, 1)})"

    def call(self, scope):
        name = self.rng.choice(list(self.signatures))
        kinds, result = self.signatures[name]
        arguments = [self.argument(own, kind, scope) for own, kind in zip("pqr", kinds, strict=False)]
        return f"{name}({', '.join(arguments)})", result

    def argument(self, parameter, kind, scope):
        if kind == "n" and (parameter, kind) in scope and self.rng.random() < 0.6:
            return parameter + self.rng.choice([" - 1", " - 1", " + 1", " / 2", " - 2", ""])
        return self.value(kind, scope, self.rng.choice([0, 1, 2]))


def random_recursion(seed):
    author = _Author(rng := random.Random(f"recursion {seed}"))
    number = rng.choice(["u8", "i8", "u8", "i8", "int", "u32"])
    return f"type n = {number}\n{TYPES}" + "".join(map(author.definition, author.signatures))


def random_operations(seed):
    """Without recursion, so that all the effort goes into what is claimed of the result."""
    author = _Author(rng := random.Random(f"operations {seed}"))
    kinds = [rng.choice(["n", "n", "n", "array", "array", "trees", "tree", "box"]) for _ in range(2)]
    scope, result = [("p", "n"), *zip("qr", kinds, strict=True)], rng.choice(["n", *kinds])
    parameters = ", ".join(f"{each} : {_SPELLED.get(kind, kind)}" for each, kind in scope)
    form = rng.choice(_FORMS[result]).format_map(_Holes(lambda k: author.value(k, scope, 1)))
    start, step = author.value(result, scope, 1), author.value(result, [*scope, ("i", "n"), ("s", result)], 2)
    body = (
        form
        if rng.random() < 0.7
        else f"for i in n({author.value('n', scope, 0)}) .. p with s = {start} {{ {step} }}"
    )
    tests = " && ".join(author.value("test", scope, 1) for _ in range(rng.choice([1, 2])))
    head = f"f ({parameters}) : {_SPELLED.get(result, result)}"
    return f"type n = {rng.choice(['u8', 'i8'])}\n{TYPES}{head} = if {tests} then {body} else fail\n"


_TERMS = "type t = A | B | N(u8) | F(t) | G(t) | P(t, t) | Q(t, t) | K(u8, t) | L([t; ..2])\n"
_SHAPES = ["F({t})", "G({t})", "P({t}, {t})", "Q({t}, {t})", "K({n}, {t})", "L([{t}])"]


def random_rules(seed):
    rng = random.Random(f"rules {seed}")
    shapes = rng.sample(_SHAPES[:5] if rng.random() < 0.85 else _SHAPES, rng.choice([2, 3]))
    leaves = rng.sample(["A", "B", "N({n})"], 2)

    def left(kind, names, depth):
        if kind == "t" and depth and (depth == 2 or rng.random() < 0.55):
            shape = rng.choice(shapes * 3 + leaves)
            return shape.format_map(_Holes(lambda k: left(k, names, depth - 1)))
        if kind == "n" and rng.random() < 0.2:
            return rng.choice("01")
        names[kind].append(f"{kind}{len(names[kind])}")
        return names[kind][-1]

    def right(kind, names, depth):
        if kind == "n":
            return rng.choice([*names["n"] * 3, "1"]) + rng.choice(["", " - 1", " + 1", " / 2"])
        if depth and rng.random() < 0.7:
            forms = [*shapes * 4, "(if {n} > 2 then {t} else {t})", "peel({t})"]
            return rng.choice(forms).format_map(_Holes(lambda k: right(k, names, depth - 1)))
        return rng.choice(names["t"] * 4 + leaves).format_map(_Holes(lambda k: right(k, names, 0)))

    def clause():
        pattern = left("t", names := {"t": [], "n": []}, 2)
        guards = [f" when {n} {test}" for n in names["n"] for test in ("> 0", "< 200", "!= 3")]
        guards += [f" when {a} == {b}" for a, b in zip(names["t"], names["t"][1:], strict=False)]
        guard = rng.choice(guards) if guards and rng.random() < 0.4 else ""
        return f"  | {pattern}{guard} -> {right('t', names, rng.choice([1, 2, 2, 3]))}\n"

    clauses = "".join(clause() for _ in range(rng.choice([1, 2, 2, 3])))
    helper = "peel (e : t) : t = match e { | F(a) | P(a, _) | K(_, a) -> a | _ -> e }\n"
    return f"{_TERMS}{helper}rules (e : t) : t = normalize e {{\n{clauses}}}\n"
