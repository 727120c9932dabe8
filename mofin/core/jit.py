"""numba, set up alike for every compiled function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[_Function], _Function]:
    """Return a decorator that compiles a function, and keeps it on disk where it can.

    Args:
        **options: Those of `numba.njit`. The interpreter's lock is always released.
    """

    def compile_lazily(function: _Function) -> _Function:
        try:
            return cast(_Function, njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # numba found no folder to write to, so each process compiles anew
            return cast(_Function, njit(nogil=True, **options)(function))

    return compile_lazily
