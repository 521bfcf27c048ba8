"""Work on blocks of rows in threads. Results come in block order, whatever the number of cores."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Job = TypeVar("Job")
Result = TypeVar("Result")

BLOCK_ROWS = 1 << 15
WORKERS = min(os.cpu_count() or 1, 16)
# For each worker. Bounds the results that wait in memory, and the work left to finish after Ctrl-C.
_AHEAD = 4
_KEPT_BYTES = 1 << 24
# Its `in_job` is true while a thread does a job. Jobs that such a job starts are done in turn.
_THREAD = threading.local()


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """For a class whose properties start threads that read those of other instances.

        Python 3.11's holds one lock for all instances, on which those threads would wait for ever.
        """

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))


def stretches(rows: int, size: int = BLOCK_ROWS) -> list[slice]:
    """Slices that cover the rows in order."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def each(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """The result of each job, in order. Jobs are taken only a little ahead of the results."""
    later = iter(jobs)
    first = list(islice(later, 2))
    jobs = chain(first, later)
    if len(first) > 1:
        _keep_freed_memory()
    if len(first) < 2 or WORKERS < 2 or getattr(_THREAD, "in_job", False):
        yield from map(work, jobs)
        return

    def quiet(job: Job) -> Result:
        _THREAD.in_job = True
        try:
            with np.errstate(all="ignore"):
                return work(job)
        finally:
            _THREAD.in_job = False

    waiting: deque[tuple[Future[Result], Job]] = deque()
    with one_blas_thread():
        try:
            for job in jobs:
                waiting.append((_pool().submit(quiet, job), job))
                if len(waiting) > _AHEAD * WORKERS:
                    yield _first_result(quiet, waiting)
            while waiting:
                yield _first_result(quiet, waiting)
        finally:
            # A job's error holds this frame, and so the data, which nothing here may hold in turn.
            waiting.clear()


def _first_result(
    work: Callable[[Job], Result], waiting: "deque[tuple[Future[Result], Job]]"
) -> Result:
    """Until it is ready, the caller does the jobs that no thread has begun. To be woken for each
    result would cost it a good part of a job's time.
    """
    # A name for a future here would close a cycle with its error's traceback.
    for place in range(len(waiting)):
        if waiting[0][0].done():
            break
        if waiting[place][0].cancel():
            job = waiting[place][1]
            waiting[place] = type(waiting[place][0])(), job
            try:
                waiting[place][0].set_result(work(job))
            except Exception as error:
                # An earlier job's error comes first.
                waiting[place][0].set_exception(error)
    return waiting.popleft()[0].result()


def run(work: Callable[[Job], object], jobs: Sequence[Job]) -> None:
    """Do jobs that write their results in place."""
    for _ in each(work, jobs):
        pass


def one_blas_thread() -> Any:
    """A context. BLAS's own threads would fight ours, and make last digits depend on the cores."""
    return _libraries().limit(limits=1)


@cache
def blas_kernels() -> str:
    """The processor family that OpenBLAS chose its routines for, if that is the BLAS in use."""
    return next((info.get("architecture") or "" for info in _libraries().info()), "")


@cache
def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, so that each block faults its pages in anew,
    until it has seen an array this large freed. That can double the time of a pass.
    """
    np.empty(_KEPT_BYTES, np.uint8)


@cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(max(WORKERS - 1, 1), "dosps-block")


if hasattr(os, "register_at_fork"):
    # A forked process has none of the pool's threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=_pool.cache_clear)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
