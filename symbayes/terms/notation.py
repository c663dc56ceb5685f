"""Expressions that say how something is written as well as what it is."""

import sympy as sp
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symbayes.terms.building import build

ZERO, ONE = sp.S.Zero, sp.S.One


class Rounded(sp.Expr):
    """A decimal as printed: `Rounded(value, unit)`, the unit being the worth of its last digit.

    0.82 is `Rounded(41/50, 1/100)`. It is taken as exact where that makes a step true, and otherwise as
    standing for anything that rounds to it.
    """

    is_commutative = True

    @property
    def value(self) -> sp.Rational:
        return self.args[0]

    @property
    def unit(self) -> sp.Rational:
        return self.args[1]


class Marked(sp.Expr):
    """`Marked(expr, role)` is `expr` in the colour of its role: prior, likelihood, posterior, predictive or plugin."""

    is_commutative = True

    def __new__(cls, expr: sp.Basic, role: str | Str) -> "Marked":
        return sp.Expr.__new__(cls, sp.sympify(expr, strict=True), Str(str(role)))


class Labelled(Marked):
    """`Labelled(expr, words)` is `expr` with a brace and the words under it."""


class Indicator(sp.Expr):
    """1 where a condition holds and 0 elsewhere."""

    is_commutative = True
    is_nonnegative = True

    def __new__(cls, condition: Boolean) -> sp.Expr:
        if condition in (sp.true, sp.false):
            return sp.S.One if condition else sp.S.Zero
        return sp.Expr.__new__(cls, condition)


class Inert(sp.Expr):
    """An integral, sum or product that SymPy is to leave alone.

    SymPy takes one without symbols for a number, and runs its own slow quadrature whenever it wonders about a sign.
    """

    is_number = False

    def doit(self, **hints: object) -> sp.Expr:
        return self

    def _undecided(self) -> None:
        return None

    _eval_is_zero = _eval_is_finite = _eval_is_positive = _eval_is_negative = _eval_is_integer = _undecided
    _eval_is_extended_positive = _eval_is_extended_negative = _eval_is_extended_real = _undecided
    _eval_is_extended_nonnegative = _eval_is_extended_nonpositive = _undecided


def plain(expr: sp.Basic) -> sp.Basic:
    """The expression without colours or labels, and evaluated as SymPy would. Decimals are kept."""
    if isinstance(expr, Marked):
        return plain(expr.args[0])
    if not expr.args or isinstance(expr, sp.IndexedBase):
        return expr
    return build(expr.func, *map(plain, expr.args))


def exact(expr: sp.Basic) -> sp.Basic:
    """The expression with each decimal taken at its word."""
    if isinstance(expr, Rounded):
        return expr.value
    return build(expr.func, *map(exact, expr.args)) if expr.has(Rounded) else expr


def is_infinite(expr: sp.Basic) -> bool:
    return expr is sp.oo or expr is sp.S.NegativeInfinity
