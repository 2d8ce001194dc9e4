"""What the header calls named modules and instances of generic types."""

import pytest

from rew.lang.types import LAYOUT_NAMES
from support.modules import PROGRAMS
from support.programs import STRICT, build, module_files, output_of


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
@pytest.mark.slow
def test_names(layout):
    files = {name: (PROGRAMS / name).read_text() for name in ("check.h", "named.c")}
    files |= module_files((PROGRAMS / "named.rew").read_text(), layout=layout)
    assert output_of(build(files, flags=(*STRICT, "-O0"))) == "done\n"
