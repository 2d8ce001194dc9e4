"""The sliding median and the streaming LSTM."""

import runpy
import sys

import numpy as np
import pytest

import rew
from support.command import ROOT
from support.modules import PROGRAMS
from support.programs import STRICT, build, module_files, output_of

EXAMPLES = ROOT / "examples"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="replaces malloc as ELF allows")


def without_allocation(name, main):
    files = module_files((EXAMPLES / name / f"{name}.rew").read_text(), name)
    files |= {"main.c": main, "no_allocation.c": (PROGRAMS / "no_allocation.c").read_text()}
    return build(files, flags=(*STRICT, "-O0"))


def test_the_median_in_static_memory_is_that_of_pandas():
    pandas, random = pytest.importorskip("pandas"), np.random.default_rng(0)
    gaps = [np.nan, 1.0, np.inf, -np.inf]
    xs = np.concatenate([random.normal(size=3000), np.arange(2500.0), gaps, random.integers(0, 5, 2500)])
    program = without_allocation("median", (EXAMPLES / "median/main.c").read_text())
    printed = output_of(program, stdin="\n".join(map(repr, xs.tolist())))
    np.testing.assert_array_equal(np.array(printed.split(), float), pandas.Series(xs).rolling(1000).median())


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 16])
def test_the_median_of_few_numbers_with_many_ties(width, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    pandas, xs = pytest.importorskip("pandas"), np.random.default_rng(width).integers(-3, 4, 500) / 2
    medians = rew.load(EXAMPLES / "median/median.rew").median.new().run(xs, width)
    np.testing.assert_array_equal(medians, pandas.Series(xs).rolling(width).median())


def test_the_lstm_is_that_of_numpy(capsys, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    runpy.run_path(str(EXAMPLES / "lstm/lstm.py"))["main"]()
    assert capsys.readouterr().out == "333 labels for 1000 frames, equal to NumPy's\n"


def test_the_lstm_never_allocates():
    main = """
        #include "lstm.h"
        int main(void) {
          static double x[4], weights[32 * 13], chances[8];
          lstm_label s;
          rew_status status = lstm_label_init(&s, NULL);
          while (!status && s.ticks < 30) status = lstm_label_step(&s, x, 4, weights, 32, 13, NULL, chances);
          return status || chances[7] != 0.125;
        }
    """
    output_of(without_allocation("lstm", main))
