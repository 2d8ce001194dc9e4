"""Which row of a node table is the root."""

from itertools import permutations

import numpy as np
import pytest

import rew

pytestmark = pytest.mark.filterwarnings("error")

LEAF = (0, -1, -1, 0)
ONE = "Node(Empty, 1, Empty)"


@pytest.fixture
def of_rows(bfs):
    """Each row is a constructor, two children and a key."""

    def make(rows, **options):
        kinds, left, right, keys = zip(*rows, strict=True)
        return str(bfs.tree.from_arrays(kinds, list(zip(left, right, strict=True)), {"key": keys}, **options))

    return make


def reordered(tree, order):
    kinds, links, fields = tree.to_arrays()
    order = np.asarray(order)
    moved = np.where(links < 0, -1, np.argsort(order)[links])
    return kinds[order], moved[order], {name: column[order] for name, column in fields.items()}


def test_the_root_is_found_in_every_order(shapes, grown):
    tree = grown(2, 1)
    for order in permutations(range(tree.size)):
        assert shapes.tree.from_arrays(*reordered(tree, order)) == tree


@pytest.mark.parametrize("size", [1, 2, 1023, 1024, 1025])
def test_the_root_of_a_long_list_is_found(linked, size):
    chain = linked.list.new()
    linked.push.many(chain, np.arange(size))
    for order in (np.arange(size + 1)[::-1], np.random.default_rng(0).permutation(size + 1)):
        assert linked.list.from_arrays(*reordered(chain, order)) == chain


def test_row_0_is_the_root_of_a_forest_or_a_pruned_table_whose_parents_come_first(of_rows):
    assert of_rows([(1, 1, 2, 1), LEAF, LEAF, (1, 4, 5, 2), LEAF, LEAF]) == ONE
    assert of_rows([LEAF, (1, 2, 3, 1), LEAF, LEAF, LEAF]) == "Empty"


@pytest.mark.parametrize(
    "rest", [[LEAF, LEAF, (1, 3, 4, 2)], [(1, 0, 0, 0)], [(1, 0, 0, 0)] * 2, [(-1, 0, 0, 0)] * 2]
)
def test_in_another_order_row_0_is_taken_with_a_warning(of_rows, rest):
    rows = [(1, 1, 2, 1), LEAF, LEAF, *rest]
    with pytest.warns(UserWarning, match="row 0 is taken as the root.*root=") as caught:
        assert of_rows(rows) == ONE
    assert caught[0].filename == __file__
    assert of_rows(rows, root=0) == ONE


def test_a_given_root_ignores_all_that_it_does_not_reach(of_rows):
    rows = [LEAF, LEAF, (1, 0, 1, 1), (1, 2, None, None), (None, "x", 9, 9)]
    assert of_rows(rows, root=2) == ONE and of_rows(rows, root=0) == "Empty"
    with pytest.raises(rew.BadInput, match="row 3: child 1 is missing"):
        of_rows(rows, root=3)


def test_blank_rows_and_the_cells_of_leaves_do_not_hide_the_root(of_rows):
    blank = (None,) * 4
    assert of_rows([LEAF, blank, LEAF, (1, 0, 2, 1), blank]) == ONE
    assert of_rows([blank, LEAF, LEAF, (1, 1, 2, 1)]) == ONE
    assert of_rows([(0, 2, 2, 0), (0, 1, 1, 0), (1, 0, 1, 1)]) == ONE


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (
            [LEAF, LEAF, (1, 0, 1, 1), LEAF, LEAF, (1, 3, 4, 2)],
            "2 roots, in rows 2, 5; .* root=",
        ),
        ([LEAF, (1, 0, 1, 1)], "no root"),
        ([LEAF, (1, 0, 0, 1)], "row 0 is reached twice"),
        ([LEAF, (1, 0, 2, 1), (1, 1, 3, 1), LEAF, LEAF], "row [12] is its own descendant"),
        ([LEAF, LEAF, (1, 1, 2, 1), LEAF, (1, 3, 4, 2)], "row [24] is its own descendant"),  # Counted from 1.
        ([LEAF, LEAF, (1, None, 1, 1)], "row 2: child 0 is missing"),
        ([LEAF, LEAF, (None, 0, 1, 1)], "row 2: the constructor is missing"),
        ([(0, 1, 2, 1), (1, -1, -1, 0), (1, -1, -1, 0)], "row 0: child 0 of `Empty` is 1, but must be -1"),
    ],
)
def test_a_table_without_one_clear_tree_is_refused(of_rows, rows, said):
    with pytest.raises(rew.BadInput, match=said):
        of_rows(rows)


def test_children_are_positions_whatever_a_frames_index(bfs, grown):
    pd, tree = pytest.importorskip("pandas"), grown(2, 1, 3)
    kinds, links, fields = tree.to_arrays()
    frame = pd.DataFrame({"kind": kinds, "left": links[:, 0], "right": links[:, 1], **fields})

    def of(frame):
        return bfs.tree.from_arrays(frame.kind, frame[["left", "right"]], frame[["key"]])

    assert of(frame.set_index(frame.index + 40)) == of(frame.set_index(frame.index.astype(str))) == tree
    swapped = frame.iloc[[0, 4, 2, 3, 1, 5, 6]]
    with pytest.warns(UserWarning, match="could be labels of the frame's index") as caught:
        assert of(swapped) != tree
    assert caught[0].filename == __file__
    assert of(swapped.sort_index()) == tree
