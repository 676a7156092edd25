"""Where work runs. Results come back in order, so they never depend on the number of workers."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeVar

R = TypeVar("R")


class Workers(Protocol):
    """Calls `function(*row, *common)` for each row. A row may hold results that were kept."""

    def map(
        self, function: Callable[..., R], rows: Iterable[Sequence[Any]], *common: Any
    ) -> Iterator[R]:
        """Bring the results here."""

    def keep(
        self, function: Callable[..., Any], rows: Iterable[Sequence[Any]], *common: Any
    ) -> list[Any]:
        """Leave the results with the workers, and return handles to them."""


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """This process's threads; with one job, just the calling thread."""

    def __init__(self, jobs: int = 1) -> None:
        self.jobs = jobs

    def map(
        self, function: Callable[..., R], rows: Iterable[Sequence[Any]], *common: Any
    ) -> Iterator[R]:
        if self.jobs == 1 or (isinstance(rows, list) and len(rows) == 1):
            yield from (function(*row, *common) for row in rows)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        pool = ThreadPoolExecutor(self.jobs)
        waiting: deque[Future[R]] = deque()
        try:
            for row in rows:
                waiting.append(pool.submit(function, *row, *common))
                if len(waiting) > 2 * self.jobs:  # Unread results must not pile up.
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def keep(
        self, function: Callable[..., Any], rows: Iterable[Sequence[Any]], *common: Any
    ) -> list[Any]:
        return list(self.map(function, rows, *common))


@contextmanager
def open_workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Threads, one a core unless `jobs` says otherwise; or the Dask cluster at `scheduler`."""
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1, "blas"))
        if scheduler is None:
            yield Threads(jobs or cores())
        else:
            from hmmdigits.cluster import Cluster

            yield stack.enter_context(Cluster(scheduler))
