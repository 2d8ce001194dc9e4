"""A call makes no more resident than its memory limit, whatever it is that grows."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

from support.modules import cases, program
from support.programs import STRICT, output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

# The program finds /proc/self/cgroup and /sys below its working folder.
FLAGS = (*STRICT, "-O1", '-DREW_SYSTEM_ROOT="."')


def run(case, folder):
    """Sparse trees need all the address space, so the net below a limit that fails is one of time."""
    done = subprocess.run(
        [program("memory", "memory", "bfs", FLAGS), case],
        cwd=folder,
        env={"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (3, 3)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("case", [case for case in cases("memory") if case != "the_default"])
def test_a_given_limit(case, tmp_path):
    run(case, tmp_path)


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/a/b\n", {"a/b/memory.max": 64 << 20, "a/memory.max": 128 << 20}),
        ("0::/a/b\n", {"a/b/memory.max": "max", "a/memory.max": 64 << 20}),
        ("0::/seen/from/outside\n", {"memory.max": 64 << 20}),
        (
            "5:cpu:/c\n4:memory:/a/b\n0::/\n",
            {
                "memory/a/b/memory.limit_in_bytes": 2**63 - 4096,
                "memory/a/memory.limit_in_bytes": 64 << 20,
                "memory/c/memory.limit_in_bytes": 1 << 20,
            },
        ),
    ],
    ids=["own", "outer", "container", "version 1"],
)
def test_the_default_is_three_quarters_of_the_tightest_control_group(groups, limits, tmp_path):
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": f"{n}\n" for name, n in limits.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    run("the_default", tmp_path)


@pytest.mark.slow
def test_freeing_every_other_tree_leaves_the_process_its_mappings():
    allowance = int(Path("/proc/sys/vm/max_map_count").read_text())
    if allowance > 100_000:
        pytest.skip("this machine allows more mappings than a quick test can make")
    output_of(program("mappings", "memory", "bfs", (*STRICT, "-O1")), allowance)
