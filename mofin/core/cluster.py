"""What the parallel map needs to run on a dask cluster."""

import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from mofin.core import extras
from mofin.core.files import digest

_TIMEOUT = 10  # seconds
_SENT: "WeakKeyDictionary[Any, Any]" = WeakKeyDictionary()


def active_client() -> Any:
    """Return the default dask client, or None. If dask was never imported there is none."""
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Yield with a dask scheduler as the active one.

    Args:
        address: The scheduler's, or None to leave things as they are.
    """
    if address is None:
        yield
        return
    extras.require("cluster", "A cluster")
    import asyncio

    from distributed import Client, rpc

    async def greet() -> None:
        async with rpc(address) as scheduler:
            await scheduler.identity()

    try:  # a client would wait for ever on a port that is open but silent
        asyncio.run(asyncio.wait_for(greet(), _TIMEOUT))
    except OSError as error:
        raise OSError(f"No dask scheduler answers at {address}.") from error
    with Client(address):
        yield


def sent_once(client: Any, function: Callable[..., Any]) -> Any:
    """Return a future of a function and the data that it holds, which each worker fetches once.

    It is a task and not scattered data, so the scheduler can make it again if a worker dies. The
    last is kept, since a tuner maps the same function many times.

    Args:
        client: The dask client.
        function: What the workers will call.
    """
    import cloudpickle

    try:
        client.wait_for_workers(1, _TIMEOUT)
    except TimeoutError as error:
        raise OSError("The cluster has no workers. Start some with `dask worker`.") from error
    packed = cloudpickle.dumps(function)
    key = f"mofin-{digest(packed)}"
    if client not in _SENT or _SENT[client].key != key:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            _SENT[client] = client.submit(pickle.loads, packed, key=key)
    return _SENT[client]
