"""`use`, and files as people save them."""

import pytest

from rew.frontend import check_file
from rew.lang.errors import SpecError
from support.specs import evaluated

BOX = "type item = int type box = Box of item larger (a : item, b : item) : box = Box(max(a, b))"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / f"{name}.rew"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.mark.parametrize(
    "main",
    [
        "use box with item = f32",
        "use box with item = real type real = f32",
        "type item = f32 use box with item = item",
        "use box with item = f32 use box with item=f32",
        "use box with item = f32 max (x : int) : int = x",
    ],
)
def test_aliases_are_replaced(write, main):
    write("box", BOX)
    assert evaluated(check_file(write("main", main)).program, "larger", "0.1", "0") == "Box(0.1)"


def test_a_file_may_have_the_name_of_the_module_that_it_uses(write):
    main = write("option", "use option f : int = or_else(None, 3)")
    assert evaluated(check_file(main).program, "f") == "3"


@pytest.mark.parametrize(
    ("item", "fields"),
    [
        ("int", "[int; ..40] [int; ..40]"),
        ("[u8; 200]", "[[u8; 200]; ..40] [[u8; 200]]"),
        ("[u8; 300]", "[[u8; 300]] [[u8; 300]]"),
        ("(str, str, str, str)", "[(str, str, str, str); ..40] [(str, str, str, str)]"),
    ],
)
def test_a_bound_gives_way_to_large_replacements(write, item, fields):
    write("pages", "type item = int type page = Page([item; ..40], [item; ..40], str)")
    (page,) = check_file(write("main", f"use pages with item = {item}")).program.variants["page"].constructors
    assert " ".join(str(field.type) for field in page.fields[:2]) == fields


def test_the_own_folder_comes_first_and_every_probe_is_a_source(write, tmp_path):
    main, included = write("main", "use m f : int = n"), write("lib/m", "n : int = 1")
    checked = check_file(main, include=[included.parent])
    assert evaluated(checked.program, "f") == "1"
    assert checked.sources == (main, tmp_path / "m.rew", included)
    write("m", "n : int = 2")
    assert evaluated(check_file(main, include=[included.parent]).program, "f") == "2"


@pytest.mark.parametrize(
    ("main", "said"),
    [
        ("use bax f : box = larger(1, 2)", "cannot find module `bax`.*did you mean `box`"),
        ("use box with itme = u8", "no alias `itme`.*did you mean `item`"),
        ("use box with item = u8, item = u8", "replaced twice"),
        ("use box use box with item = u8", "used twice with different types"),
        ("use box larger : int = 1", "defined twice.*box.rew:1"),
        ("use back", "cycle: main -> back -> main"),
        ("use main", "cannot use itself"),
    ],
)
def test_refused(write, main, said):
    write("box", BOX)
    write("back", "use main")
    with pytest.raises(SpecError, match=f"(?s){said}") as raised:
        check_file(write("main", main))
    assert len(raised.value.diagnostics) == 1


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"]
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(write, encoding, end):
    function = check_file(write("a b-é", f"// été{end}f\u00a0:\tint = 1".encode(encoding))).program.functions[
        "f"
    ]
    assert (function.doc, function.span.line) == ("\ufffdt\ufffd" if encoding == "latin-1" else "été", 2)


def test_a_byte_that_is_not_unicode_is_refused_outside_comments(write):
    with pytest.raises(SpecError, match="1:11"):
        check_file(write("dash", "f : int = \u20131".encode("cp1252")))


def test_unreadable_files_name_the_cause(write, tmp_path):
    for path, said in [
        (tmp_path / "absent.rew", "No such file"),
        (tmp_path, "directory"),
        (write("binary", bytes(64)), "not a text file"),
        (write("huge", " " * (5 << 20)), "4 MiB"),
    ]:
        with pytest.raises(SpecError, match=said):
            check_file(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "latin-1", "cp850"])
def test_a_string_is_read_exactly_or_refused(write, encoding):
    file = write("said", 'f () : int = fail "está"'.encode(encoding))
    if encoding.startswith("utf"):
        assert check_file(file).program.functions["f"].body.message == "está"
    else:
        with pytest.raises(SpecError, match=r"1:19: .*save the file as UTF-8"):
            check_file(file)


COUNTER = """type unit = int
type counter = Counter(count: unit)
type _secret = Secret
width : int = 2
_step : unit = 1
next (c : counter) : counter = { c with count = c.count + _step }
extern pure seed : int -> int
"""


def test_a_module_under_two_names_has_two_sets_of_definitions(write):
    write("counter", COUNTER)
    main = """use counter as small with unit = u8 use counter as large with unit = unit
    type unit = f32 type counter = Counter(bool) next : int = 0
    f (row : [int; small.width]) : (small.counter, large.counter, u8) =
      (small.next(small.Counter(255)), large.next(large.Counter(0.5)), small.unit(row[large.width - 1]))"""
    program = check_file(write("main", main)).program
    assert evaluated(program, "f", "[1, 258]") == "(Counter(0), Counter(1.5), 2)"
    assert list(program.functions) == ["next", "f", "small.width", "small.next", "large.width", "large.next"]
    assert list(program.externs) == ["seed"]


def test_named_modules_nest_and_share_what_they_use_unchanged(write):
    write("counter", COUNTER)
    write(
        "pair",
        """type item = int use option use counter as own with unit = item
        some (x : int) : option<int> = Some(x)""",
    )
    main = """use pair as a with item = u8 use pair as b use option
    f : (a.own.counter, bool) = (a.own.next(a.own.Counter(1)), a.some(1) == b.some(1) && b.some(2) != None)"""
    assert evaluated(check_file(write("main", main)).program, "f") == "(Counter(2), true)"


def test_a_generic_function_of_a_module_gives_way(write):
    main = "use list use ordered_map map (x : int) : int = x + 1 f : int = map(length(reverse(Cons(1, Nil))))"
    assert evaluated(check_file(write("main", main)).program, "f") == "2"


@pytest.mark.parametrize(
    ("main", "said"),
    [
        ("use counter as c f : int = c._step", "`c` offers no names that begin with `_`"),
        ("use counter as c f (x : c._secret) : int = 0", "`c` offers no names that begin with `_`"),
        ("use counter as c f : int = width", "unknown name `width`.*did you mean `c.width`"),
        ("use counter as c f : int = c.widht", "did you mean `c.width`"),
        ("use counter as c f : int = d.next(1)", "`d` is not the name of a module"),
        (
            "use counter as c use counter as d f (x : c.counter) : d.counter = x",
            "expected `d.counter`, found `c.counter`.*types of its own",
        ),
        ("use counter as c use array as c", "two modules are called `c`"),
        ("use counter as c with unit = nothing", "main.rew:1:30: error: unknown type"),
        (
            "use counter as c with unit = bool",
            "main.rew:1:5: error: in `counter` with `unit = bool`.*counter.rew:5",
        ),
        ("use needy as n type given = int", "needy.rew:1:5: error: unknown type `given`"),
        ("use list use ordered_map f : int = fold(Nil, 0, max)", "several modules define `fold`"),
        ("use back as b", "cycle: main -> back -> main"),
    ],
)
def test_refused_with_a_name(write, main, said):
    write("counter", COUNTER)
    write("needy", "n : given = 1")
    write("back", "use main")
    with pytest.raises(SpecError, match=f"(?s){said}") as raised:
        check_file(write("main", main))
    assert len(raised.value.diagnostics) == 1
