"""What the language server says of each kind of name and expression, and where it finds its definition."""

from pathlib import Path

import pytest

from rew.lang.source import LIBRARY
from support.editor import position

SPEC = """use option
use ordered_map as ages with key = str, value = u8

// A binary tree.
type tree = Empty | Node(left: tree, key: int, right: tree)
type mode = Fast | Slow
type pair<a> = (a, a)
type code = u16

width : int = 3

(* Writes a line. *)
extern log_key : int -> int

// Adds a key.
@inplace
insert (t : tree, k : int) : tree = rewrite t {
  | Empty -> Node(Empty, k, right = Empty)
  | Node(l, x, r) as whole when k < whole.key -> Node(insert(l, k), x, r)
  | Node(key = found) -> { t with key = log_key(found) } // insert
}

apply<a, b> (xs : [a], f : a -> b) : [b] = [f(each) for each in xs]
first<a> (p : pair<a>) : option<a> = let (one, _) = p in Some(one)
area<a> (shape : a) : int = let side = 2 in shape.key * side
half (n : f32) : f32 = n / 2

sums (row : [f32; width]) : (f32, [code], [f32]) =
  let few = [row[0], 1] in
  (for i in 0 .. len(few) with sum = 0 { sum + few[i] }, apply(row, \\v -> code(v)), apply(few, half))

adam () : ages.map = ages.insert(ages.Tip, "Adam", 4)
either (t : tree) : int = match t { | Node(Empty, n, _) | Node(_, n, _) -> n + width | _ -> 0 }

// Counts.
node total (x : u32) returns (sum : u32) { sum = before + x; before = 0 fby sum; }
node paced (y : u32, m : mode) returns (z : u32) {
  quick = total(y when Fast(m));
  z = merge m { | Fast -> quick | Slow -> (restart total(y) every periodic("(01)")) when Slow(m) };
}

network squares (n : int) returns (out : float) {
  stream made : f32;
  for round in 0 .. n {
    task made = [f32(round), 1];
    task out = let two = take(made, 2) in float(two[0]);
  }
}
"""
TREE = "type tree = Empty | Node(left: tree, key: int, right: tree)\n\nA binary tree."
INSERT = "@inplace\ninsert (t : tree, k : int) : tree\n\nAdds a key."
NODE = "Node(left: tree, key: int, right: tree) : tree\n\nA binary tree."
TOTAL = "node total (x : u32) returns (sum : u32)\n\nCounts."

# A place, what it shows, and the place of its definition.
PLACES = [
    ("(t : ^tree, k", TREE, "type ^tree"),
    ("k : ^int", "int\n\nBuilt in.", None),
    ("(^t : tree, k", "t : tree", "(^t : tree, k"),
    ("rewrite ^t", "t : tree", "(^t : tree, k"),
    ("^insert (t", INSERT, "^insert (t"),
    ("ins^ert(l", INSERT, "^insert (t"),
    ("insert^(l", "tree", "^insert (t"),
    ("k ^< whole", "bool", None),
    ("(l, ^x, r)", "x : int", "(l, ^x, r)"),
    ("insert(^l, k)", "l : tree", "(^l, x, r)"),
    ("as ^whole", "whole : tree", "as ^whole"),
    ("whole.^key", "key : int", "^key: int"),
    ("k, ^right =", "right : tree", "^right: tree"),
    ("Node(^key = found", "key : int", "^key: int"),
    ("with ^key = log", "key : int", "^key: int"),
    ("-> ^Node(Empty", NODE, "| ^Node(left"),
    ("| ^Node(l, x", NODE, "| ^Node(left"),
    ("^log_key(found", "extern log_key : int -> int\n\nWrites a line.", "extern ^log_key"),
    ("// ^insert", None, None),
    ("\n ^ | Empty", None, None),
    ("-> ^n + width", "n : int", "Empty, ^n, _"),
    ("n + ^width", "width : int", "^width : int"),
    ("f32; ^width", "width : int = 3", "^width : int"),
    ("xs : [^a]", "a\n\nA type variable.", "apply<^a"),
    ("[^f(each)", "f : a -> b", "^f : a"),
    ("f(^each)", "each : a", "for ^each"),
    ("p : ^pair", "type pair<a> = (a, a)", "type ^pair"),
    ("Some(^one)", "one : a", "(^one, _"),
    ("^shape.key", "shape : a", "(^shape :"),
    ("let ^few", "few : [f32; 2]", "let ^few"),
    ("row[0], ^1]", "f32", None),
    ("few[^i]", "i : int", "for ^i in 0"),
    ("{ ^sum + few", "sum : f32", "with ^sum"),
    ("^len(few)", "len : [f32; 2] -> int\n\nBuilt in.", None),
    ("code(^v)", "v : f32", "\\^v"),
    ("^\\v", "f32 -> u16", None),
    ("^code(v)", "type code = u16", "type ^code"),
    ("few, ^half", "half (n : f32) : f32", "^half (n"),
    ("^apply(row", "apply<a, b> (xs : [a], f : a -> b) : [b]\n// here with a = f32, b = u16", "^apply<"),
    ('^"Adam"', "str", None),
    ("= ^before + x", "before : u32", "; ^before ="),
    ("before + ^x", "x : u32", "total (^x"),
    ("^0 fby", "u32", None),
    ("0 ^fby", "u32", None),
    ("fby ^sum", "sum : u32", "{ ^sum = before"),
    ("returns (^sum", "sum : u32", "returns (^sum"),
    ("= ^total(y", TOTAL, "node ^total"),
    ("restart ^total", TOTAL, "node ^total"),
    ("when ^Fast(m)", "Fast : mode", "= ^Fast"),
    ("when Fast(^m)", "m : mode", "^m : mode"),
    ("^merge m", "u32", None),
    ("merge ^m", "m : mode", "^m : mode"),
    ("-> ^quick", "quick : u32", "^quick ="),
    ("^periodic", "bool", None),
    ("f32(^round)", "round : int", "for ^round"),
    ("0 .. ^n {", "n : int", "squares (^n"),
    ("task ^made", "stream made : f32", "stream ^made"),
    ("take(^made", "stream made : f32", "stream ^made"),
    ("^take(made", "[f32; 2]", None),
    ("float(^two", "two : [f32; 2]", "let ^two"),
    ("task ^out", "stream out : float", "(^out"),
]
IN_LIBRARY = [
    ("use ^option", "use option", "option", "^"),
    (": ^option<a>", "type option<a> = None | Some(a)", "option", "type ^option"),
    ("^Some(one", "Some(a) : option<a>", "option", "| ^Some"),
    ("ages.^insert", "insert (t : map, k : key, v : value) : map", "ordered_map", "\n^insert ("),
    ("ages.^Tip", "Tip : ages.map", "ordered_map", "^Tip"),
    ("with ^key = str", "type key = str", "ordered_map", "type ^key"),
]
URI = "untitled:Untitled-1"


@pytest.fixture(scope="module", autouse=True)
def opened(editor):
    editor.write(URI, SPEC)
    assert [each["message"] for each in editor.diagnostics(URI) if each["severity"] == 1] == []


def test_each_place(editor):
    def found(place):
        location = editor.definition(URI, place)
        return place, editor.hover(URI, place), location and (location["uri"], location["range"]["start"])

    expected = [(place, shown, target and (URI, position(SPEC, target))) for place, shown, target in PLACES]
    assert [(ours, wanted) for wanted in expected if (ours := found(wanted[0])) != wanted] == []


def test_names_from_the_library(editor):
    for place, shown, module, target in IN_LIBRARY:
        file, location = Path(LIBRARY, f"{module}.rew"), editor.definition(URI, place)
        assert shown in editor.hover(URI, place)
        assert (location["uri"], location["range"]["start"]) == (
            file.as_uri(),
            position(file.read_text(), target),
        )


def test_a_definition_with_a_type_error_keeps_its_other_types(editor):
    editor.write(
        uri := "untitled:wrong", 'f (x : u8) : int = let y = (x, nothing) in if x > 1 then "one" else 2'
    )
    assert editor.hover(uri, "if ^x") == "x : u8"
    assert editor.hover(uri, '^"one"') is editor.hover(uri, "^nothing") is editor.hover(uri, "let ^y") is None


def test_a_definition_that_no_longer_parses_keeps_what_was_known(editor):
    editor.write(uri := "untitled:typing", "f (x : u8) : u8 = let y = x in y + g(y)\ng (z : u8) : u8 = f(z)")
    assert editor.diagnostics(uri) == []
    for half_typed in ("(", "(*", '\n"'):
        editor.write(
            uri, text := f"f (x : u8) : u8 = let y = x in y + {half_typed} g(y)\ng (z : u8) : u8 = f(z)"
        )
        assert editor.diagnostics(uri)
        assert editor.hover(uri, "in ^y") == editor.hover(uri, "g(^y)") == "y : u8"
        assert editor.hover(uri, "^f(z)") == "f (x : u8) : u8"
        assert editor.definition(uri, "^g(y)")["range"]["start"] == position(text, "^g (z")
