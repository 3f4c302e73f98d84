"""Spreads a run over a Dask cluster, in ranges of episodes.

A range depends only on its numbers, so Dask can play a lost one again with the same result.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from _dummy_snake import native

from ..interrupts import Interrupts
from ..target import under_way
from .job import Job, Records, Sink

if TYPE_CHECKING:
    from distributed import Client, Future

TASK_SECS = 0.5
TASK_MAX_RECORDS = 250_000
GROWTH_MAX = 16
PENDING_TASKS_A_THREAD = 3


def play_on_cluster(
    client: "Client", job: Job, episodes: int, sink: Sink, interrupts: Interrupts
) -> None:
    """Ctrl-C strikes only while this waits: in the finaliser of a future, Python would drop it."""
    if not hasattr(client, "nthreads"):
        raise TypeError(f"client must be a distributed.Client, not {client!r}")
    dask: Any = client
    # Dask has a task for each core. As a task's result, a large policy travels once and is not
    # lost with a worker.
    job = replace(job, threads=1) if job.threads is None else job
    shared_job = dask.submit(_Parcel(job), pure=False)
    pending: deque[tuple[int, Future[Any]]] = deque()
    first, rounds = 0, 1
    try:
        while first < episodes or pending:
            with interrupts.allowed():
                threads = max(sum(dask.nthreads().values()), 1)
            while first < episodes and len(pending) < PENDING_TASKS_A_THREAD * threads:
                count = min(rounds * job.round_episodes, episodes - first)
                pending.append((count, dask.submit(_play, shared_job, first, count, pure=False)))
                first += count
            with interrupts.allowed():
                totals, records, seconds = pending[0][1].result()
            count, _ = pending.popleft()
            sink(totals, records)
            fitting = count * min(TASK_SECS / seconds, GROWTH_MAX)
            fitting = fitting if job.keep == "totals" else min(fitting, TASK_MAX_RECORDS)
            rounds = max(int(fitting) // job.round_episodes, 1)
    finally:
        with interrupts.allowed():
            dask.cancel([shared_job, *(task for _, task in pending)])


class _Parcel:
    """Gives back a job, which Dask would take apart if it were an argument.

    A wrong address fails here. After that, ranges wait for the server and for their turn on it.
    """

    def __init__(self, job: Job) -> None:
        self.job, self.__name__ = job, "dummy_snake_job"

    def __call__(self) -> Job:
        native.check_server(self.job.target)
        return replace(self.job, target=under_way(self.job.target))


def _play(job: Job, first: int, count: int) -> tuple[dict[str, Any], Records, float]:
    began, part, parts = time.perf_counter(), job.part(first, count), []

    def gather(totals: dict[str, Any], records: Records) -> None:
        part.add(totals)
        parts.append(b"" if job.keep == "totals" else records)

    native.set_interrupt_check(_cancellation_check())
    try:
        job.play(first, count, gather)
    finally:
        native.set_interrupt_check(None)
    return part.totals, b"".join(parts), time.perf_counter() - began


def _cancellation_check() -> Callable[[], None]:
    """Dask cannot stop a task that is running, so the task must ask if it is still wanted."""
    from distributed import Reschedule, get_worker

    worker: Any = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def check() -> None:
        # If the task is wanted again after all, Dask then starts it anew.
        if task.state == "cancelled":
            raise Reschedule

    return check
