"""Progress bars on stderr."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")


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
