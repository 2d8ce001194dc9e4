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
    assert pickle.loads(pickle.dumps(length.py_func)) is length.py_func


@pytest.mark.parametrize("method", ["loky", "spawn"])
def test_a_worker_that_is_sent_a_scripts_definitions_has_their_defaults_and_py_func(script, method):
    """joblib's workers do not run the script. Dask's do, and are sent copies of its classes all the same."""
    pytest.importorskip("joblib")
    pytest.importorskip("cloudpickle")
    printed = script(f"""
        import multiprocessing, cloudpickle, joblib

        class Stack(rew.Adt): ...
        class Bottom(Stack): ...
        class On(Stack):
            rest: Stack

        @rew.function
        def height(stack: Stack, step: int = 2) -> int:
            return step + height(stack.rest) if isinstance(stack, On) else 0

        def work():
            value = On(On(Bottom()))
            return height(rew.Tree(value)), height(value), height.py_func(value)

        def run(data):
            return cloudpickle.loads(data)()

        if __name__ == "__main__":
            if {method!r} == "loky":
                print(*joblib.Parallel(2)([joblib.delayed(work)()]))
            else:
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    print(pool.apply(run, [cloudpickle.dumps(work)]))
    """)
    assert printed == "(4, 4, 4)\n"
