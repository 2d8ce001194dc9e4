"""Python's everyday spellings cost what the language's own do."""

from typing import Annotated

import pytest

import rew
from rew.compiler import check_costs, planned
from rew.dsl.definition import definition_of
from rew.dsl.translate.gather import gather
from rew.lang.limits import with_deep_stack
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse


class Quad(rew.Adt): ...


class Leaf(Quad):
    key: int


class Four(Quad):
    kids: Annotated[tuple[Quad, ...], rew.Exactly(4)]


@rew.function
def full(depth: int) -> Quad:
    return Four(tuple(full(depth - 1) for _ in range(4))) if depth else Leaf(0)


@rew.rewrite
def by_index(t: Quad, i: int) -> Quad:
    match t:
        case Four(kids):
            new = list(kids)
            new[i] = by_index(new[i], i)
            return Four(tuple(new))
    return Leaf(i)


@rew.rewrite
def enumerated(t: Quad, i: int) -> Quad:
    match t:
        case Four(kids):
            return Four(tuple(enumerated(kid, i) if j == i else kid for j, kid in enumerate(kids)))
    return Leaf(i)


@rew.function
def appended(depth: int) -> Quad:
    kids: list[Quad] = []
    for _ in range(4 * (depth > 0)):
        kids.append(appended(depth - 1))
    return Four(tuple(kids)) if kids else Leaf(0)


@rew.function
def halvings(n: int) -> int:
    stack, count = [n], 0
    while stack:
        top = stack.pop()
        if top > 1:
            stack += [top // 2, top - top // 2]
        count += 1
    return count


def program_of(function):
    return gather([definition_of(function)], "bfs").checked.program


@pytest.mark.parametrize("function", [full, by_index, enumerated])
def test_children_are_built_and_rewritten_where_they_lie(function):
    procedures = with_deep_stack(planned, program_of(function)).plans.procedures.values()
    assert not [
        item for each in procedures for item in traverse.items(each.body) if isinstance(item, plan.Open)
    ]


def test_subtrees_that_are_appended_are_copied_only_into_the_whole_tree():
    (note,) = check_costs(program_of(appended))
    assert "until its length is known to fit" in note.message


def test_a_list_that_outgrows_its_literal_is_no_copy_to_speak_of():
    assert not check_costs(program_of(halvings))
