"""examples/order_book builds as its comment says, and trades as a plain model does."""

import os
import random
import re
import shutil
import subprocess
import sysconfig

import pytest

from support.command import ROOT, environment
from support.programs import output_of

EXAMPLE = ROOT / "examples" / "order_book"


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    if not shutil.which("c++"):
        pytest.skip("needs C++")
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("book") / "example")
    commands = re.findall(r"^//   (.*)", (EXAMPLE / "main.cpp").read_text(), re.M)
    script = " && ".join(commands).replace("-O2", "-O0 -Wall -Wextra -Werror")
    env = environment(PATH=os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))
    done = subprocess.run(script, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == modelled((EXAMPLE / "orders.txt").read_text()) != ""
    return folder / "build" / "book"


def modelled(text):
    waiting, said = [], []
    for verb, id_, *numbers in map(str.split, text.splitlines()):
        if verb == "cancel":
            said.append(f"{id_} cancels {sum(order[3] for order in waiting if order[0] == id_)}")
            waiting = [order for order in waiting if order[0] != id_]
            continue
        (qty, limit), sign, traded, worth = map(int, numbers), 1 if verb == "buy" else -1, 0, 0
        for order in sorted(waiting, key=lambda order: sign * order[2]):
            if order[1] != verb and sign * order[2] <= sign * limit:
                part = min(order[3], qty - traded)
                order[3], traded, worth = order[3] - part, traded + part, worth + part * order[2]
        said += [f"{id_} trades {traded} for {worth}"] * bool(traded)
        waiting = [order for order in [*waiting, [id_, verb, limit, qty - traded]] if order[3]]
    for verb, side in ("buy", "bid"), ("sell", "ask"):
        for price in sorted({order[2] for order in waiting if order[1] == verb}):
            said.append(f"{side} {sum(o[3] for o in waiting if o[1:3] == [verb, price])} at {price}")
    return "".join(f"{line}\n" for line in said)


@pytest.mark.parametrize("spread", [1, 4, 60])
@pytest.mark.slow
def test_it_agrees_with_the_model(book, spread):
    rng, lines = random.Random(spread), []
    for id_ in range(1, 1500):
        verb = rng.choice(["buy", "sell"])
        away = rng.randint(-spread // 2, spread) * (-1 if verb == "buy" else 1)
        lines.append(f"{verb} {id_} {rng.choice([1, 5, 20, 300])} {away}")
        lines += [f"cancel {rng.randint(max(id_ - 50, 1), id_)}"] * (rng.random() < 0.4)
    assert output_of(book, stdin="\r\n".join(lines)) == modelled("\n".join(lines))


@pytest.mark.parametrize("line", ["buy 1 5 7", "buy 2 0 7", "sell 2 5 1.5", "cancel 9", "hold 2 5 7"])
def test_a_wrong_line_is_named(book, line):
    done = subprocess.run([book], input=f"buy 1 5 7\n\n{line}\n", capture_output=True, text=True)
    assert (done.returncode, done.stderr[:7]) == (2, "line 3:")
