"""Progress bars on stderr."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")


def tracked(items: Iterable[_Item], count: int, label: str | None) -> Iterator[_Item]:
    """Yield some items, with a bar on stderr that shows how many are done.

    Args:
        items: What to yield.
        count: How many there are.
        label: The bar's, or None for no bar.
    """
    with progress_bar(label, count) as advance:
        for done, item in enumerate(items, 1):
            yield item
            advance(done)


@contextmanager
def progress_bar(label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves a bar on stderr to the amount done.

    Args:
        label: The bar's, or None for no bar.
        total: The amount at which it is full.
    """
    if label is None:
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
