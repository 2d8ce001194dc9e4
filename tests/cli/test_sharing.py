"""`rewc run` on counted terms that are far too large to unfold."""

import signal
import subprocess

import pytest

from support.command import REWC, environment, rewc

SPEC = """
@layout(counted) type tree = Empty | Node(tree, int, tree)

big (n : int) : tree = if n == 0 then Empty else let t = big(n - 1) in Node(t, n, t)
spine (t : tree) : int = match t { | Empty -> 0 | Node(l, x, _) -> x + spine(l) }
twice (t : tree, k : int) : tree = rewrite t { | _ -> Node(t, k, t) }
comb (n : int) : tree = if n == 0 then Empty else Node(Empty, n, comb(n - 1))

type suit = Spade | Heart
type rank = Ace | Number(i8) | Pair(suit, (bool, f32))
@layout(counted) type hand = Fold(float) | Card(rank, (u64, hand), tree, ptr)
same (h : hand) : hand = h
"""
ENGINES = pytest.mark.parametrize("engine", [[], ["--interpret"]], ids=["compiled", "interpreted"])


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    (spec := tmp_path_factory.mktemp("sharing") / "big.rew").write_text(SPEC)
    return spec


@pytest.fixture
def printing(spec, engine):
    """A run that has begun to print 2^100 nodes."""
    words = [*REWC, "run", spec, *engine, "big", "100"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()
    ) as process:
        try:
            assert process.stdout.read(1 << 17).startswith(b"Node(" * 100 + b"Empty, 1, Empty), 2, Node(")
            yield process
        finally:
            process.kill()


@ENGINES
def test_printing_ends_when_the_pipe_is_closed(printing):
    printing.stdout.close()
    assert (printing.wait(60), printing.stderr.read()) == (141, b"")


@ENGINES
def test_printing_ends_at_ctrl_c(printing):
    printing.send_signal(signal.SIGINT)
    assert (printing.wait(60), printing.stderr.read()) == (130, b"")


@ENGINES
def test_a_saved_term_keeps_its_sharing(spec, engine, tmp_path):
    first, second = tmp_path / "first.tree", tmp_path / "second.tree"
    assert rewc("run", spec, "big", 100, "--save", first).returncode == 0
    assert rewc("run", spec, *engine, "twice", f"@{first}", -50, "--save", second).returncode == 0
    assert second.stat().st_size < 10_000
    assert rewc("run", spec, "spine", f"@{second}").stdout == "5000\n"
    assert rewc("run", spec, *engine, "spine", "-", stdin=second.read_bytes()).stdout == "5000\n"


def test_the_evaluator_reads_and_writes_the_files_that_compiled_code_does(spec, tmp_path):
    last = "Card(Number(-2), (0, Fold(-inf)), Node(Empty, -1, Empty), 0x0)"
    hand = f"Card(Pair(Heart, (true, 0.1)), (18446744073709551615, {last}), Empty, 0xff)"
    compiled, interpreted = tmp_path / "compiled.tree", tmp_path / "interpreted.tree"
    for call in (["big", 200], ["same", hand]):
        rewc("run", spec, *call, "--save", compiled)
        rewc("run", spec, "--interpret", *call, "--save", interpreted)
        assert compiled.read_bytes() == interpreted.read_bytes()
    assert rewc("run", spec, "--interpret", "same", f"@{compiled}").stdout == f"{hand}\n"
    rewc("run", spec, "big", 200, "--save", compiled)
    assert rewc("run", spec, "--interpret", "spine", f"@{compiled}").stdout == "20100\n"


def test_each_streamed_term_meets_the_tree_as_it_was_given(spec):
    done = rewc("run", spec, "twice", "Empty", "-", stdin="1 2")
    assert done.stdout == "Node(Empty, 1, Empty)\nNode(Empty, 2, Empty)\n"


def test_only_the_memory_limit_bounds_a_counted_tree(spec):
    assert rewc("run", spec, "comb", 3, "--slot-limit", 1).stdout.count("Node") == 3
    done = rewc("run", spec, "comb", 10**7, "--memory-limit", 1 << 20)
    assert done.returncode == 1 and "no-memory" in done.stderr and "1048576 bytes" in done.stderr


def test_the_evaluator_saves_and_loads_beside_nodes_networks_and_instances(tmp_path):
    (spec := tmp_path / "mixed.rew").write_text("""
    type tree = Empty | Node(tree, int, tree)
    size (t : tree) : int = match t { | Empty -> 0 | Node(l, _, r) -> size(l) + 1 + size(r) }
    apply<a> (x : a, f : a -> int) : int = f(x)
    grow (t : tree) : tree = Node(t, apply(t, size), Empty)
    node growing (x : int) returns (n : int) { t = Empty fby grow(t); n = size(t) + x; }
    network sizes (n : int) returns (out : int) { for i in 0 .. n { task out = size(grow(Empty)) + i; } }
    """)
    saved = tmp_path / "saved.tree"
    assert rewc("run", spec, "--interpret", "grow", "Empty", "--save", saved).stderr == ""
    assert (
        rewc("run", spec, "--interpret", "grow", f"@{saved}").stdout
        == "Node(Node(Empty, 0, Empty), 1, Empty)\n"
    )
