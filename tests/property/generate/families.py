"""Which shapes of definition each family of random specs has."""

import random
from itertools import count

from property.generate.array_programs import ArrayAuthor
from property.generate.generically import generically
from property.generate.random_expressions import EXTERNS
from property.generate.random_programs import Author
from rew.frontend import check_text
from rew.lang.errors import SpecError

_WITHOUT_ARRAYS = {
    "clauses": [Author.clause],
    "scalars": [Author.scalars],
    "loops": [Author.map, Author.fold, Author.descent],
    "programs": [
        *[Author.helper, Author.free, Author.free, Author.fueled, Author.descent] * 2,
        *[Author.clause, Author.map, Author.fold, Author.rules, Author.constant, Author.chain, Author.merge],
    ],
    "calls": [Author.chain, Author.chain, Author.chain, Author.merge, Author.descent, Author.helper],
    "splits": [Author.split, Author.split, Author.split, Author.chain, Author.descent],
    "parts": [Author.wrapper, Author.selector, Author.again, Author.again],
    "joins": [
        Author.finder,
        Author.finder,
        Author.joins,
        Author.joins,
        Author.joins,
        Author.rounds,
        Author.descent,
    ],
    "nesting": [Author.tangle, Author.tangle, Author.helper, Author.descent],
    "rules": [Author.rules, Author.rules, Author.rules, Author.helper, Author.fold],
}
_WITH_ARRAYS = {
    "edits": [*[ArrayAuthor.edits] * 4, *[ArrayAuthor.looping] * 2, ArrayAuthor.key, ArrayAuthor.table],
    "children": [
        *[ArrayAuthor.children] * 3,
        Author.clause,
        Author.clause,
        Author.map,
        ArrayAuthor.total,
        Author.rules,
    ],
    "programs": [
        ArrayAuthor.key,
        ArrayAuthor.table,
        *dict.fromkeys(shape for shapes in _WITHOUT_ARRAYS.values() for shape in shapes),
    ],
}
# The types of an `inline` family hold only arrays with a bound, and so can have any layout.
FAMILIES = _WITHOUT_ARRAYS | {
    f"{storage}-{name}": shapes for storage in ("inline", "vector") for name, shapes in _WITH_ARRAYS.items()
}
FAMILIES |= dict.fromkeys(
    ["building", "inline-building", "vector-building"],
    (Author.builder, Author.builder, Author.growth, Author.growth, Author.helper),
)
FAMILIES["vector-kernels"] = [ArrayAuthor.kernel]
FAMILIES["generic"] = []  # A spec of any other family, respelled.


def random_spec(family, seed, definitions=12):
    rng, storage = random.Random(f"{family} {seed}"), family.rpartition("-")[0]
    if family == "generic":
        other = rng.choice([name for name, shapes in FAMILIES.items() if shapes])
        spec = random_spec(other, seed, definitions)
        return next(text for text in (generically(spec, rng) for _ in count()) if not _has_wrong_length(text))
    author = ArrayAuthor(rng, storage) if storage else Author(rng)
    while Author.builder in FAMILIES[family] and not author.forking:
        author = type(author)(rng, storage or None)
    while len(author.definitions) < definitions:
        before = author.definitions[:], author.signatures[:]
        rng.choice(FAMILIES[family])(author)
        if storage and _has_wrong_length(_text(author)):
            author.definitions, author.signatures = before
    return _text(author)


def _text(author):
    return "\n\n".join([author.world.text, EXTERNS, *author.definitions]) + "\n"


def _has_wrong_length(spec):
    """The checker knows more about lengths than the author does. Any other error is left to be seen."""
    try:
        check_text(spec)
    except SpecError as error:
        return any("does not fit" in diagnostic.message for diagnostic in error.diagnostics)
    return False
