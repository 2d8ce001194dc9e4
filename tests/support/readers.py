"""The C reader of terms and the evaluator's, side by side."""

import random
from functools import cache

from rew.emit.tables.schema import schema_of
from rew.frontend import check_file
from rew.lang.errors import BadInput
from rew.lang.interpret.terms import format_term, parse_term
from support.modules import PROGRAMS, probe

PIECES = [
    *"()[]{}<>|,;:=.-+_ '\"\\0eb\n\0é",
    "",
    "",
    "",
    "(* *)",
    "(*",
    "...",
    "--",
    ",000",
    "key=",
    "_0=",
    "np.",
]


@cache
def types_of(spec):
    return {str(type_): type_ for type_ in schema_of(check_file(PROGRAMS / f"{spec}.rew").program).types}


def mangled(text, count):
    """Each start of a text, and so many copies with a slip or two."""
    rng, texts = random.Random(5), [text[:end] for end in range(len(text))]
    for _ in range(count):
        copy = text
        for _ in range(rng.randrange(1, 3)):
            at = rng.randrange(len(copy) + 1)
            copy = copy[:at] + rng.choice(PIECES) + copy[at + rng.randrange(3) :]
        texts.append(copy)
    return texts


def _evaluated(text, type_):
    try:
        return format_term(parse_term(text, type_), type_)
    except BadInput as refusal:
        return f"bad-input {refusal.message}"


def read_by_both(spec, type_, texts, layout="bfs"):
    """Each text as it is printed again, or its fault with its place. The readers must agree on both."""
    found = probe(type_, "echo", texts=texts, spec=spec, layout=layout)
    for text, line in zip(texts, found, strict=True):
        assert line == _evaluated(text, types_of(spec)[type_]), text
    return found
