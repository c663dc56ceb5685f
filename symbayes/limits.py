"""The stated limits on input, and a time limit that works in any thread and on any system."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from symbayes.errors import LimitError

FILE_BYTES = 50_000_000
NESTING = 60
FORMULA_TOKENS = 20_000
DOCUMENT_TOKENS = 3_000_000
MACRO_TOKENS = 3_000_000
INCLUDED_FILES = 1000
DIGITS = 100_000
STEP_SECONDS = 10.0
ASK_SECONDS = 60.0


class _Expired(BaseException):
    """Not an Exception, so that no library's catch-all swallows it."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise LimitError in the calling thread if the block runs too long.

    A single huge integer operation cannot be interrupted, so sizes are limited where numbers are built.
    """
    thread = ctypes.c_ulong(threading.get_ident())
    running = threading.Lock()

    class ThisExpired(_Expired):
        """One class per limit, so that nested limits each catch their own."""

    def interrupt() -> None:
        if running.acquire(blocking=False):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(ThisExpired))

    timer = threading.Timer(seconds, interrupt)
    timer.daemon = True
    try:
        try:
            timer.start()
            yield
        finally:
            if not running.acquire(blocking=False):
                timer.join()  # lets an interruption that is on its way arrive here
            timer.cancel()
    except ThisExpired:
        raise LimitError(f"it took more than the limit of {seconds:g} seconds") from None


@contextmanager
def attempt(seconds: float) -> Iterator[None]:
    """A time limit under which running out of stack is a limit too."""
    try:
        with time_limit(seconds):
            yield
    except RecursionError:
        raise LimitError("it is nested too deeply to be worked out") from None
