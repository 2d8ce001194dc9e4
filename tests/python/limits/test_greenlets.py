"""A callback or a signal handler may switch greenlets, so that calls end in any order."""

import ctypes
import ctypes.util
import os
import subprocess
import sys
import textwrap

import pytest

pytest.importorskip("greenlet")

# A failure here is a crash, so each test has a process of its own.
PRELUDE = '''
import ctypes, signal
import numpy as np, pytest, rew
from greenlet import getcurrent, greenlet

m = rew.compile("""
type list = Nil | Cons(int, list)
upto (n : int) : list = if n == 0 then Nil else Cons(n, upto(n - 1))
sum_by (xs : list, f : int -> int) : int = match xs { | Nil -> 0 | Cons(x, r) -> f(x) + sum_by(r, f) }
clear (xs : list) : list = rewrite xs { | _ -> Nil }
down (n : int, f : int -> int) : int = if n == 0 then f(0) else (down(n - 1, f) * 3 + n) % 1000003
deep (n : int) : int = if n == 0 then 0 else (deep(n - 1) * 3 + n) % 1000003
""")
main = getcurrent()
UNARY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)

def wait(x):
    main.switch()
    return x

def started(function, *arguments):
    job = greenlet(function)
    job.switch(*arguments)
    return job

def finish(jobs):
    """Resumes them in turn, with other calls between."""
    results = {}
    while len(results) < len(jobs):
        for job in jobs:
            if not job.dead:
                result = job.switch()
                m.deep(1000)
                if job.dead:
                    results[job] = result
    return [results[job] for job in jobs]
'''

WAITS = {
    "python": "f = wait",
    "ctypes": "f = UNARY(wait)",
    "cffi": "import cffi; f = cffi.FFI().callback('int64_t(int64_t)', wait)",
    "any C function": "kept = UNARY(wait); f = UNARY(ctypes.cast(kept, ctypes.c_void_p).value)",
}


def run(*parts: str) -> None:
    script = "\n".join([PRELUDE, *map(textwrap.dedent, parts)])
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture(params=WAITS)
def waiting(request):
    if request.param == "cffi":
        pytest.importorskip("cffi")
    return WAITS[request.param]


def test_calls_end_in_any_order(waiting):
    run(
        waiting,
        """
        sizes = [3, 7, 1, 5] * 50
        jobs = [started(m.sum_by, m.upto(n), f) for n in sizes]
        assert finish(jobs) == [n * (n + 1) // 2 for n in sizes]
        assert finish([started(m.down, n, f) for n in (5, 500, 50)]) == [m.deep(n) for n in (5, 500, 50)]
        """,
    )


def test_a_waiting_call_holds_its_trees_and_no_others(waiting):
    run(
        waiting,
        """
        first, second = m.upto(1), m.upto(2)
        a, b = started(m.sum_by, first, f), started(m.sum_by, second, f)
        assert finish([a]) == [1]
        m.clear(first)
        with pytest.raises(rew.BadInput, match="in use"):
            m.clear(second)
        assert finish([b]) == [3]
        m.clear(second)
        """,
    )


def test_a_greenlet_that_is_dropped_lets_go_of_its_tree():
    run("""
        xs = m.upto(3)
        started(m.sum_by, xs, wait)
        m.clear(xs)
    """)


def test_callbacks_stay_on_their_thread_and_later_calls_get_theirs_back():
    if not (openmp := ctypes.util.find_library("gomp")):
        pytest.skip("needs GCC's OpenMP")
    run(f"""
        threads = ctypes.CDLL({openmp!r}).omp_get_max_threads
        a, b = started(m.down, 1, wait), started(m.down.many, np.full(200, 10_000), wait)
        assert finish([a]) == [1]
        assert list(finish([b])[0]) == [m.deep(10_000)] * 200
        assert threads() == 2
    """)


def test_a_signal_handler_may_switch_while_openmps_threads_work():
    run("""
        def switch(*_):
            if getcurrent() is not main:
                main.switch()

        def job(n):
            return set(m.deep.many(np.full(4000, n)))

        sizes = (10_000, 20_000, 15_000)
        wanted = [{m.deep(n)} for n in sizes]
        job(1)
        signal.signal(signal.SIGALRM, switch)
        jobs = [started(lambda n: job(wait(n)), n) for n in sizes]
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        results = finish(jobs)
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert results == wanted
    """)
