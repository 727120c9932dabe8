"""Ctrl-C, handled so that finished work is not lost."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Yield with Ctrl-C always a KeyboardInterrupt. Compiled code can wrap it in another error."""
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error.__context__
        while isinstance(cause, Exception):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


@contextmanager
def finishing() -> Iterator[None]:
    """Yield for the last steps of long work, which only a second Ctrl-C abandons."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield  # Ctrl-C does not come here, or someone else handles it
        return

    def warn(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.stderr.write("\nKeeping what was trained. Press Ctrl-C again to abandon it.\n")

    signal.signal(signal.SIGINT, warn)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
