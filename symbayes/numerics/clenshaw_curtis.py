"""What quadrature is made of: its precisions, its rule, and the map from a stretch of the range to the whole line."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from symbayes.algebra.floats import MP, Number
from symbayes.errors import UndecidedError

# The signs and the logarithms of the sizes of a function at some points; nan where it cannot be computed.
Integrand = Callable[[list[Number]], tuple[Sequence[float], Sequence[Number]]]

ORDER = 32


class Precision(NamedTuple):
    """The arithmetic to use, the error to aim for, and the largest error that is accepted."""

    maths: Any
    number: Callable[[Any], Number]
    epsilon: float
    aim: float
    accept: float
    halvings: int
    scan_step: float

    @property
    def rule(self) -> "_Rule":
        return _chebyshev_rule(self.maths)


QUICK = Precision(math, float, 2e-16, 1e-13, 3e-11, 150, 0.25)
INNER = Precision(math, float, 2e-16, 1e-13, 3e-11, 60, 1)
FINE = Precision(MP, MP.mpf, 1e-50, 1e-22, 1e-15, 120, 1)


class Peaks(NamedTuple):
    """What a search found of a function: points at and beside each peak, and a `mesh` that resolves it.

    `doubt` says why there may be other peaks, if there may. At the `breaks` the function jumps or has a kink.
    """

    hints: Sequence[float] = ()
    mesh: Sequence[float] = ()
    doubt: str = ""
    breaks: Sequence[Number] = ()


NO_PEAKS = Peaks()


class AccuracyError(UndecidedError):
    def __init__(self, why: str) -> None:
        super().__init__(f"a numerical integral cannot be computed accurately: {why}")


class _Rule(NamedTuple):
    nodes: list[Number]
    weights: list[Number]
    transform: list[list[Number]]  # values at the nodes to Chebyshev coefficients


@functools.cache
def _chebyshev_rule(maths: Any) -> _Rule:
    """Clenshaw and Curtis's rule on (-1, 1)."""
    cosines = [maths.cos(maths.pi * k / ORDER) for k in range(2 * ORDER)]
    half = [1 if 0 < k < ORDER else 0.5 for k in range(ORDER + 1)]
    points = range(ORDER + 1)
    transform = [[cosines[j * k % (2 * ORDER)] * half[j] * half[k] * 2 / ORDER for k in points] for j in points]
    weights = [sum(transform[j][k] * 2 / (1 - j * j) for j in points[::2]) for k in points]
    return _Rule(cosines[: ORDER + 1], weights, transform)


class Line:
    """A stretch of the range, as a function of a point u of the whole line."""

    FARTHEST_REACH = 230

    def __init__(self, function: Integrand, lo: Number, hi: Number, precision: Precision) -> None:
        self.function, self.lo, self.hi, self.precision, self.maths = function, lo, hi, precision, precision.maths
        self.open = (math.isinf(lo), math.isinf(hi))
        self.width = precision.number(1) if any(self.open) else hi - lo
        if self.open[0] != self.open[1]:
            self.width = max(self.width, abs(hi if self.open[0] else lo) / 1000)

    def place(self, u: Number) -> tuple[Number, Number]:
        """The point of the range, and the logarithm of the Jacobian without the width."""
        maths, small = self.maths, self.maths.exp(-abs(u))
        if all(self.open):
            return maths.sinh(u), abs(u) + maths.log((1 + small * small) / 2)
        if self.open[0]:
            return self.hi - self.width * maths.exp(-u), -u
        if self.open[1]:
            return self.lo + self.width * maths.exp(u), u
        gap = self.width * small / (1 + small)
        return self.lo + gap if u < 0 else self.hi - gap, -abs(u) - 2 * maths.log1p(small)

    def position(self, x: Number) -> Number:
        if all(self.open):
            return self.maths.asinh(x)
        before = self.width if self.open[0] else abs(x - self.lo)
        after = self.width if self.open[1] else abs(x - self.hi)
        return self.maths.log(before) - self.maths.log(after)

    def __call__(self, points: list[Number]) -> tuple[Sequence[float], list[Number]]:
        placed = [self.place(u) for u in points]
        signs, logs = self.function([x for x, _ in placed])
        return signs, [value + jacobian for value, (_, jacobian) in zip(logs, placed, strict=True)]

    def reach(self, side: int) -> float:
        """How far along the line the points can still be told from the end."""
        end = self.hi if side > 0 else self.lo
        if math.isinf(end) or not end:
            return self.FARTHEST_REACH
        digits = self.maths.log(self.width / abs(end) / self.precision.epsilon**0.6)
        return max(4, min(self.FARTHEST_REACH, float(digits)))
