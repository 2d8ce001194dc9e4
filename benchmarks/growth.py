"""The time that `rewc build` takes on specs of awkward shapes, beside its time on one small rewrite."""

from __future__ import annotations

from functools import partial

import harness
from shapes import SHAPES


def main() -> None:
    print(harness.machine(), flush=True)
    harness.BUILD.mkdir(exist_ok=True)
    specs = {"pull_up": harness.HERE.parent / "examples/pull_up.rew"}
    for shape, size in SHAPES.items():
        specs[f"{shape.__name__} {size}"] = spec = harness.BUILD / f"{shape.__name__}.rew"
        spec.write_text(shape(size))
    times = harness.compare({name: partial(harness.generate, spec) for name, spec in specs.items()}, rounds=3)
    rows = [
        (
            name,
            harness.duration(times[name]),
            f"{times[name] / times['pull_up']:.1f}",
            format((harness.BUILD / f"{spec.stem}.c").read_text().count("\n"), ","),
        )
        for name, spec in specs.items()
    ]
    harness.table("From spec to C", ["Shape and size", "Time", "Over pull_up", "Lines of C"], rows)


if __name__ == "__main__":
    main()
