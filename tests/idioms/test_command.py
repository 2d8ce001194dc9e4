"""`rewc raise` on files as people save them, on bad input, and with serialized libraries."""

import re
import zipfile

import pytest

from support.command import rewc
from support.raising import CASES, needs_blas, printed

pytestmark = pytest.mark.slow

CLEAR = "c { void clear(int n, int *v) { for (int i = 0; i < n; i++) v[i] = 0; } }"
RULE = f"""{CLEAR} = {{
  #include "wipe.h"
  void clear(int n, int *v) {{ wipe(v, n); }}
}}
"""
WIPE = 'int puts(const char *);\nstatic void wipe(int *v, int n) { puts("called"); while (n--) v[n] = 0; }\n'
PROGRAM = """\
#include <stdio.h>
int main(void) {
  int v[] = {1, 2, 3}, k; /* é */
  for (k = 0; k < COUNT; k++) v[k] = 0; // "\\
  and still a comment
  printf("%d %d %d\\n", v[1] + v[2], k, __LINE__);
}
"""


@pytest.fixture
def folder(tmp_path):
    for name, text in {"rules.pat": RULE, "wipe.h": WIPE, "in.c": PROGRAM, "out.c": "kept"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def raise_in(folder, *words):
    return rewc("raise", *words, "--", "-DCOUNT=2", cwd=folder)


def refusal(folder, *words):
    done = raise_in(folder, *words, "-o", "out.c")
    assert (done.returncode, done.stdout, (folder / "out.c").read_text()) == (1, "", "kept")
    return done.stderr


@needs_blas
def test_a_byte_order_mark_line_ends_other_encodings_and_odd_names(folder):
    name = 'a "b" $(c) é.c'
    saved = b"\xef\xbb\xbf" + PROGRAM.replace("\n", "\r\n").encode("latin-1")
    (folder / name).write_bytes(saved)
    (folder / "rules.pat").write_bytes(RULE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (
        raise_in(folder, "rules.pat", name, "-o", name + "2").stderr
        == f"{name}:4:3: raised to clear in `main`\n"
    )
    raised = (folder / f"{name}2").read_bytes()
    assert set(re.findall(rb"\r?\n", raised)) == {b"\r\n"}
    assert raised.startswith(b"\xef\xbb\xbf#include <stdio.h>\r\n") and b"/* \xe9 */" in raised
    (folder / "out.c").write_bytes(raised)
    assert printed(folder / "out.c", folder, "-DCOUNT=2") == ["called", "3 2 6"]


@needs_blas
def test_old_c_that_declares_the_standard_functions_itself(folder):
    (folder / "in.c").write_text(
        "int printf(); double v[] = {1, 2};\n"
        'main() { int i; for (i = 1; i < COUNT; i++) v[i] *= 3; printf("%g\\n", v[1]); return 0; }\n'
    )
    flags = "-DCOUNT=2", "-std=c89", "-Werror=long-long", "-fno-builtin"
    assert rewc("raise", "blas", "in.c", "-o", "out.c", "--", *flags, cwd=folder).returncode == 0
    assert printed(folder / "out.c", folder, *flags) == ["called", "6"]


def test_a_raised_file_is_not_raised_again(folder):
    once = raise_in(folder, "rules.pat", "in.c").stdout
    (folder / "once.c").write_text(once, encoding="utf-8")
    twice = raise_in(folder, "rules.pat", "once.c")
    assert "wipe(" in once and twice.stdout == once
    assert "nothing was raised" in twice.stderr


def test_the_flags_of_a_makefile(folder):
    before = set(folder.iterdir())
    flags = (
        "-DCOUNT=2 -O3 -Wall -Werror -fno-tree-loop-distribute-patterns -MMD -MF in.d -c -o in.o more.c -lm"
    )
    assert "wipe(" in rewc("raise", "rules.pat", "in.c", "--", *flags.split(), cwd=folder).stdout
    assert set(folder.iterdir()) == before


def test_an_input_is_not_overwritten(folder):
    done = raise_in(folder, "rules.pat", "in.c", "-o", "in.c")
    assert done.returncode == 1 and (folder / "in.c").read_text(encoding="utf-8") == PROGRAM


def test_c_that_does_not_compile(folder):
    (folder / "in.c").write_text("int f(void) {\n  return missing;\n}\n")
    assert "in.c:2:10: error: use of undeclared identifier 'missing'" in refusal(folder, "rules.pat", "in.c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("// nothing", "1:1: error: there is no rule"),
        (f"{CLEAR}\n{{ }}", "2:1: error: expected `=`"),
        (f"{CLEAR} =\n{{ void clear(int n, int *v) {{ }}", "2:1: error: this `{` is never closed"),
    ],
)
def test_a_malformed_file_of_rules(folder, text, message):
    (folder / "rules.pat").write_text(text)
    assert f"rules.pat:{message}" in refusal(folder, "rules.pat", "in.c")


@pytest.mark.parametrize("rules", sorted((CASES / "errors").glob("*.pat")), ids=lambda rules: rules.stem)
def test_each_wrong_rule_is_reported_on_its_line(folder, rules):
    said = dict(re.findall(r"\.pat:(\d+):\d+: error: (.*)", refusal(folder, rules, "in.c")))
    lines = enumerate(rules.read_text().splitlines(), 1)
    expected = {
        str(number): line.partition("// error: ")[2] for number, line in lines if "// error: " in line
    }
    assert said.keys() == expected.keys(), said
    assert [said[number] for number, words in expected.items() if words not in said[number]] == []


def test_a_serialized_library_stands_alone_and_is_rebuilt_when_stale(folder):
    assert raise_in(folder, "rules.pat", "--serialize", "rules.opat").returncode == 0
    (folder / "rules.pat").unlink()
    done = raise_in(folder, "rules.opat", "in.c")
    assert done.stderr == "in.c:4:3: raised to clear in `main`\n" and "wipe(v, " in done.stdout

    with zipfile.ZipFile(folder / "rules.opat") as new, zipfile.ZipFile(folder / "old.opat", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b'"compiler": "', b'"compiler": "old'))
    stale = raise_in(folder, "old.opat", "in.c")
    assert "another version of REW" in stale.stderr and stale.stdout == done.stdout

    (folder / "wipe.h").write_text(WIPE + "#define wipe_more wipe\n")
    assert "wipe.h has changed" in raise_in(folder, "rules.opat", "in.c").stderr
    (folder / "rules.pat").write_text(RULE.replace("wipe(", "wipe_more("))
    done = raise_in(folder, "rules.opat", "in.c")
    assert "rules.pat has changed" in done.stderr and "wipe_more(v, " in done.stdout

    (folder / "cut.opat").write_bytes((folder / "rules.opat").read_bytes()[:-100])
    zipfile.ZipFile(folder / "other.opat", "w").close()
    with (
        zipfile.ZipFile(folder / "rules.opat") as whole,
        zipfile.ZipFile(folder / "edited.opat", "w") as edited,
    ):
        for name in whole.namelist():
            edited.writestr(name, whole.read(name).replace(b'"path": "rules.pat"', b'"path": 7'))
    for name in "cut.opat", "other.opat", "edited.opat":
        assert f"{name} is damaged" in refusal(folder, name, "in.c")
