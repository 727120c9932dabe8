"""numba, set up alike for every compiled function."""

import multiprocessing
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

_KEPT = "mofin is compiling its numerical code, which takes a few seconds. Later runs reuse it."
_NOT_KEPT = (
    "mofin is compiling its numerical code, which takes a few seconds. To reuse it in later runs, "
    "set NUMBA_CACHE_DIR to a folder that can be written."
)


def compiled(**options: Any) -> Callable[[_Function], _Function]:
    """Return a decorator that compiles a function, and keeps it on disk where it can.

    Args:
        **options: Those of `numba.njit`. The interpreter's lock is always released.
    """
    options |= {"nogil": True, "no_cfunc_wrapper": True}

    def compile_lazily(function: _Function) -> _Function:
        try:
            kernel, reason = njit(cache=True, **options)(function), _KEPT
        except RuntimeError:  # numba found no folder to write to, so each process compiles anew
            kernel, reason = njit(**options)(function), _NOT_KEPT
        WAIT_NOTICE.reasons[kernel] = reason
        return cast(_Function, kernel)

    return compile_lazily


def compiled_part(**options: Any) -> Callable[[_Function], _Function]:
    """Return a decorator for a function that only compiled ones call.

    It compiles sooner, with no way in from Python and no file of its own. Python runs it as it is.
    For a long one that is called from one place, `compiled(inline="always")` may be sooner still.

    Args:
        **options: Those of `numba.njit`. Without `fastmath` or `error_model` it takes its caller's.
    """
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

    def register(function: _Function) -> _Function:
        return register_jitable(**options)(function)

    return register


class _WaitNotice(event.Listener):
    """Says once why a run waits. numba tells of a compilation, and not of a read from its cache."""

    def __init__(self) -> None:
        self.reasons: dict[Any, str] = {}  # by kernel, since other code may use numba too
        self.is_due = multiprocessing.parent_process() is None  # workers would each repeat it

    def on_start(self, compilation: Any) -> None:
        reason = self.reasons.get(compilation.data["dispatcher"])
        if reason and self.is_due and sys.stderr is not None:
            self.is_due = False
            print(reason, file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass


WAIT_NOTICE = _WaitNotice()
event.register("numba:compile", WAIT_NOTICE)  # type: ignore[no-untyped-call]
