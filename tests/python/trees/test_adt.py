"""Classes as algebraic data types."""

import copy
import dataclasses
import pickle

import pytest

import rew


class Chain(rew.Adt): ...


class End(Chain): ...


class Link(Chain):
    pair: tuple[int, float]
    rest: Chain


def chain(length):
    value = End()
    for index in range(length):
        value = Link((index, 0.5), value)
    return value


def test_values_compare_hash_and_print_by_structure():
    assert chain(2) == Link(rest=Link((0, 0.5), End()), pair=(1, 0.5))
    assert chain(2) != chain(3) and chain(1) != Link((0, 1.5), End()) and End() != ()
    assert len({chain(2), chain(2), chain(1)}) == 2
    assert repr(chain(2)) == "Link((1, 0.5), Link((0, 0.5), End()))"


def test_values_match_by_position_and_cannot_change():
    match chain(1):
        case Link((index, _), End()):
            assert index == 0
        case _:
            pytest.fail("no match")
    with pytest.raises(dataclasses.FrozenInstanceError):
        chain(1).rest = End()


def test_depth_is_no_obstacle():
    deep = chain(20_000)
    again = pickle.loads(pickle.dumps(deep))
    assert again == copy.deepcopy(deep) and hash(again) == hash(deep)
    assert repr(deep).count("Link") == 20_000


def test_a_constructor_cannot_be_extended_or_have_a_layout():
    with pytest.raises(TypeError, match="which is a constructor"):
        type("Longer", (Link,), {})
    with pytest.raises(TypeError, match="belongs on the type"):
        type("Other", (Chain,), {}, layout="linked")
    assert Chain._rew_constructors == [End, Link]


def test_a_type_takes_only_a_known_layout():
    assert type("Shared", (rew.Adt,), {}, layout="counted")._rew_layout == "counted"
    with pytest.raises(ValueError, match="of Deep must be 'bfs', 'linked' or 'counted', not 'dfs'"):
        type("Deep", (rew.Adt,), {}, layout="dfs")


def test_a_frozen_dataclass_decorator_changes_nothing():
    @dataclasses.dataclass(frozen=True)
    class Stack(rew.Adt): ...

    @dataclasses.dataclass(frozen=True)
    class Bottom(Stack): ...

    @dataclasses.dataclass(frozen=True)
    class On(Stack):
        rest: Stack

    one, other = Bottom(), Bottom()
    for _ in range(5000):
        one, other = On(one), On(other)
    assert one == other and hash(one) == hash(other) and repr(one).startswith("On(On(")
    with pytest.raises(dataclasses.FrozenInstanceError):
        one.rest = other
    with pytest.raises(TypeError, match=r"remove `@dataclass\(slots=True\)`"):

        @dataclasses.dataclass(frozen=True, slots=True)
        class Slotted(Stack): ...
