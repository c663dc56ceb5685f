"""Modes, quantiles and highest-density regions of any distribution of one number."""

import functools
from collections.abc import Callable
from itertools import pairwise

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP, Number
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import tidy
from symbayes.algebra.support import Support
from symbayes.calculus.integration import value_at
from symbayes.context.declaration import Declaration
from symbayes.errors import ModelError, UndecidedError
from symbayes.numerics import inert
from symbayes.numerics.evaluate import evaluate
from symbayes.numerics.integrals import area, as_float, is_numerical, number
from symbayes.numerics.maximum import PeakSearch, argmax
from symbayes.numerics.quadrature import Area
from symbayes.numerics.search import between, crossing, highest
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import is_infinite, plain
from symbayes.terms.relations import relation

_X = sp.Dummy("x")
_MOST_LISTED = 400
Quantity = Derived[sp.Expr]
Intervals = list[tuple[sp.Expr, sp.Expr]]


def _shape(distribution: Declaration) -> sp.Expr:
    """The density in `_X` without its constant factors, which would be worked out again at every point."""
    formula = plain(distribution.shape(_X))
    return formula if distribution.support.points else formula.as_independent(_X, as_Add=False)[1]


def variance(expect: Callable[[sp.Expr], Quantity], function: sp.Expr, mean: Quantity) -> Quantity:
    """The variance from a way to take means. A numerical one is taken about the mean, so that nothing cancels."""
    centre = sp.S.Zero
    if not mean.value.free_symbols:
        value = number(mean.value)
        if not MP.isfinite(value):
            return derive(sp.nan if MP.isnan(value) else sp.oo, Rule.DIVERGENCE, mean, of=function)
        centre = sp.Rational(MP.nstr(value, 14)) if is_numerical(mean.value) else centre
    elif mean.value.has(sp.oo) and not mean.value.has(sp.Integral, sp.Sum):
        return derive(sp.oo, Rule.DIVERGENCE, mean, of=function)
    second = expect((function - centre) ** 2)
    spread = second.value if is_infinite(second.value) else tidy(second.value - (mean.value - centre) ** 2)
    return derive(spread, Rule.DEFINITION, mean, second, of=function)


def modes(distribution: Declaration, known: Assumptions) -> Derived[list[sp.Expr]]:
    """The highest points, by search: one, unless there is a tie."""
    if not distribution.discrete and any(part.discrete for _, part in distribution.parts):
        raise UndecidedError("a mixture of point masses and a density has no mode")
    try:
        return argmax(_shape(distribution), _X, distribution.support, known)
    except ModelError:
        raise ModelError(f"every value of {distribution} is equally probable, so it has no single mode") from None


def mode(distribution: Declaration, known: Assumptions) -> Derived[sp.Expr]:
    if declared := distribution.declared(distribution.find_mode, known):
        return declared
    found = modes(distribution, known)
    return found.giving(found.value[0])


class _Cumulative:
    """The distribution function of a distribution without symbols, and a rough centre and spread."""

    def __init__(self, distribution: Declaration, known: Assumptions) -> None:
        if distribution.free_symbols:
            raise UndecidedError(f"it has no closed form for {distribution.name}; give the symbols values")
        self.distribution, self.known = distribution, known
        self.lo, self.hi = (evaluate(end) for end in distribution.support[:2])
        self.table: Area | None = None
        if not distribution.discrete and distribution.below(_X) is None and not distribution.parts:
            found = area(inert.Integral(_shape(distribution), (_X, *distribution.support[:2])))
            self.table = found if isinstance(found, Area) else None

    def tail(self, x: Number, upper: bool, far: bool = False) -> Number:
        """P(X > x) or P(X <= x). If `far`, a tiny one is wanted to full relative accuracy."""
        if x < self.lo or x >= self.hi:
            return MP.mpf(upper == (x < self.lo))
        if self.table:
            below = MP.mpf(self.table.share_below(self.table.precision.number(x)))
            if (share := 1 - below if upper else below) > 1e-3 or not far:
                return max(share, MP.zero)
        return self._tail(self.distribution, x, upper)

    def _tail(self, distribution: Declaration, x: Number, upper: bool) -> Number:
        if distribution.parts:
            return sum(number(weight) * self._tail(part, x, upper) for weight, part in distribution.parts)
        support, bound = distribution.support, sp.Integer(int(x)) if MP.isint(x) else sp.Float(x, MP.dps)
        if support.points:
            points = (point for point in support.points if (number(point) > x) == upper)
            return number(sp.Add(*(value_at(distribution.written(point), {}, self.known) for point in points)))
        part = support.above(bound, self.known, strict=True) if upper else support.below(bound, self.known)
        if part.is_empty(self.known):
            return MP.zero
        found = distribution.mass(part, self.known)
        if found is None:
            series, shape = inert.Sum if support.discrete else inert.Integral, _shape(distribution)
            found = series(shape, (_X, *part[:2])) / series(shape, (_X, *support[:2]))
        return number(found)

    @functools.cached_property
    def start(self) -> tuple[Number, Number]:
        law = self.distribution
        mean, variance = (law.declared(formula, self.known) for formula in (law.find_mean, law.find_variance))
        if mean and variance:
            centre, spread = number(mean.value), MP.sqrt(number(variance.value))
            if MP.isfinite(centre) and MP.isfinite(spread) and spread:
                return centre, spread
        inside = [MP.mpf(peak) for peak in self.table.peaks if self.lo < peak < self.hi] if self.table else []
        centre = inside[0] if inside else evaluate(Support(*law.support[:2]).middle())
        return centre, (abs(centre) or 1) / MP.mpf(100 if inside else 4)

    def quantile(self, q: Number) -> Number:
        tail = functools.partial(self.tail, far=not 1e-3 < q < 1 - 1e-3)
        return searched_quantile(tail, q, self.distribution.support, self.start, 1e-13 if self.table else 1e-17)


def searched_quantile(
    tail: Callable[[Number, bool], Number], q: Number, support: Support, start: tuple[Number, Number], tolerance: float
) -> Number:
    """A quantile from P(X <= x), or P(X > x) if the second argument is true, and a rough centre and spread."""
    upper, lo, hi = q > 0.5, evaluate(support.lo), evaluate(support.hi)
    target, (centre, spread) = MP.log(1 - q if upper else q), start

    def excess(x: Number) -> Number:
        return (MP.log(tail(x, upper)) - target) * (-1 if upper else 1)

    if not support.discrete:
        found = crossing(excess, lo, hi, centre, spread, tolerance)
        return MP.zero if lo < 0 < hi and abs(found) < 1e-8 * spread and abs(excess(MP.zero)) < tolerance else found
    at = functools.cache(lambda k: MP.inf if k >= hi else -MP.inf if k < lo else excess(MP.mpf(k)) + 1e-14)
    low = high = int(centre)
    step = int(spread) + 1
    while at(low) >= 0:
        low, high, step = low - step, low, step * 3
    while at(high) < 0:
        low, high, step = high, high + step, step * 3
    if high - low > 100:  # a line through neighbours narrows it down sooner than halving does
        near = int(between(lambda x: at(int(x)), MP.mpf(low), MP.mpf(high), at(low), at(high), 2 / (high - low)))
        low, high = near - 3 if at(near - 3) < 0 else low, near + 3 if at(near + 3) >= 0 else high
    while high - low > 1:
        low, high = (low, middle) if at(middle := (low + high) // 2) >= 0 else (middle, high)
    return MP.mpf(high)


def quantile(distribution: Declaration, q: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
    needed = known.unproved(relation(sp.Ge, q, 0), relation(sp.Le, q, 1))
    if needed is None:
        raise ModelError(f"a quantile's level must be between 0 and 1, not {q}")
    return derive(_quantile(distribution, q, known), Rule.QUANTILE, provided=needed, of=distribution)


def _quantile(distribution: Declaration, q: sp.Expr, known: Assumptions) -> sp.Expr:
    if q in (0, 1) and not distribution.support.points:
        return distribution.support[q]
    if (closed := distribution.inverse(q)) is not None:
        return known.refined(closed)
    if (table := _listing(distribution, known, _MOST_LISTED // 4)) is not None:
        reached = sp.S.Zero
        for value, chance in table:
            reached += chance
            is_rounded = is_numerical(reached) and not reached.free_symbols
            signs = known.compare(as_float(number(reached) + 1e-14) if is_rounded else reached, q)
            if signs & NEGATIVE and signs & POSITIVE:
                raise UndecidedError("which value it is depends on the values of the symbols")
            if not signs & NEGATIVE and chance != 0:
                return value
    if not q.is_number:
        raise UndecidedError(f"the quantiles of {distribution.name} have no closed form; give {q} a value")
    found = _Cumulative(distribution, known).quantile(evaluate(q))
    return sp.Integer(int(found)) if distribution.discrete else as_float(found)


def _listing(distribution: Declaration, known: Assumptions, at_most: int) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """Each value with its probability, in order, if there are few."""
    values = distribution.support.values(at_most)
    if values is None:
        return None
    if not all(value.is_number for value in values):
        raise UndecidedError("the order of the values depends on the symbols")
    return [(value, value_at(distribution.written(value), {}, known)) for value in values]


def highest_density(distribution: Declaration, level: sp.Expr, known: Assumptions) -> Derived[Intervals]:
    """The intervals that hold the given probability and in which the density is highest."""
    if distribution.discrete:
        return derive(_most_probable(distribution, level, known), Rule.ENUMERATION, of=distribution)
    lo, hi = distribution.support[:2]
    top = mode(distribution, known)  # which refuses a flat density

    def leaving_below(share: sp.Expr) -> Derived[Intervals]:
        first, last = (quantile(distribution, q, known) for q in (share, share + level))
        return derive([(first.value, last.value)], Rule.QUANTILE, top, first, last)

    if is_infinite(lo) and is_infinite(hi) and distribution.has_mode:
        right, left = (plain(distribution.written(top.value + side * _X)) for side in (1, -1))
        if tidy(right - left) == 0:
            return leaving_below((1 - level) / 2)
    if distribution.free_symbols and top.value in (lo, hi):
        return leaving_below(sp.S.Zero if top.value == lo else 1 - level)
    cumulative = _Cumulative(distribution, known)
    search = PeakSearch(_shape(distribution), _X, distribution.support, weighted=True)
    if len(search.peaks) == 1 and search.peaks[0][0] in (search.lo, search.hi):
        return leaving_below(sp.S.Zero if search.peaks[0][0] == search.lo else 1 - level)
    found = _level_set(cumulative, search, evaluate(level))
    ends = [(lo if a == search.lo else as_float(a), hi if b == search.hi else as_float(b)) for a, b in found]
    return derive(ends, Rule.QUADRATURE, of=distribution)


def _level_set(cumulative: _Cumulative, search: PeakSearch, level: Number) -> list[list[Number]]:
    """Lower a level line over the peaks until the part above it holds the probability."""
    peaks = sorted(search.peaks)
    inner = [highest(lambda x: -search.height(x), a, b, 1e-9) for (a, _), (b, _) in pairwise(peaks)]
    valleys = [search.lo, *inner, search.hi]
    quartiles = [cumulative.quantile(MP.mpf(q)) for q in (0.25, 0.75)]
    spread, tolerance = (quartiles[1] - quartiles[0]) / 2, 1e-12 if search.coarse or cumulative.table else 1e-16

    def edge(peak: Number, valley: Number, height: Number) -> Number:
        side = 1 if valley > peak else -1
        if peak == valley or (search.lo < valley < search.hi and search.height(valley) >= height):
            return valley
        start, (lo, hi) = peak + side * min(spread, abs(valley - peak) / 2), sorted((peak, valley))
        return crossing(lambda x: side * (height - search.height(x)), lo, hi, start, spread, tolerance)

    def region(height: Number) -> list[list[Number]]:
        found: list[list[Number]] = []
        for (peak, top), (left, right) in zip(peaks, pairwise(valleys), strict=True):
            if top > height:
                a, b = edge(peak, left, height), edge(peak, right, height)
                found.append([found.pop()[0] if found and found[-1][1] == a else a, b])
        return found

    def shortfall(height: Number) -> Number:
        return level - sum(cumulative.tail(b, False) - cumulative.tail(a, False) for a, b in region(height))

    first = min(search.height(x) for x in quartiles)
    first = first if MP.isfinite(first) else max(top for _, top in peaks if MP.isfinite(top)) - 1
    depth = crossing(lambda rise: shortfall(first + rise - 50), -MP.inf, MP.inf, MP.mpf(50), MP.one, tolerance)
    if abs(shortfall(first + depth - 50)) > 1e-9:
        raise UndecidedError("the density is flat at the edge of the region, so the region is not unique")
    return region(first + depth - 50)


def _most_probable(distribution: Declaration, level: sp.Expr, known: Assumptions) -> Intervals:
    """The fewest values that hold at least the probability, as runs of neighbours."""
    cumulative, wanted = _Cumulative(distribution, known), evaluate(level)
    table = _listing(distribution, known, _MOST_LISTED)
    if table is None:
        first, last = (cumulative.quantile(q) for q in ((1 - wanted) / 200, 1 - (1 - wanted) / 200))
        first = cumulative.lo if first - cumulative.lo < 1000 else first
        if last - first > 50_000:
            raise UndecidedError("the region has too many values to list; ask for interval(...)")
        formula, shape = plain(distribution.written(_X)), _shape(distribution)
        whole = number(formula.xreplace({_X: sp.Integer(int(first))})) / evaluate(shape, {_X: first})
        chances = {sp.Integer(k): whole * evaluate(shape, {_X: k}) for k in range(int(first), int(last) + 1)}
    else:
        chances = {value: number(chance) for value, chance in table}
    chosen, held = set(), MP.zero
    for value in sorted(chances, key=lambda value: -chances[value]):
        if held < wanted - 1e-30:
            chosen.add(value)
            held += chances[value]
    if table is None and not distribution.has_mode:
        least = MP.log(min(chances[value] for value in chosen) / whole)
        peaks = PeakSearch(shape, _X, distribution.support).peaks
        if any(height > least and not first <= place <= last for place, height in peaks):
            raise UndecidedError("the region takes in values far out in a tail; ask for interval(...)")
    runs: Intervals = []
    for before, value in pairwise([None, *chances]):
        if value in chosen:
            runs.append((runs.pop()[0] if before in chosen else value, value))
    return runs
