"""The tails of the Beta and Gamma distributions, each from the continued fraction for the smaller one.

They work in floats, with `math`, or in our high precision, with `MP`, and give logarithms, which do not underflow.
"""

import math
from collections.abc import Callable, Iterator
from decimal import Context, Decimal, localcontext
from itertools import count, islice
from typing import Any

from symbayes.algebra.floats import MP, Number, UndefinedError
from symbayes.budget import remembered, spend
from symbayes.errors import LimitError

GUARD_DIGITS = 25  # the logarithms of Gamma functions cancel in their leading digits
_MOST_CONVERGENTS = 3_000_000
Fractions = Callable[..., Iterator[tuple[Number, Number]]]


def beta_tail(maths: Any, a: Number, b: Number, x: Number) -> Number:
    """log I_x(a, b). A parameter of 0 is a count at the end of its range."""
    if a < 0 or b < 0:
        raise UndefinedError("the incomplete beta function needs positive parameters")
    if not a or not b or x <= 0 or x >= 1:
        return 0 if not a or (b and x >= 1) else -math.inf
    front = a * maths.log(x) + b * maths.log1p(-x) + _log_gamma(a + b) - _log_gamma(a) - _log_gamma(b)
    if x * (a + b + 2) < a + 1:
        return front - maths.log(a * _continued(_beta_fractions, a, b, x))
    return _complement(maths, front - maths.log(b * _continued(_beta_fractions, b, a, 1 - x)))


def gamma_tails(maths: Any, a: Number, x: Number) -> tuple[Number, Number]:
    """log P(a, x) and log Q(a, x)."""
    if a < 0:
        raise UndefinedError("the incomplete gamma function needs a positive shape")
    if not a or x <= 0 or x > 1e50 * (a + 1):
        return (0, -math.inf) if not a or x > 0 else (-math.inf, 0)
    front = a * maths.log(x) - x - _log_gamma(a)
    if x < a + 1:
        lower = front - maths.log(a * _continued(_lower_gamma_fractions, a, x))
        return lower, _complement(maths, lower)
    upper = front - maths.log((x + 1 - a) * _continued(_upper_gamma_fractions, a, x))
    return _complement(maths, upper), upper


def _complement(maths: Any, logarithm: Number) -> Number:
    return maths.log(-maths.expm1(logarithm)) if logarithm < 0 else -math.inf


def _log_gamma(z: Number) -> Number:
    return math.lgamma(z) if isinstance(z, float) else _fine_log_gamma(z, MP.prec)


@remembered(64)
def _fine_log_gamma(z: Number, precision: int) -> Number:
    return MP.loggamma(z)


def _beta_fractions(a: Number, b: Number, x: Number) -> Iterator[tuple[Number, Number]]:
    for m in count():
        middle = a + (2 * m + 1)
        yield -(a + m) * (a + b + m) * x / (middle * (middle - 1)), (m + 1) * (b - m - 1) * x / (middle * (middle + 1))


def _lower_gamma_fractions(a: Number, x: Number) -> Iterator[tuple[Number, Number]]:
    for m in count():
        middle = a + (2 * m + 1)
        yield -(a + m) * x / (middle * (middle - 1)), (m + 1) * x / (middle * (middle + 1))


def _upper_gamma_fractions(a: Number, x: Number) -> Iterator[tuple[Number, Number]]:
    for m in count(1, 2):
        middle = x - a + (2 * m + 1)
        yield m * (a - m) / (middle * (middle - 2)), (m + 1) * (a - m - 1) / (middle * (middle + 2))


def _continued(fractions: Fractions, *args: Number) -> Number:
    """The continued fraction. High precision is done in decimals, because their arithmetic is compiled."""
    if isinstance(args[0], float):
        return _lentz(fractions(*args), 4e-16, 1e-300)
    with localcontext(Context(prec=MP.dps, Emin=-(10**9), Emax=10**9)):
        close, tiny = Decimal(10) ** (GUARD_DIGITS - MP.dps - 3), Decimal(10) ** (-2 * MP.dps)
        return MP.mpf(str(_lentz(fractions(*(Decimal(str(arg)) for arg in args)), close, tiny)))


def _lentz(pairs: Iterator[tuple[Number, Number]], close: Number, tiny: Number) -> Number:
    """1 + d1/(1 + d2/(1 + ...)) by Lentz's method."""
    value: Number = 1
    above: Number = 1
    below = 0 * close
    for pair in islice(pairs, _MOST_CONVERGENTS):
        spend(1)
        before = value
        for numerator in pair:
            below = 1 / (1 + numerator * below or tiny)
            above = 1 + numerator / above or tiny
            value *= above * below
        if not abs(value - before) > close * abs(value):
            return value
    raise LimitError("a distribution function's parameters are too large for it to be computed")
