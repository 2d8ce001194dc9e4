"""The C in the manual and in examples/static_buffer does what is said of it."""

import re
import sys
from pathlib import Path

import pytest

from support.modules import PROGRAMS, probe
from support.programs import STRICT, build, module_files, output_of

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def test_the_examples_of_the_c_page_print_what_they_say():
    (spec,), examples = blocks("c.md", "rew"), blocks("c.md", "c")
    body = "".join(f"{{\n{example}}}\n" for example in examples)
    files = module_files(spec, "shapes") | {"main.c": f'#include "shapes.h"\nint main(void) {{\n{body}}}\n'}
    printed = output_of(build(files, flags=(*STRICT, "-O0"))).splitlines()
    assert printed == [example.split("// prints: ")[1].strip() for example in examples]


def test_the_example_of_the_file_format_is_what_is_saved(tmp_path):
    description, nodes, *_ = blocks("file-format.md", "text")
    probe("hand", "save", tmp_path / "hand", texts=["Card(Number(-2), (7, Fold), 0xff)"])
    assert (tmp_path / "hand").read_bytes()[24:-4] == description.encode() + b"\0" + bytes.fromhex(nodes)


@pytest.mark.skipif(sys.platform != "linux", reason="replaces malloc as ELF allows")
def test_the_static_buffer_example_never_allocates():
    folder = ROOT / "examples" / "static_buffer"
    files = module_files((folder / "timers.rew").read_text(), "timers")
    files |= {path.name: path.read_text() for path in (folder / "main.c", PROGRAMS / "no_allocation.c")}
    first, *ticks = output_of(build(files, flags=(*STRICT, "-O0"))).splitlines()
    assert first == "30 timers fit, then no-memory: the tree needs 31 nodes, and it has room for 30"
    timers = sorted(((job * 37 + 11) % 100, job) for job in range(30))
    assert ticks == [
        f"job {timers[n % 30][1]} runs at {timers[n % 30][0] + n // 30 * 100}" for n in (0, 1, 2, 99999)
    ]
