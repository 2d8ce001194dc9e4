"""What a debugger shows: the spec's lines by `--line-directives`, and trees by the printer for gdb."""

import json
import re
import shutil
import subprocess

import pytest

from rew.cli import main
from support.command import ROOT
from support.modules import LAYOUTS
from support.programs import STRICT, build, module_files, output_of

pytestmark = pytest.mark.slow

SPEC = """use steps
type tree = Empty | Node(left: tree, key: int, right: tree)

insert (t : tree, k : int) : tree = rewrite t {
  | Empty -> Node(Empty, k, Empty)
  | Node(l, x, r) when k < x -> Node(insert(l, k), x, r)
  | Node(l, x, r) -> Node(l, x, insert(r, k))
}

shares (xs : [int]) : int =
  for x in xs with sum = 0 {
    sum +
      600 / x
  }

length (n : int) : int = steps(n)
"""
STEPS = """steps (n : int) : int = match n % 2 {
  | 1 when n == 1 -> 0
  | 0 -> 1 + steps(n / 2)
  | _ -> 1 + steps(3 * n + 1)
}
"""
CALLS = """#include "m.h"
int main(void) {
  int64_t keys[] = {2, 3, 1}, sum, length;
  m_tree t;
  if (m_tree_init(&t, NULL) || m_insert_many(&t, 3, keys, NULL)) return 1;
  if (m_shares(keys, 3, &sum) || m_length(6, &length)) return 1;
  return printf("%d %d", (int)sum, (int)length) < 0;
}
"""


def gdb(program, *commands, core=()):
    if not shutil.which("gdb"):
        pytest.skip("needs gdb")
    script = [word for command in commands for word in ("-ex", command)]
    call = ["gdb", "-nx", "-batch", "-x", ROOT / "rew/share/gdb_printer.py", *script, program, *core]
    done = subprocess.run(call, capture_output=True, encoding="utf-8", timeout=120)
    assert "Python Exception" not in done.stdout + done.stderr and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (specs := tmp_path / 'the "spéc" {').mkdir()
    (specs / "m.rew").write_text(SPEC)
    (specs / "steps.rew").write_text(STEPS)
    (tmp_path / "main.c").write_text(CALLS)
    return specs.name


@pytest.mark.parametrize("flags", [[], ["--header-only"]])
def test_the_directives_change_no_code_and_leave_other_lines_their_own(tmp_path, folder, flags):
    assert main([f"{folder}/m.rew", "-o", "plain", *flags]) == 0
    assert main([f"{folder}/m.rew", "-o", "out", "--line-directives", *flags]) == 0
    name = "m.h" if flags else "m.c"
    lines = (tmp_path / "out" / name).read_text().split("\n")
    code = [line for line in lines if not line.startswith("#line")]
    assert code == (tmp_path / "plain" / name).read_text().split("\n")
    back = [(n + 2, int(line.split()[1])) for n, line in enumerate(lines) if line.endswith(f'"out/{name}"')]
    assert back and all(true == said for true, said in back)
    assert [line for line in lines if line.startswith("#line")][-1].endswith(f'"out/{name}"')


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_debugger_stops_at_the_lines_of_the_spec(tmp_path, folder, layout):
    assert main([f"{folder}/m.rew", "--line-directives", "--layout", layout]) == 0
    subprocess.run(["cc", *STRICT, "-g", "m.c", "main.c", "-lm"], check=True)
    assert output_of(tmp_path / "a.out") == "1100 8"
    stops = ["m.rew:5", "m.rew:7", "m.rew:13", "steps.rew:4"]
    commands = [part for stop in stops for part in (f"break {stop}", "continue", "delete")]
    shown = gdb("./a.out", "start", *commands)
    wanted = [("5", SPEC), ("7", SPEC), ("13", SPEC), ("4", STEPS)]
    lines = [(number, text.split("\n")[int(number) - 1]) for number, text in wanted]
    assert re.findall(r"\.rew:\d+\n(\d+)\t(.*)", shown) == lines
    assert "k=2" in shown and "k=3" in shown


TYPES = """
type suit = Spade | Heart
type value = Ace | Number(u8, suit) | Pair([i16; ..3])
type list = Nil | Cons(f32, list)
type tree = Empty | Leaf(bool) | Node(tree, (int, value), list, tree) | Wide([tree; ..3], [(u64, float); 2])
type only = Last(ptr) | More(i8, only)
type doc = Text(str) | Items([(str, doc)], [[i32]]) | Holds([tree; 1], [[u8; ..2]])
"""
NODE = "Node(Leaf(true), (-5, Number(7, Heart)), Cons(0.1, Cons(-inf, Nil)), Empty)"
WIDE = f"Wide([Empty, {NODE}], [(18446744073709551615, 1e+100), (0, nan)])"
TERMS = [
    ("tree", "Empty"),
    ("tree", f"Node({WIDE}, (0, Pair([-1, 2])), Nil, Node(Empty, (1, Ace), Nil, Leaf(false)))"),
    ("list", "Cons(3.4028235e+38, Cons(1e-45, Cons(16777216.0, Nil)))"),
    ("only", "More(-128, Last(0xbeef))"),
    ("list", "Cons(1.5, " * 1100 + "Nil" + ")" * 1100),
    ("doc", f'Items([("é\\n\\udcff", Text("")), ("", Holds([{WIDE}], [[], [1, 2]]))], [[1], [], [2, 3]])'),
]
TREES = """#include "m.h"
#include <string.h>
int main(void) {
  m_only unset, *pointer = &unset, *null = NULL;
  m_tree damaged;
  m_only_init(&unset, NULL);
  memset(&damaged, 0x55, sizeof damaged);
  %s
  t3.partial = true;
  __builtin_trap();
}
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_gdb_shows_trees_as_terms_even_in_a_core_dump(tmp_path, layout):
    made = "\n  ".join(
        f"m_{type_} t{n}; m_{type_}_init(&t{n}, NULL); "
        f"if (m_{type_}_parse(&t{n}, {json.dumps(term, ensure_ascii=False)}, {len(term.encode())})) return 1;"
        for n, (type_, term) in enumerate(TERMS)
    )
    program = build({**module_files(TYPES, "m", layout), "main.c": TREES % made}, flags=("-g", "-O0"))
    gdb(program, "run", f"gcore {tmp_path / 'core'}")
    names = [*(f"t{n}" for n in range(len(TERMS))), "pointer", "null", "damaged"]
    commands = ["set charset UTF-8", "print t4", "set print elements unlimited"]
    shown = gdb(program, *commands, *(f"print {name}" for name in names), core=[tmp_path / "core"])
    cut, *terms, pointer, null, damaged = re.findall(r"^\$\d+ = (.*)", shown, re.MULTILINE)
    assert terms == ["<partial> " * (type_ == "only") + term for type_, term in TERMS]
    assert cut == TERMS[4][1][:200] + "..."
    assert re.fullmatch("0x[0-9a-f]+ <unset>", pointer) and null.endswith("0x0") and damaged == "<not a tree>"
