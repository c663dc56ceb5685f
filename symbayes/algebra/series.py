"""Sums and products over indexed data, brought to a form that shows the sufficient statistics."""

from collections.abc import Iterable
from itertools import count

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import linear_form
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.budget import remembered
from symbayes.terms.building import build, substitute
from symbayes.terms.notation import ONE, Indicator, Inert, is_infinite
from symbayes.terms.series import SERIES, Largest, Smallest
from symbayes.terms.symbols import depends


def normalise(expr: sp.Basic, conditions: Iterable[Boolean] | Assumptions = ()) -> sp.Basic:
    """Multiply out products and split sums, so that each one left is of a single function and has a standard index.

    The result equals `expr` wherever that has a real value.
    """
    if not expr.has(*SERIES) or isinstance(expr, Inert):
        return expr
    return _normalised(expr, conditions if isinstance(conditions, Assumptions) else assumptions_of(tuple(conditions)))


@remembered(64)
def assumptions_of(conditions: tuple[Boolean, ...]) -> Assumptions:
    return Assumptions(conditions)


@remembered(1024)
def _normalised(expr: sp.Basic, known: Assumptions) -> sp.Basic:
    if not isinstance(expr, SERIES) or len(expr.limits[-1]) != 3:
        return build(expr.func, *(normalise(arg, known) for arg in expr.args))
    function, *inner, (index, first, last) = expr.args
    first, last, fresh = normalise(first, known), normalise(last, known), sp.Dummy("i")
    body = substitute(expr.func(function, *inner) if inner else function, {index: fresh})
    series = _Series(fresh, first, last, known.within(fresh, first, last, discrete=True))
    body = normalise(body, series.known)
    if isinstance(expr, sp.Sum):
        return series.sum(body)
    return series.product(body) if isinstance(expr, sp.Product) else series.atom(expr.func, body)


class _Series:
    """Sums and products over one range."""

    def __init__(self, index: sp.Symbol, first: sp.Expr, last: sp.Expr, known: Assumptions) -> None:
        self.index, self.first, self.last, self.known = index, first, last, known
        self.count = last - first + 1

    def atom(self, kind: type, body: sp.Expr) -> sp.Expr:
        taken = {s.name for s in sp.Tuple(body, self.first, self.last).atoms(sp.Symbol) if s != self.index}
        names = (f"i{k}" if k > 3 else "ijkl"[k] for k in count())
        index = sp.Symbol(next(name for name in names if name not in taken))
        return kind(substitute(body, {self.index: index}), (index, self.first, self.last))

    def sum(self, body: sp.Expr) -> sp.Expr:
        if is_infinite(self.count):  # the parts of a series that converges need not
            constant, rest = body.as_independent(self.index, as_Add=False)
            return constant * self.atom(sp.Sum, rest)
        form = linear_form(body, self.index, self.known)
        return sp.Add(*(c * (self.count if f is ONE else self.atom(sp.Sum, f)) for f, c in form.items()))

    def product(self, body: sp.Expr) -> sp.Expr:
        if is_infinite(self.count):
            return self.atom(sp.Product, body)
        if isinstance(body, Indicator):
            return self.always(body.args[0])
        if not depends(body, self.index):
            return self.raised(body, self.count)
        if body.is_Mul:
            return sp.Mul(*map(self.product, body.args))
        base, exponent = body.as_base_exp()
        if isinstance(base, sp.Product) and not depends(base.limits[-1], self.index) and base.function.is_Pow:
            inner, power = base.function.args
            if not depends(inner, self.index):  # as in the likelihood of categorical data
                return normalise(sp.Product(inner ** self.sum(power * exponent), *base.limits), self.known)
        if exponent is ONE:
            return self.atom(sp.Product, body)
        if not depends(base, self.index):
            return self.raised(base, self.sum(exponent))
        apart = [f for f in sp.Mul.make_args(base) if self.known.nonnegative(f)] if base.is_Mul else []
        if apart:
            rest = sp.Mul(*(factor for factor in base.args if factor not in apart))
            return sp.Mul(*(self.product(build(sp.Pow, factor, exponent)) for factor in (*apart, rest)))
        if not depends(exponent, self.index):
            return self.raised(self.product(base), exponent)
        return self.atom(sp.Product, body)

    def raised(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if base is sp.E or isinstance(base, sp.exp):
            return sp.exp(base.as_base_exp()[1] * exponent)
        if base.is_Pow and (self.known.nonnegative(base.base) or exponent == self.count):
            return build(sp.Pow, base.base, base.exp * exponent)
        if base.is_Mul and (exponent == self.count or all(map(self.known.nonnegative, base.args))):
            return sp.Mul(*(self.raised(factor, exponent) for factor in base.args))
        return base if isinstance(base, Indicator) and exponent == self.count else build(sp.Pow, base, exponent)

    def always(self, condition: Boolean) -> sp.Expr:
        """The indicator that a condition holds at every index."""
        if not depends(condition, self.index):
            return Indicator(condition)
        if isinstance(condition, sp.And):
            return sp.Mul(*map(self.always, condition.args))
        if isinstance(condition, sp.Rel) and condition.rel_op not in ("==", "!="):
            form = linear_form(condition.gts - condition.lts, self.index, self.known)
            rest, strict = form.pop(ONE, sp.S.Zero), "=" not in condition.rel_op
            if len(form) == 1:
                ((function, slope),) = form.items()
                if self.known.sign(slope) == POSITIVE:
                    return Indicator((sp.Gt if strict else sp.Ge)(self.atom(Smallest, function), -rest / slope))
                if self.known.sign(slope) == NEGATIVE:
                    return Indicator((sp.Lt if strict else sp.Le)(self.atom(Largest, function), -rest / slope))
        return self.atom(sp.Product, Indicator(condition))
