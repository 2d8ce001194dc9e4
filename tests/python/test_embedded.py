"""How the DSL's functions meet trees. What they mean is tested with the DSL."""

import enum
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import rew


class Colour(enum.Enum):
    Red = 1
    Blue = 2


class Beads(rew.Adt, layout="linked"): ...


class Knot(Beads): ...


class Bead(Beads):
    colour: Colour
    rest: Beads


@rew.rewrite
def thread(beads: Beads, colour: Colour = Colour.Red) -> Beads:
    """Put a bead in front."""
    return Bead(colour, beads)


@rew.function
def red(count: int) -> Beads:
    return Knot() if count == 0 else thread(red(count - 1), Colour.Red)


@rew.function
def length(beads: Beads) -> int:
    match beads:
        case Bead(_, rest):
            return 1 + length(rest)
        case _:
            return 0


def test_a_tree_passes_between_functions_that_are_compiled_apart():
    with ThreadPoolExecutor(2) as pool:
        built, _ = pool.map(red, (2, 3))
    made = rew.tree_type(Beads).parse("Bead(Red, Knot)")
    thread(made)
    assert made == built == rew.Tree(red.py_func(2)) and made.layout == "linked"
    thread.each([made, built], [Colour.Blue, Colour.Red])
    assert length.each([made, built]).tolist() == [3, 3] and length(made["rest"]) == 2
    assert made["colour"] is Colour.Blue and made != built


def test_values_in_give_values_out():
    assert thread(Knot(), colour=Colour.Blue) == Bead(Colour.Blue, Knot())
    assert length(red.py_func(4)) == 4
    with pytest.raises(TypeError, match="type `Colour`"):
        thread(Knot(), 2)


def test_a_function_keeps_its_signature_documentation_and_source():
    assert list(inspect.signature(thread).parameters) == ["beads", "colour"]
    assert (thread.__name__, thread.__doc__) == ("thread", "Put a bead in front.")
    assert "return Bead(colour, beads)" in inspect.getsource(thread)


def test_functions_and_their_trees_pickle():
    function, tree = pickle.loads(pickle.dumps((length, red(2))))
    assert function is length and length(tree) == 2
