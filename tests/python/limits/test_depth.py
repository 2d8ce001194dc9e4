"""From Python a recursion goes as deep as it does in `rewc run`, and Python itself never notices."""

import ctypes
import json
import os
import platform
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rew

pytestmark = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "aarch64", "arm64") or sys.maxsize < 2**32,
    reason="elsewhere a call has its thread's own stack",
)

SPEC = """
type list = Nil | Cons(int, list)
@layout(linked) type tree = Empty | Node(tree, int, tree)

upto (a : int, b : int) : list = if a > b then Nil else Cons(a, upto(a + 1, b))
alternate (xs : list) : int = match xs { | Nil -> 0 | Cons(x, rest) -> x - alternate(rest) }
negate (xs : list) : list = rewrite xs {
  | Nil -> Nil
  | Cons(x, rest) -> let done = negate(rest) in Cons(x - first(done), done)
}
first (xs : list) : int = match xs { | Nil -> 0 | Cons(x, _) -> x }
nest (n : int) : int =
  if n == 0 then 0 else let below = nest(n - 1) in if below < 0 then nest(below) + 2 else below + 1
at_bottom (n : int, f : int -> int) : int =
  if n == 0 then f(0) else let below = at_bottom(n - 1, f) in if below < 0 then nest(below) else below + 1
spin (n : int) : int = spin(n + 1)
spin_at_bottom (n : int) : int = if n == 0 then spin(0) else 1 - spin_at_bottom(n - 1)

spine (n : int, t : tree) : tree = if n == 0 then t else spine(n - 1, Node(t, 1, Empty))
fork (n : int) : tree = Node(spine(n, Empty), 1, spine(n, Empty))
weigh (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> weigh(l) + x - 2 * weigh(r) }
"""
N = 1_000_000
UNARY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


@pytest.fixture(scope="module")
def deep():
    return rew.compile(SPEC)


@pytest.fixture(params=["main thread", "another thread"])
def on_thread(request):
    with ThreadPoolExecutor(1) as pool:
        yield (
            (lambda work: work())
            if request.param == "main thread"
            else lambda work: pool.submit(work).result()
        )


def test_a_list_of_a_million(deep, on_thread):
    xs = deep.upto(1, N)
    assert on_thread(lambda: deep.alternate(xs)) == -N // 2
    on_thread(lambda: deep.negate(xs))
    assert deep.first(xs) == -N // 2


def test_openmps_threads_go_as_deep(deep):
    assert deep.weigh(deep.fork(N)) == 1 - N
    assert list(deep.nest.many(np.full(8, N))) == [N] * 8


def test_a_callback_far_down_may_recurse_in_python_and_call_again(deep, on_thread):
    def callback(_):
        nested = []
        for _ in range(200):
            nested = [nested]
        return len(repr(nested)) + deep.at_bottom(N, lambda _: deep.nest(N))

    assert on_thread(lambda: deep.at_bottom(N, callback)) == 402 + 3 * N


def test_an_exception_comes_up_from_far_down(deep, on_thread):
    with pytest.raises(ZeroDivisionError):
        on_thread(lambda: deep.at_bottom(N, lambda zero: 1 // zero))
    assert deep.nest(N) == N


def test_a_ctypes_callback_far_down_may_call_again(deep):
    assert deep.at_bottom(N, UNARY(lambda _: len(repr([[[]]])) + deep.nest(N))) == 6 + 2 * N


@pytest.mark.parametrize("disguised", [False, True])
def test_python_finds_its_stack_in_a_c_function(deep, disguised):
    @UNARY
    def overflow(_):
        with pytest.raises(RecursionError):
            json.loads("[" * N)
        return 7

    function = UNARY(ctypes.cast(overflow, ctypes.c_void_p).value) if disguised else overflow
    assert deep.at_bottom(10, function) == 17
    assert deep.nest(N) == N


def test_ctrl_c_far_down(deep):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        deep.spin_at_bottom(N)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_stack_is_given_back(deep):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    deep.nest(1)
    before = resident()
    with pytest.raises(rew.TooDeep):
        deep.nest(-1)
    for _ in range(10):
        thread = threading.Thread(target=deep.nest, args=(N,))
        thread.start()
        thread.join()
    assert resident() - before < 40 << 20


def test_a_callback_from_ctypes_takes_and_gives_every_scalar():
    pointer = ctypes.POINTER(ctypes.c_int8)
    prototype = ctypes.CFUNCTYPE(ctypes.c_float, pointer, ctypes.c_uint8, ctypes.c_bool, ctypes.c_double)
    module = rew.compile(
        "extern mix : (ptr, u8, bool, float) -> f32  go (p : ptr) : f32 = mix(p, 200, true, 0.5)",
        externs={"mix": prototype(lambda p, a, b, c: p[0] + a + b + c)},
    )
    cell = ctypes.c_int8(-3)
    assert module.go(ctypes.addressof(cell)) == 198.5
