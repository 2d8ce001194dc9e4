"""OpenMP's workers do a module's host no harm, whenever it forks, loads the module or unloads it."""

import subprocess
import sys

import pytest

from rew.native.toolchain import Toolchain
from support.modules import PROGRAMS
from support.programs import STRICT, module_files, output_of, require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

FIB = "fib (n : int) : int = if n < 2 then n else fib(n - 1) + fib(n - 2)"
# A worker that spins is sure to be in the code of its library when that goes.
THREADS = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "active"}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def folder(request, tmp_path_factory):
    """NAME.c as a user makes a shared object of it, and the host both with and without OpenMP."""
    folder, compiler = tmp_path_factory.mktemp(request.param), request.param
    require(compiler=compiler)
    for name, text in module_files(FIB).items():
        (folder / name).write_text(text)
    if Toolchain((compiler,), STRICT).build("library", [folder / "spec.c"], folder / "spec.so"):
        pytest.skip(f"{compiler} has no OpenMP")
    hosts = {"plain": [], "parallel": ["-fopenmp"], "parallel.so": ["-fopenmp", "-shared", "-fPIC"]}
    for name, flags in hosts.items():
        subprocess.run([compiler, *flags, PROGRAMS / "host.c", "-o", folder / name, "-ldl"], check=True)
    return folder


def said(folder, steps, host="parallel"):
    return output_of(folder / host, folder / "spec.so", *steps.split(), **THREADS).splitlines()


@pytest.mark.parametrize("use", ["open", "open call"])
def test_a_fork_leaves_the_hosts_threadprivate_data(folder, use):
    assert said(folder, f"visit {use} fork exit visit") == ["known 0", "known 2"]


@pytest.mark.parametrize(
    "before, after",
    [("visit", "open"), ("visit open", ""), ("open call", ""), ("open call close", "open")],
)
def test_a_child_computes_on_one_thread_whenever_the_module_was_loaded(folder, before, after):
    assert said(folder, f"{before} fork {after} call threads exit")[-1] == "threads 1"


def test_a_child_can_use_openmp_itself_after_the_module_has(folder):
    assert said(folder, "open call fork visit exit") == ["known 0"]


def test_the_parent_keeps_its_threads(folder):
    assert said(folder, "open fork exit call threads") == ["threads 2"]


def test_a_module_can_be_unloaded_after_a_parallel_call(folder):
    steps = "open call threads close loaded rest fork exit open call threads close rest"
    assert said(folder, steps, host="plain") == ["threads 2", "loaded 0", "threads 2"]


def test_python_may_first_load_a_spec_in_a_child_of_a_parent_with_workers(folder):
    script = f"""if True:
        import ctypes, os, signal, sys
        ctypes.CDLL(sys.argv[1]).visit()
        if not os.fork():
            import rew
            spec = rew.compile({FIB!r})
            signal.alarm(60)
            print(spec.fib.many([12] * 20000).sum(), flush=True)
            os._exit(0)
        print(os.wait()[1])
    """
    compiler = folder.name.rstrip("0123456789")
    variables = THREADS | {"OMP_WAIT_POLICY": "passive", "CC": compiler, "CFLAGS": "-O0"}
    printed = output_of(sys.executable, "-c", script, folder / "parallel.so", **variables)
    assert printed.split() == [str(144 * 20000), "0"]
