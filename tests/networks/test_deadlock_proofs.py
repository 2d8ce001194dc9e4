"""What `rewc prove` says of networks, and of the functions around them."""

import json

import pytest

from rew.frontend import check_text
from rew.lang.errors import SpecError
from rew.proofs.driver import Records, Search
from rew.schedule.polynomial.certificates import Rejected

SPEC = """
spin (n : int) : int = if n == 0 then 0 else spin(bit_xor(n, 2))
down (n : int) : int = if n == 0 then 0 else if n < 0 then down(n) else down(n - 1)

network relay (n : int) returns (out : int) {
  stream s : int, t : int;
  task s = 1;
  for i in 1 .. n { for j in 0 .. i { task t = take(s) + j; } }
  if n > 0 { for k in 0 .. n * (n - 1) / 2 { task s, out = let x = take(t) in (2 * x, x); } }
}

network pairs (n : int) returns (out : int) {
  stream s : int;
  for i in 0 .. n { task s = i; }
  for i in 0 .. (n + 1) / 2 { task out = take(s) + take(s); }
}

network late (n : int) returns (out : int) { if n == 5000 { task out = take(out); } }
network far (n : int) returns (out : int) { for i in 0 .. n { if i == 3000000000 { task out = take(out); } } }
network always () returns (out : int) { task out = take(out); }
network spinning (n : int) returns (out : int) { for i in 0 .. n { task out = spin(i); } }
network spins_first () returns (out : int) { task _ = spin(1); task out = take(out); }
network counted (n : int) returns (out : int) { for i in 0 .. n { task out = down(i); } }
network below (n : int) returns (out : int) { for i in -1 .. n { task out = down(i); } }
network guarded (n : int) returns (out : int) { if n < 0 || n > 9 {} else { task out = down(n); } }
network unguarded (n : int) returns (out : int) { if n < 0 && n > 9 {} else { task out = down(n); } }
network read () returns (out : int) { task out = -1; task _ = down(take(out)); }
network splits (n : int) returns (out : int) { if n > 1 { task out = len(splits(n - 1)); } }
network regress (n : int) returns (out : int) { if n > 1 { task out = len(regress(n)); } }
network mapped (xs : [int], f : int -> [int]) returns (out : [int]) { for x in xs { task out = f(x); } }
network upto<a> (n : a) returns (out : a) { for i in 0 .. n { task out = i; } }
network squares (n : u8, lambda : int) returns (out : int) {
  for i in 0 .. lambda { if i * i < int(n) { task out = 1; task _ = take(out); } }
}

relayed (n : int) : int = len(relay(n))
paired (n : int) : int = len(pairs(n))
farther (n : int) : int = len(far(n))
"""
VERDICTS = {
    "ends": ["relay", "counted", "guarded", "splits", "mapped", "upto", "squares", "relayed"],
    "loops": [
        "pairs",
        "late",
        "always",
        "spinning",
        "spins_first",
        "below",
        "unguarded",
        "read",
        "regress",
        "paired",
    ],
    "unknown": ["far", "farther"],
}


@pytest.fixture(scope="module")
def program():
    return check_text(SPEC, for_proofs=True).program


@pytest.fixture(scope="module")
def search(program):
    return Search(program)


@pytest.mark.parametrize(("name", "kind"), [(name, kind) for kind in VERDICTS for name in VERDICTS[kind]])
def test_a_verdict_is_found_and_verified(program, search, name, kind):
    verdict, records = search.verdict(name), Records(program)
    assert verdict.kind == kind, verdict.reasons
    assert records.verified(json.loads(json.dumps(records.written(name, verdict)))).kind == kind


def test_a_network_has_a_bound_on_its_tasks_and_its_caller_has_none(search):
    assert (search.verdict("relay").bound, search.verdict("relay").unit) == ("max(n, 0)**2 + 1", "task")
    assert eval(search.verdict("squares").bound, {"n": 200, "lambda_": 9}) >= 18
    assert search.verdict("relayed").bound is None


@pytest.mark.parametrize("name", ["relay", "relayed"])
@pytest.mark.parametrize(
    "tampered",
    [
        lambda own: [],
        lambda own: ["in order"],
        lambda own: [own | {"dates": own["dates"][::-1]}],
        lambda own: [own | {"dates": own["dates"][1:]}],
        lambda own: [own | {"lemmas": own["lemmas"][:-1]}],
        lambda own: [None],
    ],
)
def test_a_tampered_certificate_is_rejected(program, search, name, tampered):
    records = Records(program)
    record = json.loads(json.dumps(records.written(name, search.verdict(name))))
    (proof,) = (each["claims"] for each in record["certificate"]["ends"] if each["claims"]["networks"])
    proof["networks"] = tampered(*proof["networks"])
    with pytest.raises(Rejected):
        records.verified(record)


def test_the_work_of_a_derivation_is_limited(program, monkeypatch):
    monkeypatch.setattr("rew.proofs.networks.regions.MOST_WORK", 500)
    verdict = Search(program).verdict("relay")
    assert verdict.kind == "unknown" and "too many cases" in verdict.reasons[0]


def test_total_demands_that_no_call_deadlocks():
    spec = """@total network f (n : int) returns (out : int) {
      task out = 1;
      for _ in 0 .. n { task %s = take(out); }
    }"""
    check_text(spec % "out")
    with pytest.raises(SpecError, match=r"`f` is `@total`.*proof"):
        check_text(spec % "_")
