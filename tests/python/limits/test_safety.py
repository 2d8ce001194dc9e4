"""Threads, callbacks, forks and signals: nothing that a user does may crash or hang the process."""

import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rew


def test_threads_take_turns_on_one_tree(linked):
    t = linked.tree.new()
    keys = np.random.default_rng(0).permutation(4000).reshape(4, -1)

    def work(own):
        for key in own.tolist():
            linked.insert(t, key)
            assert linked.contains(t, key)
        assert rew.Tree(t.value()).size >= len(own)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, keys))
    assert linked.total(t) == keys.sum()


def test_threads_that_want_the_same_trees_in_opposite_order_do_not_deadlock(shapes, grown):
    trees = [grown(1), grown(2)]

    def work(order):
        for _ in range(500):
            shapes.divide.each(order, -1)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, [trees, trees[::-1]]))
    assert trees == [grown(1), grown(2)]


def test_an_exception_in_a_callback_ends_the_call(shapes, grown):
    t, seen = grown(2, 1, 3), []

    def refuse(key):
        seen.append(key)
        return 10 // (2 - key)

    with pytest.raises(ZeroDivisionError):
        shapes.apply(t, refuse)
    assert seen == [1, 2] and rew.Tree(t.value()) == t
    assert t.partial or t == grown(2, 1, 3)
    with pytest.raises(ZeroDivisionError):
        shapes.sum_by.each([grown(2) for _ in range(100)], refuse)
    assert seen == [1, 2, 2]
    with pytest.raises(TypeError, match="returned 'x'"):
        shapes.sum_by(grown(1), lambda key: "x")


def test_a_callback_may_read_a_tree_that_is_read_and_use_any_other(shapes, grown):
    t, other = grown(2, 1), grown()
    assert shapes.sum_by(t, lambda key: shapes.insert(other, key) or shapes.total(t)) == 6
    assert shapes.total(other) == 3


def test_a_callback_cannot_touch_a_tree_in_use(shapes, grown):
    t = grown(2, 1)
    for call, touch in [(shapes.sum_by, shapes.rotate), (shapes.apply, shapes.total), (shapes.apply, str)]:
        with pytest.raises(rew.BadInput, match="in use"):
            call(t, lambda key, touch=touch: touch(t))
    shapes.insert(t, 7)
    assert shapes.contains(t, 7)


def test_callbacks_that_recurse_without_end_hit_the_recursion_limit(shapes, grown):
    t = grown(1)

    def again(key):
        return shapes.sum_by(t, again)

    with pytest.raises((RecursionError, rew.TooDeep)):
        again(0)


def interrupt_soon():
    """The signal comes from a Python thread, which can run only if the GIL is released."""
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()


def test_ctrl_c_stops_a_long_call(shapes):
    t = shapes.tree.parse("Node(Empty, 1, Empty)", step_limit=2**62)
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        shapes.spin(t)
    assert abs(shapes.total(t)) == 1


def test_ctrl_c_stops_a_recursion():
    numbers = rew.compile("fib (n : int) : int = if n < 2 then n else fib(n - 1) + fib(n - 2)")
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        numbers.fib(90)
    assert numbers.fib(20) == 6765


def test_ctrl_c_stops_a_long_batch(shapes):
    big = shapes.full(20)
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        shapes.total.each([big] * 300_000)
    trees = [shapes.tree.parse("Node(Empty, 1, Empty)", step_limit=2**62) for _ in range(200)]
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        shapes.spin.each([shapes.tree.new(), *trees])


def test_a_signal_whose_handler_returns_does_not_stop_the_call(shapes):
    t, handled = shapes.tree.parse("Node(Empty, 1, Empty)", step_limit=2**62), []

    def handler(*_):
        handled.append(True)
        if len(handled) == 2:
            raise TimeoutError
        interrupt_soon()

    previous = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(TimeoutError):
            interrupt_soon()
            shapes.spin(t)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_fork_after_threads_have_run(script):
    printed = script(
        """
        import os, threading
        trees = [shapes.full(12) for _ in range(200)]
        expected = shapes.total.each(trees).sum()
        inside, done = threading.Barrier(3), threading.Event()

        def wait(key):
            inside.wait()
            return done.wait()

        written, read = shapes.full(1), shapes.full(1)
        threading.Thread(target=shapes.apply, args=(written, wait)).start()
        threading.Thread(target=shapes.sum_by, args=(read, wait)).start()
        inside.wait()
        if not os.fork():
            shapes.insert(read, 5)
            print(shapes.total.each(trees).sum() == expected, shapes.total(read), repr(written), flush=True)
            del written
            os._exit(0)
        done.set()
        print(os.wait()[1], shapes.total.each(trees).sum() == expected)
        """,
        env={**os.environ, "OMP_NUM_THREADS": "2"},
    )
    child, parent = printed.splitlines()
    assert child.startswith("True 6") and "when the process forked" in child and parent == "0 True"


def test_trees_values_and_functions_pickle(shapes, grown):
    t = grown(2, 1).copy(limit=999, step_limit=5)
    t.partial = True
    again, value, total, unset = pickle.loads(pickle.dumps((t, t.value(), shapes.total, shapes.hand.new())))
    assert again == t and (again.limit, again.step_limit, again.partial) == (999, 5, True)
    assert value == t.value() and type(value) is shapes.Node
    assert total(again) == 3 and unset == shapes.hand.new()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(script, method):
    printed = script(
        f"""
        import multiprocessing
        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                trees = pool.map(shapes.full, range(4))
                print(pool.map(shapes.total, trees), shapes.total.each(trees))
        """
    )
    assert printed == "[0, 1, 4, 11] [ 0  1  4 11]\n"


def test_a_pickle_needs_neither_the_files_nor_the_cache(script, tmp_path):
    (tmp_path / "base.rew").write_text("type list = Nil | Cons(int, list)")
    (tmp_path / "main.rew").write_text(
        "use base\nhead (l : list) : int = match l { | Cons(x, _) -> x | _ -> 0 }"
    )
    code = f"""
        import os, pickle, subprocess, sys
        os.chdir({str(tmp_path)!r})
        main = rew.load("main.rew")
        data = pickle.dumps((main.head, main.list.parse("Cons(7, Nil)")))
        os.remove("base.rew"), os.remove("main.rew")
        worker = "import pickle, sys; f, t = pickle.load(sys.stdin.buffer); print(f(t))"
        elsewhere = {{**os.environ, "REW_CACHE_DIR": "cache", "CFLAGS": "-O0"}}
        subprocess.run([sys.executable, "-c", worker], input=data, env=elsewhere, check=True)
        """
    assert script(code) == "7\n"


def test_modules_and_the_core_may_be_built_with_different_flags(script):
    code = """
        import os
        os.environ["CFLAGS"] = "-O0 -DREW_TINY"
        maps = rew.compile("use ordered_map")
        for size in range(70):
            t = maps.from_sorted(range(size), range(size)).copy()
            maps.rebuild(t)
        print(maps.size(t))
        """
    assert script(code) == "69\n"


def test_joblib_workers_get_specs_and_the_definitions_of_a_script(script):
    pytest.importorskip("joblib")
    printed = script(
        """
        from joblib import Parallel, delayed

        class Items(rew.Adt): ...
        class Nil(Items): ...
        class Cons(Items):
            head: int
            rest: Items

        @rew.rewrite
        def push(items: Items, x: int) -> Items:
            return Cons(x, items)

        def work(items, x):
            push(items, shapes.total(rew.Tree(shapes.Node(shapes.Empty(), x, shapes.Empty()))))
            return items, shapes.full(1).value()

        push(rew.Tree(Nil()), 0)  # Or each worker would compile it.
        for items, value in Parallel(2)(delayed(work)(rew.Tree(Nil()), x) for x in (1, 2)):
            push(items, 0)
            print(items.value() == Cons(0, items[1].value()), items, value == shapes.full(1).value())
        """
    )
    assert printed == "True Cons(0, Cons(1, Nil)) True\nTrue Cons(0, Cons(2, Nil)) True\n"
