"""Where a positive function of one variable is highest: exactly if its slope has simple roots, or else by search."""

import math
from itertools import compress

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP, Number, UndefinedError
from symbayes.algebra.roots import Roots, roots
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import tidy
from symbayes.algebra.statistics import Kernel
from symbayes.algebra.support import Support
from symbayes.errors import ModelError, UndecidedError
from symbayes.numerics.evaluate import compiled, evaluate
from symbayes.numerics.integrals import Breakpoints, as_float, grid, number, quick_integrand, real_values
from symbayes.numerics.search import between, highest
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ZERO
from symbayes.terms.relations import relation
from symbayes.terms.series import DataElement
from symbayes.terms.symbols import depends

_TIE = 1e-20
_DIGITS_AGAINST_NOISE = 160
_MOST_TIES = 7


class PeakSearch:
    """The peaks of a function without symbols: their places and the logarithms of their heights, highest first.

    Those that are too low to matter may be missing: by their height or, if `weighted`, by their mass.
    """

    def __init__(self, shape: sp.Expr, x: sp.Symbol, support: Support, weighted: bool = False) -> None:
        from symbayes.numerics import peaks

        self.support, self.lo, self.hi = support, evaluate(support.lo), evaluate(support.hi)
        self.quick = quick_integrand(shape, x)
        self.coarse = shape.has(sp.Integral) or any(len(entry.args[1]) > 300 for entry in shape.atoms(DataElement))
        self._exact = None if self.coarse else lambda value: compiled(shape)({x: value})
        lo, hi, breakpoints = float(self.lo), float(self.hi), Breakpoints(shape, x)
        self.breaks = real_values(breakpoints.breaks, {})
        span = peaks.Span(peaks.Axis(x, support.discrete), lo, hi, tuple(map(float, self.breaks)))
        found = peaks.of(shape, span, weighted)
        if found.doubt:
            raise UndecidedError(f"its highest point cannot be found: {found.doubt}")
        self.breaks += breakpoints.hidden_breaks({}, lo, hi, found)
        hints = [float(x) for x in (*found.hints, *real_values(breakpoints.vertices, {})[:20]) if lo < x < hi]
        points = grid(lo, hi, [*hints, *map(float, self.breaks)])
        if self.coarse:
            points = sorted({*points[:: len(points) // 150], *hints})
        if support.discrete:
            points = sorted({float(round(p)) for p in (*points, self.lo, self.hi) if abs(p) < 1e15})
        row = [(p, size) for p, size in zip(points, self.quick(points)[1], strict=True) if not math.isnan(size)]
        tops = self._peaks(row)
        if not (self.coarse or support.discrete) and not all(self._is_real_peak(place) for place, _ in tops):
            with MP.workdps(_DIGITS_AGAINST_NOISE):
                exact = ((p, float(self.height(MP.mpf(p)))) for p, _ in row if p == 0 or 1e-40 < abs(p) < 1e40)
                tops = self._peaks([(p, size) for p, size in exact if not math.isnan(size)])
        self.peaks = sorted(tops, key=lambda peak: -peak[1])

    def _is_real_peak(self, place: Number) -> bool:
        """Near an end of the range, terms may cancel and their rounding error look like a peak."""
        distance = min(place - self.lo, self.hi - place)
        if MP.isinf(place) or not distance or (distance > 1e-4 and abs(place) < 1e4):
            return True
        with MP.workdps(_DIGITS_AGAINST_NOISE):
            step = min(distance, abs(place) or 1) * MP.mpf(1e-12)
            return all(self.height(place + side * step) <= self.height(place) for side in (-1, 1))

    def height(self, x: Number) -> Number:
        if self._exact is None:
            return MP.mpf(self.quick([float(x)])[1][0])
        try:
            return MP.log(abs(self._exact(x)))
        except UndefinedError:
            return -MP.inf

    def _peaks(self, row: list[tuple[float, float]]) -> list[tuple[Number, Number]]:
        """Each rise and fall that stands out from rounding error, refined."""
        found, low, top = [], -math.inf, None
        for k, (_, size) in enumerate([*row, (0.0, -math.inf)]):
            noise = 1e-12 * (1 + abs(size)) if math.isfinite(size) else 0
            if top is None:
                low, top = (low, k) if size > low + 1e3 * noise else (min(low, size), None)
            elif size > row[top][1]:
                top = k
            elif size < row[top][1] - 1e3 * noise:
                found.append(self._refined(row, top))
                low, top = size, None
        return found

    def _refined(self, row: list[tuple[float, float]], k: int) -> tuple[Number, Number]:
        level = row[k][1] - 1e-9 * (1 + abs(row[k][1]))
        a = next((MP.mpf(p) for p, size in reversed(row[:k]) if size < level), self.lo)
        b = next((MP.mpf(p) for p, size in row[k + 1 :] if size < level), self.hi)
        if MP.isinf(a) or MP.isinf(b):
            return (a if MP.isinf(a) else b), MP.mpf(row[k][1])
        if self.support.discrete:
            while b - a > 2:
                middle = MP.floor((a + b) / 2)
                if self.height(middle + 1) > self.height(middle) + _TIE:
                    a = middle
                else:
                    b = middle + 1 if middle + 1 < b else middle
            best = max(range(int(a), int(b) + 1), key=lambda p: self.height(MP.mpf(p)) - _TIE * (p - a))
            return MP.mpf(best), self.height(MP.mpf(best))
        place = highest(self.height, a, b, 1e-7 if self.coarse else 1e-24)
        close = (b - a) * (1e-6 if self.coarse else 1e-22)
        steps = (1e-6, 1e-9) if self.coarse else (1e-20, 1e-30)
        for corner in (self.lo, self.hi, *self.breaks):
            if abs(place - corner) <= close:
                inward = (b - a) * (1 if corner < b else -1)
                near, nearer = (self.height(corner + inward * step) for step in steps)
                return corner, MP.inf if nearer > near + 1e-3 else nearer
        place = self._polished(place, a, b) if self.coarse else place
        return (MP.zero if abs(place) < close * 1e-3 * (1 if self.coarse else 1e4) else place), self.height(place)

    def _polished(self, place: Number, a: Number, b: Number) -> Number:
        """A root of the slope, which floating point finds to twice as many digits as a highest point."""
        step = min(place - a, b - place) / 4
        while self.height(place) - self.height(place + step) > 2e-4:
            step /= 2

        def slope(x: Number) -> Number:
            return sum(
                w * (self.height(x + k * step) - self.height(x - k * step)) for k, w in enumerate((45, -9, 1), 1)
            )

        left, right = slope(place - step), slope(place + step)
        return between(slope, place - step, place + step, left, right, 1e-11) if left > 0 > right else place


def argmax(expr: sp.Expr, x: sp.Expr, support: Support, known: Assumptions) -> Derived[list[sp.Expr]]:
    """The places at which an expression is highest, in order: one, unless there is a tie. An end counts."""
    if (values := support.values(0)) is not None:
        return _among(expr, x, values, known)
    kernel = Kernel(expr, x, support, known)
    support = kernel.support
    if not kernel.statistics:
        raise ModelError(f"every value of {x} in {support} is equally high, so there is no single highest")
    z = x if x.is_Symbol else sp.Dummy()
    shape = substitute(kernel.completed()[1], {x: z})
    if (values := support.values(60)) is not None:
        return _among(shape, z, values, known)
    slope = None if support.discrete else _slope(kernel)
    if slope is not None and (signs := kernel.known.sign(slope)) in (POSITIVE, NEGATIVE):
        return derive([support.hi if signs == POSITIVE else support.lo], Rule.MAXIMUM, of=expr)
    turns = None if slope is None else roots(sp.expand_mul(sp.numer(slope)), x, kernel.known)
    level = turns.value if turns else []
    level = [root for root in level if known.compare(root, support.lo) & known.compare(support.hi, root) & POSITIVE]
    if (shape.free_symbols - {z}) or support.lo.free_symbols or support.hi.free_symbols:
        return _symbolic(kernel, slope, turns and turns.giving(level))
    smooth = all(statistic.kind in ("line", "power", "quadratic") for statistic in kernel.statistics)
    is_single = smooth and len(level) == 1 and level[0].is_Rational and level[0] not in support[:2]
    if is_single and slope is not None and known.sign(substitute(slope.diff(x), {x: level[0]})) == NEGATIVE:
        return derive(level, Rule.MAXIMUM, of=expr)  # the only turn is a peak
    return derive(_searched(shape, z, support, level), Rule.MAXIMUM, of=expr)


def _searched(shape: sp.Expr, z: sp.Symbol, support: Support, level: list[sp.Expr]) -> list[sp.Expr]:
    """The highest points by search, each in its exact form if it is an end, a kink or one of the `level` points."""
    search = PeakSearch(shape, z, support)
    if not search.peaks:
        raise UndecidedError("no highest point was found")
    best, tie = search.peaks[0][1], 1e-11 if search.coarse else _TIE
    places = sorted(place for place, height in search.peaks if height == best or height > best - tie)
    if support.discrete:
        following = (p + k for p in places for k in range(1, _MOST_TIES) if p + k <= search.hi)
        flat = [p for p in following if MP.isfinite(p) and abs(search.height(p) - best) < tie]
        return [as_float(p) if MP.isinf(p) else sp.Integer(int(p)) for p in sorted({*places, *flat})]
    corners = (corner for corner in search.breaks if search.lo < corner < search.hi and MP.isfinite(best))
    if len(level_corners := sorted({c for c in corners if abs(search.height(c) - best) < tie})) > 1:
        places = level_corners  # the ends of a plateau
    exact = [*support[:2], *(root for root in (*level, *Breakpoints(shape, z).breaks) if root.is_real)]
    return [next((e for e in exact if _agrees(evaluate(e), place)), as_float(place)) for place in places]


def _agrees(a: Number, b: Number) -> bool:
    return bool(a == b or abs(a - b) < 1e-16 * abs(b) < MP.inf)


def _among(expr: sp.Expr, x: sp.Expr, values: tuple[sp.Expr, ...], known: Assumptions) -> Derived[list[sp.Expr]]:
    heights = [substitute(expr, {x: value}) for value in values]
    if not any(height.free_symbols for height in heights):
        best = max(numbers := [number(height) for height in heights])
        is_highest = [found >= best - abs(best) * _TIE for found in numbers]
    elif not any(is_highest := [all(known.at_most(other, height) for other in heights) for height in heights]):
        raise UndecidedError("which value is highest depends on the values of the symbols")
    return derive(list(compress(values, is_highest)), Rule.MAXIMUM, of=expr)


def _slope(kernel: Kernel) -> sp.Expr | None:
    """The derivative of the kernel's logarithm, over one denominator."""
    x, z, logarithm = kernel.x, sp.Dummy(real=True), kernel.logarithm()
    if len(kernel.statistics) > 4 or logarithm.has(sp.Integral, DataElement, sp.Abs) or sp.count_ops(logarithm) > 120:
        return None
    slope = substitute(logarithm, {x: z}).diff(z)
    return None if slope.has(sp.Derivative, sp.polygamma) else sp.together(substitute(slope, {z: x}))


def _symbolic(kernel: Kernel, slope: sp.Expr | None, level: Roots) -> Derived[list[sp.Expr]]:
    """The only level point, if the kernel may fall away from it."""
    x, known, (lo, hi, _, _) = kernel.x, kernel.outer, kernel.support
    root = tidy(known.refined(level.value[0])) if level and len(level.value) == 1 else x
    if slope is not None and level and not depends(root, x):
        # At an end where a factor vanishes the formula needs a proviso; at any other, the peak stops at the end.
        singular = {ZERO, *(line.at for line in kernel.of_kind("line"))} if kernel.of_kind("line") else set()
        tests = [relation(kind, root, end) for kind, end in ((sp.Ge, lo), (sp.Le, hi)) if end in singular]
        bend = kernel.known.sign(sp.factor(substitute(slope.diff(x), {x: root})))
        if bend & NEGATIVE and (needed := known.unproved(*tests)) is not None:
            root = root if hi in singular else known.smaller(root, hi)
            root = root if lo in singular else known.larger(root, lo)
            return derive([root], Rule.MAXIMUM, level, provided=needed)
    raise UndecidedError(f"the highest point in {x} has no closed form while there are symbols; give them values")
