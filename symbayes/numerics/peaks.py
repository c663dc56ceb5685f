"""Every peak of a function that matters to its integral, or the reason that they cannot all be found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import to_number
from symbayes.algebra.statistics import Kernel
from symbayes.algebra.support import Support
from symbayes.budget import remembered
from symbayes.errors import UndecidedError
from symbayes.numerics.arrays import Arrays
from symbayes.numerics.bounds import not_nested
from symbayes.numerics.clenshaw_curtis import NO_PEAKS, Peaks
from symbayes.numerics.concavity import is_log_concave
from symbayes.numerics.enclosures import GRID, Array
from symbayes.numerics.partition import DEPTH, TOO_NOISY, Axis, Cells, Partition, Search, Searches
from symbayes.numerics.summation import outermost_ranges
from symbayes.terms.notation import Indicator, Inert
from symbayes.terms.series import DataElement

_search = remembered(256)(Search)
_MATTERS_TO_A_MESH = 32  # the depth past which a cell is below the error that quadrature aims for
_TOO_DEEP = "it has several peaks inside a product of integrals, which cannot be searched"


class Span(NamedTuple):
    """The range of one variable, and the points in it at which the function jumps or has a kink."""

    axis: Axis
    lo: float
    hi: float
    breaks: tuple[float, ...]


def of(expr: sp.Expr, span: Span, weighted: bool = True) -> Peaks:
    """The peaks of a function of one variable alone. Its moments have the same ones, and share the search."""
    return _of(_without_moments(expr) if weighted else expr, span, weighted)


@remembered(256)
def _of(expr: sp.Expr, span: Span, weighted: bool) -> Peaks:
    axis, lo, hi, breaks = span
    if not lo < hi or _has_one_peak(expr, axis.variable, lo, hi):
        return NO_PEAKS
    inner = outermost_ranges(expr)
    if len(inner) == 1 and inner[0] in sp.Mul.make_args(expr) and not outermost_ranges(inner[0].function):
        return _of_marginal(expr, inner[0], span)
    if inner:
        return _of_several_marginals(expr, inner, span)
    ranges = Searches(np.array([[lo]]), np.array([[hi]]), {})
    (found,) = _along_lines(_search(expr, (axis,), weighted).partition(ranges, breaks))
    if found.doubt == TOO_NOISY:  # a square that was multiplied out may be the cause
        support = Support(_exactly(lo), _exactly(hi), axis.discrete)
        _, completed = Kernel(expr, axis.variable, support, Assumptions()).completed()
        (found,) = _along_lines(_search(completed, (axis,), weighted).partition(ranges, breaks))
    return found


def of_each(expr: sp.Expr, x: sp.Symbol, ends: sp.Tuple, discrete: bool, points: Sequence[Mapping]) -> list[Peaks]:
    """The peaks in `x` at each of several values of the other symbols."""
    expr = _without_moments(expr)
    if _has_one_peak(expr, x, *ends) or outermost_ranges(expr):  # the outermost integral's search covers inner ones
        return [NO_PEAKS] * len(points)
    given = {symbol: np.array([float(point[symbol]) for point in points]) for symbol in points[0]}
    with np.errstate(all="ignore"):
        lo, hi = (np.zeros(len(points)) + Arrays(not_nested).values(end)(given) for end in ends)
    if not np.any(lo < hi):
        return [NO_PEAKS] * len(points)
    ranges = Searches(lo[:, None], np.fmax(lo, hi)[:, None], given)
    found = _along_lines(_search(expr, (Axis(x, discrete),)).partition(ranges))
    # Whether rounding error matters at one of these points is for the outer integral to say.
    return [peaks._replace(doubt="") if peaks.doubt == TOO_NOISY else peaks for peaks in found]


def highest_sample(expr: sp.Expr, pair: Sequence[sp.Symbol], ends: Sequence[tuple[float, float]]) -> list[float]:
    """The highest point that a search of a rectangle meets."""
    lo, hi = (np.array([side]) for side in zip(*ends, strict=True))
    cells = Search(expr, tuple(Axis(x, False) for x in pair), weighted=False).partition(Searches(lo, hi, {})).cells
    best = int(np.argmax(np.fmax(cells.top - 4 * cells.noise, -np.inf)))
    samples = np.where(cells.samples[best] < np.inf, cells.samples[best], -np.inf)
    place = np.unravel_index(np.argmax(samples), samples.shape)
    return [float(a + (b - a) * GRID[k]) for a, b, k in zip(cells.a[best], cells.b[best], place, strict=True)]


def if_bounded(series: sp.Expr, point: Mapping, lo: float, hi: float) -> Peaks:
    """The peaks of an integrand at a point, or none if it holds a vector or a function that has no bounds."""
    body, *inner, (x, *_) = series.args
    if inner or body.has(sp.Indexed):
        return NO_PEAKS
    values = {symbol: to_number(point[symbol]) for symbol in body.free_symbols - {x}}
    try:
        return of_each(body, x, (sp.S(lo), sp.S(hi)), isinstance(series, sp.Sum), [values])[0]
    except UndecidedError:
        return NO_PEAKS


@remembered(256)
def _has_one_peak(expr: sp.Expr, x: sp.Symbol, lo: float | sp.Expr, hi: float | sp.Expr) -> bool:
    return is_log_concave(expr, x, _exactly(lo), _exactly(hi))


def _exactly(end: float | sp.Expr) -> sp.Expr:
    return sp.Rational(end) if isinstance(end, float) and np.isfinite(end) else sp.S(end)


def _without_moments(expr: sp.Expr) -> sp.Expr:
    """The function without factors such as (x - m)², which are too gentle to raise a peak out of nothing."""
    kept = []
    for factor in sp.Mul.make_args(expr):
        base, power = factor.as_base_exp()
        if isinstance(factor, Inert) and isinstance(factor, sp.Integral):
            kept.append(factor.func(_without_moments(factor.function), *factor.limits))
        elif power not in (1, 2) or not all(term.as_coeff_Mul()[1].is_Atom for term in sp.Add.make_args(base)):
            kept.append(factor)
    return sp.Mul(*kept)


def _along_lines(partition: Partition) -> list[Peaks]:
    cells, depths, doubts = partition
    order = np.lexsort((cells.a[:, 0], cells.owner))
    groups = np.split(order, np.searchsorted(cells.owner[order], np.arange(1, len(doubts))))
    lines = ((cells.select(group), depths[group], doubt) for group, doubt in zip(groups, doubts, strict=True))
    return [Peaks(_summits(line, depth < DEPTH), _mesh(line, depth), doubt) for line, depth, doubt in lines]


def _summits(cells: Cells, is_live: Array) -> list[float]:
    """Each sample that is higher than its neighbours, with those neighbours. The cells are in order on one line."""
    widths = cells.b - cells.a
    places = (cells.a + widths * GRID).ravel()
    is_new = np.diff(places, prepend=-np.inf) > 1e-3 * np.repeat(widths, len(GRID))
    live, noise = (np.repeat(field, len(GRID))[is_new][1:-1] for field in (is_live, cells.noise))
    places, heights = places[is_new], np.fmax(cells.samples.ravel()[is_new], -np.inf)
    with np.errstate(invalid="ignore"):
        rises = heights[1:-1] > heights[:-2] + 4 * noise + 1e-12
    tops = 1 + np.flatnonzero(live & rises & (heights[1:-1] >= heights[2:]))
    return places[np.stack([tops - 1, tops, tops + 1], axis=1).ravel()].tolist()


def _mesh(cells: Cells, depths: Array) -> list[float]:
    """Where the cells that matter begin on the first axis, if they are finer than any scan."""
    a, b = cells.a[:, 0], cells.b[:, 0]
    is_fine = b - a < 0.3 * np.minimum(np.abs(a), np.abs(b))
    return np.unique(a[is_fine & (depths < _MATTERS_TO_A_MESH)]).tolist()


def _of_marginal(expr: sp.Expr, inner: sp.Expr, span: Span) -> Peaks:
    """The peaks of an integral over a second variable, from a search of the plane."""
    body, second, (lo, hi) = _with_fixed_limits(inner)
    joint = sp.Mul(body, *(factor for factor in sp.Mul.make_args(expr) if factor != inner))
    ranges = Searches(np.array([[span.lo, lo]]), np.array([[span.hi, hi]]), {})
    cells, depths, (doubt,) = _search(joint, (span.axis, second)).partition(ranges, span.breaks)
    if doubt:
        return Peaks(doubt=doubt)
    live = cells.select(depths < _MATTERS_TO_A_MESH)
    a, b, tops = live.a[:, 0], live.b[:, 0], live.top
    step = (b - a) * GRID[1]
    places = a + step * np.argmax(np.max(np.fmax(live.samples, -np.inf), axis=2), axis=1)
    summits, is_open = [], np.isfinite(tops)
    while is_open.any():  # the highest box is a peak unless one that is higher still lies beside it
        k = np.argmax(np.where(is_open, tops, -np.inf))
        if not np.any((tops > tops[k]) & (a <= b[k] + 4 * step[k]) & (a[k] - 4 * step[k] <= b)):
            summits += [places[k] - step[k], places[k], places[k] + step[k]]
        is_open &= (places < a[k]) | (places > b[k])
        is_open[k] = False
    # Boxes follow a ridge at its own width, and the integral across it is far smoother than that.
    return Peaks([float(place) for place in summits if span.lo < place < span.hi], _mesh(cells, depths)[::4])


def _with_fixed_limits(inner: sp.Expr) -> tuple[sp.Expr, Axis, tuple[float, float]]:
    """The integrand, its variable and its range, after a change of variable that leaves numbers for limits."""
    (old, lo, hi), z = inner.limits[0], sp.Dummy()
    axis, jacobian, ends = Axis(z, isinstance(inner, sp.Sum)), sp.S.One, (0.0, np.inf)
    if not (lo.free_symbols or hi.free_symbols):
        place, ends = z, (float(lo), float(hi))
    elif lo.is_infinite or hi.is_infinite:
        place = hi - z if lo.is_infinite else lo + z
    elif axis.discrete:
        place, jacobian = lo + z, Indicator(lo + z <= hi)
    else:
        place, jacobian, ends = lo + (hi - lo) * z, hi - lo, (0.0, 1.0)
    return inner.function.xreplace({old: place}) * jacobian, axis, ends


def _of_several_marginals(expr: sp.Expr, inner: list[sp.Expr], span: Span) -> Peaks:
    """Several integrals, as in a plate of random effects, make too many dimensions for bounds.

    So each factor is searched along lines by itself, and an integrand that has several peaks on one is a doubt.
    """
    outside = sp.Mul(*(factor for factor in sp.Mul.make_args(expr) if not outermost_ranges(factor)))
    hints = _of(outside, span, False).hints
    lines = (found for series in inner for found in _on_lines(series, span))
    is_doubtful = any(len(found.hints) > 3 or found.doubt not in ("", TOO_NOISY) for found in lines)
    return Peaks(doubt=_TOO_DEEP) if is_doubtful else Peaks(hints)


def _on_lines(series: sp.Expr, span: Span) -> list[Peaks]:
    """The peaks of an integrand in the outer variable, at some values of its own."""
    entries = (entry for entry in series.atoms(DataElement) if entry.free_symbols <= series.free_symbols)
    body = series.xreplace({entry: entry.args[1][0] for entry in entries})
    point, shares = {}, np.array([0.03, 0.31, 0.57, 0.83, 0.96])
    while inner := outermost_ranges(body):
        function, second, (lo, hi) = _with_fixed_limits(inner[0])
        first = lo if np.isfinite(lo) else min(hi - 20, -10)
        last = hi if np.isfinite(hi) else first + 20
        values = first + (last - first) * shares
        point[second.variable] = np.round(values) if second.discrete else values
        body = body.xreplace({inner[0]: function})
    ranges = Searches(np.full((len(shares), 1), span.lo), np.full((len(shares), 1), span.hi), point)
    return _along_lines(Search(body, (span.axis,), weighted=False).partition(ranges, span.breaks))
