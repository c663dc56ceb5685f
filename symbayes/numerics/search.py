"""Numerical roots and maxima of functions of one number."""

from collections.abc import Callable

from symbayes.algebra.floats import MP, Number
from symbayes.errors import UndecidedError

Function = Callable[[Number], Number]


def crossing(rising: Function, lo: Number, hi: Number, start: Number, step: Number, tolerance: float = 1e-17) -> Number:
    """Where an increasing function passes 0 between `lo` and `hi`, searching outwards from `start`."""
    a, below = start, rising(start)
    if not below:
        return start
    side, end = (1, hi) if below < 0 else (-1, lo)
    for attempt in range(200):
        b = a + side * step
        if side * (b + side * step / 1000 - end) >= 0:
            b = end + (a - end) / 2 ** min(2**attempt, 256)
            if abs(b - end) <= MP.eps * 8 * abs(end) or MP.mag(b) < -20_000:
                return end
        above = rising(b)
        if side * above >= 0:
            return between(rising, a, b, below, above, tolerance)
        a, below, step = b, above, step * min(2 ** (attempt + 1), 10**6)
    raise UndecidedError("a numerical search did not find its root")


def between(function: Function, a: Number, b: Number, at_a: Number, at_b: Number, tolerance: float = 1e-17) -> Number:
    """A root between two points at which a function has opposite signs, by Anderson and Björck's method."""
    span = abs(b - a)
    for attempt in range(500):
        if not at_b or abs(b - a) <= tolerance * min(span, max(abs(a), abs(b))) or abs(b - a) < MP.eps * 8 * abs(b):
            return b
        if a * b > 0 and not 0.01 < a / b < 100:
            c = MP.sign(a) * MP.sqrt(a * b)
        elif MP.isinf(at_a) or MP.isinf(at_b) or (attempt > 10 and attempt % 3 == 0):
            c = (a + b) / 2
        else:
            c = b - at_b * (b - a) / (at_b - at_a)
            if abs(c - b) <= tolerance * min(span, abs(b)) / 4 and attempt > 2:
                c = b + MP.sign(a - b) * tolerance * min(span, abs(b)) / 2
        at_c = function(c)
        if (at_c < 0) == (at_b < 0) and at_c:
            shrink = 1 - at_c / at_b if MP.isfinite(at_b) else 0
            at_a *= shrink if shrink > 0 else 0.5
        else:
            a, at_a = b, at_b
        b, at_b = c, at_c
    return b


def highest(function: Function, a: Number, b: Number, tolerance: float) -> Number:
    """Where a function with one peak between two points is highest, to a share of their distance."""
    golden, span = (MP.sqrt(5) - 1) / 2, b - a
    c, d = b - golden * span, a + golden * span
    at_c, at_d = function(c), function(d)
    while b - a > tolerance * span:
        if at_c >= at_d:
            b, d, at_d = d, c, at_c
            at_c = function(c := b - golden * (b - a))
        else:
            a, c, at_c = c, d, at_d
            at_d = function(d := a + golden * (b - a))
    return (a + b) / 2
