"""Limits on work. They count operations, so that a busy machine changes no result."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from symbayes.errors import LimitError


class Allowance(NamedTuple):
    """`work` is in units of one high-precision operation. `seconds` of CPU time stop what is not counted."""

    work: int
    seconds: float


HINT = Allowance(600_000, 10)
STEP = Allowance(3_000_000, 30)
STATEMENT = Allowance(3 * STEP.work, 2 * STEP.seconds)
ASK = Allowance(20_000_000, 180)


class _Meter(threading.local):
    spent = 0
    ceiling = float("inf")


class _Spent(BaseException):
    """Not an Exception, so that no library's catch-all swallows it."""


_meter = _Meter()


def spend(work: int = 1) -> None:
    _meter.spent += work
    if _meter.spent > _meter.ceiling:
        raise _Spent


@contextmanager
def budget(allowance: Allowance) -> Iterator[None]:
    """Raise LimitError if the block does more work than is allowed, or runs out of stack."""
    outer = _meter.ceiling
    _meter.ceiling = min(outer, _meter.spent + allowance.work)
    try:
        with cpu_limit(allowance.seconds):
            yield
    except _Spent:
        if _meter.spent > outer:
            raise
        raise LimitError(f"it needs more than the limit of {allowance.work:,} operations") from None
    except RecursionError:
        raise LimitError("it is nested too deeply to be worked out") from None
    finally:
        _meter.ceiling = outer


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raise LimitError in the calling thread once the process has computed for this long. It needs no signals.

    A single huge integer operation cannot be interrupted, so sizes are limited where numbers are built.
    """
    thread, deadline = ctypes.c_ulong(threading.get_ident()), time.process_time() + seconds
    running, finished = threading.Lock(), threading.Event()

    class Expired(BaseException):
        """One class per limit, so that nested limits each catch their own."""

    def watch() -> None:
        while (left := deadline - time.process_time()) > 0:
            if finished.wait(max(left, 0.05)):
                return
        if running.acquire(blocking=False):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        try:
            watcher.start()
            yield
        finally:
            if not running.acquire(blocking=False):
                watcher.join()  # lets an interruption that is on its way arrive here
            finished.set()
    except Expired:
        raise LimitError(f"it took more than the limit of {seconds:g} seconds of CPU time") from None
