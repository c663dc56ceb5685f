"""Expressions compiled to closures over NumPy arrays, in logarithms, for the many points that quadrature needs."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from symbayes.algebra.floats import MP, Compiled, Point, compiled_formula
from symbayes.algebra.special import CDF, gamma_factors
from symbayes.budget import spend
from symbayes.errors import UndecidedError
from symbayes.numerics.quadrature import or_undefined
from symbayes.numerics.summation import is_sum_of_rows
from symbayes.terms.building import Held
from symbayes.terms.notation import Indicator, Marked, Rounded
from symbayes.terms.series import DataElement

Signed = tuple[Any, Any]  # the signs, and the logarithms of the sizes
Logs = Callable[[Point], Signed]
Nested = Callable[[sp.Expr, list[Point]], list[tuple[float, float]]]

_CELLS = 2_000_000  # of a table of points by observations that is held at once
_LARGEST_SHAPE = 2000  # past which a distribution function loses too many digits in floating point
_NAMED_ALIKE = ("exp", "sin", "cos", "tan", "tanh", "sinh", "cosh", "sign", "floor")
_PLAIN: dict[type, Callable[..., Any]] = {
    sp.Add: lambda *terms: functools.reduce(operator.add, terms),
    sp.Mul: lambda *factors: functools.reduce(operator.mul, factors),
    sp.Max: lambda *args: functools.reduce(np.maximum, args),
    sp.Min: lambda *args: functools.reduce(np.minimum, args),
    sp.And: lambda *args: functools.reduce(np.logical_and, args),
    sp.Or: lambda *args: functools.reduce(np.logical_or, args),
    Indicator: lambda holds: holds * 1.0,
    sp.erf: np.vectorize(math.erf, otypes=[float]),
    **{sp.Pow: np.power, sp.Abs: np.abs, sp.Not: np.logical_not, sp.ceiling: np.ceil, sp.atan: np.arctan},
    **{sp.Lt: np.less, sp.Le: np.less_equal, sp.Gt: np.greater, sp.Ge: np.greater_equal},
    **{sp.Eq: np.equal, sp.Ne: np.not_equal},
    **{getattr(sp, name): getattr(np, name) for name in _NAMED_ALIKE},
}


def _log_gamma(z: float) -> float:
    if 0 < z < 1e300:
        return math.lgamma(z)
    return math.inf if z > 0 or (z <= 0 and z == math.floor(max(z, -1e300))) else math.nan


log_gammas = np.vectorize(_log_gamma, otypes=[float])


def applied(function: Callable[..., Any], *parts: Compiled) -> Compiled:
    """A function of some compiled expressions, compiled."""
    return lambda point: function(*[part(point) for part in parts])


class Arrays:
    """A compiler. `nested` gives the sign and the logarithm of an inner integral or sum at some points."""

    def __init__(self, nested: Nested) -> None:
        self.nested = nested

    def logs(self, expr: sp.Expr) -> Logs:
        if expr.is_number and not expr.has(sp.Integral):
            constant = _sign_and_logarithm(expr, {})
            return lambda point: constant
        if isinstance(expr, Held | Marked | Rounded):
            return self.logs(expr.args[0])
        if isinstance(expr, sp.exp):
            return applied(lambda exponent: (1.0, exponent), self.values(expr.args[0]))
        if expr.is_Mul:
            return applied(functools.partial(_product, expr.args), *map(self.logs, expr.args))
        if expr.is_Pow:
            return applied(_power, self.logs(expr.base), self.values(expr.exp))
        if factors := gamma_factors(expr):
            parts = [(self.values(argument), power) for argument, power in factors]
            return lambda point: (1.0, _unless_cancelled([power * log_gammas(z(point)) for z, power in parts]))
        if isinstance(expr, CDF):
            return self._chance(expr)
        if expr.is_Add and not is_modest(expr):
            return applied(_sum, *map(self.logs, expr.args))
        if isinstance(expr, sp.Product) and expr.has(DataElement):
            return self._rows(expr, self.logs(expr.function))
        if type(expr) in _PLAIN or isinstance(expr, sp.Symbol | sp.log | DataElement) or is_sum_of_rows(expr):
            return applied(lambda value: (np.sign(value), np.log(np.abs(value))), self.values(expr))
        return self._one_by_one(expr)

    def values(self, expr: sp.Basic) -> Compiled:
        if expr.is_Symbol:
            return operator.itemgetter(expr)
        if expr in (sp.true, sp.false) or (expr.is_number and not expr.has(sp.Integral)):
            constant = np.float64(compiled_formula(expr)({}))
            return lambda point: constant
        if isinstance(expr, DataElement):
            column = np.array(getattr(expr.args[1], "numbers", None) or list(map(float, expr.args[1])), dtype=float)
            rows = expr.args[0].indices[0]
            return lambda point: column[point[rows]]
        if isinstance(expr, sp.log):
            return applied(lambda logs: np.where(logs[0] < 0, np.nan, logs[1]), self.logs(expr.args[0]))
        if is_sum_of_rows(expr):
            summed = self._rows(expr, applied(lambda term: (1.0, term), self.values(expr.function)))
            return lambda point: summed(point)[1]
        if function := _PLAIN.get(type(expr)):
            return applied(function, *map(self.values, expr.args))
        return applied(lambda logs: logs[0] * np.exp(logs[1]), self.logs(expr))

    def _chance(self, expr: CDF) -> Logs:
        args, fine = [self.values(arg) for arg in expr.args], self._one_by_one(expr)

        def at(*numbers: float) -> float:
            try:
                return math.nan if math.isnan(sum(numbers)) else float(expr.logarithm(math, *map(float, numbers)))
            except (UndecidedError, ArithmeticError, ValueError):
                return math.nan

        each = np.vectorize(at, otypes=[float])

        def chance(point: Point) -> Signed:
            values = [arg(point) for arg in args]
            large = any(np.min(shape) > _LARGEST_SHAPE for shape in values[:-1])
            return fine(point) if large else (1.0, each(*values))

        return chance

    def _rows(self, series: sp.Expr, term: Logs) -> Logs:
        """The signs multiplied and the second parts added over the rows of the data, which run along a new axis."""
        (index, first, last), free = series.limits[0], series.free_symbols

        def total(point: Point) -> Signed:
            spread = {symbol: np.asarray(point[symbol])[..., None] for symbol in free}
            step = max(1, _CELLS // max([1, *(value.size for value in spread.values())]))
            sign, size = 1.0, 0.0
            for start in range(first - 1, last, step):
                signs, sizes = term({**spread, index: slice(start, min(start + step, last))})
                sign = sign * (np.prod(signs, axis=-1) if np.ndim(signs) else signs)
                size = size + np.sum(sizes, axis=-1)
            return sign, size

        return total

    def _one_by_one(self, expr: sp.Expr) -> Logs:
        stand_ins = {entry: sp.Dummy() for entry in expr.atoms(DataElement) if entry.free_symbols <= expr.free_symbols}
        bare, sources = expr.xreplace(stand_ins), {symbol: entry for entry, symbol in stand_ins.items()}
        symbols = list(bare.free_symbols)
        inputs = [self.values(sources.get(symbol, symbol)) for symbol in symbols]
        at_each = self.nested if isinstance(bare, sp.Integral | sp.Sum) else _in_high_precision

        def logs(point: Point) -> Signed:
            columns = np.broadcast_arrays(0.0, *(value(point) for value in inputs))
            rows = list(zip(*(column.ravel().tolist() for column in columns), strict=True))
            distinct = list(dict.fromkeys(rows))
            points: list[Point] = [dict(zip(symbols, row[1:], strict=True)) for row in distinct]
            found = dict(zip(distinct, at_each(bare, points), strict=True))
            signs, sizes = np.array([found[row] for row in rows]).T.reshape(2, *columns[0].shape)
            return signs, sizes

        return logs


def _product(factors: tuple[sp.Expr, ...], *parts: Signed) -> Signed:
    size = _unless_cancelled([size for _, size in parts])
    for factor, (_, own) in zip(factors, parts, strict=True):
        size = np.where(own < 0, -np.inf, size) if isinstance(factor, Indicator) else size
    return functools.reduce(operator.mul, [sign for sign, _ in parts]), size


def _power(base: Signed, exponent: Any) -> Signed:
    sign, size = base
    size = np.where(exponent == 0, 0.0, size * exponent) if np.ndim(exponent) or not exponent else size * exponent
    if np.min(sign) >= 0:
        return 1.0, size
    sign = np.where(sign < 0, np.power(-1.0, exponent), 1.0)
    return sign, np.where(np.isnan(sign), np.nan, size)


def _sum(*parts: Signed) -> Signed:
    if len(parts) == 2 and np.all(parts[0][0] * parts[1][0] < 0):  # as in 1 - exp(-x), to full accuracy
        (sign, first), (_, second) = parts
        gap = np.where(first == second, 0.0, first - second)
        return sign * np.sign(gap), np.maximum(first, second) + np.log(-np.expm1(-np.abs(gap)))
    top = functools.reduce(np.maximum, [size for _, size in parts])
    top = np.where(np.isinf(top), 0.0, top)
    found = sum(np.where(size == -np.inf, 0.0, sign * np.exp(size - top)) for sign, size in parts)
    return np.sign(found), top + np.log(np.abs(found))


def _sign_and_logarithm(expr: sp.Expr, point: Point) -> tuple[float, float]:
    value = compiled_formula(expr)(point)
    return (-1.0 if value < 0 else 1.0), float(MP.log(abs(value)))


def _in_high_precision(expr: sp.Expr, points: list[Point]) -> list[tuple[float, float]]:
    with MP.workdps(20):
        return [or_undefined(_sign_and_logarithm, expr, point) for point in points]


def _unless_cancelled(logs: list[Any]) -> Any:
    """The sum of some logarithms, or nan where they cancel so far that rounding error is all that is left."""
    total = functools.reduce(operator.add, logs)
    largest = functools.reduce(np.maximum, map(np.abs, logs))
    return np.where(largest > 1e11 * (1 + np.abs(total)), np.nan, total)


def is_modest(expr: sp.Expr) -> bool:
    """Whether a sum's terms are safe from overflow and underflow, as those of a short polynomial are."""
    if expr.is_Atom or isinstance(expr, DataElement | sp.log | sp.Abs | sp.sin | sp.cos):
        return not expr.is_Rational or max(abs(expr.p), expr.q) < 10**100
    if expr.is_Pow:
        return bool(expr.exp.is_Rational and abs(expr.exp) <= 4) and is_modest(expr.base)
    return (expr.is_Add or expr.is_Mul) and all(map(is_modest, expr.args))


def integrand(logs: Logs, x: sp.Symbol, point: Point) -> Callable[[list[float]], tuple[list[float], list[float]]]:
    """A compiled expression as a function of a list of values of `x`."""

    def at(points: list[float]) -> tuple[list[float], list[float]]:
        spend(40 + len(points) // 4)
        with np.errstate(all="ignore"):
            signs, sizes = logs({**point, x: np.array(points, dtype=float)})
            flat = np.zeros(len(points))
            return np.where(flat + signs < 0, -1.0, 1.0).tolist(), (flat + sizes).tolist()

    return at
