"""Choose a plot's range, points and ticks. Every format draws these same numbers."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.floats import MP, Number
from symbayes.derivation.blocks import Curve, Plot
from symbayes.errors import SymbayesError
from symbayes.families import Density, Distribution, Mixture
from symbayes.numerics.evaluate import compiled
from symbayes.numerics.integrals import number
from symbayes.numerics.maximum import PeakSearch
from symbayes.terms.notation import plain

_X = sp.Dummy("x")
_POINTS, _MOST_SPIKES = 60, 6
_FAINT = 0.004  # of the height: a curve lower than this cannot be told from the axis

Span = tuple[float, float]
Points = list[tuple[float, float]]
Samples = list[tuple[float, Number]]  # before scaling, when a height may be past the range of a float
Height = Callable[[float], Number | None]


class DrawnCurve(NamedTuple):
    label: str
    role: str
    points: Points
    leads: bool
    bars: bool


class Figure(NamedTuple):
    """`top` is the frame's height, which no point passes. `shaded` are the leading series' points to fill under.

    `gap` is the distance between bars, and 0 for curves.
    """

    lo: float
    hi: float
    top: float
    gap: float
    series: list[DrawnCurve]
    shaded: Points
    ticks: list[tuple[float, str]]


def figure(plot: Plot) -> Figure | None:
    """None if the plot has no distribution that can be evaluated."""
    windows = {curve: window for curve in plot.curves if (window := _windows(curve.source))}
    if not windows:
        return None
    lead = list(windows)[-1]
    discrete = bool(lead.source.support.discrete)
    lo, hi = _range(lead, windows)
    exact = {_float(point): point for curve in windows for point in curve.source.support.points}
    heights = {curve: _height(curve, plot.variable, exact) for curve in plot.curves}
    ends = [min(max(_float(end), lo), hi) for end in plot.shade or ()]
    if discrete:
        grid = _values(lead, lo, hi)
        values = {curve: [(x, y) for x in grid if (y := height(x)) is not None] for curve, height in heights.items()}
    else:
        values = {c: _sample(height, lo, hi, windows.get(c, windows[lead]), ends) for c, height in heights.items()}
    values = {curve: points for curve, points in values.items() if any(y for _, y in points)}
    if lead not in values:
        return None
    scales = {curve: _normaliser(curve.source, values[curve], exact) for curve in windows if curve in values}
    peak = _peak(values[lead], discrete) * scales[lead]
    series = []
    for curve, points in values.items():
        scale = scales.get(curve) or _scale(points, peak, discrete)
        # Bars of every series would hide one another if there were many values.
        bars = discrete and (curve is lead or len(points) * len(values) <= 40)
        label = curve.label if curve in scales else f"{curve.label} (scaled)"
        series.append(DrawnCurve(label, curve.role, [(x, float(y * scale)) for x, y in points], curve is lead, bars))
    top = 1.06 * min(2.5 * float(peak), max(_peak(line.points, discrete) for line in series))
    lo, hi = _trimmed(series, top, lead, discrete)
    series = [line._replace(points=[(x, min(y, top)) for x, y in line.points if lo <= x <= hi]) for line in series]
    leading = next(line for line in series if line.leads)
    shaded = [(x, y) for x, y in leading.points if ends and ends[0] <= x <= ends[1]]
    gap = min((b - a for a, b in pairwise(grid)), default=1) if discrete else 0
    whole = discrete and all(x == int(x) for x in grid)
    return Figure(lo - 0.6 * gap, hi + 0.6 * gap, top, gap, series, shaded, _ticks(lo, hi, whole))


def _float(expr: sp.Basic) -> float:
    return float(expr) if expr in (sp.oo, -sp.oo) else float(number(sp.sympify(expr, strict=True)))


def _bounds(distribution: Distribution) -> Span:
    return _float(distribution.support.lo), _float(distribution.support.hi)


def _windows(source: sp.Basic) -> list[Span]:
    """Where a proper distribution with numeric parameters has nearly all of its mass: a span for each part."""
    if not isinstance(source, Distribution) or source.is_vector or source.free_symbols:
        return []
    if isinstance(source, Mixture):
        return [window for _, part in source.parts for window in _windows(part)]
    with suppress(SymbayesError, OverflowError):
        if not source.proper:
            return []
        least, most = _bounds(source)
        lo, hi = (least, most) if source.support.points else _bulk(source)
        lo, hi = max(lo, least), min(hi, most)
        return [(lo, hi), *_spikes(source, hi - lo)] if 1e-12 * abs(lo) < hi - lo < math.inf else []
    return []


def _spikes(distribution: Distribution, bulk: float) -> list[Span]:
    """A span round each peak that a grid over the bulk would step over."""
    if not isinstance(distribution, Density) or distribution.has(sp.Integral):
        return []
    search = PeakSearch(plain(distribution.shape(_X)), _X, distribution.support, weighted=True)
    spans = []
    for place, height in search.peaks[:_MOST_SPIKES]:
        width = bulk / _POINTS
        if not search.lo < place - width < place + width < search.hi or height < search.peaks[0][1] - 7:
            continue
        while width > 1e-9 * bulk and search.height(place + width) < height - 2:
            width /= 2
        if width < bulk / _POINTS:
            spans += [(float(place) - k * width, float(place) + k * width) for k in (60, 5)]
    return spans


def _bulk(distribution: Distribution) -> Span:
    with suppress(SymbayesError):
        mean, spread = _float(distribution.mean), 4.5 * math.sqrt(_float(distribution.variance))
        # A heavy tail can make the standard deviation far wider than the bulk.
        if math.isfinite(mean + spread) and not 0 < mean - _bounds(distribution)[0] < spread / 10:
            return mean - spread, mean + spread
    lo, hi = (_float(distribution.quantile(sp.Rational(k, 10))) for k in (1, 9))
    return lo - (hi - lo), hi + (hi - lo)


def _hull(spans: list[Span]) -> Span:
    return min(lo for lo, _ in spans), max(hi for _, hi in spans)


def _range(lead: Curve, windows: dict[Curve, list[Span]]) -> Span:
    """The leading curve's span, widened for the others only so far as leaves its shape clear."""
    start, stop = _hull(windows[lead])
    reach = 1.5 * (stop - start)
    least, most = _bounds(lead.source)
    if most - least <= 4 * reach:
        start, stop = least, most
    elif start - least < reach / 10:
        start = least
    lo, hi = _hull([(start, stop), *map(_hull, windows.values())])
    return max(lo, start - reach), min(hi, stop + reach)


def _height(curve: Curve, variable: sp.Basic, exact: Mapping[float, sp.Expr]) -> Height:
    """None where the curve has no finite value. `exact` has the value that each bar's place stands for."""
    if isinstance(curve.source, sp.Expr):
        formula, (least, most) = curve.source.xreplace({variable: _X}), (-math.inf, math.inf)
    else:
        formula, (least, most) = plain(curve.source.shape(_X)), _bounds(curve.source)

    def height(at: float) -> Number | None:
        if not least <= at <= most:
            return MP.zero
        with suppress(SymbayesError):
            value = compiled(formula)({_X: exact.get(at, MP.mpf(at))})
            return value if 0 <= value < MP.inf else None
        return None

    return height


def _values(lead: Curve, lo: float, hi: float) -> list[float]:
    """Where to draw the bars of a discrete distribution: at every value, or at evenly spaced ones if there are many."""
    points = sorted(map(_float, lead.source.support.points))
    return points or [*range(math.ceil(lo), math.floor(hi) + 1, math.ceil((hi - lo) / _POINTS))]


def _sample(height: Height, lo: float, hi: float, windows: list[Span], ends: list[float]) -> Samples:
    """A grid over the range and a finer one in each window, with more points wherever the curve is steep."""
    grid = [lo, hi]
    for start, stop in [(lo, hi), *((max(lo, a), min(hi, b)) for a, b in windows if a < hi and b > lo)]:
        grid = [x for x in grid if not start < x < stop]
        grid += [start + (stop - start) * k / _POINTS for k in range(_POINTS)]
    values = {x: height(x) for x in (*grid, *ends)}
    for _ in range(3):
        step = 0.06 * max((y for y in values.values() if y is not None), default=0)
        for (left, a), (right, b) in pairwise(sorted(values.items(), key=lambda point: point[0])):
            if (a is None) != (b is None) or (a is not None and b is not None and abs(a - b) > step):
                values[(left + right) / 2] = height((left + right) / 2)
    return sorted((x, y) for x, y in values.items() if y is not None)


def _peak(points: Samples, discrete: bool) -> Number:
    """The greatest height, but for a density that is unbounded at an end of the range."""
    heights = [y for _, y in points]
    if discrete or len(points) < 12 or max(heights) > max(heights[0], heights[-1]):
        return max(heights)
    return min(max(heights), 1.3 * max(heights[5:-5]) or max(heights))


def _scale(points: Samples, peak: Number, discrete: bool) -> Number:
    """What gives a curve known only up to a constant an area of 1 in view, or less if it would then hide the lead."""
    area = sum(y for _, y in points) if discrete else sum((b - a) * (u + v) / 2 for (a, u), (b, v) in pairwise(points))
    return min(1 / (area or 1), 0.88 * peak / _peak(points, discrete))


def _normaliser(distribution: Distribution, points: Samples, exact: Mapping[float, sp.Expr]) -> Number:
    """What turns a distribution's shape into its density. It can be costly, so it is found at just one point."""
    x, height = max(points, key=lambda point: point[1])
    constant, varying = plain(distribution.written(_X)).as_independent(_X, as_Add=False)
    return number(constant) * compiled(varying)({_X: exact.get(x, MP.mpf(x))}) / height


def _trimmed(series: list[DrawnCurve], top: float, lead: Curve, discrete: bool) -> Span:
    """The range without the ends where nothing shows, unless an edge of the support is near."""
    xs = sorted({x for line in series for x, _ in line.points})
    seen = [x for line in series for x, y in line.points if y > _FAINT * top]
    lo, hi = min(seen), max(seen)
    if not discrete:
        lo, hi = max((x for x in xs if x < lo), default=lo), min((x for x in xs if x > hi), default=hi)
    least, most = _bounds(lead.source)
    near = 0.6 * (hi - lo)
    lo = xs[0] if xs[0] <= least and lo - least <= near else lo
    return lo, xs[-1] if xs[-1] >= most and most - hi <= near else hi


def _ticks(lo: float, hi: float, whole: bool) -> list[tuple[float, str]]:
    """The closest round numbers whose labels have room."""
    exponent = math.floor(math.log10(max((hi - lo) / 10, whole, abs(lo) * 1e-13)))
    for step in (k * 10.0**exponent for k in (1, 2, 5, 10, 20, 50, 100)):
        places = [k * step for k in range(math.ceil(lo / step - 1e-9), math.floor(hi / step + 1e-9) + 1)]
        ticks = [(x, f"{x:.14g}" if abs(x) < 1e9 else f"{Decimal(f'{x:.14g}').normalize():e}") for x in places]
        if sum(len(label) + 4 for _, label in ticks) <= 56:
            break
    return ticks
