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
    threads: bool = False,
) -> list[_Result]:
    """Apply a function to `count` items, in order, on `n_jobs` processes; −1 means every core.

    Each call gets one thread, since the number of threads can change the last bit of a sum and
    results must not depend on `n_jobs`. A `progress` label shows a bar on stderr. `threads` suits
    compiled work that releases the interpreter's lock, and starts at once.
    """
    if not checks.whole_number("n_jobs", n_jobs, -1):
        raise ValueError("n_jobs must be a number of processes, or -1 for every core.")
    if n_jobs == 1 or count <= 1:
        with threadpool_limits(1):
            return list(tracked(map(function, items), count, progress))
    from joblib import Parallel, delayed

    def single_threaded(item: _Item) -> _Result:
        with threadpool_limits(1):
            return function(item)

    workers = Parallel(n_jobs, backend="threading" if threads else None, return_as="generator")
    task = delayed(function if threads else single_threaded)
    return list(tracked(workers(map(task, items)), count, progress))


def tracked(items: Iterable[_Item], count: int, label: str | None) -> Iterator[_Item]:
    """The items, with a bar on stderr if there is a label."""
    with progress_bar(label, count) as advance:
        for done, item in enumerate(items, 1):
            yield item
            advance(done)


@contextmanager
def progress_bar(label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the amount done. With no label, nothing is shown."""
    if label is None:
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
