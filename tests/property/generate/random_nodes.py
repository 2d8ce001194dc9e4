"""Random well-clocked nodes, and the same with one fault of clocks or of causality put in.

Each variable is given a type and a clock first. Within a tick an equation reads only those before it, and
after a `fby` it reads any.
"""

import random
import re
from dataclasses import dataclass, field

PRELUDE = """
type mode = Slow | Fast | Off
type tree = Empty | Node(tree, int, tree)
type rope = Leaf(int) | Knot(int, rope)
type pad = Pad(cells: [int; 2], at: int)

insert (t : tree, k : int) : tree = rewrite t {
  | Empty -> Node(Empty, k, Empty)
  | Node(l, x, r) when k < x -> Node(insert(l, k), x, r)
  | Node(l, x, r) when k > x -> Node(l, x, insert(r, k))
  | _ -> t
}
pop (t : tree) : (tree, int) = rewrite t {
  | Empty -> (Empty, 0)
  | Node(Empty, x, r) -> (r, x)
  | Node(l, x, r) -> let (rest, least) = pop(l) in (Node(rest, x, r), least)
}
left (t : tree) : tree = match t { | Empty -> Empty | Node(l, _, _) -> l }
weigh (t : tree) : int = match t { | Empty -> 1 | Node(l, x, r) -> 3 * weigh(l) + x + 5 * weigh(r) }
unwind (r : rope) : int = match r { | Leaf(x) -> x | Knot(x, rest) -> x + 7 * unwind(rest) }
sum (xs : [int]) : int = for x in xs with s = len(xs) { 3 * s + x }
index (k : int, n : int) : int = (k % n + n) % n
apply<a> (x : a, f : a -> a) : a = f(x)
"""

PAIR, FIXED, BOUNDED, VECTOR, TREES = "(tree, int)", "[int; 3]", "[int; ..3]", "[int]", "[tree; 2]"

# For each type, the expressions that make one. `{t}` stands for another of type t, on the same clock.
FORMS = {
    "int": [
        "{int} + {int}", "{int} * 3 - {int}", "{int} % 7", "weigh({tree})", "unwind({rope})", "sum({fixed})",
        "sum({bounded})", "sum({vector})", "{fixed}[index({int}, 3)]", "{pad}.at", "sum({pad}.cells)",
        "let (_, n) = {pair} in n", "weigh({trees}[index({int}, 2)])", "apply({int}, \\k -> k + {int})",
        "for i in 0 .. 2 with s = {int} { s + i + {int} }",
        "let k = {int} in weigh({tree}) * k - sum({vector})",
        "match {mode} { | Slow -> {int} | _ -> {int} }",
    ],
    "bool": ["{int} % 2 == 0", "{int} < {int}", "!{bool}", "{bool} && {bool}", "{mode} == Fast"],
    "mode": ["[Slow, Fast, Off][index({int}, 3)]"],
    "tree": [*["insert({tree}, {int} % 5)"] * 2, "left({tree})", "let (t, _) = {pair} in t"],
    "rope": ["Knot({int}, {rope})", "Leaf({int})"],
    "pad": ["Pad([{int}, {int}], {int})", "{ {pad} with at = {int} }"],
    PAIR: ["pop({tree})", "({tree}, {int})"],
    FIXED: ["set({fixed}, index({int}, 3), {int})", "{fixed}[1 .. 3] ++ [{int}]"],
    BOUNDED: ["[x for x in {fixed} if x % 2 == 0]", "remove_at(push({bounded}, {int}), 0)"],
    VECTOR: ["push({vector}, {int})", "remove_at(push({vector}, {int}), 0)"],
    TREES: ["set({trees}, index({int}, 2), {tree})", "[{tree}, {tree}]"],
}  # fmt: skip
ALIASES = {"pair": PAIR, "fixed": FIXED, "bounded": BOUNDED, "vector": VECTOR, "trees": TREES}
CONSTANTS = {
    "int": ["0", "1", "-2", "5"],
    "bool": ["true", "false", 'periodic("1(001)")', 'periodic("(01)")', f'periodic("{"10" * 33}(110)")'],
    "mode": ["Slow", "Fast", "Off"],
    "tree": ["Empty", "Node(Empty, 2, Empty)"],
    "rope": ["Leaf(1)"],
    "pad": ["Pad([1, 2], 3)"],
    PAIR: ["(Empty, 1)"],
    FIXED: ["[1, 2, 3]", "[i for i in 0 .. 3]"],
    BOUNDED: ["[]", "[4]"],
    VECTOR: ["[]", "[7, 8]"],
    TREES: ["[Empty, Empty]"],
}
DIGESTS = {
    "int": "{}", "bool": "int({})", "mode": "int({} == Fast)", "tree": "weigh({})", "rope": "unwind({})",
    "pad": "sum({}.cells)", PAIR: "(let (t, n) = {} in weigh(t) + n)", FIXED: "sum({})", BOUNDED: "sum({})",
    VECTOR: "sum({})", TREES: "weigh({}[1])",
}  # fmt: skip
CASES = {"bool": ["true", "false"], "mode": ["Slow", "Fast", "Off"]}
INPUTS = {"a": "int", "b": "int", "c": "bool", "m": "mode"}
BREAKS = ["operands", "fby", "arm", "arguments", "output", "cycle"]


@dataclass(eq=False)
class Variable:
    name: str
    type: str
    clock: tuple = ()
    needs: set = field(default_factory=set)  # within a tick, and not through an instance


def spelled(variable, case):
    return {"true": variable.name, "false": f"!{variable.name}"}.get(case, f"{case}({variable.name})")


class NodeWriter:
    """`callees` are the names of earlier nodes. All take `INPUTS`, and give two numbers."""

    def __init__(self, rng, callees):
        self.rng, self.callees = rng, callees
        self.variables = [Variable(*item) for item in INPUTS.items()]
        self.instances = 2
        self.types = ["int", "int", "bool", "bool", "mode", *rng.sample(sorted(FORMS), 3)]
        for number in range(rng.randint(2, 8)):
            self.variables.append(Variable(f"v{number}", rng.choice(self.types), self.clock(self.variables)))
        self.equations = {v.name: self.equation(v) for v in self.variables[len(INPUTS) :]}
        for name in "yz":
            shown = rng.sample(self.variables, 4)
            self.equations[name] = " + 3 * ".join(
                self.filled(DIGESTS[v.type].format(v.name), v.clock) for v in shown
            )

    def text(self, name):
        types = {v.name: f" : {v.type}" for v in self.variables if v.type != "int" or self.rng.random() < 0.2}
        lines = [f"  {left}{types.get(left, '')} = {right};\n" for left, right in self.equations.items()]
        self.rng.shuffle(lines)
        inputs = ", ".join(f"{each} : {type_}" for each, type_ in INPUTS.items())
        return f"node {name} ({inputs}) returns (y : int, z : int) {{\n{''.join(lines)}}}\n"

    def clock(self, known):
        choosers = [v for v in known if v.type in CASES and len(v.clock) < 3]
        chooser = self.rng.choice(choosers)
        return (
            (*chooser.clock, (chooser, self.rng.choice(CASES[chooser.type])))
            if self.rng.random() < 0.5
            else ()
        )

    def equation(self, variable):
        known = self.variables[: self.variables.index(variable)]
        if self.rng.random() < 0.4:
            first = self.expression(
                variable.type, variable.clock, known, self.rng.randint(0, 1), variable.needs
            )
            return f"{first} fby {self.expression(variable.type, variable.clock, self.variables, 2, set())}"
        return self.expression(variable.type, variable.clock, known, 3, variable.needs)

    def filled(self, text, clock):
        """A number on the base clock."""
        for chooser, own in reversed(clock):
            arms = (f"| {case} -> {text if case == own else 11}" for case in CASES[chooser.type])
            text = f"merge {chooser.name} {{ {' '.join(arms)} }}"
        return f"({text})"

    def expression(self, type_, clock, known, depth, needs):
        rng = self.rng

        def part(type_, clock=clock, known=known, needs=needs):
            return self.expression(type_, clock, known, depth - 1, needs)

        def read(variable):
            needs.update({variable.name}, variable.needs)
            return variable.name

        here = [v for v in known if v.clock == clock]
        fitting = [v for v in known if v.type == type_ and v.clock == clock[: len(v.clock)]]
        roll = rng.random()
        if depth <= 0 or roll < 0.15:
            if not fitting or rng.random() < 0.15:
                return rng.choice(CONSTANTS[type_])
            chosen = rng.choice(fitting)
            return (
                f"({read(chosen)}{''.join(f' when {spelled(*test)}' for test in clock[len(chosen.clock) :])})"
            )
        if roll < 0.27 and (choosers := [v for v in here if v.type in CASES]):
            chooser = rng.choice(choosers)
            arms = (f"| {case} -> {part(type_, (*clock, (chooser, case)))}" for case in CASES[chooser.type])
            return f"merge {read(chooser)} {{ {' '.join(arms)} }}"
        if roll < 0.33 and clock:
            return f"({part(type_, clock[:-1])} when {spelled(*clock[-1])})"
        if roll < 0.42:
            return f"({part(type_)} fby {part(type_, known=self.variables, needs=set())})"
        if roll < 0.5:
            return f"(if {part('bool')} then {part(type_)} else {part(type_)})"
        if roll < 0.51 and type_ == "int":
            return f"(100 / ({part('int')} % 23 - 9))"
        if roll < 0.7 and type_ == "int" and self.callees and self.instances:
            self.instances -= 1
            arguments = ", ".join(part(each, needs=set()) for each in INPUTS.values())
            call = f"{rng.choice(self.callees)}({arguments})"
            if rng.random() < 0.5:
                condition = part("bool", rng.choice([clock, self.clock(known)]), needs=set())
                call = f"restart {call} every {condition}"
            return f"(let (y, z) = {call} in y - z)"
        text = re.sub(r"{(\w+)}", lambda hole: part(ALIASES.get(hole[1], hole[1])), rng.choice(FORMS[type_]))
        return f"({text})"

    def spoil(self, kind):
        """Puts a fault into one equation, and says which word its error must have."""
        rng, own = self.rng, self.variables[len(INPUTS) :]
        victim = rng.choice(own)
        if kind == "cycle":
            later = rng.choice([victim, *(v for v in own if victim.name in v.needs)])
            digest = self.filled(DIGESTS[later.type].format(later.name), later.clock)
            return self._add(victim, self._sampled(digest, victim.clock), "cycle")
        choosers = [v for v in self.variables[: self.variables.index(victim)] if v.type in CASES]
        clocks = [(), *((*v.clock, (v, case)) for v in choosers for case in CASES[v.type])]
        other = rng.choice([clock for clock in clocks if clock != victim.clock])
        here, there = self._sampled("a", victim.clock), self._sampled("b", other)
        if kind == "output":
            self.equations["y"] = self._sampled("a", rng.choice(clocks[1:]))
            return "clock"
        wrong = {
            "operands": f"{here} + {there}",
            "fby": f"({here} fby {there})",
            "arm": "merge c { | true -> a when !c | false -> 0 }",
            "arguments": f"(let (y, _) = {self.callees[0]}({here}, {there}, true, Slow) in y)",
        }
        return self._add(victim, wrong[kind], "clock")

    def _add(self, victim, number, word):
        self.equations[victim.name] = f"let _ = {number} in ({self.equations[victim.name]})"
        return word

    def _sampled(self, text, clock):
        return f"({text}{''.join(f' when {spelled(*test)}' for test in clock)})"


def random_spec(seed, count):
    """The text, and the names of its nodes. Only the first two are called, which keeps the others small."""
    rng, texts, names = random.Random(seed), [PRELUDE], [f"n{number}" for number in range(count)]
    for number, name in enumerate(names):
        texts.append(NodeWriter(rng, names[: min(number, 2)]).text(name))
    return "\n".join(texts), names


def broken_spec(seed):
    """The text, and the word that its error must have."""
    rng = random.Random(seed)
    callee, writer = NodeWriter(rng, []).text("n0"), NodeWriter(rng, ["n0"])
    word = writer.spoil(BREAKS[seed % len(BREAKS)])
    return "\n".join([PRELUDE, callee, writer.text("n1")]), word


def random_ticks(rng, count):
    return [
        (rng.randint(-9, 9), rng.randint(0, 30), rng.random() < 0.6, rng.choice(CASES["mode"]))
        for _ in range(count)
    ]
