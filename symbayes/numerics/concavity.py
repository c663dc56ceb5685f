"""Functions whose form shows that they are log-concave. Such a function has one peak, which a scan cannot miss."""

import numpy as np
import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.special import Phi
from symbayes.numerics.arrays import Arrays
from symbayes.numerics.bounds import in_other_terms, not_nested
from symbayes.terms.notation import Indicator
from symbayes.terms.series import DataElement

CONCAVE, CONVEX = -1, 1


def is_log_concave(expr: sp.Expr, x: sp.Symbol, lo: sp.Expr, hi: sp.Expr) -> bool:
    """False means "not shown". The integral of a log-concave function is log-concave, by Prékopa's theorem."""
    variables, known, factors = [x], Assumptions().within(x, lo, hi), list(sp.Mul.make_args(expr))
    for inner in [factor for factor in factors if isinstance(factor, sp.Integral)]:
        (own, first, last), z = inner.limits[0], sp.Dummy()
        if len(inner.limits) > 1 or first.free_symbols or last.free_symbols:
            return False
        factors.remove(inner)
        factors += sp.Mul.make_args(inner.function.xreplace({own: z}))
        variables, known = [*variables, z], known.within(z, first, last)
    exponent = sp.Add(*(factor.args[0] for factor in factors if isinstance(factor, sp.exp)))
    curvature = _Curvature(variables, known)
    others = (factor for factor in factors if not isinstance(factor, sp.exp))
    return curvature.bends(exponent, CONCAVE) and all(curvature.log_bends(factor, CONCAVE) for factor in others)


class _Curvature:
    def __init__(self, variables: list[sp.Symbol], known: Assumptions) -> None:
        self.variables, self.known = variables, known

    def log_bends(self, expr: sp.Expr, way: int) -> bool:
        if not expr.has(*self.variables):
            return True
        if (simpler := in_other_terms(expr)) is not None:
            return self.log_bends(simpler, way)
        if isinstance(expr, sp.exp):
            return self.bends(expr.args[0], way)
        if expr.is_Mul:
            return all(self.log_bends(factor, way) for factor in expr.args)
        if isinstance(expr, sp.Product):
            return self.log_bends(expr.function, way)
        if expr.is_Pow and not expr.base.has(*self.variables):
            return self._degree(expr.exp) <= 1
        if expr.is_Pow:
            sign = 0 if expr.exp.has(*self.variables) else self._sign(expr.exp)
            return sign != 0 and self.log_bends(expr.base, way * sign)
        if way == CONVEX:
            return expr.is_Add and all(self._sign(term) > 0 and self.log_bends(term, CONVEX) for term in expr.args)
        return self._is_log_concave_atom(expr)

    def _is_log_concave_atom(self, expr: sp.Expr) -> bool:
        if isinstance(expr, Indicator):
            test = expr.args[0]
            return isinstance(test, sp.Lt | sp.Le | sp.Gt | sp.Ge) and self._degree(test.lhs - test.rhs) <= 1
        if isinstance(expr, Phi):
            return self._degree(expr.args[0]) <= 1
        return self._degree(expr) <= 1 and self.known.sign(expr) in (POSITIVE, NEGATIVE)

    def bends(self, expr: sp.Expr, way: int) -> bool:
        terms = [term for term in sp.Add.make_args(expr) if self._degree(term) > 1]
        quadratic = [term for term in terms if self._degree(term) == 2 and term.free_symbols <= set(self.variables)]
        if quadratic:
            hessian = np.array(sp.hessian(sp.Add(*quadratic), self.variables), dtype=float)
            if np.min(way * np.linalg.eigvalsh(hessian)) < 0:
                return False
        return all(self._term_bends(term, way) for term in terms if term not in quadratic)

    def _term_bends(self, term: sp.Expr, way: int) -> bool:
        coefficient, function = term.as_independent(*self.variables, as_Add=False)
        way *= self._sign(coefficient)
        if way == 0:
            return False
        if isinstance(function, sp.Sum | sp.Add):
            return self.bends(function.function if isinstance(function, sp.Sum) else function, way)
        if isinstance(function, sp.log):
            return self.log_bends(function.args[0], way)
        is_convex = isinstance(function, sp.exp | sp.Abs) or (function.is_Pow and function.exp == 2)
        return way == CONVEX and is_convex and self._degree(function.args[0]) <= 1

    def _degree(self, expr: sp.Expr) -> float:
        """That of a polynomial in the variables as it is written, and infinite for anything else."""
        if not expr.has(*self.variables):
            return 0
        if expr.is_Add or expr.is_Mul:
            return (max if expr.is_Add else sum)(map(self._degree, expr.args))  # type: ignore[operator]
        if expr.is_Pow and expr.exp == 2:
            return 2 * self._degree(expr.base)
        return 1 if expr.is_Symbol else np.inf

    def _sign(self, expr: sp.Expr) -> int:
        """1 if it is never negative, -1 if it is never positive, and otherwise 0."""
        indices = {index for entry in expr.atoms(DataElement) for index in entry.free_symbols}
        if indices and expr.free_symbols == indices:
            values = Arrays(not_nested).values(expr)(dict.fromkeys(indices, slice(None)))
            return 1 if np.all(values >= 0) else -1 if np.all(values <= 0) else 0
        signs = self.known.sign(expr)
        return 1 if not signs & NEGATIVE else -1 if not signs & POSITIVE else 0
