"""The number that an answer stands for, accurate to more than ten digits.

An integral is tried in floating point first, and in 50 digits if that is not accurate enough.
"""

import math
from contextlib import suppress
from itertools import pairwise
from typing import Any

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP, Number, Point, UndefinedError
from symbayes.algebra.linear import linear_form
from symbayes.algebra.roots import roots
from symbayes.budget import remembered
from symbayes.errors import LimitError, UndecidedError
from symbayes.numerics.clenshaw_curtis import FINE, INNER, NO_PEAKS, QUICK, AccuracyError, Integrand, Peaks, Precision
from symbayes.numerics.evaluate import compiled, evaluate
from symbayes.numerics.quadrature import Area, in_logs, or_undefined
from symbayes.numerics.search import between
from symbayes.numerics.summation import Series, is_summed_in_full, outermost_ranges
from symbayes.terms.notation import ONE, is_infinite
from symbayes.terms.series import DataElement
from symbayes.terms.symbols import depends

_DIGITS = (50, 90, 300, 1500)
_MOST_NESTED = 2
_MOST_HINTS = 120


class DimensionError(LimitError):
    """An integral has too many dimensions for quadrature."""


def is_numerical(expr: sp.Basic) -> bool:
    """Whether an expression's value rests on quadrature, a numerical search or floating-point data."""
    return bool(expr.has(sp.Integral, sp.Float, DataElement) or any(not s.free_symbols for s in expr.atoms(sp.Sum)))


def is_divergent(expr: sp.Expr) -> bool:
    """Whether its form shows an expression to be infinite or undefined."""
    return expr.has(sp.nan, sp.zoo) or any(map(is_infinite, sp.Mul.make_args(expr)))


def is_finite(expr: sp.Expr) -> bool:
    """False if the expression is infinite or undefined. One with symbols is taken to be finite."""
    if is_divergent(expr):
        return False
    try:
        return bool(expr.free_symbols or not expr.has(sp.Integral, sp.Sum) or MP.isfinite(number(expr)))
    except UndefinedError:
        return False


@remembered(256)
def number(expr: sp.Expr) -> Number:
    """The value of an expression without symbols: ±inf if it is infinite, and nan if it does not exist."""
    if expr is sp.nan or expr.is_Rational:
        return MP.nan if expr is sp.nan else evaluate(expr)
    marks = {part: sp.Dummy() for part in outermost_ranges(expr)}
    if not marks:
        return _at_rising_precision(expr)
    formula = compiled(expr.xreplace(marks))
    for fine in (False, True):
        areas = {mark: area(part, fine) for part, mark in marks.items()}
        values = {mark: found.total() for mark, found in areas.items()}
        if not all(map(MP.isfinite, values.values())):
            limit = expr.xreplace({part: as_float(values[mark]) for part, mark in marks.items()})
            return MP.nan if limit.has(sp.nan, sp.zoo) else evaluate(limit)
        value = formula(values)
        shifts = [values | {mark: values[mark] + a.size * MP.exp(a.scale) * 1e-15} for mark, a in areas.items()]
        doubt = sum(abs(formula(shifted) - value) for shifted in shifts)
        if doubt <= abs(value) * 1e-12:
            return value
        if fine or any(depth(part) > 1 or part.has(DataElement) for part in marks):
            break
    doubt *= 1e-7 if fine else 10
    if abs(value) <= doubt * 10:
        return MP.zero
    if doubt > abs(value) * 1e-9:
        raise AccuracyError("too many of its digits cancel")
    return value


def as_float(value: Number) -> sp.Expr:
    """A number from a search as a SymPy expression, which is thereby marked as numerical."""
    if MP.isfinite(value):
        return sp.Float(value, 30) if value else sp.S.Zero
    return sp.nan if MP.isnan(value) else sp.oo * int(MP.sign(value))


def _at_rising_precision(expr: sp.Expr) -> Number:
    """The value at rising precision, until cancellation no longer changes it."""
    if not expr.has(sp.Add):
        return evaluate(expr)
    previous, failure = None, None
    for digits in _DIGITS:
        try:
            with MP.workdps(digits):
                value = evaluate(expr)
        except UndefinedError as error:  # perhaps a division by a difference that has cancelled
            failure, previous = error, None
            continue
        if value and previous is not None and (value == previous or abs(value - previous) < abs(value) * 1e-20):
            return +value
        previous = value
    if previous is None and failure:
        raise failure
    if previous:
        raise UndecidedError("too many digits cancel for the value to be computed accurately")
    return MP.zero


def depth(expr: sp.Basic) -> int:
    """How many integrals lie one inside another."""
    inner = max(map(depth, expr.args), default=0) if not isinstance(expr, DataElement) else 0
    return inner + (len(expr.limits) if isinstance(expr, sp.Integral) else 0)


@remembered(256)
def area(expr: sp.Expr, fine: bool = False) -> Area | Series:
    """An `Integral` or a `Sum` without symbols, worked out."""
    if depth(expr) > _MOST_NESTED:
        raise DimensionError(f"it needs an integral in {depth(expr)} dimensions, and the limit is {_MOST_NESTED}")
    plan = _plan(expr)
    if not fine:
        try:
            found = plan.run({}, QUICK)
            if not isinstance(found, Series) or depth(expr) or plan.body.has(DataElement) or plan.agrees(found):
                return found
        except AccuracyError:
            if depth(expr) > 1:
                raise
    return plan.run({}, FINE)


def _nested(expr: sp.Expr, points: list[Point]) -> list[tuple[float, float]]:
    from symbayes.numerics.peaks import of_each

    plan = _plan(expr)
    each = of_each(plan.body, plan.x, (plan.lo, plan.hi), plan.method is Series, points)

    def at(point: Point, peaks: Peaks) -> tuple[float, float]:
        found = plan.run(point, INNER, peaks)
        size = math.log(abs(found.value)) + found.scale if found.value else -math.inf
        return (-1.0 if found.value < 0 else 1.0), size

    return [or_undefined(at, *pair) for pair in zip(points, each, strict=True)]


def quick_integrand(expr: sp.Expr, x: sp.Symbol, point: Point | None = None) -> Integrand:
    """An expression as a function of a list of floats."""
    from symbayes.numerics import arrays

    return arrays.integrand(_in_floats(expr), x, point or {})


@remembered(256)
def _in_floats(expr: sp.Expr) -> Any:
    from symbayes.numerics import arrays

    return arrays.Arrays(_nested).logs(expr)


class _Plan:
    """An integral or a sum with what its formula shows: where it breaks, and where it may peak."""

    def __init__(self, expr: sp.Expr) -> None:
        function, *inner, (self.x, self.lo, self.hi) = expr.args
        self.body = expr.func(function, *inner) if inner else function
        self.method = Series if isinstance(expr, sp.Sum) else Area
        self.breakpoints = Breakpoints(self.body, self.x)

    def agrees(self, series: Series) -> bool:
        """Whether the largest terms are right in floating point. Unlike an integral, a sum does not show its noise."""
        if self.body.has(sp.Sum) and abs(series.scale) < 1e3:
            return True
        largest = sorted(((size, k) for k, (_, size) in series.terms.items() if math.isfinite(size)), reverse=True)
        return all(abs(MP.log(abs(evaluate(self.body, {self.x: k}))) - size) < 1e-11 for size, k in largest[:4])

    def run(self, point: Point, precision: Precision, found: Peaks | None = None) -> Area | Series:
        from symbayes.numerics import peaks

        lo, hi = (precision.number(compiled(end)(point)) for end in (self.lo, self.hi))
        if hi < lo or (hi == lo and self.method is Area):
            return self.method(_zero, precision.number(0), precision.number(1), precision, NO_PEAKS)
        if precision is FINE:
            body = compiled(self.body)
            function = in_logs(lambda value: body({**point, self.x: value}))
        else:
            function = quick_integrand(self.body, self.x, point)
        breaks, axis = real_values(self.breakpoints.breaks, point), peaks.Axis(self.x, self.method is Series)
        if found is None and axis.discrete and is_summed_in_full(hi - lo, precision):
            found = NO_PEAKS
        found = found or peaks.of(self.body, peaks.Span(axis, float(lo), float(hi), tuple(map(float, breaks))))
        breaks += self.breakpoints.hidden_breaks(point, lo, hi, found)
        hints = [*found.hints, *real_values(self.breakpoints.vertices, point)]
        found = found._replace(hints=hints, breaks=list(map(precision.number, breaks)))
        return self.method(function, lo, hi, precision, found)


_plan = remembered(256)(_Plan)


def _zero(points: list[Number]) -> tuple[list[float], list[float]]:
    return [1.0] * len(points), [-math.inf] * len(points)


def real_values(exprs: list[sp.Expr], point: Point) -> list[Number]:
    """Those that are real and finite."""
    values = []
    for expr in exprs:
        with suppress(UndefinedError):
            values.append(compiled(sp.S(expr))(point))
    return list(filter(MP.isfinite, values))


class Breakpoints:
    """Where an expression in `x` jumps or has a kink, and the vertices of its squares, which place a narrow peak."""

    def __init__(self, expr: sp.Expr, x: sp.Symbol) -> None:
        self.x, self.vertices, self.free, known = x, [], expr.free_symbols, Assumptions()
        crossings = [(edge, roots(edge, x, known)) for edge in self._edges(expr)]
        self.breaks = [root for _, found in crossings if found for root in found.value]
        self.unsolved = [edge for edge, found in crossings if found is None]
        for part in (part for part in expr.atoms(sp.Pow, sp.exp, sp.log) if depends(part.args[0], x)):
            for row in self._instances(part.args[0]):
                form = linear_form(row, x, known)
                if form.keys() <= {ONE, x, x**2} and x**2 in form:
                    self.vertices.append(-form.get(x, 0) / (2 * form[x**2]))
                elif form.keys() - {ONE} == {x} and not isinstance(part, sp.exp):
                    smooth = part.is_Pow and part.exp.is_Integer and part.exp > 0
                    (self.vertices if smooth else self.breaks).append(-form.get(ONE, 0) / form[x])

    def _edges(self, expr: sp.Expr) -> list[sp.Expr]:
        """Expressions that pass through zero at each break."""
        edges = [test.lhs - test.rhs for test in expr.atoms(sp.Rel)] + [f.args[0] for f in expr.atoms(sp.Abs, sp.sign)]
        edges += [a - b for extreme in expr.atoms(sp.Max, sp.Min) for a in extreme.args for b in extreme.args if a != b]
        return [row for edge in edges if depends(edge, self.x) for row in self._instances(edge, 2000)]

    def _instances(self, expr: sp.Expr, at_most: int = _MOST_HINTS) -> list[sp.Expr]:
        """The expression at some rows of the data; nothing if it holds the variable of an inner integral."""
        entries = expr.atoms(DataElement)
        has_series = expr.has(sp.Sum, sp.Product, sp.Integral)
        if has_series or expr.xreplace(dict.fromkeys(entries, ONE)).free_symbols - self.free:
            return []
        rows = len(next(iter(entries)).args[1]) if entries else 1
        return [expr.xreplace({e: e.args[1][k] for e in entries}) for k in range(0, rows, rows // at_most + 1)]

    def hidden_breaks(self, point: Point, lo: Number, hi: Number, peaks: Peaks) -> list[Number]:
        """The breaks that have no formula. Each cell of the mesh holds at most one."""
        points = grid(float(lo), float(hi), list(map(float, (*peaks.hints, *peaks.mesh)))) if self.unsolved else []
        return [place for edge in self.unsolved for place in _sign_changes(edge, self.x, point, points)]


def _sign_changes(edge: sp.Expr, x: sp.Symbol, point: Point, points: list[float]) -> list[Number]:
    signs, sizes = quick_integrand(edge, x, point)(points)
    row = [(place, sign) for place, sign, size in zip(points, signs, sizes, strict=True) if size < math.inf]
    brackets = [(MP.mpf(a), MP.mpf(b)) for (a, s), (b, t) in pairwise(row) if s != t]
    if len(brackets) > 50:
        raise AccuracyError("a condition changes too often")

    def exact(value: Number) -> Number:
        return compiled(edge)({**point, x: value})

    return [between(exact, a, b, exact(a), exact(b), 1e-30) for a, b in brackets]


def grid(lo: float, hi: float, centres: list[float]) -> list[float]:
    """Many points of a range: evenly spread, and at every scale around its ends and some centres."""
    steps = [1.15**k for k in range(-200, 250)]
    anchors = {x for x in (lo, hi, 0.0, *centres[:10]) if math.isfinite(x)}
    points = {anchor + side * step for anchor in anchors for side in (-1, 1) for step in steps} | set(centres)
    if math.isfinite(hi - lo):
        points |= {lo + (hi - lo) * k / 1000 for k in range(1000)}
    return sorted(x for x in points if lo < x < hi)
