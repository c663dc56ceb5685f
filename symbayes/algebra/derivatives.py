"""Derivatives, by SymPy's rules where those apply."""

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.series import normalise
from symbayes.terms.building import renamed_apart
from symbayes.terms.probability import AuxiliaryDensity, NamedDensity, Term


def differentiated(expr: sp.Derivative, conditions: tuple[Boolean, ...]) -> sp.Expr:
    if expr.has(sp.Abs, sp.Min, sp.Max, sp.floor):
        return expr
    body = normalise(expr.expr, conditions) if expr.has(sp.Product) else expr.expr
    indices = {index for variable in expr.variables if variable.is_Indexed for index in variable.indices}
    found = renamed_apart(body, indices).diff(*expr.variable_count)
    return expr if found.has(sp.Derivative) else found


def without_antiderivatives(left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """An integral with no limits is an antiderivative if its variable is left over: then the slopes must agree."""
    both = sp.Tuple(left, right)
    open_ended = [node for node in both.atoms(sp.Integral) if len(node.limits[-1]) == 1]
    if not open_ended or both.has(Term, NamedDensity, AuxiliaryDensity):
        return left, right
    outside = both.xreplace(dict.fromkeys(open_ended, sp.Dummy()))
    variable = min({node.variables[-1] for node in open_ended} & outside.free_symbols, key=str, default=None)
    return (left, right) if variable is None else (left.diff(variable), right.diff(variable))
