"""Long and infinite sums: term by term near each peak and end, and by Gregory's formula in between."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise

import sympy as sp

from symbayes.algebra.floats import MP, Number
from symbayes.budget import spend
from symbayes.numerics.clenshaw_curtis import FINE, AccuracyError, Integrand, Peaks, Precision
from symbayes.numerics.quadrature import Area
from symbayes.terms.series import DataElement

_GREGORY = ("1/2", "1/12", "1/24", "19/720", "3/160", "863/60480", "275/24192", "33953/3628800", "8183/1036800")


def is_of_rows(series: sp.Expr) -> bool:
    """Whether a sum or a product runs over the data."""
    return any(entry.args[0].indices[0] == series.variables[-1] for entry in series.atoms(DataElement))


def is_sum_of_rows(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Sum) and is_of_rows(expr)


def outermost_ranges(expr: sp.Basic) -> list[sp.Expr]:
    """The outermost integrals and sums in an expression, apart from sums over the data."""
    if isinstance(expr, sp.Integral | sp.Sum) and not is_sum_of_rows(expr):
        return [expr]
    return [] if isinstance(expr, DataElement) else [inner for arg in expr.args for inner in outermost_ranges(arg)]


def is_summed_in_full(length: Number, precision: Precision) -> bool:
    return bool(length < (200 if precision is FINE else 20_000))


class Series:
    """The sum over the whole numbers from `lo` to `hi`, with the attributes of an `Area`."""

    def __init__(self, function: Integrand, lo: Number, hi: Number, precision: Precision, peaks: Peaks) -> None:
        self.function, self.precision, self.maths = function, precision, precision.maths
        self.lo, self.hi = (end if math.isinf(end) else int(end) for end in (lo, hi))
        self.found = peaks._replace(doubt="", breaks=())
        self.window = 512 if precision is FINE else 2048
        self.terms: dict[int, tuple[float, Number]] = {}
        self._highest: Number = -math.inf
        self.value = self.size = self.scale = precision.number(0)
        marks = (self.lo, self.hi, *peaks.breaks)
        anchors = {round(x) for x in marks if self.lo <= x <= self.hi and not math.isinf(x)}
        if is_summed_in_full(self.hi - self.lo, precision):
            self._compute(range(self.lo, self.hi + 1))
            runs = [(self.lo, self.hi)]
        else:
            self._scan(anchors or {0}, peaks.hints)
            runs = _merged(self._run(anchor) for anchor in anchors | set(self.peaks))
        self._add_up(runs)
        if peaks.doubt and self.size < math.inf:
            raise AccuracyError(peaks.doubt)

    def total(self) -> Number:
        return MP.mpf(self.value) * MP.exp(self.scale)

    @property
    def peaks(self) -> list[int]:
        """Where the terms found so far are at least as large as those beside them."""
        row = [(k, value) for k, (_, value) in sorted(self.terms.items()) if -math.inf < value < math.inf]
        padded = [(0, -math.inf), *row, (0, -math.inf)]
        tops = [(v, k) for (_, a), (k, v), (_, b) in zip(padded, row, padded[2:], strict=False) if a < v >= b]
        tops.sort(reverse=True)
        # A low one may yet rise as the terms around it are found.
        return [k for rank, (v, k) in enumerate(tops) if abs(k) < 1e15 and (rank < 20 or v > self._cutoff)]

    def _compute(self, points: Iterable[int]) -> None:
        fresh = [k for k in dict.fromkeys(points) if k not in self.terms and self.lo <= k <= self.hi]
        if fresh:
            signs, logs = self.function([self.precision.number(k) for k in fresh])
            self.terms.update(zip(fresh, zip(signs, logs, strict=True), strict=True))
            self._highest = max([self._highest, *(value for value in logs if value < math.inf)])
            self.scale = self._highest if self._highest > -math.inf else self.scale

    def _scan(self, anchors: set[int], hints: Sequence[Number]) -> None:
        steps = [0, *(round(1.6**k) for k in range(73))]
        self._compute([*(a + side * step for a in anchors for side in (-1, 1) for step in steps), *map(round, hints)])
        for _ in range(60):
            known, size = sorted(self.terms), len(self.terms)
            spend(size if self.precision is FINE else size // 10)
            for peak in self.peaks:
                at = known.index(peak)
                beside = known[max(at - 1, 0) : at + 2]
                self._compute(peak + (other - peak) * k // 3 for other in beside for k in (1, 2))
            if len(self.terms) == size:
                return

    @property
    def _cutoff(self) -> Number:
        return self.scale + math.log(self.precision.aim) - 9

    def _run(self, anchor: int) -> tuple[int, int]:
        """The terms on either side of an anchor, until they are negligible or the window is full."""
        ends = []
        for side in (-1, 1):
            reach = 0
            while reach < self.window and self.lo <= anchor + side * reach <= self.hi:
                step = 16 if self.precision is FINE else max(reach, 128)
                self._compute(anchor + side * k for k in range(reach, reach + step + 1))
                reach += step
                last = [self.terms.get(anchor + side * (reach - k), (1, -math.inf))[1] for k in (0, 1)]
                if max(last) < self._cutoff - 9:
                    break
            ends.append(min(max(anchor + side * reach, self.lo), self.hi))
        return ends[0], ends[1]

    def _add_up(self, runs: list[tuple[int, int]]) -> None:
        direct = [k for first, last in runs for k in range(first, last + 1)]
        if any(math.isnan(self.terms[k][1]) for k in direct):
            raise AccuracyError("a term of a sum is not defined")
        parts = list(map(self._term, direct))
        for (_, before), (after, _) in pairwise([(0, self.lo - 1), *runs, (self.hi + 1, 0)]):
            if after - before > 1 and self._matters(before, after):
                parts.append(self._gap(before + 1, after - 1))
        self.value, self.size = sum(parts), sum(map(abs, parts))

    def _matters(self, before: Number, after: Number) -> bool:
        seen = [(k, value) for k, (_, value) in self.terms.items() if before <= k <= after and value < math.inf]
        return any(value + math.log(2 + min(k - before, after - k)) + 3 > self._cutoff for k, value in seen)

    def _gap(self, first: Number, last: Number) -> Number:
        if last - first < 2 * len(_GREGORY):
            self._compute(range(first, last + 1))
            return sum(map(self._term, range(first, last + 1)))
        lo, hi = map(self.precision.number, (first, last))
        area = Area(self.function, lo, hi, self.precision, self.found)
        if not area.size < math.inf:
            return area.value
        found = area.value * self.maths.exp(min(area.scale - self.scale, 600))
        for end, side in ((first, 1), (last, -1)):
            if not math.isinf(end):
                points = [end + side * k for k in range(len(_GREGORY))]
                self._compute(points)
                differences = list(map(self._term, points))
                for weight in map(Fraction, _GREGORY):
                    correction = differences[0] * weight.numerator / weight.denominator
                    found, differences = found + correction, [a - b for a, b in pairwise(differences)]
                if not abs(correction) < self.precision.accept * (1 + abs(found)):
                    raise AccuracyError("the terms of a long sum are not smooth enough")
        return found

    def _term(self, k: int) -> Number:
        sign, value = self.terms[k]
        return sign * self.maths.exp(value - self.scale)


def _merged(runs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(runs):
        if merged and first <= merged[-1][1] + 1:
            first, last = merged[-1][0], max(merged.pop()[1], last)
        merged.append((first, last))
    return merged
