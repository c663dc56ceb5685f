"""Choose a plot's range, points and ticks. Every format draws these same numbers."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.evaluate import MP, Number, compiled, evaluate
from symbayes.algebra.notation import plain
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.render.blocks import Curve, Plot

_X = sp.Dummy("x")
_POINTS = 60
_FAINT = 0.004  # of the height: a curve lower than this cannot be told from the axis

Points = list[tuple[float, float]]


class Series(NamedTuple):
    label: str
    role: str
    points: Points
    leads: bool


class Figure(NamedTuple):
    """`top` is the frame's height, which no point passes. `shaded` are the leading series' points to fill under.

    `gap` is the distance between bars, and 0 for curves.
    """

    lo: float
    hi: float
    top: float
    gap: float
    series: list[Series]
    shaded: Points
    ticks: list[tuple[float, str]]

    @property
    def discrete(self) -> bool:
        return self.gap > 0


def figure(plot: Plot) -> Figure | None:
    """None if the plot has no distribution that can be evaluated."""
    windows = {curve: window for curve in plot.curves if (window := _window(curve))}
    if not windows:
        return None
    lead = list(windows)[-1]
    discrete = bool(lead.source.support.discrete)
    lo, hi = _range(lead, windows)
    heights = {curve: _height(curve, plot.variable) for curve in plot.curves}
    ends = [min(max(_float(end), lo), hi) for end in plot.shade or ()]
    if discrete:
        grid = _values(lead, lo, hi)
        values = {curve: [(x, y) for x in grid if (y := height(x)) is not None] for curve, height in heights.items()}
    else:
        values = {c: _sample(height, lo, hi, windows.get(c, windows[lead]), ends) for c, height in heights.items()}
    values = {curve: points for curve, points in values.items() if any(y for _, y in points)}
    if lead not in values:
        return None
    scales = {curve: _normaliser(curve.source, values[curve]) for curve in windows if curve in values}
    peak = _peak(values[lead], discrete) * scales[lead]
    series = []
    for curve, points in values.items():
        scale = scales.get(curve) or _scale(points, peak, discrete)
        series.append(Series(curve.label, curve.role, [(x, float(y * scale)) for x, y in points], curve is lead))
    top = 1.06 * min(2.5 * float(peak), max(_peak(line.points, discrete) for line in series))
    lo, hi = _trimmed(series, top, lead, discrete)
    series = [line._replace(points=[(x, min(y, top)) for x, y in line.points if lo <= x <= hi]) for line in series]
    leading = next(line for line in series if line.leads)
    shaded = [(x, y) for x, y in leading.points if ends and ends[0] <= x <= ends[1]]
    gap = min((b - a for a, b in pairwise(grid)), default=1) if discrete else 0
    whole = discrete and all(x == int(x) for x in grid)
    return Figure(lo - 0.6 * gap, hi + 0.6 * gap, top, gap, series, shaded, _ticks(lo, hi, whole))


def _float(expr: sp.Basic) -> float:
    return float(expr) if expr in (sp.oo, -sp.oo) else float(evaluate(sp.sympify(expr, strict=True)))


def _bounds(curve: Curve) -> tuple[float, float]:
    return _float(curve.source.support.lo), _float(curve.source.support.hi)


def _window(curve: Curve) -> tuple[float, float] | None:
    """Where a distribution has nearly all of its mass."""
    if not isinstance(curve.source, Distribution) or curve.source.is_vector or curve.source.free_symbols:
        return None
    with suppress(SymbayesError, OverflowError):
        least, most = _bounds(curve)
        if not curve.source.proper:
            return None
        if curve.source.support.points:
            return least, most
        variance = curve.source.variance
        if variance.has(sp.oo, sp.nan):
            lo, hi = (_float(curve.source.quantile(sp.Rational(k, 10))) for k in (1, 9))
            lo, hi = lo - (hi - lo), hi + (hi - lo)
        else:
            mean, spread = _float(curve.source.mean), 4.5 * math.sqrt(_float(variance))
            lo, hi = mean - spread, mean + spread
        lo, hi = max(lo, least), min(hi, most)
        return (lo, hi) if 1e-12 * abs(lo) < hi - lo < math.inf else None
    return None


def _range(lead: Curve, windows: dict[Curve, tuple[float, float]]) -> tuple[float, float]:
    """The leading window, widened for the others only so far as leaves its shape clear."""
    start, stop = windows[lead]
    reach = 1.5 * (stop - start)
    least, most = _bounds(lead)
    if most - least <= 4 * reach:
        windows = {**windows, lead: (least, most)}
        start, stop = least, most
    lo = max(start - reach, min(window[0] for window in windows.values()))
    hi = min(stop + reach, max(window[1] for window in windows.values()))
    return lo, hi


def _height(curve: Curve, variable: sp.Basic) -> Callable[[float], Number | None]:
    """None where the curve has no finite value."""
    if isinstance(curve.source, sp.Expr):
        formula, (least, most) = curve.source.xreplace({variable: _X}), (-math.inf, math.inf)
    else:
        formula, (least, most) = plain(curve.source.shape(_X)), _bounds(curve)

    def height(at: float) -> Number | None:
        if not least <= at <= most:
            return MP.zero
        with suppress(SymbayesError):
            value = compiled(formula)({_X: MP.mpf(at)})
            return value if 0 <= value < MP.inf else None
        return None

    return height


def _values(lead: Curve, lo: float, hi: float) -> list[float]:
    """Where to draw the bars of a discrete distribution: at every value, or at evenly spaced ones if there are many."""
    listed = sorted(map(_float, lead.source.support.points))
    return listed or [*range(math.ceil(lo), math.floor(hi) + 1, math.ceil((hi - lo) / _POINTS))]


def _sample(
    height: Callable[[float], Number | None], lo: float, hi: float, window: tuple[float, float], ends: list[float]
) -> list[tuple[float, Number]]:
    """A grid over the range and another over the curve's own window, with more points wherever it is steep."""
    start, stop = max(lo, window[0]), min(hi, window[1])
    grid = [x for k in range(_POINTS + 1) if not start < (x := lo + (hi - lo) * k / _POINTS) < stop]
    grid += [start + (stop - start) * k / _POINTS for k in range(1, _POINTS) if start < stop]
    values = {x: height(x) for x in (*grid, *ends)}
    for _ in range(3):
        step = 0.1 * max((y for y in values.values() if y is not None), default=0)
        for (left, a), (right, b) in pairwise(sorted(values.items(), key=lambda point: point[0])):
            if (a is None) != (b is None) or (a is not None and b is not None and abs(a - b) > step):
                values[(left + right) / 2] = height((left + right) / 2)
    return sorted((x, y) for x, y in values.items() if y is not None)


def _peak(points: list[tuple[float, Number]], discrete: bool) -> Number:
    """The greatest height, but for a density that is unbounded at an end of the range."""
    margin = 0 if discrete else 0.015 * (points[-1][0] - points[0][0])
    inner = max((y for x, y in points if points[0][0] + margin <= x <= points[-1][0] - margin), default=0)
    highest = max(y for _, y in points)
    return min(highest, 1.3 * inner) if inner else highest


def _scale(points: list[tuple[float, Number]], peak: Number, discrete: bool) -> Number:
    """What gives a curve known only up to a constant an area of 1 in view, or less if it would then tower."""
    area = sum(y for _, y in points) if discrete else sum((b - a) * (u + v) / 2 for (a, u), (b, v) in pairwise(points))
    return min(1 / (area or 1), 1.3 * peak / _peak(points, discrete))


def _normaliser(distribution: Distribution, points: list[tuple[float, Number]]) -> Number:
    """What turns a distribution's shape into its density. It can be costly, so it is found at just one point."""
    x, height = max(points, key=lambda point: point[1])
    return evaluate(plain(distribution.written(_X)), {_X: MP.mpf(x)}) / height


def _trimmed(series: list[Series], top: float, lead: Curve, discrete: bool) -> tuple[float, float]:
    """The range without the ends where nothing shows, unless an edge of the support is near."""
    xs = sorted({x for line in series for x, _ in line.points})
    seen = [x for line in series for x, y in line.points if y > _FAINT * top]
    lo, hi = min(seen), max(seen)
    if not discrete:
        lo, hi = max((x for x in xs if x < lo), default=lo), min((x for x in xs if x > hi), default=hi)
    least, most = _bounds(lead)
    near = 0.6 * (hi - lo)
    return (xs[0] if xs[0] <= least and lo - least <= near else lo), (
        xs[-1] if xs[-1] >= most and most - hi <= near else hi
    )


def _ticks(lo: float, hi: float, whole: bool) -> list[tuple[float, str]]:
    size = max(abs(lo), abs(hi), 1e-300)
    rough = max((hi - lo) / (8 if hi - lo > size / 100 else 5), whole, size * 1e-13)
    exponent = math.floor(math.log10(rough))
    step = next(k * 10.0**exponent for k in (1, 2, 5, 10) if k * 10.0**exponent >= rough)
    digits = max(math.floor(math.log10(size)) - exponent + 1, 6)
    return [
        (k * step, f"{k * step:.{digits}g}")
        for k in range(math.ceil(lo / step - 1e-9), math.floor(hi / step + 1e-9) + 1)
    ]
