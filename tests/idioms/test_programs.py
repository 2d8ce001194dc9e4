"""The programs in `cases` are raised as their comments say, and print the same afterwards.

`// raised: RULE, ...` and `// stays: WORDS` tell what becomes of the loop on that line. A call in
`CALLS(...)` must reach the library, and one in `LOOPS(...)` must not. A program uses the rules of the same
name, or `blas`.
"""

import re

import pytest

from support.raising import CASES, needs_blas, printed, remarks

pytestmark = [needs_blas, pytest.mark.slow]

STRICT = [
    "-fopenmp",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-Wno-unused",
    "-Wno-sign-compare",
    "-Wno-unknown-pragmas",
    "-fno-builtin",
]


def is_inside(old, new):
    rest = iter(new)
    return all(byte in rest for byte in old)


@pytest.mark.parametrize("source", sorted(CASES.glob("*.c")), ids=lambda source: source.stem)
def test_case(source, tmp_path):
    rules, raised = source.with_suffix(".pat"), tmp_path / source.name
    said = remarks(rules if rules.exists() else "blas", source, raised)
    lines = source.read_text().splitlines()
    wrong = []
    for number, line in enumerate(lines, 1):
        remark = said.get(number + (line.startswith("#pragma") and "//" in line), "")
        match re.findall(r"// (raised|stays): (.*)", line):
            case [("raised", names)]:
                is_right = remark.startswith(f"raised to {names} in")
            case [("stays", words)]:
                is_right = remark.startswith("stays") and words in remark
            case _:
                is_right = not remark.startswith("raised") or lines[number - 2].startswith("#pragma")
        wrong += [f"{number}: {line.strip()}: {remark}"] * (not is_right)
    assert not wrong, "\n".join(wrong)
    assert is_inside(source.read_bytes(), raised.read_bytes())

    before, after = printed(source, tmp_path, *STRICT), printed(raised, tmp_path, *STRICT)
    assert [line for line in after if line != "called"] == before
    assert "called" in after
    for previous, line in zip(["", *after], after, strict=False):
        if line.startswith(("calls ", "loops ")):
            assert (previous == "called") == line.startswith("calls "), line
