"""Random networks. Most read about as much as they write, so that a small slip decides whether they
deadlock."""

import random
from dataclasses import dataclass, field

PARAMETERS = "n : int, m : u8, xs : [int], loud : bool, base : tree"
PRELUDE = """type tree = Empty | Node(tree, int, tree)
type shape = Dot | Box(u8, [i16; ..3])
grow (k : int) : tree = if k % 4 == 0 then Empty else let t = grow(k % 4 / 2) in Node(t, k, t)
mirror (t : tree) : tree = rewrite t { | Empty -> Empty | Node(l, x, r) -> Node(mirror(r), x + 1, mirror(l)) }
halve (t : tree) : tree = normalize t { | Node(l, x, r) when x > 8 -> Node(r, x / 2, l) }
left (t : tree) : tree = match t { | Empty -> Empty | Node(l, _, _) -> l }
total (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> 2 * total(l) + x + total(r) }
area (s : shape) : int = match s { | Dot -> 1 | Box(k, sides) -> int(k) + len(sides) }
"""


@dataclass(frozen=True)
class Kind:
    """An element type. `made` are values from the number `k`, and `changed` others from the element `{}`."""

    type: str
    made: tuple
    changed: tuple
    number: str


KINDS = [
    Kind("int", ("k", "k % 7", "100 / (k % 23)"), ("{} + 1",), "{}"),
    Kind("u8", ("u8(k)",), ("{}",), "int({})"),
    Kind(
        "tree",
        ("grow(k)", "base", "left(base)", "Node(base, k, Empty)"),
        ("{}", "mirror({})", "halve({})", "left({})"),
        "total({})",
    ),
    Kind(
        "(tree, i16, tree)", ("(grow(k), 1, base)",), ("{}",), "(let (a, _, b) = {} in total(a) - total(b))"
    ),
    Kind("[int]", ("xs", "[k, 1]", "[]"), ("push({}, 2)", "{}"), "len({})"),
    Kind("[tree; ..2]", ("[grow(k)]", "[]", "[base, base]"), ("[mirror(t) for t in {}]",), "len({})"),
    Kind("shape", ("if k > 2 then Dot else Box(u8(k), [1, 2])",), ("{}",), "area({})"),
]

# Each row has ways to do something as many times, for most values of `N`.
NESTS = [
    ["#"],
    [
        "for I in 0 .. N { # }",
        "for I in 1 .. N + 1 { # }",
        "for I in -N .. 0 { # }",
        "for I in 0 .. 2 * N { if I % 2 == 1 { # } }",
        "for I in 0 .. N / 2 { # # } if N % 2 == 1 { # }",
        "for I in -2 .. N { if I >= 0 { # } }",
        "for I in 0 .. min(N, 2) { # } for I in 2 .. N { # }",
        "for I in 0 .. max(N, 0) { if loud || I > -1 { # } }",
    ],
    [
        "for I in 0 .. N { for J in 0 .. I { # } }",
        "for I in 0 .. N { for J in I + 1 .. N { # } }",
        "if N > 0 { for I in 0 .. N * (N - 1) / 2 { # } }",
        "for I in 0 .. N { for J in 0 .. N { if J < I { # } } }",
    ],
    ["for I in 0 .. N { for J in 0 .. len(xs) { # } }", "for I in 0 .. len(xs) * max(N, 0) { # }"],
    [
        "for I in 0 .. N / 3 { # }",
        "for I in 0 .. N { if I % 3 == 2 { # } }",
        "for I in 0 .. N { if 3 * I + 2 < N { # } }",
        "for I in N / -3 .. 0 { # }",
    ],
    ["for I in 0 .. abs(N) { # }", "for I in 0 .. N { # } for I in N .. 0 { # }"],
    ["for I in 0 .. (N + 30) / 32 { # }", "for I in 0 .. (N - 2) / 32 + 1 { if N > 1 { # } }"],
]
SLIPS = [("0 ..", "1 .."), (" {", " - 1 {"), (" {", " + 1 {"), ("< ", "<= "), ("==", "!="), ("N > 0", "true")]


@dataclass
class _Author:
    rng: random.Random
    kinds: dict = field(default_factory=dict)

    def task(self, reads, writes, counters):
        """Each read and write is a stream and a count, which is None for a single element."""
        rng, lets, numbers, held = self.rng, [], [str(self.rng.randrange(5)), *counters], []
        for n, (how, stream, count) in enumerate(reads):
            lets.append(f"let r{n} = {how}({stream}{f', {count}' * bool(count)}) in ")
            held.append((self.kinds[stream], f"r{n}[{rng.randrange(count)}]" if count else f"r{n}"))
            numbers += [held[-1][0].number.format(held[-1][1])] * (rng.random() < 0.7)

        def element(kind):
            alike = [text for other, text in held if other is kind]
            return rng.choice(kind.changed).format(rng.choice(alike)) if alike else rng.choice(kind.made)

        def value(kind, count):
            return f"[{', '.join(element(kind) for _ in range(count))}]" if count else element(kind)

        values = ", ".join(value(self.kinds[stream], count) for stream, count in writes)
        names = ", ".join(stream for stream, _ in writes) or "_"
        return f"task {names} = {''.join(lets)}let k = ({' + '.join(numbers)}) % 50 in ({values or 'k'});"

    def nest(self, ways, size, stages):
        rng, text = self.rng, self.rng.choice(ways)
        if rng.random() < 0.12:
            old, new = rng.choice(SLIPS)
            text = text.replace(old, new, 1) if old != " {" or text.startswith("for") else text
        counters = ["i"] * (
            text.count("for I") == 1 and text.rstrip(" }").endswith("#") and "} if" not in text
        )
        body = "\n    ".join(self.task(*stage, counters) for stage in stages)
        return text.replace("N", size).replace("I", "i").replace("J", "j").replace("#", body)

    def network(self, name):
        """A chain of stages, which may be closed to a cycle with some elements to start from."""
        rng = self.rng
        streams = [f"s{n}" for n in range(rng.randint(1, 3))]
        self.kinds = {stream: rng.choice(KINDS) for stream in (*streams, "out")}
        rates = {stream: rng.choice([None, None, None, 2, 3]) for stream in streams}
        stages = [([], [(streams[0], rates[streams[0]])])]
        for stream, onward in zip(streams, [*streams[1:], "out"], strict=True):
            peeks = [("peek", stream, rng.choice([None, rates[stream], 2]))] * (rng.random() < 0.25)
            stages.append(([*peeks, ("take", stream, rates[stream])], [(onward, rates.get(onward))]))
        parts = [self.task([], [(s, rng.choice([None, 2]))], []) for s in streams if rng.random() < 0.3]
        if rng.random() < 0.5:
            self.kinds["back"] = rng.choice(KINDS)
            rng.choice(stages)[0].append(("take", "back", None))
            rng.choice(stages)[1].append(("back", None))
            parts += [self.task([], [("back", rng.choice([None, 2]))], [])] * (rng.random() < 0.85)
        if rng.random() < 0.4:
            rng.shuffle(stages)
        ways, size = rng.choice(NESTS), rng.choice(["n", "n", "int(m)", "len(xs)", "(n - 1)"])
        while stages:
            together = rng.randint(1, len(stages))
            parts.append(self.nest(ways, size, stages[:together]))
            stages = stages[together:]
        if rng.random() < 0.15:
            rng.shuffle(parts)
        outputs = ["out", *rng.sample(streams, rng.random() < 0.3)]
        inner, results = (
            [f"{s} : {k.type}" for s, k in self.kinds.items() if (s in outputs) == b] for b in (0, 1)
        )
        parts[:0] = [f"stream {', '.join(inner)};"] * bool(inner)
        return (
            f"network {name} ({PARAMETERS}) returns ({', '.join(results)}) {{\n  "
            + "\n  ".join(parts)
            + "\n}\n"
        )


def random_networks(seed, count):
    author = _Author(random.Random(f"networks {seed}"))
    return "\n".join([PRELUDE, *(author.network(f"net{n}") for n in range(count))])


def random_arguments(rng):
    xs = [rng.randrange(9) for _ in range(rng.randrange(5))]
    base = rng.choice(["Empty", "Node(Node(Empty, 1, Empty), 20, Node(Empty, 3, Empty))"])
    return str(rng.randint(-3, 7)), str(rng.randrange(7)), str(xs), rng.choice(["true", "false"]), base


def random_control(seed):
    """A network whose loops and conditions have any operators. Its writer's are its reader's, or nearly."""
    rng = random.Random(f"control {seed}")

    def number(names, depth=2):
        if not depth or rng.random() < 0.3:
            return rng.choice([*names, *names, str(rng.randrange(4))])
        a, b, c = number(names, depth - 1), number(names, depth - 1), rng.choice([2, 3, -2])
        forms = [f"({a} + {b})", f"({a} - {b})", f"({a} * {b})", f"({a} / {c})", f"({a} % {c})", f"(-{a})"]
        others = [f"min({a}, {b})", f"max({a}, {b})", f"abs({a})", f"(if loud then {a} else {b})"]
        return rng.choice(forms + others)

    def truth(names, depth=1):
        if depth and rng.random() < 0.5:
            a, b = truth(names, depth - 1), truth(names, depth - 1)
            return rng.choice([f"({a} && {b})", f"({a} || {b})", f"!{a}", f"!({a} && loud)"])
        return f"({number(names, 1)} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {number(names, 1)})"

    def parts():
        outer, inner = ["n", "int(m)"], ["n", "int(m)", "i"]
        return [number(outer, 1), number(outer), truth(inner), rng.choice(["{ # }", "{} else { # }"])]

    reader = parts()
    writer = [new if rng.random() < 0.15 else old for old, new in zip(reader, parts(), strict=True)]
    loops = [
        "for i in {} .. {} {{ if {} {} }}".format(*own).replace("#", task)
        for own, task in [
            (reader, "task out = take(s);"),
            (writer, "task s = peek(out);"),
            (writer, "task s = 0;"),
        ]
    ]
    body = "\n".join([loops[0], loops[2]] if rng.random() < 0.7 else ["task out = 0;", *loops[:2]])
    heading = "network net (n : int, m : u8, xs : [int], loud : bool) returns (out : int)"
    return f"{heading} {{\nstream s : int;\n{body}\n}}"
