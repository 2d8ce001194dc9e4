"""Fuzz the front end with mutants of specs: `python tests/fuzz/spec.py [COUNT [SEED]]`.

Each mutant must be refused or have exact types. A refusal must render, and point inside its source.
"""

import random
import re
import sys
from pathlib import Path

from rew.frontend import check_text
from rew.lang.errors import SpecError
from rew.lang.parse.files import decode

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from support.exact_types import assert_exact  # noqa: E402

PIECE = re.compile(r"\s*(?:\w+|->|\.\.|\+\+|'.'|\".*?\"|\S)")
EXTRAS = """type use with extern pure of as when fail let in if then else match rewrite normalize _
    ( ) [ ] { } (* *) // @ @layout(linked) @inplace : = , | || - ! -> nan 1e999 0x 99999999999999999999
    0.5 true len(x) [int] (fail,1) int->int ptr bool sqrt é \x00 \x1b \r
    for .. ++ ; \\ \\x->x str "" "ab" 'a' ' [] [[]] [1,2] [0] [0..1] [int;2] [u8;..3] [_,..r] ;0 ;..9999
    set push insert_at remove_at rank sort_by pow popcount < @layout(bfs)"""


def corpus():
    """The cases, and the examples of the language page."""
    texts = [decode(path.read_bytes()) for path in sorted(ROOT.glob("tests/cases/*/*.rew"))]
    texts += re.findall(
        r"```rew\n(.*?)```", (ROOT / "docs/language.md").read_text(encoding="utf-8"), re.DOTALL
    )
    return [PIECE.findall(re.sub(r"//.*", "", text)) for text in texts]


def mutant(rng, specs):
    pieces = list(rng.choice(specs))
    for _ in range(rng.choice([1, 1, 2, 3, 10])):
        at = rng.randrange(len(pieces) + 1)
        words = [index for index, piece in enumerate(pieces) if piece[-1:].isalnum()]
        match rng.randrange(6):
            case 0:
                del pieces[at : at + rng.choice([1, 1, 3, 1000])]
            case 1:
                pieces[at : at + rng.randrange(2)] = [" " + rng.choice(EXTRAS.split(" "))]
            case 2:
                donor = rng.choice(specs)
                start = rng.randrange(len(donor))
                pieces[at:at] = donor[start : start + rng.randrange(30)]
            case _ if words:  # One word for another mostly parses, and so reaches the checker.
                pieces[rng.choice(words)] = " " + rng.choice(
                    [pieces[rng.choice(words)], "fail", "0.5", "300", "_", "[]", "[0, 1]"]
                )
    return "".join(pieces)


def fuzz(count, seed):
    """Returns how many mutants were accepted."""
    rng, specs, accepted = random.Random(seed), corpus(), 0
    for _ in range(count):
        text = mutant(rng, specs)
        try:
            try:
                checked = check_text(text)
                assert_exact(checked.program)
                diagnostics = checked.warnings
                accepted += 1
            except SpecError as error:
                diagnostics = error.diagnostics
                assert any(diagnostic.severity == "error" for diagnostic in diagnostics)
            for diagnostic in diagnostics:
                assert 0 <= diagnostic.span.start <= diagnostic.span.end <= len(diagnostic.span.source.text)
                assert re.match(r"<text>:\d+:\d+: (error|warning): \S", diagnostic.render())
        except Exception as error:
            error.add_note(f"on this spec:\n{text}")
            raise
    return accepted


if __name__ == "__main__":
    count, seed = [*map(int, sys.argv[1:]), *(10_000, 0)[len(sys.argv) - 1 :]]
    print(f"{fuzz(count, seed)} of {count} mutants were accepted, and the rest refused cleanly")
