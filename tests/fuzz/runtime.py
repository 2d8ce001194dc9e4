"""Fuzz the C term reader or file loader: `python tests/fuzz/runtime.py reader|loader [SECONDS]`.

It needs clang with libFuzzer. The harnesses say what must hold; a finding is left in the current folder.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from rew.compiler import compile_program
from rew.frontend import check_text

HERE = Path(__file__).parent
SPECS = [HERE.parent / "emit" / "programs" / f"{name}.rew" for name in ("trees", "listed")]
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
]
# The nodes of an `expr` that doubles so many times, in version 2.
SHARING = [b"\3\1" + b"\3" * n + b"\2" + bytes(8) + bytes(range(4 + n, 3, -1)) for n in (0, 3, 11, 70)]
# Those of a `page` and of a `doc`, with arrays that hold a subterm twice.
SHARING += map(
    bytes.fromhex,
    ["03 00 00 02 0708 00 01 01 0300 00 00 02", "03 03 0002 0101 61 02 0102 0102 04 0000 0001 00 0000 02 03"],
)


def main(harness, seconds="60"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for layout in ("bfs", "linked", "counted"):
            program = check_text("".join(map(Path.read_text, SPECS)), "spec.rew", layout=layout).program
            header = compile_program(program, name=layout, header_only=True).header
            (folder / f"{layout}.h").write_text(header)
        (folder / "corpus").mkdir()
        for index, seed in enumerate(map(str.encode, TERMS) if harness == "reader" else SHARING):
            (folder / "corpus" / str(index)).write_bytes(seed)
        (folder / "words").write_text("".join(f'"{word}"\n' for word in WORDS.split()))
        flags = "-g -O1 -DREW_TINY -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
        source, fuzzer = HERE / f"{harness}.c", folder / "fuzzer"
        subprocess.run(["clang", *flags.split(), f"-I{folder}", source, "-o", fuzzer], check=True)
        words = [f"-dict={folder / 'words'}"] if harness == "reader" else []
        return subprocess.call(
            [fuzzer, folder / "corpus", f"-max_total_time={seconds}", "-max_len=2000", *words]
        )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
