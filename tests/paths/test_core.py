"""The verifier of the core language finds each kind of fault."""

from dataclasses import replace

import pytest

from rew.frontend import check_text
from rew.lang.program import Variable
from rew.lang.types import BOOL
from rew.paths.core import ir as core
from rew.paths.core.inline import inline
from rew.paths.core.verify import InvalidCoreError, verify
from support.specs import TREE

SPEC = f"{TREE}f (t : tree, k : int) : tree = let n = k + 1 in Node(f(t, n), n, t)"


def changed(lets, index, **changes):
    return (*lets[:index], replace(lets[index], **changes), *lets[index + 1 :])


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda b: replace(b, lets=b.lets[1:]), "`n` is not in scope"),
        (lambda b: replace(b, lets=(b.lets[0], *b.lets)), "`n` is bound twice"),
        (lambda b: replace(b, end=replace(b.end, value=b.lets[0].variable)), "yields `int` for `tree`"),
        (
            lambda b: replace(
                b, lets=changed(b.lets, 1, operation=replace(b.lets[1].operation, routine="g"))
            ),
            "the Invoke",
        ),
        (
            lambda b: replace(
                b, lets=changed(b.lets, 2, operation=replace(b.lets[2].operation, operands=()))
            ),
            "the Build",
        ),
        (
            lambda b: replace(b, lets=(*b.lets, core.Let(Variable("x", BOOL), core.Item(b.end.value, 0)))),
            "the Item for `x`",
        ),
    ],
)
def test_a_broken_routine_is_refused(damage, complaint):
    routines = inline(check_text(SPEC).program.definitions)
    verify(routines, "inline")
    with pytest.raises(InvalidCoreError, match=f"after damage: .*{complaint}"):
        verify({"f": replace(routines["f"], body=damage(routines["f"].body))}, "damage")


def test_normalize_must_be_one_case():
    routine = inline(check_text(SPEC).program.definitions)["f"]
    with pytest.raises(InvalidCoreError, match="normalize_is_one_case"):
        verify({"f": replace(routine, normalizes=True)}, "damage")
