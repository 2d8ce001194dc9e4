"""The checker accepts what the search has written, and nothing that is not true of the spec at hand."""

import json
from fractions import Fraction
from functools import cache

import pytest

from rew.frontend import check_text
from rew.proofs.driver import Records, Search
from rew.schedule.polynomial.certificates import Rejected

SPEC = """
type e = Var(u8) | Not(e) | And(e, e) | Or(e, e)
count (i : u8, n : u8) : int = if i < n then count(i + 1, n) else 0
down (n : int) : int = if n == 0 then 0 else if n < 0 then down(n) else down(n - 1)
guarded (n : int) : int = if n >= 0 then down(n) else 0
by_paths (t : e) : e = normalize t { | Not(And(a, b)) -> Or(Not(a), Not(b)) }
by_weights (t : e) : e = normalize t { | Or(a, b) -> Not(And(a, b)) }
"""
# After each edit, the definition no longer gets the same verdict.
EDITS = [
    ("count", "i < n", "i <= n"),
    ("count", "i + 1", "i + 2"),
    ("count", "else 0\ndown", "else count(i, n)\ndown"),
    ("guarded", "n >= 0", "n >= -1"),
    ("guarded", "down(n - 1)", "down(n - 2)"),
    ("by_paths", "Or(Not(a), Not(b))", "Or(Not(a), Not(And(a, b)))"),
    ("by_weights", "Not(And(a, b)) }", "Not(And(a, b)) | And(a, b) -> Or(a, b) }"),
    ("down", "then down(n) else", "then 0 else"),
]


@cache
def opened(spec):
    program = check_text(spec, for_proofs=True).program
    return Search(program), Records(program)


def record(name, spec=SPEC):
    search, records = opened(spec)
    return json.loads(json.dumps(records.written(name, search.verdict(name))))


def verified(given, spec=SPEC):
    return opened(spec)[1].verified(given)


def mutants(data):
    """It with one part changed or left out."""
    yield from (other for other in (None, "x", 7, [], {}) if other != data)
    if isinstance(data, dict):
        for key, value in data.items():
            yield {k: v for k, v in data.items() if k != key}
            yield from (data | {key: mutant} for mutant in mutants(value))
    elif isinstance(data, list):
        for i, value in enumerate(data):
            yield data[:i] + data[i + 1 :]
            yield from ([*data[:i], mutant, *data[i + 1 :]] for mutant in mutants(value))


@pytest.mark.parametrize("name", ["count", "down", "guarded", "by_paths", "by_weights"])
def test_what_was_written_is_verified(name):
    assert verified(record(name)) == opened(SPEC)[0].verdict(name)


@pytest.mark.parametrize(("name", "old", "new"), EDITS)
def test_a_certificate_fails_for_an_edited_spec_even_with_its_digest(name, old, new):
    given, edited = record(name), SPEC.replace(old, new)
    with pytest.raises(Rejected, match="another text"):
        verified(given, edited)
    given["certificate"]["spec"] = opened(edited)[1].digest
    with pytest.raises(Rejected):
        verified(given, edited)


@pytest.mark.parametrize(
    "change", [{"bound": "1"}, {"bound": None}, {"verdict": "loops"}, {"name": "down"}, {"certificate": None}]
)
def test_a_changed_record_is_rejected(change):
    with pytest.raises(Rejected):
        verified(record("count") | change)


def test_a_proof_for_some_arguments_is_none_for_all():
    given = record("guarded")
    assert [proof["claims"]["function"] for proof in given["certificate"]["ends"]] == ["down", "guarded"]
    with pytest.raises(Rejected, match="all the arguments"):
        verified(given | {"name": "down"})


def test_each_weight_of_a_lemma_counts():
    given = record("count")
    parts = [part for lemma in given["certificate"]["ends"][0]["lemmas"] for part in lemma or ()]
    assert parts
    for part in parts:
        weight, part[0] = part[0], str(Fraction(part[0]) + Fraction(1, 10**30))
        with pytest.raises(Rejected, match="does not show"):
            verified(given)
        part[0] = weight


@pytest.mark.parametrize(("name", "old", "new"), [EDITS[0], EDITS[5], EDITS[6], EDITS[7]])
def test_no_damage_crashes_the_checker_or_proves_what_is_false(name, old, new):
    given, edited = record(name), SPEC.replace(old, new)
    for mutant in mutants(given["certificate"][given["verdict"]]):
        certificate = {"spec": opened(edited)[1].digest, given["verdict"]: mutant}
        with pytest.raises(Rejected):
            verified(given | {"certificate": certificate}, edited)
