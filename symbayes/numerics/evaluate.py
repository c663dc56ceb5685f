"""High-precision values of expressions with integrals, endless sums, derivatives and limits."""

import functools
from collections.abc import Callable

import sympy as sp

from symbayes.algebra.floats import MP, Bound, Compiled, Compiler, Number, Point, UndefinedError, to_number, whole
from symbayes.errors import UndecidedError
from symbayes.numerics.clenshaw_curtis import FINE, AccuracyError
from symbayes.numerics.quadrature import Area, in_logs
from symbayes.numerics.summation import Series


def evaluate(expr: sp.Basic, point: Point | None = None) -> Number:
    """The value at a point, which maps a Symbol to a number and an IndexedBase to a list."""
    return compiled(expr)({} if point is None else point)


@functools.lru_cache(maxsize=2048)
def compiled(expr: sp.Basic) -> Compiled:
    return CalculusCompiler().guarded(expr)


class CalculusCompiler(Compiler):
    def _long_sum(self, expr: sp.Sum, point: Point, term: Callable[[Number], Number], lo: Number, hi: Number) -> Number:
        if MP.isfinite(hi - lo) and expr.has(sp.Indexed):
            return super()._long_sum(expr, point, term, lo, hi)
        return _quadrature(expr, point, term, lo, hi)

    def on_Integral(self, expr: sp.Integral) -> Compiled:
        lo, hi, body = self._outermost(expr)

        def area(point: Point) -> Number:
            first, last = lo(point), hi(point)
            if first == last:
                return MP.zero
            size = _quadrature(expr, point, body(point), min(first, last), max(first, last))
            return size if first < last else -size

        return area

    def on_Subs(self, expr: sp.Subs) -> Compiled:
        body = self.compile(expr.expr)
        values = {variable: self.compile(value) for variable, value in zip(expr.variables, expr.point, strict=True)}
        return lambda point: body(Bound(point, {variable: value(point) for variable, value in values.items()}))

    def on_Derivative(self, expr: sp.Derivative) -> Compiled:
        *inner, (variable, order) = expr.variable_count
        if not variable.is_Symbol:
            raise UndecidedError(f"the derivative in {variable} has no numerical value here")
        body = self.compile(sp.Derivative(expr.expr, *inner) if inner else expr.expr)
        times = self.compile(order)
        if expr.expr.has(sp.Integral):
            raise UndecidedError("the derivative of an integral cannot be computed accurately")
        return lambda point: MP.diff(
            lambda x: body(Bound(point, {variable: x})), to_number(point[variable]), whole(times(point))
        )

    def on_Limit(self, expr: sp.Limit) -> Compiled:
        function, variable, target, direction = expr.args
        body, goal = self.compile(function), self.compile(target)
        sides = {"+": (1,), "-": (-1,)}.get(str(direction), (1, -1))

        def along(point: Point, path: list[Number]) -> Number | None:
            try:
                return _apparent_limit([body(Bound(point, {variable: x})) for x in path])
            except UndefinedError:
                return None  # the function has no values on this side

        def approached(point: Point) -> Number:
            with MP.workdps(MP.dps + 150):
                limits = [limit for path in _paths(goal(point), sides) if (limit := along(point, path)) is not None]
            if not limits:
                raise UndefinedError("the function has no value near its limit")
            if any(limit != limits[0] and not abs(limit - limits[0]) < abs(limit) * 1e-30 for limit in limits):
                raise UndecidedError("the limit depends on how it is approached")
            return limits[0]

        return approached


def _paths(end: Number, sides: tuple[int, ...]) -> list[list[Number]]:
    """Points ever closer to a limit: even, odd and irrational ones, so that no oscillation passes for a constant."""
    rounds = [MP.mpf(10) ** digits for digits in (25, 40, 55)]
    distances = [[far + offset for far in rounds] for offset in (0, 1, MP.phi)]
    if MP.isinf(end):
        return [[MP.sign(end) * far for far in path] for path in distances]
    return [[end + side / far for far in path] for path in distances for side in sides]


def _apparent_limit(values: list[Number]) -> Number:
    """The limit of three values taken ever closer to it, if they show one plainly."""
    far, near, nearest = map(abs, values)
    if max(far, near, nearest) < 1e-120:
        return MP.zero
    if abs(values[2] - values[1]) <= nearest * 1e-35:
        return values[2]
    if nearest <= near * 1e-4 and near <= far * 1e-4:
        return MP.zero
    if nearest >= near * 1e4 and near >= far * 1e4:
        return MP.sign(values[2]) * MP.inf
    raise UndecidedError("a limit does not settle quickly enough to be computed")


def _quadrature(expr: sp.Basic, point: Point, function: Callable[[Number], Number], lo: Number, hi: Number) -> Number:
    """An integral or a sum, to at least 15 digits and usually to over 22. It is ±inf if it diverges."""
    from symbayes.numerics import peaks  # NumPy is loaded only when there is something to integrate

    method, marks = Series if isinstance(expr, sp.Sum) else Area, peaks.if_bounded(expr, point, float(lo), float(hi))
    found = method(in_logs(function), MP.mpf(lo), MP.mpf(hi), FINE, marks)
    if not found.size or MP.isnan(found.value):
        raise AccuracyError("it has no value" if found.size else "the integrand is zero wherever it was tried")
    return MP.zero if abs(found.value) < FINE.aim * found.size else found.total()
