"""Each invariant of plans refuses a plan that breaks it."""

from dataclasses import replace

import pytest

from rew.frontend import check_text
from rew.lang.source import Source, Span
from rew.lang.types import I64, PTR, U64
from rew.paths.moves import Move
from rew.paths.plan import ir as plan
from rew.paths.plan import verify
from rew.paths.plan.ir import TRUE, Block, Lit, Place, Root, Var
from rew.paths.stores import stores_of
from support.specs import TREE

PROGRAM = check_text(TREE, layout="linked").program
((TYPE, STORE),) = stores_of(PROGRAM).items()
NODE = TYPE.constructors[1]
(KEY,) = STORE.planes[NODE]

T, U, S = Root("t", STORE, "owned"), Root("u", STORE, "borrowed"), Root("s", STORE, "scratch")
LEFT, RIGHT = Place(T, (0,)), Place(T, (1,))
VIEW, X, ONE, LABEL = Root("view", STORE, "borrowed", (LEFT,)), Var("x", I64), Lit(I64, 1), plan.Label()
F = plan.Version("f", ((STORE, True), (STORE, False)), (0,))
RETURN, YIELD, JUMP = plan.Return(()), plan.Yield(()), plan.Jump(LABEL)
OPEN, CLOSE = plan.Open(S, None, "a test", TYPE.span), plan.Close(S)
BORROW = plan.Borrow(VIEW, plan.Address(LEFT, PTR), plan.Address(LEFT, U64))
LOOK = plan.Let(X, plan.Load(Place(VIEW), KEY))


def block(*items):
    return Block(items[:-1], items[-1])


def call(owned, borrowed):
    return plan.Call(F, (owned, borrowed), (), ())


def top(*, origin=(), fields=((KEY, ONE),), root=T, **rest):
    return plan.Rearrange(root, (plan.Node((), NODE, origin, origin is None, fields),), **rest)


def either(one, other):
    return plan.ValueBlock((), block(plan.If(TRUE, block(*one, YIELD), block(*other, YIELD))))


def joined(*first):
    return plan.JoinPoints(block(*first), ((LABEL, block(RETURN)),))


def check(*items, version=F):
    procedure = plan.Procedure(version, (T, U), (TYPE, TYPE), (), (), block(*items), None)
    verify.verify(plan.Plans({version: procedure}, {"f": version}), "the test")


BROKEN = {
    verify.names_are_defined_before_use: [
        [plan.Let(Var("y", I64), X), RETURN],
        [plan.Let(X, ONE), plan.Let(X, ONE), RETURN],
        [plan.ValueBlock((), block(OPEN, YIELD)), CLOSE, RETURN],
        [LOOK, RETURN],
    ],
    verify.types_agree: [
        [plan.Let(X, TRUE), RETURN],
        [plan.Let(X, plan.Op("add", I64, (ONE, TRUE))), RETURN],
        [plan.Check(ONE, plan.Fault("bad-input", Span(Source("", ""), 0, 0))), RETURN],
        [plan.Let(X, plan.Load(Place(T, (2,)), KEY)), RETURN],
    ],
    verify.calls_agree_with_their_versions: [
        [call(LEFT, ONE), RETURN],
        [replace(call(LEFT, RIGHT), results=(X,)), RETURN],
        [replace(call(LEFT, RIGHT), version=replace(F, routine="g")), RETURN],
    ],
    verify.jumps_go_forward: [
        [JUMP],
        [plan.JoinPoints(block(JUMP), ((LABEL, block(JUMP)),))],
        [joined(plan.ValueBlock((), block(JUMP)), RETURN)],
    ],
    verify.blocks_end_as_their_context_expects: [
        [YIELD],
        [plan.Return((ONE,))],
        [plan.ValueBlock((X,), block(YIELD)), RETURN],
        [plan.ValueBlock((), block(RETURN)), RETURN],
        [plan.Push(LEFT, 0), RETURN],
    ],
    verify.borrowed_roots_are_only_read: [
        [top(root=U), RETURN],
        [call(Place(U), LEFT), RETURN],
        [plan.Rearrange(T, (), dropped=((),), takes=(plan.Take(Place(U), (), U.store.variants[0]),)), RETURN],
    ],
    verify.owned_arguments_are_disjoint: [
        [call(LEFT, Place(T)), RETURN],
        [BORROW, call(LEFT.below(1), Place(VIEW)), RETURN],
    ],
    verify.rearrangements_are_well_formed: [
        [top(moves=(Move((0,), (1,)),), stays=((1,),)), RETURN],
        [top(moves=(Move((0, 0), (1,)),)), RETURN],
        [top(origin=None, fields=()), RETURN],
        [top(fields=((KEY, plan.Load(LEFT, KEY)),)), RETURN],
    ],
    verify.scratch_is_closed_once: [
        [OPEN, RETURN],
        [OPEN, CLOSE, CLOSE, RETURN],
        [OPEN, CLOSE, call(LEFT, Place(S)), RETURN],
        [OPEN, either([CLOSE], []), RETURN],
        [joined(OPEN, JUMP)],
    ],
    verify.views_are_not_used_after_a_write: [
        [BORROW, call(LEFT, RIGHT), LOOK, RETURN],
        [BORROW, either([], [call(Place(T), Place(U))]), LOOK, RETURN],
        [BORROW, top(origin=None, released=((),), stays=((0,),)), LOOK, RETURN],
    ],
    verify.no_write_precedes_a_jump: [[joined(top(), JUMP)]],
}


@pytest.mark.parametrize(
    ("invariant", "items"),
    [(invariant.__name__, items) for invariant, plans in BROKEN.items() for items in plans],
)
def test_a_broken_plan_is_refused(invariant, items):
    with pytest.raises(verify.InvalidPlanError, match=f"(?s)after the test: {invariant}: .*<-- here"):
        check(*items)


def test_a_procedure_must_own_what_its_version_says():
    with pytest.raises(verify.InvalidPlanError, match="procedures_agree_with_their_versions"):
        check(RETURN, version=replace(F, trees=((STORE, True), (STORE, True))))


def test_every_invariant_is_broken_here():
    assert {*BROKEN, verify.procedures_agree_with_their_versions} == set(verify.INVARIANTS)


def test_a_plan_is_refused_only_for_the_step_that_breaks_it():
    sound = [BORROW, OPEN, either([call(RIGHT, Place(VIEW)), CLOSE], [CLOSE]), top(stays=((0,), (1,))), LOOK]
    other = Root("other", STORE, "scratch")
    check(*sound, joined(replace(OPEN, root=other), top(root=other, origin=None), plan.Close(other), JUMP))
    with pytest.raises(verify.InvalidPlanError, match=r"close s +<-- here"):
        check(*sound, CLOSE, RETURN)
