"""Fuzz the C term reader or file loader: `python tests/fuzz/runtime.py reader|loader [SECONDS]`.

It needs clang with libFuzzer. The harnesses say what must hold; a finding is left in the current folder.
With llvm-cov, the run ends by showing how much of the runtime it has reached.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.resources import files
from itertools import product
from pathlib import Path

from rew.cli.run import saved
from rew.compiler import compile_program
from rew.frontend import check_text
from rew.lang.errors import BadInput
from rew.lang.interpret.terms import parse_term
from rew.lang.types import LAYOUT_NAMES, Array

HERE = Path(__file__).parent
SPECS = [HERE.parent / "emit" / "programs" / f"{name}.rew" for name in ("trees", "listed")]
RUNTIME = Path(str(files("rew.emit")), "runtime")
SANITIZED = "-g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
MOST_TYPES = 64
WORDS = r"""Empty Node Cons Nil Snoc Lin Lit Add Rose None Some Spade Heart Ace Number Pair Fold Card
    true false inf nan 0x e- (* *) // () 18446744073709551615 9223372036854775808 1.7976931348623157e308
    left= key= right= kids= label= both= _0= _1= <rew.Tree np. .<locals>. float32( int8( array( dtype= True
    NaN neg_infinity 1_000 ... Tip Quad Page Plain Tagged Grid Nothing Word Row Table Blob Deep [| |] b'
    \\u00e9 \\ud83d \\udcff \\U0001F600 \\x41 ,000"""
TERMS = [
    "Node(Node(Empty, -1, Empty), 0x2, Empty(),)",
    "Cons(1, (* one *) Cons(2, Nil)) // two",
    "Snoc(Snoc(Lin, 1), 255)",
    "Add(Lit(1.5e-7), Add(Lit(-inf), Lit(.25)))",
    "Rose(1, Cons(4, Nil), Some(Rose(2, Nil, None), None))",
    "Card(Pair(Heart, (true, 0.1)), (7, Card(Number(-2), (8, Fold), 0)), 0xff)",
    "<rew.Tree tree: Node(right=(Empty), key=+1_0, left=M.Node {M.left = Empty; key = 1L; right = Empty})>",
    "(Add (Lit 1., Lit (np.float32(-Infinity))))",
    "Card(Pair(both=((np.True_), .5), suit=<Suit.Heart: '>'>), _2=<P.A: 1>, _1=((array(7, dtype=u8), Fold)))",
    "Quad {at = [|1.; 2.|]; kids = [Tip; Quad(array([0. 1.]), (Tip, Tip, Tip, Tip)); Tip(); Tip;]}",
    "Page([1, -2], [(7, Page((), [], Grid([[] [1 2]])))], Tagged(b'a\\x00', true))",
    'Table([("é\\n", Row([Nothing, Word(\'\\ud83d\\ude00\')])), ("", Deep([[Blob([0], [Plain])], []]))])',
    'Course([(Dish("é", [7]), 258), (Course([]), 3)])',
    "Blob(marks=[Tagged(on=false, name='ab'), Grid(([1], [2, 3]))], bytes=b'\\xff')",
    "Page {mark = Plain; below = []; keys = array([1, 2], dtype=int16)}",
    "masked_array(data=[[1, 2], [3, 4]], mask=False)",
    '[("a", 1), (np.str_("b"), 2)]',
    "([1], Tip, [2], ('x', [Tip]), Plain)",
    "(1, [[2 3]])",
    '["a", ""]',
    "[Nothing, Word('w')]",
    "[1.5, 2]",
]
# The nodes of an `expr` that doubles so many times, in version 2.
SHARING = [b"\1" + b"\3" * n + b"\2" + bytes(8) + bytes(range(4 + n, 3, -1)) for n in (0, 3, 11, 70)]
# Those of a `page` and of a `doc`, with arrays that hold a subterm twice.
SHARING += map(
    bytes.fromhex,
    ["00 00 02 0708 00 01 01 0300 00 00 02", "03 0002 0101 61 02 0102 0102 04 0000 0001 00 0000 02 03"],
)


def modules(programs):
    """All three as one text, on the runtime's own headers so that reports name those."""
    text = "".join(f'#include "{path.relative_to(RUNTIME)}"\n' for path in sorted(RUNTIME.glob("*/*.h")))
    for layout, program in programs.items():
        module = compile_program(program, name=layout)
        own = module.externs + module.hosted
        text += own if layout == "counted" else own.replace("rew_this_module", f"{layout}_module")
    return f"{text}enum {{ FUNCTIONS = {len(program.functions)} }};\nvoid (*const rew_externs[1])(void);\n"


def files_of_terms(program):
    parameters = [p.type for function in program.functions.values() for p in function.parameters]
    vectors = [type_ for type_ in parameters if isinstance(type_, Array) and type_.capacity is None]
    for term, type_ in product(TERMS, [*(v for v in program.variants.values() if v.is_tree), *vectors]):
        with suppress(BadInput):
            yield saved.encode(parse_term(term, type_), type_)


def seeds(harness, program):
    heads = [bytes([type_, 0]) for type_ in range(MOST_TYPES)]
    if harness == "reader":
        return [head + term.encode() for head in heads for term in TERMS]
    whole = list(files_of_terms(program))
    nodes = [file[24:-4].partition(b"\0")[2] for file in whole]
    kinds = {b"\0": whole, b"\2": nodes, b"\3": SHARING}  # as loader.c reads them
    return [kind + head + rest for head in heads for kind, own in kinds.items() for rest in own]


def built(folder, harness, name, flags):
    included = [f"-I{own}" for own in (folder, RUNTIME, files("rew.cli.run"))]
    command = ["clang", "-DREW_TINY", *flags.split(), *included, HERE / f"{harness}.c", "-o", folder / name]
    subprocess.run(command, check=True)
    return folder / name


def show_coverage(folder, harness):
    counter = built(
        folder, harness, "counter", "-fsanitize=fuzzer -fprofile-instr-generate -fcoverage-mapping"
    )
    raw, merged = folder / "raw", folder / "merged"
    environment = os.environ | {"LLVM_PROFILE_FILE": str(raw)}
    subprocess.run([counter, folder / "corpus", "-runs=0"], env=environment, capture_output=True, check=True)
    subprocess.run(["llvm-profdata", "merge", raw, "-o", merged], check=True)
    own = [RUNTIME / ("text" if harness == "reader" else "file/decoder.h"), RUNTIME / "tree/builder.h"]
    subprocess.run(["llvm-cov", "report", counter, f"-instr-profile={merged}", *own])


def main(harness, seconds="60"):
    spec = "".join(path.read_text("utf-8") for path in SPECS)
    programs = {layout: check_text(spec, "spec.rew", layout=layout).program for layout in LAYOUT_NAMES}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "modules.h").write_text(modules(programs))
        (folder / "corpus").mkdir()
        for index, seed in enumerate(seeds(harness, programs["counted"])):
            (folder / "corpus" / str(index)).write_bytes(seed)
        (folder / "words").write_text("".join(f'"{word}"\n' for word in WORDS.split()))
        words = [f"-dict={folder / 'words'}"] if harness == "reader" else []
        fuzzer = built(folder, harness, "fuzzer", SANITIZED)
        options = [f"-max_total_time={seconds}", "-max_len=2000", "-print_final_stats=1", *words]
        status = subprocess.call([fuzzer, folder / "corpus", *options])
        if shutil.which("llvm-cov") and not status:
            show_coverage(folder, harness)
        return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
