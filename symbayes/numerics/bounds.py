"""Expressions compiled to enclosures, which bound them on each cell of a partition."""

import functools
import math
from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
import sympy as sp

from symbayes.algebra.special import CDF, Phi, gamma_factors
from symbayes.errors import UndecidedError
from symbayes.numerics import enclosures as en
from symbayes.numerics.arrays import Arrays, applied, is_modest, log_gammas
from symbayes.numerics.enclosures import Array, Enclosure, Logarithm
from symbayes.numerics.summation import is_of_rows, is_sum_of_rows
from symbayes.terms.building import Held
from symbayes.terms.notation import Indicator, Marked, Rounded
from symbayes.terms.series import DataElement

# Each symbol's enclosure, the rows that an index runs over, and under MEMORY the parts worked out so far.
Inputs = Mapping[sp.Basic, Any]
MEMORY = sp.Dummy("memory")
Enclosed = Callable[[Inputs], Enclosure]
Logs = Callable[[Inputs], Logarithm]

_HELD_AT_ONCE = 100_000  # cells times rows: small enough for the processor's cache
_HIGHEST_PLAIN_POWER = 4
_positive = partial(Logarithm, 1.0)  # a positive function, from its logarithm
_MONOTONE = (
    *(sp.atan, sp.asin, sp.acos, sp.tanh, sp.sinh, sp.asinh, sp.atanh, sp.erf, sp.erfi, sp.erfinv, sp.erfcinv),
    *(sp.floor, sp.ceiling, sp.sign, sp.Heaviside, sp.polygamma, sp.harmonic, sp.LambertW),
)
_POSITIVE_MONOTONE = (CDF, sp.erfc, sp.besseli, sp.besselk, sp.expint, sp.lowergamma, sp.uppergamma)


class UnboundedError(UndecidedError):
    """Nothing is known of how a function behaves between the points at which it is evaluated."""

    def __init__(self, what: object) -> None:
        super().__init__(f"its peaks cannot be searched for, as no bound is known for {what}")


class Bounds:
    """A compiler."""

    def __init__(self) -> None:
        self.arrays = Arrays(not_nested)
        # What has been integrated out in closed form leaves the same long parts many times over.
        self.logs: Callable[[sp.Expr], Logs] = functools.cache(lambda expr: _once(self._logs(expr)))
        self.values: Callable[[sp.Expr], Enclosed] = functools.cache(lambda expr: _once(self._values(expr)))

    def _logs(self, expr: sp.Expr) -> Logs:
        if expr.is_number and not expr.has(sp.Integral):
            sign, size = self.arrays.logs(expr)({})
            return lambda cells: Logarithm(sign, en.constant(np.float64(size)))
        if (simpler := in_other_terms(expr)) is not None:
            return self.logs(simpler)
        if isinstance(expr, sp.exp):
            return applied(_positive, self.values(expr.args[0]))
        if expr.is_Mul:
            return applied(partial(_product, expr.args), *map(self.logs, expr.args))
        if expr.is_Pow:
            return applied(_power, self.logs(expr.base), self._argument(expr.exp))
        if expr.is_Add and not is_modest(expr):
            return applied(en.add_logarithms, *map(self._tight_logs, expr.args))
        if factors := gamma_factors(expr):
            logs = (applied(partial(_log_gamma, power), self._argument(argument)) for argument, power in factors)
            return applied(lambda *sizes: _positive(en.add(sizes)), *logs)
        if isinstance(expr, Indicator):
            return applied(_indicator, self._condition(expr.args[0], lenient=True))
        if isinstance(expr, sp.Product) and is_of_rows(expr):
            return self._rows(expr, self.logs(expr.function))
        if isinstance(expr, _POSITIVE_MONOTONE):
            size = self._monotone(expr, lambda call: applied(itemgetter(1), self.arrays.logs(call)))
            return applied(_positive, size)
        return applied(en.logarithm, self._argument(expr))

    def _values(self, expr: sp.Expr) -> Enclosed:
        if expr.is_Symbol:
            return lambda cells: cells[expr]
        if isinstance(expr, DataElement) or (expr.is_number and not expr.has(sp.Integral)):
            return applied(en.constant, self.arrays.values(expr))
        if (simpler := in_other_terms(expr)) is not None:
            return self.values(simpler)
        if expr.is_Add or expr.is_Mul:
            join = en.add if expr.is_Add else partial(functools.reduce, en.multiply)
            return applied(lambda *args: join(args), *map(self.values, expr.args))
        if expr.is_Pow and expr.exp.is_Integer and 1 < expr.exp <= _HIGHEST_PLAIN_POWER:
            return applied(partial(en.whole_power, exponent=int(expr.exp)), self._argument(expr.base))
        if isinstance(expr, sp.log):
            return applied(attrgetter("size"), self.logs(expr.args[0]))
        if is_sum_of_rows(expr):
            return applied(attrgetter("size"), self._rows(expr, applied(_positive, self.values(expr.function))))
        return self._function(expr)

    def _function(self, expr: sp.Expr) -> Enclosed:
        if operation := _OPERATIONS.get(type(expr)):
            return applied(operation, *map(self._argument, expr.args))
        if isinstance(expr, _MONOTONE):
            return self._monotone(expr, self.arrays.values)
        if isinstance(expr, Indicator):
            return self._condition(expr.args[0])
        if isinstance(expr, sp.Piecewise):
            return self._cases(expr)
        in_logs = isinstance(expr, (sp.exp, sp.Pow, *_POSITIVE_MONOTONE)) or gamma_factors(expr)
        if not in_logs and not (isinstance(expr, sp.Product) and is_of_rows(expr)):
            raise UnboundedError(type(expr).__name__)
        return applied(en.value, self._tight_logs(expr))

    def _argument(self, expr: sp.Expr) -> Enclosed:
        return applied(en.tightened, self.values(expr)) if _repeats_a_symbol(expr) else self.values(expr)

    def _tight_logs(self, expr: sp.Expr) -> Logs:
        logs = self.logs(expr)
        return applied(lambda f: f._replace(size=en.tightened(f.size)), logs) if _repeats_a_symbol(expr) else logs

    def _monotone(self, expr: sp.Expr, compile: Callable[[sp.Expr], Callable[..., Array]]) -> Enclosed:
        moving = {arg: sp.Dummy() for arg in expr.args if not arg.is_number}
        function = compile(expr.func(*(moving.get(arg, arg) for arg in expr.args)))

        def at(*values: Array) -> Array:
            return function(dict(zip(moving.values(), np.broadcast_arrays(*values), strict=True)))

        return applied(lambda *args: en.monotone(at, args), *map(self._argument, moving))

    def _condition(self, condition: sp.Basic, lenient: bool = False) -> Enclosed:
        """1 where it holds and 0 elsewhere. If `lenient`, a jump that the samples show is no slack."""
        if condition in (sp.true, sp.false):
            return lambda cells: en.constant(float(bool(condition)))
        if isinstance(condition, sp.Not | sp.Ne):
            opposite = self._condition(sp.Not(condition), lenient)
            return applied(lambda f: f._replace(samples=1 - f.samples, lo=1 - f.hi, hi=1 - f.lo), opposite)
        if isinstance(condition, sp.And | sp.Or):
            join = np.minimum if isinstance(condition, sp.And) else np.maximum
            return applied(partial(_joined, join), *(self._condition(part, lenient) for part in condition.args))
        if isinstance(condition, sp.Contains):  # it leaves out some of the whole numbers
            return lambda cells: Enclosure(1.0, 0.0, 1.0)
        if not isinstance(condition, sp.Rel):
            raise UnboundedError(condition)
        return applied(partial(_compared, condition.rel_op, lenient), self._argument(condition.lhs - condition.rhs))

    def _cases(self, expr: sp.Piecewise) -> Enclosed:
        cases = [(self.values(value), self._condition(condition)) for value, condition in reversed(expr.args)]

        def piecewise(cells: Inputs) -> Enclosure:
            found = en.constant(np.nan)
            for value, condition in cases:
                own, holds = value(cells), condition(cells)
                lo, hi = np.fmin(own.lo, found.lo), np.fmax(own.hi, found.hi)
                either = Enclosure(np.where(holds.samples > 0, own.samples, found.samples), lo, hi, hi - lo)
                found = en.chosen(holds.lo == 1, own, en.chosen(holds.hi == 0, found, either))
            return found

        return piecewise

    def _rows(self, series: sp.Expr, term: Logs) -> Logs:
        index, first, last = series.limits[0]

        def total(cells: Inputs) -> Logarithm:
            count = max([1, *(np.size(cell.lo) for cell in cells.values() if isinstance(cell, Enclosure))])
            step, signs, size = max(1, _HELD_AT_ONCE // count), 1.0, en.constant(0.0)
            for start in range(first - 1, last, step):
                rows = slice(start, min(start + step, int(last)))
                found, shape = term({**cells, index: rows, MEMORY: {}}), (1, 1, 1, rows.stop - start)
                spread = [np.broadcast_to(f, np.broadcast_shapes(np.shape(f), shape)) for f in found.size]
                part = Enclosure(*(np.sum(field, axis=3, keepdims=True) for field in spread))
                size = en.add([size, part])
                signs = signs * (np.prod(found.signs, axis=-1, keepdims=True) if np.ndim(found.signs) else found.signs)
            return Logarithm(signs, size)

        return total


_OPERATIONS: dict[type, Callable[..., Enclosure]] = {
    sp.Abs: en.absolute,
    sp.sin: partial(en.wave, np.sin),
    sp.cos: partial(en.wave, np.cos),
    sp.Max: lambda *args: functools.reduce(en.larger, args),
    sp.Min: lambda *args: en.negate(functools.reduce(en.larger, map(en.negate, args))),
}


def _once(compute: Callable[[Inputs], Any]) -> Callable[[Inputs], Any]:
    """A compiled part that is worked out once for each set of cells."""

    def remembered(cells: Inputs) -> Any:
        if compute not in cells[MEMORY]:
            cells[MEMORY][compute] = compute(cells)
        return cells[MEMORY][compute]

    return remembered


def not_nested(expr: sp.Expr, points: object) -> list[tuple[float, float]]:
    raise UnboundedError("a function of an integral")


def in_other_terms(expr: sp.Expr) -> sp.Expr | None:
    """The same function, written with those that have bounds."""
    if isinstance(expr, Held | Marked | Rounded):
        return expr.args[0]
    if isinstance(expr, sp.cosh):
        return expr.rewrite(sp.exp, deep=False)
    if isinstance(expr, sp.tan):
        return sp.Mul(sp.sin(expr.args[0]), 1 / sp.cos(expr.args[0]), evaluate=False)
    if isinstance(expr, sp.RisingFactorial | sp.FallingFactorial):
        return expr.rewrite(sp.gamma, piecewise=False)
    if isinstance(expr, sp.loggamma):
        return sp.log(sp.gamma(expr.args[0]), evaluate=False)
    if isinstance(expr, sp.Add) and len(expr.args) == 2:  # 1 + erf(z) would cancel in its tail
        level, wave = expr.as_coeff_Add()
        factor, function = wave.as_coeff_Mul()
        if isinstance(function, sp.erf) and abs(factor) == abs(level):
            return 2 * level * Phi(factor / level * sp.sqrt(2) * function.args[0])
        if function.is_Pow and function.exp == -1 and level != 0:  # and so would 1 - 1/(1 + exp(-z))
            return (level * function.base + factor) * function
    return None


@functools.lru_cache(maxsize=1024)
def _repeats_a_symbol(expr: sp.Expr) -> bool:
    """If no symbol comes twice, plain intervals are exact."""
    nodes, seen = sp.preorder_traversal(expr), []
    for node in nodes:
        if isinstance(node, DataElement):
            nodes.skip()
        elif node.is_Symbol:
            seen.append(node)
    return len(seen) > len(set(seen))


def _product(factors: tuple[sp.Expr, ...], *parts: Logarithm) -> Logarithm:
    size = en.add([part.size for part in parts])
    for factor, part in zip(factors, parts, strict=True):
        if isinstance(factor, Indicator):  # where it is 0, the other factors need not be defined
            size = en.chosen(part.size.hi == -np.inf, en.constant(-np.inf), size)
    return Logarithm(functools.reduce(np.multiply, (part.signs for part in parts)), size)


def _power(base: Logarithm, exponent: Enclosure) -> Logarithm:
    signs, size = base
    if np.min(signs) < 0:
        signs = np.where((signs < 0) & (np.round(exponent.samples) % 2 == 1), -1.0, 1.0)
    return Logarithm(signs, en.multiply(size, exponent))


def _indicator(holds: Enclosure) -> Logarithm:
    """One that jumps within a cell counts there as 1, so that the other factors stay smooth."""
    slack = np.where(holds.slack > 0, np.inf, 0.0)
    return _positive(Enclosure(np.log(holds.hi), np.log(holds.lo), np.log(holds.hi), slack))


def _log_gamma(sign: int, f: Enclosure) -> Enclosure:
    """Γ(u) = Γ(u + 2)/(u (u + 1)), in which each factor is monotone."""
    once, twice = (en.add([f, en.constant(float(k))]) for k in (1, 2))
    rising = en.monotone(lambda u: log_gammas(np.maximum(u, 1.5)), [twice])
    rising = rising._replace(lo=np.where(twice.lo < 1.5, -math.inf, rising.lo))
    found = en.add([rising, en.negate(en.logarithm(f).size), en.negate(en.logarithm(once).size)])
    return found if sign > 0 else en.negate(found)


def _compared(sign: str, lenient: bool, excess: Enclosure) -> Enclosure:
    test = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal}[sign]
    rim = 1e-9 * np.where(excess.width < np.inf, excess.width, 0.0)  # a cell may end at the jump
    at_lo, at_hi = test(excess.lo + rim, 0), test(excess.hi - rim, 0)
    crosses = (excess.lo + rim < 0) & (excess.hi - rim > 0)
    lo, hi = 1.0 * (at_lo & at_hi), 1.0 * (at_lo | at_hi | crosses)
    slack = (hi - lo) * (en.crosses_zero_unseen(excess) if lenient else 1)
    return Enclosure(np.clip(1.0 * test(excess.samples, 0), lo, hi), lo, hi, slack)


def _joined(join: Callable[..., Array], *parts: Enclosure) -> Enclosure:
    samples, lo, hi, slack, _ = zip(*parts, strict=True)
    least, most = functools.reduce(join, lo), functools.reduce(join, hi)
    return Enclosure(functools.reduce(join, samples), least, most, (most - least) * functools.reduce(np.maximum, slack))
