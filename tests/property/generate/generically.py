"""A random spec, written again with generic types and functions, lambdas and named fields. It means the
same."""

import re
from dataclasses import fields

from rew.lang import syntax
from rew.lang.parse.files import source_from_text
from rew.lang.parse.parser import parse

PRELUDE = """
same<a> (x : a) : a = x
force<a> (f : () -> a) : a = f()
apply<a, b> (x : a, f : a -> b) : b = f(x)
relay<a, b> (n : int, x : a, f : a -> b) : b = if n > 0 then relay(n - 1, x, f) else apply(x, \\y -> f(y))
choose<a> (c : bool, yes : () -> a, no : () -> a) : a = if c then yes() else no()
through<a, s> (xs : [a], start : s, f : (s, a) -> s) : s = for x in xs with acc = start { f(acc, x) }
counting<n, s> (low : n, high : n, start : s, f : (s, n) -> s) : s =
  for i in low .. high with acc = start { f(acc, i) }
collect<a, b> (xs : [a], f : a -> b) : [b] = [f(x) for x in xs]
"""


def generically(spec, rng):
    return _Respelling(spec, rng).text() + PRELUDE


def _children(node):
    for field in fields(node):
        value = getattr(node, field.name)
        for part in value if isinstance(value, tuple) else (value,):
            if isinstance(part, syntax.Each) or (isinstance(part, syntax.Clause) and node.keyword == "let"):
                yield from _children(part)
            elif isinstance(part, syntax.Node):
                yield part


class _Respelling:
    def __init__(self, spec, rng):
        self.rng, self.source = rng, source_from_text(spec, "random")
        self.definitions = parse(self.source, [])
        variants = [each for each in self.definitions if isinstance(each, syntax.Variant)]
        self.variants = {variant.name.text: variant for variant in variants}
        self.arities = {c.name.text: len(c.fields) for variant in variants for c in variant.constructors}

    def text(self):
        bodies = [each.body for each in self.definitions if isinstance(each, syntax.Function)]
        text = self.spliced(0, len(self.source.text), bodies, lambda body: self.spelled(body, whole=True))
        return re.sub(r"type (\w+) = .*", lambda found: self.variant(self.variants[found[1]]), text)

    def variant(self, variant):
        """`int` becomes a type variable, and each field gets a name."""

        def opened(type_):
            names = {"int": "a", **{name: f"g{name}<a>" for name in self.variants}}
            return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), type_.span.text)

        def constructor(name, fields):
            listed = [f"{self.label(name, n)}: {opened(field.type)}" for n, field in enumerate(fields)]
            return f"{name}({', '.join(listed)})"

        name, cases = variant.name.text, (constructor(c.name.text, c.fields) for c in variant.constructors)
        return f"type g{name}<a> = {' | '.join(cases)}\ntype {name} = g{name}<int>"

    @staticmethod
    def label(constructor, index):
        return f"{constructor.lower()}_{index}"

    def spliced(self, start, end, parts, spelled):
        pieces = []
        for part in sorted(parts, key=lambda part: part.span.start):
            pieces += self.source.text[start : part.span.start], spelled(part)
            start = part.span.end
        return "".join([*pieces, self.source.text[start:end]])

    def spelled(self, node, whole=False):
        is_fixed = whole and isinstance(node, syntax.Match)
        if not is_fixed and self.rng.random() < 0.35 and (text := self.changed(node)):
            return text
        text = self.spliced(node.span.start, node.span.end, _children(node), self.spelled)
        is_value = isinstance(node, syntax.Construct | syntax.Tuple | syntax.Call | syntax.Comprehension)
        if is_value and self.rng.random() < 0.1:
            return self.rng.choice([f"same({text})", f"force(\\() -> {text})"])
        return text

    def changed(self, node):
        say, rng = self.spelled, self.rng
        match node:
            case syntax.If():
                return (
                    f"choose({say(node.condition)}, \\() -> {say(node.then)}, \\() -> {say(node.otherwise)})"
                )
            case syntax.Match(keyword="let", clauses=[clause]):
                call = rng.choice(["apply(", "apply(", "relay(2, "])
                return f"{call}{say(node.subject)}, \\({say(clause.pattern)}) -> {say(clause.body)})"
            case syntax.Loop(each=each):
                step = f"{say(node.start)}, \\({say(node.pattern)}, {say(each.pattern)}) -> {say(node.next)})"
                if each.stop:
                    return f"counting({say(each.source)}, {say(each.stop)}, {step}"
                return f"through({say(each.source)}, {step}"
            case syntax.Comprehension(each=syntax.Each(stop=None) as each, condition=None):
                return f"collect({say(each.source)}, \\({say(each.pattern)}) -> {say(node.element)})"
            case syntax.Construct(name=name, fields=[*_, _]):
                return f"{name.text}({', '.join(self.labelled(node, rng.randrange(len(node.fields))))})"
            case syntax.ConstructorPattern(name=name, fields=[*_, _]):
                named = self.labelled(node, 0)
                tested = [each for each in named if not each.endswith("= _")] or named
                return f"{name.text}({', '.join(rng.sample(tested, len(tested)))})"
            case syntax.Clause(pattern=syntax.ConstructorPattern() as pattern, guard=None):
                return self.by_fields(pattern, node.body)
        return None

    def labelled(self, node, first):
        labels = (f"{self.label(node.name.text, n)} = " * (n >= first) for n in range(len(node.fields)))
        return [label + self.spelled(field) for label, field in zip(labels, node.fields, strict=True)]

    def by_fields(self, pattern, body):
        """The variables of a clause as fields that are read, and its constructor as an update."""
        name, whole = pattern.name.text, f"whole{pattern.span.start}"
        if not pattern.fields or not all(
            isinstance(f, syntax.Name | syntax.Wildcard) for f in pattern.fields
        ):
            return None
        variables = [
            (n, field.text) for n, field in enumerate(pattern.fields) if isinstance(field, syntax.Name)
        ]
        reads = ("{}", "force(\\() -> {})")
        lets = (
            f"let {text} = {self.rng.choice(reads).format(f'{whole}.{self.label(name, n)}')} in "
            for n, text in variables
        )
        if isinstance(body, syntax.Construct) and body.name.text == name:
            kept = {f"{self.label(name, n)} = {text}" for n, text in variables}
            changes = [each for each in self.labelled(body, 0) if each not in kept]
            result = f"{{ {whole} with {', '.join(changes)} }}" if changes else whole
        else:
            result = self.spelled(body)
        return f"{name}({self.label(name, 0)} = _) as {whole} -> ({''.join(lets)}{result})"
