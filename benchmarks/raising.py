"""`rewc raise`: what a raised product gains, and how long raising takes. It needs libopenblas-dev."""

from __future__ import annotations

import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import BUILD, HERE, PROGRAMS, build, compare, duration, machine, run, table, verdict

FOLDER = BUILD / "raising"
BLAS = HERE.parent / "rew/idioms/rules/blas.pat"
LINES = 10_000

# Most of the file is loops: seven in each 40 lines, with three nests to raise and two that stay.
FUNCTIONS = """\
void product_@(int m, int n, int k, double beta, double *a, double *b, double *c) {
  int i, j, p;
  for (i = 0; i < m; i++) {
    for (j = 0; j < n; j++) {
      double sum = 0;
      for (p = 0; p < k; p++) {
        sum += a[i * k + p] * b[p * n + j + @];
      }
      c[i * n + j] = beta * c[i * n + j] + sum;
    }
  }
}

double step_@(int n, double rate, double *x, double *y) {
  double error = 0;
  if (n <= 0) {
    return 0;
  }
  for (int i = 0; i < n; i++) {
    y[i] -= rate * x[i + @];
  }
  for (int i = 0; i < n; i++) {
    error += y[i] * y[i];
  }
  for (int i = 1; i < n - 1; i++) {
    x[i] = (y[i - 1] + y[i] + y[i + 1]) / 3;
  }
  return error;
}

int find_@(int n, const int *keys, int key) {
  for (int i = 0; i < n; i++) {
    if (keys[i] == key + @) {
      return i;
    }
  }
  return -1;
}

/* @ */
"""


def rewc_raise(*words: object) -> str:
    """What it says that it raised."""
    command = [Path(sys.executable).with_name("rewc"), "raise", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    return sys.exit(done.stderr) if done.returncode else done.stderr


def seconds(*words: object) -> float:
    start = time.perf_counter()
    rewc_raise(*words)
    return time.perf_counter() - start


def product() -> None:
    words = "blas", PROGRAMS / "raising/raising_product.c", "-o", FOLDER / "raised.c", "--", "-I", PROGRAMS
    runs = [(name, duration(seconds(*words))) for name in ("The first, with an empty cache", "A later one")]
    table("Raising a small file with `blas`", ["Run", "Time"], runs)
    sources = {"As written": PROGRAMS / "raising/raising_product.c", "Raised": FOLDER / "raised.c"}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    programs = {name: build(s.stem, [s], ["-lopenblas"], folder=FOLDER) for name, s in sources.items()}
    before, after = figures = [run(program) for program in programs.values()]
    assert before["answer product"] == after["answer product"], "the two products differ"
    rows = [(name, duration(own["seconds"])) for name, own in zip(programs, figures, strict=True)]
    table("A 512 by 512 product of doubles, on one thread", ["Program", "Time"], rows)
    verdict("The speed-up", before["seconds"] / after["seconds"], at_least=10)


def rules(count: int) -> str:
    """The first ten of `blas`, and then loops over two vectors, each with another formula."""
    bundled = re.findall(r"^c \{.*?^\}$", BLAS.read_text(), re.DOTALL | re.MULTILINE)[:10]
    formulas = itertools.product(["sqrt", "exp", "log", "sin", "cos", "fabs"], "+-*/", "+-*/")
    head = "void map(int n, double a, const double *x, const double *y, double *z)"
    others = (
        f"c {{\n#include <math.h>\n"
        f"{head} {{ for (int i = 0; i < n; i++) z[i] = ({f}(x[i]) {p} y[i]) {q} a; }}\n"
        f"}} = {{\nvoid map{number}(int, double, const double *, const double *, double *);\n"
        f"{head} {{ map{number}(n, a, x, y, z); }}\n}}"
        for number, (f, p, q) in enumerate(formulas)
    )
    return "\n".join([*bundled, *others][:count])


def libraries() -> None:
    source, texts = (
        FOLDER / "large.c",
        {"10 rules": rules(10), "100 rules": rules(100), "`blas`": BLAS.read_text()},
    )
    copies = range(LINES // FUNCTIONS.count("\n"))
    source.write_text("".join(FUNCTIONS.replace("@", str(number)) for number in copies))
    compiling, commands, said = {}, {}, set()
    for number, (name, text) in enumerate(texts.items()):
        written, library = FOLDER / f"rules{number}.pat", FOLDER / f"rules{number}.opat"
        written.write_text(text)
        compiling[name] = seconds(written, "--serialize", library)
        commands[name] = partial(rewc_raise, library, source, "-o", FOLDER / "large_raised.c")
        said.add(commands[name]())
    [remarks] = said
    times = compare(commands, rounds=3)
    table(
        f"A file of {LINES:,} lines, in which {remarks.count('raised to')} nests are raised",
        ["Library", "Raising", "Serializing the rules"],
        [(name, duration(times[name]), duration(compiling[name])) for name in texts],
    )
    verdict("The time in seconds with `blas`", times["`blas`"], at_most=5)
    verdict("The time of 100 rules over that of 10", times["100 rules"] / times["10 rules"], at_most=2)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(machine())
    with tempfile.TemporaryDirectory() as os.environ["REW_CACHE_DIR"]:
        product()
        libraries()
