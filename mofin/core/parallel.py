"""The one parallel map."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from mofin.core import checks

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def parallel_map(
    function: Callable[[_Item], _Result],
    items: Iterable[_Item],
    count: int,
    n_jobs: int = 1,
    progress: str | None = None,
) -> list[_Result]:
    """Apply a function to `count` items, in order, on `n_jobs` processes; −1 means every core.

    Each call gets one thread, since the number of threads can change the last bit of a sum and
    results must not depend on `n_jobs`. A `progress` label shows a bar on stderr.
    """
    if not checks.whole_number("n_jobs", n_jobs, -1):
        raise ValueError("n_jobs must be a number of processes, or -1 for every core.")
    with _bar(progress, count) as tracked:
        if n_jobs == 1 or count == 1:
            with threadpool_limits(1):
                return list(tracked(map(function, items)))
        from joblib import Parallel, delayed

        def single_threaded(item: _Item) -> _Result:
            with threadpool_limits(1):
                return function(item)

        workers = Parallel(n_jobs, return_as="generator")
        return list(tracked(workers(delayed(single_threaded)(item) for item in items)))


@contextmanager
def _bar(
    label: str | None, count: int
) -> Iterator[Callable[[Iterable[_Result]], Iterable[_Result]]]:
    if label is None:
        yield iter
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        yield lambda results: bar.track(results, total=count, description=label)
