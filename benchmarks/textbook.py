"""Times textbook programs that reuse subterms against the same programs in native OCaml, on one thread.

Each is in the folder `textbook`, as NAME.rew and NAME.ml. The peer needs `apt-get install ocaml`.
"""

from __future__ import annotations

import argparse
import resource
import shutil
import statistics
from pathlib import Path
from typing import NamedTuple

from contest import contest, generate_as
from harness import BUILD, PROGRAMS, build, build_ocaml, duration, machine, table, verdict


class Sizes(NamedTuple):
    full: int
    small: int  # for a layout that copies what is used twice


SIZES = {
    "arithmetic": Sizes(4000, 20),
    "church": Sizes(17, 8),
    "derivatives": Sizes(11, 5),
    "fibonacci": Sizes(500, 20),
    "hanoi": Sizes(19, 10),
    "mergesort": Sizes(50_000, 500),
    "permutations": Sizes(9, 6),
    "queens": Sizes(12, 7),
    "sieve": Sizes(3000, 200),
    "tak": Sizes(9, 5),
    "tautology": Sizes(18, 8),
    "versions": Sizes(100_000, 500),
}
SOURCES = PROGRAMS / "textbook"
MODULES = PROGRAMS / "terms/scramble.ml", SOURCES / "peano.ml", SOURCES / "numbers.ml"
MINOR_HEAPS = {f"{words}M words": words << 20 for words in (1, 8, 32)}
STACK_BYTES = 1 << 30


def build_both(name: str, layout: str, folder: Path) -> tuple[Path, Path]:
    """Both are built as the module `program`, which the timing code calls."""
    options = "--layout", layout, "-I", str(SOURCES), "-I", str(PROGRAMS / "terms")
    module = generate_as("program", SOURCES / f"{name}.rew", *options, folder=folder)
    peer = shutil.copyfile(SOURCES / f"{name}.ml", folder / "program.ml")
    return (
        build("rew", [module, PROGRAMS / "terms/textbook_timing.c"], folder=folder),
        build_ocaml("ocaml", [*MODULES, peer, PROGRAMS / "terms/textbook_timing.ml"], folder),
    )


def measure(name: str, size: int, given: argparse.Namespace) -> list[float]:
    """The seconds of REW, of OCaml with its default heap, and of OCaml with each larger one."""
    ours, peer = build_both(name, given.layout, given.folder / given.layout / name)
    tuned = {heap: (peer, size, words) for heap, words in MINOR_HEAPS.items()}
    results = contest(name, {"rew": (ours, size), "ocaml": (peer, size), **tuned}, given.rounds)
    return [figures["run"] for figures in results.values()]


def choice(text: str) -> tuple[str, int | None]:
    name, _, size = text.partition("=")
    if name not in SIZES:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(SIZES)}")
    return name, int(size) if size else None


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    every = [(name, None) for name in SIZES]
    parser.add_argument(
        "programs", type=choice, nargs="*", default=every, metavar="NAME[=SIZE]", help=", ".join(SIZES)
    )
    parser.add_argument("--layout", choices=["counted", "linked"], default="counted")
    parser.add_argument("--small", action="store_true", help="use sizes that only check the answers")
    parser.add_argument("--rounds", type=int, default=5, help="to take the median of")
    parser.add_argument(
        "--folder", type=Path, default=BUILD / "textbook", help="keeps the C and the programs, in LAYOUT/NAME"
    )
    return parser.parse_args()


def main() -> None:
    given = arguments()
    # The programs of both languages inherit it.
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    stack = STACK_BYTES if most == resource.RLIM_INFINITY else min(STACK_BYTES, most)
    resource.setrlimit(resource.RLIMIT_STACK, (stack, most))
    print(machine())
    rows, ratios = [], []
    for name, chosen in given.programs:
        size = chosen or (SIZES[name].small if given.small else SIZES[name].full)
        rew, *others = measure(name, size, given)
        # OCaml's clock counts microseconds, and a small size may take none.
        ratios.append(rew / max(min(others), 1e-6))
        rows.append([name, f"{size:,}", *map(duration, (rew, *others)), f"{ratios[-1]:.2f}"])
    headers = ["Program", "Size", "REW", "OCaml", *MINOR_HEAPS, "REW / fastest OCaml"]
    table(f"Textbook programs on `{given.layout}`", headers, rows)
    verdict("The geometric mean of the ratios", statistics.geometric_mean(ratios), at_most=1)
    verdict("The largest ratio", max(ratios), at_most=2)


if __name__ == "__main__":
    main()
