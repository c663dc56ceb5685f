"""Build a formula as a textbook writes it: nothing is reordered or worked out."""

from typing import TypeAlias

import sympy as sp

from symbayes.terms.notation import ONE

Operand: TypeAlias = sp.Expr | int


def times(*factors: Operand) -> sp.Expr:
    parts = (part for factor in factors for part in sp.Mul.make_args(_operand(factor)))
    return sp.Mul._from_args(tuple(part for part in parts if part is not ONE), is_commutative=True)


def over(above: Operand, below: Operand) -> sp.Expr:
    """A fraction, which stays one factor in a longer product."""
    if _operand(below) is ONE:
        return _operand(above)
    return power(below, -1) if _operand(above) is ONE else _joined(_operand(above), power(below, -1))


def beside(*factors: sp.Expr) -> sp.Expr:
    """A product whose factors keep their own fraction bars."""
    return _joined(*(factor for factor in factors if factor is not ONE))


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


def gamma(argument: sp.Expr) -> sp.Expr:
    return sp.gamma(argument, evaluate=False)


def factorial(argument: sp.Expr) -> sp.Expr:
    return sp.factorial(argument, evaluate=False)


def choose(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    return sp.binomial(n, k, evaluate=False)


def _joined(*factors: sp.Expr) -> sp.Expr:
    return sp.Mul._from_args(factors, is_commutative=True)


def _operand(value: Operand) -> sp.Expr:
    return sp.Integer(value) if isinstance(value, int) else value
