"""`Workers` on a Dask cluster.

Nothing is scattered: every value on a worker comes from a task, so the scheduler can make it again
if that worker dies. A task goes to the worker that holds its row's first kept value: left to
itself, Dask copies features between workers.
"""

import io
import operator
import pickle
import time
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import version
from itertools import chain, cycle
from pathlib import Path
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from hmmdigits.base import jit
from hmmdigits.base.errors import InputError, require

R = TypeVar("R")

ANSWER_SECONDS = 3.0  # For the scheduler: long for any network, and short for a mistyped address.
PATIENCE_SECONDS = 30.0  # For a first worker, or for a new one when the last has gone.
_BUNDLE = 32  # Rows in a task, at most: a task costs Dask about what a shard costs a worker.
_TASKS_A_THREAD = 4  # At least, where there are rows enough, so that all end at about one time.


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """A worker has another working folder, so paths travel whole."""
        return (Path, (str(value.absolute()),)) if isinstance(value, Path) else NotImplemented


def _pack(value: object) -> bytes:
    """As bytes, which Dask neither searches for tasks nor opens on the scheduler."""
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


@cache
def _prepare_worker() -> None:
    jit.prefer_compiled()
    threadpool_limits(1, "blas")


def _call(function: Callable[..., R], common: Sequence[Any], rows: bytes, *kept: Any) -> list[R]:
    """On a worker: put the kept values back in their places in the rows, and call the function."""
    _prepare_worker()
    values, places = pickle.loads(rows)
    for (row, column), value in zip(places, kept, strict=True):
        values[row][column] = value
    return [function(*row, *common) for row in values]


def _call_one(*arguments: Any) -> Any:
    return _call(*arguments)[0]


def _runs(numbers: Sequence[int], size: int) -> list[Sequence[int]]:
    return [numbers[at : at + size] for at in range(0, len(numbers), size)]


class Cluster:
    """The workers of the scheduler at `address`, while a `with` block lasts."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._dask = require("distributed", "dask")

    def __enter__(self) -> Self:
        try:
            if not self._address:
                raise ValueError("Dask would start a cluster of its own")
            self._client = self._dask.Client(
                self._address, timeout=ANSWER_SECONDS, set_as_default=False
            )
        except (OSError, TypeError, ValueError) as error:  # TypeError: tls:// with no keys.
            problem = f"no Dask scheduler answers at {self._address!r}."
            remedy = "Give the address that `dask scheduler` printed, such as tcp://127.0.0.1:8786."
            raise InputError(problem, remedy) from error
        try:
            with self._explained():
                self._check_versions()
        except BaseException:
            self._client.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def map(
        self, function: Callable[..., R], rows: Iterable[Sequence[Any]], *common: Any
    ) -> Iterator[R]:
        with self._explained():
            rows, threads = list(rows), self._threads()
            shared, homes = self._share(_call, function, common), self._homes(rows, threads)
            size = min(_BUNDLE, len(rows) // (_TASKS_A_THREAD * len(threads)) + 1)
            waiting: deque[dict[Any, Sequence[int]]] = deque()
            for window in _runs(range(len(rows)), size * len(threads)):
                groups = defaultdict(list)
                for number in window:
                    groups[homes[number]].append(number)
                tasks = {
                    self._submit(shared, [rows[n] for n in bundle], home): bundle
                    for home, group in groups.items()
                    for bundle in _runs(group, size)
                }
                waiting.append(tasks)
                if len(waiting) > 2:  # Unread results must not pile up.
                    yield from self._collect(waiting.popleft())
            while waiting:
                yield from self._collect(waiting.popleft())

    def keep(
        self, function: Callable[..., Any], rows: Iterable[Sequence[Any]], *common: Any
    ) -> list[Any]:
        with self._explained():
            rows, shared = list(rows), self._share(_call_one, function, common)
            placed = zip(rows, self._homes(rows, self._threads()), strict=True)
            futures = [self._submit(shared, [row], home) for row, home in placed]
            return [self._finished(future) for future in futures]

    def _share(self, call: Callable[..., Any], *common: Any) -> Any:
        """What all the rows need, as one callable that each worker fetches once.

        Our code travels only inside it, so the scheduler need not have hmmdigits.
        """
        with warnings.catch_warnings():  # Past 10 MB, Dask tells the user to scatter instead.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(pickle.loads, _pack(partial(call, *common)), pure=False)

    def _homes(self, rows: list[Sequence[Any]], threads: list[str]) -> list[str]:
        """The worker that holds each row's first kept value; the other rows are dealt in turn."""
        firsts = [next((v for v in r if isinstance(v, self._dask.Future)), None) for r in rows]
        holders = self._client.who_has([first for first in firsts if first is not None])
        return [
            min((first and holders.get(first.key)) or [turn])
            for first, turn in zip(firsts, cycle(threads))
        ]

    def _submit(self, shared: Any, rows: list[Sequence[Any]], home: str) -> Any:
        values, kept = [list(row) for row in rows], {}
        for number, row in enumerate(values):
            for column, value in enumerate(row):
                if isinstance(value, self._dask.Future):
                    kept[number, column], row[column] = value, None
        arguments = (shared, _pack((values, list(kept))), *kept.values())
        return self._client.submit(
            operator.call, *arguments, workers=[home], allow_other_workers=True, pure=False
        )

    def _collect(self, tasks: dict[Any, Sequence[int]]) -> list[Any]:
        """The results of some tasks, in the order of their rows' numbers."""
        parts = self._client.gather([self._finished(future) for future in tasks])
        results = dict(zip(chain(*tasks.values()), chain(*parts), strict=True))
        return [results[number] for number in sorted(results)]

    def _finished(self, future: Any) -> Any:
        """Wait for a task without fetching its result; raise what it raised."""
        while not future.done():
            try:
                future.exception(timeout=1)
            except TimeoutError:
                self._threads()
        if future.status in ("error", "cancelled"):
            future.result()
        return future

    def _threads(self) -> list[str]:
        """Each worker's address, once for each of its threads, with the workers in turn."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (counts := self._client.nthreads()):
            if time.monotonic() > deadline:
                problem = f"the scheduler at {self._address} has no workers."
                raise InputError(problem, f"Start some: dask worker {self._address}")
            time.sleep(0.1)
        return [name for n in range(max(counts.values())) for name in counts if n < counts[name]]

    def _check_versions(self) -> None:
        self._threads()
        ours = version("hmmdigits")
        for worker, found in self._client.run(version, "hmmdigits", on_error="return").items():
            if found != ours and not isinstance(found, OSError):  # Lost workers do no harm.
                problem = f"the worker at {worker} lacks hmmdigits {ours} ({found})."
                raise InputError(problem, "Install the same version on every machine.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        lost = (CancelledError, self._dask.comm.CommClosedError)
        try:
            yield
        except self._dask.KilledWorker as error:
            problem = "one task killed every worker that tried it."
            raise InputError(problem, "Give the workers more memory; see their logs.") from error
        except Exception as error:
            if isinstance(error, lost) or self._client.status != "running":
                problem = f"the scheduler at {self._address} stopped answering."
                raise InputError(problem, "Start it, and run this again.") from error
            raise
