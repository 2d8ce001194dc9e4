"""Each spec in golden/ compiles to the files beside it. `--refresh-golden` rewrites them."""

import re

import pytest

from rew.compiler import compile_program, planned
from rew.frontend import check_text
from rew.paths.core.inline import inline
from rew.paths.core.print import printed as printed_core
from rew.paths.plan.print import printed
from support.command import ROOT


def core(program):
    return printed_core(inline(program.definitions))


def plans(program):
    return printed(planned(program).plans)


def functions(program):
    source = compile_program(program, name="m").source
    return re.search(r"^REW_QUIET_BEGIN\n(.*?)^REW_QUIET_END$", source, re.DOTALL | re.MULTILINE)[1]


FORMS = {".core": core, ".plan": plans, ".c": functions}


@pytest.mark.parametrize("suffix", FORMS)
@pytest.mark.parametrize("spec", sorted(ROOT.glob("tests/golden/*.rew")), ids=lambda spec: spec.stem)
def test_golden(spec, suffix, request):
    text, golden = FORMS[suffix](check_text(spec.read_text(), spec.name).program), spec.with_suffix(suffix)
    if request.config.getoption("--refresh-golden"):
        golden.write_text(text, encoding="utf-8")
    assert text == golden.read_text(encoding="utf-8")
