"""The decision automaton: what it tests, and how large it gets."""

import random

from rew.frontend import check_text
from rew.paths.core.inline import inline
from rew.paths.match import automaton as matching
from support.plans import both_agree
from support.specs import TREE


def start_of(spec):
    case = inline(check_text(spec).program.functions)["f"].body.end
    return matching.automaton(case.arms, lambda access: None)


def states(start):
    found = [start]
    for state in found:
        found += (successor for successor in matching.successors(state) if successor not in found)
    return found


def ways(state, tested=()):
    """The positions tested on each way through the automaton."""
    tested += (state.access,) if isinstance(state, matching.Test) else ()
    for successor in matching.successors(state):
        yield from ways(successor, tested)
    yield tested


def random_pattern(generator, depth):
    if depth == 0 or generator.random() < 0.3:
        return generator.choice(["_", "_", "Empty"])
    left, right = (random_pattern(generator, depth - 1) for _ in range(2))
    return f"Node({left}, {generator.choice(['_', '0', '1 | 2'])}, {right})"


def test_no_position_is_tested_twice():
    generator = random.Random(5)
    for _ in range(40):
        guards = ["", " when k > 0"]
        clauses = "".join(
            f"| {random_pattern(generator, 2)}{generator.choice(guards)} -> {n} " for n in range(6)
        )
        for tested in ways(start_of(f"{TREE}f (t : tree, k : int) : int = match t {{ {clauses} }}")):
            assert len(tested) == len(set(tested)), clauses


def test_a_clause_that_is_reached_in_many_ways_is_one_state():
    start = start_of(
        TREE + "f (t : tree) : int = match t { Node(Node(_, 1, _), 2, Node(_, 3, _)) -> 1 | _ -> 0 }"
    )
    assert sum(isinstance(state, matching.Accept) for state in states(start)) == 2


def test_or_patterns_do_not_multiply():
    fields, pattern = ", ".join(["u8"] * 30), ", ".join(["1 | 2"] * 30)
    start = start_of(f"f (t : ({fields})) : int = match t {{ ({pattern}) -> 1 | _ -> 0 }}")
    assert len(states(start)) == 32


def test_rules_that_have_exponentially_many_states_are_cut_and_still_right():
    """Clause n looks at bits n and n + 16; the first one makes the automaton look at all low bits first."""

    def clause(wanted):
        return f"| ({', '.join(wanted.get(n, '_') for n in range(32))})"

    clauses = [clause(dict.fromkeys(range(16), "0 | 1")) + " when never -> -2"]
    clauses += [clause({n: "1", n + 16: "1"}) + f" -> {n}" for n in range(16)]
    bits = ", ".join(["u8"] * 32)
    spec = f"f (t : ({bits}), never : bool) : int = match t {{ {' '.join(clauses)} | _ -> -1 }}"
    assert len(states(start_of(spec))) < 1000
    generator = random.Random(1)
    inputs = [f"({', '.join(generator.choice('0001') for _ in range(32))})" for _ in range(60)]
    assert len(set(both_agree(spec, "f", [[term, "false"] for term in inputs]))) > 8
