"""The one parallel map."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from mofin.core import checks, cluster
from mofin.core.progress import tracked

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# Limits on threads, and torch's seeds, belong to a whole process, so its tasks take turns.
_TURN = threading.Lock()
_TASK = threading.local()


def parallel_map(
    function: Callable[[_Item], _Result],
    items: Iterable[_Item],
    count: int,
    n_jobs: int = 1,
    progress: str | None = None,
    threads: bool = False,
) -> list[_Result]:
    """Return a function's result for each item, in order.

    Each call gets one thread, since the number of threads can change the last bit of a sum and
    results must not depend on `n_jobs`.

    Args:
        function: What to apply. Large data belongs in it, since it travels once, and not in the
            items.
        items: What to apply it to.
        count: How many items there are.
        n_jobs: The processes to use; −1 means every core. An active dask client takes their place.
        progress: The label of a bar on stderr, or None for no bar.
        threads: Use threads, which start at once and suit compiled work that releases the
            interpreter's lock.
    """
    return list(parallel_results(function, items, count, n_jobs, progress, threads))


def parallel_results(
    function: Callable[[_Item], _Result],
    items: Iterable[_Item],
    count: int,
    n_jobs: int = 1,
    progress: str | None = None,
    threads: bool = False,
) -> Iterator[_Result]:
    """Yield the results of `parallel_map`, each as soon as it and those before it are known.

    Args:
        function: What to apply. Large data belongs in it, since it travels once, and not in the
            items.
        items: What to apply it to.
        count: How many items there are.
        n_jobs: The processes to use; −1 means every core. An active dask client takes their place.
        progress: The label of a bar on stderr, or None for no bar.
        threads: Use threads, which start at once and suit compiled work that releases the
            interpreter's lock.
    """
    if not checks.whole_number("n_jobs", n_jobs, -1):
        raise ValueError("n_jobs must be a number of processes, or -1 for every core.")
    is_alone = count <= 1 or getattr(_TASK, "running", False)
    client = None if threads or is_alone else cluster.active_client()
    if client is None and (n_jobs == 1 or is_alone):
        with _one_thread():
            yield from tracked(map(function, items), count, progress)
        return
    from joblib import Parallel, delayed, parallel_config

    if threads:
        workers = Parallel(n_jobs, backend="threading", return_as="generator")
        yield from tracked(workers(map(delayed(function), items)), count, progress)
        return
    if client is None:
        shared = function
        workers = Parallel(n_jobs, return_as="generator")
    else:
        shared = cluster.sent_once(client, function)
        with parallel_config(backend="dask", client=client):
            workers = Parallel(-1, return_as="generator")
    with _one_thread():  # as without workers, for what the caller does between results
        tasks = (delayed(_task)(shared, item) for item in items)
        yield from tracked(workers(tasks), count, progress)


def _task(function: Callable[[_Item], _Result], item: _Item) -> _Result:
    with _TURN, _one_thread():
        _TASK.running = True
        try:
            return function(item)
        finally:
            _TASK.running = False


def _one_thread() -> AbstractContextManager[Any]:
    limits: AbstractContextManager[Any] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limits


@lru_cache(maxsize=1)
def _thread_pools(modules_imported: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()
