"""Limits on work. They count operations, so that a busy machine changes no result."""

import ctypes
import functools
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar, cast

from symbayes.errors import LimitError

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


class Allowance(NamedTuple):
    """`work` is in units of one high-precision operation. `seconds` of CPU time stop what is not counted."""

    work: int
    seconds: float


STEP = HINT = Allowance(2_000_000, 60)  # the smallest
STATEMENT = Allowance(2 * STEP.work, 2 * STEP.seconds)
ASK = Allowance(10_000_000, 180)
_MOST_REPEATED = 150_000  # the work that is lost when a file has to be begun again


class _Meter(threading.local):
    spent = forgotten = 0
    ceiling = math.inf


class _Spent(BaseException):
    """Not an Exception, so that no library's catch-all swallows it."""


_meter = _Meter()
_caches: list[Any] = []


def remembered(size: int) -> Callable[[Function], Function]:
    """A cache for a function that spends work."""

    def cached(function: Function) -> Function:
        _caches.append(functools.lru_cache(maxsize=size)(function))
        return cast(Function, _caches[-1])

    return cached


def forget() -> None:
    for cache in _caches:
        cache.cache_clear()
    _meter.forgotten = _meter.spent


def as_if_first(work: Callable[[], Result]) -> Result:
    """What some work gives with empty caches, so that a file's verdicts do not depend on the files before it.

    While all the work since they were emptied is within the smallest allowance, no limit can tell the difference.
    """
    if _meter.spent > _meter.forgotten:
        _meter.ceiling = min(_meter.forgotten + STEP.work, _meter.spent + _MOST_REPEATED)
        try:
            return work()
        except _Spent:
            forget()
        finally:
            _meter.ceiling = math.inf
    return work()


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
    finished, interrupting = threading.Event(), threading.Lock()

    class Expired(BaseException):
        """One class per limit, so that nested limits each catch their own."""

    def watch() -> None:
        # It interrupts again and again, since a nested limit that expires at the same moment takes its place.
        while not finished.wait(max(deadline - time.process_time(), 0.2)):
            with interrupting:
                if not finished.is_set() and time.process_time() >= deadline:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            yield
        finally:
            with interrupting:
                finished.set()
    except Expired:
        finished.set()
        raise LimitError(f"it took more than the limit of {seconds:g} seconds of CPU time") from None
