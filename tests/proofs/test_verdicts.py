"""A comment on the first line of each definition in `cases` has its verdict, and perhaps its bound."""

import re
from functools import cache
from pathlib import Path

import pytest

from property.termination import confirm
from rew.dsl.frontend import check_python_file
from rew.frontend import check_file, check_text
from rew.proofs.driver import Search, public_names
from support.command import ROOT

CASES = Path(__file__).parent / "cases"
EXPECTED = re.compile(r"^(?:node |def )?(\w+)\b.*(?://|#) (ends|loops|unknown)(?:: (.*))?$", re.MULTILINE)


@cache
def opened(path):
    program = (check_python_file if path.suffix == ".py" else check_file)(path, for_proofs=True).program
    return program, Search(program)


@pytest.mark.parametrize(
    ("path", "name", "kind", "bound"),
    [
        pytest.param(path, *found, id=f"{path.stem}-{found[0]}")
        for path in sorted(CASES.glob("*.*"))
        for found in EXPECTED.findall(path.read_text("utf-8"))
    ],
)
def test_case(path, name, kind, bound):
    program, search = opened(path)
    verdict = search.verdict(name)
    assert (verdict.kind, bound and verdict.bound) == (kind, bound), verdict.reasons
    if kind == "ends" and name in program.callable and name not in program.generic:
        confirm(program, name, verdict, tries=12)


@pytest.mark.parametrize("path", sorted(CASES.glob("*.*")), ids=lambda path: path.stem)
def test_just_what_the_author_defined_has_a_verdict(path):
    assert set(public_names(opened(path)[0])) == {
        name for name, *_ in EXPECTED.findall(path.read_text("utf-8"))
    }


def test_a_triangle_has_a_bound_of_degree_two():
    bound = opened(CASES / "recursions.rew")[1].verdict("triangle").bound
    assert 1000**2 / 2 <= eval(bound, {"n": 1000}) <= 2 * 1000**2


def test_the_reasons_say_which_case_each_rank_is_for():
    reasons = opened(CASES / "recursions.rew")[1].verdict("digits").reasons
    assert {re.sub(r" at .* where", " where", reason) for reason in reasons[1:]} == {
        "`n` falls where `n >= 1`.",
        "`-n` falls where `n <= -1`.",
    }


@pytest.mark.parametrize(
    "file",
    [
        "examples/simplify/simplify.rew",
        *(f"rew/library/{name}.rew" for name in ("array", "list", "ordered_map", "priority_queue")),
    ],
)
def test_everything_ends_in(file):
    program = check_file(ROOT / file, for_proofs=True).program
    search = Search(program, wants_bounds=False)
    names = [name for name in public_names(program) if not name.startswith("_")]
    assert {search.verdict(name).kind for name in names} == {"ends"}


@pytest.mark.parametrize(("last", "kind"), [("f(rest)", "ends"), ("f(xs)", "unknown")])
def test_a_function_that_is_too_large_to_follow_closely(last, kind, monkeypatch):
    monkeypatch.setattr("rew.proofs.search.effort.MAX_CONSTRAINTS", 500)
    table = " ".join(f"| {i} -> {i * i}" for i in range(40))
    spec = f"""type list = Nil | Cons(int, list)
    f (xs : list) : int = match xs {{ | Nil -> 0 | Cons(n, rest) -> match n {{ {table} | _ -> {last} }} }}"""
    assert Search(check_text(spec).program, wants_witnesses=False).verdict("f").kind == kind
