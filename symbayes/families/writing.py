"""Build a formula as a textbook writes it: nothing is reordered or worked out."""

from functools import partial
from typing import TypeAlias

import sympy as sp

from symbayes.terms.notation import ONE

Operand: TypeAlias = sp.Expr | int
gamma = partial(sp.gamma, evaluate=False)
factorial = partial(sp.factorial, evaluate=False)
choose = partial(sp.binomial, evaluate=False)


def times(*factors: Operand) -> sp.Expr:
    return beside(*(part for factor in factors for part in sp.Mul.make_args(_operand(factor))))


def over(above: Operand, below: Operand) -> sp.Expr:
    """A fraction, which stays one factor in a longer product."""
    if _operand(below) is ONE:
        return _operand(above)
    return beside(_operand(above), power(below, -1))


def beside(*factors: sp.Expr) -> sp.Expr:
    """A product whose factors keep their own fraction bars."""
    return sp.Mul._from_args(tuple(factor for factor in factors if factor is not ONE), is_commutative=True)


def power(base: Operand, exponent: Operand) -> sp.Expr:
    base, exponent = _operand(base), _operand(exponent)
    if exponent is ONE or base is ONE:
        return base
    return ONE if exponent is sp.S.Zero else sp.Pow(base, exponent, evaluate=False)


def minus(left: Operand, right: Operand) -> sp.Expr:
    left, right = _operand(left), _operand(right)
    if right is sp.S.Zero or right.is_Add or (left.is_Number and right.is_Number):
        return left - right
    return sp.Add._from_args((left, -right), is_commutative=True)


def root(expr: Operand) -> sp.Expr:
    return power(expr, sp.S.Half)


def decay(exponent: sp.Expr) -> sp.Expr:
    """e to the minus `exponent`."""
    return sp.exp(times(-1, exponent), evaluate=False)


def _operand(value: Operand) -> sp.Expr:
    return sp.Integer(value) if isinstance(value, int) else value
