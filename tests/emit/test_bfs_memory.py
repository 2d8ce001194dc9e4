"""Large breadth-first trees keep their nodes through moves, and touch only the pages that hold some."""

import sys
from pathlib import Path

import pytest

from support.programs import STRICT, build, module_files, output_of

SPEC = """
type tree = Empty | Node(tree, int, tree)

range (low : int, high : int) : tree =
  if low >= high then Empty else let middle = (low + high) / 2 in
  Node(range(low, middle), middle, range(middle + 1, high))

in_order (t : tree, next : int) : int = match t {
  | Empty -> next
  | Node(l, x, r) -> if in_order(l, next) == x then in_order(r, x + 1) else -1
}

insert (t : tree, k : int) : tree = rewrite t {
  | Empty -> Node(Empty, k, Empty)
  | Node(l, x, r) -> if k < x then Node(insert(l, k), x, r) else Node(l, x, insert(r, k))
}

total (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> total(l) + x + total(r) }
right (t : tree) : tree = rewrite t { | Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) | _ -> t }
left (t : tree) : tree = rewrite t { | Node(a, x, Node(b, y, c)) -> Node(Node(a, x, b), y, c) | _ -> t }
swap (t : tree) : tree = rewrite t { | Node(l, x, r) -> Node(r, x, l) | _ -> t }
pull_up (t : tree) : tree = rewrite t { | Node(_, _, r) -> r | _ -> t }
drop_last (t : tree) : tree =
  rewrite t { | Node(l, x, (Node(_, _, _) as r)) -> Node(l, x, drop_last(r)) | _ -> Empty }
clear (t : tree) : tree = rewrite t { | _ -> Empty }
"""


@pytest.mark.skipif(sys.platform != "linux", reason="counts pages with Linux's mincore")
@pytest.mark.parametrize(
    ("check", "keys"),
    [
        ("dense", range(2**19 - 1)),
        ("zigzag", [i if i % 2 else 1000 - i for i in range(28)]),
        ("shrink", range(2**18 - 2**14, 2**18 - 1)),
        ("vacated", range(23)),
        ("emptied", [7]),
    ],
)
def test_large_trees(check, keys):
    files = module_files(SPEC) | {"main.c": (Path(__file__).parent / "bfs_memory.c").read_text()}
    program = build(files, flags=(*STRICT, "-O1"))
    assert int(output_of(program, check, OMP_NUM_THREADS="3", OMP_WAIT_POLICY="passive")) == sum(keys)
