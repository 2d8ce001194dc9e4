"""The generated functions: their names, their loops, and a length in proportion to the spec's."""

import re
import subprocess
import sys

import pytest

from rew.paths.cycles import cycles
from support.plans import both_agree, plan_of
from support.programs import STRICT, build, module_files, module_of, output_of, require
from support.specs import TREE


def test_variables_keep_the_users_names():
    spec = f"""{TREE}
    split (t : tree) : (int, bool) = match t {{
      | Empty -> (0, false)
      | Node(left, weight, _) ->
          let (below, odd) = split(left) in
          if weight * 3 > below then
            let tripled = weight * 3 in
            let bonus = (let half = tripled / 2 in half * half + 1) in
            (bonus * bonus + tripled, !odd)
          else (below, odd)
    }}
    """
    declared = set(re.findall(r"\b(?:int64_t|bool) (\w+) =", module_of(spec).functions))
    assert {"weight", "tripled", "half", "bonus"} <= declared


def states(count):
    step = "s{n} (t : tree, a : int) : int = match t {{ | Empty -> a | Node(l, x, r) -> {body} }}\n"
    body = "if x > {n} then s{one}(l, a + x) else s{other}(r, a * 2)"
    return TREE + "".join(
        step.format(n=n, body=body.format(n=n, one=(n + 1) % count, other=(7 * n + 3) % count))
        for n in range(count)
    )


def test_functions_that_jump_to_each_other_share_one_loop():
    spec = """
    ping (n : int, a : float) : float = if n == 0 then a else pong(a + 0.5, n - 1, true)
    pong (a : float, n : int, up : bool) : float = if up then pong(2 * a, n, false) else ping(n, a / 2)
    """
    (group,) = plan_of(spec, "ping")[0].groups
    assert {version.routine for version in group.entries} == {"ping", "pong"}
    assert both_agree(spec, "ping", [("3", "1"), ("0", "1")]) == ["2.5", "1.0"]
    assert both_agree(spec, "pong", [("1.5", "2", "true")]) == ["2.5"]


def fold(count):
    lets = "".join(f"let a = if x % {n + 2} == 0 then a + 1 else a in\n" for n in range(count))
    clauses = f"| Empty -> a | Node(l, x, r) -> {lets} f(r, f(l, a))"
    return f"{TREE}f (t : tree, a : int) : int = match t {{ {clauses} }}"


def fan_out(count):
    clauses = "".join(f"| {n} -> x + {n}\n" for n in range(count))
    return (
        "f (x : int, k : int) : int = "
        + "let x = x * 3 + k in\n" * count
        + f"match k {{ {clauses} | _ -> 0 }}"
    )


def else_ifs(count):
    return (
        "f (x : int) : int = 1 + (" + "".join(f"if x == {n} then 9 / x else\n" for n in range(count)) + "0)"
    )


def nested_ifs(count):
    return (
        "f (x : int) : int = "
        + "".join(f"if x != {n} then\n" for n in range(count))
        + "0"
        + " else x" * count
    )


def scratch(count):
    return f"""@layout(linked) {TREE}
    grow (n : int) : tree = if n <= 0 then Empty else Node(grow(n - 1), n, Empty)
    sum (t : tree) : int = match t {{ | Empty -> 0 | Node(l, x, _) -> 2 * sum(l) + x }}
    f (k : int) : int = {"".join(f"let t{n} = grow(k + {n}) in " for n in range(count))}
      {" + ".join(f"sum(t{n}) / (k - {n})" for n in range(count))}
    """


@pytest.mark.parametrize(
    ("shape", "count"),
    [(states, 30), (fold, 60), (fan_out, 300), (else_ifs, 300), (nested_ifs, 300), (scratch, 20)],
)
def test_twice_the_spec_is_twice_the_c(shape, count):
    once, twice = (len(module_of(shape(n)).functions) for n in (count, 2 * count))
    assert twice < 2.3 * once


@pytest.mark.parametrize("shape", [else_ifs, nested_ifs])
def test_a_long_chain_of_tests_is_not_nested_past_what_clang_takes(shape):
    require((), "clang")
    main = '#include "spec.h"\nint main(void) { int64_t n; return spec_f(5, &n) != REW_OK; }\n'
    files = module_files(shape(400)) | {"main.c": main}
    assert output_of(build(files, flags=(*STRICT, "-O0"), compiler="clang")) == ""


@pytest.mark.slow
def test_a_fault_closes_the_scratch_that_is_still_open():
    """The trees are closed in the order that they were opened, and the division fails in between."""
    require(flags := ("-fsanitize=address",))
    main = """#include "spec.h"
    int main(void) {
      int64_t n;
      for (int k = 0; k < 4; k++) if (spec_f(k, &n) != REW_DIVIDE_BY_ZERO) return 1;
      return spec_f(4, &n);
    }"""
    assert output_of(build(module_files(scratch(4)) | {"main.c": main}, flags=flags)) == ""


def test_a_chain_of_calls_of_any_length_needs_no_stack():
    length = 3 * sys.getrecursionlimit()
    found = cycles({n: [n + 1] for n in range(length)} | {length: [length // 2]})
    assert found[0] == () and set(found[length]) == set(range(length // 2, length + 1))
    assert list(found)[-1] == 0


@pytest.mark.parametrize(("layout", "imported"), [("linked", "[]"), ("bfs", "['greenery', 'islpy']")])
def test_isl_and_greenery_are_imported_only_to_schedule(layout, imported):
    spec = f"{TREE}f (t : tree) : tree = rewrite t {{ | Node(_, _, r) -> r | _ -> t }}"
    script = f"""
import sys
from rew.compiler import compile_program
from rew.frontend import check_text
compile_program(check_text({spec!r}, layout={layout!r}).program, name="m")
print(sorted({{"greenery", "islpy"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == imported
