"""Writes one pickle of each kind into a folder. Release 0.1 wrote those in `0.1/`; never renew them.

Run it in this folder, in a way that keeps the machine's paths out of the pickles:

    python -c 'exec(compile(open("make.py").read(), "make.py", "exec"))' FOLDER
"""

import _imp
import enum
import functools
import operator
import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import beads
import cloudpickle

import rew
import rew.dsl.plain
from rew import Function, Module, NodeTable, Tree, TreeType, load, rewrite, tree_type

# cloudpickle copies a function of this module, with the name of its file.
rew.dsl.plain.__file__ = "plain.py"
_imp._fix_co_filename(rew.dsl.plain.normalizing.__code__, "plain.py")

SPEC = """
use ordered_map with key = u32, value = f32
type suit = Spade | Heart of u8
type tree = Empty | Node(left: tree, key: int, right: tree)
@layout(linked) type hand = Last(suit) | Held((suit, f32), hand)
extern pure negate : int -> int
total (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> total(l) + negate(x) + total(r) }
share (x : int) : int = 12 / x
"""


class Colour(enum.Enum):
    Red = 1
    Blue = 2


class Stack(rew.Adt): ...


class Bottom(Stack): ...


class On(Stack):
    colour: Colour
    weight: rew.i32
    rest: "Stack"


@rew.extern(pure=True)
def doubled(x: int) -> int:
    return 2 * x


@rew.function
def weigh(stack: Stack, factors: Sequence[int], f: Callable[[int], int], base: int = 5) -> int:
    match stack:
        case On(Colour.Red, 0 | 1, rest):
            return weigh(rest, factors, f, base)
        case On(_, weight, rest) if weight > 0:
            own, others = f(int(weight)) * factors[0], weigh(rest, factors, doubled, base)
            return own + others
        case On():
            raise ValueError
    return base


@rew.normalize
def merge(stack: Stack) -> Stack:
    match stack:
        case On(a, x, On(b, y, rest)) if a == b:
            return On(a, x + y, rest)
    return stack


@rew.function
def hypotenuse_squared(a: rew.f32, b: rew.f32) -> rew.f32:
    return a * a + b * b


def job():
    """As a notebook sends it to a worker."""

    @functools.cache
    def parsed(text):
        return tree_type(Stack).parse(text)

    @rewrite
    def pop(stack: Stack) -> Stack:
        return stack.rest if isinstance(stack, On) else stack

    return (
        parsed("On(Red, 1, Bottom)").size,
        rew.u8(257),
        pop.py_func(On(Colour.Red, 1, Bottom())) == Bottom(),
    )


def raised(action):
    try:
        action()
    except rew.Error as error:
        return error


spec = rew.compile(SPEC, externs={"negate": operator.neg})
tree = spec.tree.parse("Node(Node(Empty, 1, Empty), 2, Empty)", limit=1000, step_limit=7)
stack = On(Colour.Red, 2, On(Colour.Red, 3, On(Colour.Blue, 4, Bottom())))
of_a_spec = {
    "module": spec,
    "function": spec.total,
    "method": spec.share.many,
    "tree type": spec.tree,
    "tree": tree,
    "window": tree["left"],
    "unset": spec.hand.new(),
    "value": spec.Held((spec.Heart(3), 0.5), spec.Last(spec.Spade())),
    "classes": (spec.Node, spec.suit),
    "table": tree.to_arrays(),
}
imported = {
    "function": beads.length,
    "py_func": beads.length.py_func,
    "tree type": rew.tree_type(beads.Beads),
    "tree": rew.Tree(beads.Bead(1, beads.Knot())),
    "value": beads.Bead(2, beads.Knot()),
}
errors = [
    raised(lambda: rew.compile("f : int = 1\nf : int = 2")),
    raised(lambda: spec.share.many([1, 0])),
    raised(lambda: spec.share("1")),
    raised(lambda: spec.share(1 << 70)),
    raised(lambda: tree["middle"]),
    raised(lambda: spec.tree.load("absent.tree")),
    rew.BuildError("no compiler", "its output"),
    rew.SpecWarning("a missed case"),
]
by_value = {"weigh": weigh, "merge": merge, "tree": rew.Tree(stack), "value": stack, "job": job}
by_value["names"] = lambda: (Function, Module, NodeTable, Tree, TreeType, load)
pickles = {
    "spec": pickle.dumps(of_a_spec),
    "spec_protocol_2": pickle.dumps(of_a_spec, protocol=2),
    "imported": pickle.dumps(imported),
    "script": pickle.dumps(hypotenuse_squared),
    "errors": pickle.dumps(errors),
    "public": pickle.dumps(
        {name: getattr(rew, name) for name in rew.__all__ if name not in ("Pure", "upload")}
    ),
    f"by_value_{sys.implementation.cache_tag}": cloudpickle.dumps(by_value),
}
for name, data in pickles.items():
    Path(sys.argv[1], f"{name}.pickle").write_bytes(data)
