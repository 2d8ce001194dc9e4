"""Each job runs in a process of its own. So no pass can hold up the server, and a stale one is simply killed.

The processes are forked from one that has imported the compiler, which makes them quick to start.
"""

from __future__ import annotations

import asyncio
import multiprocessing
import os
from collections.abc import AsyncGenerator
from multiprocessing.connection import Connection

from rew.editor.jobs import Job, Report
from rew.lang.limits import with_deep_stack

_PRELOADED = ["rew.editor.workers", "rew.editor.analysis", "rew.networks.extraction", "rew.reactive.frontend"]


class Workers:
    def __init__(self) -> None:
        os.environ["PYTHONSAFEPATH"] = "1"  # A user's `random.py` in the working folder must not be imported.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(_PRELOADED)
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)

    async def reports(self, job: Job) -> AsyncGenerator[Report, None]:
        """Raises `EOFError` if the worker dies. Only the first report of a job waits for a free core."""
        ours, theirs = self._context.Pipe(duplex=False)
        worker = self._context.Process(target=_work, args=(job, theirs), daemon=True)
        try:
            async with self._cores:
                worker.start()
                theirs.close()
                report = await _received(ours)
            yield report
            if not report.is_last:
                yield await _received(ours)
        finally:
            if worker.is_alive():
                worker.kill()


async def _received(connection: Connection) -> Report:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(connection)
    report: Report = connection.recv()
    return report


def _work(job: Job, connection: Connection) -> None:
    from rew.editor.analysis import reports

    def send() -> None:
        for report in reports(job):
            connection.send(report)
            os.nice(10)  # The first reports of other jobs are more urgent.

    with_deep_stack(send)
