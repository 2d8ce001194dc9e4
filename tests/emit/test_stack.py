"""An endless recursion ends in too-deep, whatever the system has promised of the stack."""

import ctypes
import re
import resource
import subprocess
import sys

import pytest

from support.modules import cases, program
from support.programs import STRICT

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY,
    reason="needs Linux, and leave to raise the stack's limit",
)

MB = 1 << 20
ADDR_NO_RANDOMIZE = 0x40000


def built():
    return program("stack", "stack", "bfs", (*STRICT, "-O1"))


def run(*command, stack=8 * MB, space=resource.RLIM_INFINITY, environment=None):
    def prepare():
        # The libraries then lie as near below the stack as they ever do.
        ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)
        resource.setrlimit(resource.RLIMIT_STACK, (stack, resource.RLIM_INFINITY))
        if space != resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (space, space))

    done = subprocess.run(command, env=environment, preexec_fn=prepare, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("case", cases("stack"))
def test_stacks(case):
    run(built(), case)


def test_an_unlimited_stack_in_little_address_space():
    run(built(), "endless", stack=resource.RLIM_INFINITY, space=200 * MB)


def test_a_start_through_the_loader_with_a_large_environment():
    loader = re.search(rb"/[\w/.-]*/ld-[\w.-]+", built().read_bytes())
    if not loader:
        pytest.skip("the program is linked statically")
    run(loader[0], built(), "endless", environment={f"V{i}": "x" * 100_000 for i in range(15)})
