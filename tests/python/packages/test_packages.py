"""`rewc build --python`. What imports a package has no C compiler, no cache and no home."""

import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from rew.cli import main
from support.checkers import marked_wrong, mypy, pyright
from support.command import environment, rewc

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
TINY = "type tree = Empty | Node(tree, int, tree)\nanswer : int = 42\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the packages `shop` and `lists`, far from where they were built."""
    work, folder = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("moved") / "odd ' folder"
    shutil.copytree(HERE, work, dirs_exist_ok=True)
    (work / "triple.c").write_text(
        '#include "three.h"\nlong long triple(long long x) { return THREE * x; }\n'
    )
    (work / "three.h").write_text("#define THREE 3\n")
    flags = ["--python", "-o", "out", "--layout", "linked"]
    done = rewc(
        "shop.rew", *flags, "-I", "modules", "--link", "triple.c", "--depfile", "out/shop.d", cwd=work
    )
    assert done.returncode == 0 and "nothing defines `notify`;" in done.stderr
    done = rewc("lists.py", *flags, cwd=work)
    assert (done.returncode, done.stderr) == (0, "")
    shutil.copy(HERE / "uses.py", work / "out")
    shutil.move(work / "out", folder)
    shutil.rmtree(work)
    return folder


def python(folder, code, *, has_compiler=False):
    """The lines that it prints."""
    bare = {
        "PATH": "",
        "HOME": os.devnull,
        "REW_CACHE_DIR": str(folder / "cache"),
        "OMP_WAIT_POLICY": "passive",
    }
    (script := folder.parent / "script.py").write_text(textwrap.dedent(code))
    variables = (environment() if has_compiler else bare) | {"PYTHONPATH": str(folder)}
    command = [sys.executable, "-B", script]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_package_works_without_a_compiler_and_writes_nothing(built):
    code = """
        import pydoc, shop, sys, rew

        t = shop.leaf(1)
        print(isinstance(shop, rew.Module), t.layout, shop.side(8), shop.tripled_(2))
        print('Adds a key. \"\"\" + 1 / 0' in pydoc.render_doc(shop), "rew.compiler" in sys.modules)
        for call in (lambda: shop.told(1), lambda: shop.pop(shop.tree.new())):
            try:
                call()
            except rew.BadInput as fault:
                print(fault.message, fault.file)
    """
    assert python(built, code) == [
        "True linked 2.0 6",
        "True False",
        "there is no code for the extern `notify`; use `rew.load(shop, externs=...)`, "
        "or build the package with --link None",
        "no least key shop.rew",
    ]
    assert not (built / "cache").exists()


def test_all_that_the_stubs_allow_runs(built):
    code = """
        import os, pickle, uses, lists, rew

        os.environ["REW_CACHE_DIR"] = os.devnull  # A second set of externs needs a copy of the library.
        uses.right()
        cell = pickle.loads(pickle.dumps(rew.Tree(lists.Cell(1, None)).value()))
        print(cell, type(cell) is lists.Cell)
    """
    assert python(built, code) == ["Cell(1, None) True"]


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_exactly_the_wrong_uses_are_errors(built, checker):
    output, errors = checker(built)
    assert errors == marked_wrong(built / "uses.py"), output


def test_the_depfile_lists_the_modules_and_what_is_linked(built):
    targets, _, read = (built / "shop.d").read_text().partition(":")
    assert targets.split()[0] == "out/shop/__init__.py" and "out/shop/spec.pickle" in targets.split()
    assert {"shop.rew", "modules/stock.rew", "triple.c", "three.h"} <= set(read.split())


def test_copies_inside_a_package_and_a_zip_file_exchange_trees_with_a_loaded_spec(built, tmp_path):
    shutil.copytree(built / "shop", tmp_path / "site/outer/renamed")
    shutil.make_archive(tmp_path / "zipped", "zip", built, "shop")
    code = f"""
        import pickle, sys, rew
        sys.path.append({str(tmp_path / "zipped.zip")!r})
        import shop
        from outer import renamed

        loaded = rew.compile("type tree = Empty | Node(left: tree, key: int, right: tree)", layout="linked")
        t = loaded.tree.parse("Node(Empty, 1, Empty)")
        shop.insert(t, 2)
        renamed.insert(t, 3)
        print(t == renamed.tree.new(t), shop.total(t), renamed.tripled_(shop.tripled_(1)))
        things = renamed, renamed.insert, renamed.cellar, renamed.cellar.Full, renamed.tree, renamed.sum
        print(pickle.loads(pickle.dumps(things)) == things)
    """
    assert python(tmp_path / "site", code, has_compiler=True) == ["True 6 9", "True"]


def of_an_earlier_release(built, folder):
    """What a later release reads of the same two packages. Never renew it."""
    shutil.copytree(HERE.parent / "released/packages", folder)
    prefix = pickle.loads((folder / "shop/spec.pickle").read_bytes()).prefix
    shutil.copy(next(built.glob("shop/*-externs.so")), folder / f"shop/{prefix}externs.so")
    return folder


def test_a_package_of_another_release_compiles_itself_and_reads_its_pickles(built, tmp_path):
    folder, stored = of_an_earlier_release(built, tmp_path / "site"), str(tmp_path / "stored")
    python(built, f"import pickle, shop; pickle.dump((shop.total, shop.leaf(4)), open({stored!r}, 'wb'))")
    code = f"""
        import pickle
        total, tree = pickle.load(open({stored!r}, "rb"))
        import lists, shop
        print(total(tree), tree.layout, shop.tripled_(2), shop.cellar.check(11), lists.or_zero(None))
    """
    assert python(folder, code, has_compiler=True) == ["4 linked 6 Short(1) 0"]


def test_flags_that_shape_only_c_are_refused(capsys):
    assert main(["tiny.rew", "--python", "--line-directives"]) == 2
    assert "--python writes no C" in capsys.readouterr().err


def test_a_package_that_cannot_be_used_says_why(built, tmp_path):
    folder = of_an_earlier_release(built, tmp_path / "site")
    for name, spoilt in (("foreign", "*-module.so"), ("damaged", "spec.pickle")):
        next(shutil.copytree(built / "lists", folder / name).glob(spoilt)).write_text("spoilt")
    code = """
        for name in ("shop", "foreign", "damaged"):
            try:
                __import__(name)
            except ImportError as error:
                why, rest = str(error).split("; build it again with `rewc build --python`")
                print(why, "compiler" in rest)
    """
    assert python(folder, code) == [
        "the package `shop` was built by another release of REW True",
        "the package `foreign` cannot be loaded on this machine True",
        "the package `damaged` lacks a file, is damaged, or is of a later release of REW False",
    ]


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("own", ["tiny/__init__.py", "tiny/data/notes.txt", "tiny/spec.pickle", "tiny"])
def test_a_users_own_folder_is_left_alone(tmp_path, own, capsys):
    (tmp_path / "tiny.rew").write_text(TINY)
    (tmp_path / own).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / own).write_text("mine")
    before = files_in(tmp_path)
    assert main([str(tmp_path / "tiny.rew"), "--python", "-o", str(tmp_path)]) == 1
    assert "folder" in capsys.readouterr().err and files_in(tmp_path) == before


def test_a_build_replaces_only_its_own_files_and_only_if_it_succeeds(built, tmp_path):
    """`lists` stands for an earlier build. The commands of the C compiler are written down."""
    package = shutil.copytree(built / "lists", tmp_path / "site/my_spec")
    (package / "notes.txt").write_text("mine")
    (tmp_path / "my-spec.rew").write_text(TINY)
    (tmp_path / "cc").write_text(f'echo "$@" >> {tmp_path}/commands; exec cc "$@"')
    before = files_in(tmp_path / "site")
    failed = rewc("my-spec.rew", "--python", "-o", "site", cwd=tmp_path, CC="false")
    assert failed.returncode == 1 and files_in(tmp_path / "site") == before

    variables = {"CC": f"sh {tmp_path}/cc", "REW_CACHE_DIR": tmp_path / "cache"}
    done = rewc("my-spec.rew", "--python", "-o", "site", cwd=tmp_path, **variables)
    assert done.returncode == 0 and "is called `my_spec`" in done.stderr
    commands = (tmp_path / "commands").read_text()
    assert "runtime.c" in commands and "extension.c" in commands and "=native" not in commands
    after = files_in(tmp_path / "site")
    assert len(after) == len(before) and after["my_spec/notes.txt"] == b"mine"
    assert python(tmp_path / "site", "import my_spec; print(my_spec.answer())") == ["42"]


def test_dasks_workers_need_no_compiler(built):
    pytest.importorskip("distributed")
    code = """
        import pickle, shutil, shop

        if __name__ == "__main__":
            import dask.array, dask.bag
            from distributed import Client, LocalCluster

            scheduler = dict(dashboard=False, dashboard_address="127.0.0.1:0")
            cluster = LocalCluster(n_workers=1, host="127.0.0.1", scheduler_kwargs=scheduler)
            with cluster, Client(cluster) as client:
                print(client.submit(shutil.which, "cc").result())
                trees = client.gather(client.map(shop.leaf, range(3)))
                print(client.gather(client.map(shop.total, trees)), len(pickle.dumps(trees[0])) < 400)
                print(dask.bag.from_sequence(trees).map(shop.total).compute())
                print(dask.array.arange(4, chunks=2).map_blocks(shop.tripled_.many).compute())
    """
    assert python(built, code) == ["None", "[0, 1, 2] True", "[0, 1, 2]", "[0 3 6 9]"]
    assert not (built / "cache").exists()
