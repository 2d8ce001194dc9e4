"""Fuzz a reader of other input than specs: `python -m fuzz.readers TARGET [COUNT [SEED]]`, in `tests`.

Each mutant must be read, or be refused with one of REW's own errors.
"""

import io
import json
import re
import sys
import tempfile
import zipfile
from pathlib import Path

from fuzz.mutation import conclude, mutated_json, mutated_text, outcomes

from rew.frontend import check_file, check_text
from rew.lang.errors import BadInput, Error, SpecError
from rew.lang.interpret.terms import format_term, parse_term, term_bounds
from rew.lang.limits import with_deep_stack
from rew.lang.parse.files import source_from_text
from support.command import ROOT

TERM_TYPES = """type suit = HEART | SPADE
type tree = Empty | Node(left: tree, key: int, right: tree)
type json = Null | Text(str) | List([json]) | Pair(str, json) | Number(f32)
type maybe<a> = None | Some(a)
f (a : tree, b : json, c : [[float]], d : (suit, maybe<u8>, [bool; 2], ptr),
   e : [u8; ..4], g : [str]) : int = 0"""
TERMS = [
    [
        "Node(Empty(), -3, Node(key=1_000, left=Empty, right=Empty))",
        "M.Node {left = Empty; key = 1L; right = Empty}",
    ],
    [r"""List([Text("aé\n\udc80"), Pair('k\x41', Number(np.float32(0.1))), (* c *) Null, Number 1e-3])"""],
    [
        "array([[1.  2.5]\n [nan -inf]], dtype=float32)",
        "[|[|1.; neg_infinity|]; [|0x10; +5|]|]",
        "((1, 2), (3, 4),)",
    ],
    ["(<Suit.HEART: 1>, Some(_0=3), [ True False], 0xff)", "(Suit.SPADE, Some 255, (np.True_, false), 0)"],
    [r"b'\xff\0'", "[1, 2, 3]", '"abc"'],
    [r"""[np.str_('a'), "\U0001F600😀", '']"""],
]
TERM_EXTRAS = [
    *"()[]{}<>|,;:=.-+_'\"\\0\n\0é²٣",
    "(*",
    "...",
    ",000",
    "1e999999999999999999999",
    "9" * 5_000,
    "\ud800",
]
C_EXTRAS = [
    *"{}()[];,=*&?:<>!-\"'#\\\0é01",
    *[
        "c",
        "when",
        "for",
        "while",
        "if",
        "else",
        "return",
        "break",
        "goto",
        "static",
        "const",
        "void",
        "int",
        "unsigned",
        "char",
        "double",
        "_Bool",
        "sizeof",
    ],
    *(
        "/*",
        "//",
        "0.5",
        "1e999",
        "99999999999999999999",
        "++",
        "+=",
        "n",
        "i",
        "v[i]",
        "*v",
        "...",
        "#if 0\n",
    ),
]


def terms():
    types = [parameter.type for parameter in check_text(TERM_TYPES).program.functions["f"].parameters]
    donors = [text for texts in TERMS for text in texts]

    def mutant(rng):
        type_, texts = rng.choice(list(zip(types, TERMS, strict=True)))
        text = mutated_text(rng, rng.choice(texts), donors, TERM_EXTRAS)
        at = rng.randrange(len(text) + 1)
        return type_, rng.choice([text, text[:at] + rng.choice(TERM_EXTRAS) + text[at:]])

    def outcome(given):
        type_, text = given
        assert (bounds := term_bounds(text, type_)) == sorted(bounds)
        try:
            printed = format_term(parse_term(text, type_), type_)
        except BadInput as refusal:
            assert re.search(r"\d+:\d+|line \d+", refusal.message), refusal
            return ["refused"]
        assert format_term(parse_term(printed, type_), type_) == printed
        return ["read"]

    return mutant, outcome


def certificates():
    from rew.proofs.driver import Records, Search, public_names
    from rew.schedule.polynomial.certificates import Rejected

    found = []
    for path in sorted([*ROOT.glob("tests/proofs/cases/*.rew"), *ROOT.glob("tests/cases/networks/*.rew")]):
        if "// error:" not in path.read_text(encoding="utf-8"):
            program = check_file(path, for_proofs=True).program
            search, records = Search(program), Records(program)
            written = (records.written(name, search.verdict(name)) for name in public_names(program))
            found += [(records, json.loads(json.dumps(each))) for each in written if each["certificate"]]

    def mutant(rng):
        records, record = rng.choice(found)
        return records, mutated_json(rng, record)

    def outcome(given):
        try:
            given[0].verified(given[1])
        except Rejected:
            return ["rejected"]
        return ["verified"]

    return mutant, outcome


def rules():
    """Their automaton is checked, but not compiled."""
    from rew.idioms.rules.library import _rules
    from rew.idioms.rules.patterns import rule_set

    files = "".join(path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("*/idioms/**/*.pat")))
    texts = re.findall(r"(?ms)^c \{.*?(?=^c \{|\Z)", files)

    def outcome(text):
        try:
            found, _ = with_deep_stack(_rules, source_from_text(text, "mutant.pat"), ())
        except SpecError as error:
            assert all(re.match(r".+:\d+:\d+: error: \S", each.render()) for each in error.diagnostics)
            return ["refused"]
        check_text(rule_set([rule.idiom for rule in found]), include=[ROOT / "rew/idioms/canonical"])
        return ["read"]

    return lambda rng: mutated_text(rng, rng.choice(texts), texts, C_EXTRAS), outcome


def libraries():
    """Damage to the bytes, which the checksums must catch, and a manifest that says anything."""
    from rew.idioms.rules.library import compile_rules, deserialized, serialized

    folder = tempfile.TemporaryDirectory()
    clear = "{ void clear(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }"
    path = Path(folder.name, "mutant.opat")
    source = source_from_text(f"c {clear} = {clear}", str(path.with_suffix(".pat")))
    whole = serialized(with_deep_stack(compile_rules, source, ()), path)
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def mutant(rng):
        if rng.randrange(10):  # Zip's own records are at both ends.
            at = rng.choice([rng.randrange(len(whole)), rng.randrange(100), len(whole) - rng.randrange(500)])
            return at, rng.choice([0, 1, 1, 4, len(whole)]), rng.randbytes(rng.choice([0, 1, 1, 4]))
        return mutated_json(rng, json.loads(members["rew-rules.json"]))

    def outcome(given):
        if isinstance(given, tuple):
            at, length, new = given
            path.write_bytes(whole[:at] + new + whole[at + length :])
        else:
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in (members | {"rew-rules.json": json.dumps(given)}).items():
                    archive.writestr(name, content)
        try:
            with_deep_stack(deserialized, Path(folder.name, path.name), len)
        except Error:
            return ["refused"]
        return ["read"]

    return mutant, outcome


if __name__ == "__main__":
    target = {each.__name__: each for each in (terms, certificates, rules, libraries)}[sys.argv[1]]
    count, seed = [*map(int, sys.argv[2:]), *(10_000, 0)[len(sys.argv) - 2 :]]
    conclude(outcomes(*target(), count, seed))
