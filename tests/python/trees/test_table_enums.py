"""The members of an `Enum` in the columns of a node table."""

import enum

import numpy as np
import pytest

import rew

pytestmark = pytest.mark.filterwarnings("error")


class Op(enum.IntEnum):
    ADD = 1
    SUB = 2
    MUL = 3


class Other(enum.IntEnum):
    ONE = 1


class Side(enum.Enum):
    Left = "l"
    Right = "r"


class Code(rew.Adt): ...


class Stop(Code): ...


class Step(Code):
    op: Op
    pair: tuple[int, Side]
    rest: Code


PROGRAM = Step(Op.ADD, (3, Side.Right), Step(Op.SUB, (0, Side.Left), Stop()))


def of(ops):
    fields = {"op": ops, "pair.0": [Op.MUL, 0, 0], "pair.1": [Side.Right, Side.Left, None]}
    return rew.tree_type(Code).from_arrays(["Step", "Step", "Stop"], [1, 2, -1], fields)


@pytest.mark.parametrize("ops", [[Op.ADD, Op.SUB, None], [Op.ADD, 1, Other.ONE], [0, 1, 0]])
def test_a_member_is_itself_and_an_integer_a_position(ops):
    assert of(ops) == of(np.array(ops, object)) == PROGRAM


def test_a_member_of_another_enum_is_refused():
    with pytest.raises(rew.BadInput, match="row 1: field op must be a member of `Op` or its position"):
        of([Op.ADD, Other.ONE, None])


def test_a_column_of_pandas_that_may_have_lost_its_members_is_read_with_a_warning():
    pd = pytest.importorskip("pandas")
    assert of(pd.Series([Op.ADD, Op.SUB, None], dtype=object)) == of(pd.Series([0, 1, 0])) == PROGRAM
    for dtype in (None, "Int64", "category"):
        with pytest.warns(UserWarning, match="could be the numbers of `Op`") as caught:
            of(pd.Series([1, 2, None], dtype=dtype))
        assert caught[0].filename == __file__
