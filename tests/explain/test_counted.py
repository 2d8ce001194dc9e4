"""What `rewc explain` says of the counted layout, where a copy is a count."""

from xml.etree import ElementTree

from rew.explain import explain
from rew.frontend import check_text
from support.plans import explained
from support.specs import TREE

SPEC = f"""{TREE}
twice (t : tree) : tree = rewrite t {{
  | Node(l, x, _) -> Node(l, x, l)
  | Empty -> Node(Node(Empty, 1, Empty), 2, Empty)
}}
pair (t : tree, k : int) : tree = rewrite t {{ | _ -> let n = Node(t, k, Empty) in Node(n, 0, n) }}
right (t : tree) : tree = rewrite t {{ | Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) | _ -> t }}
left (t : tree) : tree = rewrite t {{ | Node(l, _, _) -> l | _ -> t }}
big (n : int) : tree = if n == 0 then Empty else let t = big(n - 1) in Node(t, n, t)
@atomic over (t : tree, k : int) : tree = rewrite t {{
  | Node(l, x, r) -> Node(over(l, k), k / x, over(r, k))
  | Empty -> t
}}
tidy (t : tree) : tree = normalize t {{ | Node(l, 0, _) -> l }}
"""


def reported(function):
    return explained(SPEC, function, "counted")[0]


def moves(clause):
    return [(move.kind, move.name, move.text) for step in clause.permutes for move in step.moves]


def test_a_second_use_is_shared_and_a_constant_is_not_built():
    node, empty = reported("twice").clauses
    assert ("share", "l", ".0 → .2") in moves(node) and node.unshares == ["t"]
    assert moves(empty) == [("constant", "Node(Node(Empty, 1, Empty), 2, Empty)", "→ ε")]
    assert ("share", "Node", "new .0 → .2") in moves(reported("pair").clauses[0])


def test_nodes_are_new_or_reused_or_released():
    rotation = reported("right").clauses[0]
    assert rotation.unshares == ["t", "t.0"]
    assert rotation.permutes[0].writes == ("Node at ε (reuses .0)", "Node at .2 (reuses ε)")
    assert reported("pair").clauses[0].permutes[0].writes == ("Node at ε (new)", "Node at .0 (new)")
    pull = reported("left").clauses[0]
    assert not pull.unshares and pull.permutes[0].releases == ("Node at ε",)


def test_nothing_is_said_to_be_copied_or_swept():
    assert "atomic by a count on the old tree" in reported("over").compiled
    assert reported("tidy").compiled == ("a worklist to normal form, which visits a shared subterm once",)
    assert all(scratch.counted for scratch in reported("big").clauses[0].scratch)
    text = explain(check_text(SPEC, layout="counted").program, None, "text")
    assert "unshares:  t, t.0" in text and "copy" not in text and "planes" not in text


def test_a_subtree_from_another_layout_is_copied():
    spec = f"""{TREE}
    @layout(linked) type bag = No | Bag(tree, bag)
    f (b : bag) : tree = match b {{ | Bag(t, _) -> t | No -> Empty }}"""
    assert moves(explained(spec, layout="counted")[0].clauses[0]) == [("copy", "t", "b.0 → ε")]


def test_the_pictures_say_the_same():
    drawn = explain(check_text(SPEC, layout="counted").program, None, "svg")
    shown = set(ElementTree.fromstring(drawn).itertext())
    assert {"shared", "unshares t, t.0"} <= shown and not {"copy", "On the layers"} & shown
