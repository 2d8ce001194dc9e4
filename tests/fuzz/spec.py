"""Fuzz the front end with mutants of specs: `python -m fuzz.spec [COUNT [SEED]]`, in `tests`.

Each mutant must be refused, or have exact types and be lowered. A diagnostic must render, and point inside
its source. An editor must be able to highlight the mutant, and to ask about each of its positions.
"""

import re
import sys
from functools import cache

from fuzz.mutation import conclude, mutated_text, outcomes
from pygments.token import Name

from rew.editor.analysis import reports
from rew.editor.jobs import Job
from rew.editor.token_types import token_types
from rew.frontend import check_text
from rew.lang.limits import with_deep_stack
from rew.lang.parse.files import decode, with_line_feeds
from rew.lang.parse.parser import parse
from rew.lang.source import Source
from support.command import ROOT
from support.exact_types import assert_exact

EXTRAS = """type use with extern pure of as when fail let in if then else match rewrite normalize _
    ( ) [ ] { } (* *) // @ @layout(linked) @inplace : = , | || - ! -> nan 1e999 0x 99999999999999999999
    0.5 true len(x) [int] (fail,1) int->int ptr bool sqrt é \x00 \x1b \r 0 1 -1 300 [0,1] 😀
    for .. ++ ; \\ \\x->x str "" "ab" 'a' ' [] [[]] [1,2] [0] [0..1] [int;2] [u8;..3] [_,..r] ;0 ;..9999
    set push insert_at remove_at rank sort_by pow popcount < @layout(bfs) @atomic
    <a> <int> a list<a> option<int> None Some(0) \\(a,b)->a \\()->0 . .key m.t (key=1) btree option
    node returns fby merge restart every periodic("1(0)") periodic (0,0)
    network stream task take peek take(s) peek(s,2) out"""
FORMS = {
    "arrays": r"\[",
    "strings": r'"',
    "generics": r"\w<\w+[,>]",
    "lambdas": r"\\\S.*->",
    "modules": r"(?m)^use ",
    "nodes": r"\bnode \w+ *\(",
    "networks": r"\bnetwork \w",
}
_LONGEST = 4_000  # Characters. More would only be checked again and again.


@cache
def corpus():
    """The short specs of the repository and of its manual, under each form that they have."""
    files = (
        path for folder in ("tests", "examples", "rew/library") for path in (ROOT / folder).rglob("*.rew")
    )
    texts = [decode(path.read_bytes()) for path in sorted(files)]
    for page in sorted(ROOT.glob("docs/*.md")):
        texts += re.findall(r"```rew\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    texts = [bare for text in texts if len(bare := re.sub(r"//.*", "", text)) < _LONGEST]
    return [texts, *([text for text in texts if re.search(form, text)] for form in FORMS.values())]


def mutant(rng):
    """Most are chosen for parsing, so that they reach the checker."""
    texts = rng.choice(corpus())
    for _ in range(rng.choice([1, 20, 20, 20])):
        text = mutated_text(rng, rng.choice(texts), texts, re.split(r"[ \n]+", EXTRAS))
        with_deep_stack(parse, Source("", with_line_feeds(text)), errors := [])
        if not errors:
            break
    return text


def outcome(text):
    source = Source("mutant.rew", with_line_feeds(text))
    pieces = list(token_types(source.text))
    assert "".join(piece for *_, piece in pieces) == source.text
    first, *rest = with_deep_stack(list, reports(Job(source, None, "bfs", (), {})))
    diagnostics = [first, *rest][-1].diagnostics
    assert rest or any(diagnostic.severity == "error" for diagnostic in diagnostics)
    entries = set(filter(None, (first.index.at(source, offset) for offset in range(len(source.text) + 1))))
    for span in (
        *(part.span for each in diagnostics for part in (each, *each.notes)),
        *(entry.definition for entry in entries if entry.definition),
    ):
        assert 0 <= span.start <= span.end <= len(span.source.text)
    for diagnostic in diagnostics:
        assert re.match(r"mutant.rew:\d+:\d+: (error|warning|note): \S", diagnostic.render())
    if rest:
        names = (at for at, type_, _ in pieces if type_ in Name and type_ is not Name.Decorator)
        unknown = [source.text[at - 1 : at + 20] for at in names if not first.index.at(source, at)]
        assert all(name[0] in ". " for name in unknown) and ("<" in text or not unknown), (
            unknown
        )  # Generic fields.
        assert_exact(check_text(text, for_proofs="@total" in text).program)
    stage = "accepted" if rest else "refused by the checker" if first.index.complete else "refused earlier"
    forms = (f"{stage}, with {name}" for name, form in FORMS.items() if re.search(form, text))
    return {stage: 1, **dict.fromkeys(forms, 1), "positions": len(source.text) + 1}


if __name__ == "__main__":
    count, seed = [*map(int, sys.argv[1:]), *(10_000, 0)[len(sys.argv) - 1 :]]
    conclude(outcomes(mutant, outcome, count, seed))
