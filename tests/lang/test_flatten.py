"""Values as rows of parts, and the types that a type reaches."""

from rew.frontend import check_text
from rew.lang import flatten
from rew.lang.types import BOOL, F32, I64, U8, U16, Product

SPEC = """
type unit = Unit
type pair = Pair(left: f32, right: (bool, unit))
type shape = Dot | Line(int) | Box(pair, int)
type list = Nil | Cons(shape, list)
type rose = Rose(kids: (list, forest), tint: shape)
type forest = None | More(rose, forest)
"""


def variants(text=SPEC):
    return check_text(text).program.variants


def test_a_plain_variant_is_its_discriminant_and_the_fields_of_every_constructor():
    shape = variants()["shape"]
    assert flatten.parts(shape) == (U8, I64, F32, BOOL, I64)
    assert [flatten.payload(c) for c in shape.constructors] == [slice(1, 1), slice(1, 2), slice(2, 5)]


def test_the_discriminant_is_as_small_as_it_can_be():
    def of(count):
        return flatten.discriminant(variants(f"type t = {' | '.join(f'C{n}' for n in range(count))}")["t"])

    assert [of(1), of(2), of(256), of(257)] == [None, U8, U8, U16]


def test_trees_and_scalars_keep_their_order():
    types = variants()
    row = Product((types["rose"], Product((types["pair"], types["list"])), I64))
    assert flatten.trees(row) == (types["rose"], types["list"])
    assert flatten.scalars(row) == (F32, BOOL, I64)
    assert flatten.width(row) == 5
    assert flatten.children(types["rose"].constructors[0]) == (types["list"], types["forest"])


def test_labels_give_the_way_to_each_part():
    found = [(part.label, part.is_discriminant) for part in flatten.labelled(variants()["shape"], "s")]
    assert found == [
        ("s", True),
        ("s.Line_0", False),
        ("s.Box_0.left", False),
        ("s.Box_0.right.0", False),
        ("s.Box_1", False),
    ]


def test_reachability_is_breadth_first():
    rose = variants()["rose"]
    assert [v.name for v in flatten.dependencies(rose)] == ["rose", "list", "forest", "shape", "pair", "unit"]
    assert [v.name for v in flatten.reached(rose)] == ["rose", "list", "forest"]


def test_the_deepest_plain_type_needs_no_deep_stack():
    chain = "".join(f"type t{n + 1} = C{n}(t{n})\n" for n in range(1020))
    assert flatten.parts(variants("type t0 = T(int)\n" + chain)["t1020"]) == (I64,)
