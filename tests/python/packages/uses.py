"""For mypy and pyright, in which exactly the lines that end in `# wrong` are errors. The rest runs too."""

from typing import assert_type

import lists
import numpy as np
import shop
from numpy.typing import NDArray

import rew


def right() -> None:
    t = shop.tree.parse("Node(Empty, 1, Empty)")
    plain: rew.Tree = rew.Tree(shop.Node(t, np.int8(2), right=shop.Empty()))
    shop.insert(t, k=2)
    shop.insert.many(plain, np.arange(3))
    assert assert_type(shop.pop(t.copy()), int) == 1
    assert assert_type(shop.total.each([t, shop.leaf(4)]), NDArray[np.int64]).tolist() == [3, 4]
    assert shop.total(shop.leaf.many(range(3))[2]) == 2
    assert shop.apply(lambda x: x + 1, lambda_=1) + shop.tripled_(1) + shop.rew() == 12
    assert assert_type(shop.upto(2), NDArray[np.int32]).dtype == np.int32
    assert isinstance(assert_type(shop.upto.many([1, 2]), rew.Ragged), rew.Ragged)
    assert shop.xs([shop.Point(1, 2), (3.0, 4)]).tolist() == [1, 3] and len(shop.xs(np.ones((3, 2)))) == 3
    assert assert_type(shop.words(self="é"), list[str]) == ["é", "é"]
    town = shop.Town("Ur", shop.Point(0, 0))
    assert shop.rename(town, b"Uruk") == shop.Town("Uruk", town.at) and town.at.x == 0
    assert assert_type(shop.rename(rew.Tree(town), "Uruk"), None) is None
    match shop.half(4), shop.Link(1, shop.End(), [2], (shop.Heart(3), True)):
        case shop.Some(half), shop.Link(_, shop.End(), numbers, (shop.Heart(rank=rank), _)):
            assert assert_type(half + rank + numbers[0], int) == 7
        case _:
            raise AssertionError
    kind: shop.overload = shop.property(shop.Spade())
    assert kind == shop.Any() and shop.half(1) == shop.None_()
    shop.cellar.add(crates := shop.cellar.tree.new(), 12)
    state: shop.cellar.suit = shop.cellar.check(crates.count - 2)
    assert isinstance(state, shop.cellar.Short) and assert_type(state.by, int) == 2
    sums = shop.sum.new()
    assert assert_type(sums.step(x=2), int) == 2 and sums.run([3, 4]).tolist() == [5, 9] and sums.ticks == 3
    assert assert_type(shop.squares(3), NDArray[np.int64]).tolist() == [0, 1, 4]
    assert rew.load(shop, externs={"notify": bool}).told(1)
    cells = rew.Tree(lists.Cell(1, lists.Cell(2, None)))
    assert assert_type(lists.find(cells, 2), int | None) == 1 and lists.find(cells, 3) is None
    assert lists.or_zero(None) == 0 and lists.flip(lists.Red()) == lists.Black()


def wrong(t: rew.Tree) -> None:
    shop.insert(t, "1")  # wrong
    shop.insert(t, 1.5)  # wrong
    shop.insert(t)  # wrong
    shop.insert(t, key=1)  # wrong
    t = shop.insert(t, 1)  # wrong
    shop.insert(shop.Empty(), 1)  # wrong
    shop.insert(shop.chain.new(), 1)  # wrong
    shop.cellar.add(shop.leaf(1), 1)  # wrong
    shop.insert.many(t, ["1"])  # wrong
    shop.total.each([shop.chain.new()])  # wrong
    shop.total(t).upper()  # wrong
    shop.apply(str.upper, 1)  # wrong
    shop.xs([shop.Spade()])  # wrong
    shop.words(1)  # wrong
    shop.property(shop.cellar.Full())  # wrong
    shop.Node(shop.End(), 1, shop.Empty())  # wrong
    shop.Heart(1).rank = 2  # wrong
    shop.sum(1)  # wrong
    shop.sum.new().step("1")  # wrong
    shop.absent(t)  # wrong
    shop.cellar.absent(t)  # wrong
    abs(lists.find(t, 1))  # wrong
    shop.upto.each([1])  # wrong
