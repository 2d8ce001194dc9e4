"""Dask, with the definitions of a script: they reach its workers, and have tokens that say what they are."""

import os
import sys
import textwrap

import pytest

pytestmark = pytest.mark.slow

DEFINITIONS = textwrap.dedent("""
    import enum, os, pickle, sys

    STEP = int(os.environ.get("STEP", 1))

    class Colour(enum.Enum):
        Red = 1
        Blue = 2

    class Stack(rew.Adt, layout="linked"): ...
    class Bottom(Stack): ...
    class On(Stack):
        colour: Colour
        rest: Stack

    @rew.function
    def height(stack: Stack, base: int = int(os.environ.get("BASE", 0))) -> int:
        return STEP + height(stack.rest, base) if isinstance(stack, On) else base

    @rew.rewrite
    def push(stack: Stack) -> Stack:
        return On(Colour.Red, stack)

    def stack_of(count):
        tree = rew.Tree(Bottom())
        for _ in range(count):
            push(tree)
        return tree
""")


@pytest.fixture
def run(script):
    pytest.importorskip("distributed")

    def run(text, **variables):
        return script(DEFINITIONS + textwrap.dedent(text), env={**os.environ, **variables}).splitlines()

    return run


@pytest.mark.parametrize("first", ["height", "grown"])
def test_a_cluster_takes_a_scripts_definitions_at_the_first_try(run, first):
    printed = run(f"""
        def grown(tree):
            return rew.Tree(On(Colour.Blue, tree)), height(tree)

        if __name__ == "__main__":
            from distributed import Client, LocalCluster

            trees = [stack_of(count) for count in range(3)]
            scheduler = dict(dashboard=False, dashboard_address="127.0.0.1:0")
            cluster = LocalCluster(n_workers=1, host="127.0.0.1", scheduler_kwargs=scheduler)
            with cluster, Client(cluster) as client:
                client.gather(client.map({first}, trees))
                print(client.gather(client.map(height, [*trees, trees[2].value()])))
                print(client.submit(grown, trees[1]).result())
                print(client.submit(shapes.total, shapes.full(2)).result())
    """)
    assert printed == ["[0, 1, 2, 2]", "(<rew.Tree Stack: On(Blue, On(Red, Bottom))>, 1)", "4"]


def test_what_is_uploaded_goes_by_name_in_dasks_messages_and_whole_in_other_pickles(run):
    printed = run("""
        def sizes(*objects):
            from distributed.protocol import serialize_bytes

            return [len(serialize_bytes(each)) < 600 for each in objects]

        def on_a_worker(tree):
            push(grown := rew.Tree(On(Colour.Blue, tree)))
            return grown, grown.value().twice(), sizes(grown, shapes.full(1))

        if __name__ == "__main__":
            import cloudpickle, subprocess
            from distributed import Client, LocalCluster

            Stack.twice = lambda self: 2 * height(self)
            things = stack_of(1), height, shapes.full(1), shapes.total
            scheduler = dict(dashboard=False, dashboard_address="127.0.0.1:0")
            cluster = LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=scheduler)
            with cluster, Client(cluster) as client:
                print(sizes(*things))
                rew.upload(client, Stack, height, shapes)
                print(sizes(*things))
                cluster.scale(1)
                grown, *rest = client.submit(on_a_worker, things[0]).result()
                print(grown, type(grown.value()) is On, *rest)
                print(client.submit(things[3], things[2]).result(), client.submit(height, grown).result())
                stored = cloudpickle.dumps(things)
            print(sizes(*things), flush=True)
            code = "import pickle, sys; t, f, u, g = pickle.load(sys.stdin.buffer); print(f(t), g(u))"
            subprocess.run([sys.executable, "-c", code], input=stored, check=True)
    """)
    whole, named = str([False] * 4), str([True] * 4)
    assert printed == [
        whole,
        named,
        "On(Red, On(Blue, On(Red, Bottom))) True 6 [True, True]",
        "1 3",
        whole,
        "1 1",
    ]


def test_tokens_are_alike_in_all_processes_until_something_changes(run):
    code = """
        from dask.base import tokenize

        def show(*objects):
            print(*(tokenize(each, ensure_deterministic=True) for each in objects))

        show(height, push)
        parsed = rew.tree_type(Stack).parse("On(Red, On(Red, Bottom))")
        show(stack_of(2), parsed, stack_of(3).rest, pickle.loads(pickle.dumps(parsed)))
        blue = rew.Tree(On(Colour.Blue, stack_of(1)))
        show(parsed, stack_of(3), blue, parsed.copy(limit=9), shapes.full(2))
        height(parsed)
        show(height, push)
    """
    functions, equal, different, later = lines = run(code, PYTHONHASHSEED="1")
    assert run(code, PYTHONHASHSEED="2") == lines and later == functions
    assert len(set(equal.split())) == 1 and len(set(different.split())) == 5
    for change in ({"STEP": "2"}, {"BASE": "2"}):
        height, push = run(code, **change)[0].split()
        assert height != functions.split()[0] and push == functions.split()[1]


def test_a_token_follows_the_code_of_externs_and_methods(run):
    code = """
        from dask.base import tokenize

        @rew.extern
        def scaled(x: int) -> int:
            return STEP * x

        @rew.function
        def apply(x: int) -> int:
            return scaled(x)

        class Chain(rew.Adt):
            def weight(self): return WEIGHT
        class End(Chain): ...
        class Link(Chain):
            rest: Chain

        print(tokenize(apply, ensure_deterministic=True), tokenize(rew.Tree(End())), sep="\\n")
    """
    extern, method = run(code.replace("WEIGHT", "1"), PYTHONHASHSEED="1")
    assert run(code.replace("WEIGHT", "1"), PYTHONHASHSEED="2") == [extern, method]
    assert run(code.replace("WEIGHT", "1"), STEP="2")[0] != extern
    assert run(code.replace("WEIGHT", "2"))[1] != method


def test_classes_are_pickled_once_unless_they_have_code(run):
    printed = run("""
        import cloudpickle, subprocess

        class Counting(cloudpickle.Pickler):
            def reducer_override(self, reduced):
                seen.append(reduced)
                return super().reducer_override(reduced)

        def elsewhere(tree, expression):
            code = f"import pickle, sys; t = pickle.load(sys.stdin.buffer); print({expression})"
            subprocess.run([sys.executable, "-c", code], input=cloudpickle.dumps(tree), check=True)

        tree, seen = stack_of(1), []
        rest = tree  # A variable with the name of a field is no part of the class.
        Counting(open(os.devnull, "wb")).dump(tree)
        print(any(each is On for each in seen), flush=True)
        elsewhere(tree, "t.value()")
        On.step = lambda self: STEP
        for STEP in (5, 6):
            elsewhere(tree, "t.value().step()")
    """)
    assert printed == ["False", "On(<Colour.Red: 1>, Bottom())", "5", "6"]


def test_a_trees_size_counts_its_slots(shapes):
    tree = shapes.full(12)
    assert tree.nbytes < sys.getsizeof(tree) < tree.nbytes + 1000
    assert pytest.importorskip("dask.sizeof").sizeof(tree) >= tree.nbytes


def test_rew_does_not_import_dask(run):
    assert run("print(height(stack_of(2)), {'dask', 'cloudpickle'} & set(sys.modules))") == ["2 set()"]


def test_a_function_compiles_after_its_classes_came_back(run):
    assert run("""
        import cloudpickle
        tree = pickle.loads(cloudpickle.dumps(rew.Tree(Bottom())))
        push(tree)
        print(tree)
    """) == ["On(Red, Bottom)"]
