"""The page of the ordered maps does what it shows, and lists their functions."""

import doctest
import re

import pytest

from support.command import ROOT
from support.programs import STRICT, build, module_files, output_of

PAGE = ROOT / "docs" / "ordered-map.md"


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)[1]


def test_the_c_example():
    main = f'#include "prices.h"\nint main(void) {{\n{block("c")}}}\n'
    program = build(module_files(block("rew"), "prices") | {"main.c": main}, flags=(*STRICT, "-O0"))
    assert output_of(program) == re.search(r"// prints: (.*\n)", main)[1]


def test_the_python_example(tmp_path, monkeypatch):
    (tmp_path / "prices.rew").write_text(block("rew"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CFLAGS", "-O0")
    examples = doctest.DocTestParser().get_doctest(block("pycon"), {}, PAGE.name, str(PAGE), 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("module", ["btree", "ordered_map"])
def test_every_public_function_is_listed_with_its_parameters(module):
    source = (ROOT / "rew" / "library" / f"{module}.rew").read_text()
    definitions = re.findall(r"^(?:@\w+ )*([a-z]\w*)(?:<.>)? \((.*)\) : ", source, re.M)
    calls = [f"`{name}({', '.join(re.findall(r'([a-z]+) :', inside))})`" for name, inside in definitions]
    assert len(calls) > 10
    assert [call for call in calls if call not in PAGE.read_text(encoding="utf-8")] == []
